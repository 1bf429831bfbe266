"""`complete` and `surprises`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from heedful.api.limits import check_top
from heedful.api.models import ModelLike, load_completer
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Paths
from heedful.pipeline.sources import Sources
from heedful.records import Candidate, Completion, Error, Excerpt, Node
from heedful.source.completing.actions import END, KIND, STYLES, Mode, replay
from heedful.source.completing.documents import Document, Span
from heedful.source.completing.inputs import document_of, trying
from heedful.source.completing.syntax import HOLE
from heedful.source.completing.targets import targets_of

if TYPE_CHECKING:
    from heedful.source.completing.completer import Completer, Grown
    from heedful.source.completing.context import HoleContext

MAX_HOLES, MAX_JUDGED = 200, 5000
_LINES_BEFORE, _LINES_AFTER = 10, 4
_EXPECTED = 3


def complete(
    paths: Paths,
    *,
    at: tuple[int, int] | None = None,
    top: int = 5,
    model: ModelLike | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    device: str = "auto",
) -> Iterator[Completion | Error]:
    """Ranked expressions for each `__HOLE__`, or for the one `at` a line and column of one file.

    Each hole is filled alone, and every candidate parses in its place. With `excerpts`, a record
    has the code around the hole, and each candidate has its nodes.
    """
    check_top(top)
    sources, count = Sources(paths, exclude, stdin_filename, encoding), 0
    inputs = list(sources.inputs())
    if at and len(inputs) != 1:
        raise HeedfulError("a line and a column need exactly one file")
    with trying(inputs) as tried:
        completer = load_completer(model, device)
        for item in tried:
            is_in_folder = item.path not in (*sources.paths, sources.stdin_filename)
            try:
                document = document_of(item)
                spans = [document.span_at(*at)] if at else _holes(document, is_in_folder)
            except HeedfulError as error:
                yield Error(path=item.path, message=error.message)
                count += 1
                continue
            yield from (_filled(completer, item.path, document, s, top, excerpts) for s in spans)
            count += len(spans)
    if not count:
        raise HeedfulError(f"no file in these paths has a {HOLE}")


def surprises(
    paths: Paths,
    *,
    top: int = 5,
    model: ModelLike | None = None,
    excerpts: bool = False,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    device: str = "auto",
) -> Iterator[Completion | Error]:
    """Each file's `top` least likely expressions, least first, with what the model expected."""
    check_top(top)
    with trying(Sources(paths, exclude, stdin_filename, encoding).inputs()) as tried:
        completer = load_completer(model, device)
        for item in tried:
            try:
                document = document_of(item)
                found = _least_likely(completer, document, top)
            except HeedfulError as error:
                yield Error(path=item.path, message=error.message)
                continue
            for span, bits in found:
                one = _filled(completer, item.path, document, span, _EXPECTED, excerpts)
                yield replace(one, bits=round(bits, 1)) if isinstance(one, Completion) else one


def _holes(document: Document, may_have_none: bool) -> list[Span]:
    if not (holes := document.holes()) and not may_have_none:
        if HOLE.encode() in document.source:
            raise HeedfulError(f"{HOLE} is only in a comment, a string, a macro or a longer name")
        raise HeedfulError(f"there is no hole: write {HOLE} for an expression, or give --at")
    if len(holes) > MAX_HOLES:
        raise HeedfulError(f"has more than the limit of {MAX_HOLES} holes")
    return holes


def _least_likely(completer: Completer, document: Document, top: int) -> list[tuple[Span, float]]:
    """No two overlap. A surprise shows in all that holds it, so the smallest comes first."""
    from heedful.source.completing import filling

    tree = document.outline()
    if len(nodes := targets_of(tree).compound.tolist()) > MAX_JUDGED:
        raise HeedfulError(f"has more than the limit of {MAX_JUDGED:,} expressions to judge")
    rated = zip(nodes, filling.surprises(completer, tree, nodes), strict=True)
    chosen: list[tuple[Span, float]] = []
    for node, bits in sorted(rated, key=lambda pair: (tree.ends[pair[0]] - pair[0]) / 4 - pair[1]):
        start, stop = span = int(tree.starts[node]), int(tree.stops[node])
        is_apart = all(stop <= other[0] or other[1] <= start for other, _ in chosen)
        is_judged = bits > 0 and HOLE.encode() not in document.source[start:stop]
        if len(chosen) < top and is_apart and is_judged and document.takes_expression(span):
            chosen.append((span, bits))
    return sorted(chosen, key=lambda pair: -pair[1])


def _filled(
    completer: Completer, path: str, document: Document, span: Span, top: int, excerpts: bool
) -> Completion | Error:
    from heedful.source.completing.filling import fill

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
    from heedful.source.completing.steps import first_draft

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
