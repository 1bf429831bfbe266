"""Function starts in stripped copies: `python -m benchmarks.starts PROGRAMS... [--smda CACHE]`.

PROGRAMS are files with symbols or a PDB beside them, or folders of such files. A file's project is
the folder that it lies in. Figures are pooled over functions, and times are of the CPU.
"""

from __future__ import annotations

import argparse
import gc
import hashlib
import json
import logging
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from benchmarks.projects import print_row
from heedful.binary.formats.image import Image
from heedful.binary.formats.loading import load
from heedful.binary.formats.magic import is_program
from heedful.binary.reader import read_program
from heedful.naming.metrics import percent
from heedful.workers.sandbox import YOUNG_OBJECTS

# Windows and macOS need their tables at run time, so programs do not come without them.
NO_TABLES = ["-R", ".eh_frame", "-R", ".eh_frame_hdr"]
_STUB_SECTIONS = (".plt", ".plt.got", ".plt.sec", ".iplt", "__stubs", "__stub_helper")
# Cold fragments, MSVC's and LLVM's funclets, and local labels.
_PART = re.compile(
    r"\.cold\b|(\b|_)(dtor|catch|fin|filt)\$\d|^(\.L|\$|ltmp\d|GCC_except_table|runtime\.etext$)"
)
# A jump through a slot: `jmp [slot]`, or `adrp x16; ldr x16, [x16, offset]; br x16`.
_THUNK = re.compile(rb"(?s)\xff\x25|...[\x90\xb0\xd0\xf0]\x10..\xf9\x00\x02\x1f\xd6")


class Found(NamedTuple):
    starts: list[int]
    seconds: float


class Truth:
    """The functions of a program, and the addresses that count neither way."""

    def __init__(self, file: Path, image: Image) -> None:
        self.image = image
        parts = {at for at, names in image.symbols.items() if all(map(_PART.search, names))}
        self.neutral = parts | (
            (labels(file) | image.interior.keys() | image.unwind.keys()) - image.symbols.keys()
        )
        self.neutral.update(funclets(file, image))
        self.starts = set(filter(self.counts, image.symbols))

    def counts(self, address: int) -> bool:
        image = self.image
        is_stub = any(address in image.sections.get(name, ()) for name in _STUB_SECTIONS)
        is_thunk = image.format == "pe" and _THUNK.match(image.read(address, 12))
        return not (address in self.neutral or is_stub or is_thunk)

    def score(self, found: Found) -> dict[str, float]:
        starts = set(filter(self.counts, found.starts))
        return {
            "hits": len(starts & self.starts),
            "found": len(starts),
            "true": len(self.starts),
            "seconds": found.seconds,
        }


def labels(file: Path) -> set[int]:
    """Assembly has labels that do not say whether they are functions."""
    listing = subprocess.run(["llvm-nm", file], capture_output=True, text=True).stdout
    return {int(at, 16) for at in re.findall(r"^(\w+) [tT] ", listing, re.MULTILINE)}


def funclets(file: Path, image: Image) -> range:
    """MSVC puts them in `.text$x`, and gives those of 32-bit code no symbols."""
    if (pdb := file.with_suffix(".pdb")).exists():
        dump = subprocess.run(["llvm-pdbutil", "dump", "-symbols", pdb], capture_output=True).stdout
        if group := re.search(rb"`\.text\$x`\s+length = (\d+), addr = \d+:(\d+)", dump):
            start = image.sections[".text"].start + int(group[2])
            return range(start, start + int(group[1]))
    return range(0)


def stripped(file: Path, folder: str, *flags: str) -> Path:
    copy = Path(folder, "copy")
    subprocess.run(["llvm-strip", "--strip-all", *flags, file, "-o", copy], check=True)
    return copy


def ours(file: Path) -> Found:
    began = time.process_time()
    routines = read_program(file.read_bytes()).routines
    return Found([routine.address for routine in routines], time.process_time() - began)


def smda(file: Path, cache: Path) -> Found:
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    if not (kept := cache / f"{version('smda')}-{digest}.json").exists():
        from smda.Disassembler import Disassembler

        logging.disable()
        began = time.process_time()
        report = Disassembler().disassembleFile(str(file))
        seconds = time.process_time() - began
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([[one.offset for one in report.getFunctions()], seconds]))
    return Found(*json.loads(kept.read_text()))


def programs(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and is_program(file.read_bytes()):
                yield file


def measure(file: Path, image: Image, cache: Path | None) -> dict[str, dict[str, float]]:
    truth, scores = Truth(file, image), {}
    with tempfile.TemporaryDirectory() as folder:
        for kind, flags in [("", []), *[(" bare", NO_TABLES)] * (image.format == "elf")]:
            copy = stripped(file, folder, *flags)
            scores[f"ours{kind}"] = truth.score(ours(copy))
            if cache:
                scores[f"smda{kind}"] = truth.score(smda(copy, cache))
    return scores


def print_scores(platform: str, project: str, scores: dict[str, Counter[str]]) -> None:
    def pair(column: str) -> list[object]:
        if not (score := scores.get(column)):
            return ["", ""]
        return [percent(score["hits"], score["found"]), percent(score["hits"], score["true"])]

    own, peer = scores["ours"], scores.get("smda")
    cells = [*pair("ours"), *pair("ours bare")]
    if peer:
        cells += [*pair("smda"), *pair("smda bare"), peer["seconds"] / own["seconds"]]
    print_row(platform, project, f"{own['true']:,}", f"{own['seconds']:.2f}", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--smda", type=Path, metavar="CACHE", help="keep smda's answers here")
    options = parser.parse_args()
    gc.set_threshold(YOUNG_OBJECTS)  # as in a worker

    totals = defaultdict(lambda: defaultdict(lambda: defaultdict(Counter)))
    for file in programs(options.programs):
        image, *others = load(file.read_bytes(), str(file))
        if others or not image.symbols:
            parser.error(f"{file} must have symbols, and code for one processor")
        for column, score in measure(file, image, options.smda).items():
            for project in file.parent.name, "":
                totals[image.language][project][column].update(score)

    pairs = ["Precision", "Recall", "Without tables: precision", "Recall"]
    peer = ["smda: precision", *pairs[1:], "Times smda's speed"] if options.smda else []
    print_row("Platform", "Project", "Functions", "Seconds", *pairs, *peer)
    for platform, projects in sorted(totals.items()):
        for project in *sorted(filter(None, projects)), "":
            print_scores(platform, project or "All", projects[project])


if __name__ == "__main__":
    main()
