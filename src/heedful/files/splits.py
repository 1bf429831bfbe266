"""The column that says which rows train, validate and test. It is known by its values."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping

from heedful.files.labels import classes_of
from heedful.files.numbers import BLANKS

SPLITS = ("train", "validation", "test")
USUAL_NAMES = ("split", "set", "subset", "partition")
_SPELLINGS = {
    "train": r"train(ing)?|trn|tr|train ?val(id)?|calibration|modell?ing",
    "validation": r"(internal )?(val|valid|validation|validate)|va|dev|development|tuning",
    "test": r"((external|internal|blind|independent) )?test(ing)?|test scaffolds|tst|te|ts"
    r"|ext|external( validation)?|(hold|held) ?out|eval|evaluation",
}
_PATTERNS = {
    part: re.compile(f"({words})( ?(set|data))?( ?[0-9]+)?") for part, words in _SPELLINGS.items()
}
_FLAG = re.compile(r"(?:is|in|(?=.* mask)) ?(train|test)(?:ing)?(?: set| mask)?")
_YES, _NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")


def split_named(name: object) -> str | None:
    """One of SPLITS, None for a blank, or else the name as it is."""
    if name is None or (text := str(name).strip().lower()) in BLANKS:
        return None
    words = _words(text)
    return next((part for part, known in _PATTERNS.items() if known.fullmatch(words)), text)


def find_split(columns: Mapping[str, Iterable[str]]) -> tuple[str, list[str | None]] | None:
    """The name of the column that gives a split, and what `split_named` makes of each cell.

    Leave out the columns that are known to be something else, such as the labels.
    """
    found = {name: parts for name, cells in columns.items() if (parts := _parts(name, list(cells)))}
    if not found:
        return None
    name = min(found, key=lambda name: (name.lower() != "split", name.lower() not in USUAL_NAMES))
    if len(found) > 1:
        message = "warning: %d columns give a split, and %a is used"
        logging.getLogger("heedful").warning(message, len(found), name)
    return name, found[name]


def _parts(name: str, cells: list[str]) -> list[str | None] | None:
    counts = Counter(cells)
    if len(counts) > 100:
        return None
    parts = {cell: split_named(cell) for cell in counts}
    if flag := _FLAG.fullmatch(_words(name.lower())):  # is_test, of ones and zeros
        sides = ("train", "test") if flag[1] == "train" else ("test", "train")
        meanings = dict.fromkeys(_YES, sides[0]) | dict.fromkeys(_NO, sides[1])
        parts = {
            cell: one and meanings.get(one.lower(), one) for cell, one in classes_of(cells).items()
        }
    known = set(parts.values()).intersection(SPLITS)
    if name.strip().lower() in USUAL_NAMES:
        is_split = bool(known)
    else:  # a column of vehicles has "train" too, and one of servers has "dev" and "test"
        share = sum(n if parts[cell] in SPLITS else -n for cell, n in counts.items() if parts[cell])
        is_marked = known == {"test"} and set(map(str.lower, counts)) == {"test", ""}
        is_split = is_marked or ("train" in known and len(known) > 1 and share > 0)
    return [parts[cell] for cell in cells] if is_split else None


def _words(text: str) -> str:
    return " ".join(re.split(r"[\s_-]+", text)).strip()
