"""Find a function again under other names: `python -m benchmarks.similar PROJECTS`.

*Renamed*: every identifier of the function and its file gets a meaningless name, callees and types
too, and the original is sought. *And edited*: one of its statements is deleted as well.
*Namesake*: only its own name is replaced, and a different function of that name in another file
is sought, since that usually does the same job.
"""

from __future__ import annotations

import argparse
import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import heedful
from benchmarks.peers import bm25, reciprocal_rank
from benchmarks.projects import print_row, projects
from benchmarks.undocumented import Undocumented, undocumented
from heedful.source.describing.reader import read_functions
from heedful.source.finding.index import Index
from heedful.source.finding.ranking import likeness
from heedful.source.finding.shapes import is_name
from heedful.source.reading import nodes
from heedful.source.reading.reader import open_source
from heedful.source.reading.tree import abstract_tree

SETTINGS = ("Renamed", "And edited", "Namesake")
QUERIES, LEAST_LINES = 60, 5


def disguised(path: str, line: int, setting: str, rng: random.Random) -> bytes | None:
    """The file, with the changes made and every line where it was."""
    file, text, _ = open_source(path, Path(path).read_bytes())
    function = next(f for f in file.functions if file.line_of(f.offset) == line)
    tree, edits, gone = abstract_tree(root_of(function.node)), [], (0, 0)
    if setting == "And edited":
        body = function.node.child_by_field_name("body") or nodes.last_block(function.node)
        if len(statements := nodes.statements_of(body)) < 3:
            return None
        gone = rng.choice(statements).byte_range
        edits.append((*gone, b"\n" * text.count(b"\n", *gone)))
    names = defaultdict(lambda: bytes(rng.choices(b"bcdfgjkqvwxz", k=6)))
    for leaf, (start, end) in zip(tree.leaves, tree.spans, strict=True):
        is_wanted = setting != "Namesake" or text[start:end] == function.name.encode()
        if is_name(tree.kinds[leaf]) and is_wanted and not gone[0] <= start < gone[1]:
            edits.append((start, end, names[text[start:end]]))
    result = bytearray(text)
    for start, end, new in sorted(edits, reverse=True):
        result[start:end] = new
    return bytes(result)


def root_of(node: object) -> object:
    while node.parent:
        node = node.parent
    return node


def trials(
    project: Undocumented, setting: str, model: heedful.Describer
) -> Iterator[tuple[Index, str, int, list[int]]]:
    """Each query as an index and as text; the row that it came from; and the right rows."""
    index, rng, namesakes = project.index, random.Random(0), defaultdict(list)
    rows = [
        row for row, (_, first, last) in enumerate(index.lines) if last - first >= LEAST_LINES - 1
    ]
    for row in rows:
        namesakes[index.label(row)[2]].append(row)
    for row in rng.sample(rows, len(rows)):
        path, (line, first, last), right = project.paths[row], index.lines[row].tolist(), [row]
        if setting == "Namesake":
            right = [r for r in namesakes[index.label(row)[2]] if project.paths[r] != path]
            if not right or any(project.texts[r] == project.texts[row] for r in right):
                continue
        if Path(path).stat().st_size < 60_000 and (text := disguised(path, line, setting, rng)):
            functions = read_functions("qzx" + Path(path).suffix, text, searchable=True)
            for one in [function for function in functions if function.line == line][:1]:
                query = Index.of([one], model.embed([one.features]), project.lexicon.width)
                yield query, "\n".join(text.decode().split("\n")[first - 1 : last]), row, right


def measure(project: Undocumented, setting: str, model: heedful.Describer) -> list[float]:
    lexical, ranks = bm25(project.texts), []
    for (query, text, row, right), _ in zip(
        trials(project, setting, model), range(QUERIES), strict=False
    ):
        both = np.array([lexical(text), likeness(project.index, query)])
        if row not in right:
            both[:, row] = -1
        ranks.append([reciprocal_rank(scores, right) for scores in both])
    return np.mean(ranks, 0).tolist() if len(ranks) >= 20 else [np.nan] * 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--model", default="source-describer")
    options = parser.parse_args()
    model, rows = heedful.load_model(options.model), []
    print_row("Language", "Functions", *(f"{s}: {t}" for s in SETTINGS for t in ("bm25s", "ours")))
    for project in projects(options.projects):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["HEEDFUL_CACHE"] = scratch
            found = undocumented(project, Path(scratch, "copy"), options.model)
            found = found.only(found.function_rows())
            rows.append([rank for setting in SETTINGS for rank in measure(found, setting, model)])
        print_row(project.name, f"{found.index.size:,}", *(f"{rank:.2f}" for rank in rows[-1]))
    print_row("Mean", "", *(f"{rank:.2f}" for rank in np.nanmean(rows, 0)))


if __name__ == "__main__":
    main()
