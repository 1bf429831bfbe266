"""Files to complete. A tree cannot leave its process, so a worker only tries each parse first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from heedful.files.inputs import Input
from heedful.source.completing.parsing import parse_in_time, source_in
from heedful.source.reading.inputs import reading_with, source_of

if TYPE_CHECKING:
    from heedful.source.completing.documents import Document


@contextmanager
def trying(inputs: Iterable[Input]) -> Iterator[Iterator[Input]]:
    """Each with its content or, if that hung or crashed the parser, with the error."""
    with reading_with(_tried, inputs, 1) as files:
        yield (one if isinstance(one, Input) else Input(path, one) for path, one in files)


def document_of(item: Input) -> Document:
    """Only in a worker, or for an input that one has parsed."""
    from heedful.source.completing.documents import Document

    return Document.open(item.path, source_of(item), item.encoding)


def _tried(item: Input) -> Input:
    parse_in_time(*source_in(item.path, content := source_of(item), item.encoding))
    return item._replace(content=content)
