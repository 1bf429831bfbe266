"""Search in stripped programs: `python -m benchmarks.program_search WORK [--split validation]`.

The pool is 10,000 functions of the programs of linked.py. A query is the first sentence of a
function's comment in its package's headers, less the function's name. No program holds that text.
The baseline is BM25 over each function's strings and imports, and then over its suggestion too.
"""

from __future__ import annotations

import argparse
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import bm25s

import heedful
from benchmarks.linked import Linked, programs
from benchmarks.projects import print_row
from heedful.api.models import load_lexicon
from heedful.binary.formats.loading import load
from heedful.naming.words import split_words
from heedful.pipeline.program_search import ProgramIndex
from heedful.source.finding.terms import STOP_WORDS, stem

POOL = 10_000
# By their own code: the programs whose packages have the most comments in their headers.
_PROGRAMS = {
    "validation": ("libcyaml", "libfishsound", "libid3tag"),
    "test": ("libstrophe", "libftdi", "augeas", "raptor", "squashfs-tools-ng", "libpsl"),
}
_DECLARED = re.compile(r"/\*[*!]?((?:(?!\*/).)*)\*/\s*[\w\s*()]*?\b(\w+)\s*\((?!\s*\*)", re.S)
_MARKUP = re.compile(r"^[\s*]*(?:[@\\](?:brief|short)\b)?|[@\\][cpa] ", re.M)

Place = tuple[str, int | None]


class Query(NamedTuple):
    text: str
    answers: set[Place]
    group: str


def comments_of(linked: Linked) -> Iterator[tuple[str, str]]:
    for header in sorted(file for package in linked.packages for file in package.rglob("*.h")):
        for comment, name in _DECLARED.findall(header.read_text(errors="replace")):
            text = _MARKUP.sub("", re.sub(rf"\b{name}\b(\(\))?:?", "", comment))
            text = re.sub(r"(?m)^@\w+:.*", "", text).strip()
            sentence = re.split(r"\.\s|\n\s*\n|[@\\]\w", text)[0]
            if 3 <= len(sentence.split()) <= 30:
                yield name, " ".join(sentence.split())


def pool_and_queries(work: Path, split: str) -> tuple[list[heedful.Function], list[Query]]:
    pool: list[heedful.Function] = []
    places, comments, groups = defaultdict(set), {}, {}
    for linked in (one for one in programs(work, split) if one.own in _PROGRAMS[split]):
        found = [one for one in heedful.name(linked.stripped, jobs=1) if one.address][
            : POOL - len(pool)
        ]
        pool += found
        symbols = load(linked.unstripped.read_bytes())[0].symbols
        comments |= dict(comments_of(linked))
        for function in found:
            for name in symbols.get(function.address, ()):
                places[name].add((function.path, function.address))
                is_own = linked.project_at(function.address) == linked.own
                groups[name] = "the author's" if is_own else "a library's"
        if len(pool) == POOL:
            break
    texts = [comments[name] for name in places if name in comments]
    return pool, [
        Query(comments[name], places[name], groups[name])
        for name in sorted(places.keys() & comments.keys())
        if texts.count(comments[name]) == 1
    ]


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
    index = ProgramIndex(pool, load_lexicon(None))
    return lambda query: [(match.path, match.address) for match in index.search(query, 10)]


def report(title: str, search: Callable[[str], list[Place]], queries: list[Query]) -> None:
    hits = [(one.group, [place in one.answers for place in search(one.text)]) for one in queries]
    for group in sorted({one.group for one in queries}):
        own = [found for one, found in hits if one == group]
        print_row(title, group, len(own), *(100.0 * mean(any(h[:k]) for h in own) for k in (1, 10)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=tuple(_PROGRAMS), default="test")
    options = parser.parse_args()
    pool, queries = pool_and_queries(options.work.resolve(), options.split)
    print_row(f"Among {len(pool):,}", "Function", "Queries", "First", "In ten")
    report("BM25 on strings and imports", plain(pool, with_names=False), queries)
    report("BM25 with the suggestion", plain(pool, with_names=True), queries)
    report("heedful", ours(pool), queries)


if __name__ == "__main__":
    main()
