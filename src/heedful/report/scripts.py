"""Names as a script for Ghidra, IDA or radare2.

The code is fixed, and lies in templates/. All that comes from the program is JSON beside it.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from heedful.files.decoding import read_start
from heedful.records import Function
from heedful.report.safe import printable

_TEMPLATES = Path(__file__).with_name("templates")
_HEADING = "Names from heedful. Written by `heedful name`, which may replace this file."
_LONGEST_NAME, _LONGEST_NOTE, _EVIDENCE_SHOWN = 500, 120, 4


class Tool(NamedTuple):
    comment: str
    data: str  # around the JSON
    files: tuple[str, ...]
    unfit: str  # for a name


_PYTHON = "#", "import json\n\nPROGRAMS = json.loads(r'''{}''')"
TOOLS = {
    "ghidra": Tool(*_PYTHON, ("ghidra.py.in", "naming.py.in"), r"[^!-~]|[{}\\]"),
    "ida": Tool(*_PYTHON, ("ida.py.in", "naming.py.in"), r"[^\w.:$]"),
    "radare2": Tool("//", "var PROGRAMS = {};", ("radare2.js",), r"[^\w.:]"),
}


class Loaded(NamedTuple):
    base: int
    functions: Sequence[Function]
    starts: Sequence[bytes]  # of each, by which a script finds it again


def script(name: str, programs: Sequence[Loaded]) -> Iterator[str]:
    tool = TOOLS[name]
    # No quote can end Python's string, and nothing but ASCII is left to be misread.
    data = "[" + ",\n".join(_json(program, tool) for program in programs) + "]"
    yield f"{tool.comment} {_HEADING}\n"
    yield tool.data.format(data.replace("'", r"\u0027")) + "\n"
    for file in tool.files:
        yield "\n" + (_TEMPLATES / file).read_text(encoding="utf-8")


def is_script(file: Path) -> bool:
    return read_start(file, 200).partition(b" ")[2].startswith(_HEADING.encode())


def unique_names(
    functions: Sequence[Function], spell: Callable[[str], str], separator: str
) -> list[str | None]:
    """Each function's true or confident name. Of equal ones, all but the surest get a number."""

    def doubt(index: int) -> float:
        function = functions[index]
        return -2 if function.name else -function.suggestions[0].confidence

    names: list[str | None] = [None] * len(functions)
    taken, numbers = set[str](), Counter[str]()
    for index in sorted(range(len(functions)), key=doubt):
        function = functions[index]
        if function.name or function.confident:
            name = stem = spell(function.name or function.suggestions[0].name)
            while name in taken:
                numbers[stem] += 1
                name = f"{stem}{separator}{numbers[stem] + 1}"
            taken.add(name)
            names[index] = name
    return names


def _json(program: Loaded, tool: Tool) -> str:
    def spell(name: str) -> str:
        name = re.sub(tool.unfit, "_", name[:_LONGEST_NAME], flags=re.ASCII)
        return name if re.match(r"[A-Za-z_]", name) else f"_{name}"

    names = unique_names(program.functions, spell, "_")
    rows = (
        json.dumps([f"{one.address:#x}", start.hex(), one.size, name, _notes(one)])
        for one, start, name in zip(program.functions, program.starts, names, strict=True)
    )
    return f'{{"base": "{program.base:#x}", "functions": [\n' + ",\n".join(rows) + "\n]}"


def _notes(function: Function) -> list[str]:
    """The lines of its comment."""
    if function.name:
        return []
    best, *others = function.suggestions
    verdict = f"confidence {best.confidence:.2f}, {best.reason}"
    lines = [verdict] if function.confident else [f"perhaps {best.name}", verdict]
    if others:
        lines.append("or " + ", ".join(f"{one.name} {one.confidence:.2f}" for one in others))
    evidence = [piece for piece in function.evidence if piece.source != "resembles"]
    lines += (f"{piece.source}: {piece.text}" for piece in evidence[:_EVIDENCE_SHOWN])
    # In Ghidra's comments, {@execute ...} is a link that starts a program.
    return [re.sub(r"\{(?=\s*@)", "(", printable(line))[:_LONGEST_NOTE] for line in lines]
