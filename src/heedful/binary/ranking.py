"""One list of suggestions from three sources: the decoder, the memory and the facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from heedful.binary.analysis.operations import is_operation
from heedful.binary.answers import DECODED, OWN_WORDS, RECOGNISED, RESEMBLES, Guess
from heedful.binary.builder import OWN_ROLES, BinaryFeatureBuilder, BinaryRole
from heedful.binary.earning import DECODER, STRING, SURE, UNSURE
from heedful.binary.facts import assertions, system_calls
from heedful.binary.facts.fact import Fact
from heedful.binary.labels import STARTUP, parts_of, words_of
from heedful.binary.recognition.recogniser import TRUSTED
from heedful.naming.confidence import LEAST_CONFIDENT
from heedful.naming.model import NamePrediction
from heedful.naming.words import Words, distinct, split_words

# The decoder often varies a good match into a name that scores alike, but is never exactly right.
_HEAD_START = 0.25
_WEAK, _STRONG = 0.3, 0.9
_PREFIX = 0.65  # the confidence of each word that it adds


def decoded(builder: BinaryFeatureBuilder, prediction: NamePrediction) -> Iterator[Guess]:
    for (words, *_), confidence in prediction.ranked:
        if any(map(is_operation, words)):
            continue
        spelled = next((n for w, n in builder.own_names.items() if distinct(w) == words), None)
        roles = [builder.origins[word].role for word in words if word in builder.origins]
        is_own = spelled or 2 * sum(role in OWN_ROLES for role in roles) > len(words)
        name, reason = spelled or "_".join(words), OWN_WORDS if is_own else DECODED
        is_quoted = spelled and BinaryRole.OWN_NAME in roles
        yield Guess(name, split_words(name), confidence, reason, STRING if is_quoted else DECODER)


def with_prefix(guesses: list[Guess], prefix: Words) -> list[Guess]:
    """A function between two whose names begin alike is mostly from the same source file."""
    found: dict[Words, Guess] = {}
    for guess in guesses:
        if guess.reason == DECODED and not {*prefix} <= {*guess.words}:
            words = distinct(prefix + guess.words)
            right = _PREFIX * (len(words) - len(guess.words)) + guess.confidence * len(guess.words)
            guess = guess._replace(name="_".join(words), words=words, confidence=right / len(words))
        found.setdefault(guess.words, guess)
    return list(found.values())


def with_matches(guesses: list[Guess], matches: Sequence[Guess]) -> list[Guess]:
    # The runner-up first, so that the best match ends ahead of it.
    for rank, match in reversed(list(enumerate(matches))):
        # Where the decoder agrees on the words, the memory has their order and spelling.
        same = [guess for guess in guesses if set(guess.words) == set(match.words)]
        if any(
            g.reason == OWN_WORDS and g.confidence > match.confidence + _HEAD_START for g in same
        ):
            continue
        others = [guess for guess in guesses if guess not in same]
        if match.confidence < _WEAK:
            ahead = sum(guess.confidence > match.confidence for guess in others)
            others.insert(max(1, ahead), match._replace(reason=RESEMBLES))
        else:
            # The decoder read the match, so only the function's own words are a second witness.
            confidence = max(
                [match.confidence, *(g.confidence for g in same if g.reason == OWN_WORDS)]
            )
            reach = confidence + _HEAD_START * (not rank)
            beaten = (
                match.basis == SURE
                or g.confidence <= (reach if g.reason == DECODED else confidence)
                for g in others
            )
            others.insert([*beaten, True].index(True), match._replace(confidence=confidence))
        guesses = others
    return guesses


def with_facts(
    guesses: list[Guess], facts: Sequence[Fact], matches: Sequence[Guess] = ()
) -> list[Guess]:
    """A likely fact yields only to a match that is exact, or that explains it."""
    best = [
        guess
        for guess in guesses
        if guess.reason == RECOGNISED and matches and guess.name == matches[0].name
        if facts and all(_explains(guess, fact, matches) for fact in facts)
    ]
    guesses = _with_facts(guesses, facts)
    return best + [guess for guess in guesses if not (best and guess.words == best[0].words)]


def _explains(match: Guess, fact: Fact, matches: Sequence[Guess]) -> bool:
    """Whether the fact may hold of the remembered function, although that has another name."""
    if match.confidence < _STRONG:
        return False
    if fact.reason == assertions.REASON:
        # It was inlined, unless the memory has it too: then only its name tells it from a sibling.
        return all(other.name.strip("_") != fact.name.strip("_") for other in matches)
    # A C library has several wrappers of one call, such as `__close_nocancel`.
    is_another = fact.reason == system_calls.REASON and match.words != words_of(fact.name)
    return is_another and (match.basis == SURE or fact.name in match.name)


def _with_facts(guesses: list[Guess], facts: Sequence[Fact]) -> list[Guess]:
    for fact in reversed(facts):
        words = words_of(f"{fact.scope}::" if fact.scope else fact.name)  # a slot is no word
        guess = Guess(fact.name, words, fact.confidence, fact.reason, basis=SURE)
        if fact.scope:
            guesses = _in_scope(guesses, guess, fact.scope)
            continue
        same = [one.confidence for one in guesses if one.words == words]
        guess = guess._replace(confidence=max([fact.confidence, *same]))
        guesses = [one for one in guesses if one.words != words]
        is_likely = fact.confidence >= LEAST_CONFIDENT
        beaten = (
            one.confidence <= guess.confidence or (is_likely and one.basis != SURE)
            for one in guesses
        )
        guesses.insert([*beaten, True].index(True), guess)
    return guesses


def _in_scope(guesses: list[Guess], slot: Guess, scope: str) -> list[Guess]:
    """Each guess as a member of the class. The slot's number comes before a doubtful one."""
    members: dict[str, Guess] = {}
    for guess in guesses:
        own = parts_of(guess.name)[-1]
        words = words_of(name := f"{scope}::{own}")
        if guess.name not in STARTUP and (new := len(words) - len(slot.words)) > 0:
            right = slot.confidence * len(slot.words) + guess.confidence * new
            member = guess._replace(name=name, words=words, confidence=right / len(words))
            if guess.confidence < TRUSTED:
                members.setdefault(slot.name, slot)
                member = member._replace(confidence=min(member.confidence, UNSURE))
            members.setdefault(name, member)
    members.setdefault(slot.name, slot)
    return list(members.values())
