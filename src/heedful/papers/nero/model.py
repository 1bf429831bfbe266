"""`--model-type nero`: a function is the set of call-site sequences on its paths."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any, Self

import torch
from torch.nn.utils import rnn

from heedful.binary.analysis.prototypes import prototypes
from heedful.binary.analysis.values import NUMBER, ORIGIN_NAMES, STRING, CallSite
from heedful.binary.answers import DECODED, Answer, Guess
from heedful.binary.earning import DECODER, Earned, hedged, restored
from heedful.binary.evidence import call_evidence
from heedful.binary.program import Program, Routine
from heedful.naming.confidence import Calibration
from heedful.naming.model import NamingModel
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words, split_words
from heedful.nn.inputs import MAX_NAME_WORDS, PAD, UNKNOWN
from heedful.papers.nero.network import (
    ARGUMENT_TOKENS,
    CALLEE_WORDS,
    NeroConfig,
    NeroNetwork,
    Paths,
)
from heedful.papers.recurrent import RecurrentDecoder

_SPECIFIER = re.compile(r"%[-+#\d.*]*[a-z]{1,3}\b")
_CHUNK = 512

Site = tuple[Words, Words]  # the callee's words, and the arguments' tokens
Sequences = tuple[tuple[Site, ...], ...]
_NO_CALLS: Sequences = (((("<no calls>",), ()),),)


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


class Nero(NamingModel[Sequences]):
    """`from_pretrained` and `save_pretrained` are public."""

    model_type = "nero"
    network: NeroNetwork

    def __init__(
        self, config: NeroConfig, vocabulary: Vocabulary, calibration: Calibration | None = None
    ) -> None:
        self.network = NeroNetwork(config, len(vocabulary), vocabulary.sayable)
        self.vocabulary, self.calibration = vocabulary, calibration or Calibration()
        self.earned: Earned = {}

    @classmethod
    def from_settings(cls, config: dict[str, Any], vocabulary: Any) -> Self:
        words = Vocabulary(vocabulary, config["sayable"])
        nero = cls(
            NeroConfig(**config["network"]), words, Calibration.restore(config["calibration"])
        )
        nero.earned = restored(config)
        return nero

    def settings(self) -> tuple[dict[str, Any], Any]:
        config = {
            "network": asdict(self.network.config),
            "sayable": self.vocabulary.sayable,
            "calibration": asdict(self.calibration),
            "earned": self.earned,
        }
        return config, self.vocabulary.words

    def name(self, program: Program, top: int = 1, evidence: bool = False) -> Iterator[Answer]:
        for start in range(0, len(program.routines), _CHUNK):
            routines = program.routines[start : start + _CHUNK]
            functions = [sequences_of(routine, self.network.config) for routine in routines]
            found = self.predict(functions, top=top, attention=evidence)
            for routine, (ranked, attention) in zip(routines, found, strict=True):
                guesses = [
                    Guess(
                        "_".join(c.words),
                        c.words,
                        hedged(p, program.kind, DECODER, self.earned),
                        DECODED,
                    )
                    for c, p in ranked[:top]
                ]
                weights: dict[int, float] = defaultdict(float)
                for site, weight in zip(chain(*routine.paths), attention, strict=False):
                    weights[site.address] += weight
                calls = call_evidence(routine, weights, program.exports) if evidence else []
                yield Answer(guesses, calls)

    def read(self, functions: Sequence[Sequences]) -> RecurrentDecoder:
        encoded = self.network.encode(self._batch(functions))
        return RecurrentDecoder(self.network, self.vocabulary, MAX_NAME_WORDS, *encoded)

    def length(self, function: Sequences) -> int:
        return sum(map(len, function))

    def cost(self, function: Sequences) -> int:
        return self.length(function) + 4

    def _batch(self, functions: Sequence[Sequences]) -> Paths:
        device, ids = self.device, self.vocabulary.ids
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
