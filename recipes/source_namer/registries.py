"""Download one pinned package, and read its licence. Nothing in it is run."""

from __future__ import annotations

import gzip
import re
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from recipes import licences
from recipes.common import run

_APT_HELPER = "/usr/lib/apt/apt-helper"
_LICENCE_FILE = re.compile(r"(?i)(licen[sc]e|copying)[\w.-]*")


class DebianSources:
    """The source packages of Debian 12 and 13. The system's own lists are left alone."""

    def __init__(self, state: Path) -> None:
        self.state = state

    @cached_property
    def files(self) -> dict[str, list[tuple[str, str]]]:
        """By `name_version`: the address and checksum of the upstream archive, and of Debian's."""
        files = {}
        for line in self._indexes():
            mirror, index = line.split()
            for stanza in run(_APT_HELPER, "cat-file", index).split("\n\n"):
                listed = re.findall(r"^ ([0-9a-f]{64}) \d+ (\S+)$", stanza, re.MULTILINE)
                upstream = [one for one in listed if re.search(r"\.orig\.tar\.\w+$", one[1])]
                debian = [one for one in listed if re.search(r"\.(debian\.tar|diff)\.", one[1])]
                if upstream and (folder := re.search(r"^Directory: (.*)", stanza, re.MULTILINE)):
                    files[upstream[0][1].partition(".orig.")[0]] = [
                        (f"{mirror}{folder[1]}/{name}", f"SHA256:{checksum}")
                        for checksum, name in upstream + debian
                    ]
        return files

    def _indexes(self) -> list[str]:
        for folder in ("parts", "lists/partial"):
            (self.state / folder).mkdir(parents=True, exist_ok=True)
        binary = Path("/etc/apt/sources.list.d/debian.sources").read_text()
        sources = re.sub("Types:.*", "Types: deb-src", binary)
        sources = re.sub(r"Suites: bookworm\b(?!-)", "Suites: trixie bookworm", sources)
        (self.state / "parts/debian.sources").write_text(sources)
        apt = [
            "apt-get",
            "-oDir::Etc::SourceList=/dev/null",
            f"-oDir::Etc::SourceParts={self.state / 'parts'}",
            f"-oDir::State::Lists={self.state / 'lists'}",
            f"-oDir::Cache={self.state}",
        ]
        run(*apt, "update")
        return run(*apt, "indextargets", "--format=$(REPO_URI) $(FILENAME)").splitlines()

    def download(self, name: str, version: str, scratch: Path, part: int = 0) -> Path:
        if not (files := self.files.get(f"{name}_{version}")):
            sys.exit(f"Debian no longer has {name} {version}: pin another version")
        address, checksum = files[part]
        file = scratch / address.rpartition("/")[2]
        run(_APT_HELPER, "download-file", address, file, checksum)
        return file

    def licence(self, name: str, version: str, scratch: Path) -> str:
        packaging = self.download(name, version, scratch, part=1)
        if packaging.name.endswith(".diff.gz"):
            patch = gzip.decompress(packaging.read_bytes()).decode(errors="replace")
            text = patch.partition("/debian/copyright\n")[2].partition("\n--- ")[0]
            return licences.of_debian(text.replace("\n+", "\n"))
        return licences.of_debian(_text(packaging, lambda path: str(path) == "copyright"))


def download(registry: str, name: str, version: str, scratch: Path, debian: DebianSources) -> Path:
    if registry == "debian-source":
        return debian.download(name, version, scratch)
    if registry == "debian":
        run("apt-get", "download", f"{name}={version}", cwd=scratch)
        with (scratch / "files.tar").open("wb") as tar:
            command = ["dpkg-deb", "--fsys-tarfile", *map(str, scratch.glob("*.deb"))]
            subprocess.run(command, stdout=tar, check=True)
        return scratch / "files.tar"
    if registry == "npm":
        run("npm", "pack", "--ignore-scripts", "--silent", f"{name}@{version}", cwd=scratch)
    else:
        wheel_only = ["--no-deps", "--only-binary=:all:", "--python-version=3.12"]
        run(sys.executable, "-m", "pip", "download", *wheel_only, f"{name}=={version}", cwd=scratch)
    return next(scratch.iterdir())


def stated_licences(
    registry: str, name: str, version: str, archive: Path, debian: DebianSources
) -> Iterator[str]:
    """What the package's licence file grants, and then what its metadata says."""
    yield licences.of_text(_text(archive, _is_own_licence))
    if registry == "debian-source":
        yield debian.licence(name, version, archive.parent)
    elif registry == "debian":
        yield licences.of_debian(_text(archive, lambda path: path.name == "copyright"))
    elif registry == "npm":
        yield licences.of_npm(_text(archive, lambda path: str(path) == "package.json"))
    else:
        yield licences.of_python(_text(archive, lambda path: path.name == "METADATA"))


def _is_own_licence(path: PurePosixPath) -> bool:
    is_own = len(path.parts) == 1 or path.parts[0].endswith(".dist-info")
    return is_own and bool(_LICENCE_FILE.fullmatch(path.name))


def _text(archive: Path, wanted: Callable[[PurePosixPath], bool]) -> str:
    return next((content.decode(errors="replace") for _, content in members(archive, wanted)), "")


def members(
    archive: Path, wanted: Callable[[PurePosixPath], bool]
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Paths are below a tar file's one top folder."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            for path in filter(wanted, map(PurePosixPath, wheel.namelist())):
                if str(path) in wheel.NameToInfo:
                    yield path, wheel.read(str(path))
        return
    with tarfile.open(archive) as tar:
        for member in tar:
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            if member.isfile() and wanted(path) and (file := tar.extractfile(member)):
                yield path, file.read()
