"""Text to a parsed file, by whichever grammar or repair leaves the fewest functions hidden."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Tree

from heedful.source.reading import repair
from heedful.source.reading.functions import SourceFile
from heedful.source.reading.gaps import Gaps
from heedful.source.reading.languages import CPP, CSHARP, JAVASCRIPT, TSX, C, Language, parser_for

_ONLY_CPP = re.compile(
    rb"\b(?:class|namespace)\s+\w[^;()={]{0,200}\{|\btemplate\s*<|\w::\w|\b(?:public|private)\s*:"
)
# Where a grammar passes over functions and reports no error: after `#else`; in `void run() {};`.
_PASSED_OVER = {
    CSHARP: re.compile(rb"#[ \t]*el"),
    CPP: re.compile(rb"\)[\w\s]{0,40}\{[^;{}]{0,200}\}\s*;"),
}
_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_FLOW = replace(JAVASCRIPT, grammar=TSX.grammar)
_OLD_C = replace(C, grammar=CPP.grammar)  # which allows a function without a return type


def normalised(text: str) -> str:
    return text if text.isascii() else _SPACES.sub(" ", unicodedata.normalize("NFC", text))


def parse(text: str, language: Language, is_header: bool = False) -> SourceFile:
    return parse_bytes(normalised(text).encode(errors="replace"), language, is_header)


def parse_bytes(source: bytes, language: Language, is_header: bool = False) -> SourceFile:
    if is_header:
        language = header_language(source)
    plain = repair.without_macros(source) if language in (C, CPP) else source
    tree = parser_for(language).parse(plain)
    is_suspect = language in _PASSED_OVER and _PASSED_OVER[language].search(source)
    if not tree.root_node.has_error and not is_suspect:
        return SourceFile(source, tree, language)

    if language is JAVASCRIPT:
        typed = parser_for(_FLOW).parse(untyped := repair.without_flow(plain))
        if _errors(typed) < _errors(tree):
            plain, tree, language = untyped, typed, _FLOW
    gaps, tried = Gaps(source, language), (plain, language)
    best = gaps.review(SourceFile(source, tree, language), tree)
    for attempt in _repairs(plain, language, gaps):
        if attempt != tried and (best.unparsed or tree.root_node.has_error):
            mended, dialect = tried = attempt
            tree = parser_for(dialect).parse(mended)
            best = max(best, gaps.review(SourceFile(source, tree, dialect), tree), key=_merit)
    return best


def _repairs(source: bytes, language: Language, gaps: Gaps) -> Iterator[tuple[bytes, Language]]:
    """Versions of the source to try, from the gentlest repair on."""
    name = language.name
    source = repair.without_conflicts(source)
    if language is CPP:
        source = repair.without_dialects(source)
    if name == "python":
        source = repair.with_joined_lines(source)
    yield source, language
    if language.preprocessor:
        yield (source := repair.with_first_branches(source, name)), language
    if (outline := gaps.outline) and gaps.hidden:
        yield (source := repair.with_plain_heads(source, outline)), language
        yield (source := repair.with_plain_bodies(source, outline)), language
    if language.preprocessor and gaps.hidden:
        yield (source := repair.without_directives(source, name)), language
    for dialect in (C, _OLD_C) if language is C else (language,):
        if outline and gaps.hidden:
            yield repair.with_definitions_only(source, outline), dialect
    yield repair.without_unbalanced_blocks(source, name), language


def _errors(tree: Tree) -> int:
    """How many bytes the grammar could not place."""
    count, pending = 0, [tree.root_node]
    while pending:
        node = pending.pop()
        count += node.end_byte - node.start_byte if node.is_error else node.is_missing
        pending += [child for child in node.children if child.has_error]
    return count


def header_language(header: bytes) -> Language:
    if _ONLY_CPP.search(repair.code_only(header, "c")):
        return CPP
    return CPP if _fails(header, C) and not _fails(header, CPP) else C


def _fails(source: bytes, language: Language) -> bool:
    return parser_for(language).parse(source).root_node.has_error


def _merit(file: SourceFile) -> tuple[int, int, int]:
    whole = sum(not function.is_damaged for function in file.functions)
    return -len(file.unparsed), len(file.functions), whole
