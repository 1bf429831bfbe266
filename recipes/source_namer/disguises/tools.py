"""Run the real tools on the packages, and keep what they make. Training then needs only Python."""

from __future__ import annotations

import random
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from heedful.pipeline.sources import Sources
from heedful.source.reading.reader import TEST_FILES, TEST_FOLDERS
from recipes.common import corpus_rows
from recipes.source_namer.corpus import Package
from recipes.source_namer.disguises import copies, minifiers, proguard

# Of each package. Terser and the decompiler are slow.
BYTES = dict(zip(minifiers.MAKERS, (150_000, 3_000_000, 120_000, 500_000), strict=True))
CLASSES = 150


def place_of(package: Package, corpus: Path) -> Path:
    return corpus / f"{package.folder}.disguised.xz"


def disguise(corpus: Path, packages: Iterable[Package]) -> None:
    """Each package that a tool suits gets a file by its folder. Those already there are kept."""
    jars = {row.pop("package"): row for row in corpus_rows(__file__, "jars.csv")}
    for package in packages:
        if (place := place_of(package, corpus)).exists():
            continue
        if package.package in jars:
            with tempfile.TemporaryDirectory() as scratch:
                jar = proguard.debian_jar(*jars[package.package].values(), Path(scratch))
                made = proguard.obfuscated(jar, corpus / ".tools", CLASSES)
        elif package.languages.endswith("script"):
            files = _scripts(corpus / package.folder)
            random.Random(package.package).shuffle(files)
            made = minifiers.minified(files, corpus / ".tools", BYTES, varied=True)
        else:
            continue
        copies.save(made, place)
        print(f"{package.package}: {len(made)} disguised files", file=sys.stderr)


def _scripts(folder: Path) -> list[Path]:
    """Without the tests, and whatever is minified already."""
    paths = [Path(item.path) for item in Sources([str(folder)], TEST_FOLDERS + TEST_FILES).inputs()]
    return [p for p in paths if p.stat().st_size < 200 * (p.read_bytes().count(b"\n") + 1)]
