"""What the recipes share."""

from __future__ import annotations

import argparse
import csv
import gc
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from torch import nn

from heedful.api.models import BUNDLED
from heedful.cli.progress import progress_bar
from heedful.naming.metrics import Tally
from heedful.training.checkpoint import Progress
from heedful.training.loop import Run, Schedule
from heedful.training.process_group import ALONE, ProcessGroup
from heedful.training.task import Task


def parse_options(description: str | None, model: str, minutes: float) -> argparse.Namespace:
    return option_parser(description, model, minutes).parse_args()


def option_parser(description: str | None, model: str, minutes: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, default=minutes)
    parser.add_argument("--out", type=Path, default=BUNDLED / model)
    return parser


def corpus_rows(module_file: str, name: str = "corpus.csv") -> list[dict[str, str]]:
    """The table of packages beside a module."""
    with Path(module_file).with_name(name).open(newline="") as table:
        return list(csv.DictReader(table))


def run(*command: str | Path, cwd: Path | None = None) -> str:
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))[:200]} failed:\n{result.stderr[-2000:]}")
    return result.stdout


@contextmanager
def lasting_objects() -> Iterator[None]:
    """The garbage collector would walk a growing dataset again and again, and later in training."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def train(
    task: Task, schedule: Schedule, folder: Path, processes: ProcessGroup = ALONE
) -> Progress:
    """Goes on from the checkpoint in `folder`, if there is one."""
    with progress_bar(quiet=not processes.is_leader) as watch:
        return Run(task, schedule, folder, resume=True, processes=processes).train(watch)


def millions_of_parameters(network: nn.Module) -> float:
    return sum(parameter.numel() for parameter in network.parameters()) / 1e6


def score_rows(tallies: Mapping[str, Tally]) -> str:
    return "\n".join(
        f"| {title} | {t.functions:,} | {t.precision:.1f} | {t.recall:.1f} | {t.f1:.1f} "
        f"| {t.exact_match:.1f} |"
        for title, t in sorted(tallies.items())
    )
