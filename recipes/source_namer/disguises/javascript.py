"""JavaScript much as a minifier leaves a module: its exports and properties keep their names."""

from __future__ import annotations

from string import ascii_letters

from tree_sitter import Node

from heedful.source.reading.functions import SourceFile
from recipes.source_namer.disguises.copies import Disguised
from recipes.source_namer.disguises.printing import Pieces, descendants, printed, short_names, text

_BINDS_ALL = ("formal_parameters", "import_clause", "array_pattern", "object_pattern")
_BINDS = {
    "variable_declarator": "name",
    "function_declaration": "name",
    "generator_function_declaration": "name",
    "class_declaration": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
}
_ENDED = tuple(
    """expression_statement lexical_declaration variable_declaration return_statement
    throw_statement break_statement continue_statement import_statement export_statement
    field_definition""".split()  # noqa: SIM905
)
_IDIOMS = {"true": ["!0"], "false": ["!1"], "undefined": ["void 0"], "hash_bang_line": []}


def minified(file: SourceFile, file_name: str) -> Disguised:
    gone, short = _declared(file), short_names(ascii_letters)

    def new(node: Node) -> str:
        return short[name] if (name := text(file, node)) in gone else name

    def spell(node: Node) -> Pieces | None:
        match node.type:
            case "identifier":
                return [new(node)]
            case "private_property_identifier":
                return ["#" + short[text(file, node)]]
            case "shorthand_property_identifier" | "shorthand_property_identifier_pattern":
                return [text(file, node), ":", new(node)]
            case "import_specifier":
                return [text(file, node.children[0]), "as", new(node.children[-1])]
            case "export_specifier":
                return [new(node.children[0]), "as", text(file, node.children[-1])]
            case kind if kind in _ENDED and file.source[node.end_byte - 1] != ord(";"):
                return [*node.children, ";"]
        return _IDIOMS.get(node.type)

    code = printed(file, [file.root], spell, is_dense=True)
    names = {"#" * (name[0] == "#") + placeholder: name for name, placeholder in short.items()}
    return Disguised("rewritten module", file_name, code, names)


def _declared(file: SourceFile) -> set[str]:
    names, exported = set(), set()
    for node in descendants(file.root):
        if node.type in _BINDS_ALL:
            parts = (part for part in descendants(node) if not part.child_count)
            names |= {text(file, p) for p in parts if p.type.endswith(("identifier", "_pattern"))}
        elif node.type in _BINDS and (name := node.child_by_field_name(_BINDS[node.type])):
            names.add(text(file, name))
        elif node.type == "export_statement" and (what := node.child_by_field_name("declaration")):
            titles = (part.child_by_field_name("name") for part in (what, *what.named_children))
            exported |= {text(file, title) for title in titles if title}
    return names - exported
