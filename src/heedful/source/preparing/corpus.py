"""Learning from a prepared corpus, of which only a sample and one window are ever in memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.source.preparing.rows import PREPARED_TYPES, CorpusFunction
from heedful.training.shards import MANIFEST, Corpus, damage_blamed_on
from heedful.training.streaming import StreamedTask
from heedful.training.task import Task

WINDOW = 50_000  # functions, at most, that are shuffled together


class Prepared:
    def __init__(self, folder: Path, seed: int) -> None:
        self._corpus, self._seed = Corpus(folder), seed
        self.manifest = self._corpus.manifest
        if self.manifest.model_type not in PREPARED_TYPES:
            raise HeedfulError(f"unknown type {self.manifest.model_type!r}", folder / MANIFEST)
        self._windows = max(1, min(self._corpus.blocks, math.ceil(self._corpus.size / WINDOW)))

    def sample(self) -> list[list[CorpusFunction]]:
        """Files from all over the corpus, to learn a vocabulary from and to hold some back."""
        return self._files(self._blocks(0, 0))

    def streamed(
        self, task_of: Callable[[list[CorpusFunction]], Task], held_out: Sequence[CorpusFunction]
    ) -> Task:
        hidden = {one.digest for one in held_out}

        def read(epoch: int, window: int) -> list[CorpusFunction]:
            files = self._files(self._blocks(epoch, window))
            return [one for file in files for one in file if one.digest not in hidden]

        return StreamedTask(
            task_of,
            read,
            size=self._corpus.size - len(hidden),
            windows=self._windows,
            fingerprint=str(self._corpus.checksum),
        )

    def _blocks(self, epoch: int, window: int) -> list[int]:
        order = np.random.default_rng([self._seed, epoch]).permutation(self._corpus.blocks)
        return order[window :: self._windows].tolist()

    def _files(self, blocks: Iterable[int]) -> list[list[CorpusFunction]]:
        files, model_type = [], self.manifest.model_type
        for shard, rows in self._corpus.files_in(blocks):
            with damage_blamed_on(shard):
                files.append([CorpusFunction.from_row(row, model_type) for row in rows])
        return files
