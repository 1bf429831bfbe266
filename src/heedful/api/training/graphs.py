"""Training a model on graphs."""

from __future__ import annotations

import logging
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch

from heedful.api.graph_rows import Row, read_all, rows_of, wishes_for
from heedful.api.graph_scores import labelled, scores
from heedful.api.training.choices import Choices
from heedful.api.training.job import Closing, Job, Trained
from heedful.files.errors import HeedfulError
from heedful.graph import fitting, splits
from heedful.graph.features import Schema
from heedful.graph.graphs import Graph
from heedful.graph.links import hide_links, without_links
from heedful.graph.model import GraphModel
from heedful.graph.targets import find_targets, learn_goal
from heedful.graph.task import GraphTask

_HELD_OUT_SHARE = 0.2  # of one graph's nodes or pairs
_LEAST_GRAPHS, _LINK_SAMPLES, _LINK_SAMPLE_EDGES = 10, 20, 200_000


def train_on_graphs(
    job: Job, data: Any, model_type: str | None, choices: Choices, jobs: int | None
) -> Trained:
    base = cast("GraphModel | None", job.base)
    shape = (
        choices.fully_adjacent,
        choices.fingerprints,
        choices.layers,
        choices.width,
        choices.hops,
    )
    if base is not None and (model_type or any(shape)):
        raise HeedfulError("--from keeps a model's type and sizes")
    wishes = wishes_for(base, choices.column, choices.nodes, jobs)
    if base is None and (choices.fingerprints or (choices.fingerprints is None and not model_type)):
        wishes = wishes._replace(descriptors=True)
    datasets, job.errors = read_all(data, wishes)
    splits.assign([graph for dataset in datasets for graph in dataset.graphs], choices.split)
    rows = list(rows_of(datasets))
    job.errors += [row.error(row.graph) for row in rows if isinstance(row.graph, HeedfulError)]
    if not (rows := [row for row in rows if isinstance(row.graph, Graph)]):
        raise job.too_little("a graph", 0)

    level, names = (
        find_targets(_graphs(rows), choices.target)
        if base is None or choices.target
        else (base.goal.level, [])
    )
    rows = _with_validation(job, rows, level)
    kind = choices.kind or ("classes" if any(one.has_classes for one in datasets) else None)
    recipe = _recipe(model_type, level, len(rows), choices)
    model = _model(job, recipe, _graphs(rows), level, names, kind)
    rows = [
        row._replace(graph=model.refusal(g) or g)
        for row, g in zip(rows, _graphs(rows), strict=True)
    ]
    parts = labelled(model, rows, job.errors, "train")
    job.errors.sort(key=lambda error: error.index or 0)
    training, held_out = parts.pop("train", []), parts.get("validation", [])
    if not training or not held_out:
        raise job.too_little(
            "labelled graphs to train and to validate on", len(training + held_out)
        )

    task = GraphTask(model, training, held_out, recipe.bend)
    schedule = fitting.schedule_of(
        model, training, job.minutes, job.steps, job.seed, base is not None
    )
    closing = [*held_out, *held_out, *parts.get("test", [])]
    job.follow(schedule, task, model.forecast, closing, Closing(20, 1, most=0.2))
    model.calibrate(held_out)
    return Trained(model, f"{len(training):,} graphs", scores(model, parts))


def _graphs(rows: list[Row]) -> list[Graph]:
    return cast("list[Graph]", [row.graph for row in rows])


def _recipe(model_type: str | None, level: str, graphs: int, choices: Choices) -> fitting.Recipe:
    recipe = fitting.RECIPES[model_type] if model_type else fitting.default_recipe(level, graphs)
    if choices.fully_adjacent and recipe.network.heads:
        raise HeedfulError(f"--fully-adjacent is for GNNs: a {model_type} joins all nodes already")
    if choices.hops and not recipe.network.hops:
        raise HeedfulError("--hops is for --model-type diffuser")
    if choices.fingerprints and level != "graph":
        raise HeedfulError("--fingerprints describe a whole graph, not a node or a link")
    if choices.kind not in (None, "regression", "classes"):
        raise HeedfulError(f"the kind is regression or classes, not {choices.kind!r}")
    asked = {name: getattr(choices, name) for name in ("layers", "width", "hops", "fully_adjacent")}
    try:
        network = replace(recipe.network, **{name: one for name, one in asked.items() if one})
    except ValueError as error:
        raise HeedfulError(str(error)) from error
    fingerprints = recipe.fingerprints if choices.fingerprints is None else choices.fingerprints
    return recipe._replace(network=network, fingerprints=fingerprints)


def _model(
    job: Job,
    recipe: fitting.Recipe,
    graphs: list[Graph],
    level: str,
    names: list[str],
    kind: str | None,
) -> GraphModel:
    base, training = (
        cast("GraphModel | None", job.base),
        _training(graphs),
    )
    if not training:
        raise HeedfulError("the split leaves no graphs to train on")
    if base is not None and names in ([], [target.name for target in base.goal.targets]):
        return base
    goal = learn_goal(level, names, graphs, training, kind)
    if numbered := [
        t.name
        for t in goal.targets
        if len(t.classes) > 2 and not isinstance(t.classes[-1], str) and kind is None
    ]:
        message = (
            "warning: the numbers in %a are taken as classes; --kind regression says otherwise"
        )
        logging.getLogger("heedful").warning(message, numbered[0])
    torch.manual_seed(job.seed)
    hidden = {*names, *(name.rpartition(".")[0] for name in names)} if level == "node" else set()
    if base is None:
        is_small = max(graph.nodes for graph in graphs) <= fitting.WALKED_UP_TO
        steps = fitting.WALK_STEPS * (recipe.walks and is_small)
        schema = Schema.learn(training, hidden, steps, recipe.fingerprints)
        return GraphModel(recipe.network, schema, goal, recipe.members)
    if level != base.goal.level or hidden & base.schema.nodes.keys():
        raise HeedfulError(
            f"the model to start from predicts {base.goal.level}s, and not its inputs"
        )
    model = GraphModel(base.config, base.schema, goal, len(base.members))  # under a new head
    weights = base.network.state_dict().items()
    body = {name: value for name, value in weights if name.split(".")[1] not in ("output", "doubt")}
    model.network.load_state_dict(body, strict=False)
    return model


def _with_validation(job: Job, rows: list[Row], level: str) -> list[Row]:
    """Holds back graphs; or, where there are too few, some of their nodes or links."""
    graphs, rng = _graphs(rows), np.random.default_rng(job.seed)
    marks = [m for m in map(splits.of_nodes, graphs) if m is not None and level == "node"]
    is_given = any(g.split == "validation" for g in graphs) or any("validation" in m for m in marks)
    are_few = not is_given and len(_training(graphs)) < _LEAST_GRAPHS
    if level == "link":
        rows = [
            row._replace(graph=one)
            for row, graph in zip(rows, graphs, strict=True)
            for one in (_link_samples(graph, rng) if are_few else [_with_pairs(graph, rng)])
        ]
    if is_given or (level == "link" and are_few):
        return rows
    if level == "node" and (marks or are_few):
        _hold_back_nodes(_training(graphs), rng)
    else:
        _hold_back_graphs(job, _training(_graphs(rows)))
    return rows


def _training(graphs: list[Graph]) -> list[Graph]:
    return [graph for graph in graphs if graph.split in (None, "train")]


def _hold_back_graphs(job: Job, graphs: list[Graph]) -> None:
    if len(set(keys := list(map(_key, graphs)))) < _LEAST_GRAPHS:
        raise job.too_little(f"{_LEAST_GRAPHS} different graphs", len(set(keys)))
    for graph, is_held in zip(graphs, splits.held_back(keys, job.seed), strict=True):
        graph.split = "validation" if is_held else "train"


def _hold_back_nodes(graphs: list[Graph], rng: np.random.Generator) -> None:
    for graph in graphs:
        marks = splits.of_nodes(graph)
        marks = np.full(graph.nodes, "train", "U10") if marks is None else marks
        trained = rng.permutation(np.flatnonzero(marks == "train"))
        marks[trained[: round(_HELD_OUT_SHARE * len(trained) + 0.5)]] = "validation"
        graph.node_features["split"] = marks[:, None]


def _with_pairs(graph: Graph, rng: np.random.Generator) -> Graph:
    return graph if graph.pairs is not None else hide_links(graph, rng)


def _link_samples(graph: Graph, rng: np.random.Generator) -> list[Graph]:
    """The pairs that validate are never edges of a graph that trains."""
    if graph.split == "test":
        return [_with_pairs(graph, rng)]
    if graph.pairs is not None:
        held, rest = np.split(
            rng.permutation(graph.pairs), [round(_HELD_OUT_SHARE * len(graph.pairs))]
        )
        graph = without_links(graph, held[held[:, 2] == 1, :2].astype(int))
        return [replace(graph, pairs=rest), replace(graph, pairs=held, split="validation")]
    held_out = replace(hide_links(graph, rng), split="validation")
    count = max(1, min(_LINK_SAMPLES, _LINK_SAMPLE_EDGES // max(1, len(graph.edges))))
    samples = (replace(hide_links(held_out, rng, graph), split="train") for _ in range(count))
    return [held_out, *samples]


def _key(graph: Graph) -> Hashable:
    """The same for copies, and for one molecule however its atoms are ordered."""
    if graph.smiles and "x" in graph.node_features:
        atoms = graph.node_features["x"].astype(np.int64)
        codes = np.delete(atoms, 1, 1) @ 131 ** np.arange(atoms.shape[1] - 1)  # less the handedness
        return hash((*np.sort(codes), *np.sort(codes[graph.edges] @ (1, 3))))
    parts = graph.edges, *graph.node_features.values(), *graph.edge_features.values()
    return hash((graph.nodes, *(part.tobytes() for part in parts)))
