"""Data files as text, lines and JSON lines. Any may be gzipped, and `-` is standard input."""

from __future__ import annotations

import json
import os
import sys
from typing import Any, NamedTuple

from heedful.files.decoding import MEGABYTE, decode, encoding_of, read_bytes, read_stream
from heedful.files.errors import HeedfulError, cause_of

MAX_DATA_BYTES, MAX_CELLS = 1024 * MEGABYTE, 100_000_000

Fault = tuple[int, str]  # a line, and what is wrong with it


class Saved(NamedTuple):
    text: str
    content: bytes
    encoding: str


def read_data(path: str, encoding: str | None = None) -> str:
    return read_saved(path, encoding).text


def read_saved(path: str, encoding: str | None = None) -> Saved:
    try:
        is_piped = path == "-"
        content = (
            read_stream(sys.stdin.buffer, MAX_DATA_BYTES)
            if is_piped
            else read_bytes(path, MAX_DATA_BYTES)
        )
        encoding = encoding or encoding_of(content)
        return Saved(decode(content, encoding, " "), content, encoding)
    except (OSError, HeedfulError) as error:
        raise HeedfulError(cause_of(error), path) from error


def check_cells(rows: int, columns: int, path: str | None = None) -> None:
    """A small file can name many columns and leave them blank."""
    if rows * columns > MAX_CELLS:
        size = f"{rows:,} rows of {columns:,} columns"
        raise HeedfulError(f"{size} are more than the limit of {MAX_CELLS:,} cells", path)


def ending_of(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]  # noqa: PTH122 (far faster)


def lines_of(text: str) -> list[str]:
    """Only a line feed ends a line: `splitlines` would pull parallel files out of step."""
    return text.removesuffix("\n").split("\n") if text else []


def json_objects(text: str, path: str) -> tuple[list[tuple[int, dict[str, Any]]], list[Fault]]:
    """Each object with its line, from JSON lines. In a JSON array, with its place from 1."""
    found: list[tuple[int, Any]] = []
    faults: list[Fault] = []
    if text.lstrip().startswith("["):
        try:
            found = list(enumerate(json.loads(text), 1))
        except (ValueError, RecursionError) as error:
            raise HeedfulError(f"not valid JSON ({error})", path) from error
    else:
        for number, line in enumerate(lines_of(text), 1):
            try:
                found += [(number, json.loads(line))] if line.strip() else []
            except (ValueError, RecursionError) as error:
                faults.append((number, f"not valid JSON ({getattr(error, 'msg', error)})"))
    faults += [(number, "not a JSON object") for number, one in found if not isinstance(one, dict)]
    objects = [(number, one) for number, one in found if isinstance(one, dict)]
    if faults and not objects:
        raise HeedfulError(f"line {faults[0][0]} is {faults[0][1]}; give one object a line", path)
    return objects, sorted(faults)
