"""The pinned packages, and their source on disk.

Every source model learns from those of corpus.csv. The namer also learns from extra.csv.
"""

from __future__ import annotations

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from recipes.common import corpus_rows
from recipes.licences import is_open
from recipes.reserved import MEASURED, refuse_reserved
from recipes.source_namer.registries import DebianSources, download, members, stated_licences

SUFFIXES = {
    "java": {".java"},
    "csharp": {".cs"},
    "python": {".py"},
    "javascript": {".js", ".jsx", ".mjs"},
    "typescript": {".ts", ".tsx"},
    "go": {".go"},
    "rust": {".rs"},
    "c": {".c"},
    "cpp": {".cc", ".cpp", ".cxx", ".c++", ".hpp", ".h"},
}
# Built output and copies of other projects, which could cross the split between projects.
NOT_ITS_OWN = re.compile(
    r"(^|/)(dist|build|min|dev|cjs|umd|_?vendor(ed)?|third[-_]?party|3rd[-_]?party|deps|extern"
    r"|node_modules|examples?|samples?|bench(es|marks?)?|generated|Utilities)/|\.min\.js$|\.d\.ts$"
)


@dataclass(frozen=True)
class Package:
    registry: str
    package: str
    version: str
    licence: str
    languages: str
    split: str

    @property
    def folder(self) -> str:
        return self.package.lstrip("@").replace("/", "-")


def packages(extra: bool = False) -> list[Package]:
    rows = corpus_rows(__file__) + (corpus_rows(__file__, "extra.csv") if extra else [])
    found = [Package(**row) for row in rows]
    refuse_reserved(one.package for one in found)
    for one in found:
        if MEASURED.search(one.package):
            sys.exit(f"{one.package} is a project that the models are measured on")
        if not is_open(one.licence):
            sys.exit(f"{one.package}: {one.licence} is not known as an open licence")
    return found


def fetch(corpus: Path, wanted: Iterable[Package] | None = None) -> None:
    """Give each package a folder in `corpus`. Those already there are kept."""
    corpus.mkdir(parents=True, exist_ok=True)
    debian = DebianSources(corpus.resolve() / ".apt")
    for package in packages() if wanted is None else wanted:
        if (corpus / package.folder).exists():
            continue
        print(f"fetching {package.package} {package.version}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=corpus.resolve()) as scratch:
            pin = package.registry, package.package, package.version
            archive = download(*pin, Path(scratch), debian)
            if package.licence not in stated_licences(*pin, archive, debian):
                sys.exit(f"{package.package} does not state the licence {package.licence}")
            unpack(package, archive, Path(scratch, "source"))
            shutil.move(Path(scratch, "source"), corpus / package.folder)


def unpack(package: Package, archive: Path, out: Path) -> None:
    out.mkdir()
    suffixes = set().union(*(SUFFIXES[language] for language in package.languages.split()))
    for path, content in members(archive, lambda path: path.suffix in suffixes):
        if not (path.is_absolute() or ".." in path.parts or NOT_ITS_OWN.search(str(path))):
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_bytes(content)
