"""What is to be predicted: of graphs, nodes or pairs; numbers or classes. No torch."""

from __future__ import annotations

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heedful.files.errors import HeedfulError
from heedful.files.labels import classes_of
from heedful.files.numbers import is_bound, is_number
from heedful.graph.graphs import CIP, Graph, Value, value_of
from heedful.graph.splits import of_nodes as splits_of_nodes

LINKS = "links"
_USUAL = ("y", "label", "labels", "target", "targets")
_IDENTIFIER = re.compile(
    r"(?i)(.*[_ ])?(id|idx|index|num|no|number|name|identifier|cid|unnamed.*)|1"
)
_MOST_GUESSED_CLASSES = 20
_POSITIVE = re.compile(r"(?i)active|yes|y|true|t|pos|positive|hit|toxic|\+")


@dataclass
class Target:
    name: str
    classes: Sequence[float | str] = ()  # none for a number
    centre: float = 0.0  # a number's mean, or the commonest class
    scale: float = 1.0
    trust: float = 1.0  # on the predicted error, so that it fits the held-out graphs

    def __post_init__(self) -> None:
        if len(self.classes) == 1:
            raise ValueError(f"{self.name} has only one class")

    @property
    def outputs(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    def label(self, index: int) -> float | str:
        label = self.classes[index]
        return int(label) if isinstance(label, float) and label.is_integer() else label

    def encode(self, value: Value) -> float:
        if value is None:
            return math.nan
        if self.classes:
            return self.classes.index(value) if value in self.classes else self._respelled(value)
        if isinstance(value, str):
            what = "a bound, not a value" if is_bound(value) else "not clearly one number"
            raise HeedfulError(f"{self.name} is {value!r:.40}, which is {what}")
        return (value - self.centre) / self.scale

    def _respelled(self, value: float | str) -> float:
        known = list(map(_spelling, self.classes))
        (found,) = classes_of([_spelling(value)], known).values()
        if found is not None and found not in known:
            raise HeedfulError(f"{self.name} is {value!r:.40}, a class that the model lacks")
        return math.nan if found is None else known.index(found)


@dataclass
class Goal:
    level: str  # graph, node or link
    targets: list[Target]

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Goal:
        return cls(fields["level"], [Target(**one) for one in fields["targets"]])

    def truth(self, graph: Graph) -> np.ndarray:  # [1 or nodes or pairs, targets]; NaN is unknown
        if self.level == "link":
            return np.zeros((0, 1)) if graph.pairs is None else graph.pairs[:, 2:]
        columns = [list(map(t.encode, _values(graph, self.level, t.name))) for t in self.targets]
        return np.array(columns).T


def find_targets(graphs: Sequence[Graph], asked: Sequence[str]) -> tuple[str, list[str]]:
    """The level and the names."""
    of_graphs = list(dict.fromkeys(name for graph in graphs for name in graph.labels))
    of_nodes = list(dict.fromkeys(name for graph in graphs for name in _node_columns(graph)))
    for level, names in (("graph", of_graphs), ("node", of_nodes)):
        if asked and all(found := [_matching(names, one) for one in asked]):
            return level, list(dict.fromkeys(name for some in found for name in some))
    has_pairs = any(graph.pairs is not None for graph in graphs)
    if list(asked) == [LINKS] or (not asked and has_pairs):
        return "link", [LINKS]
    if not asked:
        if found_names := _evident(graphs, of_graphs):
            return "graph", found_names
        if found_names := _matching(of_nodes, "y"):
            return "node", found_names
        of_edges = {name.lower() for graph in graphs for name in graph.edge_features}
        if not of_graphs and not of_nodes and of_edges.isdisjoint(_USUAL):
            logging.getLogger("heedful").warning("warning: with no labels, links are predicted")
            return "link", [LINKS]
    is_molecular = graphs[0].smiles is not None
    stems = dict.fromkeys(
        re.sub(r"\.\d+$", "", n) for n in of_graphs + of_nodes * (not is_molecular)
    )
    choices = ", ".join([*stems, *[LINKS] * (not is_molecular)]) or "it has no labels"
    problem = f"there is no target {', '.join(asked)}" if asked else "say what to predict"
    raise HeedfulError(f"{problem}; --target can be: {choices}")


def learn_goal(
    level: str,
    names: list[str],
    graphs: Sequence[Graph],
    training: Sequence[Graph],
    kind: str | None,
    as_written: bool = False,
) -> Goal:
    """Classes are taken from all `graphs`, and every statistic from the `training` ones.

    `as_written`, as in format 1, no two spellings are one class and a bound is only text.
    """
    if level == "link":
        return Goal(level, [Target(LINKS, [0.0, 1.0])])
    targets = []
    for name in names:
        every = [v for graph in graphs for v in _values(graph, level, name) if v is not None]
        known = [v for graph in training for v in _trained(graph, level, name) if v is not None]
        if not as_written:
            merged = _merged(every)
            every = [one for value in every if (one := merged[value]) is not None]
            known = [one for value in known if (one := merged[value]) is not None]
        targets.append(_target(name, every, known, kind, not as_written and _is_measured(every)))
    return Goal(level, targets)


def _is_measured(values: Sequence[float | str]) -> bool:
    """Bounds such as >10000 are a measurement's, however many. So is "inactive" among fractions."""
    words = {value for value in values if isinstance(value, str)}
    fractions = {value for value in values if isinstance(value, float) and not value.is_integer()}
    if words and len(fractions) > len(words) + 2:
        return True
    unclear = sum(isinstance(v, str) and (is_bound(v) or is_number(v)) for v in values)
    numbers = sum(isinstance(value, float) for value in values)
    return bool(numbers and unclear) and 2 * (numbers + unclear) > len(values)


def _target(
    name: str, every: list[Any], known: list[Any], kind: str | None, is_measured: bool
) -> Target:
    numbers = [value for value in every if isinstance(value, float)]
    if kind != "classes" if is_measured else 2 * len(numbers) > len(every):
        # Stray text among numbers is an error in its own row, and decides nothing.
        every, known = numbers, [value for value in known if isinstance(value, float)]
    if len(set(known)) < 2:
        what = f"only the value {known[0]!r}" if known else "no values"
        raise HeedfulError(f"{name} has {what} to train on")
    if kind == "classes" or (kind is None and not is_measured and _are_classes(every)):
        classes = _classes(name, every)
        return Target(name, classes, classes.index(Counter(known).most_common(1)[0][0]))
    if any(isinstance(value, str) for value in known):
        raise HeedfulError(f"{name} has no numbers to train on")
    return Target(name, (), float(np.mean(known)), float(np.std(known)))


def _merged(values: Sequence[float | str]) -> dict[float | str, Value]:
    """One value for all the spellings of a class, and None for a blank such as ND."""
    spellings = {value: _spelling(value) for value in values}
    numbers = {text: value for value, text in spellings.items() if isinstance(value, float)}
    if len(numbers) == len(spellings):
        return {value: value for value in spellings}
    truths = {"0": 0.0, "1": 1.0} if {"0", "1"} & numbers.keys() else {}  # then TRUE is 1
    classes, numbers = classes_of(map(spellings.__getitem__, values), truths), numbers | truths
    return {
        value: numbers.get(classes[text] or "", classes[text]) for value, text in spellings.items()
    }


def _spelling(value: float | str) -> str:
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def _are_classes(values: Sequence[float | str]) -> bool:
    if len(distinct := set(values)) == 2 or any(isinstance(value, str) for value in distinct):
        return True
    are_few = len(distinct) <= min(_MOST_GUESSED_CLASSES, len(values) / 5)
    return are_few and all(float(value).is_integer() for value in distinct)


def _classes(name: str, values: Sequence[float | str]) -> list[float | str]:
    """Of two words, the second is the one that people look for: "active", or else the rarer."""
    counts = Counter(values)
    classes = sorted(counts, key=lambda value: (isinstance(value, str), value))
    if 2 * len(classes) > max(4, len(values)):
        sample = ", ".join(map(repr, classes[-3:]))
        raise HeedfulError(f"{name} has neither clear numbers nor classes ({sample:.80})")
    if len(classes) == 2 and isinstance(classes[0], str):
        classes.sort(key=lambda word: (bool(_POSITIVE.fullmatch(str(word))), -counts[word]))
    return classes


def _evident(graphs: Sequence[Graph], names: list[str]) -> list[str]:
    """A usual name; or the only column that could be a target; or several of ones and zeros."""
    for usual in _USUAL:
        if found := _matching(names, usual):
            return found
    columns = {
        name: values
        for name in names
        if not _IDENTIFIER.fullmatch(name)
        and len(values := {graph.labels.get(name) for graph in graphs} - {None}) > 1
        and (
            2 * sum(isinstance(value, str) for value in values) <= len(values)
            or 5 * len(values) <= len(graphs)
        )
    }
    is_plain = len(columns) == 1 or all(values <= {0, 1} for values in columns.values())
    return list(columns) if is_plain else []


def _matching(names: Sequence[str], asked: str) -> list[str]:
    pattern = re.compile(re.escape(asked.strip()) + r"(\.\d+)?", re.IGNORECASE)
    return [asked] if asked in names else [name for name in names if pattern.fullmatch(name)]


def _node_columns(graph: Graph) -> dict[str, np.ndarray]:
    return {
        name if values.shape[1] == 1 else f"{name}.{index}": column
        for name, values in graph.node_features.items()
        if name not in ("split", CIP)
        for index, column in enumerate(values.T)
    }


def _values(graph: Graph, level: str, name: str) -> list[Value]:
    if level == "graph":
        return [graph.labels.get(name)]
    column = _node_columns(graph).get(name)
    return [None] * graph.nodes if column is None else list(map(value_of, column.tolist()))


def _trained(graph: Graph, level: str, name: str) -> list[Value]:
    values = _values(graph, level, name)
    if level != "node" or (marks := splits_of_nodes(graph)) is None:
        return values
    return [value for value, mark in zip(values, marks, strict=True) if mark == "train"]
