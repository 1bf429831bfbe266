"""A source file's content to functions that are ready for the namer."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from heedful.files.decoding import MEGABYTE, decode
from heedful.files.errors import HeedfulError
from heedful.naming.clues import Clues, Example
from heedful.naming.words import split_words
from heedful.source.clues import body_clues, context_clues
from heedful.source.functions import Function, SourceFile
from heedful.source.languages import LANGUAGES, language_of, plain_name
from heedful.source.neighbours import Neighbourhood
from heedful.source.parsing import parse
from heedful.source.style import Style, styles
from heedful.source.tags import Role

MAX_SOURCE_BYTES = 16 * MEGABYTE
MAX_EXCERPT_BYTES = 12_000
_NAMES = ", ".join(dict.fromkeys(language.name for language in LANGUAGES))
NOT_SOURCE = f"not an ELF file, and its ending is not that of a supported language ({_NAMES})"

TEST_FOLDERS = tuple(
    f"{name}/"
    for name in """[Tt]est [Tt]ests __tests__ testdata testsuite testing spec unittest unittests
    *[-_.][Tt]est *[-_.][Tt]ests *.Tests.* *.Test.*""".split()  # noqa: SIM905
)
TEST_FILES = ("*_test.*", "*_unittest.*", "*.test.*", "*.spec.*", "test_*.py")


class SourceFunction(NamedTuple):
    name: str
    language: str
    line: int
    column: int  # from 1, in code points
    scope: str
    clues: Clues
    word_lines: tuple[int, ...]  # where each word of the clues was read; 0 if on no line
    word_roles: bytes  # and in what role
    digits: dict[str, str]
    style: Style
    digest: bytes  # equal for copies of a function, whatever their layout and comments
    is_accessor: bool
    is_ignored: bool
    excerpt: tuple[int, str] | None  # first line and text

    @property
    def example(self) -> Example:
        return Example(self.clues, split_words(self.name))


def read_source(
    path: str, content: bytes, context: bool = True, excerpts: bool = False
) -> list[SourceFunction]:
    text, file_name = decode(content), plain_name(path)
    if (language := language_of(path)) is None:
        raise HeedfulError(NOT_SOURCE)
    file = parse(text, language, is_header=file_name.suffix.lower() == ".h")
    if context:
        neighbours = Neighbourhood(file)
        sheets = (context_clues(neighbours, i, file_name.stem) for i in range(len(file.functions)))
    else:
        sheets = (body_clues(function) for function in file.functions)
    original = text.encode(errors="replace")  # the parsed source may have been repaired
    parts = zip(file.functions, sheets, styles(file), _columns(file, original), strict=True)
    return [
        SourceFunction(
            name=function.name,
            language=file.language.name,
            line=file.line_of(function.offset),
            column=column,
            scope=_scope(file, function),
            clues=sheet.clues(),
            word_lines=tuple(file.line_of(sheet.origins[word][0]) for word in sheet.tags),
            word_roles=bytes(sheet.origins[word][1] for word in sheet.tags),
            digits=sheet.digits(),
            style=style,
            digest=_digest(function),
            is_accessor=function.is_accessor,
            is_ignored=function.is_ignored,
            excerpt=_excerpt(file, original, function) if excerpts else None,
        )
        for function, sheet, style, column in parts
    ]


def _columns(file: SourceFile, source: bytes) -> Iterator[int]:
    """Each counts on from the last, since a bundle may have all its functions on one line."""
    offset, column = 0, 1
    for function in file.functions:
        if (line_start := file.line_starts[file.line_of(function.offset) - 1]) > offset:
            offset, column = line_start, 1
        column += len(source[offset : function.offset].decode(errors="replace"))
        offset = function.offset
        yield column


def _scope(file: SourceFile, function: Function) -> str:
    owners = [token.text for token in function.scope if token.role == Role.SCOPE]
    # A Go receiver is a variable, then its type.
    return ".".join(owners[1:2] or owners if file.language.name == "go" else owners)


def _digest(function: Function) -> bytes:
    code = (token.text for token in function.tokens if token.role != Role.COMMENT)
    identity = " ".join([function.key, str(function.traits), *code])
    return hashlib.blake2b(identity.encode(), digest_size=8).digest()


def _excerpt(file: SourceFile, source: bytes, function: Function) -> tuple[int, str]:
    start, end = function.span
    line = file.line_of(start)
    if not source[file.line_starts[line - 1] : start].strip():
        start = file.line_starts[line - 1]
    text = source[start : min(end, start + MAX_EXCERPT_BYTES)].decode(errors="ignore")
    return line, text + (" …" if end - start > MAX_EXCERPT_BYTES else "")
