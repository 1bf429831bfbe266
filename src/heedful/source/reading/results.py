"""What a function returns, and its polarity: which words it denies, and which make it true."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from operator import attrgetter

from tree_sitter import Node

from heedful.source.reading import nodes
from heedful.source.reading.builder import SourceFeatureBuilder
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.groups import Group, Groups
from heedful.source.reading.tags import KEYWORD_TRAITS, POLARITY_TRAITS, RESULT_TRAITS, Mark, Role
from heedful.source.reading.tokens import Token

# Of a function's returns, negations and flags, and of the parts of one expression.
_MOST, _MOST_PARTS = 6, 16
_RETURN, _NOT, _TRUE, _FALSE = (KEYWORD_TRAITS[word] for word in ("return", "!", "true", "false"))
_AROUND = (
    "parenthesized_expression",
    "expression_list",
    "await",
    "await_expression",
    "arrow_expression_clause",
    "condition_clause",
    "try_expression",
)
_TRUTH = {b"true": 1, b"True": 1, b"TRUE": 1, b"false": -1, b"False": -1, b"FALSE": -1}
_NULL = frozenset(b"null NULL nullptr nil None undefined".split())
_NOTHING = _NULL | frozenset(b"""0 false False FALSE "" ''""".split())
_OPERATORS = {
    **dict.fromkeys(("==", "===", "is"), "equal"),
    **dict.fromkeys(("!=", "!==", "is not", "not in"), "unequal"),
    **dict.fromkeys((">", ">="), "greater"),
    **dict.fromkeys(("<", "<="), "less"),
    **dict.fromkeys(("&&", "and"), "both"),
    **dict.fromkeys(("||", "or"), "either"),
}
# By a part of the node's type. The first that fits counts.
_KINDS = {
    "new": ("new_", "creation", "composite", "struct_"),
    "call": ("call", "invocation"),
    "member": ("field_", "member_", "selector", "attribute", "subscript", "index", "_access"),
    "text": ("string",),
    "variable": ("identifier",),
}
_NAMES = frozenset({Role.VALUE, Role.MEMBER, Role.CALLEE, Role.CONSTRUCTED, Role.RECEIVER})
_OFFSET = attrgetter("offset")


class Results:
    """A file's returns, negations and truth values, each under its innermost function."""

    def __init__(self, file: SourceFile, groups: Groups) -> None:
        self._file, self._groups = file, {Group.RESULTS, Group.NEGATION}.intersection(groups)
        self._found: dict[tuple[int, int], list[int]] = defaultdict(list)
        if self._groups:
            wanted = _RETURN | _NOT | _TRUE | _FALSE
            for function, offset, keyword in file.keywords_in_functions(wanted):
                self._found[function.id, keyword].append(offset)

    def add(self, builder: SourceFeatureBuilder, function: Definition) -> None:
        returned = self._returned_by(function) if self._groups else []
        if Group.RESULTS in self._groups:
            self._add_results(builder, function, returned)
        if Group.NEGATION in self._groups:
            self._add_polarity(builder, function, returned)

    def _returned_by(self, function: Definition) -> list[Node]:
        """The expressions, in order."""
        found = [v for one in self._around(function, _RETURN) for v in one.named_children[:1]]
        if body := function.node.child_by_field_name("body"):
            # An arrow's body is its result, and so is the last expression of a block in Rust.
            is_value = self._file.language.name == "rust" or "block" not in body.type
            last = nodes.statements_of(body)[-1:] if is_value else []
            found += [one for one in last if not one.type.endswith(("statement", "declaration"))]
        return list(map(_bare, found))

    def _add_results(
        self, builder: SourceFeatureBuilder, function: Definition, returned: list[Node]
    ) -> None:
        builder.traits |= RESULT_TRAITS["several"] * (len(returned) > 1)
        for value in returned:
            if (text := self._literal(value)) in (b"this", b"self", b"*this"):
                builder.traits |= RESULT_TRAITS["itself"]
            elif text in _NULL:
                builder.traits |= RESULT_TRAITS["nothing"]
            elif text not in _TRUTH and (kind := _kind_of(value.type)):
                builder.traits |= RESULT_TRAITS[kind]
                rest = value.child_by_field_name("arguments") or value.child_by_field_name("body")
                head = _names(
                    function, value.start_byte, rest.start_byte if rest else value.end_byte
                )
                for token in head[-1:]:
                    builder.hint(token.text, Role.RETURNED, offset=token.offset)

    def _add_polarity(
        self, builder: SourceFeatureBuilder, function: Definition, returned: list[Node]
    ) -> None:
        for negation in self._around(function, _NOT):
            if operand := _denied(negation):
                _mark(builder, function, operand, Mark.NEGATED)
        for keyword, trait in ((_TRUE, "sets_true"), (_FALSE, "sets_false")):
            for value in self._around(function, keyword)[:2]:
                if (parent := value.parent) and "assignment" in parent.type:
                    builder.traits |= POLARITY_TRAITS[trait]
        for value in returned:
            if sign := _TRUTH.get(self._literal(value), 0):
                when = "last" if value is returned[-1] else "early"
                builder.traits |= POLARITY_TRAITS[f"{'true' if sign > 0 else 'false'}_{when}"]
                if condition := _guard_of(value):
                    self._add_signs(builder, function, condition, sign)
            else:
                self._add_signs(builder, function, value, 0)

    def _add_signs(
        self, builder: SourceFeatureBuilder, function: Definition, test: Node, given: int
    ) -> None:
        """Mark each part by what is returned when it holds. `given` is 0 if `test` is returned."""
        pending = [(test, given or 1)]
        for count, (node, sign) in enumerate(pending):
            node, trait = _bare(node), ""
            if count == _MOST_PARTS:
                break
            if operand := _denied(node):
                trait = "negated"
                pending.append((operand, -sign))
            elif node.child_count == 3 and (trait := _OPERATORS.get(node.children[1].type, "")):
                left, _, right = node.children
                if trait in ("both", "either"):
                    pending += [(left, sign), (right, sign)]
                elif self._literal(right) in _NOTHING:
                    builder.traits |= POLARITY_TRAITS["with_nothing"] * (not given)
                    pending.append((left, -sign if trait in ("equal", "less") else sign))
                else:
                    _mark(builder, function, node, _meaning(-sign if trait == "unequal" else sign))
            elif count or given:  # a plain result may be anything but a truth value
                _mark(builder, function, node, _meaning(sign))
            if trait and not given:
                builder.traits |= POLARITY_TRAITS[trait]

    def _around(self, function: Definition, keyword: int) -> list[Node]:
        """The nodes that start with the first few of these keywords, and with the last."""
        offsets = self._found.get((function.node.id, keyword), [])
        found = (
            function.node.named_descendant_for_byte_range(offset, offset + 1)
            for offset in offsets[: _MOST - 1] + offsets[_MOST - 1 :][-1:]
        )
        return [node for node in found if node]

    def _literal(self, node: Node) -> bytes:
        """Its text, if that is short enough to be a constant's."""
        start, end = node.byte_range
        return self._file.source[start : min(end, start + 10)]


def _bare(node: Node) -> Node:
    while node.type in _AROUND and node.named_child_count:
        node = node.named_children[0]
    return node


def _denied(node: Node) -> Node | None:
    if node.child_count == 2 and node.children[0].type in ("!", "not"):
        return node.children[1]
    return None


def _guard_of(value: Node) -> Node | None:
    """The condition in `if (condition) return value`."""
    for node, parent in _upwards(value):
        if parent.type.startswith(("if_", "elif_")):
            is_then = node == parent.child_by_field_name("consequence")
            return parent.child_by_field_name("condition") if is_then else None
    return None


def _upwards(node: Node) -> Iterator[tuple[Node, Node]]:
    for _ in range(5):  # through a list, a statement and a block
        if (parent := node.parent) is None or parent.child_by_field_name("body"):
            return
        yield node, parent
        node = parent


@cache
def _kind_of(node_type: str) -> str:
    return next((kind for kind, parts in _KINDS.items() if any(p in node_type for p in parts)), "")


def _meaning(sign: int) -> int:
    return Mark.MEANS_TRUE if sign > 0 else Mark.MEANS_FALSE


def _names(function: Definition, start: int, end: int) -> list[Token]:
    first, last = (bisect_left(function.tokens, at, key=_OFFSET) for at in (start, end))
    return [token for token in function.tokens[first:last] if token.role in _NAMES]


def _mark(builder: SourceFeatureBuilder, function: Definition, node: Node, marks: int) -> None:
    for token in _names(function, *node.byte_range):
        builder.mark(token.text, marks)
