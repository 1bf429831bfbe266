"""Labelled vectors as lines of text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

import numpy as np


def word2vec_lines(labels: Sequence[str], array: np.ndarray) -> Iterator[bytes]:
    count, width = array.shape
    yield f"{count} {width}\n".encode()
    for label, row in zip(labels, array, strict=True):
        yield (_quoted(label) + " %.5f" * width % tuple(row.tolist()) + "\n").encode()


def label_lines(labels: Sequence[str]) -> Iterator[bytes]:
    return (f"{_quoted(label)}\n".encode() for label in labels)


def _quoted(label: str) -> str:
    """The formats end a label at a space, and a terminal obeys controls: both go as in a URL."""
    return re.sub(r"[^!-$&-~]|^:(?=:)|#(?=#)", _escaped, label)


def _escaped(match: re.Match[str]) -> str:
    is_plain = not match[0].isascii() and match[0].isprintable()
    return match[0] if is_plain else quote(match[0], errors="surrogateescape")
