"""Forms that a name takes of the words in its code: `validate` of `validator`, and plurals."""

from __future__ import annotations

import re

from heedful.naming.words import split_words
from heedful.source.reading.builder import SourceFeatureBuilder, derived
from heedful.source.reading.functions import Definition
from heedful.source.reading.tags import Role

_MOST = 2
_VERBS = """
    accept activate adapt add adjust allocate analyze append apply assign attach authenticate bind
    build cache calculate call cancel check clean clear clone close collect combine compare compile
    complete compress compute configure connect convert copy count create decode decrypt delete
    deserialize destroy detect disable disconnect dispatch dispose download draw emit enable encode
    encrypt escape evaluate execute expand export extract fetch fill filter find finish flush format
    generate group handle hash import initialize insert install invoke iterate join load lock log
    map mark match merge move normalize notify open parse prepare print process publish quote read
    receive register release remove render replace report resize resolve restore run sanitize save
    scan schedule search select send serialize sign skip sort split start stop store subscribe
    tokenize transform translate trim truncate update upload validate verify visit wait walk wrap
    write
"""
_COLLECTIONS = frozenset(
    "list vec vector array set collection enumerable iterable iterator sequence stream".split()  # noqa: SIM905
)


def _forms(verb: str) -> list[str]:
    """More than English has, since the false ones are never met."""
    stems = (verb.removesuffix("e"), verb + verb[-1], re.sub("y$", "i", verb))
    endings = ("ed", "ing", "er", "or", "ion", "ation", "cation", "al")
    return [stem + ending for stem in stems for ending in endings]


_VERB_OF = {form: verb for verb in _VERBS.split() for form in _forms(verb)}


def add_inflections(builder: SourceFeatureBuilder, function: Definition, source: bytes) -> None:
    verbs = dict.fromkeys(_VERB_OF[word] for word in builder.tags if word in _VERB_OF)
    for word in [*list(verbs)[:_MOST], *_plural_of_result(function, source)]:
        builder.hint(derived(word), Role.INFLECTED)


def _plural_of_result(function: Definition, source: bytes) -> list[str]:
    """`torrents`, if it returns `List<Torrent>` or `Torrent[]`."""
    types = [t for t in function.tokens[:24] if t.role == Role.RETURN_TYPE and t.text != "error"]
    words = [word for t in types if t.text != function.key for word in split_words(t.text)]
    if not words or len(noun := words[-1]) < 3 or noun in _COLLECTIONS:
        return []
    start, end = types[-1].offset, types[-1].offset + len(types[-1].text)
    is_array = source.startswith(b"[]", end) or source.endswith((b"[]", b"[]*"), 0, start)
    if not is_array and _COLLECTIONS.isdisjoint(words):
        return []
    return [re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|ch|sh)$", r"\1e", noun)) + "s"]
