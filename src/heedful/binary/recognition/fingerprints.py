"""A function as a set of features that tend to survive another compiler or other flags.

Stored memories depend on these hashes: changing one needs a new model format.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from zlib import crc32

from heedful.binary.analysis.values import NUMBER
from heedful.binary.demangling import MANGLED
from heedful.binary.labels import label, parts_of
from heedful.binary.program import Program, Routine

KIND_SHIFT = 24
# For each kind of feature: its weight, and how many of them one function keeps.
KINDS = {
    "string": (1.2, 10),
    "call": (1.0, 16),
    "argument": (0.7, 4),
    "constant": (0.7, 12),
    "field": (0.5, 10),
    "mnemonic": (0.5, 8),
    "content": (0.8, 3),
    "shape": (0.8, 1),
    "outline": (0.5, 2),
    "caller": (0.6, 3),
    "idiom": (0.4, 8),
}
# What a function's source has; what its relations are called; and what its compiler made of it.
GROUPS = (
    ("string", "constant", "field", "content"),
    ("call", "argument", "caller"),
    ("mnemonic", "shape", "outline", "idiom"),
)
_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}
_EVERYWHERE = frozenset(
    """mov lea push pop call ret jmp je jne test cmp add sub xor and endbr64 leave movzx movsxd
    ja jae jb jbe jg jge jl jle js jns""".split()  # noqa: SIM905
)
_LAST_WORD = re.compile(r"^operator\b|\w+")
_DECORATIONS = re.compile(r"^_*(isoc99_|isoc23_|libc_|IO_(new_)?|rpl_)?|(_chk|_unlocked|64)+$")


@lru_cache(maxsize=1 << 14)
def plain_api(name: str) -> str:
    """`__printf_chk` and `fopen64` are what compilers make of `printf` and `fopen`.

    Of a qualified name, only the last part counts.
    """
    if (found := label(name)) is None:
        return name
    last = _LAST_WORD.search(parts_of(found)[-1])
    own = name if last is None or name.startswith(("-[", "+[")) else last[0]
    return own if MANGLED.match(name) else _DECORATIONS.sub("", own) or own


def callers_of(program: Program) -> dict[int, list[int]]:
    """By address: the other functions that call it or take its address."""
    callers = defaultdict(list)
    for routine in program.routines:
        callees = (site.callee for site in routine.calls)
        for callee in dict.fromkeys([*callees, *routine.references]):
            if isinstance(callee, int) and callee != routine.address:
                callers[callee].append(routine.address)
    return callers


def own_features(routine: Routine) -> list[int]:
    """Those that need no other function's name."""
    outline = (routine.instructions.bit_length(), min(len(routine.calls), 9), routine.has_loop)
    counts = (routine.blocks, len(routine.calls), len(routine.references))
    return [
        *_hashed("string", routine.strings),
        *_hashed("constant", (c for c in routine.constants if not 0 <= c <= 1)),
        *_hashed("field", routine.fields),
        *_hashed("mnemonic", (m for m in routine.mnemonics if m not in _EVERYWHERE)),
        *_hashed("idiom", routine.idioms),
        *_hashed("content", routine.contents),
        *_hashed("shape", [routine.shape]),
        *_hashed("outline", [outline, counts]),
    ]


def relation_features(
    routine: Routine, callers: Iterable[int], names: Mapping[int, str]
) -> list[int]:
    """A callee with a known name counts as an import does, so static and dynamic builds agree."""
    called, arguments = list(routine.imported_data), []
    for _, callee, values, *_ in routine.calls:
        name = names.get(callee) if isinstance(callee, int) else callee
        if name and callee != routine.address:
            called.append(name)
            arguments += [(plain_api(name), v.content) for v in values if v.origin == NUMBER]
    called += [names[at] for at in routine.references if at in names and at != routine.address]
    return [
        *_hashed("call", map(plain_api, called)),
        *_hashed("argument", arguments),
        *_hashed("caller", (plain_api(names[at]) for at in callers if at in names)),
    ]


@lru_cache(maxsize=1 << 16)
def call_feature(name: str) -> int:
    """That which its callers have."""
    return _hashed("call", [plain_api(name)])[0]


def _hashed(kind: str, values: Iterable[object]) -> list[int]:
    """Keeping the smallest hashes makes two similar functions keep the same ones."""
    hashes = sorted({crc32(repr(value).encode()) >> (32 - KIND_SHIFT) for value in values})
    return [_NUMBERS[kind] << KIND_SHIFT | value for value in hashes[: KINDS[kind][1]]]
