"""Indexing beside MiniLM, and a second query: `python -m benchmarks.search_speed SMALL LARGE`."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import heedful
from benchmarks.peers import MiniLM
from benchmarks.projects import print_row
from heedful.pipeline.sources import Sources
from heedful.source.reading.inputs import source_of
from heedful.source.reading.reader import read_source


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def command(*arguments: str | Path) -> Callable[[], object]:
    line = [sys.executable, "-m", "heedful", *arguments]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path)
    parser.add_argument("large", type=Path, nargs="+")
    options = parser.parse_args()
    files = (
        read_source(i.path, source_of(i), False, True) for i in Sources(options.small).inputs()
    )
    texts, minilm = [function.excerpt[1] for file in files for function in file], MiniLM()

    def report(title: str, functions: int, taken: float) -> None:
        print_row(title, f"{functions:,}", f"{taken:.2f}", f"{functions / taken:,.0f}")

    print_row("Job", "Functions", "Seconds", "A second")
    report(
        "MiniLM, loaded, on parsed functions", len(texts), seconds(lambda: minilm.vectors(texts))
    )
    with tempfile.TemporaryDirectory() as os.environ["HEEDFUL_CACHE"]:
        job = command("search", "retry with backoff", options.small)
        report("First search, whole process", len(texts), seconds(job))
        job = command("search", "retry with backoff", *options.large)
        first, again = seconds(job), median(seconds(job) for _ in range(5))
        functions = len(heedful.code_vectors(options.large).labels)
        report("First search, whole process", functions, first)
        report("Repeated search, whole process", functions, again)
        copies = median(seconds(command("similar", *options.large)) for _ in range(3))
        report("Every group of copies, whole process", functions, copies)
    print(
        f"`heedful --version` takes {median(seconds(command('--version')) for _ in range(5)):.2f} s"
    )


if __name__ == "__main__":
    main()
