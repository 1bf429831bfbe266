"""A source file's content to functions that are ready for the namer."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from heedful.naming.features import Example, Features
from heedful.naming.words import split_words
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.placeholders.shapes import may_be_made_up
from heedful.source.placeholders.unnaming import unnamed
from heedful.source.reading.builder import SourceFeatureBuilder
from heedful.source.reading.containers import code_in
from heedful.source.reading.contexts import Contexts
from heedful.source.reading.features import builders_of
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.groups import Groups
from heedful.source.reading.languages import plain_name
from heedful.source.reading.pieces import FilePiece, pieces_of, whole_file
from heedful.source.reading.surroundings import Project
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import is_label
from heedful.source.reading.tree import AbstractTree
from heedful.source.style import NameStyle, styles

# From the functions' trees, their names and the file's text.
Extractor: TypeAlias = Callable[[list[AbstractTree], list[str], bytes], Iterator[Contexts]]
Leaf: TypeAlias = tuple[int, int, str]  # its line, its column, and the start of its text
Item = TypeVar("Item")

MAX_EXCERPT_BYTES, _MARGIN_BYTES = 12_000, 200

TEST_FOLDERS = tuple(
    f"{name}/"
    for name in """[Tt]est [Tt]ests __tests__ testdata testsuite testing spec unittest unittests
    *[-_.][Tt]est *[-_.][Tt]ests *.Tests.* *.Test.*""".split()  # noqa: SIM905
)
TEST_FILES = ("*_test.*", "*_unittest.*", "*.test.*", "*.spec.*", "test_*.py")


class Parsed(list[Item]):
    """A file's functions, and the first and last line of each region that may hide more."""

    def __init__(self, items: Iterable[Item], unparsed: Sequence[tuple[int, int]]) -> None:
        super().__init__(items)
        self.unparsed = unparsed


class Origins(NamedTuple):
    """Where each word of the features was read."""

    lines: tuple[int, ...]  # 0 if on no line
    roles: bytes

    @classmethod
    def of(cls, builder: SourceFeatureBuilder, file: SourceFile) -> Origins:
        places = [builder.origins[word] for word in builder.tags]
        return cls(tuple(file.line_of(at) for at, _ in places), bytes(role for _, role in places))


class Blank(NamedTuple):
    """Where the features would have had another function's name, but for its placeholder."""

    label: str
    role: Role
    line: int
    marks: int


class SourceFunction(NamedTuple):
    name: str
    language: str
    line: int
    column: int  # from 1, in code points
    scope: str
    features: Features
    origins: Origins
    digits: dict[str, str]
    style: NameStyle
    digest: bytes  # equal for copies of a function, whatever their layout and comments
    is_accessor: bool
    is_ignored: bool
    excerpt: tuple[int, str] | None  # first line and text
    # For code2vec and code2seq, in place of the features.
    contexts: Contexts | None
    leaves: list[Leaf]
    kind: SourceKind = SourceKind.ORDINARY  # of its file
    label: str = ""  # what the others know it by, if its name is a placeholder
    blanks: tuple[Blank, ...] = ()

    @property
    def is_placeholder(self) -> bool:
        return bool(self.label)

    @property
    def is_stray(self) -> bool:
        """Its name may be gone, in a file that passes for ordinary. No calibration covers that."""
        return not self.kind and (self.is_placeholder or may_be_made_up(self.name))

    @property
    def model_input(self) -> Contexts | Features:
        return self.contexts or self.features

    @property
    def example(self) -> Example:
        return Example(self.features, split_words(self.name))


def open_source(
    path: str, content: bytes, encoding: str | None = None
) -> tuple[SourceFile, bytes, str]:
    """The parsed file; its text in UTF-8; and its stem."""
    file = whole_file(path, code_in(path, content, encoding))
    return file, file.source, plain_name(path).stem


def read_pieces(
    read: Callable[[FilePiece, str], Iterable[Item]],
    path: str,
    content: bytes,
    encoding: str | None,
) -> Parsed[Item]:
    """All that `read` finds, given each piece and the file's stem."""
    found: Parsed[Item] = Parsed([], [])
    for piece in pieces_of(path, content, encoding):
        found.extend(read(piece, plain_name(path).stem))
        found.unparsed = piece.file.unparsed  # a file that has any is one piece
        del piece  # before the next is parsed
    return found


def read_source(
    path: str,
    content: bytes,
    context: bool = True,
    excerpts: bool = False,
    extractor: Extractor | None = None,
    leaves: bool = False,
    encoding: str | None = None,
    groups: Groups = (),
    project: bytes = b"",
) -> Parsed[SourceFunction]:
    """An `extractor` gives path contexts in place of features, and `leaves` where they end."""
    view = Project(project)

    def read(piece: FilePiece, stem: str) -> list[SourceFunction]:
        return functions_of(piece, stem, context, excerpts, extractor, leaves, groups, view)

    return read_pieces(read, path, content, encoding)


def functions_of(
    piece: FilePiece,
    stem: str,
    context: bool,
    excerpts: bool,
    extractor: Extractor | None,
    leaves: bool,
    groups: Groups,
    project: Project,
) -> list[SourceFunction]:
    placeholders, indexes, original = piece.placeholders, piece.indexes, piece.file.source
    file, kind = unnamed(piece.file, placeholders, piece.own.start), placeholders.kind
    written, own = ([one.functions[index] for index in indexes] for one in (piece.file, file))
    stem = placeholders.meant_in(stem)
    builders = builders_of(file, indexes, stem, kind, context, groups, project)
    if extractor:
        builders = (SourceFeatureBuilder(function.key) for function in own)
    columns = columns_of(file, original, (function.offset for function in own))
    labels = {function.key for function in file.functions if is_label(function.key)}
    found, paths = [], None
    if extractor:
        trees = [function.tree() for function in own]
        extracted = extractor(trees, [function.key for function in written], file.source)
        paths = zip(extracted, (tree.spans for tree in trees), strict=True)
    for function, read, builder, style, column in zip(
        written, own, builders, map(styles(file).__getitem__, indexes), columns, strict=True
    ):
        contexts, spans = next(paths) if paths else (None, [])
        found.append(
            SourceFunction(
                name=function.name,
                language=file.language.name,
                line=file.line_of(function.offset),
                column=column,
                scope=scope_of(file, function),
                features=builder.features(),
                origins=Origins.of(builder, file),
                digits=builder.digits(),
                style=style,
                digest=digest_of(function),
                is_accessor=function.is_accessor,
                is_ignored=function.is_ignored,
                excerpt=excerpt_of(file, original, function) if excerpts else None,
                contexts=contexts,
                leaves=_leaves(file, original, spans) if leaves else [],
                kind=kind,
                label=read.key if read.key in labels else "",
                blanks=tuple(
                    Blank(label, role, file.line_of(offset), marks)
                    for (label, role), (offset, marks) in builder.blanks.items()
                    if label in labels
                ),
            )
        )
    return found


def _leaves(file: SourceFile, source: bytes, spans: list[tuple[int, int]]) -> list[Leaf]:
    columns = columns_of(file, source, (start for start, _ in spans))
    texts = (source[start : min(end, start + 40)].partition(b"\n")[0] for start, end in spans)
    return [
        (file.line_of(start), column, text.decode(errors="ignore"))
        for (start, _), column, text in zip(spans, columns, texts, strict=True)
    ]


def columns_of(file: SourceFile, source: bytes, offsets: Iterable[int]) -> Iterator[int]:
    """Each counts on from the last, since a bundle may have all its functions on one line."""
    done, column = 0, 1
    for offset in offsets:
        if (line_start := file.line_starts[file.line_of(offset) - 1]) > done:
            done, column = line_start, 1
        column += len(source[done:offset].decode(errors="replace"))
        done = offset
        yield column


def scope_of(file: SourceFile, function: Definition) -> str:
    owners = [token.text for token in function.scope if token.role == Role.SCOPE]
    # A Go receiver is a variable, then its type.
    return ".".join(owners[1:2] or owners if file.language.name == "go" else owners)


def digest_of(function: Definition) -> bytes:
    code = (token.text for token in function.tokens if token.role != Role.COMMENT)
    identity = " ".join([function.key, str(function.traits), *code])
    return hashlib.blake2b(identity.encode(), digest_size=8).digest()


def excerpt_of(file: SourceFile, source: bytes, function: Definition) -> tuple[int, str]:
    start, end = function.span
    line = file.line_of(start)
    if start - file.line_starts[line - 1] < _MARGIN_BYTES:
        start = file.line_starts[line - 1]  # so that columns are true
    text = source[start : min(end, start + MAX_EXCERPT_BYTES)].decode(errors="ignore")
    return line, text + (" …" if end - start > MAX_EXCERPT_BYTES else "")
