"""Rename the functions of decompiled C throughout.

No grammar follows all that decompilers print, so mentions are found as words.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence

from tree_sitter import Node

from heedful.source.keywords import KEYWORDS
from heedful.source.placeholders.shapes import MADE_UP
from heedful.source.reading import nodes, repair
from heedful.source.reading.languages import C, parser_for
from heedful.source.renaming.editing import Edit, SavedText
from heedful.source.renaming.proposals import FreshNames, Proposal

_WORD = re.compile(rb"[\w$\x80-\xff]+")
_INCLUDE = re.compile(rb"#[ \t]*include[ \t]*<[^<>\n]*>")
_MEMBER = re.compile(rb"(?:\.|(?<!-)->)\s*+(?=\w)")
_DECLARATIONS = ("declaration", "parameter_declaration")
_BLOCKS = ("compound_statement", "for_statement", "function_definition", *_DECLARATIONS)
# What the standard headers and compilers define, other than functions.
_PREDEFINED = frozenset(
    """main assert errno stdin stdout stderr offsetof va_start va_end va_arg va_copy va_list size_t
    ssize_t time_t uint ulong ushort complex imaginary noreturn unreachable isfinite isnormal
    signbit setjmp environ optarg optind timezone daylight linux unix major minor min max
    """.split()  # noqa: SIM905
)


def rename_throughout(
    saved: SavedText, proposals: Sequence[Proposal], library: Collection[str], is_cpp: bool = False
) -> tuple[list[Edit], int]:
    """The edits, and how many functions they name. `library` has the C library's functions."""
    code = repair.code_only(saved.code, "c")
    code = _INCLUDE.sub(lambda include: b" " * len(include[0]), code)
    taken = {word[0].decode() for word in _WORD.finditer(code)}
    fresh = FreshNames([*taken, *KEYWORDS["c"], *KEYWORDS["cpp"], *_PREDEFINED, *library])
    names: dict[bytes, str] = {}
    for _, _, old, new, _ in proposals:
        if old.encode() not in names and (MADE_UP.fullmatch(old) or not is_cpp):
            names[old.encode()] = fresh.like(new)

    # A name that only a tool makes up means its function wherever it stands, even in a comment.
    short = {old for old in names if not MADE_UP.fullmatch(old.decode())}
    words = _WORD.finditer(repair.without_strings(saved.code, "c"))
    found = [word for word in words if word[0] in names and word[0] not in short]
    found += _short_mentions(saved.code, code, short) if short else []
    return [Edit(*word.span(), names[word[0]]) for word in found], len(names)


def _short_mentions(source: bytes, code: bytes, names: set[bytes]) -> Iterator[re.Match[bytes]]:
    """A name such as `f1` may also be that of a variable, a member, a tag or a label."""
    root = parser_for(C).parse(source).root_node
    hidden: dict[bytes, list[int]] = {name: [] for name in names}  # where spans start and end
    for name, start, end in sorted(_other_meanings(root)):
        if (edges := hidden.get(name)) is not None and not (edges and start < edges[-1]):
            edges += [start, end]
    members = {match.end() for match in _MEMBER.finditer(code)}
    for word in _WORD.finditer(code):
        at = word.start()
        if word[0] in names and at not in members and bisect_right(hidden[word[0]], at) % 2 == 0:
            yield word


def _other_meanings(root: Node) -> Iterator[tuple[bytes, int, int]]:
    """Each name that is declared as no function, with the span in which it means that."""
    pending: list[tuple[Node, int | None]] = [(root, None)]  # with the end of the block around it
    while pending:
        node, end = pending.pop()
        if node.type in ("field_identifier", "statement_identifier"):
            yield node.text or b"", *node.byte_range
        elif node.type.endswith("_specifier") and (tag := node.child_by_field_name("name")):
            yield tag.text or b"", *tag.byte_range
        elif end and node.type in _DECLARATIONS and not node.has_error:
            for declarator in node.children_by_field_name("declarator"):
                name = nodes.innermost_name(declarator)
                if name and not (node.type == "declaration" and _is_prototype(name)):
                    yield name.text or b"", name.start_byte, end
        inner = node.end_byte if node.type in _BLOCKS else end
        pending += [(part, inner) for part in node.named_children]


def _is_prototype(name: Node) -> bool:
    return name.parent is not None and name.parent.type == "function_declarator"
