"""What stands in for names that are gone: an alias, and the words of the functions around."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache, partial

from heedful.naming.features import MAX_WORDS
from heedful.source.reading.builder import SourceFeatureBuilder
from heedful.source.reading.neighbours import Neighbourhood
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import is_label

_TELLING = (Role.CALLEE, Role.STRING, Role.MEMBER, Role.ASSIGNED, Role.KEY, Role.CONSTRUCTED)
_CALLEES, _CALLERS, _REACH = 3, 3, 3
_OF_A_FUNCTION, _OF_NEIGHBOURS = 5, 8
# `export{a as parse}`; and `{parse:a}`, `{parse:()=>a}` or `exports.parse=a`.
_EXPORTED = re.compile(rb"[\w$]+ as (\w+)")
_STORED = re.compile(rb"(?:[{,]\s*(\w+): ?(?:\(\) ?=> ?)?|\.(\w+) ?= ?)$")
_WHOLE_VALUE = re.compile(rb"[\w$]+\s*[,;})]")


class Hints:
    def __init__(self, neighbours: Neighbourhood) -> None:
        self._neighbours, self._functions = neighbours, neighbours.functions
        self._telling = cache(partial(_first_words, neighbours))  # no cycle to keep a tree alive

    def added(self, builder: SourceFeatureBuilder, index: int) -> SourceFeatureBuilder:
        neighbours, file = self._neighbours, self._neighbours.file
        uses = [file.offsets[position] for position in neighbours.uses(index, 8)]
        if is_label(self._functions[index].key):
            for offset in uses:
                if alias := _alias_at(file.source, offset):
                    builder.add(alias, Role.NAME, offset)
            builder.trim()

        callees = [t for t in neighbours.mentions[index] if is_label(t) and t in neighbours.by_name]
        borrowed = [
            (text, Role.IN_CALLEE, offset)
            for label in callees[:_CALLEES]
            for text, offset in self._telling(label).items()
        ]
        callers = filter(None, map(neighbours.enclosing, uses[:_CALLERS]))
        around = [*callers, *self._functions[max(0, index - _REACH) : index + _REACH + 1]]
        labels = [f.key for f in around if is_label(f.key) and f.key != self._functions[index].key]
        offsets = {text: at for label in labels for text, at in self._telling(label).items()}
        counts = Counter(text for label in labels for text in self._telling(label))
        borrowed += [
            (text, Role.IN_NEIGHBOUR, offsets[text])
            for text, _ in counts.most_common(_OF_NEIGHBOURS)
        ]
        for entry in borrowed:
            if len(builder.tags) < MAX_WORDS:
                builder.add(*entry)
        return builder


def _first_words(neighbours: Neighbourhood, label: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for text, offset, role, _ in neighbours.functions[neighbours.by_name[label][0]].tokens:
        if role in _TELLING and len(text) > 3 and not is_label(text):
            found.setdefault(text, offset)
            if len(found) == _OF_A_FUNCTION:
                break
    return found


def _alias_at(source: bytes, offset: int) -> str | None:
    """The name under which the function mentioned here is exported or stored."""
    found = _EXPORTED.match(source, offset)
    if not found and _WHOLE_VALUE.match(source, offset):
        found = _STORED.search(source, max(0, offset - 60), offset)
    alias = found[found.lastindex or 0].decode() if found else ""
    return alias if len(alias) > 2 and alias not in ("default", "exports") else None
