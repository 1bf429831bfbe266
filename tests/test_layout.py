import re
from pathlib import Path

import heedful

# A package may import those in later rows, and none in its own.
ROWS = [
    {"cli"},
    {"api"},
    {"probe"},
    {"pipeline"},
    {"papers"},
    {"source", "binary", "graph", "text"},
    {"naming"},
    {"training"},
    {"runtime"},
    {"nn"},
    {"report"},
    {"records"},
    {"workers"},
    {"files"},
]


def test_imports_point_one_way():
    root, row = Path(heedful.__file__).parent, {name: n for n, r in enumerate(ROWS) for name in r}
    upward = {
        (package, module)
        for package in row
        for file in (root / package).rglob("*.py")
        for module in re.findall(r"(?<!yield )(?:from|import) heedful\.([\w.]+)", file.read_text())
        if (other := module.partition(".")[0]) != package and row[other] <= row[package]
    }
    assert not upward
