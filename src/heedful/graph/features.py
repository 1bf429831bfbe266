"""How a model reads a graph's features, learned from the training graphs. No torch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.graph.graphs import CHIRAL_TAG, CIP, Features, Graph
from heedful.graph.structure import fragments, return_chances

_MOST_CATEGORIES, _MOST_FRAGMENTS, _CHUNK = 128, 2048, 256
_NEVER_READ = ("split", "y", "node_y", "id", "name")
_MOST_SIGMAS = 20


class EncodedGraph(NamedTuple):
    flags: np.ndarray  # [nodes, categories], as bytes
    numbers: np.ndarray  # [nodes, numbers]
    edges: np.ndarray  # [edges, 2]
    edge_flags: np.ndarray
    edge_numbers: np.ndarray
    fragments: np.ndarray  # [nodes * radii]: places in the vocabulary, without the unknown
    descriptors: np.ndarray


@dataclass
class Coding:
    """For one named feature: which columns are categories, and how to scale the others."""

    columns: int
    categories: list[tuple[int, list[bool | float | str]]]  # a column, and its values
    numbers: list[tuple[int, float, float]]  # a column, its mean and its spread

    def __post_init__(self) -> None:
        used = [at for at, _ in self.categories] + [at for at, _, _ in self.numbers]
        is_filled = all(kept for _, kept in self.categories)
        if not is_filled or not all(0 <= at < self.columns for at in used):
            raise ValueError(f"a feature of {self.columns} columns cannot have this coding")

    @classmethod
    def learn(cls, values: np.ndarray) -> Coding:
        coding = cls(values.shape[1], [], [])
        for index, column in enumerate(values.T):
            distinct, counts = np.unique(column, return_counts=True)
            is_text, is_few = values.dtype.kind == "U", len(distinct) <= _MOST_CATEGORIES
            if is_text or (values.dtype.kind != "f" and is_few):
                common = [
                    i for i in (-counts).argsort(kind="stable") if counts[i] > 1 or not is_text
                ]
                kept = sorted(distinct[common[:_MOST_CATEGORIES]].tolist())
                if len(distinct) > 1 and kept:  # of two values, one flag says all
                    coding.categories.append(
                        (index, kept[1:] if len(kept) == len(distinct) == 2 else kept)
                    )
            elif len(finite := column[np.isfinite(column)].astype(float)) and finite.std() > 0:
                # Flags stay flags: scaled, a rare one would be huge.
                is_flag = set(distinct[:3].tolist()) == {0, 1}
                mean, spread = (0.0, 1.0) if is_flag else (finite.mean(), finite.std())
                coding.numbers.append((index, float(mean), float(spread)))
        return coding

    def flags(self, values: np.ndarray) -> list[np.ndarray]:
        return [values[:, at, None] == np.array(kept) for at, kept in self.categories]

    def scaled(self, values: np.ndarray) -> np.ndarray:
        if not self.numbers:
            return np.zeros((len(values), 0))
        columns, means, spreads = map(list, zip(*self.numbers, strict=True))
        return np.nan_to_num((values[:, columns] - means) / spreads).clip(
            -_MOST_SIGMAS, _MOST_SIGMAS
        )

    @property
    def width(self) -> int:
        return len(self.numbers) + sum(len(kept) for _, kept in self.categories)

    @property
    def is_text(self) -> bool:
        return any(isinstance(kept[0], str) for _, kept in self.categories)


@dataclass
class Schema:
    nodes: dict[str, Coding]
    edges: dict[str, Coding]
    walk_steps: int  # of the random-walk encoding, which shows the rings that messages cannot
    typical_size: float
    fragments: list[int] = field(default_factory=list)  # sorted hashes
    descriptors: Coding | None = None

    @classmethod
    def learn(
        cls, graphs: Sequence[Graph], hidden: Collection[str], walk_steps: int, fingerprints: bool
    ) -> Schema:
        """`hidden` features are the answers."""
        nodes = _codings(list(map(without_tags, graphs)), {*hidden, *_NEVER_READ})
        edges = _codings([g.edge_features for g in graphs if len(g.edges)], _NEVER_READ)
        schema = cls(nodes, edges, 0, float(np.mean([graph.nodes for graph in graphs])))
        if fingerprints:
            usable = [graph for graph in graphs if schema.misfit(graph) is None]
            found = [np.unique(one.fragments) for one in schema.encode(usable, hashes=True)]
            hashes, counts = np.unique(np.concatenate(found), return_counts=True)
            common = (-counts).argsort(kind="stable")[:_MOST_FRAGMENTS]
            schema.fragments = sorted(hashes[common[counts[common] > 1]].tolist())
            if all(graph.descriptors is not None for graph in usable):
                schema.descriptors = Coding.learn(np.array([g.descriptors for g in usable]))
        schema.walk_steps = walk_steps
        return schema

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Schema:
        fields = dict(fields)
        for part in ("nodes", "edges"):
            fields[part] = {name: Coding(**one) for name, one in fields[part].items()}
        fields["descriptors"] = fields["descriptors"] and Coding(**fields["descriptors"])
        return cls(**fields)

    @property
    def node_width(self) -> int:
        return sum(coding.width for coding in self.nodes.values()) + 1 + self.walk_steps

    @property
    def edge_width(self) -> int:
        return sum(coding.width for coding in self.edges.values())

    @property
    def fingerprint_width(self) -> int:
        return len(self.fragments) + (self.descriptors.width if self.descriptors else 0)

    @property
    def reads_chiral_tags(self) -> bool:
        """As models of format 1 do, and those trained on an OGB folder."""
        return "x" in self.nodes and CHIRAL_TAG in dict(self.nodes["x"].categories)

    def misfit(self, graph: Graph) -> HeedfulError | None:
        """Why the graph cannot be read as the training graphs were."""
        if self.descriptors and graph.descriptors is None:
            return HeedfulError("this model reads descriptors of molecules, so it needs SMILES")
        if CIP in self.nodes and CIP not in graph.node_features:
            return HeedfulError("this model reads R and S of molecules, so it needs SMILES")
        parts = [
            ("node", self.nodes, graph.node_features),
            ("edge", self.edges, graph.edge_features),
        ]
        for what, codings, features in parts[: 1 + bool(len(graph.edges))]:
            for name, coding in codings.items():
                found = features.get(name)
                if found is None or _form(found) != (coding.columns, coding.is_text):
                    kind = "text" if coding.is_text else "numbers"
                    wanted = f"the {what} feature {name!r}, with {coding.columns} columns of {kind}"
                    return HeedfulError(f"the model needs {wanted}")
        return None

    def encode(self, graphs: Sequence[Graph], hashes: bool = False) -> list[EncodedGraph]:
        chunks = (graphs[start : start + _CHUNK] for start in range(0, len(graphs), _CHUNK))
        return [one for chunk in chunks for one in self._encode(chunk, hashes)]

    def _encode(self, graphs: Sequence[Graph], hashes: bool) -> list[EncodedGraph]:
        """All at once, as one graph, since NumPy's overhead would exceed its work on each."""
        node_at = [0, *accumulate(graph.nodes for graph in graphs)]
        edge_at = [0, *accumulate(len(graph.edges) for graph in graphs)]
        edges = np.concatenate([g.edges + first for g, first in zip(graphs, node_at, strict=False)])
        flags, numbers = _read(self.nodes, [g.node_features for g in graphs], node_at[-1])
        linked = [graph.edge_features for graph in graphs if len(graph.edges)]
        edge_flags, edge_numbers = _read(self.edges, linked, edge_at[-1])
        degrees = np.log1p(np.bincount(edges[:, 1], minlength=node_at[-1]))[:, None] - 1
        walks = return_chances(edges, node_at[-1], self.walk_steps)
        numbers = np.concatenate([numbers, degrees, walks], 1, dtype=np.float32)
        found = np.zeros((node_at[-1], 0), np.int64)
        if hashes or self.fragments:
            found = fragments(flags, edges, edge_flags)
        if self.fragments:
            known = np.array(self.fragments)
            places = known.searchsorted(found) % len(known)
            found = np.where(known[places] == found, places, -1).astype(np.int16)
        descriptors = np.zeros((len(graphs), 0))
        if self.descriptors:
            descriptors = self.descriptors.scaled(np.array([g.descriptors for g in graphs]))
        return [
            EncodedGraph(
                *(flags[a:b], numbers[a:b], graph.edges, edge_flags[c:d], edge_numbers[c:d]),
                found[a:b][found[a:b] >= 0],
                row,
            )
            for graph, (a, b), (c, d), row in zip(
                graphs, pairwise(node_at), pairwise(edge_at), descriptors, strict=True
            )
        ]


def without_tags(graph: Graph) -> Features:
    """The features of its nodes that do not depend on their order."""
    if graph.smiles is None or CIP not in graph.node_features:
        return graph.node_features
    x = graph.node_features["x"].copy()
    x[:, CHIRAL_TAG] = 0
    return graph.node_features | {"x": x}


def _form(values: np.ndarray) -> tuple[int, bool]:
    return values.shape[1], values.dtype.kind == "U"


def _codings(rows: Sequence[Features], hidden: Collection[str]) -> dict[str, Coding]:
    """Of the features that most graphs have, in the form that most have."""
    forms = Counter((name, _form(values)) for row in rows for name, values in row.items())
    codings = {}
    for (name, form), count in forms.items():
        if 2 * count > len(rows) and name not in hidden:
            alike = [row[name] for row in rows if name in row and _form(row[name]) == form]
            codings[name] = Coding.learn(np.concatenate(alike))
    return {name: coding for name, coding in codings.items() if coding.width}


def _read(
    codings: dict[str, Coding], rows: Sequence[Features], count: int
) -> tuple[np.ndarray, np.ndarray]:
    flags, numbers = [np.zeros((count, 0), bool)], [np.zeros((count, 0))]
    for name, coding in codings.items():
        empty = np.zeros((0, coding.columns), str if coding.is_text else float)
        values = np.concatenate([row[name] for row in rows] or [empty])
        flags += coding.flags(values)
        numbers.append(coding.scaled(values))
    return np.concatenate(flags, 1), np.concatenate(numbers, 1, dtype=np.float32)
