"""Text to a parsed file, by whichever grammar or repair finds the most functions."""

from __future__ import annotations

import re

from heedful.source import repair
from heedful.source.functions import SourceFile
from heedful.source.languages import CPP, C, Language, parser_for

_ONLY_CPP = re.compile(
    rb"\b(?:class|namespace)\s+\w[^;()={]{0,200}\{|\btemplate\s*<|\w::\w|\b(?:public|private)\s*:"
)


def parse(text: str, language: Language, is_header: bool = False) -> SourceFile:
    source = text.encode(errors="replace")
    if is_header:
        language = header_language(source)
    if language in (C, CPP):
        source = repair.without_macros(source)
    parser = parser_for(language)
    tree = parser.parse(source)
    best = SourceFile(source, tree, language)

    repairs = [repair.with_first_branches] if language.preprocessor else []
    for mend in (repair.without_conflicts, *repairs, repair.without_unbalanced_blocks):
        if tree.root_node.has_error and (mended := mend(source, language.name)) != source:
            source, tree = mended, parser.parse(mended)
            best = max(best, SourceFile(source, tree, language), key=_merit)
    best.unparsed = [
        (best.line_of(node.start_byte), best.line_of(node.end_byte - 1))
        for node in tree.root_node.children
        if node.is_error and b"(" in source[node.start_byte : node.end_byte]
    ]
    return best


def header_language(header: bytes) -> Language:
    if _ONLY_CPP.search(repair.code_only(header, "c")):
        return CPP
    return CPP if _fails(header, C) and not _fails(header, CPP) else C


def _fails(source: bytes, language: Language) -> bool:
    return parser_for(language).parse(source).root_node.has_error


def _merit(file: SourceFile) -> tuple[int, int]:
    return len(file.functions), sum(not function.is_damaged for function in file.functions)
