"""Time and memory beside smda: `python -m benchmarks.binary_speed FILE`."""

from __future__ import annotations

import gc
import sys
from pathlib import Path

from benchmarks.processes import in_turns, print_rates


def run_one(what: str, path: str) -> None:
    """Print a line for each function, as `heedful name` does."""
    if what == "--smda":
        from smda.Disassembler import Disassembler

        found = Disassembler().disassembleFile(path).getFunctions()
    else:
        from heedful.binary.reader import read_program
        from heedful.workers.sandbox import YOUNG_OBJECTS

        gc.set_threshold(YOUNG_OBJECTS)  # as in a worker
        found = read_program(Path(path).read_bytes()).routines
    print("\n" * sum(1 for _ in found), end="")


if __name__ == "__main__" and len(sys.argv) == 3:
    run_one(*sys.argv[1:])
elif __name__ == "__main__":
    file = sys.argv[1]
    commands = {
        "smda's disassembly": ["-m", "benchmarks.binary_speed", "--smda", file],
        "analysis, with slices": ["-m", "benchmarks.binary_speed", "--analysis", file],
        "heedful name": ["-m", "heedful", "name", file, "--format", "jsonl", "--quiet"],
    }
    print_rates(in_turns(commands, repeats=3), same_input=True)
