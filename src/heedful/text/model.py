"""What the text models share: a network and a tokenizer."""

from __future__ import annotations

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from heedful.files.errors import HeedfulError
from heedful.nn.int8 import Int8Linear, quantize
from heedful.runtime import folder
from heedful.runtime.batching import sorted_batches
from heedful.runtime.model import StoredModel
from heedful.text.network import TextConfig, TextNetwork
from heedful.text.plain import plain
from heedful.text.tokenizer import EncodedText, Tokenizer

BATCH_TOKENS = 2048
# Ordinary text, on which int8 measures the size of each layer's inputs.
_SAMPLE = (
    "The ferry left at 6:45, an hour before sunrise. Most of its 300 passengers were asleep, "
    'but Mara stood on deck. "Is it always this cold?" she asked.\n\nIn 1987 the council voted '
    "(by nine to four) to build a bridge instead; the plan was dropped when costs doubled. "
    "Engineers say that the main problem is the soft clay, which moves a little every year."
)


class TextModel(StoredModel):
    network: TextNetwork
    as_written = False  # see TextOptions

    def __init__(self, network: TextNetwork, tokenizer: Tokenizer) -> None:
        self.network, self.tokenizer = network, tokenizer

    @property
    def context(self) -> int:
        return self.network.config.context

    @property
    def is_int8(self) -> bool:
        return any(isinstance(module, Int8Linear) for module in self.network.modules())

    @classmethod
    def from_pretrained(cls, path: str | os.PathLike[str]) -> Self:
        """From a model folder, or a Hugging Face checkpoint's."""
        from heedful.text.imported.architectures import is_checkpoint
        from heedful.text.imported.loading import import_checkpoint

        if is_checkpoint(Path(path)):
            return cls(*import_checkpoint(Path(path), cls.model_type))
        return super().from_pretrained(path)

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        with torch.device("meta"):  # drawing first weights would take seconds
            network = TextNetwork(TextConfig.from_json(config["network"]))
        tokenizer = Tokenizer.from_json(vocabulary).fitted(
            network.config.vocabulary, cls.model_type
        )
        return cls(network.to_empty(device="cpu"), tokenizer)

    def settings(self) -> tuple[dict[str, Any], Any]:
        return {"network": asdict(self.network.config)}, self.tokenizer.to_json()

    def stored(self, half: bool) -> folder.Stored:
        if self.is_int8:
            raise HeedfulError("an int8 model cannot be saved; save it in float32")
        return super().stored(half)

    def use_int8(self) -> None:
        """Round the weights of the layers that are large enough to gain from it."""
        network = self.network
        if network.output is None and not network.config.labels:
            network.output = nn.Linear(1, 1, bias=False)
            network.output.weight = network.tokens.weight

        def run_sample() -> None:
            states = self.read(self.tokenizer.encode([_SAMPLE])[0][: self.context])
            if network.output is not None:
                network.word_logits(states)

        quantize(network, run_sample)
        if network.config.tied and isinstance(network.output, nn.Linear):
            network.output = None

    def fit(self, sentences: Sequence[str]) -> list[EncodedText]:
        """Each sentence's beginning and its closing mark, within the context."""
        sentences = list(map(str.strip if self.as_written else plain, sentences))
        # To a tokenizer of our own, a second space is a rare word.
        if self.tokenizer.marks.literal and not self.as_written:
            sentences = [" ".join(sentence.split()) for sentence in sentences]
        return [
            EncodedText(ids[: self.context - 1] + ids[-1:], cut)
            if (cut := len(ids) - self.context) > 0
            else EncodedText(ids, 0)
            for ids in self.tokenizer.encode(sentences)
        ]

    def ids_of(self, sentences: Sequence[str]) -> list[list[int]]:
        """`fit`, with one warning for all that were cut."""
        encoded = self.fit(sentences)
        if count := sum(bool(one.cut) for one in encoded):
            message = "warning: %d texts lost their ends, being longer than %d tokens"
            logging.getLogger("heedful").warning(message, count, self.context)
        return [one.ids for one in encoded]

    def padded(self, sequences: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Ids and `visible`: twice [batch, length]."""
        lengths = np.array([len(ids) for ids in sequences])
        visible = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(visible.shape, np.int64)
        ids[visible] = np.concatenate(sequences)
        return torch.from_numpy(ids).to(self.device), torch.from_numpy(visible).to(self.device)

    def length(self, example: Any) -> float:
        """What batches are sorted and filled by."""
        return len(example)

    def loss(self, examples: Sequence[Any]) -> tuple[Tensor, int]:
        """Its sum, and how many terms that has."""
        raise NotImplementedError

    @torch.no_grad()
    def total_loss(self, examples: Sequence[Any]) -> tuple[float, int]:
        batches = sorted_batches(list(map(self.length, examples)), BATCH_TOKENS)
        losses = [self.loss([examples[index] for index in batch]) for batch in batches]
        return sum(float(loss) for loss, _ in losses), sum(count for _, count in losses)

    def read(self, ids: Sequence[int], said: Sequence[int] | None = None) -> Tensor:
        """One pass of every stack over a text. A decoder beside an encoder reads `said`."""
        network, core = self.network, self.network.config.core
        memory = network.encode(self.padded([ids])[0]) if core.encoder_layers else None
        if memory is not None and not core.decoder_layers:
            return memory
        return network.decode(self.padded([said or ids])[0], memory)


class BareEncoder(TextModel):
    """An imported encoder with no head, which can only be fine-tuned or looked into."""

    model_type = "encoder"
