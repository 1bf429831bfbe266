"""From a package's files to unstripped programs.

conda-forge's programs and many wheels keep their symbols. Debian's do not, but its static archives
do, so they are linked whole into one executable. Source is compiled where no package has the kind
of build that is wanted.
"""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from heedful.binary.formats.loading import load
from heedful.binary.formats.magic import is_program
from heedful.files.errors import HeedfulError
from recipes.common import run

if TYPE_CHECKING:
    from recipes.binary_namer.corpus import Package

TARGETS = {
    "elf-x86-64": "x86_64-linux-gnu",
    "elf-aarch64": "aarch64-linux-gnu",
    "elf-x86": "i686-linux-gnu",
    "pe-x86-64": "x86_64-w64-mingw32",
    "pe-x86": "i686-w64-mingw32",
}
# Other builds of the same code, sanitisers, and archives that need no recognising.
_SKIPPED = """*_pic.a *-pic.a *san.a *-c++.a *++w.a libgcov.a libitm.a libmvec.a libmcheck.a libg.a
    *-16.a *-32.a libexpatw.a libsupc++.a *.dll.a""".split()  # noqa: SIM905
_FEWEST_SYMBOLS = 20
_MAIN = Path(__file__).with_name("main.c")
_TEMPLATES = Path(__file__).with_name("templates.cpp")


def build(package: Package, files: Path, out: Path) -> None:
    BUILDS.get(package.build, _compile)(package, files, out)


def _matching(files: Path, patterns: str) -> list[Path]:
    """In the patterns' order, which is the linker's."""
    found = (file for pattern in patterns.split() for file in sorted(files.rglob(pattern)))
    return list(dict.fromkeys(file for file in found if file.is_file() and not file.is_symlink()))


def _copy(package: Package, files: Path, out: Path) -> None:
    for file in _matching(files, package.files or "*"):
        if is_program(content := file.read_bytes()):
            try:
                images = load(content, str(file))
            except HeedfulError:
                continue
            if any(len(one.symbols.keys() - one.exports) >= _FEWEST_SYMBOLS for one in images):
                for part in filter(Path.exists, (file, file.with_suffix(".pdb"))):
                    shutil.copy(part, out)


def _archives(package: Package, files: Path) -> list[str | Path]:
    found = _matching(files, package.files or "*.a")
    archives = [
        archive
        for archive in found
        if (package.files or not any(map(archive.match, _SKIPPED)))
        and archive.read_bytes().startswith(b"!<arch>")
    ]
    return ["-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"] if archives else []


def _link(package: Package, inputs: list[str | Path], out: Path) -> None:
    """Whatever is undefined is imported, as from the libraries that it would be used with."""
    target = TARGETS[package.platform]
    lenient = "-Wl,--allow-multiple-definition,--unresolved-symbols=ignore-all,--noinhibit-exec"
    if package.platform.startswith("pe"):
        linker = [f"{target}-g++", "-Wl,--exclude-all-symbols"]
        libraries = ["-lws2_32", "-lbcrypt", "-lcrypt32"]
        out = out / f"{package.project}.exe"
    else:
        linker = ["clang", f"--target={target}", "-fuse-ld=lld", "-no-pie"]
        libraries = [] if "-static" in inputs else ["-lm", "-l:libstdc++.so.6"]
        out = out / package.project
    if inputs:
        run(*linker, lenient, "-Wl,--strip-debug", *inputs, "-O2", _MAIN, *libraries, "-o", out)


def _library(package: Package, files: Path, out: Path) -> None:
    _link(package, _archives(package, files), out)


def _c_library(package: Package, files: Path, out: Path) -> None:
    """It is the whole program."""
    start = _matching(files, "crt1.o crti.o crtn.o")[:3]
    flags = ["-static", "-nostdlib", "-Wl,--defsym=_DYNAMIC=0"]
    _link(package, [*flags, *start, *_archives(package, files)], out)


def _compile(package: Package, files: Path, out: Path) -> None:
    """The package's source, or else templates.cpp with the package's headers."""
    name, *flags = package.build.split()
    target = TARGETS[package.platform]
    compiler = [name, f"--target={target}"] if name.startswith("clang") else [f"{target}-{name}"]
    if package.registry.endswith(" source"):
        sources = _matching(files, package.files)
        headers = {file.parent for file in _matching(files, "*.h *.hpp")}
        tops = {top for folder in headers for top in folder.parents if top.name == "include"}
        flags += [f"-I{folder}" for folder in sorted(tops)]
        flags += [f"-iquote{folder}" for folder in sorted(headers)]
        flags += [f"-idirafter{folder}" for folder in sorted(headers)]
    else:
        sources = [_TEMPLATES]
        headers = {file.parent for file in _matching(files, "cstdio __config_site")}
        headers = {folder for folder in headers if folder.name != "tr1"}
        headers |= {file.parent.parent for file in _matching(files, "bits/c++config.h")}
        nearest = sorted(headers, key=lambda folder: (len(folder.parts), folder))
        flags += ["-std=c++17", "-nostdinc++", *(f"-isystem{folder}" for folder in nearest)]
    objects: list[str | Path] = []
    for number, source in enumerate(sources):
        command = [*compiler, *flags, "-w", "-c", source, "-o", files / f"{number}.o"]
        if source == _TEMPLATES:
            run(*command)
        elif subprocess.run(command, capture_output=True).returncode:
            continue  # it is for another system, or needs a configure script
        objects.append(command[-1])
    _link(package, objects, out)


BUILDS: dict[str, Callable[[Package, Path, Path], None]] = {
    "copy": _copy,
    "link": _library,
    "static": _c_library,
}
