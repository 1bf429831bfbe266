"""Labelled vectors, and the files that they are saved in."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from heedful.pipeline.outputs import PathLike, check_ending, writing
from heedful.records import Error


@dataclass(frozen=True)
class Vectors:
    """One row of length one for each label: a name, or a function's `path:line:name`."""

    labels: Sequence[str]
    array: np.ndarray
    errors: Sequence[Error] = ()

    def save(self, path: PathLike) -> None:
        """As word2vec text; or, if it ends in `.npy`, as that, with the labels in `.labels.txt`."""
        export(lambda: self, path)


def export(make: Callable[[], Vectors], path: PathLike, used: Sequence[PathLike] = ()) -> Vectors:
    """Save the vectors that `make` gives. A bad `path` is refused before it is called."""
    check_ending(path, [".npy"], ".txt for word2vec's format")
    if Path(path).suffix.lower() == ".npy":
        with (
            writing(path, used, lambda old: old.resolve().suffix.lower() == ".npy") as file,
            writing(Path(path).with_suffix(".labels.txt"), used) as beside,
        ):
            np.save(file, (found := make()).array, allow_pickle=False)
            file.flush()  # on a full disk, neither file is replaced
            beside.writelines(f"{_quoted(label)}\n".encode() for label in found.labels)
        return found
    with writing(path, used) as file:
        count, width = (found := make()).array.shape
        file.write(f"{count} {width}\n".encode())
        for label, row in zip(found.labels, found.array, strict=True):
            file.write((_quoted(label) + " %.5f" * width % tuple(row.tolist()) + "\n").encode())
    return found


def _quoted(label: str) -> str:
    """The formats end a label at a space, and a terminal obeys controls: both go as in a URL."""
    return re.sub(r"[^!-$&-~]|^:(?=:)|#(?=#)", _escaped, label)


def _escaped(match: re.Match[str]) -> str:
    is_plain = not match[0].isascii() and match[0].isprintable()
    return match[0] if is_plain else quote(match[0], errors="surrogateescape")
