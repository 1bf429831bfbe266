"""What a file defines besides the functions whose names an author chose. Search reads these."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from heedful.source.reading import nodes
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import FunctionNode

# Functions that some grammar has its own node type for, and how their names are written.
_SPECIAL = {
    "constructor_declaration": "{}",
    "compact_constructor_declaration": "{}",
    "destructor_declaration": "~{}",
    "operator_declaration": "operator {}",
    "conversion_operator_declaration": "operator {}",
    "indexer_declaration": "this[]",
    "property_declaration": "{}",
    "event_declaration": "{}",
    "static_initializer": "static",
}
_CONSTANTS = (
    *("const_spec", "var_spec", "const_item", "static_item", "macro_definition"),
    *("enum_declaration", "enum_item", "enum_specifier", "enum_constant"),
    *("preproc_def", "preproc_function_def"),
)
# These are constants if they are given a value, outside any function, and belong to no instance.
_VARIABLES = (
    *("assignment", "variable_declarator", "init_declarator", "field_declaration"),
    *("field_definition", "public_field_definition"),
)
_AROUND = (
    *("expression_statement", "export_statement", "lexical_declaration", "variable_declaration"),
    *("field_declaration", "constant_declaration", "const_declaration", "var_declaration"),
    *("declaration", "type_definition"),
)
_LOCAL = ("for_statement", "while_statement", "compound_statement", "ERROR")
_NAME_FIELDS = ("declarator", "name", "property", "left", "operator")
_SHARED = re.compile(rb"\b(?:const|static)\b")
_IMPORT = re.compile(rb"(?:\w+\()?(?:require|await import)\(")
# After an unexpanded macro, a grammar can take a statement for a function.
_NO_NAMES = ("if", "for", "while", "switch", "catch", "return", "__all__", "_")
_CONSTRUCTORS = ("__init__", "__new__", "constructor")
_ANCESTORS, _LONGEST_NAME, _LONGEST_HEAD = 4, 100, 400


class Member(NamedTuple):
    definition: Definition
    is_constant: bool  # or else a constructor, an operator, a property or an entry point


def members_of(file: SourceFile) -> Iterator[Member]:
    """Those inside a function or another member are left out: they are a part of its text."""
    language, named = file.language, {function.node.id for function in file.functions}
    offsets = {function.offset for function in file.functions}
    pending = [(FunctionNode(file.root, [], None), False)]
    while pending:
        found, is_local = pending.pop()
        node, ancestors, scope = found
        if node.id in named:
            continue
        is_function = node.type in language.functions or node.type in _SPECIAL
        member = _special(file, found) if is_function else not is_local and _constant(file, found)
        if member and member.offset not in offsets and member.name not in _NO_NAMES:
            yield Member(member, not is_function)
        else:
            above = [node, *ancestors[:_ANCESTORS]]
            scope = node if node.type in language.scopes else scope
            is_local = is_local or is_function or node.type in _LOCAL
            inside = (child for child in reversed(node.named_children) if child.child_count)
            pending += [(FunctionNode(child, above, scope), is_local) for child in inside]


def _special(file: SourceFile, found: FunctionNode) -> Definition | None:
    node = found.node
    name, declaration = file.name_and_declaration(found)
    body = node.child_by_field_name("body") or nodes.last_block(node)
    if node.type in _SPECIAL:
        name = _name_of(node) or node.child_by_field_name("type") or node.children[0]
    elif body is None:
        return None
    elif not (name := name or _name_of(node)) and declaration.type == "export_statement":
        name = declaration.children[1]  # export default
    if name is None:
        return None
    written = _SPECIAL.get(node.type, "{}").format(_text(file, name))
    member = file.define(found, name, written, declaration, body or node)
    owners = [token.text for token in member.scope if token.role == Role.SCOPE][-1:]
    if written in (*_CONSTRUCTORS, *owners) and node.type != "property_declaration":
        member.key = "_".join(["new", *owners, "constructor"])  # as people would ask for it
    elif written.startswith("~"):
        member.key += "_destructor"
    return member


def _constant(file: SourceFile, found: FunctionNode) -> Definition | None:
    node, ancestors, scope = found
    if node.type not in _CONSTANTS and node.type not in _VARIABLES:
        return None
    declaration = whole = node
    for parent in ancestors:
        if parent.type not in _AROUND:
            break
        is_alone = declaration is whole and not _has_twin(whole)
        declaration, whole = parent if is_alone else declaration, parent
    name = _name_of(node) or (_name_of(whole) if whole.type == "type_definition" else None)
    if name is None or not _is_constant(file, node, name):
        return None
    written = _text(file, name)
    if scope and node.type in _VARIABLES and not written.isupper():
        start = max(whole.start_byte, name.start_byte - _LONGEST_HEAD)
        if not _SHARED.search(file.source, start, name.start_byte):
            return None
    return file.define(found, name, written, declaration, node)


def _is_constant(file: SourceFile, node: Node, name: Node) -> bool:
    if node.type in _VARIABLES:
        value = nodes.last_child(node) if node.type != "field_declaration" else None
        value = node.child_by_field_name("default_value") or value
        has_value = any(child.type == "=" for child in node.children)
        is_own = value and has_value and not _IMPORT.match(file.source, value.start_byte)
        return bool(is_own) and "identifier" in name.type
    if node.type == "enum_declaration":  # Java's may have methods, so its constants count singly
        return file.language.name != "java"
    needs = {"enum_specifier": "body", "preproc_def": "value"}.get(node.type)
    return not needs or node.child_by_field_name(needs) is not None


def _has_twin(node: Node) -> bool:
    """In `var a = 1, b = 2`, the declaration is neither's alone."""
    siblings = (node.prev_named_sibling, node.next_named_sibling)
    return any(one and one.type in (node.type, "comment") for one in siblings)


def _name_of(node: Node) -> Node | None:
    """Unlike a function's name, it may have parts: `~Task`, `operator==`, `[Symbol.iterator]`."""
    name = None
    while node.type != "operator_cast" and not node.type.endswith(("attribute", "subscript")):
        inner = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
        if not (inner := inner or nodes.only_child(node)):
            break
        name = node = inner
    return name


def _text(file: SourceFile, name: Node) -> str:
    parameters = name.child_by_field_name("declarator")  # of `operator bool()`
    text = file.source[name.start_byte : parameters.start_byte if parameters else name.end_byte]
    return " ".join(text[:_LONGEST_NAME].decode(errors="ignore").split())
