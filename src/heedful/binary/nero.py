"""`--model-type nero`: a function is the set of call-site sequences on its paths."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import rnn

from heedful.binary.nero_network import (
    ARGUMENT_TOKENS,
    CALLEE_WORDS,
    NeroConfig,
    NeroNetwork,
    NeroStepper,
    Paths,
)
from heedful.binary.program import Program, Routine, call_text
from heedful.binary.slicing import NUMBER, ORIGIN_NAMES, STRING, CallSite, prototypes
from heedful.binary.verdicts import DECODED, Guess, Sign, Verdict
from heedful.naming.batch import MAX_NAME_WORDS
from heedful.naming.confidence import (
    MIN_FUNCTIONS,
    Calibration,
    Candidate,
    confident_from,
    describe,
)
from heedful.naming.metrics import Outcome, Tally
from heedful.naming.namer import BEAMS
from heedful.naming.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from heedful.naming.words import Words, split_words
from heedful.nn.search import beam_search
from heedful.training import folder
from heedful.training.batching import sorted_batches
from heedful.training.devices import infer
from heedful.training.folder import VOCABULARY
from heedful.training.task import fingerprint_of

VARIANTS = {
    "nero": NeroConfig(),
    "nero-no-apis": NeroConfig(apis=False),
    "nero-no-values": NeroConfig(values=False),
}
_SPECIFIER = re.compile(r"%[-+#\d.*]*[a-z]{1,3}\b")
_CHUNK = 512

Site = tuple[Words, Words]  # the callee's words, and the arguments' tokens
Sequences = tuple[tuple[Site, ...], ...]
Named = tuple[list[tuple[Candidate, float]], list[float]]
_NO_CALLS: Sequences = (((("<no calls>",), ()),),)


class NeroExample(NamedTuple):
    sequences: Sequences
    name: Words

    @property
    def words(self) -> Words:
        return tuple(
            dict.fromkeys(word for path in self.sequences for site in path for word in chain(*site))
        )


def sequences_of(routine: Routine, config: NeroConfig) -> Sequences:
    return tuple(tuple(_site(site, config) for site in path) for path in routine.paths) or _NO_CALLS


def _site(site: CallSite, config: NeroConfig) -> Site:
    callee: Words = ("<indirect>",) if site.callee is None else ("<internal>",)
    kinds = ""
    if isinstance(site.callee, str):
        callee = split_words(site.callee)[:CALLEE_WORDS] if config.apis else ("<import>",)
        kinds = prototypes().get(site.callee, "")
    tokens: list[str] = []
    for position, (origin, content) in enumerate(site.arguments if config.values else ()):
        if origin == STRING:
            tokens += [word for word in split_words(_SPECIFIER.sub(" ", str(content))) if word[1:]]
        elif origin == NUMBER:
            tokens.append("STK" if kinds[position : position + 1] == "p" else str(content))
        else:
            tokens.append(ORIGIN_NAMES[origin])
    return callee, tuple(tokens[:ARGUMENT_TOKENS])


def _cost(sequences: Sequences) -> int:
    return sum(map(len, sequences)) + 4


class Nero:
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "nero"

    def __init__(
        self,
        config: NeroConfig,
        vocabulary: Vocabulary,
        calibration: Calibration | None = None,
        card: str = "",
    ) -> None:
        self.network = NeroNetwork(config, len(vocabulary), vocabulary.sayable)
        self.vocabulary, self.calibration, self.card = (
            vocabulary,
            calibration or Calibration(),
            card,
        )

    @property
    def threshold(self) -> float | None:
        return self.calibration.confident_from

    @classmethod
    def from_pretrained(cls, path: str | os.PathLike[str]) -> Nero:
        with folder.loading(Path(path)) as (config, weights, texts):
            vocabulary = Vocabulary(json.loads(texts[VOCABULARY]), config["sayable"])
            calibration = Calibration.restore(config["calibration"])
            nero = cls(
                NeroConfig(**config["network"]), vocabulary, calibration, texts.get(folder.CARD, "")
            )
            nero.network.load_state_dict(weights)
            return nero

    def save_pretrained(self, path: str | os.PathLike[str]) -> None:
        config = {
            "model_type": self.model_type,
            "network": asdict(self.network.config),
            "sayable": self.vocabulary.sayable,
            "calibration": asdict(self.calibration),
        }
        texts = {VOCABULARY: json.dumps(self.vocabulary.words) + "\n", folder.CARD: self.card}
        folder.save(Path(path), folder.Stored(config, self.network.state_dict(), texts))

    def name(self, program: Program, top: int = 1, signs: bool = False) -> Iterator[Verdict]:
        for start in range(0, len(program.routines), _CHUNK):
            routines = program.routines[start : start + _CHUNK]
            found = self.predict([sequences_of(r, self.network.config) for r in routines], top)
            for routine, (ranked, attention) in zip(routines, found, strict=True):
                guesses = [Guess("_".join(c.words), c.words, p, DECODED) for c, p in ranked[:top]]
                weights: dict[int, float] = defaultdict(float)
                for site, weight in zip(chain(*routine.paths), attention, strict=False):
                    weights[site.address] += weight
                calls = routine.calls if signs else ()
                yield Verdict(
                    guesses,
                    [
                        Sign(call_text(s, program.exports), "call", weights[s.address], s.address)
                        for s in calls
                    ],
                )

    def predict(self, functions: Sequence[Sequences], top: int = 1) -> list[Named]:
        """For each function, its ranked names and the attention on each call of each path."""
        self.network.eval()
        batches = sorted_batches(list(map(_cost, functions)), 2048)
        return infer(lambda batch: self._predict([functions[i] for i in batch], top), batches)

    def _predict(self, functions: Sequence[Sequences], top: int) -> list[Named]:
        memory, visible = self.network.encode(self.batch(functions))
        beams = beam_search(
            NeroStepper(self.network, memory, visible),
            torch.full((len(functions), 1), START, device=memory.device),
            end=END,
            max_steps=MAX_NAME_WORDS,
            beams=max(BEAMS, top),
        )
        words = self.vocabulary.words
        found = ([(tuple(words[t] for t in h.tokens), h.log_prob) for h in beam] for beam in beams)
        ranked = [self.calibration.rank(describe(beam)) for beam in found]
        said = self.targets([best[0][0].words for best in ranked])
        _, attention = self.network.decode(memory, visible, said[:, :-2])
        attention = (attention * (said[:, 1:-1, None] > END)).sum(1)
        shares = attention / attention.sum(-1, keepdim=True)
        return list(zip(ranked, shares.tolist(), strict=True))

    def calibrate(self, held_out: Sequence[NeroExample]) -> list[Outcome]:
        """Fit the confidence if there are enough functions to. Returns how they were named."""
        sequences, names = zip(*held_out, strict=True)
        beams = [[candidate for candidate, _ in ranked] for ranked, _ in self.predict(sequences)]
        if len(held_out) >= MIN_FUNCTIONS:
            self.calibration = self.calibration.refit(beams, names)
        best = [self.calibration.rank(beam)[0] for beam in beams]
        found = [Outcome(c.words, name, p) for (c, p), name in zip(best, names, strict=True)]
        if len(held_out) >= MIN_FUNCTIONS:
            self.calibration = replace(self.calibration, confident_from=confident_from(found))
        return found

    def batch(self, functions: Sequence[Sequences]) -> Paths:
        device, ids = self.network.output.weight.device, self.vocabulary.ids
        rows: dict[Site, int] = {}
        paths = [
            torch.tensor([rows.setdefault(site, len(rows)) for site in path])
            for path in chain(*functions)
        ]

        def padded(words: Words, size: int) -> list[int]:
            return [ids.get(word, UNKNOWN) for word in words] + [PAD] * (size - len(words))

        sites = [
            padded(callee, CALLEE_WORDS) + padded(values, ARGUMENT_TOKENS)
            for callee, values in rows
        ]
        return Paths(
            torch.tensor(sites, device=device),
            rnn.pad_sequence(paths, batch_first=True).to(device),
            torch.tensor([len(path) for path in paths]),
            [sum(map(len, sequences)) for sequences in functions],
        )

    def targets(self, names: Sequence[Words]) -> Tensor:  # [batch, steps]
        ids, sayable = self.vocabulary.ids, self.vocabulary.sayable
        rows = [
            torch.tensor([START, *(ids.get(word, UNKNOWN) for word in name[:MAX_NAME_WORDS]), END])
            for name in names
        ]
        said = rnn.pad_sequence(rows, batch_first=True).to(self.network.output.weight.device)
        return said.masked_fill(said >= sayable, UNKNOWN)


class NeroTask:
    def __init__(
        self, nero: Nero, training: Sequence[NeroExample], validation: Sequence[NeroExample]
    ) -> None:
        self.nero, self.model, self.training, self.validation = (
            nero,
            nero.network,
            training,
            validation,
        )
        self.lengths = [_cost(example.sequences) for example in training]
        self.fingerprint = fingerprint_of([nero.network.config, nero.vocabulary.words, *training])

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        sequences, names = zip(*(self.training[index] for index in examples), strict=True)
        said = self.nero.targets(names)
        logits, _ = self.model.decode(*self.model.encode(self.nero.batch(sequences)), said[:, :-1])
        loss = functional.cross_entropy(logits.mT, said[:, 1:], ignore_index=PAD, reduction="sum")
        return loss, int((said[:, 1:] != PAD).sum())

    def validate(self) -> dict[str, float]:
        """By F1, since the loss on new functions rises long before the names stop improving."""
        tally, (sequences, names) = Tally(), zip(*self.validation, strict=True)
        for (((best, _), *_), _), name in zip(self.nero.predict(sequences), names, strict=True):
            tally.add(best.words, name)
        return {"validation_f1": tally.f1, "score": tally.f1}
