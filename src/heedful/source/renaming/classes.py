"""The classes of a Java file, with their supertypes and their methods' types as written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from tree_sitter import Node

from heedful.source.reading.functions import SourceFile
from heedful.source.renaming.proposals import Proposal

_BODIES = ("class_body", "interface_body", "enum_body", "annotation_type_body")
_SUPERTYPES = ("superclass", "super_interfaces", "extends_interfaces")
_NO_PART_OF_A_NAME = ("type_arguments", "annotation", "marker_annotation")
# jadx notes the name that the class file has, where it prints another.
_RENAMED_FROM = re.compile(r"renamed from: ([\w$.]+)")
# Each type variable in scope, with its first bound if it has one.
_Variables: TypeAlias = Mapping[str, Node | None]


class WrittenType(NamedTuple):
    """Without its type arguments. A type variable is written as its bound."""

    parts: tuple[str, ...]
    dimensions: int = 0
    is_variable: bool = False


OBJECT, _ENUM = (WrittenType(("java", "lang", name)) for name in ("Object", "Enum"))


@dataclass(eq=False, slots=True)
class JavaMethod:
    name: str  # in the class file
    returns: WrittenType
    parameters: tuple[WrittenType, ...]
    is_virtual: bool
    is_fixed: bool  # native code finds it by its name; or its types are unknown
    proposal: Proposal | None


@dataclass(eq=False, slots=True)
class CompilationUnit:
    package: tuple[str, ...] = ()
    imports: dict[str, tuple[str, ...]] = field(default_factory=dict)
    wildcards: list[tuple[str, ...]] = field(default_factory=list)
    # Of the methods that it declares, or calls without an owner: a new one could shadow those.
    method_names: set[str] = field(default_factory=set)


@dataclass(eq=False, slots=True)
class JavaClass:
    name: str  # "" if it is anonymous
    compiled_name: str | None  # a compiler numbers those inside methods, and we cannot tell how
    unit: CompilationUnit
    outer: JavaClass | None
    supertypes: list[WrittenType]
    members: dict[str, JavaClass] = field(default_factory=dict)
    methods: list[JavaMethod] = field(default_factory=list)


def classes_in(file: SourceFile, proposals: Mapping[int, Proposal]) -> list[JavaClass]:
    """`proposals` are by the offsets of the methods' names."""
    unit, classes = CompilationUnit(), []
    pending: list[tuple[Node, JavaClass | None, _Variables, bool]] = [(file.root, None, {}, False)]
    while pending:
        node, owner, variables, is_local = pending.pop()
        parts = node.named_children
        if declared := node.child_by_field_name("type_parameters"):
            variables = {**variables, **dict(_type_variables(declared))}
        if node.type == "package_declaration":
            unit.package = _dotted(node)
        elif node.type == "import_declaration" and (name := _dotted(node)):
            if any(part.type == "asterisk" for part in parts):
                unit.wildcards.append(name)
            else:
                unit.imports[name[-1]] = name
        elif node.type == "method_invocation" and not node.child_by_field_name("object"):
            unit.method_names.add(_text(node.child_by_field_name("name")))
        elif node.type == "method_declaration" and owner:
            owner.methods.append(method := _method(file, node, variables, proposals))
            unit.method_names.add(method.name)
        elif parts and parts[-1].type in _BODIES:
            classes.append(inner := _class(file, node, unit, owner, is_local))
            pending.append((parts.pop(), inner, variables, False))
        is_local |= node.type.endswith(("block", "constructor_body"))
        pending += [(part, owner, variables, is_local) for part in reversed(parts)]
    return classes


def _class(
    file: SourceFile, node: Node, unit: CompilationUnit, outer: JavaClass | None, is_local: bool
) -> JavaClass:
    if not node.type.endswith("declaration"):  # `new Type() {…}`, or an enum's constant
        created = node.child_by_field_name("type")
        base = _written(created, {}) if created else WrittenType((outer.name if outer else "",))
        return JavaClass("", None, unit, outer, [base])
    name = _text(node.child_by_field_name("name"))
    compiled = _renamed_from(file, node)
    if compiled is None and not is_local:
        if outer is None:  # jadx calls the package without a name `defpackage`
            compiled = ".".join([*unit.package, name]).removeprefix("defpackage.")
        elif outer.compiled_name:
            compiled = f"{outer.compiled_name}${name}"
    listed = [one for part in node.children if part.type in _SUPERTYPES for one in _parts(part)]
    types = [
        one for part in listed for one in (_parts(part) if part.type == "type_list" else [part])
    ]
    supertypes = [_written(one, {}) for one in types] + [_ENUM] * (node.type == "enum_declaration")
    found = JavaClass(name, compiled, unit, outer, supertypes)
    if outer:
        outer.members[name] = found
    return found


def _method(
    file: SourceFile, node: Node, variables: _Variables, proposals: Mapping[int, Proposal]
) -> JavaMethod:
    name, parameters = node.child_by_field_name("name"), node.child_by_field_name("parameters")
    modifiers = {
        m.type for part in node.children if part.type == "modifiers" for m in part.children
    }
    formal = [part for part in _parts(parameters) if part.type != "receiver_parameter"]
    is_damaged = any(part.has_error for part in node.children if part.type != "block")
    return JavaMethod(
        _renamed_from(file, node) or _text(name),
        _declared_type(node, variables),
        tuple(_declared_type(parameter, variables) for parameter in formal),
        is_virtual=modifiers.isdisjoint(("private", "static")),
        is_fixed="native" in modifiers or is_damaged,
        proposal=proposals.get(name.start_byte) if name else None,
    )


def _declared_type(declaration: Node, variables: _Variables) -> WrittenType:
    """Brackets may also follow the name, and `...` makes one more."""
    others = (part for part in _parts(declaration) if part.type != "modifiers")
    written = _written(declaration.child_by_field_name("type") or next(others, None), variables)
    more = _dimensions(declaration) + (declaration.type == "spread_parameter")
    return written._replace(dimensions=written.dimensions + more)


def _written(node: Node | None, variables: _Variables) -> WrittenType:
    if node is None:
        return OBJECT
    parts, dimensions = _dotted(node), _dimensions(node)
    if len(parts) == 1 and parts[0] in variables:
        others = {name: bound for name, bound in variables.items() if name != parts[0]}
        return WrittenType(_written(variables[parts[0]], others).parts, dimensions, True)
    return WrittenType(parts or OBJECT.parts, dimensions)


def _type_variables(declared: Node) -> Iterator[tuple[str, Node | None]]:
    for parameter in _parts(declared):
        parts = {part.type: part for part in parameter.named_children}
        yield _text(parts.get("type_identifier")), next(iter(_parts(parts.get("type_bound"))), None)


def _dotted(node: Node) -> tuple[str, ...]:
    words, pending = [], [node]
    while pending:
        part = pending.pop()
        if part.type.endswith(("identifier", "_type")) and not part.named_child_count:
            words.append(_text(part))
        elif part.type not in _NO_PART_OF_A_NAME:
            pending += reversed(part.named_children)
    return tuple(words)


def _dimensions(node: Node) -> int:
    brackets = node.child_by_field_name("dimensions")
    return sum(part.type == "[" for part in brackets.children) if brackets else 0


def _renamed_from(file: SourceFile, declaration: Node) -> str | None:
    """The note stands before the declaration, or after its annotations."""
    name = declaration.child_by_field_name("name") or declaration
    before = declaration.prev_sibling
    while before and before.is_extra:
        before = before.prev_sibling
    head = file.source[before.end_byte if before else 0 : name.start_byte]
    found = _RENAMED_FROM.search(head.decode(errors="replace"))
    return found[1] if found else None


def _parts(node: Node | None) -> list[Node]:
    return [part for part in node.named_children if not part.is_extra] if node else []


def _text(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")
