"""Cut a large script, by its brackets alone, into excerpts that each parse as a script.

An excerpt is the script less some runs of statements, properties or arguments, and less the insides
of some braces. So the wrappers around what it keeps are still there, and offsets stay true.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from heedful.source.reading.outline import Span

GRAIN = 1024  # nothing shorter is worth leaving out

_COMMENT = rb"//[^\n]*+|/\*(?s:.*?)\*/"
_MARK = re.compile(
    rb"""[][(){},;`]|"(?:[^"\\\n]++|\\(?s:.))*+"|'(?:[^'\\\n]++|\\(?s:.))*+'|%s|[/"']""" % _COMMENT
)
_TEMPLATE_TEXT = re.compile(rb"(?s)(?:[^`\\$]++|\\.|\$(?!\{))*+(`|\$\{)")
_REGEX = re.compile(rb"/(?:[^/\\[\n]++|\\.|\[(?:[^]\\\n]++|\\.)*+\])++/")
_NEXT_WORD = re.compile(rb"(?:\s++|%s)*+([\w$]*)" % _COMMENT)
_GOES_ON = frozenset(b"else while catch finally in instanceof of from".split())
_BEFORE_A_VALUE = re.compile(
    rb"(?:[^\w$\x80-\xff.+-]|(?<!\+)\+|(?<!-)-|\.\.\.|(?<![\w$.#])"
    rb"(?:return|typeof|case|in|of|void|delete|throw|else|do|instanceof|yield|await|default))\Z"
)
_BEFORE_A_CONDITION = re.compile(rb"(?<![\w$.#])(?:if|for|while|with)\s*\Z")
_CLOSING = {b"(": b")", b"[": b"]", b"{": b"}", b"${": b"}"}


class UncutError(Exception):
    """The script cannot be cut: its brackets do not match, say, or a literal does not end."""


@dataclass(slots=True)
class _Bracket:
    mark: bytes
    inside: int
    # Where the present runs began. A list's first item stays, for its `var` or its `case`.
    statements: int | None = None
    items: int | None = None


def optional_spans(source: bytes) -> list[Span]:
    """In order. The script still parses without any of these; one may lie inside another."""
    spans: list[Span] = []

    def next_run(start: int | None, end: int) -> int:
        if start is not None:
            if end - start < GRAIN:
                return start
            spans.append((start, end))
        return end

    around = [_Bracket(b"", 0)]
    for mark, end in _marks(source):
        if mark == b",":
            around[-1].items = next_run(around[-1].items, end)
        elif mark in _CLOSING:
            around.append(_Bracket(mark, end))
        elif mark != b";":
            closed = around.pop()
            if _CLOSING.get(closed.mark) != mark:
                raise UncutError
            if closed.mark != b"{":
                continue
            next_run(closed.inside, end - 1)
        if mark in b";}" and (ahead := _NEXT_WORD.match(source, end)):
            bracket, word = around[-1], ahead[1]
            if mark == b";" or word:
                bracket.items = None
                if bracket.mark in b"{" and word not in _GOES_ON:
                    bracket.statements = next_run(bracket.statements, ahead.start(1))
    if len(around) > 1:
        raise UncutError
    return sorted(spans)


def excerpt(size: int, optional: Sequence[Span], wanted: Sequence[Span]) -> list[Span]:
    """What is left of a script without the optional spans that have nothing wanted in them."""
    kept, done = [], 0
    for start, end in optional:
        if not any(start < last and first < end for first, last in wanted):
            if start > done:
                kept.append((done, start))
            done = max(done, end)
    return [*kept, (done, size)]


def _marks(source: bytes) -> Iterator[tuple[bytes, int]]:
    """Each bracket, comma and semicolon that is code, and where it ends."""
    opened: list[tuple[bytes, int]] = []
    at, group, before = 0, 0, b";"  # `group` is where the last bracket to close had opened
    while found := _MARK.search(source, at):
        mark, start = found[0], found.start()
        if mark[0] == ord("/"):
            before = source[at:start].rstrip()[-12:] or before
        at = found.end()
        if mark == b"/":
            is_regex = _starts_a_value(source, before, group)
            at = literal.end() if is_regex and (literal := _REGEX.match(source, start)) else at
            before = b"0" if at > start + 1 else mark
        elif len(mark) > 1:
            before = before if mark[0] == ord("/") else b"0"
        elif mark in b"'\"":
            raise UncutError
        else:
            before, resumes = mark, mark == b"`"
            if mark in b"([{":
                opened.append((mark, start))
            elif mark in b")]}" and opened:
                opening, group = opened.pop()
                resumes = opening == b"${"
            if mark != b"`":
                yield mark, at
            if resumes:
                if not (text := _TEMPLATE_TEXT.match(source, at)):
                    raise UncutError
                at, before = text.end(), b"0" if text[1] == b"`" else b"{"
                if text[1] == b"${":
                    opened.append((text[1], at))
                    yield text[1], at


def _starts_a_value(source: bytes, before: bytes, group: int) -> bool:
    """Whether a slash after this code opens a regular expression, and does not divide."""
    if before == b")":
        return bool(_BEFORE_A_CONDITION.search(source, max(0, group - 12), group))
    return before != b"]" and bool(_BEFORE_A_VALUE.search(before))
