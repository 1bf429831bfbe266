"""`heedful train`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import heedful
from heedful.cli import options
from heedful.cli.output import BAD_INPUT, emit, inform, refuse_overwriting

_TASKS = ("name", "describe", "complete", "translate", "generate", "classify", "graph")


@click.command()
@click.argument("task", metavar="TASK", type=click.Choice(_TASKS))
@click.argument("data", metavar="DATA...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The model folder to write.")
@click.option(
    "--model-type",
    metavar="T",
    help="To name source: namer, code2vec, code2seq or diffuser. To name executables: "
    "binary-namer, nero, "
    "nero-no-apis or nero-no-values. To complete: completer, slm or token-completer. To classify: "
    "classifier, lstm or masked-words. For graphs: diffuser, gps, transformer, gcn, gin, gine, "
    "gat, ggnn or gatedgcn.  "
    "[default: by the data]",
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
@click.option("--resume", is_flag=True, help="Go on from the checkpoint in DIR.")
@click.option(
    "--preset", type=click.Choice(["small", "base"]), help="To translate: base is the 2017 model."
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
@options.context
@options.reading
@options.output("text", "jsonl", "csv", "html")
def train(
    task: str,
    data: tuple[str, ...],
    out: str,
    form: str | None,
    output: str | None,
    quiet: bool,
    **settings: Any,
) -> None:
    """Train a model, or adapt one to your data. Some is held back, and scored at the end.

    \b
    TASK       DATA
    name       source code, executables that have their symbols, or .c2s or .c2v files
    describe   source code with doc comments
    complete   source code
    translate  a source file and a target file, paired line by line
    generate   text files
    classify   CSV, TSV, JSON lines, or lines of "label text"
    graph      a table of SMILES, a TU or OGB folder, JSON lines, an edge list, or GraphML
    """
    from heedful.training.folder import CHECKPOINT

    def records() -> Iterator[heedful.Metrics | heedful.Error]:
        """Lazy, so that a bad --output is found before the training and not after it."""
        with progress_bar(quiet) as watch:
            found = heedful.train(task, data, out=out, watch=watch, **settings)
        yield from found

    refuse_overwriting(output, data)
    try:
        totals = emit(records(), form, output, "metrics")
    except KeyboardInterrupt:
        if Path(out, CHECKPOINT).exists():
            inform("interrupted: the same command with --resume goes on from here", quiet)
        raise
    inform(f"saved the model in {out}", quiet)
    sys.exit(BAD_INPUT if totals.errors else 0)


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[float, Mapping[str, float]], None]]:
    """A bar on a terminal; elsewhere, a line for each tenth of the run."""
    from rich.console import Console
    from rich.progress import Progress

    console, tenths = Console(stderr=True), 0
    with Progress(console=console, transient=True, disable=quiet or not console.is_terminal) as bar:
        line = bar.add_task("reading", total=None)

        def watch(done: float, figures: Mapping[str, float]) -> None:
            nonlocal tenths
            status = f"step {figures['step']:,}, loss {figures['loss']:.2f}"
            bar.update(line, total=1, completed=done, description=status)
            if not console.is_terminal and int(10 * done) > tenths:
                tenths = int(10 * done)
                inform(f"{min(done, 1):4.0%}  {status}", quiet)

        yield watch
