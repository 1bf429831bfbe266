"""From source files to a record for each hole."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterator, Sequence

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.records import Candidate, Completion, Error, Excerpt, Node
from heedful.source.completing.actions import END, KIND, STYLES, Mode, replay
from heedful.source.completing.completer import Completer, Grown
from heedful.source.completing.context import HoleContext
from heedful.source.completing.documents import Document, Span, document_of
from heedful.source.completing.filling import fill
from heedful.source.completing.parsing import trying
from heedful.source.completing.steps import first_draft
from heedful.source.completing.syntax import HOLE

MAX_HOLES = 200
_LINES_BEFORE, _LINES_AFTER = 10, 4


def completions(
    load: Callable[[], Completer],
    inputs: Sequence[Input],
    typed: Container[str | None],
    at: tuple[int, int] | None,
    top: int,
    excerpts: bool,
) -> Iterator[Completion | Error]:
    """A file whose path was `typed` must have a hole. One that was found in a folder need not."""
    count = 0
    if at and len(inputs) != 1:
        raise HeedfulError("a line and a column need exactly one file")
    with trying(inputs) as tried:
        completer = load()  # while the worker starts
        for item in tried:
            try:
                document = document_of(item)
                spans = [document.span_at(*at)] if at else _holes(document, item.path not in typed)
            except HeedfulError as error:
                yield Error(path=item.path, message=error.message)
                count += 1
                continue
            yield from (completion(completer, item.path, document, s, top, excerpts) for s in spans)
            count += len(spans)
    if not count:
        raise HeedfulError(f"no file in these paths has a {HOLE}")


def _holes(document: Document, may_have_none: bool) -> list[Span]:
    if not (holes := document.holes()) and not may_have_none:
        if HOLE.encode() in document.source:
            raise HeedfulError(f"{HOLE} is only in a comment, a string, a macro or a longer name")
        raise HeedfulError(f"there is no hole: write {HOLE} for an expression, or give --at")
    if len(holes) > MAX_HOLES:
        raise HeedfulError(f"has more than the limit of {MAX_HOLES} holes")
    return holes


def completion(
    completer: Completer, path: str, document: Document, span: Span, top: int, excerpts: bool
) -> Completion | Error:
    (start, stop), (line, column) = span, document.place_of(span[0])
    code = document.source[start:stop].decode()
    try:
        holed, hole = document.with_hole(span)
        fillings, context = fill(completer, holed, hole, top)
        if not fillings:
            raise HeedfulError("nothing that the model can write parses here")
    except HeedfulError as error:
        return Error(path=path, message=error.message, line=line)
    first = max(1, line - _LINES_BEFORE)
    source = document.source[:start] + HOLE.encode() + document.source[stop:]
    lines = source.split(b"\n")[first - 1 : line + _LINES_AFTER]
    shown = "\n".join(one[:1000].decode(errors="ignore") for one in lines).rstrip()
    return Completion(
        path=path,
        line=line,
        column=column,
        language=document.language.name,
        code=code if code not in ("", HOLE) else None,
        candidates=tuple(
            Candidate(
                code=one.code,
                confidence=float(f"{one.probability:.3g}"),
                nodes=tuple(_nodes(one.grown, context, holed, completer)) if excerpts else (),
            )
            for one in fillings
        ),
        excerpt=Excerpt(attention=(), line=first, text=shown) if excerpts else None,
    )


def _nodes(
    grown: Grown, context: HoleContext, document: Document, completer: Completer
) -> Iterator[Node]:
    steps = replay(grown.actions, first_draft(completer.design.is_flat))
    for (before, action, _), log_prob in zip(steps, grown.log_probs, strict=True):
        label, source, offset = action, "grammar" if log_prob is None else "chosen", None
        if before.mode == Mode.NODE:
            closing, _, kind = action.partition(KIND)
            label = kind.replace(":", " ", 1) or f"end {closing}".strip()
        elif action == END or action in STYLES:
            label = "end" if action == END else f"spell as {action[1:-1]}"
        else:
            offset = context.offset_of(action, 0)
            source = "vocabulary" if offset is None else "context"
        yield Node(
            label=label,
            depth=len(before.frames) - 1 + bool(before.spelled),
            probability=1.0 if log_prob is None else round(math.exp(log_prob), 3),
            source=source,
            line=None if offset is None else document.place_of(offset)[0],
        )
