"""From paths to source functions and programs, read in worker processes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from heedful.binary.formats.debug_files import debug_files
from heedful.binary.formats.magic import other_format
from heedful.binary.program import Program
from heedful.files.decoding import read_bytes, read_start
from heedful.files.errors import HeedfulError
from heedful.files.inputs import MAX_PROGRAM_BYTES, Input, is_machine_code
from heedful.pipeline.progress import awaited
from heedful.runtime.choices import ModelType, Reads, imported
from heedful.source.reading.containers import START_BYTES, UNKNOWN_ENDING, is_source
from heedful.source.reading.groups import Groups
from heedful.source.reading.inputs import source_of, warned
from heedful.source.reading.languages import dialect_of, plain_name
from heedful.source.reading.reader import Extractor, SourceFunction, read_source
from heedful.workers.reading import Workers, in_workers, with_content

if TYPE_CHECKING:
    from heedful.binary.analysis.routines import PathSampler

Content: TypeAlias = list[SourceFunction] | Program
Reading: TypeAlias = tuple[str, Content | HeedfulError]


class Options(NamedTuple):
    context: bool = True
    excerpts: bool = False
    labelled: bool = False  # a program's symbols are its true names
    tree_paths: Extractor | None = None  # the papers' models each have an extractor
    call_paths: PathSampler | None = None
    evidence: bool = False
    warn: bool = True  # of the regions that could not be parsed
    groups: Groups = ()  # of features: those that the model reads

    def for_type(self, kind: ModelType | None) -> Options:
        if kind is None or kind.extractor is None:
            return self
        if kind.reads is Reads.PROGRAMS:
            return self._replace(call_paths=imported(kind.extractor))
        return self._replace(tree_paths=imported(kind.extractor)(kind.name))


@contextmanager
def reading(
    inputs: Iterable[Input], options: Options, workers: Workers = None
) -> Iterator[Iterator[Reading]]:
    inputs, in_turn = tee(inputs)
    if getattr(workers, "is_remote", False):
        inputs = map(_with_debug_files, inputs)
    with in_workers(partial(read_input, options=options), inputs, workers, content_of) as read:
        files = awaited(in_turn, read)
        yield map(warned, files) if options.warn else files


def _with_debug_files(item: Input) -> Input:
    """Another machine may not see this one's disk."""
    item = with_content(item, content_of)
    found = debug_files(item.content, item.path) if isinstance(item.content, bytes) else {}
    if sum(map(len, found.values())) > MAX_PROGRAM_BYTES:
        cause = "its debug files are too large to send to a cluster; name it without --scheduler"
        return item._replace(content=HeedfulError(cause))
    return item._replace(debug_files=tuple((path, content[:]) for path, content in found.items()))


def content_of(item: Input) -> bytes:
    path, content = item.path, item.content
    if isinstance(content, HeedfulError):
        raise content
    if is_source(path):
        return source_of(item)
    if dialect_of(path):
        raise HeedfulError("holds extracted paths, which only `train` and `evaluate` read")
    if content is None:
        if is_source(path, content := read_start(path, START_BYTES)):
            return source_of(item)
        if is_machine_code(content) or plain_name(path).name != Path(path).name:
            content = read_bytes(path, MAX_PROGRAM_BYTES)
    return content


def read_input(item: Input, options: Options) -> Content:
    path, content = item.path, content_of(item)
    if is_source(path, content):
        return read_source(
            path,
            content,
            options.context,
            options.excerpts,
            options.tree_paths,
            options.evidence,
            item.encoding,
            options.groups,
            item.project,
        )
    if not is_machine_code(content):
        what = other_format(content)
        raise HeedfulError(
            f"not supported: {what}" if what else f"not an executable, and {UNKNOWN_ENDING}"
        )

    from heedful.binary.reader import read_program

    found = debug_files(content, path) if item.debug_files is None else dict(item.debug_files)
    return read_program(content, found, labelled=options.labelled, paths=options.call_paths)
