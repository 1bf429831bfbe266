"""A trained completer of any type: it scores expressions, and searches for the likeliest."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.nn.config import TransformerConfig
from heedful.nn.inputs import END, MASKED, MAX_DECISIONS, PAD, START, UNKNOWN
from heedful.nn.search import beam_search
from heedful.runtime.choices import imported
from heedful.runtime.exported import ExportedModel
from heedful.source.completing.actions import STYLES, Draft, Mode
from heedful.source.completing.context import HoleContext, Reach
from heedful.source.completing.features import TreeDecoder
from heedful.source.completing.grammar import Grammar
from heedful.source.completing.outline import Outline, flattened
from heedful.source.completing.steps import (
    HoleDecoder,
    HoleExample,
    Question,
    first_draft,
    forced,
    marked,
)

if TYPE_CHECKING:
    import torch

_DONE = 0  # the empty symbol
_LONGEST_FORCED = 20


class Design(NamedTuple):
    reach: Reach
    holes: int  # that training hides in a context
    is_flat: bool = False  # it reads and writes tokens, not trees


DESIGNS = {
    "completer": Design(Reach(72, 32, 160), 6),
    "token-completer": Design(Reach(144, 64, 160), 6, is_flat=True),
    "slm": Design(Reach(36, 14, 0), 1),
}


class Grown(NamedTuple):
    actions: list[str]
    log_probs: list[float | None]  # of each; None where the grammar left no choice


class Completer(ExportedModel):
    """`from_pretrained` and `save_pretrained` are public."""

    architecture = "completer"

    def __init__(self, model_type: str, config: TransformerConfig, grammar: Grammar) -> None:
        self.model_type, self.design, self.grammar = model_type, DESIGNS[model_type], grammar
        self.config = config

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        shape, kind = TransformerConfig(**config["transformer"]), config["model_type"]
        return cls.of_type(kind)(kind, shape, Grammar(**vocabulary))

    @classmethod
    def of_type(cls, model_type: str) -> type[Self]:
        return imported("papers.slm:Slm") if model_type == "slm" else cls

    def settings(self) -> tuple[dict[str, Any], Any]:
        return {"transformer": asdict(self.config)}, self.grammar.to_json()

    def sizes(self) -> dict[str, int]:
        grammar = self.grammar
        words = {"words": len(grammar.vocabulary), "sayable": grammar.vocabulary.sayable}
        return words | {"labels": len(grammar.labels), "symbols": len(grammar.symbols)}

    def build(self) -> torch.nn.Module:
        from heedful.nn.tree_transformer import TreeTransformer

        return TreeTransformer(self.config, **self.sizes())

    def read(self, contexts: Sequence[HoleContext], to_train: bool = False) -> HoleDecoder:
        return TreeDecoder(self.run_to_train if to_train else self.run, contexts)

    def check_language(self, language: str) -> None:
        if language not in self.grammar.languages:
            learned = ", ".join(self.grammar.languages)
            raise HeedfulError(f"this model has not learned {language}, only {learned}")

    def contexts(self, tree: Outline, nodes: Iterable[int]) -> Iterator[HoleContext]:
        """With each of these nodes as its only hole."""
        read, ranges = self.view_of(tree)
        for node in nodes:
            yield HoleContext(read, [range(*ranges[node])], self.grammar, self.design.reach)

    def view_of(self, tree: Outline) -> tuple[Outline, np.ndarray]:
        """What it reads, the tree or its tokens; and each node's range in that, [nodes, 2]."""
        if self.design.is_flat:
            return flattened(tree)
        return tree, np.column_stack([np.arange(len(tree.ends), dtype=np.int32), tree.ends])

    def log_probs(self, examples: Sequence[HoleExample]) -> list[float]:
        """Of all the examples' answers, in one pass."""
        decoder = self.read([example.context for example in examples])
        nodes, texts = (iter(part.tolist()) for part in marked(decoder, examples))
        modes = (one.draft.mode for example in examples for one in example.questions)
        return [next(nodes if mode == Mode.NODE else texts) for mode in modes]

    def search(self, context: HoleContext, beams: int) -> list[Grown]:
        """The likeliest ways to fill the context's one hole, best first."""
        stepper, start = _HoleStepper(self, context), np.zeros((1, 1), np.int64)
        (found,) = beam_search(stepper, start, end=_DONE, max_steps=MAX_DECISIONS, beams=beams)
        return [grown for one in found if (grown := stepper.finished.get(tuple(one.tokens)))]

    @cached_property
    def forbidden(self) -> dict[Mode, np.ndarray]:
        """The sayable ids that cannot be a token, and those that cannot be a word."""
        words = self.grammar.vocabulary.words[: self.grammar.vocabulary.sayable]
        never = [PAD, UNKNOWN, START, MASKED]
        return {
            Mode.TOKEN: np.array(never + [END] * (not self.design.is_flat)),
            Mode.WORD: np.flatnonzero(
                [not (w.isalpha() and w.islower()) and i != END for i, w in enumerate(words)]
            ),
        }


class _Beam(NamedTuple):
    draft: Draft
    grown: Grown


class _HoleStepper:
    """For `beam_search`, a token is a symbol or, after those, a choice of the context."""

    def __init__(self, completer: Completer, context: HoleContext) -> None:
        self.completer, self.context = completer, context
        self.decoder, grammar = completer.read([context]), completer.grammar
        self.symbols = len(grammar.symbols)
        sayable = grammar.vocabulary.words[: grammar.vocabulary.sayable]
        self.actions = [*grammar.symbols, *sayable, *context.others]
        self.first = self._onwards(_Beam(first_draft(completer.design.is_flat), Grown([], [])))
        self.beams: list[_Beam | None] = [self.first]
        self.latest: np.ndarray | None = None  # [beams, actions]: the last step's log-probabilities
        self.finished: dict[tuple[int, ...], Grown] = {}

    def next_log_probs(self, tokens: np.ndarray) -> np.ndarray:
        if self.latest is not None:
            chosen = enumerate(zip(self.beams, tokens[0, :, -1].tolist(), strict=True))
            self.beams = [
                self._then(beam, token, self.latest.item(row, token))
                for row, (beam, token) in chosen
            ]
        log_probs = np.full((len(self.beams), len(self.actions)), -math.inf, np.float32)
        growing = {}
        for row, beam in enumerate(self.beams):
            if beam and beam.draft.is_done:
                log_probs[row, _DONE] = 0
                self.finished[tuple(tokens[0, row, 1:].tolist())] = beam.grown
            elif beam:
                growing[row] = beam.draft
        if growing:
            self._ask(growing, tokens.shape[-1] - 1, log_probs)
        self.latest = log_probs
        return log_probs[None]

    def _ask(self, growing: dict[int, Draft], number: int, log_probs: np.ndarray) -> None:
        # The past has a row for every beam, so one that is over asks too, and is not answered.
        drafts = [growing.get(row, next(iter(growing.values()))) for row in range(len(self.beams))]
        nodes, texts = self.decoder.advance([Question(0, draft, number) for draft in drafts])
        node_rows, text_rows = iter(nodes), iter(texts[:, : len(self.actions) - self.symbols])
        for row, draft in enumerate(drafts):
            answer = next(node_rows if draft.mode == Mode.NODE else text_rows)
            if row in growing and draft.mode == Mode.NODE:
                log_probs[row, : self.symbols] = answer
            elif row in growing:
                answer[self.completer.forbidden[draft.mode]] = -math.inf
                if draft.spelled and draft.spelled[-1] in STYLES:
                    answer[END] = -math.inf
                log_probs[row, self.symbols :] = answer

    def select(self, rows: np.ndarray, examples: np.ndarray | None) -> None:
        assert self.latest is not None
        self.decoder.select(rows)
        self.beams, self.latest = [self.beams[row] for row in rows.tolist()], self.latest[rows]

    def _then(self, beam: _Beam | None, token: int, log_prob: float) -> _Beam | None:
        if beam is None or beam.draft.is_done or log_prob < -40:
            return None
        return self._onwards(_extended(beam, self.actions[token], log_prob))

    def _onwards(self, beam: _Beam) -> _Beam | None:
        """Past what is forced. None at a dead end."""
        for _ in range(_LONGEST_FORCED):
            if (action := forced(self.context, beam.draft)) is None:
                draft, language = beam.draft, self.context.outline.language
                is_open = draft.is_done or draft.mode != Mode.NODE
                return beam if is_open or self.context.grammar.allowed(language, draft) else None
            beam = _extended(beam, action, None)
        return None


def _extended(beam: _Beam, action: str, log_prob: float | None) -> _Beam:
    actions, log_probs = beam.grown
    return _Beam(beam.draft.then(action), Grown([*actions, action], [*log_probs, log_prob]))
