"""The encoder-decoder: a sentence in, a sentence out."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from heedful.files.errors import HeedfulError
from heedful.nn.sampling import Sampler
from heedful.nn.search import beam_search
from heedful.runtime.batching import sorted_batches
from heedful.runtime.devices import infer
from heedful.text.decoding import Decoding, Steps
from heedful.text.model import TextModel

Pair = tuple[list[int], list[int]]

BEAMS, SMOOTHING = 5, 0.1
_BATCH_TOKENS = 4096  # of the source, times the beams


class Translator(TextModel):
    """A loaded `translator`."""

    model_type = "translator"

    def length(self, example: Pair) -> float:
        """Sorted by both sides, a batch has almost no padding on either."""
        source, target = map(len, example)
        return max(source, target) + (source - target) / (source + target) / 2

    def loss(self, examples: Sequence[Pair]) -> tuple[Tensor, int]:
        smoothing = SMOOTHING if self.network.training else 0.0
        sources, targets = zip(*examples, strict=True)
        (source, visible), (target, is_token) = self.padded(sources), self.padded(targets)
        states = self.network.decode(target[:, :-1], self.network.encode(source, visible), visible)
        return self.network.next_word_loss(states, target, is_token, smoothing)

    def translate(
        self, sources: Sequence[list[int]], decoding: Decoding, sampler: Sampler | None = None
    ) -> list[list[int]]:
        beams = decoding.beams or (1 if sampler or decoding.temperature == 0 else BEAMS)

        def run(batch: list[int]) -> list[list[int]]:
            source, visible = self.padded([sources[index] for index in batch])
            found = beam_search(
                Steps(self.network, self.network.encode(source, visible), visible, sampler),
                source[:, :1],  # both sides start with the same mark
                end=self.tokenizer.marks.ends[0],
                max_steps=max(self.longest(sources[index]) for index in batch),
                beams=beams,
                length_penalty=decoding.length_penalty if beams > 1 else 0.0,
            )
            if not all(found):
                raise HeedfulError("this model's numbers overflow, so it can give no answers")
            limits = (self.longest(sources[index]) for index in batch)
            return [best.tokens[:most] for (best, *_), most in zip(found, limits, strict=True)]

        batches = sorted_batches([len(ids) for ids in sources], _BATCH_TOKENS // beams)
        if sampler is None:
            return infer(run, batches)
        with torch.inference_mode():  # in one thread, so that the draws come in one order
            said = {i: ids for batch in batches for i, ids in zip(batch, run(batch), strict=True)}
        return [said[index] for index in range(len(sources))]

    def longest(self, source: Sequence[int]) -> int:
        """Where a translation that does not end is stopped."""
        return min(self.context, 2 * len(source) + 16)

    def line_of(self, ids: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(ids).split())
