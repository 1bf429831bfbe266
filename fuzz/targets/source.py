"""Source files, through decoding, repair and every reader of a syntax tree."""

from __future__ import annotations

from pathlib import Path

from heedful.papers.paths.extractor import extractor
from heedful.source.describing.reader import read_functions
from heedful.source.reading.reader import read_source

SAMPLES = sorted(Path(__file__).parents[2].glob("tests/samples/*.*"))


def seeds() -> list[bytes]:
    return [bytes([number]) + sample.read_bytes() for number, sample in enumerate(SAMPLES)]


def read(data: bytes) -> object:
    """The first byte chooses the language."""
    path, content = SAMPLES[sum(data[:1]) % len(SAMPLES)].name, data[1:]
    read_functions(path, content, searchable=True)
    read_source(
        path, content, extractor=extractor(("code2seq", "diffuser")[len(data) % 2]), leaves=True
    )
    return read_source(path, content, excerpts=True)
