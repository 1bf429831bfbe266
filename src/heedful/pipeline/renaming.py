"""A copy of source that has the suggested names; or for Java, a mapping to them."""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from heedful.binary.analysis.prototypes import prototypes
from heedful.files.atomic import is_stream
from heedful.files.datasets import ending_of
from heedful.files.decoding import decode, read_bytes, read_start
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.inputs import Input
from heedful.pipeline.outputs import PathLike, check_ending, check_output, writing
from heedful.pipeline.sources import Sources
from heedful.records import Error, Function, Unparsed
from heedful.source.reading.containers import (
    CONTAINERS,
    MAX_SOURCE_BYTES,
    START_BYTES,
    is_source,
    script_language,
)
from heedful.source.reading.languages import CPP, JAVA, JAVASCRIPT, C, language_of
from heedful.source.renaming.editing import is_renamed
from heedful.source.renaming.files import FileToRename, java_classes, renamed_copy
from heedful.source.renaming.proguard import is_mapping, mapping_of
from heedful.source.renaming.proposals import proposals_in, stem_of
from heedful.workers.pool import in_pool
from heedful.workers.reading import deadline_for

Found = TypeVar("Found")

_COPY_BYTES = 4 * MAX_SOURCE_BYTES
_WRITTEN = "names are written back for ELF files, JavaScript, C and Java"

_log = logging.getLogger("heedful")


def holds_source(path: PathLike) -> bool:
    return os.path.isdir(path) or is_source(os.fspath(path), _start(path))  # noqa: PTH112


def is_mapped(path: PathLike) -> bool:
    """Java's methods are called from other files and by their types, which a decompiler knows."""
    return os.path.isdir(path) or language_of(os.fspath(path)) is JAVA  # noqa: PTH112


def check_renaming(sources: Sources, out: PathLike, used: Iterable[PathLike]) -> None:
    """Refuse what can be refused before any function is named."""
    (path,) = sources.paths
    language = language_of(path) or script_language(_start(path))
    if is_mapped(path):
        if not _java_files(sources):
            raise HeedfulError(f"has no Java, so give one file: {_WRITTEN}", path)
    elif ending_of(path) in CONTAINERS or language not in (JAVASCRIPT, C, CPP):
        what = language.name if language else f"{ending_of(path)} files"
        raise HeedfulError(f"{_WRITTEN}, not for {what}", path)
    check_ending(out, [".txt" if is_mapped(path) else ending_of(path) or ".js"], "no ending")
    _check_replaced(out, used, cache(partial(_is_earlier, sources, lambda _: True)))


def write_renamed(sources: Sources, records: Iterable[Function | Error], out: PathLike) -> int:
    """Returns how many names were written."""
    (path,) = sources.paths
    check_renaming(sources, out, [path])
    inputs = _java_files(sources) if is_mapped(path) else list(sources.inputs())
    functions = _by_file(records, inputs)
    tasks = [FileToRename(item, proposals_in(functions[item.path])) for item in inputs]
    mode = None
    if is_mapped(path):
        classes = [one for file in _in_workers(java_classes, tasks) for one in file]
        content, added, proposed = mapping_of(classes)
        why = "their class or one of their types cannot be told from the source"
    else:
        ((content, added, proposed),) = _in_workers(partial(renamed_copy, {*prototypes()}), tasks)
        mode = Path(path).stat().st_mode & 0o777 | 0o200
        why = "they are properties, share a variable, or are reached by name from elsewhere"
    suggested = {stem_of(s.name) for f in chain(*functions.values()) for s in f.suggestions}
    is_earlier = cache(partial(_is_earlier, sources, lambda name: stem_of(name) in suggested))
    _check_replaced(out, [path], is_earlier)
    with writing(out, [path], is_earlier, mode) as file:
        file.write(content)
    if proposed > added:
        _log.info("%s of the confident names not written: %s", f"{proposed - added:,}", why)
    return added


def _java_files(sources: Sources) -> list[Input]:
    return [item for item in sources.inputs() if language_of(item.path) is JAVA]


def _by_file(
    records: Iterable[Function | Error], inputs: Sequence[Input]
) -> dict[str, list[Function]]:
    paths, functions = {item.path for item in inputs}, defaultdict(list)
    for record in (record for record in records if record.path in paths):
        if isinstance(record, Function):
            functions[record.path].append(record)
        elif not isinstance(record, Unparsed):
            raise HeedfulError(record.message, record.path)
    return functions


def _in_workers(
    run: Callable[[FileToRename], Found], tasks: Sequence[FileToRename]
) -> Iterator[Found]:
    with in_pool(run, tasks, lambda task: 2 * deadline_for(task.item)) as results:
        for task, result in results:
            if isinstance(result, HeedfulError):
                raise HeedfulError(cause_of(result), task.item.path)
            yield result


def _check_replaced(
    out: PathLike, used: Iterable[PathLike], is_earlier: Callable[[Path], bool]
) -> None:
    """Unlike a report, it replaces no other text: `mapping.txt` may be the obfuscator's own."""
    check_output(out, used, is_earlier)
    file = Path(out)
    if file.is_file() and file.stat().st_size and not (is_stream(file) or is_earlier(file)):
        raise HeedfulError("is not as an earlier run left it, so it will not be replaced", out)


def _is_earlier(sources: Sources, is_new: Callable[[str], bool], other: Path) -> bool:
    """An output in which someone has written a name of their own is theirs to keep."""
    (path,) = sources.paths
    with suppress(OSError, HeedfulError):
        content = read_start(other, _COPY_BYTES)
        if is_mapped(path):
            return is_mapping(content.decode(errors="replace"), is_new)
        original = decode(read_bytes(path, MAX_SOURCE_BYTES), sources.encoding)
        return is_renamed(original, decode(content, sources.encoding), is_new)
    return False


def _start(path: PathLike) -> bytes:
    with suppress(OSError, ValueError, HeedfulError):  # its reader will report that
        return read_start(os.fspath(path), START_BYTES)
    return b""
