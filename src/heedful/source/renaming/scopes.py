"""Which names of a script mean the same thing, by ECMAScript's rules of scope."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile
from sys import intern
from typing import NamedTuple

from tree_sitter import Node

from heedful.source.reading.languages import JAVASCRIPT
from heedful.source.renaming.editing import EXPORTED, IMPORTED, PLAIN, SHORTHAND

_NAMES = {
    "identifier": PLAIN,
    "private_property_identifier": PLAIN,
    "shorthand_property_identifier": SHORTHAND,
    "shorthand_property_identifier_pattern": SHORTHAND,
}
_BLOCKS = ("statement_block", "switch_body", "for_statement")
_NO_VARIABLES = ("string", "regex", "namespace_export", "jsx_namespace_name")
_TAGS = ("jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element")
_OF_MODULES = ("import_statement", "export_statement")
_GLOBAL_OBJECTS = (b"window", b"self", b"globalThis", b"global")
# The field of each part of a pattern that holds names to bind. Any other holds an expression.
_TARGETS = {
    "variable_declarator": "name",
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
}
_PATTERNS = ("formal_parameters", "object_pattern", "array_pattern", "rest_pattern")
_ESCAPE = re.compile(r"\\u(?:\{(10[\da-f]{4}|0*[\da-f]{1,5})\}|([\da-f]{4}))", re.IGNORECASE)


class Occurrence(NamedTuple):
    start: int
    end: int
    form: str


@dataclass(eq=False, slots=True)
class Binding:
    """All that must be renamed together."""

    name: str
    mentions: list[Occurrence] = field(default_factory=list)
    is_fixed: bool = False  # something finds it by its spelling: an importer, `eval` or `with`
    is_component: bool = False  # JSX takes a tag in lower case for an element of HTML


class _ScopeKind(Enum):
    BLOCK = auto()
    CATCH = auto()  # with a plain parameter, which a `var` inside may repeat
    WITH = auto()
    BODY = auto()  # where `var` declares


@dataclass(eq=False, slots=True)
class _LexicalScope:
    outer: _LexicalScope | None
    kind: _ScopeKind
    is_strict: bool
    parameters: _LexicalScope | None = None  # of a body: their defaults do not see its variables
    has_eval: bool = False
    bindings: dict[str, Binding] = field(default_factory=dict)

    def inner(self, kind: _ScopeKind = _ScopeKind.BLOCK, is_strict: bool = False) -> _LexicalScope:
        return _LexicalScope(self, kind, self.is_strict or is_strict)

    def outwards(self) -> Iterator[_LexicalScope]:
        scope: _LexicalScope | None = self
        while scope:
            yield scope
            scope = scope.outer


class ScopeAnalysis:
    """`bindings` are those that the script declares. `names` also has its globals."""

    def __init__(self, root: Node, code: bytes, is_module: bool = False) -> None:
        self._code = code
        is_module |= any(one.type in _OF_MODULES for one in root.named_children)
        top = _LexicalScope(None, _ScopeKind.BODY, is_module or self._asks_for_strict(root))
        # In step, since a bundle has a million.
        self._mentions: list[Occurrence] = []
        self._names: list[str] = []
        self._scopes: list[_LexicalScope] = []
        self._hoisted: list[tuple[str, _LexicalScope, bool]] = []
        self._exported: set[int] = set()
        self._components: set[int] = set()
        self._of_global_object: set[str] = set()
        self._merged: dict[Binding, Binding] = {}

        # A node keeps the children that it has listed, so those that are walked are not `root`'s.
        self._pending: list[tuple[Node, _LexicalScope]] = []
        self._enter(root.walk().node or root, top)
        while self._pending:  # no recursion: a bundle's expressions are thousands deep
            self._visit(*self._pending.pop())
        # Variables first: whether a function is hoisted past a block does not change them.
        for name, scope, is_function in sorted(self._hoisted, key=lambda one: one[2]):
            self._hoist(name, scope, is_function)
        self.names = set(self._names)
        self.bindings = self._resolve()
        # What a classic script declares at its top is a property of `window`.
        for name in () if is_module else self._of_global_object & top.bindings.keys():
            self._whole(top.bindings[name]).is_fixed = True

    def _visit(self, node: Node, scope: _LexicalScope) -> None:
        kind = node.type
        if kind in _NAMES:
            self._mention(node, scope)
        elif kind in JAVASCRIPT.functions:
            self._function(node, scope)
        elif kind in ("variable_declaration", "lexical_declaration", "using_declaration"):
            for declarator in node.named_children:
                self._bind(declarator, scope, is_var=kind == "variable_declaration")
        elif kind in _BLOCKS:
            self._enter(node, scope.inner())
        elif kind == "member_expression":
            self._member(node, scope)
        elif kind == "call_expression":
            self._call(node, scope)
        elif kind == "for_in_statement":
            self._loop(node, scope.inner())
        elif kind == "catch_clause":
            self._catch(node, scope)
        elif kind in ("class", "class_declaration"):
            self._class(node, scope)
        elif kind == "class_static_block":
            self._enter(_part(node, "body"), scope.inner(_ScopeKind.BODY))
        elif kind == "with_statement":
            self._pending.append((_part(node, "object"), scope))
            self._pending.append((_part(node, "body"), scope.inner(_ScopeKind.WITH)))
        elif kind == "import_statement":
            self._import(node, scope)
        elif kind == "export_statement":
            self._export(node, scope)
        elif kind in _TAGS:
            self._tag(node, scope)
        elif kind not in _NO_VARIABLES:
            self._enter(node, scope)

    def _enter(self, node: Node, scope: _LexicalScope, *but: Node | None) -> None:
        self._pending += [(part, scope) for part in node.named_children if part not in but]

    def _mention(self, node: Node, scope: _LexicalScope, form: str | None = None) -> str:
        name = self._text(node).decode()
        if "\\" in name:
            name = _ESCAPE.sub(lambda escape: chr(int(escape[1] or escape[2], 16)), name)
        self._mentions.append(Occurrence(*node.byte_range, form or _NAMES[node.type]))
        self._names.append(name := intern(name))
        self._scopes.append(scope)
        return name

    def _declare(self, node: Node, scope: _LexicalScope, form: str | None = None) -> str:
        name = self._mention(node, scope, form)
        _binding_in(scope, name)
        return name

    def _bind(self, pattern: Node, scope: _LexicalScope, is_var: bool = False) -> None:
        names, expressions = _split(pattern)
        self._pending += [(expression, scope) for expression in expressions]
        for node in names:
            if is_var:
                self._hoisted.append((self._mention(node, scope), scope, False))
            else:
                self._declare(node, scope)

    def _function(self, node: Node, scope: _LexicalScope) -> None:
        name, body = node.child_by_field_name("name"), _part(node, "body")
        parameters = node.child_by_field_name("parameter") or _part(node, "parameters")
        if node.type == "method_definition":  # its key and decorators are outside it
            self._enter(node, scope, parameters, body)
        elif name and node.type.endswith("declaration"):
            declared = self._declare(name, scope)
            is_plain = node.type == "function_declaration" and node.children[0].type != "async"
            if is_plain and scope.kind is not _ScopeKind.BODY and not scope.is_strict:
                self._hoisted.append((declared, scope, True))
        elif name:
            self._declare(name, scope := scope.inner())
        has_block = body.type == "statement_block"
        head = scope.inner(is_strict=has_block and self._asks_for_strict(body))
        self._bind(parameters, head)
        (inside := head.inner(_ScopeKind.BODY)).parameters = head
        self._pending += [(part, inside) for part in (body.named_children if has_block else [body])]

    def _class(self, node: Node, scope: _LexicalScope) -> None:
        name, body = node.child_by_field_name("name"), _part(node, "body")
        around = scope.inner(is_strict=True)
        if name:
            self._declare(name, around if node.type == "class" else scope)
        self._enter(node, around, name, body)
        self._enter(body, inside := around.inner())
        for member in body.named_children:
            key = member.child_by_field_name("name") or member.child_by_field_name("property")
            if key and key.type == "private_property_identifier":
                _binding_in(inside, self._text(key).decode())

    def _loop(self, node: Node, scope: _LexicalScope) -> None:
        keyword = node.child_by_field_name("kind")
        if keyword:
            self._bind(_part(node, "left"), scope, is_var=keyword.type == "var")
        self._enter(node, scope, keyword and _part(node, "left"))

    def _catch(self, node: Node, scope: _LexicalScope) -> None:
        if parameter := node.child_by_field_name("parameter"):
            scope = scope.inner(_ScopeKind.CATCH if parameter.type in _NAMES else _ScopeKind.BLOCK)
            self._bind(parameter, scope)
        self._pending.append((_part(node, "body"), scope))

    def _member(self, node: Node, scope: _LexicalScope) -> None:
        owner, key = _part(node, "object"), _part(node, "property")
        is_top = owner.type == "this" and not any(one.parameters for one in scope.outwards())
        if is_top or (owner.type == "identifier" and self._text(owner) in _GLOBAL_OBJECTS):
            self._of_global_object.add(self._text(key).decode())
        self._pending += [(owner, scope), (key, scope)]

    def _call(self, node: Node, scope: _LexicalScope) -> None:
        callee = _part(node, "function")
        while callee.type == "parenthesized_expression" and callee.named_child_count == 1:
            callee = callee.named_children[0]
        if callee.type == "identifier" and self._text(callee) == b"eval":
            for around in takewhile(lambda one: not one.has_eval, scope.outwards()):
                around.has_eval = True
        self._enter(node, scope)

    def _import(self, node: Node, scope: _LexicalScope) -> None:
        parts = [part for part in node.named_children if part.type == "import_clause"]
        for part in parts:
            if part.type == "import_specifier":
                alias = part.child_by_field_name("alias")
                self._declare(alias or _part(part, "name"), scope, PLAIN if alias else IMPORTED)
            elif part.type == "identifier":
                self._declare(part, scope)
            else:
                parts += part.named_children

    def _export(self, node: Node, scope: _LexicalScope) -> None:
        if node.child_by_field_name("source"):  # it only passes on another module's names
            return
        declaration = node.child_by_field_name("declaration")
        if declaration and not any(part.type == "default" for part in node.children):
            name = declaration.child_by_field_name("name")
            for part in [name] if name else declaration.named_children:
                self._exported.update(one.start_byte for one in _split(part)[0])
        clause = next((part for part in node.named_children if part.type == "export_clause"), None)
        for specifier in clause.named_children if clause else ():
            if name := specifier.child_by_field_name("name"):
                self._mention(
                    name, scope, PLAIN if specifier.child_by_field_name("alias") else EXPORTED
                )
        self._enter(node, scope, clause)

    def _tag(self, node: Node, scope: _LexicalScope) -> None:
        name = node.child_by_field_name("name")
        if name and name.type == "identifier":
            self._components.add(name.start_byte)
        is_element = name and name.type == "identifier" and self._text(name)[:1].islower()
        self._enter(node, scope, name if is_element else None)

    def _asks_for_strict(self, body: Node) -> bool:
        for statement in (part for part in body.named_children if not part.is_extra):
            first = statement.named_child(0) if statement.type == "expression_statement" else None
            if first and first.type == "string":
                if self._text(first)[1:-1] == b"use strict":
                    return True
            elif statement.type != "hash_bang_line":
                break
        return False

    def _hoist(self, name: str, start: _LexicalScope, is_function: bool) -> None:
        """Declare a `var`; or, as sloppy code does, one for a function that is in a block.

        Whatever has that name on the way shares its value or stops it, and so is renamed with it.
        """
        passed = []
        for scope in start.outwards():
            if scope.kind is _ScopeKind.BODY:
                passed.append(_binding_in(scope, name))
                break
            if name in scope.bindings:
                passed.append(scope.bindings[name])
                if is_function and scope is not start and scope.kind is _ScopeKind.BLOCK:
                    break
        if scope.parameters and name in scope.parameters.bindings:
            passed.append(scope.parameters.bindings[name])
        first, *others = dict.fromkeys(map(self._whole, passed))
        self._merged |= dict.fromkeys(others, first)

    def _resolve(self) -> list[Binding]:
        found: dict[Binding, None] = {}
        for name, mention, start in zip(self._names, self._mentions, self._scopes, strict=True):
            is_uncertain = mention.start in self._exported
            for scope in start.outwards():
                is_uncertain |= scope.kind is _ScopeKind.WITH
                if name in scope.bindings:
                    found[binding := self._whole(scope.bindings[name])] = None
                    binding.mentions.append(mention)
                    binding.is_fixed |= is_uncertain or scope.has_eval
                    binding.is_component |= mention.start in self._components
                    break
        return list(found)

    def _whole(self, binding: Binding) -> Binding:
        while binding in self._merged:
            binding = self._merged[binding]
        return binding

    def _text(self, node: Node) -> bytes:
        return self._code[node.start_byte : node.end_byte]


def _binding_in(scope: _LexicalScope, name: str) -> Binding:
    return scope.bindings.setdefault(name, Binding(name))


def _part(node: Node, name: str) -> Node:
    part = node.child_by_field_name(name)
    assert part is not None
    return part


def _split(pattern: Node) -> tuple[list[Node], list[Node]]:
    """The names that a pattern binds, and the expressions in it: defaults and computed keys."""
    names, expressions, parts = [], [], [pattern]
    for part in parts:
        if part.type in _NAMES:
            names.append(part)
        elif part.type in _PATTERNS:
            parts += part.named_children
        elif part.type in _TARGETS:
            parts.append(target := _part(part, _TARGETS[part.type]))
            expressions += [other for other in part.named_children if other != target]
    return names, expressions
