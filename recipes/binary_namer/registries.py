"""Download and unpack one pinned package, for any platform. Nothing in it is run or installed."""

from __future__ import annotations

import json
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from recipes import licences
from recipes.common import run

if TYPE_CHECKING:
    from recipes.binary_namer.corpus import Package

_RELEASES = ("bullseye", "bookworm", "trixie")
# MinGW's packages are among those for amd64.
_DEBIAN = {"elf-aarch64": "arm64", "elf-x86": "i386"}
_CONDA = {
    "elf-x86-64": "linux-64",
    "elf-aarch64": "linux-aarch64",
    "pe-x86-64": "win-64",
    "macho-x86-64": "osx-64",
    "macho-aarch64": "osx-arm64",
}
_WHEELS = {
    "elf-x86-64": "manylinux_2_28_x86_64 manylinux2014_x86_64",
    "elf-aarch64": "manylinux_2_28_aarch64 manylinux2014_aarch64",
    "elf-x86": "manylinux2014_i686 manylinux1_i686",
    "macho-x86-64": "macosx_14_0_x86_64",
    "macho-aarch64": "macosx_14_0_arm64",
}
_APT = """\
Dir::State "{0}"; Dir::State::status "{0}/status"; Dir::Cache "{0}";
Dir::Cache::pkgcache "pkgcache.bin"; Acquire::Languages "none";
Dir::Etc::SourceList "{0}/sources.list"; Dir::Etc::SourceParts "{0}/none";
APT::Architecture "{1}";
#clear APT::Architectures;
APT::Architectures {{"{1}";}};
"""


class Stated(NamedTuple):
    """What a package says of itself."""

    project: str
    licence: str


class Registries:
    def __init__(self, folder: Path) -> None:
        """`folder` keeps apt's lists and what it downloads."""
        self._folder = folder.resolve()

    def prefetch(self, packages: Iterable[Package]) -> None:
        """apt is slow to start, so it is asked for many packages at once."""
        pins = defaultdict(set)
        for one in packages:
            if one.registry in _RELEASES:
                pins[one.registry, one.platform].add((one.package, one.version))
        for (release, platform), wanted in pins.items():
            self.download(release, platform, dict(wanted))

    def unpack(self, package: Package, out: Path) -> Stated:
        """Downloads may be left beside `out`."""
        if package.registry == "conda-forge":
            return _conda(package, out)
        if package.registry == "pypi":
            return _wheel(package, out)
        if package.registry.endswith(" source"):
            return self._source(package, out)
        where = package.registry, package.platform
        (file,) = self.download(*where, {package.package: package.version})
        run("dpkg-deb", "--extract", file, out)
        notes = out / "usr/share/doc" / package.package
        while notes.is_symlink():  # to those of another package from the same source
            name, other = notes.readlink().name, out.with_name("other")
            run("dpkg-deb", "--extract", *self.download(*where, {name: ""}), other)
            notes = other / "usr/share/doc" / name
        project = run("dpkg-deb", "--show", "--showformat=${source:Package}", file)
        return Stated(project, _debian_licence(notes / "copyright"))

    def download(self, release: str, platform: str, versions: Mapping[str, str]) -> list[Path]:
        """Debian's packages, by name. Without a version, it is the release's own."""
        architecture = _DEBIAN.get(platform, "amd64")
        (folder := self._folder / f"{release}-{architecture}").mkdir(parents=True, exist_ok=True)

        def files(name: str) -> list[Path]:
            return list(folder.glob(f"{name}_{versions[name].replace(':', '%3a') or '*'}_*.deb"))

        if missing := [f"{n}={v}".rstrip("=") for n, v in versions.items() if not files(n)]:
            run(*self._apt(release, architecture), "download", *missing, cwd=folder)
        return [files(name)[0] for name in versions]

    def _source(self, package: Package, out: Path) -> Stated:
        (folder := self._folder / "source" / package.package).mkdir(parents=True, exist_ok=True)
        description = f"{package.package}_{package.version.rpartition(':')[2]}.dsc"
        if not (folder / description).exists():
            apt = self._apt(package.registry.removesuffix(" source"), "amd64")
            pin = f"{package.package}={package.version}"
            run(*apt, "source", "--download-only", "--only-source", pin, cwd=folder)
        run("dpkg-source", "--extract", folder / description, out)
        return Stated(package.package, _debian_licence(out / "debian/copyright"))

    def _apt(self, release: str, architecture: str) -> tuple[str | Path, ...]:
        """An apt with a state of its own, which uses this machine's mirror."""
        folder = self._folder / f"{release}-{architecture}"
        command = "apt-get", "-qq", "-c", folder / "apt.conf"
        if not (folder / "updated").exists():
            own = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
            for part in ("lists/partial", "archives/partial", "none"):
                (folder / part).mkdir(parents=True, exist_ok=True)
            (folder / "status").touch()
            kinds = ("deb", "deb-src") if architecture == "amd64" else ("deb",)
            lines = (f"{kind} {own.split()[0]} {release} main\n" for kind in kinds)
            (folder / "sources.list").write_text("".join(lines))
            (folder / "apt.conf").write_text(_APT.format(folder, architecture))
            run(*command, "update")
            (folder / "updated").touch()
        return command


def _debian_licence(file: Path) -> str:
    return licences.of_debian(file.read_text(errors="replace")) if file.exists() else ""


def _conda(package: Package, out: Path) -> Stated:
    """Packages of a compiler's files for some target are listed under linux-64."""
    is_target = package.package.startswith(("rust-std-", "sysroot_", "libstdcxx-devel_"))
    platform = "linux-64" if is_target else _CONDA[package.platform]
    command = ("env", f"CONDA_PKGS_DIRS={out.with_name('downloads')}", "micromamba", "create")
    where = ("--platform", platform, "-c", "conda-forge", "-p", out)
    run(*command, "-yq", "--no-deps", "--no-pyc", *where, f"{package.package}=={package.version}")
    (listing,) = out.glob(f"conda-meta/{package.package}-{package.version}-*.json")
    licence = json.loads(listing.read_text()).get("license", "")
    return Stated(package.project if is_target else package.package, licence)


def _wheel(package: Package, out: Path) -> Stated:
    tags = [f"--platform={tag}" for tag in _WHEELS[package.platform].split()]
    pip = (sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:")
    pin = f"{package.package}=={package.version}"
    run(*pip, "--python-version=3.12", *tags, "-d", out.parent, pin)
    with zipfile.ZipFile(next(out.parent.glob("*.whl"))) as wheel:
        wheel.extractall(out)
    (notes,) = out.glob("*.dist-info")
    licence = licences.of_python((notes / "METADATA").read_text())
    texts = (file.read_text() for file in sorted(notes.rglob("LICEN[CS]E*")) if file.is_file())
    return Stated(package.package, licence or licences.of_text(next(texts, "")))
