"""A parsed file: where its holes are, and whether some code can stand in one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node, Tree

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.source.completing.outline import Outline, outline_of
from heedful.source.completing.parsing import MAX_BYTES, parse_in_time, source_in
from heedful.source.completing.syntax import HOLE, HOLE_CALLED, fits, is_expression
from heedful.source.reading.inputs import source_of
from heedful.source.reading.languages import Language

_BYTES_AROUND = 40_000  # of a hole; the rest of a file is not read
_STATEMENT_HOLE = re.compile(rb"((?:[;{}):]|\belse|\n)\s?[ \t]*)%b(?=\s*;)" % HOLE.encode())

Span = tuple[int, int]  # in bytes


class Document:
    def __init__(self, source: bytes, language: Language, edited: Tree | None = None) -> None:
        self.source, self.language = source, language
        self.tree = parse_in_time(source, language, edited)

    @classmethod
    def open(cls, path: str, content: bytes, encoding: str | None = None) -> Document:
        return cls(*source_in(path, content, encoding))

    def outline(self, around: int | None = None) -> Outline:
        low, high = (0, MAX_BYTES) if around is None else (around, around)
        within = low - _BYTES_AROUND, high + _BYTES_AROUND
        return outline_of(self.tree.root_node, self.source, self.language.name, within)

    def holes(self) -> list[Span]:
        """Each one that is written as code, and not in a comment or a string."""
        spans = (
            match.span() for match in re.finditer(rb"(?<![\w$])%b\b" % HOLE.encode(), self.source)
        )
        return [span for span in spans if any("identifier" in n.type for n in self._nodes_at(span))]

    def with_code(self, span: Span, code: str) -> Document:
        """Only the changed part is parsed again."""
        (start, stop), new = span, code.encode()
        source, tree = self.source[:start] + new + self.source[stop:], self.tree.copy()
        ends = _point(self.source, stop), _point(source, start + len(new))
        tree.edit(start, stop, start + len(new), _point(source, start), *ends)
        return Document(source, self.language, tree)

    def with_hole(self, span: Span) -> tuple[Document, Span]:
        """A name stands in for the code or, where only a call can, as in a C# statement, a call."""
        holed = self.with_code(span, HOLE)
        if holed.errors:
            source = _STATEMENT_HOLE.sub(rb"\1%b()" % HOLE_CALLED.encode(), holed.source)
            holed = min(holed, Document(source, self.language), key=lambda one: one.errors)
        return holed, (span[0], span[0] + len(HOLE))

    def placed(self, hole: Span, code: str) -> Outline | None:
        """The tree of `code` in the hole, if it is one expression there and adds no error."""
        changed = self.with_code(hole, code)
        node = changed.expression_at((hole[0], hole[0] + len(code.encode())))
        if node is None or node.has_error or changed.errors > self.errors:
            return None
        if not fits(self.language.name, node):
            return None
        return outline_of(node, changed.source, self.language.name)

    def takes_expression(self, hole: Span) -> bool:
        return any(self.placed(hole, probe) for probe in ("a.b", "a[0]", "a()"))

    def expression_at(self, span: Span) -> Node | None:
        name = self.language.name
        return next((n for n in self._nodes_at(span) if is_expression(name, n.type)), None)

    def span_at(self, line: int, column: int) -> Span:
        """The largest expression that starts there, one that ends there, a gap, or one around."""
        lines = self.source.split(b"\n")
        if not 1 <= line <= len(lines):
            raise HeedfulError(f"there is no line {line}")
        if not 1 <= column <= len(text := lines[line - 1].decode()) + 1:
            raise HeedfulError(f"line {line} has no column {column}")
        at = sum(map(len, lines[: line - 1])) + line - 1 + len(text[: column - 1].encode())
        around = self._expressions_around(at)
        starting = [span for span in reversed(around) if span[0] == at]
        ending = [span for span in self._expressions_around(max(0, at - 1)) if span[1] == at]
        for span in (*starting[:8], *ending[:1], (at, at), *around[:8]):
            holed, hole = self.with_hole(span)
            if holed.errors <= self.errors and holed.takes_expression(hole):
                return span
        raise HeedfulError(f"no expression can stand at line {line}, column {column}")

    def place_of(self, offset: int) -> tuple[int, int]:
        """The line and the column, from 1 and in code points."""
        row, width = _point(self.source, offset)
        return row + 1, len(self.source[offset - width : offset].decode(errors="replace")) + 1

    @cached_property
    def errors(self) -> int:
        count, pending = 0, [self.tree.root_node]
        while pending:
            node = pending.pop()
            inner = [child for child in node.children if child.has_error] if node.has_error else []
            count += node.is_error or (node.has_error and not inner)
            pending += inner
        return count

    def _expressions_around(self, at: int) -> list[Span]:
        """Innermost first."""
        node = self.tree.root_node.named_descendant_for_byte_range(at, at + 1)
        around: list[Span] = []
        while node and len(around) < 200:
            around += [node.byte_range] * is_expression(self.language.name, node.type)
            node = node.parent
        return around

    def _nodes_at(self, span: Span) -> Iterator[Node]:
        node = self.tree.root_node.named_descendant_for_byte_range(*span)
        while node and node.byte_range == span:
            yield node
            node = node.parent


def document_of(item: Input) -> Document:
    """Only in a worker, or for an input that one has parsed."""
    return Document.open(item.path, source_of(item), item.encoding)


def _point(source: bytes, offset: int) -> tuple[int, int]:
    return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1
