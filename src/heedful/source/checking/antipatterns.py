"""Names that promise one kind of result, on code that gives another. No model is needed.

These are among the linguistic antipatterns of Arnaoudova, Di Penta and Antoniol (2016).
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from heedful.naming.words import Words, split_words
from heedful.source.checking.contradiction import Contradiction
from heedful.source.reading import nodes
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.tags import KEYWORD_TRAITS, Role

PREDICATES = ("is", "has", "can", "should")
_GETTERS = ("get", "find", "fetch", "load", "read", "lookup", "parse", "create", "build")
_PREPOSITIONS = frozenset("by for from with in of at to on as".split())  # noqa: SIM905
_NOTHING = re.compile(r"void|None|\(\)|(Value)?Task")
# What only delays a result, or says that there may be none.
_WRAPPED = re.compile(
    r"(?:(?:Value)?Task|Promise|Optional)[<\[](.+)[>\]]|\((.+), error\)"
    r"|(.+) \| (?:None|undefined|null)"
)
_TEXT = re.compile(r"&?(std::)?([Ss]tring|str)")
_NUMBER = re.compile(r"int|long|float|double|number|[iuf](32|64|size)")
_MANY = re.compile(
    r"(?:\w+(?:::|\.))*(?:I?(?:ReadOnly)?(?:Array)?(?:List|Collection|Enumerable)|(?:Hash|I)?Set"
    r"|Array|Vec|vector|list|set|Sequence)[<\[](?P<a>[\w.:*]+)[>\]]|(?P<b>[\w.]+)\[\]|\[\](?P<c>[\w.*]+)"
)
# A sequence of these is one thing.
_MASS = re.compile(
    "u|array|byte|char|string|data|history|space|mapping|info|u?int|float|double|long|object"
)
_ASSERTS = re.compile(
    r"(?i)assert|expect|should|fail|panic|exit|abort|verify|require|check"
    r"|callback|^(cb|done|next)$"
)
_LITERALS = ("string", "template_string", "list", "array", "list_comprehension", "dictionary")
_UNTYPED = ("python", "javascript", "typescript")


def antipattern_of(function: Definition, file: SourceFile) -> Contradiction | None:
    first, *rest = split_words(function.key)
    if not rest or first not in (*PREDICATES, *_GETTERS):
        return None
    result = _Result(function, file)
    if first in PREDICATES:
        if result.is_nothing():
            return result.found(first, "nothing", "asks a question, but returns nothing", 0.7)
        if kind := result.other_than_truth():
            return result.found(first, kind, f"asks yes or no, but returns {kind}", 0.7)
        return None
    if first == "get" and result.is_nothing() and not result.takes_arguments():
        return result.found(first, "nothing", "is named as a getter, but returns nothing", 0.7)
    head = next((a for a, b in pairwise(rest) if b in _PREPOSITIONS), rest[-1])
    if _MASS.fullmatch(head) or (head.endswith("s") and result.element()[-1:] == (head,)):
        return None
    if result.element()[-1:] == (head,) and "all" not in rest:
        return result.found(head, with_an_s(head), f"names one {head}, but returns many", 0.55)
    if (
        re.fullmatch(r"[A-Z]\w+", result.type)
        and with_an_s(one := split_words(result.type)[-1]) == head
    ):
        return result.found(head, one, f"names many {head}, but returns one", 0.55)
    return None


def with_an_s(word: str) -> str:
    """The plural of a noun, or what a verb's subject does."""
    return re.sub("(?<![aeiou])y$", "ie", re.sub("(s|x|ch|sh)$", r"\1e", word)) + "s"


class _Result:
    """What a function gives back, by its declared type or else by its return statements."""

    def __init__(self, function: Definition, file: SourceFile) -> None:
        self._function, self._file, node = function, file, function.node
        self._body = node.child_by_field_name("body") or node
        fields = map(node.child_by_field_name, ("return_type", "returns", "result", "type"))
        self._declared = next(filter(None, fields), None)
        self.type = self._file.text_of(self._declared).lstrip(": ") if self._declared else ""
        if wrapped := _WRAPPED.fullmatch(self.type):
            self.type = wrapped[wrapped.lastindex or 0]
        if (declarator := node.child_by_field_name("declarator")) and self.type:
            self.type += "*" * (declarator.type != "function_declarator")

    def found(self, word: str, instead: str, claim: str, score: float) -> Contradiction:
        if shown := self._declared or next(self._returns(), None):
            code, line = (
                self._file.text_of(shown).lstrip(": "),
                self._file.line_of(shown.start_byte),
            )
            return Contradiction(word, instead, claim, score, code, line)
        return Contradiction(word, instead, claim, score)

    def is_nothing(self) -> bool:
        """A stub promises nothing yet, and an assertion or a callback answers in its own way."""
        function, language = self._function, self._file.language.name
        calls = [token.text for token in function.tokens if token.role == Role.CALLEE]
        is_idle = not calls and all(token.role != Role.ASSIGNED for token in function.tokens)
        if is_idle or function.traits & _STOPS or any(map(_ASSERTS.search, calls)):
            return False
        if self.type or language not in ("go", "rust", *_UNTYPED):
            return bool(_NOTHING.fullmatch(self.type))
        if not self._body.type.endswith("block") or function.node.type == "closure_expression":
            return False
        return not any(statement.named_child_count for statement in self._returns())

    def other_than_truth(self) -> str | None:
        is_c = self._file.language.name in ("c", "cpp")
        if _TEXT.fullmatch(self.type) or (_NUMBER.fullmatch(self.type) and not is_c):
            return "text" if _TEXT.fullmatch(self.type) else "a number"
        if self.element():
            return "a collection"
        if self.type == "error":
            return "an error"
        values = [value for statement in self._returns() for value in statement.named_children[:1]]
        if not self.type and values and all(one.type in _LITERALS for one in values):
            return "no truth value"
        return None

    def element(self) -> Words:
        """The words of its elements' type, if it is a collection."""
        found = _MANY.fullmatch(self.type)
        return split_words(found[found.lastgroup or 0]) if found else ()

    def takes_arguments(self) -> bool:
        """They may be where the result goes."""
        parameters = self._function.node.child_by_field_name("parameters")
        text = self._file.text_of(parameters) if parameters else ""
        is_only_self = re.fullmatch(r"\((&?(mut )?self|cls)\)", text)
        return nodes.parameter_count(self._function.node) > bool(is_only_self)

    def _returns(self) -> Iterator[Node]:
        waiting, nested = [self._body], self._file.language.functions
        while waiting:
            if (node := waiting.pop()).type == "return_statement":
                yield node
            elif node.type not in nested:
                waiting += node.named_children


_STOPS = sum(KEYWORD_TRAITS[keyword] for keyword in ("throw", "assert", "yield"))
