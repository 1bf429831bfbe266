"""`prepare` and streamed training on a corpus and on a tenth of it:
`python -m benchmarks.scale PATH... [--files N]`.

Training runs past its first window. A whole epoch is only streamed, without the model.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from benchmarks.processes import measure, samples
from benchmarks.projects import print_row
from heedful.training.shards import Corpus

STEPS = 1100


def stream(folder: Path) -> None:
    from heedful.cli.tuning import tune_process
    from heedful.naming.fitting import new_namer
    from heedful.naming.task import NamingTask
    from heedful.runtime.batching import shuffled_batches
    from heedful.source.preparing.corpus import Prepared

    tune_process()
    namer = new_namer([], 0)
    task = Prepared(folder, 0).streamed(
        lambda some: NamingTask(namer.network, namer.vocabulary, [f.example for f in some], []), []
    )
    for window in range(task.windows):
        task.turn_to(0, window)
        shuffled_batches(task.lengths, 2048, 0, window)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--files", type=int, help="how many to sample  [default: all]")
    parser.add_argument("--stream", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.stream:
        return stream(Path(options.paths[0]))
    print_row("Job", "Functions", "Seconds", "CPU seconds", "Peak MB", "MB on disk")
    with samples(options.paths, options.files) as folders:
        for source in reversed(folders):
            with tempfile.TemporaryDirectory() as work:
                out, model = Path(work, "corpus"), Path(work, "model")
                train = ["train", "name", out, "--out", model, "--steps", STEPS, "--quiet"]
                jobs = {
                    "`prepare`": ["heedful", "prepare", source, "--out", out, "--quiet"],
                    "Streaming an epoch": ["benchmarks.scale", "--stream", out],
                    f"`train`, {STEPS:,} updates": ["heedful", *train],
                }
                for title, job in jobs.items():
                    _, *seconds, peak = measure(["-m", *job])
                    stored = sum(file.stat().st_size for file in out.iterdir()) / 1e6
                    print_row(title, f"{Corpus(out).size:,}", *map(round, (*seconds, peak, stored)))


if __name__ == "__main__":
    main()
