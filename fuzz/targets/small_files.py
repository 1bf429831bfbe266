"""Extracted paths (`.c2s`), baselines, ignore files and JSON splits."""

from __future__ import annotations

import gzip
from pathlib import Path

import numpy as np

from fuzz.saving import saved
from heedful.files.discovery import discover
from heedful.graph import splits
from heedful.graph.graphs import Graph
from heedful.papers.paths.extracted import open_extracted
from heedful.pipeline.baseline import Baseline


def _extracted(file: Path) -> object:
    with open_extracted(str(file)) as examples:
        return [examples[index] for index in range(len(examples))] or examples.complaint()


def _baseline(file: Path) -> object:
    return Baseline.write(file, [], checked=[file.parent / "src"])


def _ignored(file: Path) -> object:
    inner = file.parent / "src" / "a_folder_with_a_long_name"
    inner.mkdir(parents=True)
    (inner / f"{'a' * 40}.py").touch()
    return list(discover(str(file.parent)))


def _split(file: Path) -> object:
    graphs = [Graph(1, np.zeros((0, 2), int)) for _ in range(4)]
    splits.assign(graphs, f"{file}:0")
    return graphs


_CONTEXTS = b"get|size my|list,Nm0|Mth|Cal,METHOD_NAME a,-123,b\nrun ,,\n"
_SEEDS = (
    (_extracted, _CONTEXTS),
    (_extracted, _CONTEXTS.decode().encode("utf-16")),
    (_extracted, gzip.compress(_CONTEXTS, mtime=0)),
    (_baseline, b'{"format_version": 1, "findings": [{"path": "a.py", "scope": "", "name": "f"}]}'),
    (_ignored, b"# built\n/build/\n*.py[co]\n!keep\\ \nsrc/**/a?[[:alpha:]]\n"),
    (_split, b'{"train": [0, 1], "valid": [2], "test": [3]}'),
    (_split, b'[{"test": [3], "model_selection": [{"train": [0], "validation": [1]}]}]'),
)


def seeds() -> list[bytes]:
    return [bytes([number]) + content for number, (_, content) in enumerate(_SEEDS)]


def read(data: bytes) -> object:
    """The first byte chooses the reader. Only one of them minds the file's name."""
    reader, _ = _SEEDS[sum(data[:1]) % len(_SEEDS)]
    with saved({".gitignore": data[1:]}) as folder:
        return reader(folder / ".gitignore")
