"""The time that `heedful diff` takes: `python -m benchmarks.pairing_speed OLD NEW`.

Both are stripped first. If they had symbols, the pairs are scored too.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.projects import print_row
from benchmarks.truth import Truth, symbols_of
from heedful.binary.formats.loading import load
from heedful.naming.metrics import percent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=2, type=Path)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, side) for side in ("old", "new")]
        for file, copy in zip(files, copies, strict=True):
            subprocess.run(["llvm-strip", "-s", file, "-o", copy], check=True)
        command = [sys.executable, "-m", "heedful", "diff", *copies, "--format", "json"]
        began, before = time.perf_counter(), os.times()
        records = json.loads(subprocess.check_output(command))
        seconds, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])
    places = [(one["old_address"], one["new_address"]) for one in records]
    counts = (sum(at is not None for at in side) for side in zip(*places, strict=True))
    truth = Truth(*(symbols_of(load(file.read_bytes(), str(file))[0]) for file in files))
    score = truth.score(pair for pair in places if None not in pair)
    rates = percent(score.right, score.shared), percent(score.right, score.said)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    print_row("Old functions", "New", "Seconds", "CPU seconds", "MB", "Found", "Precision")
    print_row(*counts, seconds, cpu, megabytes, *rates)


if __name__ == "__main__":
    main()
