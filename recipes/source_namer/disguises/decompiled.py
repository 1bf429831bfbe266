"""C much as a decompiler prints a stripped program: only strings and calls of libc stay."""

from __future__ import annotations

import ctypes
import random
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from ctypes.util import find_library
from functools import cache
from typing import NamedTuple
from zlib import crc32

from tree_sitter import Node

from heedful.source.reading.functions import SourceFile
from heedful.source.reading.tags import Role
from recipes.source_namer.disguises.copies import Disguised
from recipes.source_namer.disguises.printing import Pieces, descendants, printed, text


class Dialect(NamedTuple):
    function: str
    data: str
    parameter: str
    local: str
    types: tuple[str, ...]  # for an int, a long, a byte, and whatever is not known


DIALECTS = (
    Dialect(
        "FUN_{:08x}", "DAT_{:08x}", "param_{}", "iVar{}", ("int", "long", "byte", "undefined8")
    ),
    Dialect(
        "FUN_{:08x}", "DAT_{:08x}", "param_{}", "local_{}0", ("uint", "ulong", "char", "undefined4")
    ),
    Dialect("sub_{:X}", "dword_{:X}", "a{}", "v{}", ("int", "__int64", "_BYTE", "_QWORD")),
    Dialect("sub_{:x}", "data_{:x}", "arg{}", "var_{}8", ("int32_t", "int64_t", "char", "void")),
    Dialect("sub_{:x}", "DAT_{:08x}", "param_{}", "local_{}", ("int", "long", "char", "long")),
)
_INT, _LONG, _BYTE = map(re.compile, (r"int$|32|bool|short|16", r"long|64|size_t|off_t", r"8|char"))
_PLAIN_TYPES = ("void", "char", "int", "float", "double", "size_t", "FILE")
_TYPES = ("type_identifier", "primitive_type", "sized_type_specifier", "macro_type_specifier")
_TAGGED = ("struct_specifier", "union_specifier", "enum_specifier")
_GONE = ("storage_class_specifier", "type_qualifier", "attribute_specifier", "preproc_else")
_CONSTANTS = {"null": ["0"], "true": ["1"], "false": ["0"], "sizeof_expression": ["0x10"]}


def decompiled(file: SourceFile, rng: random.Random, kept: Collection[str] = ()) -> Disguised:
    decompiler = _Decompiler(file, rng, kept)
    whole = [function.node for function in file.functions if not function.is_damaged]
    code = printed(file, whole, decompiler.spell)
    names = {decompiler.function(function.key): function.key for function in file.functions}
    return Disguised("rewritten c", "program.c", code, names)


def apart(file: SourceFile, rng: random.Random, kept: Collection[str]) -> Iterator[Disguised]:
    """One function to a file, as many scripts export them."""
    decompiler = _Decompiler(file, rng, kept)
    for function in file.functions:
        if not function.is_damaged:
            code = printed(file, [function.node], decompiler.spell)
            names = {decompiler.function(function.key): function.key}
            yield Disguised("rewritten c", "program.c", code, names)


def undefined_callees(file: SourceFile) -> list[str]:
    called = {token.text for token in file.tokens if token.role == Role.CALLEE}
    names = called - {function.key for function in file.functions}
    return sorted(name for name in names if not name.isupper())  # a macro leaves no name


class _Decompiler:
    def __init__(self, file: SourceFile, rng: random.Random, kept: Collection[str]) -> None:
        self.file, self.kept, self.dialect = file, kept, rng.choice(DIALECTS)
        self.has_structures = rng.random() < 0.4
        self.defined = {function.key for function in file.functions}
        self.addresses: dict[str, int] = defaultdict(lambda: 0x401000 + 48 * len(self.addresses))
        self.variables: dict[str, str] = {}

    def function(self, name: str) -> str:
        if name in self.kept or (name not in self.defined and _is_in_libc(name)):
            return name
        return self.dialect.function.format(self.addresses[name])

    def spell(self, node: Node) -> Pieces | None:
        kind, parts = node.type, node.children
        if kind in _TYPES or kind in _TAGGED:
            return [self._type(text(self.file, node))]
        match kind:
            case "function_definition":
                self._declare(node)
            case "identifier":
                return [self._value(text(self.file, node))]
            case "call_expression" if parts[0].type == "identifier":
                name = text(self.file, parts[0])
                return [self.variables.get(name) or self.function(name), *parts[1:]]
            case "field_expression" if not self.has_structures:
                offset = _number(text(self.file, parts[-1]))
                return ["*(", self.dialect.types[1], "*)(", parts[0], "+", offset, ")"]
            case "field_identifier":
                return ["field_" + _number(text(self.file, node))]
            case "statement_identifier":
                return [f"LAB_{self.addresses[text(self.file, node)]:08x}"]
            case "concatenated_string":
                return [part for part in parts if part.type == "string_literal"] or ['""']
            case "preproc_if" | "preproc_ifdef":
                return [part for part in parts[2:] if part.is_named]
        return [] if kind in _GONE or kind.startswith("preproc") else _CONSTANTS.get(kind)

    def _declare(self, function: Node) -> None:
        self.variables = {}
        for node in descendants(function):
            if node.type in ("parameter_declaration", "declaration"):
                form = self.dialect.local if node.type == "declaration" else self.dialect.parameter
                for declarator in node.children_by_field_name("declarator"):
                    names = (part for part in descendants(declarator) if part.type == "identifier")
                    if name := next(names, None):
                        self.variables.setdefault(
                            text(self.file, name), form.format(len(self.variables) + 1)
                        )

    def _value(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        if name in self.defined or name in ("stdin", "stdout", "stderr", "optarg"):
            return self.function(name)
        return _number(name) if name.isupper() else self.dialect.data.format(self.addresses[name])

    def _type(self, written: str) -> str:
        if written in _PLAIN_TYPES:
            return written
        sizes = [bool(size.search(written)) for size in (_INT, _LONG, _BYTE)]
        return self.dialect.types[[*sizes, True].index(True)]


def _number(name: str) -> str:
    """For a constant or a field, the same wherever it is used."""
    return hex(8 * (crc32(name.encode()) % 64))


@cache
def _is_in_libc(name: str) -> bool:
    return not name.startswith("_") and hasattr(_libc(), name)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(find_library("m"))  # which brings libc with it
