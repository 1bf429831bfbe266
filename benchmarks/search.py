"""Find a function from its removed doc comment: `python -m benchmarks.search PROJECTS`."""

from __future__ import annotations

import argparse
import os
import random
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.peers import MiniLM, bm25, reciprocal_rank
from benchmarks.projects import print_row, projects
from benchmarks.undocumented import Undocumented, undocumented
from heedful.source.finding.lexicon import cosines
from heedful.source.finding.ranking import ranked

SYSTEMS = ("bm25s", "with stems and owners", "MiniLM", "Our vectors alone", "heedful")
WHOLE = ("In the whole project: bm25s", "heedful", "with constructors and constants")


def measure(project: Undocumented, minilm: MiniLM, pool: int) -> tuple[int, int, list[float]]:
    """Those asked for compete in a `pool` of functions, among all, and then with members too."""
    asked, functions = project.queries(), project.function_rows()
    whole, lexicon, _, texts, _ = project.only(functions)
    others = sorted(set(functions) - set(asked))
    rows = asked + random.Random(0).sample(others, min(len(others), pool - len(asked)))
    index, _, paths, code, summaries = project.only(rows)
    queries = summaries[: len(asked)]
    owned = [f"{Path(paths[i]).stem} {index.label(i)[1]} {text}" for i, text in enumerate(code)]
    systems = (
        map(bm25(code), queries),
        map(bm25(owned, stemmed=True), queries),
        minilm.vectors(queries) @ minilm.vectors(owned).T,
        (cosines(index.vectors, lexicon.vector(query.split())) for query in queries),
        (ranked(index, lexicon, query).scores for query in queries),
    )
    ranks = [mean(map(reciprocal_rank, scores, range(len(asked)))) for scores in systems]
    everything = (ranked(project.index, lexicon, query).scores for query in queries)
    for scores in (map(bm25(texts), queries), (ranked(whole, lexicon, q).scores for q in queries)):
        ranks.append(mean(map(reciprocal_rank, scores, map(functions.index, asked))))
    ranks.append(mean(map(reciprocal_rank, everything, asked)))
    return len(functions), len(asked), ranks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--model", default="source-describer")
    parser.add_argument("--pool", type=int, default=1000, help="MiniLM makes a larger one slow")
    options = parser.parse_args()
    minilm, rows = MiniLM(), []
    print_row("Language", "Functions", "Queries", *SYSTEMS, *WHOLE)
    for project in projects(options.projects):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HEEDFUL_CACHE"] = scratch
            found = undocumented(project, Path(scratch, "copy"), options.model)
        functions, queries, ranks = measure(found, minilm, options.pool)
        rows.append(ranks)
        print_row(project.name, f"{functions:,}", queries, *(f"{rank:.3f}" for rank in ranks))
    print_row("Mean", "", "", *(f"{rank:.3f}" for rank in np.mean(rows, 0)))


if __name__ == "__main__":
    main()
