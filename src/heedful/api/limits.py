"""How many results a call may ask for."""

from __future__ import annotations

from heedful.files.errors import HeedfulError

MAX_TOP, MAX_MATCHES = 50, 10_000


def check_top(top: int, most: int = MAX_TOP) -> None:
    if not 1 <= top <= most:
        raise HeedfulError(f"top is from 1 to {most:,}, not {top}")
