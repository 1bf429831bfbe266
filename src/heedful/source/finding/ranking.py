"""Scores for every function of an index, from 0 to 1: for a query, or for likeness to another."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from heedful.naming.words import split_words
from heedful.source.finding.index import Index
from heedful.source.finding.kinds import Kind
from heedful.source.finding.lexicon import Lexicon, cosines, unit
from heedful.source.finding.shapes import SHAPE_BYTES
from heedful.source.finding.terms import STOP_WORDS, phrases, runs, term, words_in

# Chosen on the validation projects of docs/results.md.
LEARNED_WEIGHT = 16.0  # of the cosine, beside the lexical log-odds
BACKGROUND = 0.5  # scales the share of functions that have a term to the chance that a query does
QUOTED_SHARE = 0.5  # a row with more than this share of the query's phrases is being quoted
TEST_SHARE, MEMBER_SHARE = 0.6, 0.9  # of its score, what a row of this kind keeps
SHAPE_SHARE, SHAPE_POWER = 0.65, 2
# As if the index had this many more functions, so that rarity means something in a small one.
_UNSEEN_FUNCTIONS = 50
_ABOUT_TESTS = frozenset(("test", "tests", "tested", "testing", "fixture", "fixtures", "mock"))


def query_terms(query: str) -> dict[int, str]:
    """Each term with its word. Stop words count only in a query that has nothing else."""
    words = [word for run in runs(query) for word in words_in(run)]
    return {term(word): word for word in [w for w in words if w not in STOP_WORDS] or words}


class Ranking(NamedTuple):
    scores: np.ndarray
    weights: dict[int, float]  # of the query's terms and phrases that the index has: their rarity
    fits: bool  # whether any row has enough to do with the query


def ranked(index: Index, lexicon: Lexicon, query: str) -> Ranking:
    """Log-odds that the query is about each row, as a share of the most that it could get.

    A shared term counts by how much likelier a description of this function is to use it than one
    of any function. The learned vectors add what is said in other words.
    """
    terms, weights = query_terms(query), dict[int, float]()
    meaning = cosines(index.vectors, lexicon.vector(split_words(query))).clip(0)
    scores, held = LEARNED_WEIGHT * meaning, np.zeros(index.size)
    of_words = of_known_words = 0.0
    for one, word in terms.items():
        rows, odds, weight = _evidence(index, one)
        scores[rows] += odds
        held[rows] += weight
        weights |= {one: weight} if len(rows) else {}
        of_words += weight
        of_known_words += weight * (word in lexicon.ids)
    most = LEARNED_WEIGHT + of_words

    # Phrases count only where the query is a quotation, and a lone one may be shared by chance.
    pairs = {one: _evidence(index, one) for one in phrases(query)}
    shared = np.zeros(index.size, int)
    for rows, _, _ in pairs.values():
        shared[rows] += 1
    if pairs and (is_quoted := shared > QUOTED_SHARE * len(pairs)).any():
        for one, (rows, odds, weight) in pairs.items():
            scores[rows] += is_quoted[rows] * (weight if len(pairs) > 1 else odds)
            weights[one], most = weight, most + weight

    scores[index.has(Kind.MEMBER)] *= MEMBER_SHARE
    if _ABOUT_TESTS.isdisjoint(split_words(query)):
        scores[index.has(Kind.TEST)] *= TEST_SHARE
    # The cosine speaks only for the words that the model knows, and those are English.
    fit = (held + of_known_words * meaning).max(initial=0) / (of_words or 1)
    return Ranking(scores / most, weights, fit >= _least_fit(index.size) or not query.isascii())


def _evidence(index: Index, one: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The rows that have a term, the log-odds that it gives each, and the most that it could."""
    places = np.flatnonzero(index.terms == one)
    usual = BACKGROUND * max(len(places), 1) / (index.size + _UNSEEN_FUNCTIONS)
    odds = np.log1p(index.chances[places].astype(np.float32) / usual)
    return index.term_starts.searchsorted(places, "right") - 1, odds, math.log1p(1 / usual)


def _least_fit(rows: int) -> float:
    """Among more rows, one is likelier to fit by chance."""
    return min(0.4 + 0.1 * math.log10(rows + 1), 0.7)


def likeness(index: Index, function: Index) -> np.ndarray:
    """What it seems to do, and its shape. A near copy keeps the second, whatever its names."""
    meaning = cosines(index.vectors, unit(function.vectors[0])).clip(0, 1)
    shape = np.count_nonzero(index.shapes == function.shapes, axis=1) / SHAPE_BYTES
    return (1 - SHAPE_SHARE) * meaning + SHAPE_SHARE * shape**SHAPE_POWER


def best_rows(scores: np.ndarray, top: int) -> list[int]:
    """Best first, and ties in the order of the files. A score of zero is no match."""
    least = np.partition(scores, -top)[-top] if top < len(scores) else 0
    rows = np.flatnonzero((scores >= least) & (scores > 0))
    return rows[np.argsort(-scores[rows], kind="stable")][:top].tolist()
