"""The files of each package that the namer learns from, as projects of a bounded size."""

from __future__ import annotations

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from heedful.files.inputs import Input
from heedful.pipeline.sources import Sources
from heedful.source.reading.reader import TEST_FILES, TEST_FOLDERS
from recipes.source_namer.corpus import Package

# Variety matters more than size. These give each language about as many functions.
BYTES_A_PROJECT = {
    "c": 1_500_000,
    "cpp": 1_700_000,
    "csharp": 3_500_000,
    "go": 4_000_000,
    "java": 1_100_000,
    "javascript": 4_000_000,
    "python": 1_700_000,
    "rust": 1_800_000,
    "typescript": 4_000_000,
}
BYTES_A_LIBRARY = 900_000  # of a bundle
LARGEST_FILE = 200_000
GENERATED = re.compile(rb"(?i)do not edit|auto-?generated|generated (by|from|code)|@generated")
_COMPILED = re.compile(rb'\n//# sourceMappingURL=|exports, "__esModule"')
_BORROWED = re.compile(
    r"(?i)(^|/)(ext(ernals?)?|contrib|bundled|gnulib|compat|(third|3rd)[-_]?party)/"
)
# Packages that hold many libraries, and the folder of each.
_BUNDLES = {
    "mono": r"(external/(corefx|corert)/src|mcs/(class(/referencesource)?|tools)|external)/[^/]+",
    "rustc-web": r"(compiler|library|src/tools(/rust-analyzer/crates)?)/[^/]+",
}
# Declarations with empty bodies, and copies of a validation package.
_NOT_IN_A_BUNDLE = re.compile(r"(?i)/(ref|Facades|api-snapshot|binary-reference-assemblies)/|nunit")


class Project(NamedTuple):
    package: Package
    name: str  # fit for a file
    root: Path
    files: list[Path]

    def inputs(self) -> list[Input]:
        return [Input(str(file)) for file in self.files]


def projects_of(corpus: Path, package: Package) -> list[Project]:
    """A folder that holds only their files gives the same projects again."""
    folder, bundle = corpus / package.folder, _BUNDLES.get(package.package)
    paths = [Path(item.path).relative_to(folder) for item in untested_inputs(folder)]
    if package.registry == "npm":  # beside its source, it often has several builds of it
        paths = [path for path in paths if path.parts[0] == "src"] or paths
    libraries = defaultdict(list)
    for path in sorted(paths, key=_shuffled_by_folder):
        if bundle and (library := re.match(f"{bundle}(?=/)", path.as_posix())):
            if not _NOT_IN_A_BUNDLE.search(path.as_posix()):
                libraries[library[0]].append(folder / path)
        elif not bundle and not _BORROWED.search(path.as_posix()):
            libraries[""].append(folder / path)
    budget = BYTES_A_LIBRARY if bundle else BYTES_A_PROJECT[package.languages.split()[0]]
    found = (
        Project(
            package,
            f"{package.folder}/{library}".strip("/").replace("/", "+"),
            folder / library,
            list(_within(budget, files)),
        )
        for library, files in sorted(libraries.items())
    )
    return [project for project in found if project.files]


def untested_inputs(folder: Path) -> list[Input]:
    has_files = folder.exists() and any(folder.iterdir())
    return list(Sources([str(folder)], TEST_FOLDERS + TEST_FILES).inputs()) if has_files else []


def shuffled_inputs(folder: Path, rng: random.Random) -> list[Input]:
    rng.shuffle(inputs := untested_inputs(folder))
    return inputs


def is_ordinary(item: Input) -> bool:
    return _is_handwritten(Path(item.path).read_bytes())


def _is_handwritten(content: bytes) -> bool:
    is_minified = len(content) > 200 * (content.count(b"\n") + 1)
    return len(content) <= LARGEST_FILE and not is_minified and not GENERATED.search(content[:2000])


def _shuffled_by_folder(path: Path) -> list[int]:
    """Folders stay whole, and a header beside its source, so that callers stay near callees."""
    return [zlib.crc32(part.encode()) for part in (*path.parts[:-1], path.stem, path.name)]


def _within(budget: int, files: Iterable[Path]) -> Iterator[Path]:
    for file in files:
        if _is_handwritten(content := file.read_bytes()) and not _COMPILED.search(content):
            yield file
            if (budget := budget - len(content)) <= 0:
                return
