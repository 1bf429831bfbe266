"""A file as pieces that are parsed one at a time, so that a bundle's tree is never held whole."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import ceil
from typing import NamedTuple

from tree_sitter import Parser, Range

from heedful.source.placeholders.decompilers import as_written
from heedful.source.placeholders.habits import Census, Placeholders
from heedful.source.reading.containers import code_in
from heedful.source.reading.cutting import UncutError, excerpt, optional_spans
from heedful.source.reading.functions import SourceFile
from heedful.source.reading.languages import JAVASCRIPT, SourceText, parser_for, plain_name
from heedful.source.reading.parsing import normalised, parse_bytes
from heedful.workers import progress

# A piece's own bytes; and those that are read for context on each side, and at the file's end,
# where a bundle lists its exports.
PIECE, MARGIN = 512 << 10, 32 << 10
_CENSUS_SHARE = 0.3  # of the time


class FilePiece(NamedTuple):
    file: SourceFile
    placeholders: Placeholders
    own: range  # it answers for the functions whose names start at these offsets

    @classmethod
    def whole(cls, file: SourceFile) -> FilePiece:
        return cls(file, Placeholders(file), range(len(file.source)))

    @property
    def indexes(self) -> list[int]:
        """Of its own functions, among those of `file`."""
        return [index for index, one in enumerate(self.file.functions) if one.offset in self.own]


def pieces_of(path: str, content: bytes, encoding: str | None = None) -> Iterator[FilePiece]:
    """One, unless it is a large script with no syntax error. Drop each before taking the next."""
    text, language, unread = code = code_in(path, content, encoding)
    if language is JAVASCRIPT and len(text) > PIECE and not unread:
        with suppress(UncutError):  # repairs need the whole file
            return _pieces(normalised(text).encode(errors="replace"))
    return iter([FilePiece.whole(whole_file(path, code))])


def whole_file(path: str, code: SourceText) -> SourceFile:
    text, language, unread = code
    source = normalised(text).encode(errors="replace")
    read = partial(
        parse_bytes, language=language, is_header=plain_name(path).suffix.lower() == ".h"
    )
    file = None
    if (plain := as_written(source, language.name)) != source:
        (file := read(plain)).source = source
    if file is None or not Placeholders(file).kind:  # a programmer means every word
        file = read(source)
    file.unparsed = sorted([*file.unparsed, *unread])
    return file


def _pieces(source: bytes) -> Iterator[FilePiece]:
    optional, size = optional_spans(source), len(source)
    step = ceil(size / ceil(size / PIECE))
    shares = [range(start, min(size, start + step)) for start in range(0, size, step)]

    def parsed(own: range) -> SourceFile:
        wanted = (own.start - MARGIN, own.stop + MARGIN), (size - MARGIN, size)
        # Nothing reads a node's row or column.
        ranges = [Range((0, a), (0, b), a, b) for a, b in excerpt(size, optional, wanted)]
        tree = Parser(parser_for(JAVASCRIPT).language, included_ranges=ranges).parse(source)
        if tree.root_node.has_error:
            raise UncutError
        return SourceFile(source, tree, JAVASCRIPT)

    def piece(own: range) -> FilePiece:
        progress.report(_CENSUS_SHARE + (1 - _CENSUS_SHARE) * own.start / size)
        return FilePiece(file := parsed(own), Placeholders(file, census), own)

    census = Census()  # the file's kind is judged once, from all of it
    for own in shares:
        progress.report(_CENSUS_SHARE * own.start / size)
        census.add(parsed(own), own)
    return map(piece, shares)
