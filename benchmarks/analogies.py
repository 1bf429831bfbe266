"""Sums and analogies of names: `python -m benchmarks.analogies`.

The list in analogies.csv is model-labelled, and was written before any vector existed.
"""

from __future__ import annotations

import argparse
import csv
from collections import Counter
from pathlib import Path
from statistics import mean

import heedful
from benchmarks.projects import print_row
from heedful.naming.words import Words, split_words
from heedful.source.finding.names import parse_expression

TOPS = (1, 5)


def by_overlap(expression: str, names: list[Words]) -> list[Words]:
    """The baseline: the same arithmetic, with one dimension for each word."""
    terms, total = parse_expression(expression), Counter()
    for sign, name in terms:
        total.update(dict.fromkeys(name, sign))
    others = [name for name in names if all(name != given for _, given in terms)]
    return sorted(others, key=lambda name: -sum(total[w] for w in name) / len(name) ** 0.5)


def by_vectors(expression: str, model: object) -> list[Words]:
    try:
        return [split_words(one.name) for one in heedful.analogy(expression, model=model)]
    except heedful.HeedfulError:  # a word that it does not know
        return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="source-describer")
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    options = parser.parse_args()
    with Path(__file__).with_suffix(".csv").open(newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["split"] == options.split]
    names = list(map(split_words, heedful.name_vectors(model=options.model).labels))

    groups: dict[str, list[list[float]]] = {"made of the given words": [], "another word": []}
    for row in rows:
        expression, answers = row["expression"], set(map(split_words, row["answers"].split()))
        scores = [top * len(answers.intersection(names)) / len(names) for top in TOPS]
        for ranked in (by_overlap(expression, names), by_vectors(expression, options.model)):
            scores += [not answers.isdisjoint(ranked[:top]) for top in TOPS]
        is_composed = any(set(answer) <= set(split_words(expression)) for answer in answers)
        groups["made of the given words" if is_composed else "another word"].append(scores)
    groups["all"] = [scores for group in groups.values() for scores in group]
    systems = ("Chance", "Word overlap", "Vectors")
    print_row("The answer is", "Cases", *(f"{s}, in {top}" for s in systems for top in TOPS))
    for title, group in groups.items():
        print_row(title, len(group), *(100.0 * mean(column) for column in zip(*group, strict=True)))


if __name__ == "__main__":
    main()
