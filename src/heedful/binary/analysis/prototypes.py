"""How many arguments a call has, by its callee's prototype and its format string."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from heedful.binary.analysis.strings import MAX_STRING
from heedful.binary.analysis.values import STRING, Value

_CONVERSION = re.compile(r"%([-+ #\'\d.*$hlqLjztIw]*)(.)")


@cache
def prototypes(table: str = "prototypes.txt") -> dict[str, str]:
    """Each function's arguments, but for floats: `p` a pointer, `i` an integer, `.` more."""
    lines = files("heedful.binary.analysis").joinpath(table).read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {name: kinds.strip("-") for kinds, *names in rows for name in names}


def prototype_of(callee: str, is_windows: bool) -> str | None:
    own = prototypes("windows.txt").get(callee) if is_windows else None
    return prototypes().get(callee) if own is None else own


def arguments_of(
    callee: str, kinds: str | None, values: Sequence[Value], prepared: int, float_places: int = 0
) -> list[Value]:
    """Those of `values` that the prototype asks for, or else as many as were `prepared`."""
    if kinds is None:
        return list(values[:prepared])
    fixed = len(kinds.rstrip("."))
    if not kinds.endswith("."):
        return list(values[:fixed])
    if "printf" in callee and 0 < fixed <= len(values):
        origin, text = values[fixed - 1]
        if origin == STRING and len(text := str(text)) < MAX_STRING and "$" not in text:
            shown = [True] * fixed
            for how, kind in _CONVERSION.findall(text):
                shown += [True] * (how.count("*") + (kind in "diouxXcspnSC"))
                shown += [False] * (float_places * (kind in "aefgAEFG"))
            return [value for value, is_shown in zip(values, shown, strict=False) if is_shown]
    return list(values[: max(fixed, prepared)])
