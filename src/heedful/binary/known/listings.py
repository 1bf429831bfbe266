"""Lists of addresses and names, as linkers, nm, disassemblers and heedful itself write them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple, SupportsIndex

from heedful.binary.formats.magic import format_of
from heedful.files.datasets import json_objects, lines_of, read_data
from heedful.files.decoding import read_start
from heedful.files.errors import HeedfulError
from heedful.files.tables import parse_table

# The usual headings of a table, and keys of JSON.
_ADDRESSES = ("new_address", "address", "location", "start", "addr", "offset", "vaddr", "entry")
_NAMES = ("name", "function name", "function", "symbol", "label")
_OTHER_TYPES = ("error", "unparsed", "overview", "match", "data label", "instruction label")
_SIGN_OF_GUESSES = "heedful_was_here"  # our scripts leave it in one function's name
_START = 4096  # bytes that tell a file's format
_TITLES = 30  # lines that may stand above a table
_HEX = r"(?:0[xX])?([0-9a-fA-F]{1,16})"
_ADDRESS = re.compile(rf"(?:[\w.]+:)?{_HEX}h?")  # after a segment, or Ghidra's address space
_NM_TYPES, _NM_CODE = "AaBbCcDdGgIiNnPpRrSsTtUuVvWw?-", "TtWwi"
# A symbol without an address or a name; a comment, a file's name, radare2's prompt, IDA's heading.
_NO_ROW = re.compile(r"[Uwv] \S|[0-9a-f]{8,16} \w$|#|\S+:$|\[0x\w+\]>|Function name\s")
# Each gives an address, then perhaps nm's type, then a name.
_LINES = (
    re.compile(r"0x([0-9a-f]+) +\d+ +\d+(?: +-> +\d+)? +()(\S+)"),  # radare2's afl
    re.compile(rf"{_HEX}(?: [0-9a-f]{{8,16}})?\s+([{_NM_TYPES}])\s+(\S.*)"),  # -S adds a size
    re.compile(rf"{_HEX}[:,]?\s+()(?!\d\w*\s|[^\t]*  )(\S.*)"),  # and no further columns
)
_COMMENT = re.compile(r"\s(#|//|;).*")
_IDA_ROW = re.compile(r"(\S.*?)\s+[\w.]+\s+([0-9A-F]{8,16})\s+[0-9A-F]{8,16}(\s.*)?")
_CODE_SECTION = re.compile(r"\.(text|init$|fini$)|__libc_\w*_fn")


class Listed(NamedTuple):
    line: int
    address: int
    name: str  # as the tool wrote it; empty if there is none
    language: str = ""  # of the program, if the list says


class NameList(NamedTuple):
    path: str
    functions: list[Listed]
    may_be_decimal: bool = False  # its addresses were read as hexadecimal, but have only digits


def read_listing(file: str | os.PathLike[str], program: str) -> NameList:
    """Of a list that covers several files, only the part on `program`."""
    if Path(path := os.fspath(file)).is_file() and format_of(read_start(path, _START)):
        raise HeedfulError(
            "is a program, not a list of names; give the output of `nm`, or of `heedful diff` if "
            "it is another build",
            path,
        )
    return _checked(_parsed(read_data(path), path, program))


def listing_of(names: Mapping[int, str]) -> NameList:
    for address, name in names.items():
        if not (isinstance(address, SupportsIndex) and isinstance(name, str)):
            raise HeedfulError(f"{address!r}: {name!r} is not an integer with a name", "known")
    listed = [Listed(n, int(at), name) for n, (at, name) in enumerate(names.items(), 1)]
    return _checked(NameList("known", listed))


def _checked(listing: NameList) -> NameList:
    for line, _, name, _ in listing.functions:
        if re.search(r"[\0-\x1f\ud800-\udfff]", name):
            cause = f"the name {name[:60]!a} is not plain text"
        elif _SIGN_OF_GUESSES in name:
            cause = (
                f"{name[:80]!a} shows that heedful's own guesses are among these names; have its "
                "script save only yours, or delete this line if you have checked them all"
            )
        else:
            continue
        raise HeedfulError(f"line {line}: {cause}", listing.path)
    return listing


def _parsed(text: str, path: str, program: str) -> NameList:
    lines, start = lines_of(text), text[:_START]
    if re.match(r"\s*(\{|\[\s*[{\]])", start):
        objects, faults = json_objects(text, path)
        if faults:
            raise HeedfulError("line {} is {}".format(*faults[0]), path)
        return _of_records(path, objects, program)
    if "Publics by Value" in text:
        return NameList(path, list(_msvc_map(lines)))
    if re.search(r"(?m)^(Linker script and memory map|Memory map)$", text):
        return NameList(path, list(_gnu_map(lines)))
    if re.match(r" *(VMA +LMA|Address) +Size +Align +Out +In +Symbol", start):
        return NameList(path, list(_lld_map(lines)))
    if start.startswith("# Path: "):
        return NameList(path, list(_apple_map(lines)))
    has_heading = any(map(_is_heading, lines[:_TITLES]))
    if has_heading or re.match(r'\s*"?\w+"?[,;]\S', start):
        return _of_records(path, _rows(text, path, has_heading), program)
    return _of_lines(path, lines)


def _is_heading(line: str) -> bool:
    cells = {cell.strip(' "').lower() for cell in re.split(r"[,;|\t]", line)}
    return not (cells.isdisjoint(_ADDRESSES) or cells.isdisjoint(_NAMES))


def _of_lines(path: str, lines: Sequence[str]) -> NameList:
    found, spellings = [], []
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or _NO_ROW.match(line):
            continue
        line = _COMMENT.sub("", line).rstrip()
        if row := _IDA_ROW.fullmatch(line):
            address, kind, name = row[2], "", row[1]
        elif row := next(filter(None, (form.fullmatch(line) for form in _LINES)), None):
            address, kind, name = row.groups()
        else:
            raise HeedfulError(f"line {number} is not ADDRESS [TYPE] NAME: {line[:60]!r}", path)
        if kind in _NM_CODE:
            found.append(Listed(number, int(address, 16), name.partition("\t")[0]))
            spellings.append(line.split()[0])
    return NameList(path, found, all(map(str.isdecimal, spellings)))


def _rows(text: str, path: str, has_heading: bool) -> list[tuple[int, dict[str, Any]]]:
    table = parse_table(text, path, lambda *_: False, usual=_ADDRESSES * has_heading)
    if table.faults:
        raise HeedfulError("line {} has {}".format(*table.faults[0]), path)
    names = table.names if table.header else ["address", "name"]
    return [(line, dict(zip(names, cells, strict=False))) for line, cells in table.rows]


def _of_records(
    path: str, records: Sequence[tuple[int, Mapping[str, Any]]], program: str
) -> NameList:
    found, spellings = [], []
    for line, record in _about(program, records, path):
        fields = {key.strip().lower(): value for key, value in record.items()}
        if _is_aside(fields):
            continue
        keys = [next((key for key in usual if key in fields), "") for usual in (_ADDRESSES, _NAMES)]
        if not all(keys):
            missing = "name" if keys[0] else "address"
            raise HeedfulError(f"line {line} has no {missing!r}, only: {', '.join(record)}", path)
        address, name = (fields[key] for key in keys)
        if address in (None, "") or str(address).startswith(("EXTERNAL:", "External[")):
            continue
        spellings.append(spelled := hex(address) if type(address) is int else str(address).strip())
        if not (digits := _ADDRESS.fullmatch(spelled)) or not isinstance(name, str | None):
            cause = f"{name!r:.60} is no name" if digits else f"{address!r:.60} is no address"
            raise HeedfulError(f"line {line}: {cause}", path)
        name = (name or "").strip().removeprefix("'")  # which guards a spreadsheet's cell
        language = fields.get("language") or fields.get("new_language")
        found.append(Listed(line, int(digits[1], 16), name, str(language or "")))
    return NameList(path, found, all(map(str.isdecimal, spellings)))


def _about(
    program: str, records: Sequence[tuple[int, Mapping[str, Any]]], path: str
) -> Sequence[tuple[int, Mapping[str, Any]]]:
    files = {str(one["path"]) for _, one in records if "path" in one and "address" in one}
    if len(files) < 2:
        return records
    alike = {file for file in files if PurePath(file).name == PurePath(program).name}
    if len(own := files & {program} or alike) != 1:
        raise HeedfulError(f"it lists {len(files)} files; keep only the lines of {program}", path)
    return [(line, one) for line, one in records if one.get("path") in own]


def _is_aside(fields: Mapping[str, Any]) -> bool:
    """A record of something else, a pairing in doubt, or a match, whose name may be a guess."""
    if "new_address" in fields:
        return str(fields.get("confident", True)).lower() != "true"
    return str(fields.get("type")).lower() in _OTHER_TYPES or fields.keys() >= {"score", "words"}


def _gnu_map(lines: Sequence[str]) -> Iterator[Listed]:
    """Only global symbols are in it, but -ffunction-sections names a section after each static."""
    is_code, section = False, ""
    for number, line in enumerate(lines, 1):
        if line[:1].strip():
            is_code = bool(_CODE_SECTION.match(line.split()[0]))
        elif not is_code:
            continue
        elif row := re.fullmatch(r" {16}0x([0-9a-f]+) {16}(?!.* = )(\S.*)", line):
            yield Listed(number, int(row[1], 16), row[2])
        elif row := re.fullmatch(r" (\.\S+)?(?: +0x([0-9a-f]+) +0x([0-9a-f]+) .*)?", line):
            section = row[1] or section  # a long one has a line to itself
            own = re.fullmatch(r"\.text\.(?:startup\.|hot\.)?(?!unlikely)(.+)", section)
            if own and own[1] not in ("startup", "hot", "exit") and int(row[3] or "0", 16):
                yield Listed(number, int(row[2], 16), own[1])


def _lld_map(lines: Sequence[str]) -> Iterator[Listed]:
    """The depth of a row's text tells a section from an input and from a symbol."""
    is_code = False
    for number, line in enumerate(lines, 1):
        if row := re.fullmatch(r" *([0-9a-f]+)(?: +[0-9a-f]+){1,2} +\d+ ( *)(\S.*)", line):
            if not row[2]:
                is_code = bool(_CODE_SECTION.match(row[3]))
            elif is_code and len(row[2]) >= 16:
                yield Listed(number, int(row[1], 16), row[3])


def _msvc_map(lines: Sequence[str]) -> Iterator[Listed]:
    code = {line.split(":")[0].strip() for line in lines if line.rstrip().endswith(" CODE")}
    for number, line in enumerate(lines, 1):
        row = re.match(r" *(\w{4}):\w{8} +(\S+) +([0-9a-fA-F]{8,16}) (f )?", line)
        if row and (row[4] or row[1] in code):
            yield Listed(number, int(row[3], 16), row[2])


def _apple_map(lines: Sequence[str]) -> Iterator[Listed]:
    code = range(0)
    for number, line in enumerate(lines, 1):
        if row := re.fullmatch(rf"{_HEX}\s+{_HEX}\s+__TEXT\s+__text", line):
            code = range(start := int(row[1], 16), start + int(row[2], 16))
        row = re.fullmatch(rf"{_HEX}\s+(?:{_HEX}\s+)?\[ *\d+\] (.+)", line)
        if row and int(row[1], 16) in code:
            yield Listed(number, int(row[1], 16), row[3])
