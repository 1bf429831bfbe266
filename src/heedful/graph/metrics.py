"""Scores of a graph model, averaged over the targets that they apply to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from heedful.graph.model import GraphModel
from heedful.graph.network import GraphExample


def figures_of(model: GraphModel, examples: Sequence[GraphExample]) -> dict[str, float]:
    """Errors are in the targets' units, and the other scores are from 0 to 1."""
    truths = np.concatenate([one.truth for one in examples])
    found: dict[str, list[float]] = defaultdict(list)
    forecasts = model.forecast(examples)
    for target, forecast, truth in zip(model.goal.targets, forecasts, truths.T, strict=True):
        if not (known := ~np.isnan(truth)).any():
            continue
        said, truth = forecast.values[known], truth[known]
        if not target.classes:
            found["rmse"].append(target.scale * np.sqrt(np.mean((said - truth) ** 2)))
            found["mae"].append(target.scale * np.mean(np.abs(said - truth)))
            found["constant_rmse"].append(target.scale * np.sqrt(np.mean(truth**2)))
            continue
        if len(target.classes) == 2 and 0 < truth.mean() < 1:
            found["auc"].append(roc_auc(said[:, 1], truth == 1))
            found["ap"].append(average_precision(said[:, 1], truth == 1))
        found["accuracy"].append(np.mean(said.argmax(1) == truth))
        found["constant_accuracy"].append(np.mean(truth == target.centre))
        found["log_loss"].append(
            -np.mean(np.log(said[np.arange(len(said)), truth.astype(int)] + 1e-12))
        )
    if model.goal.level == "link":
        scores = np.split(
            forecasts[0].values[:, 1], np.cumsum([len(one.truth) for one in examples])[:-1]
        )
        ranks = [r for one, s in zip(examples, scores, strict=True) for r in _ranks(one, s)]
        found["mrr"] = [1 / rank for rank in ranks]
    return {name: float(np.mean(values)) for name, values in found.items() if values}


def roc_auc(scores: np.ndarray, is_positive: np.ndarray) -> float:
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    below = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
    return float(np.mean(below) / 2 / len(negatives))


def average_precision(scores: np.ndarray, is_positive: np.ndarray) -> float:
    positives = np.sort(scores[is_positive])
    found = len(positives) - positives.searchsorted(positives)
    return float(np.mean(found / (len(scores) - np.sort(scores).searchsorted(positives))))


def _ranks(example: GraphExample, scores: np.ndarray) -> list[float]:
    """Of each true link among the false ones from the same node, where there are any."""
    assert example.pairs is not None
    truth, sources = example.truth[:, 0], example.pairs[:, 0].tolist()
    rivals: dict[int, list[float]] = defaultdict(list)
    for row in np.flatnonzero(truth == 0):
        rivals[sources[row]].append(scores[row])
    return [
        1
        + sum((other > scores[row]) + (other == scores[row]) / 2 for other in rivals[sources[row]])
        for row in np.flatnonzero(truth == 1)
        if sources[row] in rivals
    ]
