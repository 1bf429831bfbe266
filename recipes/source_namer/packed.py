"""Training examples as a few flat arrays, from which a device gathers each batch by itself."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional

from heedful.files.atomic import replacing
from heedful.naming.batch import sayable_name
from heedful.naming.features import ROLES_START, Example
from heedful.naming.vocabulary import Vocabulary
from heedful.nn.inputs import END, MAX_NAME_WORDS, PAD, START, TAG_BITS, TRAIT_BITS, UNKNOWN


class Packed(NamedTuple):
    """One project's examples. A word is its index in the table, whose first entry pads."""

    table: np.ndarray  # UTF-8, with a NUL between words
    words: np.ndarray  # [tokens]
    tags: np.ndarray  # [tokens, TAG_BITS / 8]
    links: np.ndarray  # [links, 3]
    sizes: np.ndarray  # [examples, 2]: how many of the tokens and of the links are each one's
    traits: np.ndarray  # [examples, TRAIT_BITS / 8]
    names: np.ndarray  # [examples, MAX_NAME_WORDS]
    places: np.ndarray  # likewise: the position to copy the word from, or 0
    digests: np.ndarray  # [examples]

    @classmethod
    def of(cls, examples: Sequence[Example], digests: Sequence[bytes]) -> Packed:
        table = defaultdict(count(1).__next__, {"": 0})
        names = np.zeros((len(examples), MAX_NAME_WORDS), np.int32)
        places = np.zeros(names.shape, np.uint8)
        for row, example in enumerate(examples):
            for step, word in enumerate(sayable_name(example.name)):
                names[row, step] = table[word]
                places[row, step] = word in example.words and 1 + example.words.index(word)
        features = [example.features for example in examples]
        words = np.array([table[word] for one in features for word in one.words], np.int32)
        sizes = [(len(one.words), len(one.links) // 3) for one in features]
        return cls(
            np.frombuffer("\0".join(table).encode(), np.uint8),
            words,
            _rows([one.tags for one in features], TAG_BITS // 8),
            _rows([one.links for one in features], 3),
            np.array(sizes, np.int64).reshape(-1, 2),
            _rows([one.traits for one in features], TRAIT_BITS // 8),
            names,
            places,
            np.frombuffer(b"".join(digests), np.int64),
        )

    @classmethod
    def load(cls, path: Path) -> Packed:
        return cls(**safetensors.numpy.load_file(path))

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(safetensors.numpy.save(self._asdict()))

    def only(self, kept: np.ndarray) -> Packed:
        """With those examples for which `kept` is true."""
        tokens, links = (np.repeat(kept, counts) for counts in self.sizes.T)
        flat = self.words[tokens], self.tags[tokens], self.links[links]
        return Packed(self.table, *flat, *(rows[kept] for rows in self[4:]))

    def without(self, tag_bits: int, trait_bits: int) -> Packed:
        """Also without the words that then have no role. Padding takes their place."""
        tags, traits = self.tags & ~_bytes(tag_bits, TAG_BITS), _bytes(trait_bits, TRAIT_BITS)
        stays = tags[:, ROLES_START // 8 :].any(1)
        starts = self.sizes[:, 0].cumsum() - self.sizes[:, 0]
        links = self.links.copy()
        links[:, 2] *= stays[np.repeat(starts, self.sizes[:, 1])[:, None] + links[:, :2]].all(1)
        return self._replace(
            words=self.words * stays,
            tags=tags * stays[:, None],
            links=links,
            traits=self.traits & ~traits,
            places=self.places * np.append(False, stays)[starts[:, None] + self.places],
        )

    def spellings(self) -> list[str]:
        return self.table.tobytes().decode().split("\0")

    def counts(self) -> list[dict[str, int]]:
        """Of the words in its features, and of those in its names."""
        table = self.spellings()
        return [
            {table[word]: n for word, n in enumerate(np.bincount(ids).tolist()) if word and n}
            for ids in (self.words, self.names.ravel())
        ]


def _bytes(bits: int, size: int) -> np.ndarray:
    return np.frombuffer(bits.to_bytes(size // 8, "little"), np.uint8)


def _rows(parts: Sequence[bytes], width: int) -> np.ndarray:
    return np.frombuffer(b"".join(parts), np.uint8).reshape(-1, width)


class Batches:
    """Gives what `make_batch` and `make_choices` would, without work for each example."""

    def __init__(
        self, projects: Sequence[Packed], vocabulary: Vocabulary, device: torch.device
    ) -> None:
        def joined(parts: Sequence[np.ndarray]) -> Tensor:
            return torch.cat([torch.from_numpy(part).to(device) for part in parts])

        words, names = [], []
        for project in projects:
            known = (vocabulary.ids.get(word, UNKNOWN) for word in project.spellings()[1:])
            ids = np.array([PAD, *known], np.int32)
            words.append(ids[project.words])
            names.append(np.where(ids < vocabulary.sayable, ids, UNKNOWN)[project.names])
        self.sayable, self.device = vocabulary.sayable, device
        self.words, self.names = joined(words), joined(names)
        self.tags, self.links, self.traits, self.places = (
            joined([getattr(project, field) for project in projects])
            for field in ("tags", "links", "traits", "places")
        )
        self.sizes = np.concatenate([project.sizes for project in projects])
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.steps = 1 + np.concatenate([np.count_nonzero(name, 1) for name in names])  # with END
        self.bits = torch.tensor([1 << bit for bit in range(8)], dtype=torch.uint8, device=device)

    def gather(self, rows: np.ndarray) -> list[Tensor]:
        """Words, tags, traits, links and choices."""
        steps, (length, most_links) = self.steps[rows], self.sizes[rows].max(0)
        asked = np.column_stack([rows, steps, self.starts[rows], self.sizes[rows]])
        row, end, word_start, link_start, word_count, link_count = (
            torch.from_numpy(asked).to(self.device).T
        )
        at, is_real = self._spans(word_start, word_count, length)
        words = functional.pad((self.words[at] * is_real).long(), (1, 0), value=START)
        tags = functional.pad(self.tags[at] * is_real[..., None], (0, 0, 1, 0))

        at, is_real = self._spans(link_start, link_count, most_links)
        first, second, kinds = self.links[at].unbind(-1)
        cells = ((first.long() + 1) * (length + 1) + second + 1) * is_real
        links = kinds.new_zeros(len(rows), (length + 1) ** 2).scatter_(1, cells, kinds * is_real)

        places = self.places[row].long()
        said = torch.where(places > 0, self.sayable + places, self.names[row])
        said = functional.pad(functional.pad(said, (1, 0), value=START), (0, 1), value=PAD)
        return [
            words,
            self._unpacked(tags),
            self._unpacked(self.traits[row]),
            links.view(-1, length + 1, length + 1),
            said.scatter_(1, end[:, None], END)[:, : 1 + steps.max()],
        ]

    def _spans(self, starts: Tensor, counts: Tensor, longest: int) -> tuple[Tensor, Tensor]:
        """Indices, [batch, longest], and which of them are not padding."""
        offsets = torch.arange(longest, device=self.device)
        is_real = offsets < counts[:, None]
        return (starts[:, None] + offsets) * is_real, is_real

    def _unpacked(self, packed: Tensor) -> Tensor:
        return (packed[..., None] & self.bits).flatten(-2) > 0
