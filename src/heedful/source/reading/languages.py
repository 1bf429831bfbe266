"""The supported languages. Each is a table of its grammar's node types."""

from __future__ import annotations

import importlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePath
from typing import Literal, NamedTuple

import tree_sitter

from heedful.files.datasets import ending_of

Case = Literal["snake", "camel", "pascal"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    name: str
    grammar: str  # module:function
    suffixes: str
    case: Case
    # Node types of functions, named or not.
    functions: tuple[str, ...]
    # Node types that can bind a function to a name, with the field that holds the name.
    bindings: Mapping[str, str]
    # Node types that hold methods, with the field that holds their name.
    scopes: Mapping[str, str]
    # Node types around a function that belong to its declaration.
    wrappers: tuple[str, ...] = ()
    # Names that the language fixes.
    fixed: re.Pattern[str] = field(default=re.compile("main"))
    preprocessor: bool = False


def _named(*node_types: str) -> dict[str, str]:
    return dict.fromkeys(node_types, "name")


JAVA = Language(
    name="java",
    grammar="tree_sitter_java:language",
    suffixes=".java",
    case="camel",
    functions=("method_declaration", "lambda_expression"),
    bindings={**_named("variable_declarator"), "assignment_expression": "left"},
    scopes=_named(
        "class_declaration",
        "interface_declaration",
        "enum_declaration",
        "record_declaration",
        "object_creation_expression",
    ),
    wrappers=("field_declaration", "local_variable_declaration"),
)
CSHARP = Language(
    name="csharp",
    grammar="tree_sitter_c_sharp:language",
    suffixes=".cs",
    case="pascal",
    functions=(
        "method_declaration",
        "local_function_statement",
        "lambda_expression",
        "anonymous_method_expression",
    ),
    bindings={
        **_named("variable_declarator", "property_declaration"),
        "assignment_expression": "left",
    },
    scopes=_named(
        "class_declaration", "interface_declaration", "struct_declaration", "record_declaration"
    ),
    wrappers=("variable_declaration", "field_declaration", "local_declaration_statement"),
    fixed=re.compile("Main"),
    preprocessor=True,
)
PYTHON = Language(
    name="python",
    grammar="tree_sitter_python:language",
    suffixes=".py .pyw",
    case="snake",
    functions=("function_definition", "lambda"),
    bindings={"assignment": "left", "named_expression": "name"},
    scopes=_named("class_definition"),
    wrappers=("decorated_definition",),
    fixed=re.compile(r"__\w+__"),
)
JAVASCRIPT = Language(
    name="javascript",
    grammar="tree_sitter_javascript:language",
    suffixes=".js .jsx .mjs .cjs",
    case="camel",
    functions=(
        "function_declaration",
        "generator_function_declaration",
        "method_definition",
        "function_expression",
        "generator_function",
        "arrow_function",
    ),
    bindings={
        **_named("variable_declarator", "public_field_definition"),
        "field_definition": "property",
        "assignment_expression": "left",
        "augmented_assignment_expression": "left",
        "pair": "key",
    },
    scopes=_named("class_declaration", "abstract_class_declaration", "class"),
    wrappers=("lexical_declaration", "variable_declaration", "export_statement"),
    fixed=re.compile("constructor|exports"),
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    grammar="tree_sitter_typescript:language_typescript",
    suffixes=".ts .mts .cts",
)
TSX = replace(TYPESCRIPT, grammar="tree_sitter_typescript:language_tsx", suffixes=".tsx")
GO = Language(
    name="go",
    grammar="tree_sitter_go:language",
    suffixes=".go",
    case="camel",
    functions=("function_declaration", "method_declaration", "func_literal"),
    bindings={
        "var_spec": "name",
        "short_var_declaration": "left",
        "assignment_statement": "left",
        "keyed_element": "key",
    },
    scopes={},
    wrappers=("var_declaration",),
    fixed=re.compile("main|init"),
)
RUST = Language(
    name="rust",
    grammar="tree_sitter_rust:language",
    suffixes=".rs",
    case="snake",
    functions=("function_item", "closure_expression"),
    bindings={
        **_named("const_item", "static_item"),
        "let_declaration": "pattern",
        "assignment_expression": "left",
        "field_initializer": "field",
    },
    scopes={"impl_item": "type", **_named("trait_item", "mod_item")},
)
C = Language(
    name="c",
    grammar="tree_sitter_c:language",
    suffixes=".c .h",
    case="snake",
    functions=("function_definition",),
    bindings={},
    scopes={},
    # After an unexpanded macro, the grammar can take a statement for a function.
    fixed=re.compile("main|if|for|while|switch|catch|__attribute__|void|int|char|long|double"),
    preprocessor=True,
)
CPP = replace(
    C,
    name="cpp",
    grammar="tree_sitter_cpp:language",
    suffixes=".cc .cpp .cxx .c++ .hh .hpp .hxx .h++ .ipp .inl .tcc .tpp .txx "
    ".cppm .ccm .cxxm .c++m .ixx .cu .cuh .hip .ino",
    functions=("function_definition", "lambda_expression"),
    bindings={
        "init_declarator": "declarator",
        "field_declaration": "declarator",
        "assignment_expression": "left",
        "initializer_pair": "designator",
    },
    scopes=_named("class_specifier", "struct_specifier", "union_specifier"),
    wrappers=("template_declaration", "declaration", "linkage_specification"),
)

LANGUAGES = (JAVA, CSHARP, PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, C, CPP)
# The endings of files of extracted paths, and the model that reads each.
DIALECTS = {".c2s": "code2seq", ".c2v": "code2vec"}
PATH_MODELS = (*DIALECTS.values(), "diffuser")
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}
# Other names that kernels, `lang` attributes and shebangs have for a language.
_ALIASES = {
    PYTHON: "ipython pypy pythonw uv pipx",
    JAVASCRIPT: "js jsx node nodejs gjs zx",
    TYPESCRIPT: "ts ts-node deno bun",
    TSX: "tsx",
    CSHARP: "c# dotnet dotnet-script",
    GO: "gorun",
    RUST: "cargo rust-script",
    C: "tcc",
    CPP: "c++",
}
_BY_NAME = {one.name: one for one in reversed(LANGUAGES)}
_BY_NAME |= {name: one for one, names in _ALIASES.items() for name in names.split()}


class SourceText(NamedTuple):
    """What a file holds, on the lines where the file has it."""

    text: str
    language: Language
    unread: Sequence[tuple[int, int]] = ()  # the first and last lines of code in other languages


def language_named(name: str) -> Language | None:
    """With or without a version: python3.11, C++17."""
    return _BY_NAME.get(name.lower().rstrip("-.0123456789"))


def plain_name(path: str) -> PurePath:
    """The file's name, without the ending that gzip adds."""
    name = PurePath(PurePath(path).name)
    return PurePath(name.stem) if name.suffix.lower() == ".gz" else name


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(ending_of(path))


def dialect_of(path: str) -> str | None:
    return ending if (ending := ending_of(path)) in DIALECTS else None


@cache
def parser_for(language: Language) -> tree_sitter.Parser:
    module, function = language.grammar.split(":")
    grammar = getattr(importlib.import_module(module), function)()
    return tree_sitter.Parser(tree_sitter.Language(grammar))
