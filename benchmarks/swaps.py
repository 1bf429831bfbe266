"""What `--check` finds when pairs of names are swapped: `python -m benchmarks.swaps PROJECTS`.

A swap renames both functions throughout their file, so that no caller or comment gives it away.
"""

from __future__ import annotations

import argparse
import random
import re
import tempfile
from pathlib import Path
from statistics import mean

import heedful
from benchmarks.projects import inputs_of, print_row, projects, read_files
from heedful.files.decoding import decode
from heedful.naming.metrics import percent
from heedful.source.reading.reader import SourceFunction

SWAPPED_SHARE = 0.1


def swap(text: str, functions: list[SourceFunction], rng: random.Random) -> tuple[str, set[str]]:
    names = list(dict.fromkeys(f.name for f in functions if f.name.isidentifier()))
    rng.shuffle(names)
    partner: dict[str, str] = {}
    for first, second in zip(names[::2], names[1::2], strict=False):
        if rng.random() < SWAPPED_SHARE:
            partner |= {first: second, second: first}
    return re.sub(r"\w+", lambda word: partner.get(word[0], word[0]), text), set(partner)


def write_swapped(project: Path, out: Path) -> dict[tuple[str, int], bool]:
    """Copy the project's files. Returns whether the function on each path and line was swapped."""
    rng, is_swapped = random.Random(0), {}
    for number, (path, functions) in enumerate(
        read_files(inputs_of(project), project.name).items()
    ):
        text, swapped = swap(decode(Path(path).read_bytes()), functions, rng)
        (copy := out / str(number) / Path(path).name).parent.mkdir()
        copy.write_text(text)
        is_swapped |= {(str(copy), f.line): f.name in swapped for f in functions}
    return is_swapped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--model", default="source-namer")
    options = parser.parse_args()
    namer, rows = heedful.load_model(options.model), []
    print_row("Language", "Swapped", "Found", "Untouched flagged")
    for project in projects(options.projects):
        with tempfile.TemporaryDirectory() as scratch:
            is_swapped = write_swapped(project, Path(scratch))
            records = heedful.check(scratch, model=namer)
            flagged = {(f.path, f.line) for f in records if isinstance(f, heedful.Function)}
        swapped = {place for place in is_swapped if is_swapped[place]}
        untouched = is_swapped.keys() - swapped
        rows.append([percent(len(flagged & group), len(group)) for group in (swapped, untouched)])
        print_row(project.name, len(swapped), *rows[-1])
    print_row("Mean", "", *map(mean, zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
