"""Compilers for Windows leave the tables of a `switch` among the instructions.

Read as instructions, they would hide the start of the next function. They are found beforehand,
by the bytes of the instructions that read them.
"""

from __future__ import annotations

import re
from collections.abc import Callable

_READS = {  # of a table of cases, or of the bytes that choose among them
    32: re.compile(rb"(?s)(?=(?:\xff\x24[\x85-\xbd]|(?:\x0f\xb6|\x8a)[\x80-\xbf])(....))"),
    64: re.compile(rb"(?s)(?=(?:\x8b|\x0f\xb6)[\x84\x8c\x94\x9c\xa4\xac\xb4\xbc].(....))"),
}
_OF_A_BYTE = b"\x0f\x8a"  # how the latter begin
_CLANGS = re.compile(rb"(?s)[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d](..[\0\1]\0)")
_REACH = 1 << 17  # from a table to its cases


def tables_in_code(code: bytes, address: int, bits: int) -> dict[int, int]:
    """Ends by starts, as offsets into `code`, which MSVC's entries take to be at `address`."""

    def number(at: int) -> int:
        return int.from_bytes(code[at : at + 4], "little", signed=bits == 64)

    def end_of(table: int, is_case: Callable[[int], bool]) -> int:
        at = table
        while at + 4 <= len(code) and is_case(number(at)) and (at == table or at not in reads):
            at += 4
        return at

    reads = {number(read.start(1)) - address: read.start() for read in _READS[bits].finditer(code)}
    found, cases = {}, dict[int, int]()
    for table in sorted(table for table, read in reads.items() if read < table < len(code)):
        end = table
        if table in cases and code[reads[table]] in _OF_A_BYTE:
            while (
                end < len(code) and code[end] < cases[table] and (end == table or end not in reads)
            ):
                end += 1
        else:
            end = end_of(table, lambda entry: abs(entry - address - table) < _REACH)  # noqa: B023
            cases[end] = (end - table) // 4
        found[table] = end
    for mention in _CLANGS.finditer(code) if bits == 64 else ():
        if (table := mention.end() + number(mention.start(1))) not in found:
            found[table] = end_of(table, lambda entry: -_REACH < entry < 0)
    return {table: end for table, end in found.items() if end > table}
