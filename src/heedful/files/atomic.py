"""Write aside, sync, rename: a reader finds the old file or the new one, never half of either."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from heedful.files.errors import HeedfulError, cause_of


@contextmanager
def replacing(path: str | Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an exception."""
    if Path(path).is_dir():
        raise HeedfulError("cannot write: it is a folder", path)
    try:
        is_stream = str(path).startswith(("/dev/std", "/dev/fd/"))  # perhaps redirected to a file
        if is_stream or (Path(path).exists() and not Path(path).is_file()):
            with Path(path).open("ab") as device:
                yield device
            return
        target = Path(path).resolve()
        aside = _beside(target)
        try:
            with aside.open("xb") as file:
                yield file
                _sync(file)
            if mode is not None:
                aside.chmod(mode)
            elif target.exists():
                shutil.copymode(target, aside)
            aside.replace(target)
        finally:
            aside.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise HeedfulError(f"cannot write: {cause_of(error)}", path) from error


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put `files` in `folder`. All are on disk before any is renamed, the first of them last."""
    make_folder(folder)
    with ExitStack() as renames:
        for name, content in files.items():
            file = renames.enter_context(replacing(folder / name))
            file.write(content)
            _sync(file)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HeedfulError(f"cannot make this folder: {cause_of(error)}", folder) from error


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.part")


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
