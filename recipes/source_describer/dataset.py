"""Turn the source namer's corpus into named functions, with summaries where they have them."""

from __future__ import annotations

import random
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from heedful.naming.features import Features
from heedful.naming.words import split_words
from heedful.source.describing.reader import reading_functions
from heedful.source.describing.task import Documented
from recipes.source_namer.corpus import Package, packages
from recipes.source_namer.dataset import interned, is_ordinary, rows, shuffled_inputs, write_rows

# Variety matters more than size. The exceptions hold many libraries in a scarce language.
SUMMARIES_A_PACKAGE = defaultdict(lambda: 3000, {"mono": 14_000, "rustc-web": 16_000})
READ_FOR_A_SUMMARY = 3  # so that little time goes to a package that has few
UNDOCUMENTED_A_PACKAGE = 2500  # they serve only the name vectors
FUNCTIONS_A_FILE, USES_OF_A_SUMMARY = 120, 2


def extract(corpus: Path, dataset: Path) -> None:
    write_rows(corpus, dataset, _sample)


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
