"""What the recipes share."""

from __future__ import annotations

import argparse
import csv
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from heedful.api.models import BUNDLED
from heedful.naming.metrics import Tally


def parse_options(description: str | None, model: str, minutes: float) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, default=minutes)
    parser.add_argument("--out", type=Path, default=BUNDLED / model)
    return parser.parse_args()


def stock_rows(module_file: str) -> list[dict[str, str]]:
    """The table of packages beside a module."""
    with Path(module_file).with_name("stock.csv").open(newline="") as table:
        return list(csv.DictReader(table))


def run(*command: str | Path, cwd: Path | None = None) -> str:
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))[:200]} failed:\n{result.stderr[-2000:]}")
    return result.stdout


def score_rows(tallies: Mapping[str, Tally]) -> str:
    return "\n".join(
        f"| {title} | {t.functions:,} | {t.precision:.1f} | {t.recall:.1f} | {t.f1:.1f} "
        f"| {t.exact_match:.1f} |"
        for title, t in sorted(tallies.items())
    )
