"""Describing and finding as one task for the training loop."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import rnn

from heedful.naming.batch import make_batch, make_choices
from heedful.naming.features import ROLES_START, Features, role_shift
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words
from heedful.nn.inputs import MASKED, MAX_SENTENCE_WORDS, PAD, UNKNOWN
from heedful.runtime.batching import sorted_batches
from heedful.runtime.devices import tensors_for
from heedful.source.describing.describer import Describer
from heedful.source.finding.terms import term
from heedful.source.reading.tags import Role
from heedful.training.task import fingerprint_of

OBJECTIVES = {"describing": 1.0, "finding": 1.0, "telling": 2.0}
_SHARPNESS = 16  # from a cosine to a logit
_NAMELESS_SHARE, _UNKNOWN_SHARE = 0.15, 0.05
_GROUP, _NEIGHBOURHOOD = 8, 64
_DECODER_COST = 14  # in encoder tokens


class Documented(NamedTuple):
    features: Features
    name: Words
    summary: Words


class DescribingTask:
    """An example is a *group*: functions from nearby in a project, which are hard to tell apart."""

    def __init__(
        self,
        describer: Describer,
        training: Iterable[Sequence[Documented]],  # by project, in the order of its files
        validation: Iterable[Sequence[Documented]],
        objectives: dict[str, float] = OBJECTIVES,
    ) -> None:
        self.describer, self.model, self.objectives = describer, describer.network, objectives
        self.training, self.validation = _groups(training), _groups(validation)
        self.lengths = list(map(_cost, self.training))
        shape = self.model.config, describer.vocabulary.words, len(self.training)
        # Stored checkpoints know their data by this spelling.
        functions = map(repr, chain(*self.training, *self.validation))
        texts = (one.replace("features=Features(", "clues=Clues(", 1) for one in functions)
        self.fingerprint = fingerprint_of(chain(shape, texts))

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        functions = [one for index in examples for one in self.training[index]]
        losses = self._losses(functions)
        total = torch.stack([losses[name] * weight for name, weight in self.objectives.items()])
        return total.sum() * len(functions), len(functions)

    def validate(self) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        count = sum(map(len, self.validation))
        for batch in sorted_batches(list(map(_cost, self.validation)), 6144):
            functions = [one for index in batch for one in self.validation[index]]
            for name, loss in self._losses(functions).items():
                totals[name] += loss.item() * len(functions) / count
        score = -sum(totals[name] * weight for name, weight in self.objectives.items())
        return {**{f"{name}_loss": loss for name, loss in totals.items()}, "score": score}

    def _losses(self, functions: Sequence[Documented]) -> dict[str, Tensor]:
        """Each objective's mean."""
        model, vocabulary, device = self.model, self.describer.vocabulary, self.describer.device
        features, names, summaries = zip(*functions, strict=True)
        words, tags, traits, links = tensors_for(model, *make_batch(features, vocabulary))
        # Some functions lose their names, and are then found by them: a name may be all wrong.
        nameless = torch.rand(len(features), device=device) < _NAMELESS_SHARE * model.training
        hidden = torch.rand(words.shape, device=device) < _UNKNOWN_SHARE * model.training
        words[hidden & (words > MASKED)] = UNKNOWN
        _hide_names(words, tags, links, nameless)
        memory = model.read(words, tags, traits, links)
        losses = {}

        if "describing" in self.objectives:
            (said,) = tensors_for(model, make_choices(summaries, features, vocabulary))
            said = said[:, : MAX_SENTENCE_WORDS + 2]
            logits = model.decode(memory, words, links, said[:, None, :-1])[:, 0]
            wanted = said[:, 1:]
            is_out_of_sight = logits.gather(-1, wanted[..., None])[..., 0].isneginf()
            wanted = wanted.masked_fill(is_out_of_sight, PAD).flatten()
            losses["describing"] = functional.cross_entropy(
                logits.flatten(0, 1), wanted, ignore_index=PAD
            )
        if "finding" in self.objectives:
            queries = [
                name * is_nameless + summary
                for name, summary, is_nameless in zip(
                    names, summaries, nameless.tolist(), strict=True
                )
            ]
            asked = model.query_vectors(word_ids(queries, vocabulary).to(device))
            scores = (
                _SHARPNESS * asked @ model.code_vectors(memory, words).T
            )  # [queries, functions]
            right = torch.arange(len(scores), device=device)
            losses["finding"] = functional.cross_entropy(scores, right)
        if "telling" in self.objectives:
            is_word = words[:, 1:] != PAD
            used = _used(features, summaries).to(device)
            losses["telling"] = functional.binary_cross_entropy_with_logits(
                model.telling(memory)[:, 1:][is_word], used[is_word], reduction="sum"
            ) / is_word.sum().clamp(min=1)
        return losses


def word_ids(texts: Sequence[Words], vocabulary: Vocabulary) -> Tensor:  # [batch, length]
    rows = [torch.tensor([vocabulary.ids.get(word, UNKNOWN) for word in text]) for text in texts]
    return rnn.pad_sequence(rows, batch_first=True).long()


def _used(
    features: Sequence[Features], summaries: Sequence[Words]
) -> Tensor:  # [batch, length - 1]
    length, rows = max(len(one.words) for one in features), []
    for one, summary in zip(features, summaries, strict=True):
        terms = set(map(term, summary))
        rows.append([term(word) in terms for word in one.words] + [0] * (length - len(one.words)))
    return torch.tensor(rows, dtype=torch.float32)


def _hide_names(words: Tensor, tags: Tensor, links: Tensor, rows: Tensor) -> None:
    start = role_shift(Role.NAME)
    tags[rows, :, start : start + 4] = 0
    is_gone = tags[..., ROLES_START:].sum(-1) == 0
    is_gone[:, 0] = False
    links.masked_fill_(is_gone[:, None] | is_gone[..., None], 0)
    words[is_gone] = PAD


def _groups(projects: Iterable[Sequence[Documented]]) -> list[list[Documented]]:
    groups = []
    for project in projects:
        for start in range(0, len(project), _NEIGHBOURHOOD):
            near = sorted(
                project[start : start + _NEIGHBOURHOOD], key=lambda f: len(f.features.words)
            )
            groups += [near[first : first + _GROUP] for first in range(0, len(near), _GROUP)]
    return groups


def _cost(group: list[Documented]) -> int:
    return _GROUP * (len(group[-1].features.words) + _DECODER_COST)
