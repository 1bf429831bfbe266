"""`heedful train`."""

from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import Any

import click

import heedful
from heedful.api.registry import TASKS, trainable
from heedful.cli import options
from heedful.cli.output import BAD_INPUT, Destination, emit, inform
from heedful.cli.progress import progress_bar


@click.command()
@click.argument("task", metavar="TASK", type=click.Choice(TASKS))
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The model folder to write.")
@click.option(
    "--model-type",
    metavar="T",
    help=" ".join(
        f"For {task}: {', '.join(trainable(task))}." for task in TASKS if len(trainable(task)) > 1
    )
    + "  [default: by the data]",
)
@click.option(
    "--from",
    "start_from",
    metavar="M",
    help="Adapt this model: a bundled one, such as source-namer; a folder; or a Hugging Face id.",
)
@click.option(
    "--minutes",
    metavar="N",
    type=click.FloatRange(0, min_open=True),
    help="Fit the whole run into this time.",
)
@click.option("--steps", metavar="N", type=click.IntRange(1), help="Stop after this many updates.")
@options.seed
@click.option("--overwrite", is_flag=True, help="Replace the finished model in DIR.")
@click.option("--resume", is_flag=True, help="Go on from the checkpoint in DIR.")
@click.option(
    "--preset",
    type=click.Choice(["small", "base"]),
    help="base is the 2017 model to translate, and the bundled namer's size to name.",
)
@click.option("--characters", is_flag=True, help="For text: a token a byte, and no BPE.")
@click.option(
    "--average",
    metavar="N",
    type=click.IntRange(2, 100),
    help="For text: keep the mean of the last N checkpoints, if it validates better.",
)
@options.column
@click.option(
    "--target",
    metavar="NAME",
    multiple=True,
    help="The column or attribute to predict. For graphs it may be repeated, or be 'links'.",
)
@click.option(
    "--kind",
    type=click.Choice(["regression", "classes"]),
    help="For graphs: what the targets are.  [default: by their values]",
)
@options.split
@options.nodes
@click.option("--fully-adjacent", is_flag=True, help="A GNN's last layer joins every two nodes.")
@click.option(
    "--fingerprints/--no-fingerprints",
    default=None,
    help="Also read counts of a graph's fragments.  [default: unless --model-type is given]",
)
@click.option("--layers", metavar="N", type=click.IntRange(1, 100), help="Of a graph model.")
@click.option("--width", metavar="N", type=click.IntRange(4, 4096), help="Of a graph model.")
@click.option("--hops", metavar="K", type=click.IntRange(1, 64), help="Of the diffuser's walks.")
@click.option(
    "--accumulate",
    metavar="N",
    type=click.IntRange(1, 4096),
    help="Batches to an update, over all of torchrun's processes.  [default: one for each]",
)
@click.option(
    "--precision",
    type=click.Choice(["auto", "float32", "bfloat16"]),
    default="auto",
    help="Of the products.  [default: bfloat16 on a GPU that has it]",
)
@options.context
@options.encoding
@options.reading
@options.output()
def train(task: str, data: tuple[str, ...], out: str, to: Destination, **settings: Any) -> None:
    """Train a model, or adapt one to your data. Some is held back, and scored at the end.

    \b
    TASK       DATA
    name       source code, a prepared folder, executables with symbols, or .c2s or .c2v files
    describe   source code with doc comments
    complete   source code
    translate  a source file and a target file, paired line by line
    generate   text files
    classify   CSV, TSV, JSON lines, or lines of "label text"
    graph      a table of SMILES, a TU or OGB folder, JSON lines, an edge list, or GraphML
    """
    from heedful.runtime.folder import CHECKPOINT
    from heedful.training.launch import is_follower

    if is_follower():  # the first process speaks for all
        logging.getLogger("heedful").setLevel(logging.ERROR)
        heedful.train(task, data, out=out, **settings)
        return

    def job() -> list[heedful.Metrics | heedful.Error]:
        with progress_bar(to.quiet) as watch:
            return heedful.train(task, data, out=out, watch=watch, **settings)

    try:
        totals = emit(job, to, "metrics")
    except KeyboardInterrupt:
        if Path(out, CHECKPOINT).exists():
            inform("interrupted: the same command with --resume goes on from here", to.quiet)
        raise
    inform(f"saved the model in {out}", to.quiet)
    sys.exit(BAD_INPUT if totals.errors else 0)
