"""A function of one statement about one flag says whether its name is right, without a model."""

from __future__ import annotations

import re
from typing import NamedTuple

from heedful.naming.words import Words, split_words
from heedful.source.checking.antipatterns import PREDICATES
from heedful.source.checking.opposites import NEGATIONS, is_verb, sides_of
from heedful.source.reading import nodes
from heedful.source.reading.functions import Definition, SourceFile

_FILLER = frozenset({*PREDICATES, "get", "set", "mark", "m", "b", "flag", "was"})
_PART = r"[\w$#]+(?:\([\w$., ]*\))?"
_VALUE = rf"{_PART}(?:(?:\??\.|->|::){_PART})*"
_STATEMENT = re.compile(
    rf"(?:return |=> ?)?\(?(?P<not>!+|not )?\(?(?P<left>{_VALUE})"
    rf"(?: ?(?P<operator>[=!]==?|is not|is|>|=) ?(?P<right>{_VALUE}))?\)*;?"
)
_NOTHING = frozenset("0 false False FALSE null NULL nullptr nil None undefined".split())  # noqa: SIM905
_TRUE = frozenset({"true", "True", "TRUE"})
_NO_VALUE = {("null",), ("none",), ("nil",), ("empty",), ("zero",), ("undefined",)}


class Polarity(NamedTuple):
    agrees: bool
    word: str
    instead: str
    code: str
    line: int


def polarity_of(function: Definition, file: SourceFile) -> Polarity | None:
    """None unless the statement tests or sets the very thing that the name speaks of."""
    body = function.node.child_by_field_name("body")
    statements = (
        [one for one in nodes.statements_of(body) if not nodes.is_docstring(one)] if body else []
    )
    if len(statements) != 1 or statements[0].end_byte - statements[0].start_byte > 120:
        return None
    (statement,) = statements
    code = file.text_of(statement)
    if not (parts := _STATEMENT.fullmatch(code)):
        return None
    name = split_words(function.key)
    topic = tuple(word for word in name if word not in _FILLER and word not in NEGATIONS)
    if (found := _statement_sign(parts, name, topic)) is None:
        return None
    sign, word, instead = found
    if negation := next((word for word in name if word in NEGATIONS), None):
        sign, word, instead = -sign, negation, " ".join(topic)
    return Polarity(sign > 0, word, instead, code.rstrip(";"), file.line_of(statement.start_byte))


def _statement_sign(parts: re.Match[str], name: Words, topic: Words) -> tuple[int, str, str] | None:
    """1 if the statement affirms the topic, or else -1; and the words that then clash."""
    operator, right = parts["operator"], parts["right"] or ""
    sign = (-1) ** (1 if parts["not"] == "not " else len(parts["not"] or ""))
    sign *= -1 if operator in ("!=", "!==", "is not", ">") else 1
    # Only a question is about a flag when it returns a plain value, and it never assigns one.
    is_question, is_plain_value = name[0] in PREDICATES, not operator and not parts["not"]
    if not topic or (operator == "=" if is_question else is_plain_value):
        return None
    telling = topic[0] if is_verb(topic[0]) else topic[-1]
    denied = telling, f"not {telling}"
    is_about_size = _words(parts["left"]) in (("size",), ("length",), ("len",), ("count",))
    if right in _NOTHING and operator != "=" and topic in _NO_VALUE:
        is_plain = is_about_size if topic == ("empty",) else right not in ("0", "false", "False")
        return (sign, *denied) if is_plain else None
    # Zero is success to C's calls, and a beginning to a counter.
    if right == "0" and (operator == "=" or parts["left"].endswith(")")):
        return None
    if right in _NOTHING or right in _TRUE or not operator:
        sign, subject = sign * (-1 if right in _NOTHING else 1), _words(parts["left"])
    elif operator in ("=", ">"):
        return None
    else:
        subject = _words(right)[-len(topic) :]
    if len(subject) != len(topic):
        return None
    differing = [pair for pair in zip(topic, subject, strict=True) if not _is_form_of(*pair)]
    if not differing:
        return sign, *denied
    (word, other), *more = differing
    sides = sides_of(word, subject)
    # To have a parent is to be a child, and what has a value has a key.
    is_about_presence = name[0] == "has" or (right in _NOTHING and right.lower() != "false")
    if (
        more
        or is_about_presence
        or not sides
        or not any(_is_form_of(one, other) for one in sides.opposites)
    ):
        return None
    return -sign, word, other


def _words(value: str) -> Words:
    last = re.split(r"\.|->|::", re.sub(r"\(.*?\)", "", value))[-1]
    return tuple(word for word in split_words(last) if word not in _FILLER)


def _is_form_of(word: str, other: str) -> bool:
    return other in (word, f"{word}d", f"{word}ed")
