"""Read source files, in worker processes, into functions that are ready for the namer."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from heedful.files.decoding import MEGABYTE, decode, read_bytes, read_stream
from heedful.files.discovery import discover
from heedful.files.errors import HeedfulError
from heedful.files.pool import Pool
from heedful.naming.clues import Clues, Example
from heedful.naming.words import split_words
from heedful.source.clues import body_clues, context_clues
from heedful.source.functions import Function, SourceFile
from heedful.source.languages import LANGUAGES, language_of, plain_name
from heedful.source.neighbours import Neighbourhood
from heedful.source.parsing import parse
from heedful.source.sheet import Sheet
from heedful.source.style import Style, styles
from heedful.source.tags import Role

MAX_FILE_BYTES = 16 * MEGABYTE
MAX_EXCERPT_BYTES = 12_000
SECONDS_A_FILE, SECONDS_A_MEGABYTE = 15, 30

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
    word_lines: tuple[int, ...]  # where each word of the clues is; 0 if on no line
    digits: dict[str, str]
    style: Style
    digest: bytes  # equal for copies of a function, whatever their layout and comments
    is_accessor: bool
    is_ignored: bool
    excerpt: tuple[int, str] | None  # first line and text

    @property
    def example(self) -> Example:
        return Example(self.clues, split_words(self.name))


class Input(NamedTuple):
    path: str
    content: bytes | HeedfulError | None = None  # None: read it from the path


Reading = tuple[str, list[SourceFunction] | HeedfulError]


def find_inputs(
    paths: Iterable[str],
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
) -> Iterator[Input]:
    for found in discover(paths, lambda name: bool(language_of(name)), exclude):
        if isinstance(found, HeedfulError):
            yield Input(found.path or "", found)
        elif found != "-":
            yield Input(found)
        elif stdin_filename is None:
            yield Input(found, HeedfulError("give --stdin-filename, to tell the language"))
        else:
            try:
                yield Input(stdin_filename, read_stream(sys.stdin.buffer, MAX_FILE_BYTES))
            except HeedfulError as error:
                yield Input(stdin_filename, error)


@contextmanager
def reading(
    inputs: Iterable[Input],
    *,
    context: bool = True,
    excerpts: bool = False,
    jobs: int | None = None,
) -> Iterator[Iterator[Reading]]:
    """Start the workers. Gives each input's path, in order, with its functions or its error."""
    read = partial(read_input, context=context, excerpts=excerpts)
    with Pool(read, inputs, seconds=_deadline, jobs=jobs) as pool:
        yield ((item.path, result) for item, result in pool)


def read_input(item: Input, context: bool = True, excerpts: bool = False) -> list[SourceFunction]:
    if isinstance(item.content, HeedfulError):
        raise item.content
    content = read_bytes(item.path, MAX_FILE_BYTES) if item.content is None else item.content
    text, file_name = decode(content), plain_name(item.path)
    if (language := language_of(item.path)) is None:
        known = ", ".join(dict.fromkeys(language.name for language in LANGUAGES))
        raise HeedfulError(f"its ending is not that of a supported language ({known})")

    file = parse(text, language, is_header=file_name.suffix.lower() == ".h")
    if context:
        neighbours = Neighbourhood(file)
        sheets = (context_clues(neighbours, i, file_name.stem) for i in range(len(file.functions)))
    else:
        sheets = (body_clues(function) for function in file.functions)
    original = text.encode(errors="replace")  # the parsed source may have been repaired
    return [
        _record(file, original, function, sheet, style, excerpts)
        for function, sheet, style in zip(file.functions, sheets, styles(file), strict=True)
    ]


def _record(
    file: SourceFile, source: bytes, function: Function, sheet: Sheet, style: Style, excerpt: bool
) -> SourceFunction:
    line = file.line_of(function.offset)
    before_name = source[file.line_starts[line - 1] : function.offset]
    code = (token.text for token in function.tokens if token.role != Role.COMMENT)
    identity = " ".join([function.key, str(function.traits), *code])
    return SourceFunction(
        name=function.name,
        language=file.language.name,
        line=line,
        column=len(before_name.decode(errors="replace")) + 1,
        scope=".".join(token.text for token in function.scope if token.role == Role.SCOPE),
        clues=sheet.clues(),
        word_lines=tuple(file.line_of(sheet.offsets[word]) for word in sheet.tags),
        digits=sheet.digits(),
        style=style,
        digest=hashlib.blake2b(identity.encode(), digest_size=8).digest(),
        is_accessor=function.is_accessor,
        is_ignored=function.is_ignored,
        excerpt=_excerpt(file, source, function) if excerpt else None,
    )


def _excerpt(file: SourceFile, source: bytes, function: Function) -> tuple[int, str]:
    start, end = function.span
    line = file.line_of(start)
    if not source[file.line_starts[line - 1] : start].strip():
        start = file.line_starts[line - 1]
    text = source[start : min(end, start + MAX_EXCERPT_BYTES)].decode(errors="ignore")
    return line, text + (" …" if end - start > MAX_EXCERPT_BYTES else "")


def _deadline(item: Input) -> float:
    size = len(item.content) if isinstance(item.content, bytes) else 0
    if item.content is None:
        with suppress(OSError, ValueError):
            size = Path(item.path).stat().st_size * (8 if item.path.endswith(".gz") else 1)
    return SECONDS_A_FILE + SECONDS_A_MEGABYTE * min(size, MAX_FILE_BYTES) / MEGABYTE
