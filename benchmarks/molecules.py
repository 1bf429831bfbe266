"""MoleculeNet beside chemprop: `python -m benchmarks.molecules DATA CHEMPROP SET...`.

CHEMPROP is that program's path. It trains with its defaults on the scaffold split, and heedful then
gets as many CPU minutes, from start to scores.
"""

from __future__ import annotations

import argparse
import csv
import resource
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np

import heedful
from benchmarks.clock import cpu_minutes
from benchmarks.projects import print_row
from heedful.cli.tuning import tune_process
from heedful.graph import splits
from heedful.graph.graphs import Graph, GraphOptions
from heedful.graph.metrics import roc_auc
from heedful.graph.readers import read_dataset

SETS = {"delaney": "rmse", "freesolv": "rmse", "lipo": "rmse", "BBBP": "auc", "bace": "auc"}


def chemprop(program: str, data: Path, metric: str, seed: int) -> tuple[float, float]:
    """Its test score, and its CPU minutes."""
    graphs = read_dataset(data, GraphOptions()).graphs
    splits.assign(graphs, "scaffold")
    rows = [(g.smiles, *g.labels.values(), g.split) for g in graphs if isinstance(g, Graph)]
    before = _child_seconds()
    with tempfile.TemporaryDirectory() as out:
        with Path(out, "data.csv").open("w") as file:
            renamed = ((smiles, y, part.replace("validation", "val")) for smiles, y, part in rows)
            csv.writer(file).writerows([("smiles", "y", "split"), *renamed])
        task = "regression" if metric == "rmse" else "classification"
        flags = ["-i", "data.csv", "-o", ".", "-t", task, "--splits-column", "split"]
        flags += ["--target-columns", "y", "--pytorch-seed", str(seed), "--num-workers", "0"]
        subprocess.run([program, "train", *flags], cwd=out, check=True, capture_output=True)
        with Path(out, "model_0/test_predictions.csv").open() as file:
            said = np.array([float(row["y"]) for row in csv.DictReader(file)])
    truth = np.array([y for _, y, part in rows if part == "test"])
    score = np.mean((said - truth) ** 2) ** 0.5 if metric == "rmse" else roc_auc(said, truth == 1)
    return float(score), (_child_seconds() - before) / 60


def ours(data: Path, metric: str, seed: int, minutes: float) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out, cpu_minutes() as now:
        began = now()
        *_, test = heedful.train(
            "graph", data, out=out, split="scaffold", minutes=minutes, seed=seed
        )
        return test.figures[metric], (now() - began) / 60


def _child_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("chemprop")
    parser.add_argument("sets", nargs="+", choices=SETS)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    tune_process()
    print_row("Set", "Metric", "chemprop", "Minutes", "heedful", "Minutes")
    for name in options.sets:
        data, metric, seeds = options.data / f"{name}.csv", SETS[name], range(options.seeds)
        theirs = [chemprop(options.chemprop, data, metric, seed) for seed in seeds]
        own = [ours(data, metric, seed, theirs[seed][1]) for seed in seeds]
        cells = [
            (", ".join(f"{score:.3f}" for score, _ in runs), mean(spent for _, spent in runs))
            for runs in (theirs, own)
        ]
        print_row(name, metric.upper(), *cells[0], *cells[1])


if __name__ == "__main__":
    main()
