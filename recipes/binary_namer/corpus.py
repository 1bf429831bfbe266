"""The table of pinned packages, and a folder of unstripped programs for each of its rows."""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from recipes.binary_namer import building
from recipes.binary_namer.registries import Registries
from recipes.common import corpus_rows
from recipes.reserved import refuse_reserved

# The projects that docs/results.md reports on, under any of their names.
TESTED = frozenset(
    """diffutils gawk wget htop nasm rsync tmux ninja ninja-build libsodium opus libopus klibc
    hunspell contourpy cffi python-cffi jiter burntsushi-toml libksba winpty debugpy numpy
    """.split()  # noqa: SIM905
)
# The versions of runtimes that benchmarks/runtimes.py measures on.
_UNSEEN = re.compile(r"glibc 2\.41|(libstdc\+\+|libgcc) 14\.|libcxx 1:14\.|rust 1\.95")


@dataclass(frozen=True)
class Package:
    registry: str  # conda-forge, pypi, or a release of Debian
    package: str
    version: str
    platform: str  # such as elf-aarch64
    build: str  # a key of `building.BUILDS`, or a compiler and its flags
    files: str  # patterns, if not all of them are wanted
    project: str
    split: str  # train; validation; build, to validate with its other builds remembered; or none
    remembered: str

    @property
    def name(self) -> str:
        """Of its folder, and of its functions' source in the memory."""
        flags = [] if self.build in building.BUILDS else [self.build.replace(" ", "")]
        return "_".join([self.package, self.version.rpartition(":")[2], self.platform, *flags])


def packages() -> list[Package]:
    found = [Package(**row) for row in corpus_rows(__file__)]
    refuse_measured(package.project for package in found)
    if seen := [one.name for one in found if _UNSEEN.match(f"{one.project} {one.version}")]:
        sys.exit(f"kept unseen for measurement: {', '.join(seen)}")
    return found


def refuse_measured(projects: Iterable[str]) -> None:
    refuse_reserved(names := set(projects))
    if tested := sorted(names & TESTED):
        sys.exit(f"test projects, so not to be learned from: {', '.join(tested)}")


def files_of(package: Package, corpus: Path) -> list[Path]:
    """The largest first."""
    return sorted((corpus / package.name).iterdir(), key=lambda file: (-file.stat().st_size, file))


def licence_of(package: Package, corpus: Path) -> str:
    return (corpus / f"{package.name}.licence").read_text()


def fetch(wanted: Iterable[Package], corpus: Path, registries: Registries) -> None:
    """A folder that is already in `corpus` is kept."""
    missing = [package for package in wanted if not (corpus / package.name).exists()]
    registries.prefetch(missing)
    failures = []
    for package in missing:
        try:
            _fetch(package, corpus, registries)
        except SystemExit as failure:  # pins go out of date, and it is best to hear of all at once
            failures.append(f"{package.name}: {failure}")
    if failures:
        sys.exit("\n".join(failures))


def _fetch(package: Package, corpus: Path, registries: Registries) -> None:
    print(f"fetching {package.name}", file=sys.stderr)
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=corpus.resolve()) as name:
        files, programs = Path(name, "files"), Path(name, "programs")
        stated = registries.unpack(package, files)
        refuse_measured([stated.project])
        programs.mkdir()
        building.build(package, files, programs)
        if not any(programs.iterdir()):
            sys.exit("it has no code with names")
        (corpus / f"{package.name}.licence").write_text(stated.licence or "see the package")
        programs.rename(corpus / package.name)
