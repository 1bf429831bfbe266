"""Static programs of known make-up, linked from Debian's pinned archives. None is ever run.

In each, one package's whole archive stands for the author's code. The linker takes from the others
what that needs, and its map tells where each byte came from. apt must know of arm64 and i386.
"""

from __future__ import annotations

import csv
import re
import subprocess
from bisect import bisect_right
from itertools import chain
from pathlib import Path
from typing import NamedTuple

# By platform: the compiler, Debian's name for the processor, and the folder of its archives.
_TOOLS = {
    "elf-x86-64": ("gcc", "amd64", "usr/lib"),
    "elf-x86-64 musl": ("musl-gcc", "amd64", "usr/lib"),
    "elf-aarch64": ("aarch64-linux-gnu-gcc", "arm64", "usr/lib"),
    "elf-x86": ("i686-linux-gnu-gcc", "i386", "usr/lib"),
    "pe-x86-64": ("x86_64-w64-mingw32-gcc", "all", "usr/x86_64-w64-mingw32"),
    "pe-x86": ("i686-w64-mingw32-gcc", "all", "usr/i686-w64-mingw32"),
}
_CODE = re.compile(r"^ (?:\.text|\.init|\.fini|__libc_\w+_fn)\S*\s+0x(\w+) +0x(\w+) (\S+)$", re.M)
# The libraries that come with a compiler, by the path of an archive or an object.
_RUNTIMES = {
    "libgcc": r"libgcc\w*\.a|crt(begin|end)\w?\.o",
    "libstdc++": r"libstdc\+\+\.a",
    "musl": r"-musl/",
    "mingw-w64": r"mingw32/",
    "glibc": r"lib(c|m|m-[\d.]+)\.a|crt[1in]\.o",
}


class Linked(NamedTuple):
    own: str  # the project that stands for the author's code
    platform: str
    stripped: Path
    unstripped: Path
    packages: list[Path]  # unpacked
    starts: list[int]
    projects: list[str]  # of the code from each start on

    def project_at(self, address: int) -> str:
        return self.projects[max(0, bisect_right(self.starts, address) - 1)]


def programs(work: Path, split: str) -> list[Linked]:
    """What `work` already has is kept."""
    pins = {row["package"]: row for row in _rows("static_archives.csv")}
    return [
        _linked(
            work, row["platform"], [pins[one] for one in (row["own"], *row["libraries"].split())]
        )
        for row in _rows("static_programs.csv")
        if row["split"] == split
    ]


def _rows(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(newline="") as table:
        return list(csv.DictReader(table))


def _linked(work: Path, platform: str, pins: list[dict[str, str]]) -> Linked:
    compiler, processor, folder = _TOOLS[platform]
    packages = [_unpacked(work / "packages", pin, processor) for pin in pins]
    archives = [
        [next((package / folder).rglob(f"lib{name}.a")) for name in pin["archives"].split()]
        for pin, package in zip(pins, packages, strict=True)
    ]
    own, ending = pins[0]["project"], ".exe" * platform.startswith("pe")
    stripped, unstripped = (work / f"{own}{kind}{ending}" for kind in ("", "-unstripped"))
    if not stripped.exists():
        (main := work / "main.c").write_text("int main(void) { return 0; }\n")
        whole = ["-Wl,--whole-archive", *archives[0], "-Wl,--no-whole-archive"]
        needed = ["-Wl,--start-group", *chain(*archives[1:]), "-Wl,--end-group"]
        last = {"gcc": ["-lstdc++"], "aarch64-linux-gnu-gcc": _cross_cpp(work)}.get(compiler, [])
        last += ["-lws2_32"] if ending else ["-lm"]
        flags = f"-Wl,--unresolved-symbols=ignore-all,--noinhibit-exec,-Map={work / own}.map"
        _run(compiler, "-static", flags, main, *whole, *needed, *last, "-o", unstripped)
        _run(compiler.replace("musl-", "").replace("gcc", "strip"), unstripped, "-o", stripped)

    patterns = {one["project"]: re.escape(f"/{one['package']}_") for one in pins}
    patterns |= _RUNTIMES
    listing = (work / f"{own}.map").read_text().partition("Linker script and memory map")[2]
    pieces = sorted(
        (int(start, 16), next((k for k, v in patterns.items() if re.search(v, file)), own))
        for start, size, file in _CODE.findall(listing)
        if int(size, 16)
    )
    starts, projects = map(list, zip(*pieces, strict=True))
    return Linked(own, platform, stripped, unstripped, packages, starts, projects)


def _cross_cpp(work: Path) -> list[Path]:
    """Debian's cross compiler for C comes without the library for C++."""
    pin = {"package": "libstdc++-12-dev", "version": "12.2.0-14+deb12u1"}
    return [next(_unpacked(work / "packages", pin, "arm64").rglob("libstdc++.a"))]


def _unpacked(folder: Path, pin: dict[str, str], processor: str) -> Path:
    if not (out := folder / f"{pin['package']}_{processor}").exists():
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.glob(pattern := f"{pin['package']}_*_{processor}.deb")):
            _run(
                "apt-get", "download", f"{pin['package']}:{processor}={pin['version']}", cwd=folder
            )
        _run("dpkg-deb", "--extract", next(folder.glob(pattern)), out)
    return out


def _run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)
