"""A trained completer of any type: it scores expressions, and searches for the likeliest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from heedful.naming import vocabulary as special
from heedful.nn.cache import Cache
from heedful.nn.config import TransformerConfig
from heedful.nn.search import beam_search
from heedful.source.completing.actions import STYLES, Draft, Mode
from heedful.source.completing.grammar import Grammar
from heedful.source.completing.outline import Outline
from heedful.source.completing.scene import Reach, Scene
from heedful.source.completing.slm import SlmNetwork
from heedful.source.completing.steps import MAX_DECISIONS, Lesson, Question, first_draft, forced
from heedful.source.completing.transformer import TreeTransformer
from heedful.training.model import StoredModel

_DONE = 0  # the empty symbol
_LONGEST_FORCED = 20


class Design(NamedTuple):
    network: type[TreeTransformer | SlmNetwork]
    reach: Reach
    is_flat: bool = False  # it reads and writes tokens, not trees


DESIGNS = {
    "completer": Design(TreeTransformer, Reach(72, 32, 160)),
    "token-completer": Design(TreeTransformer, Reach(144, 64, 160), is_flat=True),
    "slm": Design(SlmNetwork, Reach(36, 14, 0)),
}


class Grown(NamedTuple):
    actions: list[str]
    log_probs: list[float | None]  # of each; None where the grammar left no choice


class Completer(StoredModel):
    """`from_pretrained` and `save_pretrained` are public."""

    network: TreeTransformer | SlmNetwork

    def __init__(self, model_type: str, config: TransformerConfig, grammar: Grammar) -> None:
        self.model_type, self.design, self.grammar = model_type, DESIGNS[model_type], grammar
        self.network = self.design.network(config, grammar)

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        shape = TransformerConfig(**config["transformer"])
        return cls(config["model_type"], shape, Grammar(**vocabulary))

    def settings(self) -> tuple[dict[str, Any], Any]:
        return {"transformer": asdict(self.network.config)}, self.grammar.to_json()

    def scene(self, outline: Outline, hole: range) -> Scene:
        return Scene(outline, [hole], self.grammar, self.design.reach)

    def log_probs(self, lessons: Sequence[Lesson]) -> Tensor:  # [decisions]
        """Of all the lessons' answers, in one pass."""
        reading = self.network.read([lesson.scene for lesson in lessons])
        nodes, texts = reading.answer([lesson.questions for lesson in lessons])
        asked = [(lesson.scene, q.draft) for lesson in lessons for q in lesson.questions]
        is_node = torch.tensor([d.mode == Mode.NODE for _, d in asked], device=self.device)
        wanted = [answer for lesson in lessons for answer in lesson.answers]
        answers = torch.tensor(wanted, device=self.device)[:, None]
        nodes = self.constrained(nodes, [pair for pair in asked if pair[1].mode == Mode.NODE])
        of_texts = texts.gather(1, answers[~is_node])[:, 0]
        of_texts = torch.where(of_texts.isneginf(), texts[:, special.UNKNOWN], of_texts)
        result = nodes.new_zeros(len(asked))
        result[is_node], result[~is_node] = nodes.gather(1, answers[is_node])[:, 0], of_texts
        return result

    def constrained(self, logits: Tensor, asked: Sequence[tuple[Scene, Draft]]) -> Tensor:
        """Log-probabilities over the productions that the grammar allows."""
        offsets = np.full(logits.shape, -math.inf, np.float32)
        for row, (scene, draft) in zip(offsets, asked, strict=True):
            row[self.grammar.allowed(scene.outline.language, draft)] = 0
        return (logits + torch.from_numpy(offsets).to(logits)).log_softmax(1)

    @torch.inference_mode()
    def search(self, scene: Scene, beams: int) -> list[Grown]:
        """The likeliest ways to fill the scene's one hole, best first."""
        self.network.eval()
        stepper = _Stepper(self, scene)
        start = torch.zeros(1, 1, dtype=torch.long, device=self.device)
        (found,) = beam_search(stepper, start, end=_DONE, max_steps=MAX_DECISIONS, beams=beams)
        return [grown for one in found if (grown := stepper.finished.get(tuple(one.tokens)))]

    @cached_property
    def forbidden(self) -> dict[Mode, np.ndarray]:
        """The sayable ids that cannot be a token, and those that cannot be a word."""
        words = self.grammar.vocabulary.words[: self.grammar.vocabulary.sayable]
        never = [special.PAD, special.UNKNOWN, special.START, special.MASKED]
        return {
            Mode.TOKEN: np.array(never + [special.END] * (not self.design.is_flat)),
            Mode.WORD: np.flatnonzero(
                [
                    not (w.isalpha() and w.islower()) and i != special.END
                    for i, w in enumerate(words)
                ]
            ),
        }


class _Beam(NamedTuple):
    draft: Draft
    grown: Grown


class _Stepper:
    """For `beam_search`, a token is a symbol or, after those, a choice of the scene."""

    def __init__(self, completer: Completer, scene: Scene) -> None:
        self.completer, self.scene, self.cache = completer, scene, Cache()
        self.reading, grammar = completer.network.read([scene]), completer.grammar
        self.symbols = len(grammar.symbols)
        sayable = grammar.vocabulary.words[: grammar.vocabulary.sayable]
        self.actions = [*grammar.symbols, *sayable, *scene.others]
        self.first = self._onwards(_Beam(first_draft(completer.design.is_flat), Grown([], [])))
        self.beams: list[_Beam | None] = [self.first]
        self.latest: Tensor | None = None  # [beams, actions]: the last step's log-probabilities
        self.finished: dict[tuple[int, ...], Grown] = {}

    def next_log_probs(self, tokens: Tensor) -> Tensor:
        if self.latest is not None:
            newest = tokens[0, :, -1:]
            chosen = zip(newest.tolist(), self.latest.gather(1, newest).tolist(), strict=True)
            self.beams = [
                self._then(beam, token, p)
                for beam, ((token,), (p,)) in zip(self.beams, chosen, strict=True)
            ]
        log_probs = torch.full(
            (len(self.beams), len(self.actions)), -math.inf, device=tokens.device
        )
        growing = {}
        for row, beam in enumerate(self.beams):
            if beam and beam.draft.is_done:
                log_probs[row, _DONE] = 0
                self.finished[tuple(tokens[0, row, 1:].tolist())] = beam.grown
            elif beam:
                growing[row] = beam.draft
        if growing:
            self._ask(growing, tokens.size(-1) - 1, log_probs)
        self.latest = log_probs
        return log_probs[None]

    def _ask(self, growing: dict[int, Draft], number: int, log_probs: Tensor) -> None:
        # The cache has a row for every beam, so one that is over asks too, and is not answered.
        drafts = [growing.get(row, next(iter(growing.values()))) for row in range(len(self.beams))]
        nodes, texts = self.reading.answer([[Question(0, d, number) for d in drafts]], self.cache)
        asked = [(self.scene, draft) for draft in drafts if draft.mode == Mode.NODE]
        node_rows, text_rows = iter(self.completer.constrained(nodes, asked)), iter(texts)
        for row, draft in enumerate(drafts):
            answer = next(node_rows if draft.mode == Mode.NODE else text_rows)
            if row in growing and draft.mode == Mode.NODE:
                log_probs[row, : self.symbols] = answer
            elif row in growing:
                answer[self.completer.forbidden[draft.mode]] = -math.inf
                if draft.spelled and draft.spelled[-1] in STYLES:
                    answer[special.END] = -math.inf
                log_probs[row, self.symbols :] = answer

    def select(self, rows: Tensor, examples: Tensor | None) -> None:
        assert self.latest is not None
        self.cache.select(rows)
        self.beams, self.latest = [self.beams[row] for row in rows.tolist()], self.latest[rows]

    def _then(self, beam: _Beam | None, token: int, log_prob: float) -> _Beam | None:
        if beam is None or beam.draft.is_done or log_prob < -40:
            return None
        return self._onwards(_extended(beam, self.actions[token], log_prob))

    def _onwards(self, beam: _Beam) -> _Beam | None:
        """Past what is forced. None at a dead end."""
        for _ in range(_LONGEST_FORCED):
            if (action := forced(self.scene, beam.draft)) is None:
                draft, language = beam.draft, self.scene.outline.language
                is_open = draft.is_done or draft.mode != Mode.NODE
                return beam if is_open or self.scene.grammar.allowed(language, draft) else None
            beam = _extended(beam, action, None)
        return None


def _extended(beam: _Beam, action: str, log_prob: float | None) -> _Beam:
    actions, log_probs = beam.grown
    return _Beam(beam.draft.then(action), Grown([*actions, action], [*log_probs, log_prob]))
