"""Search as people use it: `python -m benchmarks.questions PROJECTS SPLIT`.

questions.csv has, for `valid` and `test`, ten questions about each project and thirty about none.
A language model wrote them from what the projects are for, before it had seen any answer.
"""

from __future__ import annotations

import argparse
import csv
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.projects import print_row, projects
from heedful.api.finding import index_of, indexer_of
from heedful.pipeline.sources import Sources
from heedful.source.finding.indexer import Indexed, Indexer
from heedful.source.finding.kinds import Kind, holds_tests
from heedful.source.finding.lines import lines_in
from heedful.source.finding.ranking import ranked

COLUMNS = ("Questions", "kept", "a test first", "Off topic", "refused", "Messages", "found first")
MESSAGES = 50
_MESSAGE = re.compile(r"""(["'])([A-Za-z][^"'\\]*(?: [A-Za-z][^"'\\ ]*){3}[^"'\\]*)\1""")
_RAISES = re.compile(r"(?i)error|exception|throw|raise|fail|bail|panic")


def messages(found: Indexed, project: Path) -> list[tuple[str, str, int]]:
    """Quoted text of four words or more, once outside test files, on a line about an error."""
    places = []
    for item, real in zip(found.inputs, found.entries, strict=True):
        if not holds_tests(real, [str(project.resolve())]):
            for number, line in enumerate(lines_in(item), 1):
                if len(line) < 200 and _RAISES.search(line) and (text := _MESSAGE.search(line)):
                    places.append((text[2], item.path, number))
    counts = Counter(text for text, _, _ in places)
    places = [place for place in places if counts[place[0]] == 1]
    return random.Random(0).sample(places, min(MESSAGES, len(places)))


def measure(project: Path, indexer: Indexer, real: list[str], off_topic: list[str]) -> list[int]:
    found, lexicon = index_of(Sources(project), indexer), indexer.lexicon
    index, quoted, first = found.index, messages(found, project), 0
    for text, path, line in quoted:
        scores, _, fits = ranked(index, lexicon, text)
        _, start, end = index.lines[row := int(scores.argmax())]
        first += bool(fits and found.paths_of([row]) == [path] and start <= line <= end)
    answers = [ranked(index, lexicon, query) for query in real]
    return [
        len(real),
        sum(answer.fits for answer in answers),
        sum(index.has(Kind.TEST)[answer.scores.argmax()] for answer in answers),
        len(off_topic),
        sum(not ranked(index, lexicon, query).fits for query in off_topic),
        len(quoted),
        first,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("split", choices=("valid", "test"))
    options = parser.parse_args()
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        asked = [row for row in csv.DictReader(file) if row["split"] == options.split]
    indexer, rows = indexer_of(None, None, "cpu", None), []
    print_row("Language", *COLUMNS)
    for project in projects(options.projects):
        real, off = ([r["query"] for r in asked if r["project"] == p] for p in (project.name, ""))
        rows.append(measure(project, indexer, real, off))
        print_row(project.name, *rows[-1])
    print_row("All", *np.sum(rows, 0))


if __name__ == "__main__":
    main()
