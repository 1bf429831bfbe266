"""The groups of features that only some namers read. A model's config lists its own.

A group only adds bits and words, so it can be taken out of features that are already built.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import TypeAlias

from heedful.files.errors import HeedfulError
from heedful.naming.features import ROLES_START, Features
from heedful.source.reading import tags
from heedful.source.reading.builder import mark_plurals
from heedful.source.reading.tags import Mark, Role, role_mask


class Group(StrEnum):
    NEGATION = "negation"
    RESULTS = "results"
    INFLECTIONS = "inflections"
    # From the project's other files.
    CALLERS = "callers"
    SUPERTYPES = "supertypes"
    ALIKE = "alike"
    HABITS = "habits"


Groups: TypeAlias = Collection[str]

ALL_GROUPS: tuple[str, ...] = tuple(group.value for group in Group)
PROJECT_GROUPS = frozenset({Group.CALLERS, Group.SUPERTYPES, Group.ALIKE, Group.HABITS})


def _project_traits(*names: str) -> int:
    return sum(tags.PROJECT_TRAITS[name] for name in names)


_BITS: dict[str, tuple[int, int]] = {
    Group.NEGATION: (
        Mark.NEGATED | Mark.MEANS_TRUE | Mark.MEANS_FALSE,
        sum(tags.POLARITY_TRAITS.values()),
    ),
    Group.RESULTS: (role_mask(Role.RETURNED), sum(tags.RESULT_TRAITS.values())),
    Group.INFLECTIONS: (role_mask(Role.INFLECTED), 0),
    Group.CALLERS: (
        role_mask(Role.FAR_CALLER, Role.FAR_RESULT, Role.FAR_LINE) | Mark.IN_SEVERAL_FAR_CALLS,
        _project_traits("called", "called_widely", "tested"),
    ),
    Group.SUPERTYPES: (
        role_mask(Role.ANCESTOR, Role.DECLARED_DOC, Role.DECLARED_BESIDE)
        | Mark.DECLARED_WORD_1
        | Mark.DECLARED_WORD_2_4,
        _project_traits("declared", "inherited"),
    ),
    Group.ALIKE: (
        role_mask(Role.FAR_ALIKE_1, Role.FAR_ALIKE_2)
        | Mark.CALLED_BY_FAR_ALIKE
        | Mark.NOT_CALLED_BY_FAR_ALIKE,
        _project_traits("close"),
    ),
    Group.HABITS: (
        role_mask(Role.PROJECT_HABIT, Role.KIN_HABIT)
        | Mark.PROJECT_PREFIX
        | Mark.PROJECT_SUFFIX
        | Mark.PROJECT_WORD,
        _project_traits("habits") | sum(tags.VERB_TRAITS.values()),
    ),
}


def known(groups: object, path: str | os.PathLike[str] | None) -> tuple[str, ...]:
    """Those that a stored model or corpus lists."""
    if not isinstance(groups, list | tuple) or any(one not in ALL_GROUPS for one in groups):
        message = f"reads features that this version of heedful does not have: {groups!r}"
        raise HeedfulError(message, path)
    return tuple(groups)


def bits_of(groups: Iterable[str]) -> tuple[int, int]:
    """Their tags, and their traits."""
    bits = [_BITS[group] for group in set(groups)]
    return sum(tags for tags, _ in bits), sum(traits for _, traits in bits)


def without(features: Features, groups: Iterable[str]) -> Features:
    """What would have been read without these groups.

    It is exact if they are all that were read. Otherwise the rest might have had more room.
    """
    tag_bits, trait_bits = bits_of(groups)
    return restricted(features, ~(tag_bits | Mark.PLURAL_OF_ANOTHER | Mark.HAS_PLURAL), ~trait_bits)


def restricted(features: Features, tag_mask: int, trait_mask: int, link_mask: int = -1) -> Features:
    """With only these bits, and only the words that then still have a role."""
    words, triples = features.words, zip(*[iter(features.links)] * 3, strict=True)
    masked = ((word, features.tags_of(index) & tag_mask) for index, word in enumerate(words))
    kept = {word: bits for word, bits in masked if bits >> ROLES_START}
    mark_plurals(kept)
    links = {(words[first], words[second]): kind & link_mask for first, second, kind in triples}
    traits = int.from_bytes(features.traits, "little") & trait_mask
    return Features.pack(kept, links, traits, features.taken)
