"""Scores for every function of an index, from 0 to 1: for a query, or for likeness to another."""

from __future__ import annotations

import numpy as np

from heedful.naming.words import split_words
from heedful.source.finding.index import Index
from heedful.source.finding.lexicon import Lexicon, cosines, unit
from heedful.source.finding.shapes import SHAPE_BYTES
from heedful.source.finding.terms import STOP_WORDS, phrases, runs, term, words_in

# Chosen on the validation projects of docs/results.md.
LEARNED_WEIGHT = 16.0  # of the cosine, beside the lexical log-odds
BACKGROUND = 0.5  # scales the share of functions that have a term to the chance that a query does
SHAPE_SHARE, SHAPE_POWER = 0.65, 2
# As if the index had this many more functions, so that rarity means something in a small one.
_UNSEEN_FUNCTIONS = 50


def query_terms(query: str) -> dict[int, str]:
    """Each term with its word. Stop words count only in a query that has nothing else."""
    words = [word for run in runs(query) for word in words_in(run)]
    return {term(word): word for word in [w for w in words if w not in STOP_WORDS] or words}


def query_scores(index: Index, lexicon: Lexicon, query: str) -> np.ndarray:
    """Log-odds that the query is about each function, as a share of the most that it could get.

    A shared term counts by how much likelier a description of this function is to use it than one
    of any function. The learned vectors add what is said in other words.
    """
    scores = LEARNED_WEIGHT * cosines(index.vectors, lexicon.vector(split_words(query))).clip(0)
    most = LEARNED_WEIGHT
    for one in {*query_terms(query), *phrases(query)}:
        if len(places := np.flatnonzero(index.terms == one)):
            usual = BACKGROUND * len(places) / (index.size + _UNSEEN_FUNCTIONS)
            rows = index.term_starts.searchsorted(places, "right") - 1
            scores[rows] += np.log1p(index.chances[places].astype(np.float32) / usual)
            most += np.log1p(1 / usual)
    return scores / most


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
