"""The classes in a column of labels, however people spelled them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from heedful.files.numbers import BLANKS

_BLANKS = BLANKS | {"-", "?", "nd", "n.d.", "n.d", "n/d", "n.a.", "notdetermined", "nottested"}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_JOINT = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])|(?<=[^\W\d_]{2})\.$")  # non toxic; toxic.
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")


def classes_of(labels: Iterable[str], known: Collection[str] = ()) -> dict[str, str | None]:
    """Each label's class, or None for a blank such as ND. Give the whole column.

    A class goes by its commonest spelling, or by the one that a model has `known`.
    """
    counts = Counter(labels)
    keys: dict[str, str | bool] = {label: _folded(label) for label in (*known, *counts)}
    spelled = set(map(str, keys.values()))
    blanks = _blanks_among(spelled) - set(map(_folded, known))
    truths = dict(_TRUTHS)
    for yes, no in ("tf", "yn"):  # T beside N may be a tumour and normal tissue
        if {yes, no} <= spelled:
            truths |= {yes: True, no: False}
    if spelled - blanks <= truths.keys():
        keys = {label: truths.get(str(key), key) for label, key in keys.items()}
    names = {keys[label]: label for label in known}
    for label, _ in counts.most_common():
        names.setdefault(keys[label], " ".join(unicodedata.normalize("NFC", label).split()))
    return {
        label: label if label in known else None if keys[label] in blanks else names[keys[label]]
        for label in counts
    }


def _folded(label: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).replace("\u2212", "-")
    return whole[1] if (whole := _WHOLE.fullmatch(plain)) else _JOINT.sub("", plain)


def _blanks_among(spelled: set[str]) -> set[str]:
    """A dash is a class beside a plus, and so is NA beside EU and AS."""
    others = spelled - _BLANKS
    codes = [one for one in others if len(one) == 2 and one.isalpha()]
    classes = {"na", "nd"} if 2 * len(codes) > len(others) else set()
    return _BLANKS - classes - ({"-"} if "+" in others else set())
