"""The encoder alone: it labels a text, or fills in a hidden word."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from heedful.runtime.batching import sorted_batches
from heedful.runtime.devices import infer
from heedful.text.model import BATCH_TOKENS, TextModel
from heedful.text.network import TextNetwork
from heedful.text.tokenizer import EncodedText

Ranked = list[tuple[str, float]]
Labelled = tuple[list[int], int]

_HIDDEN_SHARE = 0.15


class Classifier(TextModel):
    """A loaded `classifier`."""

    model_type = "classifier"

    @classmethod
    def from_encoder(cls, base: TextModel, labels: tuple[str, ...]) -> Classifier:
        """The base's encoder, under a new head unless it has these labels already."""
        if set(labels) <= set(base.network.config.labels):
            return cls(base.network, base.tokenizer)
        config = replace(
            base.network.config, labels=labels, pooling="mean", masked_head=False, tied=True
        )
        network = TextNetwork(config)
        weights = base.network.state_dict()
        body = {name: value for name, value in weights.items() if not name.startswith("classes.")}
        network.load_state_dict(body, strict=False)
        return cls(network, base.tokenizer)

    def refusal(self, ids: list[int]) -> str:
        return ""

    def length(self, example: Labelled) -> float:
        return len(example[0])

    def loss(self, examples: Sequence[Labelled]) -> tuple[Tensor, int]:
        texts, truth = zip(*examples, strict=True)
        logits = self.network.label_logits(*self.padded(texts))
        labels = torch.tensor(truth, device=logits.device)
        return functional.cross_entropy(logits, labels, reduction="sum"), len(truth)

    def logits(self, texts: Sequence[list[int]]) -> Tensor:  # [texts, labels]
        def run(batch: list[int]) -> list[Tensor]:
            return list(self.network.label_logits(*self.padded([texts[i] for i in batch])).cpu())

        return torch.stack(infer(run, sorted_batches(list(map(len, texts)), BATCH_TOKENS)))

    def rank(self, texts: Sequence[list[int]], top: int) -> list[Ranked]:
        labels = self.network.config.labels
        best = self.logits(texts).softmax(-1).topk(min(top, len(labels)))
        rows = zip(best.indices.tolist(), best.values.tolist(), strict=True)
        return [list(zip((labels[i] for i in row), shares, strict=True)) for row, shares in rows]

    @torch.no_grad()
    def calibrate(self, logits: Tensor, truth: Tensor) -> None:
        """Scale the last layer so that its confidences fit these texts."""
        scales = torch.logspace(-0.7, 0.3, 21)
        # Smoothing by one example keeps a few lucky texts from making the model certain.
        smoothing = 1 / (len(truth) + 1)
        losses = [
            functional.cross_entropy(s * logits, truth, label_smoothing=smoothing) for s in scales
        ]
        scale = float(scales[torch.stack(losses).argmin()])
        for weight in self.network.classes.parameters():
            weight.mul_(scale)


class LstmClassifier(Classifier):
    """A loaded `lstm`."""

    model_type = "lstm"


class MaskedWords(TextModel):
    """A loaded `masked-words` model, such as BERT."""

    model_type = "masked-words"

    def fit(self, sentences: Sequence[str]) -> list[EncodedText]:
        """Either usual spelling of the mask works with every model."""
        mask = self.tokenizer.name(self.tokenizer.marks.mask or 0)
        return super().fit([re.sub(r"\[MASK\]|<mask>", mask, one) for one in sentences])

    def refusal(self, ids: list[int]) -> str:
        masks = ids.count(self.tokenizer.marks.mask or 0)
        return "" if masks == 1 else f"this model fills in one [MASK], and the text has {masks}"

    def rank(self, texts: Sequence[list[int]], top: int) -> list[Ranked]:
        """The likeliest words for the one mask in each text."""

        def run(batch: list[int]) -> list[Ranked]:
            ids, visible = self.padded([texts[index] for index in batch])
            states = self.network.encode(ids, visible)[(ids == self.tokenizer.marks.mask) & visible]
            best = self.network.word_logits(states).softmax(-1).topk(top)
            words = ([w.strip() for w in self.tokenizer.spell(r)] for r in best.indices.tolist())
            rows = zip(words, best.values.tolist(), strict=True)
            return [list(zip(*row, strict=True)) for row in rows]

        return infer(run, sorted_batches(list(map(len, texts)), BATCH_TOKENS))

    def loss(self, examples: Sequence[list[int]]) -> tuple[Tensor, int]:
        """BERT's recipe: of the chosen tokens, 80% are masked, 10% replaced and 10% left."""
        ids, visible = self.padded(examples)
        random = None if self.network.training else torch.Generator()  # each score hides the same
        choice, fate, word = torch.rand(3, *ids.shape, generator=random).to(ids.device)
        is_word = visible & functional.pad(visible[:, 2:], (1, 1))  # not the marks at the ends
        choice = choice.masked_fill(~is_word, 2)
        chosen = is_word & (choice <= choice.amin(1, keepdim=True).clamp(min=_HIDDEN_SHARE))
        others = (word * len(self.tokenizer)).long().where(fate > 0.9, ids)
        shown = others.masked_fill(fate < 0.8, self.tokenizer.marks.mask or 0).where(chosen, ids)
        states = self.network.encode(shown, visible)[chosen]
        return self.network.word_loss(states, ids[chosen]), len(states)
