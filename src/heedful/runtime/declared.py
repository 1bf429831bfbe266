"""JSON can put any value anywhere, so what was built from it is held to its annotations."""

from __future__ import annotations

import json
from dataclasses import is_dataclass
from typing import get_type_hints

import msgspec


def check_declared(record: object) -> None:
    """Raises ValueError for a dataclass or a named tuple with a field of the wrong kind."""
    if not (is_dataclass(record) or isinstance(record, tuple)):
        return
    for name, hint in get_type_hints(type(record)).items():
        value = msgspec.to_builtins(getattr(record, name))
        try:
            msgspec.convert(value, hint)
            # An annotation lets NaN, infinity and huge integers pass, but no array can use them.
            json.loads(json.dumps(value, allow_nan=False), parse_int=_check_size)
        except (msgspec.ValidationError, ValueError) as error:
            raise ValueError(f"{name} cannot be {value!a:.40}: {error}") from error


def _check_size(digits: str) -> None:
    if int(digits).bit_length() > 64:
        raise ValueError("it has more than 64 bits")
