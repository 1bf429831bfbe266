"""What a project's other files say about one file's functions, and the features made of that.

It travels with the file as bytes, to a worker or into the cache's key. So it holds nothing that
changes without changing a feature, such as another file's line numbers or an exact count.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache

import msgspec

from heedful.naming.words import split_words
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.placeholders.shapes import looks_made_up
from heedful.source.reading.builder import SourceFeatureBuilder, derived
from heedful.source.reading.docs import imperative, lead_of
from heedful.source.reading.functions import Definition
from heedful.source.reading.tags import PROJECT_TRAITS, VERB_TRAITS, Mark, Role
from heedful.source.reading.tokens import prose_runs

_DOC_WORDS = 10
_DOC_POSITIONS = (Mark.DECLARED_WORD_1, *[Mark.DECLARED_WORD_2_4] * 3, *[0] * _DOC_WORDS)
_SHORT_WORDS = frozenset("as at by id if in is no of on to up".split())  # noqa: SIM905
_RESULT = re.compile(
    r"(\w+)(?:, (?:err|ok|_))?(?:: [\w.<>\[\]]+)? ?(?::?=|:) ?(?:await )?[\w.:>-]*$"
)
_TEST = re.compile(r"\W*(?:else )?(?:if|elif|while|assert)\b")
_WORD = re.compile(r"\w+")


class FarCall(msgspec.Struct, array_like=True):
    caller: str
    before: str  # the line, up to the function's name
    after: str


class Surroundings(msgspec.Struct, array_like=True):
    """Of one function."""

    name: str
    calls: list[FarCall] = []
    is_called_widely: bool = False
    ancestors: list[str] = []  # those that its own file may not name
    declared: str = ""  # "declared" in a header, or "inherited" from a supertype
    doc: str = ""  # of that declaration
    beside: list[str] = []  # the names before and after that declaration
    alike: list[str] = []  # functions that make the same rare calls
    alike_calls: list[str] = []  # of the first of them
    is_close: bool = False


class Habits(msgspec.Struct, array_like=True):
    """The words that are common in the names of the other files."""

    prefixes: list[str]
    suffixes: list[str]
    words: list[str]
    in_project: list[str]  # the very commonest
    in_folder: list[str]


class ProjectView(msgspec.Struct, array_like=True):
    functions: dict[int, Surroundings] = {}  # by the line of the name
    habits: Habits | None = None

    def packed(self) -> bytes:
        return msgspec.msgpack.encode(self)


class Project:
    """Enters a `ProjectView` in the builders of its file's functions."""

    def __init__(self, packed: bytes = b"") -> None:
        view = msgspec.msgpack.decode(packed, type=ProjectView) if packed else ProjectView()
        self._functions, self._habits = view.functions, view.habits
        self._marks: dict[str, int] = Counter()
        if habits := view.habits:
            for words, mark in (
                (habits.prefixes, Mark.PROJECT_PREFIX),
                (habits.suffixes, Mark.PROJECT_SUFFIX),
                (habits.words, Mark.PROJECT_WORD),
            ):
                for word in words:
                    self._marks[word] |= mark
            verbs = sum(VERB_TRAITS.get(word, 0) for word in habits.prefixes)
            self._traits = PROJECT_TRAITS["habits"] | verbs

    def add(self, builder: SourceFeatureBuilder, function: Definition, line: int) -> None:
        """The most telling first, since there is room for only a few new words."""
        # The habits leave out the names that the first pass saw in this file, and no others.
        if (found := self._functions.get(line)) is None or found.name != function.key:
            return
        if not function.doc:
            _add_doc(builder, found.doc, function.key)
        _add_alike(builder, found, function)
        _add_calls(builder, found)
        builder.traits |= PROJECT_TRAITS.get(found.declared, 0)
        for names, role in ((found.beside, Role.DECLARED_BESIDE), (found.ancestors, Role.ANCESTOR)):
            for name in filter(is_meant, names):
                builder.hint(name, role)
        if habits := self._habits:
            builder.traits |= self._traits
            for words, role in (
                (habits.in_folder, Role.KIN_HABIT),
                (habits.in_project, Role.PROJECT_HABIT),
            ):
                for word in words:
                    builder.hint(derived(word), role)
            for word in self._marks.keys() & builder.tags.keys():
                builder.tags[word] |= self._marks[word]


@lru_cache(maxsize=1 << 13)
def is_meant(name: str) -> bool:
    """Whether it is no placeholder in any kind of file. The first pass does not learn the kinds."""
    return name in _SHORT_WORDS or not any(looks_made_up(name, kind) for kind in SourceKind)


def _add_doc(builder: SourceFeatureBuilder, doc: str, name: str) -> None:
    sentence = re.split(r"\.\s", lead_of(doc), maxsplit=1)[0] if doc else ""
    words = [run[1] for run in prose_runs(sentence, _DOC_WORDS) if run[1] != name]
    previous = ""
    for word, marks in zip(filter(is_meant, words), _DOC_POSITIONS, strict=False):
        said = imperative(word) if marks == Mark.DECLARED_WORD_1 else word
        previous = builder.hint(said, Role.DECLARED_DOC, marks, after=previous) or previous


def _add_alike(builder: SourceFeatureBuilder, found: Surroundings, function: Definition) -> None:
    for name, role in zip(found.alike, (Role.FAR_ALIKE_1, Role.FAR_ALIKE_2), strict=False):
        if is_meant(name):
            builder.hint(name, role)
    if found.alike:
        builder.traits |= PROJECT_TRAITS["close"] * found.is_close
        ours = {token.text for token in function.tokens if token.role == Role.CALLEE}
        for name in found.alike_calls:
            builder.mark(name, Mark.CALLED_BY_FAR_ALIKE)
        for name in ours.difference(found.alike_calls):
            builder.mark(name, Mark.NOT_CALLED_BY_FAR_ALIKE)


def _add_calls(builder: SourceFeatureBuilder, found: Surroundings) -> None:
    builder.traits |= PROJECT_TRAITS["called"] * bool(found.calls)
    builder.traits |= PROJECT_TRAITS["called_widely"] * found.is_called_widely
    seen = Counter[str]()
    for call in found.calls:
        builder.traits |= PROJECT_TRAITS["tested"] * bool(_TEST.match(call.before))
        result = _RESULT.search(call.before)
        names = [(result[1], Role.FAR_RESULT)] if result else []
        names += [(call.caller, Role.FAR_CALLER if call is found.calls[0] else Role.FAR_LINE)]
        names += [(name, Role.FAR_LINE) for name in _WORD.findall(call.after)[:2]]
        names = [(name, role) for name, role in names if name != found.name and is_meant(name)]
        for name, role in names:
            builder.hint(name, role)
        seen.update({word for name, _ in names for word in split_words(name)})
    for word, times in seen.items():
        if times > 1:
            builder.mark(derived(word), Mark.IN_SEVERAL_FAR_CALLS)
