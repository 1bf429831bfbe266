"""SMILES by its looks, and the files in which spaces part it from a name and values."""

from __future__ import annotations

import re
from collections import Counter

from heedful.files.datasets import ending_of, lines_of
from heedful.files.numbers import BLANKS, is_number

_SMILES = re.compile(
    r"(?=.*[A-Za-z])(?:\[[^\]\s]+\]|Br|Cl|[BCNOPSFIbcnops*=#$:/\\().%\d-])++(?: \|.*\|)?"
)
_ENDINGS = (".smi", ".smiles", ".cxsmiles", ".ism", ".can")
_FIRST = re.compile(r"\s*(\S*(?: \|[^|\t]*\|)?)")  # extended SMILES has a space of its own


def is_smiles(cell: str) -> bool:
    """By its looks: the right characters, and every ring closed."""
    if not _SMILES.fullmatch(cell):
        return False
    rings = Counter(re.findall(r"%\d\d|\d", re.sub(r"\[.*?\]| .*", "", cell)))
    return not any(count % 2 for count in rings.values())


def is_spaced(path: str, text: str) -> bool:
    parts = [part for part in map(_parted, lines_of(text[: 1 << 16])) if part[0]]
    spaced = [(first, rest.split()[0]) for first, rest in parts if re.match(r" +[^\s,;|]", rest)]
    if ending_of(path) in _ENDINGS:
        return any(is_smiles(first) or not re.search("[\t,;]", text) for first, _ in spaced)
    if spaced and spaced[0][0].lower() == parts[0][0].lower() == "smiles":
        return not re.search("[\t,;]", parts[0][1]) and len(spaced) > 1
    # Under another ending, it could be an edge list whose nodes are called C and N.
    clear = [len(first) > 2 and is_smiles(first) and not is_smiles(word) for first, word in spaced]
    return 2 * sum(clear) > len(parts)


def with_tabs(text: str) -> str:
    """A header counts the columns. Without one, they are a name and the numbers that follow it."""
    parts = [("", "") if line.startswith("#") else _parted(line) for line in lines_of(text)]
    rows = [[first, *rest.split()] for first, rest in parts if first] or [[""]]
    columns = len(rows[0]) - 1
    if not any("smiles" in word.lower() for word in rows[0]):
        ends = ([is_number(word) or word.lower() in BLANKS for word in row[:1:-1]] for row in rows)
        columns = 1 + min([*end, False].index(False) for end in ends)

    def cells(rest: str) -> list[str]:
        if "\t" in rest:
            return [rest[1:]]
        if (spare := len(words := rest.split()) - columns) >= 0:
            return [" ".join(words[: spare + 1]), *words[spare + 1 :]]
        with_blanks = rest[1:].rstrip().split(" ")  # RDKit writes nothing for a missing value
        return with_blanks if len(with_blanks) <= columns else words

    return "\n".join("\t".join([first, *cells(rest)]) for first, rest in parts)


def _parted(line: str) -> tuple[str, str]:
    _, first, rest = _FIRST.split(line, maxsplit=1)
    return first, rest
