"""Short runs on untidy data. A version's checkpoints of them were stopped after two steps."""

import contextlib
import signal
from pathlib import Path

import heedful

FIRST = Path(__file__).parent / "1"
RUNS = ["translator", "generator", "classifier", "graph"]


def write_data():
    """With copies, odd spaces, labels in two spellings, and names that tell of a split."""
    texts = [f"one{'  ' if n % 4 else chr(160)}cat {n % 75}{' .' * (n % 2)}" for n in range(90)]
    labels = [("glad", "sad", "Sad", "?", "glad")[n % 5] for n in range(90)]
    parts = [("train", "train", "test")[n % 3] for n in range(90)]
    smiles = ["C" * (1 + n % 45) + "ON"[n // 45] for n in range(90)]
    Path("train.txt").write_text("\n".join(texts[:70]), "utf-8")
    Path("dev.txt").write_text("\n".join(texts[70:]), "utf-8")
    for name, column in {"text": texts, "smiles": smiles}.items():
        rows = map(",".join, zip(column, labels, parts, strict=True))
        Path(f"{name}.csv").write_text("\n".join([f"{name},label,role", *rows]), "utf-8")


def write_code():
    """With kinds of file that only later versions read."""
    Path("code").mkdir()
    for name in ("a.py", "b.py", "tool"):
        functions = (f"def get_{name[0]}_{key}(row):\n    return row.{key}\n" for key in "stuvwxyz")
        Path("code", name).write_text("#!/usr/bin/env python\n" + "".join(functions))
    Path("code/kernel.cu").write_text("int twice(int size) { return 2 * size; }\n")


def train(run, stop_at):
    """Goes on from the checkpoint in `out`, if there is one, and returns the losses."""
    task, data, options = {
        "translator": ("translate", ["train.txt", "train.txt", "dev.txt", "dev.txt"], {}),
        "generator": ("generate", ["train.txt", "dev.txt"], {}),
        "classifier": ("classify", "text.csv", {}),
        "graph": ("graph", "smiles.csv", {"model_type": "gcn", "width": 4, "layers": 1}),
        "namer": ("name", "code", {"jobs": 1}),
    }[run]
    base, losses = None if run == "graph" else FIRST / run, []

    def watch(done, figures):
        losses.append(figures["loss"])
        if figures["step"] == stop_at:
            signal.raise_signal(signal.SIGINT)

    with contextlib.suppress(KeyboardInterrupt):
        heedful.train(
            task, data, out="out", start_from=base, steps=6, resume=True, watch=watch, **options
        )
    return losses
