"""The namer's task on packed examples, and its schedule on each device."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import mean

import numpy as np
import torch
from torch import Tensor

from heedful.naming.features import Example
from heedful.naming.metrics import Tally
from heedful.naming.namer import Namer
from heedful.naming.task import WORD_DROPOUT, naming_loss
from heedful.runtime.devices import uses_bfloat16
from heedful.training.loop import Schedule
from heedful.training.task import fingerprint_of
from recipes.source_namer.packed import Batches, Packed

SEED = 0


class PackedTask:
    def __init__(
        self, namer: Namer, projects: Sequence[Packed], held_out: Mapping[str, Sequence[Example]]
    ) -> None:
        self.namer, self.model, self.held_out = namer, namer.network, held_out
        # cuDNN plans its attention anew for each shape of batch.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.batches = Batches(projects, namer.vocabulary, namer.device)
        words = self.batches.sizes[:, 0]
        # A GPU has time to spare for padding, so its one batch to an update is a fair sample.
        self.lengths = (words + 8 if namer.device.type == "cpu" else np.ones_like(words)).tolist()
        digests = (project.digests.sum() for project in projects)
        self.fingerprint = fingerprint_of([namer.settings(), words.sum(), *digests])

    def loss(self, examples: Sequence[int]) -> tuple[Tensor, int]:
        rows = np.array(examples)
        loss = naming_loss(self.model, self.batches.gather(rows), WORD_DROPOUT)
        return loss, int(self.batches.steps[rows].sum())

    def validate(self) -> dict[str, float]:
        scores = {group: one.f1 for group, one in tallies(self.namer, self.held_out).items()}
        scores["score"] = mean(scores.values())
        print(", ".join(f"{group} {f1:.1f}" for group, f1 in scores.items()), flush=True)
        return scores


def tallies(namer: Namer, held_out: Mapping[str, Sequence[Example]]) -> dict[str, Tally]:
    found = {group: Tally() for group in held_out}
    labelled = [(group, example) for group, examples in held_out.items() for example in examples]
    predictions = namer.predict([example.features for _, example in labelled])
    for (group, example), prediction in zip(labelled, predictions, strict=True):
        found[group].add(prediction.outcome(example.name).suggested, example.name)
    return found


def schedule(
    device: torch.device,
    minutes: float | None,
    epochs: float | None,
    rate: float,
    batch: int,
    validations: int,
) -> Schedule:
    """`batch` is in functions. A processor takes them a few at a time, sorted by length."""
    is_gpu = device.type == "cuda"
    return Schedule(
        minutes=minutes,
        epochs=epochs,
        batch_tokens=batch if is_gpu else 2048,
        accumulate=1 if is_gpu else max(1, batch // 48),
        bfloat16=uses_bfloat16("auto", device),
        learning_rate=rate,
        validations=validations,
        checkpoint_seconds=120,
        seed=SEED,
    )
