"""Keep each file's named functions, so that the next run reads only the files that changed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import tee
from pathlib import Path, PurePath
from typing import Any, TypeAlias

from heedful.files.cache import ResultCache
from heedful.files.inputs import Input
from heedful.pipeline.reading import content_of
from heedful.records import Error, Evidence, Excerpt, Function, Span, Suggestion, Unparsed
from heedful.workers.reading import with_content

Named: TypeAlias = list[Function | Unparsed] | Error  # one file's
Namer: TypeAlias = Callable[[Iterable[Input]], Generator[Named, None, None]]


def remembered(inputs: Iterable[Input], name: Namer, cache: ResultCache) -> Iterator[Named]:
    """What `name(inputs)` gives. If every file is known, `name` never starts."""
    places = ((item, _place_of(item, cache)) for item in inputs)
    ahead, behind = tee((item, at, at is not None and os.path.exists(at)) for item, at in places)  # noqa: PTH110
    with closing(name(item for item, _, is_known in ahead if not is_known)) as named:
        for item, place, is_known in behind:
            if place and is_known and (known := _restored(cache.get(place), item.path)) is not None:
                yield known
                continue
            (found,) = name([item]) if is_known else [next(named)]  # a known one was damaged
            if place and isinstance(found, list) and place == _place_of(item, cache):  # unchanged
                cache.put(place, list(map(_stored, found)))
            yield found


def _place_of(item: Input, cache: ResultCache) -> Path | None:
    """Of its path, a file's results depend on the name alone."""
    if not isinstance(content := with_content(item, content_of).content, bytes):
        return None
    return cache.place(os.fsencode(PurePath(item.path).name), hashlib.sha256(content).digest())


def _stored(record: Function | Unparsed) -> dict[str, Any]:
    fields = record.to_json()
    if isinstance(record, Function) and (excerpt := record.excerpt):
        fields["excerpt"] = vars(excerpt) | {"attention": [e.to_json() for e in excerpt.attention]}
    return {key: value for key, value in fields.items() if key not in ("schema", "type", "path")}


def _restored(stored: Any, path: str) -> list[Function | Unparsed] | None:
    try:
        return [
            Unparsed(path=path, **one) if "end_line" in one else _function(one, path)
            for one in stored
        ]
    except (TypeError, KeyError, AttributeError):
        return None


def _function(fields: dict[str, Any], path: str) -> Function:
    fields["suggestions"] = tuple(
        Suggestion(**one | {"words": tuple(one["words"])}) for one in fields["suggestions"]
    )
    fields["evidence"] = tuple(map(_evidence, fields["evidence"]))
    if excerpt := fields.get("excerpt"):
        attention = tuple(map(_evidence, excerpt["attention"]))
        fields["excerpt"] = Excerpt(**excerpt | {"attention": attention})
    return Function(path=path, **fields)


def _evidence(fields: dict[str, Any]) -> Evidence:
    if fields.get("ends"):
        fields["ends"] = tuple(Span(**end) for end in fields["ends"])
    return Evidence(**fields)
