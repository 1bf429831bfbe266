"""A little data for every task and model type, and short runs on it."""

import itertools
import json
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import safetensors.torch

import heedful
from heedful.cli import main
from heedful.runtime.devices import choose_device
from heedful.training.loop import Run
from heedful.training.process_group import join
from tests.training import toy

GNNS = ("gcn", "gin", "gine", "gat", "ggnn", "gatedgcn", "transformer", "gps", "diffuser")
# A task, its data and a model type.
EACH_TASK = [
    ("name", "code", "namer"),
    ("name", "prepared", "code2vec"),
    ("describe", "code", "describer"),
    ("complete", "code", "completer"),
    ("translate", "lines.txt lines.txt", "translator"),
    ("generate", "lines.txt", "generator"),
    ("classify", "lines.txt", "classifier"),
    ("graph", "graphs.jsonl", "gps"),
]
OTHER_TYPES = [
    *(("name", "code", kind) for kind in ("code2seq", "diffuser")),
    *(("name", "programs", kind) for kind in ("binary-namer", "nero")),
    *(("complete", "code", kind) for kind in ("slm", "token-completer")),
    *(("classify", "lines.txt", kind) for kind in ("lstm", "masked-words")),
    *(("graph", "graphs.jsonl", kind) for kind in GNNS if kind != "gps"),
]
STEPS = 3


def write_data():
    Path("code").mkdir()
    nouns = ("apple", "brick", "cloud", "drum", "eagle", "flute")
    for n, (a, b) in enumerate(itertools.permutations(nouns, 2)):
        Path(f"code/m{n}.py").write_text(
            f'def add_{a}(shelf):\n    """Put the {a} beside a {b}."""\n'
            f"    return shelf.pop({a}, {b} + {n})\n"
        )
    heedful.prepare("code", out="prepared", model_type="code2vec", jobs=1)
    lines = (f"{'ab'[n % 2]} word{n} is one of the {n % 3} short lines\n" for n in range(60))
    Path("lines.txt").write_text("".join(lines))
    graphs = (
        {"edges": [[0, 1], [1, 2]], "x": [[n + 0.5], [0.5], [n % 3]], "y": n + 0.5}
        for n in range(30)
    )
    Path("graphs.jsonl").write_text("\n".join(map(json.dumps, graphs)))


def learn(case, out, stop_at=None, **options):
    """Returns each update's loss. Ctrl-C at `stop_at` leaves the latest weights in a checkpoint."""
    (task, data, kind), losses = case, []

    def watch(done, figures):
        losses.append(figures["loss"])
        if figures["step"] == stop_at:
            signal.raise_signal(signal.SIGINT)

    options = {"steps": STEPS + 1, "jobs": 1, "model_type": kind, "watch": watch, **options}
    try:
        heedful.train(task, data.split(), out=f"{out}-{kind}", **options)
    except KeyboardInterrupt:
        assert len(losses) == STEPS
    return losses


def train_toy(folder, processes, kill_at=None):
    def watch(done, figures):
        if figures["step"] == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)

    schedule = replace(toy.SCHEDULE, accumulate=3, checkpoint_seconds=0)
    run = Run(task := toy.Toy(), schedule, Path(folder), resume=True, processes=processes)
    first_step = run.progress.step
    run.train(watch)
    weights = task.model.state_dict()
    safetensors.torch.save_file(weights, f"{folder}-{processes.rank}", {"from": str(first_step)})


if __name__ == "__main__":  # under torchrun
    processes = join(choose_device("cpu"))
    if sys.argv[1] == "begin":
        for case in EACH_TASK:  # only the second process is interrupted
            learn(case, "two", stop_at=STEPS * processes.rank, device="cpu")
        train_toy("toy-two", processes, kill_at=9 * processes.rank)
    else:
        train_toy("toy-two", processes)
        main(sys.argv[1:])
