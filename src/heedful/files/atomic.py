"""Write aside, sync, rename: a reader finds the old file or the new one, never half of either."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from heedful.files.errors import HeedfulError, cause_of

# Inside a folder: its next files, while they are being written and once all are on disk.
_WRITING, _WRITTEN = ".writing", ".written"

T = TypeVar("T")


@contextmanager
def replacing(
    path: str | Path, mode: int | None = None, durable: bool = True
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an exception."""
    with _blamed(path):
        if Path(path).is_dir():
            raise HeedfulError("cannot write: it is a folder", path)
        if is_stream(path) or (Path(path).exists() and not Path(path).is_file()):
            with Path(path).open("ab") as device:
                yield device
            return
        target = Path(os.path.realpath(path))
        aside = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
        if mode is None and target.exists():
            mode = target.stat().st_mode & 0o7777
        try:
            with _created(aside, 0o666 if mode is None else 0o600) as file:
                yield file
                if durable:
                    _sync(file)
            if mode is not None:
                aside.chmod(mode)
            aside.replace(target)
        finally:
            aside.unlink(missing_ok=True)


def is_stream(path: str | Path) -> bool:
    """Whether it names an open descriptor, which may be redirected to a file."""
    return str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put all of `files` in `folder`, or none. Their readers must call `finish_writing` first."""
    with claimed(folder, wait=True):
        finish_writing(folder)
        _write_aside(folder, files)
        finish_writing(folder)


def _write_aside(folder: Path, files: Mapping[str, bytes]) -> None:
    aside = folder / _WRITING
    shutil.rmtree(aside, ignore_errors=True)
    try:
        for name, content in files.items():
            with _blamed(folder / name):
                if (folder / name).is_dir():
                    raise HeedfulError("cannot write: it is a folder", folder / name)
                aside.mkdir(exist_ok=True)
                with (aside / name).open("xb") as file:
                    file.write(content)
                    _sync(file)
                if (folder / name).exists():
                    shutil.copymode(folder / name, aside / name)
        with _blamed(folder):
            aside.replace(folder / _WRITTEN)
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def finish_writing(folder: Path) -> None:
    """Move in what `write_files` has left, if it was killed among its renames."""
    if os.path.isdir(written := folder / _WRITTEN) and not written.is_symlink():  # noqa: PTH112
        with _blamed(folder), suppress(FileNotFoundError):  # another process may be doing the same
            while file := next(written.iterdir(), None):
                with suppress(FileNotFoundError):
                    file.replace(folder / file.name)
            written.rmdir()


def read_together(folder: Path, names: Sequence[str], read: Callable[[], T]) -> T:
    """What `read` makes of these files, read again if `write_files` replaced them meanwhile."""
    # No lock would do: a training run holds the folder's for as long as it lasts.
    before = _identities(folder, names)
    while True:
        content = read()
        if (after := _identities(folder, names)) == before:
            return content
        before = after


def _identities(folder: Path, names: Sequence[str]) -> dict[str, tuple[int, int]]:
    finish_writing(folder)
    found = {}
    for name in names:
        with suppress(OSError):  # the reader says better what is wrong
            status = (folder / name).stat()
            found[name] = (status.st_ino, status.st_mtime_ns)
    return found


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HeedfulError(f"cannot make this folder: {cause_of(error)}", folder) from error


@contextmanager
def claimed(folder: Path, wait: bool = False) -> Iterator[None]:
    """Make `folder`, and keep other writers out. The claim ends with the process at the latest.

    If the block fails before it has written anything, no new folder is left.
    """
    new = [one for one in (folder, *folder.parents) if not os.path.lexists(one)]
    make_folder(folder)
    with ExitStack() as stack:
        with suppress(ImportError, OSError):  # not every system or file system can lock a folder
            import fcntl

            stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError as error:
                raise HeedfulError("another run is writing to this folder", folder) from error
        try:
            yield
        except BaseException:
            with suppress(OSError):
                for one in new:
                    one.rmdir()
            raise


@contextmanager
def _blamed(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise HeedfulError(f"cannot write: {cause_of(error)}", path) from error


@contextmanager
def _created(path: Path, mode: int) -> Iterator[BinaryIO]:
    """On Linux it gets its name only at the end, so that a killed run leaves nothing behind."""
    unnamed = None
    with suppress(AttributeError, OSError):
        if Path("/proc/self/fd").is_dir():
            unnamed = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    if unnamed is None:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        return
    with os.fdopen(unnamed, "wb") as file:
        yield file
        file.flush()
        # Only with a descriptor does Python use the call that follows this link.
        os.link(f"/proc/self/fd/{unnamed}", path, src_dir_fd=unnamed)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
