"""What a completer can say: its words, and the productions that the parser was seen to build."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

import numpy as np

from heedful.naming.vocabulary import SPECIAL, Vocabulary
from heedful.naming.words import split_words
from heedful.nn.inputs import PAD, UNKNOWN, WORDS_A_TOKEN
from heedful.source.completing.actions import FIRST, FLAT, KIND, ROOT, STYLES, Draft
from heedful.source.completing.outline import Outline
from heedful.source.completing.syntax import is_compound, is_expression, is_token

LONGEST_TOKEN = 80  # a longer one is read, but never said
_VERBS = ("get", "set", "is")  # too common to link two names


class Grammar:
    """`productions` lists, for each state, the indexes of the symbols that may follow."""

    def __init__(
        self,
        words: list[str],
        sayable: int,
        labels: list[str],
        symbols: list[str],
        productions: dict[str, list[int]],
    ) -> None:
        self.vocabulary, self.labels = Vocabulary(words, sayable), labels
        self.symbols, self.productions = symbols, productions
        self.sayable = {word: index for index, word in enumerate(words[:sayable])}
        self.label_ids = {label: index for index, label in enumerate(labels)}
        self.symbol_ids = {symbol: index for index, symbol in enumerate(symbols)}
        self.languages = sorted({state.partition(KIND)[0] for state in productions})
        self.token = lru_cache(maxsize=1 << 17)(self._token)

    def __reduce__(self) -> tuple[Any, ...]:
        """So that a copy gets a cache of its own."""
        return Grammar, tuple(self.to_json().values())

    def to_json(self) -> dict[str, Any]:
        vocabulary = {"words": self.vocabulary.words, "sayable": self.vocabulary.sayable}
        lists = {"labels": self.labels, "symbols": self.symbols, "productions": self.productions}
        return vocabulary | lists

    def allowed(self, language: str, draft: Draft) -> Sequence[int]:
        top = draft.frames[-1]
        return self.productions.get(KIND.join([language, top.kind, top.last_edge]), ())

    def _token(self, text: str) -> tuple[int, ...]:
        """Its id and those of its first words, then hashes of those words."""
        ids, words = self.vocabulary.ids, split_words(text[:LONGEST_TOKEN])[:WORDS_A_TOKEN]
        padding = [PAD] * (WORDS_A_TOKEN - len(words))
        hashes = [crc32(word.removesuffix("s").encode()) * (word not in _VERBS) for word in words]
        whole = ids.get(text, UNKNOWN) if text else PAD
        return whole, *(ids.get(word, UNKNOWN) for word in words), *padding, *hashes, *padding

    @classmethod
    def learn(cls, projects: Iterable[Sequence[Outline]], size: int, sayable: int) -> Grammar:
        """Prefer the tokens that many projects use. Jargon is better learned as copying."""
        weights: dict[str, float] = defaultdict(float)
        labels: Counter[str] = Counter()
        steps: Counter[tuple[str, str]] = Counter()
        for outlines in projects:
            files: Counter[str] = Counter()
            for outline in outlines:
                strings = [text for text in outline.strings[1:] if len(text) <= 30]
                files.update({*strings, *(w for text in strings for w in split_words(text))})
                used = np.unique(np.concatenate([outline.kinds, outline.edges]))
                labels.update(outline.labels[label] for label in used.tolist())
                steps.update(_steps(outline))
            for text, count in files.items():
                weights[text] += count**0.5
        least = 1 if labels.total() < 20_000 else 2  # a rarity may be a parser's mistake
        common = sorted((t for t in weights if weights[t] >= least), key=lambda t: (-weights[t], t))
        words = list(dict.fromkeys([*SPECIAL, *STYLES, *_PUNCTUATION, *common]))[:size]
        kept = sorted(step for step, count in steps.items() if count >= least)
        symbols = {s: i for i, s in enumerate(dict.fromkeys(["", *(s for _, s in kept)]))}
        productions = defaultdict(list)
        for state, symbol in kept:
            productions[state].append(symbols[symbol])
        known = sorted(label for label, count in labels.items() if count >= least**2)
        known = list(dict.fromkeys([*SPECIAL, ROOT, FLAT, FIRST, *STYLES, "token", *known]))
        return cls(words, min(sayable, len(words)), known, list(symbols), dict(productions))


# Only the token baseline says these.
_PUNCTUATION = """( ) [ ] { } , ; . : ? ?. ?? :: -> => ! ~ + - * ** / // % & | ^ << >> && || =
    == != < > <= >= += -= ++ -- new not and or in is if else for as instanceof lambda
    await""".split()  # noqa: SIM905


def _steps(outline: Outline) -> set[tuple[str, str]]:
    """Each state and symbol that occurs inside an expression."""
    labels, language = outline.labels, outline.language
    is_inside = np.zeros(len(outline.kinds) + 1, np.int32)
    roots = np.flatnonzero(np.array([is_compound(language, k) for k in labels])[outline.kinds])
    np.add.at(is_inside, roots, 1)
    np.add.at(is_inside, outline.ends[roots], -1)
    nodes = np.flatnonzero(is_inside.cumsum()[:-1])
    kinds = {labels[kind] for kind in np.unique(outline.kinds[nodes]).tolist()}
    start = KIND.join([language, ROOT, FIRST])
    found = {(start, KIND + kind) for kind in kinds if is_expression(language, kind)}
    for kind, last, edge, child in set(_transitions(outline, nodes)):
        if not is_token(labels[kind]) and "ERROR" not in (labels[kind], labels[child]):
            state = KIND.join([language, labels[kind], labels[last] if last else FIRST])
            found.add((state, labels[edge] + KIND + labels[child]))
    return found


def _transitions(outline: Outline, nodes: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
    """A kind, its last child's edge, and the next child's edge and kind or else the closing."""
    last = dict.fromkeys(nodes.tolist(), 0)
    kinds, edges, closings, parents = (
        column.tolist()
        for column in (outline.kinds, outline.edges, outline.closings, outline.parents)
    )
    for node in last:
        if (parent := parents[node]) in last:
            yield kinds[parent], last[parent], edges[node], kinds[node]
            last[parent] = edges[node]
    yield from ((kinds[node], edge, closings[node], 0) for node, edge in last.items())
