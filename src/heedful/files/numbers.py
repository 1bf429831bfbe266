"""Numbers as a table's column spells them: with a decimal point or a decimal comma."""

from __future__ import annotations

import re
from collections.abc import Sequence

_BLANKS = {"", "na", "n/a", "nan", "null", "#n/a"}
_BLANKS_AMONG_NUMBERS = _BLANKS | {"-", "?", "none", "nd", "n.d."}
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?0?\d{1,2})?", re.ASCII)
_GROUPING = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2019](?=\d{3}(?!\d))")
# What only one convention could have written. For the point: 1,234.5 or 0.123 or 1234.567 or 1.5 or
# 1,234,567. But "1,234" and "1.234" prove nothing.
_PROOFS = {
    mark: re.compile(
        rf"[{other}].*[{mark}{other}]\d*$(?<![{other}]\d{{3}})|^[-+]?(?:0?|\d{{4,}})[{mark}]"
        rf"|[{mark}](?!\d{{3}}(?!\d))|[{other}]\d{{3}}[{other}]"
    )
    for mark, other in (".,", ",.")
}


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_tidy(cell)))


def values_in(cells: Sequence[str], separator: str) -> list[float | str | None]:
    """A number, None for a blank, or the text of what is neither or could be two numbers."""
    numbers = [tidy if _NUMBER.fullmatch(tidy := _tidy(cell)) else None for cell in cells]
    proven = {m for m, proof in _PROOFS.items() if any(map(proof.search, filter(None, numbers)))}
    if not proven and separator == ";" and any("," in one for one in filter(None, numbers)):
        proven = {","}  # semicolons are what spreadsheets use when the comma is taken
    blanks = _BLANKS_AMONG_NUMBERS if any(numbers) else _BLANKS
    return [
        None if cell.lower() in blanks else _read(number, proven, cell) if number else cell
        for cell, number in zip(cells, numbers, strict=True)
    ]


def _tidy(cell: str) -> str:
    return _GROUPING.sub("", cell.strip().replace("\u2212", "-"))


def _read(number: str, proven: set[str], cell: str) -> float | str:
    marks = proven if len(proven) == 1 else {m for m in _PROOFS if _PROOFS[m].search(number)}
    if len(marks) != 1 and "," in number:
        return cell
    try:
        return float(
            number.replace(".", "").replace(",", ".") if marks == {","} else number.replace(",", "")
        )
    except ValueError:
        return cell
