"""A file to complete, as bytes and as a tree. No NumPy, so that a worker starts fast."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from tree_sitter import Parser, Tree

from heedful.files.decoding import MEGABYTE
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.source.reading.containers import code_in
from heedful.source.reading.inputs import reading_with, source_of
from heedful.source.reading.languages import Language, parser_for, plain_name
from heedful.source.reading.parsing import header_language

MAX_BYTES, SECONDS_A_PARSE = 2 * MEGABYTE, 15


@contextmanager
def trying(inputs: Iterable[Input]) -> Iterator[Iterator[Input]]:
    """Each with its content or, if that hung or crashed the parser, with the error.

    A tree cannot leave its process, so a worker only tries each parse first.
    """
    with reading_with(_tried, inputs, 1) as files:
        yield (one if isinstance(one, Input) else Input(path, one) for path, one in files)


def _tried(item: Input) -> Input:
    parse_in_time(*source_in(item.path, content := source_of(item), item.encoding))
    return item._replace(content=content)


def source_in(path: str, content: bytes, encoding: str | None = None) -> tuple[bytes, Language]:
    """In UTF-8, however it was saved."""
    text, language, _ = code_in(path, content, encoding)
    if len(source := text.encode(errors="replace")) > MAX_BYTES:
        raise HeedfulError(f"larger than completion's limit of {MAX_BYTES // MEGABYTE} MB")
    is_header = plain_name(path).suffix.lower() == ".h"
    return source, header_language(source) if is_header else language


def parse_in_time(source: bytes, language: Language, edited: Tree | None = None) -> Tree:
    """Candidates are too many to send to a worker, so the parser itself is told when to stop."""
    # A parser of its own: a stopped one would go on later, and callbacks let other threads in.
    parser, view = Parser(parser_for(language).language), memoryview(source)
    deadline = monotonic() + SECONDS_A_PARSE
    reuse: dict[str, Any] = {"old_tree": edited} if edited else {}  # None is refused
    try:
        return parser.parse(
            lambda offset, _: view[offset:],  # with plain bytes, progress is never reported
            progress_callback=lambda *_: monotonic() > deadline,
            **reuse,
        )
    except ValueError as error:
        message = f"parsing took more than {SECONDS_A_PARSE} seconds, so it was stopped"
        raise HeedfulError(message) from error
    except SystemError as error:  # how Ctrl-C comes back from the reading callback
        first: BaseException = error
        while first.__cause__:
            first = first.__cause__
        raise first from None
