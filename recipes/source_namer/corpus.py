"""Download the pinned packages of corpus.csv and unpack their source. Nothing in them is run."""

from __future__ import annotations

import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from recipes.common import corpus_rows, run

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


def packages() -> list[Package]:
    return [Package(**row) for row in corpus_rows(__file__)]


def fetch(corpus: Path) -> None:
    """Give each package a folder in `corpus`. Those already there are kept."""
    corpus.mkdir(parents=True, exist_ok=True)
    missing = [package for package in packages() if not (corpus / package.folder).exists()]
    if not missing:
        return
    apt = _apt_with_sources(corpus.resolve() / ".apt")
    for package in missing:
        print(f"fetching {package.package} {package.version}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=corpus.resolve()) as scratch:
            archive = _download(package, Path(scratch), apt)
            _unpack(package, archive, Path(scratch, "source"))
            shutil.move(Path(scratch, "source"), corpus / package.folder)


def _apt_with_sources(state: Path) -> list[str]:
    """An apt-get that knows Debian's source packages, leaving the system's own lists alone."""
    for folder in ("parts", "lists/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    binary = Path("/etc/apt/sources.list.d/debian.sources").read_text()
    (state / "parts/debian.sources").write_text(re.sub("Types:.*", "Types: deb-src", binary))
    apt = [
        "apt-get",
        "-oDir::Etc::SourceList=/dev/null",
        f"-oDir::Etc::SourceParts={state / 'parts'}",
        f"-oDir::State::Lists={state / 'lists'}",
        f"-oDir::Cache={state}",
    ]
    run(*apt, "update")
    return apt


def _download(package: Package, scratch: Path, apt: list[str]) -> Path:
    name, version = package.package, package.version
    if package.registry == "pypi":
        wheel_only = ["--no-deps", "--only-binary=:all:", "--python-version=3.12"]
        pip = [sys.executable, "-m", "pip", "download", *wheel_only]
        run(*pip, f"{name}=={version}", cwd=scratch)
    elif package.registry == "npm":
        run("npm", "pack", "--ignore-scripts", "--silent", f"{name}@{version}", cwd=scratch)
    elif package.registry == "debian":
        run("apt-get", "download", f"{name}={version}", cwd=scratch)
        with (scratch / "files.tar").open("wb") as tar:
            command = ["dpkg-deb", "--fsys-tarfile", *map(str, scratch.glob("*.deb"))]
            subprocess.run(command, stdout=tar, check=True)
        return scratch / "files.tar"
    else:
        listing = run(*apt, "source", "--print-uris", "-qq", f"{name}/bookworm", cwd=scratch)
        upstream = [line for line in listing.splitlines() if f"_{version}.orig.tar." in line]
        if not upstream:
            sys.exit(f"Debian no longer has {name} {version}: update corpus.csv")
        address, file, _size, checksum = shlex.split(min(upstream, key=len))
        run("/usr/lib/apt/apt-helper", "download-file", address, scratch / file, checksum)
    return next(scratch.iterdir())


def _unpack(package: Package, archive: Path, out: Path) -> None:
    out.mkdir()
    suffixes = set().union(*(SUFFIXES[language] for language in package.languages.split()))
    for path, content in _members(archive, suffixes):
        if not (path.is_absolute() or ".." in path.parts or NOT_ITS_OWN.search(str(path))):
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_bytes(content)


def _members(archive: Path, suffixes: set[str]) -> Iterator[tuple[PurePosixPath, bytes]]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for path in map(PurePosixPath, wheel.namelist()):
                if path.suffix in suffixes:
                    yield path, wheel.read(str(path))
        return
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            path = PurePosixPath(member.name)
            if member.isfile() and path.suffix in suffixes and (file := tar.extractfile(member)):
                yield PurePosixPath(*path.parts[1:]), file.read()
