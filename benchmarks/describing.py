"""Sentences against doc comments: `python -m benchmarks.describing PROJECTS WORK`.

WORK is the describer recipe's: the nearest neighbour comes from its dataset.
"""

from __future__ import annotations

import argparse
import random
from collections import defaultdict
from pathlib import Path

import numpy as np

import heedful
from benchmarks.neighbours import nearest
from benchmarks.projects import inputs_of, print_row, projects
from heedful.naming.metrics import Tally
from heedful.naming.words import distinct, split_words
from heedful.source.describing.reader import DescriberInput, reading_functions
from heedful.source.describing.scores import SentenceTally, content_words
from heedful.source.finding.terms import stem
from recipes.source_describer import dataset, training

FUNCTIONS_A_PROJECT = 500
SYSTEMS = ("Name", "Nearest", "heedful")


def documented(project: Path, seen: set) -> list[DescriberInput]:
    """One function for each summary, and none that was learned from."""
    with reading_functions(inputs_of(project)) as files:
        functions = [one for _, found in files if isinstance(found, list) for one in found]
    fresh = (s for s in functions if (s.features.words, s.summary) not in seen)
    kept = list({s.summary: s for s in fresh if s.summary and s.language == project.name}.values())
    return random.Random(0).sample(kept, min(len(kept), FUNCTIONS_A_PROJECT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--model", default="source-describer")
    options = parser.parse_args()
    packages = training.summarised(dataset.load(options.work / "documented"), "train")
    known, describer = (
        [one for found in packages for one in found],
        heedful.load_model(options.model),
    )
    neighbours_of, rows = nearest([one.features.words for one in known]), []
    seen = {(one.features.words, one.summary) for one in known}

    metrics = ("F1", "F1 on stems", "BLEU")
    print_row("Language", "Functions", *(f"{m}: {s}" for m in metrics for s in SYSTEMS))
    for project in projects(options.projects):
        functions = documented(project, seen)
        answers = (
            [split_words(one.name) for one in functions],
            [
                known[row].summary
                for row in neighbours_of([one.features.words for one in functions])
            ],
            [said.words for said in describer.describe([one.features for one in functions])],
        )
        exact, stemmed = defaultdict(SentenceTally), defaultdict(Tally)
        for system, sentences in zip(SYSTEMS, answers, strict=True):
            for said, one in zip(sentences, functions, strict=True):
                exact[system].add(said, one.summary)
                stems = (distinct(tuple(map(stem, content_words(w)))) for w in (said, one.summary))
                stemmed[system].add(*stems)
        rows.append([exact[s].content.f1 for s in SYSTEMS] + [stemmed[s].f1 for s in SYSTEMS])
        rows[-1] += [exact[system].bleu for system in SYSTEMS]
        print_row(project.name, len(functions), *rows[-1])
    print_row("Mean", "", *np.mean(rows, 0).tolist())


if __name__ == "__main__":
    main()
