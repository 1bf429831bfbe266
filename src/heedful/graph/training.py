"""Training a model on graphs."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch

from heedful.files.errors import HeedfulError
from heedful.files.splits import SPLITS, USUAL_NAMES
from heedful.graph import fitting, splits
from heedful.graph.features import Schema
from heedful.graph.graphs import CIP, Graph
from heedful.graph.identity import copy_key
from heedful.graph.links import link_samples, with_pairs
from heedful.graph.model import GraphModel
from heedful.graph.rows import GraphRow, graphs_of, options_for, read_rows
from heedful.graph.scoring import hashes_in, labelled, scores
from heedful.graph.splits import for_training
from heedful.graph.targets import find_targets, learn_goal
from heedful.graph.task import GraphTask
from heedful.runtime.choices import Choices
from heedful.training.job import Closing, Job, Trained
from heedful.training.splits import LEAST, sampled

_SHAPE = ("layers", "width", "hops", "fully_adjacent")


def train_on_graphs(job: Job, data: Any, choices: Choices) -> Trained:
    base = cast("GraphModel | None", job.base)
    if base and any(getattr(choices, name) for name in ("model_type", "fingerprints", *_SHAPE)):
        raise HeedfulError("--from keeps a model's type and sizes")
    rows = _read(job, data, choices, base)
    level, names = (
        find_targets(graphs_of(rows), choices.target)
        if base is None or choices.target
        else (base.goal.level, [])
    )
    splits.settle(graphs_of(rows), level)
    rows = _with_validation(job, rows, level)
    kind = choices.kind or ("classes" if any(one.has_classes for one in rows) else None)
    recipe = _recipe(level, len(rows), choices)
    model = _model(job, recipe, graphs_of(rows), level, names, kind)
    parts = labelled(model, [row.as_read_by(model) for row in rows], job.errors, "train")
    job.errors.sort(key=lambda error: error.index or 0)
    training, held_out = parts.get("train", []), parts.get("validation", [])
    if not training or not held_out:
        raise job.too_little(
            "labelled graphs to train and to validate on", len(training + held_out)
        )

    task = GraphTask(model, training, held_out, recipe.bend)
    settings = fitting.settings_for(model, training, bool(job.minutes), base is not None)
    schedule = job.schedule(len(training), settings)
    closing = [*held_out, *held_out, *parts.get("test", [])]
    job.follow(schedule, task, model.forecast, closing, Closing(20, 1, most=0.2))
    model.calibrate(held_out)
    model.trained_on |= hashes_in(training)
    metrics = scores(model, parts, graphs_of(rows), SPLITS[1:])
    return Trained(model, f"{len(training):,} graphs", metrics)


def _read(job: Job, data: Any, choices: Choices, base: GraphModel | None) -> list[GraphRow]:
    """The rows that have a graph, each with the split that it is given."""
    options = options_for(base, choices.column, choices.nodes, choices.encoding, choices.jobs)
    is_default = choices.fingerprints is None and not choices.model_type
    if base is None and (choices.fingerprints or is_default):
        options = options._replace(descriptors=True)
    if job.resumes_format_1:
        options = options._replace(canonical_tags=False)
    rows, job.errors = read_rows(data, options)
    kept = {*choices.target, *options.names}
    # Format 1 read chiral tags as written, and no R or S. It knew a split only by its name.
    for graph in graphs_of(rows) if job.resumes_format_1 else ():
        graph.node_features.pop(CIP, None)
        names = (*graph.labels, *graph.node_features, *graph.edge_features)
        kept.update(name for name in names if name.lower() not in USUAL_NAMES)
    splits.assign([row.graph for row in rows], choices.split, kept)
    job.errors += [row.error(row.graph) for row in rows if isinstance(row.graph, HeedfulError)]
    if not (rows := [row for row in rows if isinstance(row.graph, Graph)]):
        raise job.too_little("a graph", 0)
    return rows


def _with_validation(job: Job, rows: list[GraphRow], level: str) -> list[GraphRow]:
    """Holds back graphs; or, where there are too few, some of their nodes or links."""
    graphs, rng = graphs_of(rows), np.random.default_rng(job.seed)
    marks = [m for m in map(splits.of_nodes, graphs) if m is not None and level == "node"]
    is_given = any(g.split == "validation" for g in graphs) or any("validation" in m for m in marks)
    are_few = not is_given and len(for_training(graphs)) < LEAST
    if level == "link":
        rows = [
            row._replace(graph=one)
            for row, graph in zip(rows, graphs, strict=True)
            for one in (link_samples(graph, rng) if are_few else [with_pairs(graph, rng)])
        ]
    if is_given or (level == "link" and are_few):
        return rows
    if level == "node" and (marks or are_few):
        splits.hold_back_nodes(for_training(graphs), rng)
    else:
        _hold_back_graphs(job, for_training(graphs_of(rows)))
    return rows


def _hold_back_graphs(job: Job, graphs: list[Graph]) -> None:
    """A random tenth, with all the copies of a graph on one side."""
    keys = list(map(copy_key, graphs))
    if len(distinct := list(dict.fromkeys(keys))) < LEAST:
        raise job.too_little(f"{LEAST} different graphs", len(distinct))
    chosen = sampled(distinct, job.seed)
    for graph, key in zip(graphs, keys, strict=True):
        graph.split = "validation" if key in chosen else "train"


def _recipe(level: str, graphs: int, choices: Choices) -> fitting.GraphRecipe:
    model_type = choices.model_type
    recipe = fitting.RECIPES[model_type] if model_type else fitting.default_recipe(level, graphs)
    if choices.fully_adjacent and recipe.network.heads:
        raise HeedfulError(f"--fully-adjacent is for GNNs: a {model_type} joins all nodes already")
    if choices.hops and not recipe.network.hops:
        raise HeedfulError("--hops is for --model-type diffuser")
    if choices.fingerprints and level != "graph":
        raise HeedfulError("--fingerprints describe a whole graph, not a node or a link")
    if choices.kind not in (None, "regression", "classes"):
        raise HeedfulError(f"the kind is regression or classes, not {choices.kind!r}")
    asked = {name: getattr(choices, name) for name in _SHAPE}
    try:
        network = replace(recipe.network, **{name: one for name, one in asked.items() if one})
    except ValueError as error:
        raise HeedfulError(str(error)) from error
    fingerprints = recipe.fingerprints if choices.fingerprints is None else choices.fingerprints
    return recipe._replace(network=network, fingerprints=fingerprints)


def _model(
    job: Job,
    recipe: fitting.GraphRecipe,
    graphs: list[Graph],
    level: str,
    names: list[str],
    kind: str | None,
) -> GraphModel:
    base, training = cast("GraphModel | None", job.base), for_training(graphs)
    if not training:
        raise HeedfulError("the split leaves no graphs to train on")
    if base is not None and names in ([], [target.name for target in base.goal.targets]):
        return base
    goal = learn_goal(level, names, graphs, training, kind, job.resumes_format_1)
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
