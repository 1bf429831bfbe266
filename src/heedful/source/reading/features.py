"""Gather what a reviewer would read about a function, all but its name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from heedful.naming.features import Features
from heedful.naming.words import split_words
from heedful.source.placeholders.hints import Hints
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.reading.builder import SourceFeatureBuilder, derived
from heedful.source.reading.docs import imperative, lead_of
from heedful.source.reading.functions import IGNORE_COMMENT, Definition, SourceFile
from heedful.source.reading.groups import Group, Groups, bits_of, restricted
from heedful.source.reading.inflections import add_inflections
from heedful.source.reading.neighbours import Neighbourhood
from heedful.source.reading.results import Results
from heedful.source.reading.surroundings import Project
from heedful.source.reading.tags import (
    FACT_TRAITS,
    OWN_TRAITS,
    Link,
    Mark,
    Role,
    measure_trait,
    role_mask,
)
from heedful.source.reading.tokens import Token, prose_runs

NO_OFFSET = -1
_DOC_WORDS, _FIRST_SENTENCE_WORDS = 24, 12
_CALLERS = 3
_DOC_POSITIONS = (Mark.DOC_WORD_1, *[Mark.DOC_WORD_2_3] * 2, *[Mark.DOC_WORD_4_7] * 4)
_OWN_TAGS = (
    role_mask(*(role for role in Role if role < Role.DOC), Role.RETURNED)
    | sum(mark for mark in Mark if mark < Mark.IN_NO_OTHER_BODY)
    | bits_of([Group.NEGATION])[0]
)
_OWN_LINKS = Link.CODE | Link.PROSE
_USE_TRAITS = {
    Mark.IN_CONDITION: FACT_TRAITS["used_in_condition"],
    Mark.IN_RETURN: FACT_TRAITS["used_in_return"],
    Mark.IN_ARGUMENT: FACT_TRAITS["used_in_argument"],
}


def builders_of(
    file: SourceFile,
    indexes: list[int],
    stem: str,
    kind: SourceKind,
    context: bool,
    groups: Groups,
    project: Project,
) -> Iterator[SourceFeatureBuilder]:
    """For these of the file's functions. Without `context`, of its signature and body alone."""
    neighbours = Neighbourhood(file) if context else None
    hints = Hints(neighbours) if neighbours and kind else None
    results = Results(file, groups)
    for index in indexes:
        function = file.functions[index]
        builder = _own_code(function, SourceFeatureBuilder(function.key))
        if neighbours is None:
            builder.traits |= FACT_TRAITS["no_context"]
            builder.trim()
            results.add(builder, function)
            yield builder
            continue
        compared = _add_context(builder, neighbours, index, stem)
        builder.trim()
        results.add(builder, function)
        if Group.INFLECTIONS in groups:
            add_inflections(builder, function, file.source)
        if not kind:  # such files are learned from and calibrated alone
            project.add(builder, function, file.line_of(function.offset))
        for word in builder.tags:
            builder.tags[word] |= neighbours.spread(index, word)
        for other, mark in compared:
            for word in neighbours.in_body(other, builder.tags, hidden=function.key):
                builder.tags[word] |= mark
        yield hints.added(builder, index) if hints else builder


def _add_context(
    builder: SourceFeatureBuilder, neighbours: Neighbourhood, index: int, stem: str
) -> list[tuple[int, int]]:
    _add_doc(builder, neighbours.functions[index])
    _add_owners(builder, neighbours, index)
    _add_callers(builder, neighbours, index)
    for run in prose_runs(stem, 4):
        builder.add(run[1], Role.FILE, NO_OFFSET)
    return _add_siblings(builder, neighbours, index)


def without_context(features: Features) -> Features:
    """Much what would have been read without context, from a function that was read with it."""
    own = restricted(features, _OWN_TAGS, OWN_TRAITS, _OWN_LINKS)
    traits = int.from_bytes(own.traits, "little") | FACT_TRAITS["no_context"]
    return own._replace(traits=traits.to_bytes(len(own.traits), "little"), taken=())


def named_features(function: Definition, file_stem: str) -> SourceFeatureBuilder:
    """The name, signature, body, owner and file, with nothing masked and no doc comment."""
    builder = SourceFeatureBuilder("")
    builder.add(function.key, Role.NAME, function.offset)
    _own_code(function, builder)
    for text, offset, role, _ in function.scope:
        builder.add(text, role, offset)
    for run in prose_runs(file_stem, 4):
        builder.add(run[1], Role.FILE, NO_OFFSET)
    builder.trim()
    return builder


def _own_code(function: Definition, builder: SourceFeatureBuilder) -> SourceFeatureBuilder:
    builder.traits = function.traits
    builder.add_code(function.tokens)
    for role in (Role.PARAMETER, Role.PARAMETER_TYPE):
        if first := next((token for token in function.tokens if token.role == role), None):
            builder.mark(first.text, Mark.FIRST_PARAMETER)
    # The last call that is not an argument to another often does the real work.
    for text, offset, role, zones in reversed(function.tokens):
        if role == Role.CALLEE and not zones & (Mark.IN_ARGUMENT | Mark.IN_THROW):
            builder.add(text, Role.LAST_CALLEE, offset)
            break
    return builder


def _add_doc(builder: SourceFeatureBuilder, function: Definition) -> None:
    if not function.doc:
        return
    builder.traits |= FACT_TRAITS["documented"]
    text = "\n".join(token.text for token in function.doc)
    tokens: list[Token] = []
    position, end, later = 0, 0, 0
    for run in prose_runs(lead_of(text), _DOC_WORDS):
        if tokens and re.search(r"\.\s", text[end : run.start()]):
            later = Mark.DOC_LATER_SENTENCE
        if later and len(tokens) >= _FIRST_SENTENCE_WORDS:
            break
        word, end, marks = run[1], run.end(), later
        if word != function.key:
            marks |= _DOC_POSITIONS[position] if position < len(_DOC_POSITIONS) else 0
            word = word if position else imperative(word)
            position += 1
        tokens.append(Token(word, function.doc[0].offset, Role.DOC, marks))
    builder.add_prose(tokens)


def _add_owners(builder: SourceFeatureBuilder, neighbours: Neighbourhood, index: int) -> None:
    function = neighbours.functions[index]
    for text, offset, role, _ in function.scope:
        builder.add(text, role, offset)
        builder.traits |= FACT_TRAITS["method"]
    if outer := neighbours.enclosing(function.offset, but=index):
        builder.add(outer.key, Role.OUTER_FUNCTION, outer.offset)
        builder.traits |= FACT_TRAITS["nested"]


def _add_callers(builder: SourceFeatureBuilder, neighbours: Neighbourhood, index: int) -> None:
    uses = neighbours.uses(index, 8)
    builder.traits |= measure_trait("uses", len(uses).bit_length())
    for position in uses[:_CALLERS]:
        use = neighbours.file.tokens[position]
        builder.traits |= FACT_TRAITS[
            "used_as_callee" if use.role == Role.CALLEE else "used_as_value"
        ]
        builder.traits |= sum(trait for zone, trait in _USE_TRAITS.items() if use.zones & zone)
        if caller := neighbours.enclosing(use.offset):
            builder.add(caller.key, Role.CALLER, caller.offset)
            builder.take(caller.key)
        for text, offset, role, _ in neighbours.line_around(position, 4):
            if role in (Role.STRING, Role.COMMENT):
                runs = prose_runs(text, 5) if not IGNORE_COMMENT.search(text) else []
                builder.add_prose(Token(run[1], offset, Role.CALL_TEXT, 0) for run in runs)
            elif offset < use.offset and role in (Role.LOCAL, Role.ASSIGNED, Role.KEY):
                builder.add(text, Role.CALL_RESULT, offset)
            elif offset != use.offset:
                builder.add(text, Role.CALL_LINE, offset)


def _add_siblings(
    builder: SourceFeatureBuilder, neighbours: Neighbourhood, index: int
) -> list[tuple[int, int]]:
    """Enter other functions' names. Returns those to compare bodies with, and the mark for each."""
    function = neighbours.functions[index]
    previous, following = neighbours.adjacent(index, -1), neighbours.adjacent(index, +1)
    alike = neighbours.alike(index, 3)
    first, second, third = [*(other for other, _ in alike), None, None, None][:3]

    compared = []
    for other, role, mark in (
        (first, Role.ALIKE_1, Mark.IN_BODY_OF_ALIKE_1),
        (second, Role.ALIKE_2, Mark.IN_BODY_OF_ALIKE_2),
        (third, Role.ALIKE_3, 0),
        (previous, Role.PREVIOUS, Mark.IN_BODY_OF_PREVIOUS),
        (following, Role.NEXT, Mark.IN_BODY_OF_NEXT),
    ):
        if other is not None:
            sibling = neighbours.functions[other]
            builder.add(sibling.key, role, sibling.offset)
            builder.take(sibling.key)
            compared += [(other, mark)] if mark else []
    for word in neighbours.habits(index, 3):
        builder.add(derived(word), Role.HABIT, NO_OFFSET)
    for text in neighbours.mentions[index]:
        if text in neighbours.by_name:
            builder.mark(text, Mark.IN_SIBLING_MENTIONED)
            builder.take(text)
    for other, mark in ((first, Mark.ANALOGOUS_1), (second, Mark.ANALOGOUS_2)):
        if other is not None:
            for text in _analogous(neighbours, index, other):
                builder.mark(text, mark)

    def is_outside(other: int | None) -> bool:
        return other is None or neighbours.functions[other].scope_offset != function.scope_offset

    facts = {
        "overloaded": len(neighbours.by_name[function.key]) > 1,
        "first_in_scope": is_outside(previous),
        "last_in_scope": is_outside(following),
        "previous_is_alike": first is not None and first == previous,
        "next_is_alike": first is not None and first == following,
    }
    builder.traits |= sum(FACT_TRAITS[fact] for fact, holds in facts.items() if holds)
    builder.traits |= measure_trait("siblings", len(neighbours.functions).bit_length())
    builder.traits |= measure_trait("alike", int(10 * alike[0][1]) if alike else 0)
    return compared


def _analogous(neighbours: Neighbourhood, index: int, other: int) -> list[str]:
    """Names that play the role here which, in the other function, gave that one its name.

    If `get_width` returns `self.width`, and this function returns `self.height`: `height`.
    """
    ours, theirs = neighbours.mentions[index], neighbours.mentions[other]
    hidden, their_name = neighbours.functions[index].key, neighbours.functions[other].key
    their_words = set(split_words(their_name))
    telling = 0
    for text, roles in theirs.items():
        if text not in ours and text != hidden and not their_words.isdisjoint(split_words(text)):
            telling |= roles
    return [text for text, roles in ours.items() if roles & telling and text not in theirs]
