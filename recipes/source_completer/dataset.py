"""A sample of the source namer's corpus, as outlines, in set amounts for each language."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from heedful.source.completing.documents import Document
from heedful.source.completing.outline import Outline
from heedful.source.completing.targets import targets_of
from heedful.source.reading.inputs import source_of
from recipes.source_namer.corpus import Package, packages
from recipes.source_namer.projects import is_ordinary, shuffled_inputs

# Expressions to learn from. The packages of a language give equal parts, as far as they can.
EXPRESSIONS = {"java": 420_000, "python": 330_000, "csharp": 200_000}
OF_ANOTHER_LANGUAGE, TO_VALIDATE = 45_000, 400
LARGEST_FILE = 60_000


def read(corpus: Path) -> dict[Package, list[Outline]]:
    """Files with a syntax error are left out, and so are copies."""
    givers = Counter(one.languages for one in packages() if one.split == "train")
    files, seen = {}, set()
    for package in sorted(packages(), key=lambda package: package.split):
        if " " in package.languages:  # one library in several languages, much of it generated
            continue
        total = EXPRESSIONS.get(package.languages, OF_ANOTHER_LANGUAGE)
        wanted = total // givers[package.languages] if package.split == "train" else TO_VALIDATE
        files[package] = []
        for outline in _outlines(corpus / package.folder, package):
            if (count := len(targets_of(outline).compound)) and tuple(outline.strings) not in seen:
                seen.add(tuple(outline.strings))
                files[package].append(outline)
                if (wanted := wanted - count) <= 0:
                    break
    return files


def _outlines(folder: Path, package: Package) -> Iterator[Outline]:
    inputs = shuffled_inputs(folder, random.Random(package.package))
    for item in filter(is_ordinary, inputs):
        if len(content := source_of(item)) <= LARGEST_FILE:
            document = Document.open(item.path, content)
            if not document.tree.root_node.has_error:
                yield document.outline()
