"""Turn the corpus into examples: a capped sample of each package, without tests or duplicates."""

from __future__ import annotations

import json
import random
import re
import sys
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from heedful.files.atomic import replacing
from heedful.files.inputs import Input
from heedful.naming.features import Example, Features
from heedful.naming.words import split_words
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.source.reading.reader import TEST_FILES, TEST_FOLDERS
from recipes.source_namer.corpus import Package, packages

# Variety matters more than size. The exceptions hold many libraries in a scarce language.
FUNCTIONS_A_PACKAGE = defaultdict(lambda: 3500, {"mono": 36_000, "rustc-web": 32_000})
FUNCTIONS_A_FILE = 120
LARGEST_FILE = 200_000
BODY_ONLY_SHARE = 0.05  # of files, so that one model also serves --no-context
GENERATED = re.compile(rb"(?i)do not edit|auto-?generated|generated (by|from|code)|@generated")


def extract(corpus: Path, dataset: Path) -> None:
    write_rows(corpus, dataset, _sample)


def write_rows(
    corpus: Path, dataset: Path, sample: Callable[[Path, Package], Iterator[list]]
) -> None:
    """Write one file of examples a package. Those already there are kept."""
    dataset.mkdir(parents=True, exist_ok=True)
    for package in packages():
        if not (out := dataset / f"{package.folder}.jsonl").exists():
            lines = [json.dumps(row) + "\n" for row in sample(corpus / package.folder, package)]
            with replacing(out) as file:
                file.write("".join(lines).encode())
            print(f"{package.package}: {len(lines)} functions", file=sys.stderr)


def load(dataset: Path) -> dict[Package, list[Example]]:
    """Each package's examples. A function that several have stays in the first, training first."""
    examples: dict[Package, list[Example]] = {}
    seen: set[str] = set()
    for package in sorted(packages(), key=lambda package: package.split):
        examples[package] = []
        for digest, name, words, *packed, taken in rows(dataset, package):
            if digest not in seen:
                seen.add(digest)
                tags, links, traits = map(b64decode, packed)
                features = Features(
                    interned(words), tags, links, traits, tuple(map(interned, taken))
                )
                examples[package].append(Example(features, split_words(name)))
    return examples


def rows(dataset: Path, package: Package) -> Iterator[list]:
    with (dataset / f"{package.folder}.jsonl").open() as file:
        yield from map(json.loads, file)


def interned(words: list[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, words))


def _sample(folder: Path, package: Package) -> Iterator[list]:
    rng = random.Random(package.package)
    inputs = shuffled_inputs(folder, rng)
    split = int(len(inputs) * BODY_ONLY_SHARE) if package.split == "train" else 0
    cap, seen = FUNCTIONS_A_PACKAGE[package.package], set()
    for context, part, limit in (
        (False, inputs[:split], cap * BODY_ONLY_SHARE),
        (True, inputs[split:], cap),
    ):
        with reading(filter(is_ordinary, part), Options(context)) as files:
            for _, functions in files:
                if len(seen) >= limit:
                    break
                if not isinstance(functions, list):
                    continue
                for function in rng.sample(functions, min(len(functions), FUNCTIONS_A_FILE)):
                    if function.digest not in seen:
                        seen.add(function.digest)
                        words, *packed, taken = function.features
                        encoded = [b64encode(part).decode() for part in packed]
                        yield [function.digest.hex(), function.name, words, *encoded, taken]


def shuffled_inputs(folder: Path, rng: random.Random) -> list[Input]:
    """Without the tests."""
    inputs = list(Sources([str(folder)], TEST_FOLDERS + TEST_FILES).inputs())
    rng.shuffle(inputs)
    return inputs


def is_ordinary(item: Input) -> bool:
    content = Path(item.path).read_bytes()
    is_minified = len(content) > 200 * (content.count(b"\n") + 1)
    return len(content) <= LARGEST_FILE and not is_minified and not GENERATED.search(content[:2000])
