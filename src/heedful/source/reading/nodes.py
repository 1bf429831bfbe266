"""The parts of a function's syntax node, in any of the grammars."""

from __future__ import annotations

from tree_sitter import Node

_NAME_FIELDS = ("declarator", "name", "property", "attribute", "field")
_QUOTED = ("string", "interpreted_string_literal")
_ONLY_CHILD = (
    *("reference_declarator", "parenthesized_declarator", "attributed_declarator"),
    *("expression_list", "literal_element", "field_designator", *_QUOTED),
)
_AROUND_A_DOCSTRING = ("concatenated_string", "parenthesized_expression", "binary_operator")


def last_child(node: Node) -> Node | None:
    return node.child(node.child_count - 1) if node.child_count else None


def last_block(node: Node) -> Node | None:
    last = last_child(node)
    return last if last and last.type == "block" else None


def declared_name(node: Node) -> Node | None:
    """The name in a C declarator, which must declare a function."""
    declarator = _function_declarator(node)
    return innermost_name(declarator) if declarator else None


def _function_declarator(node: Node | None) -> Node | None:
    while node and node.type != "function_declarator":
        node = node.child_by_field_name("declarator") or only_child(node)
    return node


def only_child(node: Node) -> Node | None:
    if node.type in _ONLY_CHILD:
        return _first_part(node)
    # In `handlers["run"]` the key is a name. In `handlers[run]` it is not.
    is_computed = node.type == "computed_property_name"
    key = _first_part(node) if is_computed else node.child_by_field_name("index")
    return key if key and key.type in _QUOTED else None


def _first_part(node: Node) -> Node | None:
    """A comment can stand anywhere, and counts as a named child."""
    parts = map(node.named_child, range(node.named_child_count))
    return next((part for part in parts if part and not part.type.endswith("comment")), None)


def innermost_name(node: Node | None) -> Node | None:
    """`run` in `*Task::run`, `task.run` or `"run"`."""
    while node and node.child_count:
        if node.type in ("expression_list", *_QUOTED) and node.named_child_count != 1:
            return None
        fields = map(node.child_by_field_name, _NAME_FIELDS)
        node = next(filter(None, fields), None) or only_child(node)
    return node


def bound_name(binding: Node, field: str) -> Node | None:
    operator = binding.child_by_field_name("operator")
    if operator and operator.type in ("+=", "-="):  # a subscription to an event
        return None
    name = innermost_name(binding.child_by_field_name(field))
    if binding.type == "keyed_element" and name and name.type == "identifier":
        literal = binding.parent and binding.parent.parent
        kind = literal and literal.child_by_field_name("type")
        if kind and kind.type.endswith(("map_type", "array_type", "slice_type")):
            return None  # the key is a constant, not a field
    return name


def parameter_count(node: Node) -> int:
    parameters = (_function_declarator(node) or node).child_by_field_name("parameters")
    if parameters is None:
        return int(node.child_by_field_name("parameter") is not None)
    return sum(not child.is_extra for child in parameters.named_children)


def statements_of(body: Node) -> list[Node]:
    if not body.type.endswith(("block", "compound_statement")):
        return [body]
    statements = [child for child in body.named_children if not child.is_extra]
    if len(statements) == 1 and statements[0].type == "statement_list":
        return [child for child in statements[0].named_children if not child.is_extra]
    return statements


def is_docstring(statement: Node) -> bool:
    """Also in parts, in brackets, or formatted with `%`."""
    node = _first_part(statement) if statement.type == "expression_statement" else None
    while node and node.type in _AROUND_A_DOCSTRING:
        node = _first_part(node)
    return node is not None and node.type == "string"
