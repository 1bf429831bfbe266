"""code2seq (Alon and others, 2019): an LSTM reads each path, and another says a name's words."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from heedful.naming.words import Words
from heedful.nn.inputs import PAD, UNKNOWN
from heedful.nn.recurrent import LuongDecoder, final_states
from heedful.papers.paths.namer import (
    CONTEXT_DROPOUT,
    MAX_WORDS,
    READ_CONTEXTS,
    PathConfig,
    PathNamer,
    Sample,
    Vocabularies,
    padded,
    shrink,
)
from heedful.papers.recurrent import RecurrentDecoder
from heedful.source.reading.contexts import MAX_SUBTOKENS, Contexts

_OUTPUT_DROPOUT = 0.5


class Code2SeqNetwork(LuongDecoder):
    def __init__(self, config: PathConfig, lists: Vocabularies) -> None:
        embedding, width = config.embedding, config.decoder
        super().__init__(len(lists.targets), embedding, width, _OUTPUT_DROPOUT)
        self.subtoken = nn.Embedding(len(lists.tokens), embedding, padding_idx=PAD)
        self.node = nn.Embedding(len(lists.paths), embedding)
        self.forwards = nn.LSTMCell(embedding, embedding)
        self.backwards = nn.LSTMCell(embedding, embedding)
        self.context_dropout = nn.Dropout(CONTEXT_DROPOUT)
        self.project = nn.Linear(4 * embedding, width, bias=False)
        shrink(self.subtoken)

    def encode(
        self,
        leaves: Tensor,  # [leaves, subtokens]: all those of the batch
        ends: Tensor,  # [contexts, 2]: rows of `leaves`
        paths: Tensor,  # [contexts, nodes]
        visible: Tensor,  # [batch, length]
    ) -> Tensor:  # [batch, length, width]
        tokens = nn.functional.embedding(ends, self.subtoken(leaves).sum(1)).flatten(1)
        last = (paths != PAD).sum(1, keepdim=True) - 1
        # Indexes wrap around to the padding, which so stays at the end.
        backwards = paths.gather(1, (last - torch.arange(paths.size(1)).to(last)) % paths.size(1))
        read = [
            final_states(self.node.weight, [self.forwards], paths),
            final_states(self.node.weight, [self.backwards], backwards),
        ]
        contexts = self.context_dropout(torch.cat([tokens, *read], 1))
        return padded(self.project(contexts).tanh(), visible)


class Code2Seq(PathNamer):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "code2seq"
    network: Code2SeqNetwork

    def _build(self) -> Code2SeqNetwork:
        self._label_ids = {label: index for index, label in enumerate(self.lists.paths)} | {"": PAD}
        return Code2SeqNetwork(self.config, self.lists)

    def read(self, functions: Sequence[Contexts]) -> _Sampled:
        rows: dict[Words, int] = {}
        ends, paths, chosen = [], [], [self._choose(len(one.ends)) for one in functions]
        longest = max(one.paths.shape[1] for one in functions)
        for one, kept in zip(functions, chosen, strict=True):
            leaves = np.array([rows.setdefault(token, len(rows)) for token in one.tokens])
            labels = np.array([self._label_ids.get(label, UNKNOWN) for label in one.labels])
            ends.append(leaves[one.ends[kept]])
            paths.append(np.full((len(kept), longest), PAD))
            paths[-1][:, : one.paths.shape[1]] = labels[one.paths[kept]]
        subtokens = [
            [self._token_ids.get(word, UNKNOWN) for word in token]
            + [PAD] * (MAX_SUBTOKENS - len(token))
            for token in rows
        ]
        sample = Sample(functions, chosen, self.device)
        all_leaves, all_ends, all_paths = self._tensors([np.array(subtokens)], ends, paths)
        memory = self.network.encode(all_leaves, all_ends, all_paths, sample.visible)
        return _Sampled(self, memory, sample)

    def _choose(self, count: int) -> np.ndarray:
        """Fresh contexts at each step of training; afterwards, an even spread."""
        if count > READ_CONTEXTS and self.network.training:
            return torch.randperm(count)[:READ_CONTEXTS].numpy()
        kept = min(count, READ_CONTEXTS)
        return np.arange(kept) * count // max(kept, 1)


class _Sampled(RecurrentDecoder):
    def __init__(self, model: Code2Seq, memory: Tensor, sample: Sample) -> None:
        super().__init__(model.network, model.targets, MAX_WORDS, memory, sample.visible)
        self._sample = sample

    def attention(self, names: Sequence[Words]) -> Tensor:
        return self._sample.spread(super().attention(names))
