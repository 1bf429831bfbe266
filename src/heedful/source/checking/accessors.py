"""A function that only reads or only writes a field leaves no doubt about what it does."""

from __future__ import annotations

import re

from heedful.naming.words import Words, split_words
from heedful.source.checking.contradiction import Contradiction
from heedful.source.reading import nodes
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.tags import Role

_PREFIXES = ("get", "set", "is", "has", "m", "with")
_NEVER_ONLY_SETS = ("get", "find", "fetch", "delete", "remove", "destroy", "erase")
_NEVER_ONLY_GETS = ("set", "delete", "remove", "destroy", "erase")
_FIELD = r"(?P<field>(?:\w+(?:\.|->))?[#\w]+)"
_SETS, _GETS = re.compile(rf"{_FIELD} ?= ?(?P<value>\w+);?"), re.compile(rf"return {_FIELD};?")


def matches_its_field(function: Definition) -> bool:
    """It is named for its field, and reads or writes as its verb says."""
    name = split_words(function.key)
    roles = {token.role for token in function.tokens}
    if not function.is_accessor or (name[0] in ("set", "with")) != (Role.ASSIGNED in roles):
        return False
    fields = (t.text for t in function.tokens if t.role in (Role.VALUE, Role.MEMBER, Role.ASSIGNED))
    return _topic(name) in (_topic(split_words(field)) for field in fields)


def misnamed_accessor(function: Definition, file: SourceFile) -> Contradiction | None:
    verb, body = split_words(function.key)[0], function.node.child_by_field_name("body")
    if not function.is_accessor or body is None:
        return None
    statement = nodes.statements_of(body)[-1]
    code, line = file.text_of(statement), file.line_of(statement.start_byte)
    parameters = {token.text for token in function.tokens if token.role == Role.PARAMETER}
    if verb in _NEVER_ONLY_SETS and (found := _SETS.fullmatch(code)):
        instead = "set" if found["value"] in parameters else None
    elif verb in _NEVER_ONLY_GETS and (found := _GETS.fullmatch(code)):
        is_its_own = split_words(found["field"])[-1:] == split_words(function.key)[-1:]
        instead = "get" if is_its_own and parameters <= {"self", "cls"} else None
    else:
        return None
    if instead is None or verb in split_words(found["field"]):
        return None
    return Contradiction(verb, instead, f"only {instead}s a field", 0.9, code.rstrip(";"), line)


def _topic(words: Words) -> Words:
    return words[1:] if words and words[0] in _PREFIXES else words
