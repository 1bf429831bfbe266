"""Download the pinned packages of corpus.csv, and give each a folder of unstripped programs.

conda-forge's programs keep their symbols. Debian's do not, but its static archives do, so each
package's archives are linked into one executable. Nothing from a package is run.
"""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from heedful.binary.formats.headers import SYMTAB, read_headers
from heedful.binary.formats.magic import is_program
from recipes.common import corpus_rows, run
from recipes.reserved import refuse_reserved

# Other builds of the same code, sanitisers, and archives that need no recognising.
_SKIPPED = (
    "*_pic.a",
    "*-pic.a",
    "*san.a",
    "*-c++.a",
    "*++w.a",
    "libgcov.a",
    "libitm.a",
    "libmvec.a",
    "libmcheck.a",
    "libg.a",
    "*-16.a",
    "*-32.a",
    "libexpatw.a",
    "libsupc++.a",
)
_LINK = ("gcc", "-no-pie", "-Wl,-z,muldefs,--unresolved-symbols=ignore-all,--noinhibit-exec")


@dataclass(frozen=True)
class Package:
    registry: str
    package: str
    version: str
    licence: str
    project: str
    split: str
    remembered: str


def packages() -> list[Package]:
    found = [Package(**row) for row in corpus_rows(__file__)]
    refuse_reserved(package.project for package in found)
    return found


def fetch(corpus: Path) -> None:
    """Folders that are already in `corpus` are kept."""
    corpus.mkdir(parents=True, exist_ok=True)
    missing = [package for package in packages() if not (corpus / package.package).exists()]
    conda = [package for package in missing if package.registry == "conda-forge"]
    with tempfile.TemporaryDirectory(dir=corpus.resolve()) as name:
        scratch = Path(name)
        if conda:
            pins = [f"{package.package}={package.version}" for package in conda]
            run(
                "micromamba",
                "create",
                "-yq",
                "--no-deps",
                "-c",
                "conda-forge",
                "-p",
                scratch / "conda",
                *pins,
            )
        for package in missing:
            print(f"fetching {package.package} {package.version}", file=sys.stderr)
            (out := scratch / package.package / "programs").mkdir(parents=True)
            if package in conda:
                _copy_programs(package, scratch / "conda", out)
            else:
                _link_archives(package, out)
            shutil.move(out, corpus / package.package)


def _copy_programs(package: Package, prefix: Path, out: Path) -> None:
    (listing,) = prefix.glob(f"conda-meta/{package.package}-{package.version}-*.json")
    for file in (prefix / name for name in json.loads(listing.read_text())["files"]):
        content = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
        if is_program(content) and any(s.kind == SYMTAB for s in read_headers(content).sections):
            (out / file.name).write_bytes(content)


def _link_archives(package: Package, out: Path) -> None:
    folder = out.parent
    run("apt-get", "download", f"{package.package}={package.version}", cwd=folder)
    run("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder / "files")
    archives = [
        archive
        for archive in sorted(
            folder.glob("files/**/*.a"), key=lambda path: (path.name != "libc.a", path)
        )
        if not archive.is_symlink()
        and not any(map(archive.match, _SKIPPED))
        and archive.read_bytes().startswith(b"!<arch>")
    ]
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    # A C library is the whole program. Any other library imports from one, as it would in use.
    flags = {"glibc": ["-static"], "musl": ["-static", "-nostdlib"]}.get(package.project, [])
    flags += ["-Wl,--defsym=_DYNAMIC=0"] if flags else []
    whole = ["-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"]
    libraries = [] if flags else ["-lm", "-lstdc++"]
    run(*_LINK, *flags, folder / "main.c", *whole, *libraries, "-o", out / package.project)
