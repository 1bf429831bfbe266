"""JSON can put any value anywhere, so what was built from it is held to its annotations."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

# The types that JSON may give for each plain annotation.
_PLAIN: dict[Any, set[type]] = {kind: {kind} for kind in (int, bool, str, NoneType)}
_PLAIN[float] = {float, int}


def check_declared(record: object) -> None:
    """Raises ValueError for a dataclass or a named tuple with a field of the wrong kind."""
    if is_dataclass(record) or isinstance(record, tuple):
        for name, hint in get_type_hints(type(record)).items():
            if not _fits(value := getattr(record, name), hint):
                raise ValueError(f"{name} cannot be {value!a:.60}")


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if hint in _PLAIN:
        return type(value) in _PLAIN[hint] and _is_usable(value)
    if origin is Literal:
        return value in parts
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin is dict:
        return isinstance(value, dict) and _all_fit(value.values(), parts[1])
    if origin not in (list, tuple, Sequence):
        check_declared(value)
        return True
    if not isinstance(value, list | tuple):
        return False
    if origin is tuple and ... not in parts:
        return len(value) == len(parts) and all(map(_fits, value, parts))
    return _all_fit(value, parts[0])


def _is_usable(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return not isinstance(value, int) or value.bit_length() <= 64


def _all_fit(values: Iterable[Any], hint: Any) -> bool:
    if hint in (str, int):  # a vocabulary is long
        return set(map(type, values)) <= {hint}
    return hint is Any or all(_fits(value, hint) for value in values)
