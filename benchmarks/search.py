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
from heedful.source.finding.ranking import query_scores

SYSTEMS = ("bm25s", "with stems and owners", "MiniLM", "Our vectors alone", "heedful")
WHOLE = ("In the whole project: bm25s", "heedful")


def measure(project: Undocumented, minilm: MiniLM, pool: int) -> tuple[int, int, list[float]]:
    """The functions asked for compete in a `pool` from their project, and then in all of it."""
    index, lexicon, paths, texts, summaries = project
    asked = project.queries()
    others = sorted(set(range(index.size)) - set(asked))
    rows = asked + random.Random(0).sample(others, min(len(others), pool - len(asked)))
    whole, index = index, index.joined([index.rows(row, row + 1) for row in rows])
    code, queries = [texts[row] for row in rows], [summaries[row] for row in asked]
    owned = [f"{Path(paths[r]).stem} {index.label(i)[1]} {texts[r]}" for i, r in enumerate(rows)]
    systems = (
        map(bm25(code), queries),
        map(bm25(owned, stemmed=True), queries),
        minilm.vectors(queries) @ minilm.vectors(owned).T,
        (cosines(index.vectors, lexicon.vector(query.split())) for query in queries),
        (query_scores(index, lexicon, query) for query in queries),
    )
    ranks = [mean(map(reciprocal_rank, scores, range(len(asked)))) for scores in systems]
    for scores in (map(bm25(texts), queries), (query_scores(whole, lexicon, q) for q in queries)):
        ranks.append(mean(map(reciprocal_rank, scores, asked)))
    return whole.size, len(asked), ranks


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
