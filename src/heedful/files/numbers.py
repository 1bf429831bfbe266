"""Numbers as a table's column spells them: with a decimal point or a decimal comma."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

BLANKS = {"", "na", "n/a", "nan", "null", "#n/a"}
_BLANKS_AMONG_NUMBERS = BLANKS | {"-", "?", "none", "nd", "n.d."}
_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?0?\d{1,2})?", re.ASCII)
_BOUND = re.compile(r"[<>\u2264\u2265\uff1c\uff1e]=?\s*[-+\u2212]?[.,]?\d")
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


def is_bound(cell: str) -> bool:
    """Such as >10000, for a value past an assay's range."""
    return bool(_BOUND.match(cell))


def values_in(
    cells: Sequence[str], separator: str, decimal: str | None = None
) -> list[float | str | None]:
    """A number, None for a blank, or the text of what is neither or could be two numbers.

    `decimal` is the mark that the table's other columns prove.
    """
    numbers = list(map(_number_in, cells))
    present = list(filter(None, numbers))
    marks = _proven(present) or _likely(present, separator, decimal)
    blanks = _BLANKS_AMONG_NUMBERS if present else BLANKS
    return [
        None if cell.lower() in blanks else _read(number, marks, cell) if number else cell
        for cell, number in zip(cells, numbers, strict=True)
    ]


def decimal_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """The one that the columns of numbers prove, if they agree."""
    marks: set[str] = set()
    for cells in columns:
        numbers = [one for one in map(_number_in, cells) if one]
        if len(own := _proven(numbers)) == 1:
            are_read = [isinstance(_read(number, own, ""), float) for number in numbers]
            if all(are_read) and 2 * len(numbers) >= sum(map(bool, cells)):
                marks |= own
    return marks.pop() if len(marks) == 1 else None


def _proven(numbers: Sequence[str]) -> set[str]:
    return {mark for mark, proof in _PROOFS.items() if any(map(proof.search, numbers))}


def _likely(numbers: Sequence[str], separator: str, decimal: str | None) -> set[str]:
    """The decimal mark of a column in which every mark is followed by three digits."""
    digits = max(
        (len(one.lstrip("+-")) for one in numbers if one.lstrip("+-").isdigit()), default=0
    )
    marked = [one for one in numbers if "." in one or "," in one]
    has_comma = any("," in one for one in marked)
    # Whoever writes 600 for six hundred does not write 1.700 for 1.7.
    hints = (digits == 3) + (0 < digits <= 3 and any(one.endswith("0") for one in marked))
    if separator == ";":  # which spreadsheets use when the comma is taken
        return {decimal} if decimal else {","} if has_comma or hints else set()
    if has_comma:
        if any("." in one for one in marked):
            return set(_PROOFS)  # each cell must prove its own
        return {"."} if hints and decimal != "," else set()
    return {"."} if separator == "," or hints < 2 else {decimal} if decimal else set()


def _number_in(cell: str) -> str | None:
    tidy = _GROUPING.sub("", (cell if cell.isascii() else cell.translate(_AS_ASCII)).strip())
    return tidy if len(tidy) <= _LONGEST and _NUMBER.fullmatch(tidy) else None


def _read(number: str, proven: set[str], cell: str) -> float | str:
    marks = proven if len(proven) == 1 else _proven([number])
    if len(marks) != 1 and ("," in number or ("." in number and not proven)):
        return cell
    try:
        return float(
            number.replace(".", "").replace(",", ".") if marks == {","} else number.replace(",", "")
        )
    except ValueError:
        return cell
