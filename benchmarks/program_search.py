"""Search in stripped programs: `python -m benchmarks.program_search PROGRAMS SOURCES`.

Both have a folder for each project: its unstripped programs, and for some its C source. The pool
is 10,000 of their functions, with the symbols hidden, and the project hidden from the memory. A
query is the first sentence of the comment above a function, less its name. No program holds that.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import bm25s

import heedful
from benchmarks.projects import print_row, projects
from heedful.binary.answers import is_scored
from heedful.binary.overview.summary import named_routines
from heedful.binary.reader import read_program
from heedful.binary.recognised import RecognisedProgram
from heedful.naming.words import split_words
from heedful.pipeline.program_search import ProgramIndex
from heedful.source.finding.terms import STOP_WORDS, stem

POOL = 10_000
_DEFINED = re.compile(
    r"^/\*((?:(?!\*/).)*)\*/\s*\w[\w\s*]*?\b(\w+)\s*\([^;{}]*\)\s*\{", re.DOTALL | re.MULTILINE
)

Place = tuple[str, int | None]


class Query(NamedTuple):
    text: str
    answers: set[Place]


def comments_in(source: Path) -> Iterator[tuple[str, str]]:
    for file in sorted(source.rglob("*.c")):
        for comment, name in _DEFINED.findall(file.read_text(errors="replace")):
            text = re.sub(rf"(?m)^[ \t*]*|\b{name}\b(\(\))?:?", "", comment).strip()
            sentence = re.split(r"\.\s|\n\n", text)[0].split()
            if 3 <= len(sentence) <= 30:
                yield name, " ".join(sentence)


def named_in(project: Path, namer: heedful.BinaryNamer) -> Iterator[tuple[heedful.Function, str]]:
    """Each function's record, with its true name unless the file still has that."""
    hidden = namer.recogniser.memory.entries.sources_of(project.name)
    for file in sorted(project.iterdir()):
        program = read_program(file.read_bytes(), labelled=True)
        known = RecognisedProgram.of(program, namer.recogniser, hidden)
        answers = namer.answers(known, range(len(program.routines)), top=3)
        for one in named_routines(str(file), program, answers, namer.threshold):
            is_hidden = is_scored(program, one.routine)
            yield one.record(False), program.labels[one.routine.address][0] if is_hidden else ""


def pool_and_queries(programs: Path, sources: Path) -> tuple[list[heedful.Function], list[Query]]:
    namer, pool, queries = heedful.load_model("binary-namer"), [], []
    for project in sorted(projects(programs), key=lambda one: not (sources / one.name).exists()):
        if len(pool) < POOL:
            named = list(named_in(project, namer))[: POOL - len(pool)]
            pool += (function for function, _ in named)
            for name, text in dict(comments_in(sources / project.name)).items():
                if places := {(one.path, one.address) for one, label in named if label == name}:
                    queries.append(Query(text, places))
    return pool, queries


def plain(pool: list[heedful.Function], with_names: bool) -> Callable[[str], list[Place]]:
    def stems(*texts: str) -> list[str]:
        return [stem(word) for word in split_words(" ".join(texts)) if word not in STOP_WORDS]

    index = bm25s.BM25()
    texts = [stems(*f.strings, *f.imports, f.suggestions[0].name * with_names) for f in pool]
    index.index(texts, show_progress=False)

    def search(query: str) -> list[Place]:
        scores = index.get_scores(stems(query) or [""])
        rows = (-scores).argsort(kind="stable")[:10]
        return [(pool[row].path, pool[row].address) for row in rows if scores[row] > 0]

    return search


def ours(pool: list[heedful.Function]) -> Callable[[str], list[Place]]:
    index = ProgramIndex(pool)
    return lambda query: [(match.path, match.address) for match in index.search(query, 10)]


def report(title: str, search: Callable[[str], list[Place]], queries: list[Query]) -> None:
    hits = [[place in one.answers for place in search(one.text)] for one in queries]
    print_row(title, *(100.0 * mean(any(found[:top]) for found in hits) for top in (1, 10)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("sources", type=Path)
    options = parser.parse_args()
    pool, queries = pool_and_queries(options.programs, options.sources)
    print_row(f"{len(queries):,} queries, among {len(pool):,}", "First", "In ten")
    report("BM25 on strings and imports", plain(pool, with_names=False), queries)
    report("BM25 with the suggestion too", plain(pool, with_names=True), queries)
    report("heedful", ours(pool), queries)


if __name__ == "__main__":
    main()
