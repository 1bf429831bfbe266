"""A source file's functions, ready to be judged. This runs in a worker."""

from __future__ import annotations

import re
from typing import NamedTuple

from heedful.files.inputs import Input
from heedful.naming.words import Words, split_words
from heedful.source.checking.accessors import matches_its_field, misnamed_accessor
from heedful.source.checking.antipatterns import antipattern_of
from heedful.source.checking.contradiction import Contradiction
from heedful.source.checking.imposed import ImposedNames
from heedful.source.checking.polarity import polarity_of
from heedful.source.reading import nodes
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.groups import Groups
from heedful.source.reading.inputs import source_of
from heedful.source.reading.pieces import FilePiece
from heedful.source.reading.reader import (
    Extractor,
    Parsed,
    SourceFunction,
    functions_of,
    read_pieces,
)
from heedful.source.reading.surroundings import Project
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import prose_runs

_MEMBERS = (Role.CALLEE, Role.MEMBER, Role.ASSIGNED)
_STUB = re.compile(
    rb"[{\s]*(?:(?:pass|\.\.\.|return(?: (?i:true|false|null|nil|none|0))?"
    rb"|(?:throw|raise|panic|todo|unimplemented)\b[^;\n]*);?)?[}\s]*"
)
_RECEIVER = re.compile(rb"(?:[\w$\x80-\xff]+(?:\(\))?(?:\??\.|->|::))?$")
_NEGATED_BEFORE = re.compile(rb"(?:[!~]|\bnot |!==? ?)\(?(?:[\w$]+(?:\(\))?(?:\??\.|->|::))*$")
_NEGATED_AFTER = re.compile(rb"[\w$]+(?:\(| ?=+ ?)(?:false|False|FALSE|0|null|nil|None|NULL)\b")
_DOC_WORDS = 12


class Mention(NamedTuple):
    """A name or a word of prose in a function's own code."""

    text: str
    role: Role
    line: int
    receiver: str  # as in "members."
    is_negated: bool


class Suspect(NamedTuple):
    function: SourceFunction  # read without its doc comment, which may lie along with the name
    lines: tuple[int, int]  # its first and its last
    mentions: list[Mention]
    doc: Words
    is_settled: bool  # by its code alone, so that no model need judge it
    contradiction: Contradiction | None


def read_suspects(
    item: Input,
    context: bool = True,
    excerpts: bool = False,
    extractor: Extractor | None = None,
    groups: Groups = (),
) -> Parsed[Suspect]:
    """Those whose names their author chose, and has not asked to keep."""

    def read(piece: FilePiece, stem: str) -> list[Suspect]:
        if piece.placeholders.kind:
            return []
        file, own = piece.file, [piece.file.functions[index] for index in piece.indexes]
        imposed, docs = ImposedNames(file), list(map(_doc_words, own))
        if extractor is None:  # an extractor needs the doc comment's place, to leave it out
            for definition in file.functions:
                definition.doc = []
        functions = functions_of(piece, stem, context, excerpts, extractor, True, groups, Project())
        return [
            _suspect(function, definition, doc, file)
            for function, definition, doc in zip(functions, own, docs, strict=True)
            if not function.is_stray
            and not (definition.is_ignored or definition.is_damaged or definition in imposed)
        ]

    return read_pieces(read, item.path, source_of(item), item.encoding)


def _suspect(
    function: SourceFunction, definition: Definition, doc: Words, file: SourceFile
) -> Suspect:
    is_settled = matches_its_field(definition) or _is_a_stub(definition, file)
    found = None if is_settled else misnamed_accessor(definition, file)
    found = found or antipattern_of(definition, file)
    if polarity := polarity_of(definition, file):
        agrees, word, instead, code, line = polarity
        claim = "says the opposite of what it does"
        found = found if agrees else Contradiction(word, instead, claim, 0.9, code, line)
        is_settled = True
    first, last = definition.span
    lines = file.line_of(first), file.line_of(last - 1)
    return Suspect(function, lines, _mentions(definition, file), doc, is_settled, found)


def _is_a_stub(function: Definition, file: SourceFile) -> bool:
    statements = nodes.statements_of(function.node.child_by_field_name("body") or function.node)
    code = (file.source[s.start_byte : s.end_byte] for s in statements if not nodes.is_docstring(s))
    return bool(_STUB.fullmatch(b" ".join(b" ".join(code).split())[:200]))


def _mentions(function: Definition, file: SourceFile) -> list[Mention]:
    found: dict[tuple[str, Role], Mention] = {}
    for text, offset, role, _ in function.tokens:
        if (text, role) not in found:
            before = file.source[max(0, offset - 40) : offset].rpartition(b"\n")[2].lstrip()
            receiver = role in _MEMBERS and _RECEIVER.search(before)
            negation = _NEGATED_BEFORE.search(before) or _NEGATED_AFTER.match(file.source, offset)
            found[text, role] = Mention(
                text,
                role,
                file.line_of(offset),
                receiver[0].decode(errors="ignore") if receiver else "",
                bool(negation),
            )
    return list(found.values())


def _doc_words(function: Definition) -> Words:
    runs = prose_runs("\n".join(token.text for token in function.doc), _DOC_WORDS)
    return tuple(word for run in runs if run[1] != function.key for word in split_words(run[1]))
