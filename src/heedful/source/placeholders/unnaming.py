"""A file in which each placeholder is a label: it tells things apart, and has no words to copy."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import count

from heedful.source.placeholders.habits import DECLARED, PROSE, Placeholders
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.reading import nodes
from heedful.source.reading.functions import SourceFile
from heedful.source.reading.tags import Role
from heedful.source.reading.tokens import Token

_WORD = re.compile(r"\b[^\W\d]*\d\w*")  # in prose, only those with a digit can be told
Meanings = Iterator[tuple[Token, object]]  # each token, with what is equal for those of one thing


def unnamed(file: SourceFile, placeholders: Placeholders, start: int) -> SourceFile:
    """A piece's labels count on from its `start`, so that it shares none with another."""
    if not placeholders:
        return file
    found = [token for token in file.tokens if token.role not in PROSE and token in placeholders]
    meanings: Meanings = ((token, token.text) for token in found)
    if placeholders.kind is SourceKind.MINIFIED:
        meanings = _by_scope(file, found, placeholders)
    elif placeholders.kind is SourceKind.OBFUSCATED:
        meanings = _by_signature(file, found)
    fresh = (f"0_{number}" for number in count(start * len(file.source)))
    numbered: dict[object, str] = defaultdict(fresh.__next__)
    labels = {token.offset: numbered[meaning] for token, meaning in meanings}

    def in_prose(role: Role, word: re.Match[str]) -> str:
        return numbered[word[0]] if Token(word[0], 0, role, 0) in placeholders else word[0]

    def relabelled(tokens: list[Token]) -> list[Token]:
        return [
            Token(
                _WORD.sub(partial(in_prose, role), text) if role in PROSE else labels.get(at, text),
                at,
                role,
                zones,
            )
            for text, at, role, zones in tokens
        ]

    result = copy(file)
    result.tokens = relabelled(file.tokens)
    result.functions = [
        replace(
            function,
            key=labels.get(function.offset, function.key),
            tokens=relabelled(function.tokens),
            doc=relabelled(function.doc),
            scope=relabelled(function.scope),
            traits=function.traits | placeholders.kind.trait,
        )
        for function in file.functions
    ]
    return result


def _by_scope(file: SourceFile, found: list[Token], placeholders: Placeholders) -> Meanings:
    """A minifier uses the same few letters in every function. Blocks are not told apart."""
    names = {function.key for function in file.functions}
    offsets = {function.offset for function in file.functions}
    spans = sorted(file.function_spans(), reverse=True)
    # Each scope is its end, the names that it declares, and the scope around it.
    scope: _Scope = (len(file.source), set(), None)
    placed = []
    for token in found:
        if token.text not in names:
            yield token, token.text
        elif placeholders.is_property(token.offset):
            yield token, ("property", token.text)
        else:
            while spans and spans[-1][0] <= token.offset:
                start, end = spans.pop()
                scope = (end, set(), _open_at(scope, start))
            scope = _open_at(scope, token.offset)
            if token.role in DECLARED or token.offset in offsets:
                scope[1].add(token.text)
            placed.append((token, scope))
    for token, scope in placed:
        while token.text not in scope[1] and scope[2]:
            scope = scope[2]
        yield token, (id(scope), token.text)


_Scope = tuple[int, set[str], "_Scope | None"]


def _open_at(scope: _Scope, offset: int) -> _Scope:
    while scope[0] <= offset and scope[2]:
        scope = scope[2]
    return scope


def _by_signature(file: SourceFile, found: list[Token]) -> Meanings:
    """ProGuard calls a class, a field and many methods `a`. A call is followed if one fits it."""
    fitting = defaultdict(list)
    for function in file.functions:
        fitting[function.key, nodes.parameter_count(function.node)].append(function.offset)
    offsets = {function.offset for function in file.functions}
    for token in found:
        meaning: object = token.offset if token.offset in offsets else token.text
        if token.role == Role.CALLEE:
            name = file.root.descendant_for_byte_range(token.offset, token.offset + 1)
            if name and (call := name.parent) and (given := call.child_by_field_name("arguments")):
                receiver = call.child_by_field_name("object")
                signature = token.text, given.named_child_count
                if receiver and receiver.type != "this":
                    meaning = file.text_of(receiver)[-20:], signature
                else:
                    meaning = fitting[signature][0] if len(fitting[signature]) == 1 else signature
        yield token, meaning
