"""Instructions as tokens, which tell a `free` from a `compare` from a `hash`.

Stored models have these spellings in their vocabularies.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Step

_FIRST, _LAST = 40, 8
# Compilers differ most in how they move values between registers and to the stack.
_SHUFFLING = frozenset({ir.PADDING, ir.COPY, ir.PUSH, ir.POP})
_MOVES = {ir.LOAD: "load", ir.STORE: "store", ir.NUMBER: "set"}


def operations(steps: Sequence[Step]) -> str:
    """Such as `<load:8> <cmp:0> <je>`: an operation, with its constant or its field."""
    ends = (*steps[:_FIRST], *steps[_FIRST:][-_LAST:])
    return " ".join(
        _token(step.kind, step.mnemonic, step.constant, step.field)
        for step in ends
        if step.kind not in _SHUFFLING and step.mnemonic not in ("", ir.LANDING)
    )


def is_operation(word: str) -> bool:
    return word.startswith("<")


@lru_cache(maxsize=1 << 12)
def _token(kind: int, mnemonic: str, constant: int | None, field: int | None) -> str:
    name = _MOVES.get(kind, mnemonic) if mnemonic == "mov" else mnemonic
    if constant is not None:
        size = "byte" if 0 < constant < 128 else "small" if abs(constant) < 1 << 16 else "large"
        return f"<{name}:{constant if -1 <= constant <= 1 else size}>"
    if field is not None:
        return f"<{name}@{field if field in (0, 4, 8, 16, 24) else 'far'}>"
    return f"<{name}>"
