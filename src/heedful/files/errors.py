"""The one exception for problems that the user can mend."""

from __future__ import annotations

import importlib
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class HeedfulError(Exception):
    """Bad input or usage. Its text names the cause, and the file if there is one."""

    def __init__(self, message: str, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(message, path)
        self.message = message
        self.path = None if path is None else os.fspath(path)

    def __str__(self) -> str:
        return self.message if self.path is None else f"{self.path}: {self.message}"


def cause_of(error: BaseException) -> str:
    """What went wrong, in a few words and without the file's name."""
    if isinstance(error, HeedfulError):
        return error.message
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if isinstance(error, MemoryError):
        return "ran out of memory"
    return f"{type(error).__name__}: {error}"


def first_causes(errors: Sequence[object]) -> str:
    """To end a message that says that there is nothing to work on."""
    return "".join(f"; {error}" for error in errors[:3])


def import_extra(module: str, extra: str, what: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise _needs(extra, what) from error


@contextmanager
def needing_torch() -> Iterator[None]:
    """Says how to install the extra `torch`, if the block imports a part of it that is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "scipy", "tokenizers", "networkx"):
            raise
        raise _needs("torch", "this job") from error


def _needs(extra: str, what: str) -> HeedfulError:
    # This Python's pip finds the package installed, where another's would look on PyPI.
    command = f"{shlex.quote(sys.executable)} -m pip install 'heedful[{extra}]'"
    return HeedfulError(f"{what} needs an extra: {command}")
