"""Turn the source namer's corpus into named functions, with summaries where they have them."""

from __future__ import annotations

import json
import random
import sys
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from heedful.files.atomic import replacing
from heedful.naming.features import Features
from heedful.naming.words import split_words
from heedful.source.describing.reader import reading_functions
from heedful.source.describing.task import Documented
from recipes.source_namer.corpus import Package, packages
from recipes.source_namer.projects import is_ordinary, shuffled_inputs

# Variety matters more than size. The exceptions hold many libraries in a scarce language.
SUMMARIES_A_PACKAGE = defaultdict(lambda: 3000, {"mono": 14_000, "rustc-web": 16_000})
READ_FOR_A_SUMMARY = 3  # so that little time goes to a package that has few
UNDOCUMENTED_A_PACKAGE = 2500  # they serve only the name vectors
FUNCTIONS_A_FILE, USES_OF_A_SUMMARY = 120, 2


def extract(corpus: Path, dataset: Path) -> None:
    """Write one file of examples a package. Those already there are kept."""
    dataset.mkdir(parents=True, exist_ok=True)
    for package in packages():
        if not (out := dataset / f"{package.folder}.jsonl").exists():
            lines = [json.dumps(row) + "\n" for row in _sample(corpus / package.folder, package)]
            with replacing(out) as file:
                file.write("".join(lines).encode())
            print(f"{package.package}: {len(lines)} functions", file=sys.stderr)


def load(dataset: Path) -> dict[Package, list[Documented]]:
    """A function that several packages have stays in the first, training first."""
    functions: dict[Package, list[Documented]] = {}
    seen: set[str] = set()
    for package in sorted(packages(), key=lambda package: package.split):
        functions[package] = []
        for digest, name, summary, words, *packed in rows(dataset, package):
            if digest not in seen:
                seen.add(digest)
                features = Features(interned(words), *map(b64decode, packed), ())
                functions[package].append(
                    Documented(features, split_words(name), interned(summary))
                )
    return functions


def rows(dataset: Path, package: Package) -> Iterator[list]:
    with (dataset / f"{package.folder}.jsonl").open() as file:
        yield from map(json.loads, file)


def interned(words: list[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, words))


def _sample(folder: Path, package: Package) -> Iterator[list]:
    inputs = shuffled_inputs(folder, random.Random(package.package))
    cap, uses = SUMMARIES_A_PACKAGE[package.package], Counter()
    read = documented = 0
    with reading_functions(filter(is_ordinary, inputs)) as files:
        for _, functions in files:
            if documented >= cap or read >= READ_FOR_A_SUMMARY * cap:
                break
            for function in functions[:FUNCTIONS_A_FILE] if isinstance(functions, list) else ():
                read, summary = read + 1, function.summary
                uses[summary] += 1
                if uses[summary] <= (USES_OF_A_SUMMARY if summary else UNDOCUMENTED_A_PACKAGE):
                    documented += bool(summary)
                    words, *packed, _ = function.features
                    encoded = [b64encode(part).decode() for part in packed]
                    yield [function.digest.hex(), function.name, summary, words, *encoded]
