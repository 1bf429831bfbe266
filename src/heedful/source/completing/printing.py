"""Actions back to code, spaced as people write it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heedful.source.completing.actions import FIRST, KIND, Frame, Mode, replay
from heedful.source.completing.outline import FIELD
from heedful.source.completing.syntax import SYNTAXES, Syntax

_INFIX = re.compile(
    r"binary|assignment|ternary|conditional_expression|comparison|boolean_operator|named_expression"
    r"|lambda_expression|(union|intersection)_type|or_pattern"
)
_ALWAYS_INFIX = frozenset({"=", "=>", ":=", "??"})
_TIGHT = re.compile("keyword_argument|default_parameter|slice")
_OPENERS, _CLOSERS, _JOINERS = frozenset("(["), frozenset(")],;"), (".", "::", "?.")
# Side by side, two of these could be read as one operator.
_CLINGING = frozenset("+-&|*/<")
_VALUES = ("this", "base", "sizeof")  # keywords that a bracket or a dot follows closely


class _Piece(NamedTuple):
    text: str
    space_before: bool = False
    space_after: bool = False


def code_of(actions: Iterable[str], language: str) -> str:
    code, last = [], _Piece("")
    for piece in _pieces(actions, SYNTAXES[language]):
        code.append(" " * _is_spaced(last, piece) + piece.text)
        last = piece
    return "".join(code)


def _pieces(actions: Iterable[str], syntax: Syntax) -> Iterator[_Piece]:
    for before, action, after in replay(actions):
        owner = before.frames[-1]
        if before.mode == Mode.NODE:
            edge, _, kind = action.partition(KIND)
            tokens = edge.partition(FIELD)[0].split()
            if owner.children and tokens[:1] not in ([";"], [","], [":"], ["{"]):
                yield from [_Piece("\n")] * (owner.kind in syntax.lines.split())
            for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
                yield _spaced(token, following, owner, not kind, syntax)
        elif not after.spelled:
            yield _Piece(after.leaves[-1].text)


def _spaced(token: str, following: str, owner: Frame, closes: bool, syntax: Syntax) -> _Piece:
    is_between = owner.last_edge != FIRST and not closes
    if token[0].isalpha():
        is_keyword = (owner.children > 0 or not closes) and token not in _VALUES
        return _Piece(token, owner.children > 0, is_keyword and following not in _OPENERS)
    if token in ("{", "}"):
        return _Piece(token, syntax.pads_braces, syntax.pads_braces)
    if token in _OPENERS or token in _CLOSERS:
        is_cast = token == ")" and syntax.pads_casts and owner.kind == "cast_expression"
        return _Piece(token, False, token in ",;" or is_cast)
    if _TIGHT.match(owner.kind):
        return _Piece(token)
    is_infix = token in _ALWAYS_INFIX or (is_between and bool(_INFIX.search(owner.kind)))
    return _Piece(token, is_infix, is_infix or token == ":")


def _is_spaced(left: _Piece, right: _Piece) -> bool:
    if not left.text.strip() or not right.text.strip():
        return False
    last, first = left.text[-1], right.text[0]
    if (_is_wordy(last) and _is_wordy(first)) or (last in _CLINGING and first in _CLINGING):
        return True
    if right.text in _CLOSERS or left.text in _OPENERS or (left.text, right.text) == ("{", "}"):
        return False
    if right.text == ":" and not right.space_before:
        return False
    if left.text in _JOINERS or (right.text in _JOINERS and left.text == "}"):
        return False
    return left.space_after or right.space_before


def _is_wordy(character: str) -> bool:
    return character.isalnum() or character in "_$@#\"'" or not character.isascii()
