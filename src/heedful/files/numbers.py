"""Numbers as a table's column spells them: with a decimal point or a decimal comma."""

from __future__ import annotations

import re
from collections.abc import Sequence

BLANKS = {"", "na", "n/a", "nan", "null", "#n/a"}
_BLANKS_AMONG_NUMBERS = BLANKS | {"-", "?", "none", "nd", "n.d."}
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?0?\d{1,2})?", re.ASCII)
_LONGEST = 100  # characters of a number
# The minus sign, and the full-width digits and marks of East Asian keyboards.
_AS_ASCII = {0x2212: "-", **{ord(plain) + 0xFEE0: plain for plain in "0123456789+-.,"}}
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
    return _number_in(cell) is not None


def values_in(cells: Sequence[str], separator: str) -> list[float | str | None]:
    """A number, None for a blank, or the text of what is neither or could be two numbers."""
    numbers = list(map(_number_in, cells))
    proven = {m for m, proof in _PROOFS.items() if any(map(proof.search, filter(None, numbers)))}
    if not proven and separator == ";" and any("," in one for one in filter(None, numbers)):
        proven = {","}  # semicolons are what spreadsheets use when the comma is taken
    blanks = _BLANKS_AMONG_NUMBERS if any(numbers) else BLANKS
    return [
        None if cell.lower() in blanks else _read(number, proven, cell) if number else cell
        for cell, number in zip(cells, numbers, strict=True)
    ]


def _number_in(cell: str) -> str | None:
    tidy = _GROUPING.sub("", (cell if cell.isascii() else cell.translate(_AS_ASCII)).strip())
    return tidy if len(tidy) <= _LONGEST and _NUMBER.fullmatch(tidy) else None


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
