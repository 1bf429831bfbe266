"""What a completer sees: the leaves near some holes, and the rest of the file's tokens.

Nothing here may depend on what a hole hides. `tests/source/test_growing.py` checks that.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from heedful.naming.vocabulary import SPECIAL
from heedful.naming.words import Words, split_words
from heedful.nn.inputs import LINKS, PAD, UNKNOWN, WORDS_A_TOKEN
from heedful.source.completing.actions import Draft, spelled_out
from heedful.source.completing.grammar import LONGEST_TOKEN, Grammar
from heedful.source.completing.outline import NO_TEXT, Outline
from heedful.source.completing.syntax import FUNCTIONS, HOLE, HOLE_CALLED, is_token

_MOST_WORDS = 96


class Reach(NamedTuple):
    before: int  # leaves
    after: int
    elsewhere: int  # distinct tokens from the rest of the file


class HoleContext:
    """The *sources*, which can be copied, are the near leaves, the far tokens, and the words."""

    def __init__(
        self, outline: Outline, holes: Sequence[range], grammar: Grammar, reach: Reach
    ) -> None:
        self.outline, self.holes, self.grammar = outline, holes, grammar
        strings, texts = outline.strings, outline.texts.copy()
        is_leaf = texts != NO_TEXT
        for other_hole in {HOLE, HOLE_CALLED}.intersection(strings):
            texts[texts == strings.index(other_hole)] = NO_TEXT
        for hole in holes:
            texts[hole.start : hole.stop], is_leaf[hole.start : hole.stop] = NO_TEXT, False
            is_leaf[hole.start] = True
        self.texts, leaves = texts, np.flatnonzero(is_leaf)
        places = leaves.searchsorted([hole.start for hole in holes])
        first, end = max(0, places.min() - reach.before), places.max() + 1 + reach.after
        self.near, self.hole_places = leaves[first:end], places - first

        # Of each token that is only found further off, the nearest use.
        order = np.abs(np.arange(len(leaves)) - places.mean()).argsort(kind="stable")
        distinct, uses = np.unique(texts[leaves[order]], return_index=True)
        uses = np.sort(uses[~np.isin(distinct, [NO_TEXT, *texts[self.near]])])
        self.far = leaves[order[uses[: reach.elsewhere]]]
        self.nodes = np.concatenate([self.near, self.far])
        self.counts = np.bincount(texts[leaves])[texts[self.nodes]] * (texts[self.nodes] > 0)

        shown = [strings[text] for text in texts[self.nodes].tolist()]
        names = (text if text.isidentifier() else "" for text in shown[: len(self.near)])
        self.near_words = list(map(split_words, names))
        by_distance = (
            self.near_words[leaf - first] for leaf in order.tolist() if first <= leaf < end
        )
        self.words = list(dict.fromkeys(w for words in by_distance for w in words))[:_MOST_WORDS]
        self.sources = shown + self.words
        self.tokens = np.array(list(map(grammar.token, self.sources)))  # [sources, parts]
        self._leaves = leaves

        # A *choice* is a sayable word's id or, after those, the place of a text in `others`.
        can_copy = np.array(list(map(is_token, outline.labels)))[outline.kinds[self.nodes]].tolist()
        can_copy += [True] * len(self.words)
        texts_of = zip(self.sources, can_copy, strict=True)
        offers = [text * (is_open and len(text) <= LONGEST_TOKEN) for text, is_open in texts_of]
        self.others = [
            text for text in dict.fromkeys(offers) if text and text not in grammar.sayable
        ]
        self._others = {text: len(grammar.sayable) + n for n, text in enumerate(self.others)}
        self.choices = np.array([self.choice(text) if text else PAD for text in offers])
        self._whole = set(offers[: len(shown)])

    def choice(self, text: str) -> int:
        return self._others.get(text) or self.grammar.sayable.get(text, UNKNOWN)

    def say(self, text: str) -> Words:
        """The actions for a token: whole if that can be, or else spelled, or else unknown."""
        if text in self._whole or text in self.grammar.sayable:
            return (text,)
        actions = spelled_out(text)
        can_spell = all(a in self.grammar.sayable or a in self.words for a in actions)
        return actions if can_spell and len(actions) > 1 else (SPECIAL[UNKNOWN],)

    def offset_of(self, text: str, hole: int) -> int | None:
        """Where the nearest source is that has this token or word."""
        has = [text == one for one in self.sources[: len(self.nodes)]]
        has = has if any(has) else [text in words for words in self.near_words]
        starts = self.outline.starts[self.nodes[: len(has)][has]].tolist()
        at = int(self.outline.starts[self.holes[hole].start])
        return min(starts, key=lambda start: abs(start - at), default=None)

    def links(self, hole: int, draft: Draft) -> np.ndarray:  # [sources, LINKS]
        """How each source stands to what was just said, and to the hole's surroundings.

        Code repeats itself, and counting that is far cheaper than learning to attend to it.
        """
        links, nodes = np.zeros((len(self.sources), LINKS), np.float32), len(self.nodes)
        left, right, function = self._surroundings[hole]
        said = [leaf.text for leaf in draft.leaves if _is_wordy(leaf.text)]
        before, last = (left + said)[-2:]
        if draft.spelled:
            pairs = (pair for words in self.near_words for pair in pairwise(("", *words)))
            previous = draft.spelled[-1] if draft.spelled[1:] else ""
            following = {word for first, word in pairs if first == previous}
            groups = following, draft.spelled, *map(split_words, (last, left[-1], right, function))
            for column, group in enumerate(groups, start=1):
                links[nodes:, column] = [word in group for word in self.words]
            return links

        ids, grams, texts = self._string_ids, self._grams, self.texts
        after_last = grams[1:-1] == ids.get(last, -1)
        flags = np.zeros((len(ids), 6), np.float32)
        flags[[ids[text] for text in said[-1:] if text in ids], 0] = 1
        flags[[ids[text] for text in said if text in ids], 1] = 1
        flags[:, 2] = np.log1p(np.bincount(grams[2:][after_last], minlength=len(ids)))
        flags[grams[2:][after_last & (grams[:-2] == ids.get(before, -1))], 3] = 1
        flags[grams[:-1][grams[1:] == ids.get(right, -1)], 4] = 1
        flags[texts[self._leaves[self._roles == self._role(draft)]], 5] = 1
        flags[NO_TEXT] = 0
        links[:nodes, :6] = flags[texts[self.nodes]]
        hashes = self.tokens[:nodes, -WORDS_A_TOKEN:, None]
        for column, text in enumerate((last, left[-1], right, function), start=6):
            theirs = [one for one in self.grammar.token(text)[-WORDS_A_TOKEN:] if one]
            links[:nodes, column] = (hashes == theirs).sum((1, 2)) / max(1, len(theirs))
        return links

    @cached_property
    def _string_ids(self) -> dict[str, int]:
        return {text or SPECIAL[PAD]: index for index, text in enumerate(self.outline.strings)}

    @cached_property
    def _wordy(self) -> np.ndarray:
        """The leaves that are holes, or not punctuation."""
        is_wordy = np.array([True, *map(_is_wordy, self.outline.strings[1:])])
        return self._leaves[is_wordy[self.texts[self._leaves]]]

    @cached_property
    def _grams(self) -> np.ndarray:
        return np.pad(self.texts[self._wordy], 2)

    @cached_property
    def _roles(self) -> np.ndarray:
        """Of each leaf: its parent's kind and its edge."""
        outline, leaves = self.outline, self._leaves
        parents = outline.kinds[outline.parents[leaves]].astype(np.int64)
        return parents * len(outline.labels) + outline.edges[leaves]

    def _role(self, draft: Draft) -> int:
        labels, (*_, parent, leaf) = self.outline.labels, draft.frames * 2
        if parent.kind not in labels or leaf.edge not in labels:
            return -1
        return labels.index(parent.kind) * len(labels) + labels.index(leaf.edge)

    @cached_property
    def _surroundings(self) -> list[tuple[list[str], str, str]]:
        """For each hole: the two tokens before it, the one after, and its function's name."""
        outline, found = self.outline, []
        for hole in self.holes:
            place = self._wordy.searchsorted(hole.start)
            first, second, _, after = (outline.strings[t] for t in self._grams[place : place + 4])
            found.append(([first, second], after, self._function_name(hole.start)))
        return found

    def _function_name(self, node: int) -> str:
        outline = self.outline
        for function in (one for one in outline.ancestors(node) if outline.kind(one) in FUNCTIONS):
            for part in range(function + 1, min(function + 60, node)):
                is_name = outline.labels[outline.edges[part]].endswith("\tname")
                if is_name and outline.parents[part] == function:
                    return outline.strings[self.texts[part]]
        return ""


def _is_wordy(text: str) -> bool:
    return text[:1].isalnum() or text[:1] in "_$\"'`@"
