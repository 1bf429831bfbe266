"""The one rule for every output: it may replace an earlier output, and nothing that matters."""

from __future__ import annotations

import os
import re
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from heedful.files.atomic import is_stream, replacing
from heedful.files.decoding import READ_WATCHERS, read_start
from heedful.files.discovery import discover
from heedful.files.errors import HeedfulError, cause_of
from heedful.pipeline.survey import OTHER_CODE
from heedful.runtime.folder import CARD, LOG
from heedful.source.reading.containers import is_source

PathLike: TypeAlias = str | os.PathLike[str]

# Endings that promise a format. Others, such as .log or a language's .de, promise none.
_FORMATS = frozenset(
    """.xlsx .xlsm .xls .ods .docx .doc .odt .rtf .pptx .pdf .png .jpg .jpeg .gif .webp .bmp .tif
    .tiff .svg .eps .xml .yaml .yml .toml .graphml .gml .gexf .dot .sdf .mol .npy .npz .h5 .hdf5
    .parquet .feather .arrow .pkl .pickle .safetensors .db .sqlite .zip .tar .tgz .gz .bz2 .xz .zst
    .json .jsonl .ndjson .csv .tsv .html .htm .sarif""".split()  # noqa: SIM905
)
# What describes the weights or the shards beside it, in our folders and in Hugging Face's.
_STORED = (
    *("*config.json", "vocab*.json", "vocab.txt", "merges.txt", "tokenizer.json", "*_tokens*.json"),
    *("*.index.json", "chat_template.*", "heedful-corpus.json", CARD, LOG),
)
_CODE = OTHER_CODE - {".el", ".ml", ".pl", ".sv"}  # these also end translations, as .de does
# What `--known` reads and people type. One slip of an option would lose their work.
_NAME_LIST = re.compile(
    rb"(?:\s*#.*\n)*(?:\s*(?:0x)?(?=\w*\d)[\da-fA-F]{3,16}\s+(?:\w )?\S+\r?(?:\n|$)){2}"
)
_IS_USED = "is a file that this run uses"


def check_ending(path: PathLike, written: Collection[str], others: str) -> None:
    """Refuse an ending that promises a format which is not among those `written`."""
    if (ending := Path(path).suffix.lower()) in _FORMATS and ending not in written:
        message = f"cannot write {ending} files; choose {', '.join(written)} or {others}"
        raise HeedfulError(message, path)


def check_output(
    path: PathLike, used: Iterable[PathLike] = (), is_earlier: Callable[[Path], bool] | None = None
) -> None:
    """Refuse a `path` that must not be replaced.

    `used` are the run's other files and folders. `is_earlier` knows an earlier output of this kind,
    for outputs that look like what is otherwise kept: a program, a picture, a model's file.
    """
    file = Path(path)
    try:
        is_device = file.exists() and not file.is_file()
        if not is_device and (reason := _reason_to_keep(file, used, is_earlier)):
            raise HeedfulError(f"{reason}, so the output will not replace it", path)
    except OSError as error:
        raise HeedfulError(f"cannot write: {cause_of(error)}", path) from error


@contextmanager
def writing(
    path: PathLike,
    used: Collection[PathLike] = (),
    is_earlier: Callable[[Path], bool] | None = None,
    mode: int | None = None,
) -> Iterator[BinaryIO]:
    """A file that replaces `path` when the block ends, unless the block turns out to read it."""
    check_output(path, used, is_earlier)
    read: list[PathLike] = []

    def watch(file: PathLike) -> None:
        if _is_same(file, path):
            read.append(file)
            check_output(path, read)

    READ_WATCHERS.append(watch)
    try:
        with replacing(os.fspath(path), mode) as file:
            yield file
            check_output(path, read, is_earlier)  # a reader may have passed over the refusal
    finally:
        READ_WATCHERS.remove(watch)


def _reason_to_keep(
    file: Path, used: Iterable[PathLike], is_earlier: Callable[[Path], bool] | None
) -> str | None:
    if any(_is_same(file, other) for other in used):
        return _IS_USED
    if not file.exists():
        return None
    with suppress(AttributeError, OSError, ValueError):  # it may be closed, or no file
        if os.path.samestat(file.stat(), os.fstat(sys.stdin.fileno())):
            return "is the standard input"
    if not file.stat().st_mode & 0o222 or not os.access(file, os.W_OK):
        return "is read-only"
    # A link can put a file into a folder under a name that makes it code.
    if any(_is_same(file, one) for other in used for one in _code_in(other)):
        return _IS_USED
    if is_stream(file) or (is_earlier and is_earlier(file)):  # a stream is only added to
        return None
    return _kind_to_keep(file) or _kind_to_keep(file.resolve())


def _kind_to_keep(file: Path) -> str | None:
    if any(map(file.match, _STORED)) and any(file.parent.glob("*.safetensors")):
        return "is part of a model or a corpus"
    start = read_start(file, 8000)
    if b"\0" in start and not start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "is a program or other binary file"
    if _NAME_LIST.match(start):
        return "is a list of known names"
    is_code = start.startswith(b"#!") or is_source(str(file)) or file.suffix.lower() in _CODE
    return "is code" if is_code else None


def _code_in(path: PathLike) -> Iterator[str]:
    """Nothing, unless it is a folder."""
    found = discover(os.fspath(path)) if os.path.isdir(path) else ()  # noqa: PTH112 (never raises)
    return (one for one in found if isinstance(one, str) and is_source(one))


def _is_same(one: PathLike, other: PathLike) -> bool:
    try:
        return Path(one).samefile(other)
    except OSError:  # two outputs can be one file before it exists
        return os.path.realpath(one) == os.path.realpath(other)
    except ValueError:
        return False
