"""`python -m recipes.ordinals`: the names of what Windows programs import by number."""

from __future__ import annotations

from importlib.metadata import version
from pathlib import Path

import ordlookup

PEFILE = "2024.8.26"
TABLE = Path(__file__).parents[1] / "src/heedful/binary/formats/ordinals.txt"


def table() -> str:
    lines = [f"# Written by recipes/ordinals.py, from pefile {PEFILE} (MIT licence)."]
    for library, names in sorted(ordlookup.ords.items()):
        stem = library.decode().removesuffix(".dll")
        lines += [f"{stem}#{ordinal} {name.decode()}" for ordinal, name in sorted(names.items())]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    if version("pefile") != PEFILE:
        raise SystemExit(f"this needs pefile=={PEFILE}")
    TABLE.write_text(table())
