"""`diff`, and `similar` on executables: `python -m benchmarks.pairing PAIRS`.

PAIRS/KIND/PROJECT/ has two unstripped builds, called `old` and `new`, or links to them. A KIND is
such as `versions`. The matcher sees no symbols, and no exports either.
"""

from __future__ import annotations

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.projects import print_row, projects
from benchmarks.truth import Score, Truth, symbols_of
from heedful.binary.formats.image import Names
from heedful.binary.formats.loading import load
from heedful.binary.pairing.arrays import join, sums
from heedful.binary.pairing.builds import Build, build_of
from heedful.binary.pairing.changes import CONFIDENT, pairs_of
from heedful.binary.pairing.finding import Finder
from heedful.binary.pairing.traits import Traits, traits_of
from heedful.binary.recognition.fingerprints import own_features, relation_features
from heedful.naming.metrics import percent

POOL, QUERIES = 10_000, 50
_LEAST_COSINE, _RADIFF_SECONDS = 0.4, 300
_RADIFF_ROW = re.compile(r"(0x\w+) \|\s+(?:UN)?MATCH .*\| (0x\w+)")

Pairs = Iterable[tuple[int, int]]


class Labelled(NamedTuple):
    build: Build
    symbols: Names


@cache
def read(file: Path) -> Labelled:
    image = load((file := file.resolve()).read_bytes(), str(file))[0]
    return Labelled(build_of(image)._replace(symbols={}), symbols_of(image))


@cache
def traits(file: Path) -> Traits:
    return traits_of(read(file).build)


def truth_of(case: Path) -> Truth:
    return Truth(read(case / "old").symbols, read(case / "new").symbols)


def by_heedful(case: Path, least: float = 0) -> Pairs:
    found = pairs_of("old", read(case / "old").build, "new", read(case / "new").build)
    paired = (one for one in found if one.status in ("same", "changed"))
    return [(one.old_address, one.new_address) for one in paired if one.confidence >= least]


def cosines(queries: list, pool: list) -> np.ndarray:
    """The baseline: TF-IDF over what `name` recognises a function by, without its neighbours."""
    bags = [
        {*own_features(one.parts[0]), *relation_features(one.parts[0], (), {})}
        for one in (*queries, *pool)
    ]
    owners, features = np.array([(n, one) for n, bag in enumerate(bags) for one in bag]).T
    _, features, counts = np.unique(features, return_inverse=True, return_counts=True)
    weights = np.log1p(len(bags) / counts)[features]
    weights /= np.sqrt(sums(owners, weights**2))[owners]
    held = np.flatnonzero(owners >= len(queries))
    held, found = held[np.argsort(features[held])], []
    for own in np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1)[
        : len(queries)
    ]:
        left, right = join(features[own], features[held])
        products = weights[own[left]] * weights[held[right]]
        found.append(sums(owners[held[right]] - len(queries), products, len(pool)))
    return np.array(found)


def by_cosine(case: Path) -> Pairs:
    """Each other's nearest, among those that are still free."""
    old, new = (read(case / side).build.procedures for side in ("old", "new"))
    scores = cosines(old, new)
    while scores.max() >= _LEAST_COSINE:
        nearest, back = scores.argmax(1), scores.argmax(0)
        rows = np.flatnonzero(
            (back[nearest] == np.arange(len(old))) & (scores.max(1) >= _LEAST_COSINE)
        )
        yield from ((old[row].address, new[nearest[row]].address) for row in rows)
        scores[rows] = scores[:, nearest[rows]] = 0


def by_radiff2(case: Path) -> Pairs:
    """It pairs by name where it can, so it gets stripped copies. Their exports stay."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, side) for side in ("old", "new")]
        for copy in copies:
            subprocess.run(["llvm-strip", "-s", case / copy.name, "-o", copy], check=True)
        command = ["radiff2", "-AAC", *copies]
        said = subprocess.run(command, capture_output=True, text=True, timeout=_RADIFF_SECONDS)
    return [(int(old, 16), int(new, 16)) for old, new in _RADIFF_ROW.findall(said.stdout)]


def print_pairing(kinds: dict[str, list[Path]], methods: list[str]) -> None:
    print_row(
        "Pairs", "Method", "In both", "Found", "Precision", "New", "Added", "Added, less renamed"
    )

    def row(title: str, method: str, score: Score) -> None:
        shared, right, said, new, added, renamed = score
        rates = percent(added, new), percent(added, new - renamed)
        print_row(title, method, shared, percent(right, shared), percent(right, said), new, *rates)

    for kind, cases in kinds.items():
        for method in methods:
            scores = [truth_of(case).score(METHODS[method](case)) for case in cases]
            for case, score in zip(cases, scores, strict=True):
                row(f"{kind}: {case.name}", method, score)
            row(kind, method, Score(*map(sum, zip(*scores, strict=True))))


def firsts(case: Path, others: list[Path]) -> Counter[str]:
    """How often the right function is first, among its own program's and those of `others`."""
    truth, files = truth_of(case), [case / "new"]
    for other in others:
        if sum(traits(file).functions for file in files) < POOL and other.name != case.name:
            files.append(other / "new")
    pool = [one for file in files for one in read(file).build.procedures]
    if len(pool) < POOL:
        raise SystemExit(f"the other projects have only {len(pool):,} functions")
    old = read(case / "old").build.procedures
    shared = [n for n, one in enumerate(old) if truth.old.get(one.address)]
    asked = np.array(random.Random(0).sample(shared, min(QUERIES, len(shared))))
    chances = [Finder(traits(case / "old"), traits(file)).log_chances(asked) for file in files]
    found = Counter(queries=len(asked))
    for method, scores in [
        ("heedful", np.hstack(chances)[:, :POOL]),
        ("cosine", cosines([old[number] for number in asked], pool[:POOL])),
    ]:
        for number, best in zip(asked, scores.argmax(1), strict=True):
            is_there = best < traits(case / "new").functions
            found[method] += is_there and truth.is_right(old[number].address, pool[best].address)
    return found


def print_finding(kinds: dict[str, list[Path]], cases: list[Path]) -> None:
    print_row("Sought", "Queries", "First of 10,000", "By cosine")
    others = list({case.name: case for found in kinds.values() for case in found}.values())
    for case in cases:
        found = firsts(case, others)
        rates = (percent(found[method], found["queries"]) for method in ("heedful", "cosine"))
        print_row(f"{case.parent.name}: {case.name}", found["queries"], *rates)


METHODS = {
    "heedful": by_heedful,
    "confident": partial(by_heedful, least=CONFIDENT),
    "cosine": by_cosine,
    "radiff2": by_radiff2,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--only", default="*/*", help="a pattern for KIND/PROJECT")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["heedful", "cosine"])
    parser.add_argument("--similar", action="store_true", help="seek functions among 10,000")
    options = parser.parse_args()
    kinds = {kind.name: projects(kind) for kind in projects(options.pairs)}
    chosen = {
        kind: [one for one in found if one.match(options.only)] for kind, found in kinds.items()
    }
    if options.similar:
        print_finding(kinds, [case for found in chosen.values() for case in found])
    else:
        print_pairing({kind: found for kind, found in chosen.items() if found}, options.methods)


if __name__ == "__main__":
    main()
