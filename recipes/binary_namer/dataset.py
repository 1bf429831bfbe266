"""From the corpus to analysed programs, a memory, and the functions to train and validate on."""

from __future__ import annotations

import hashlib
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from heedful.binary.answers import is_scored
from heedful.binary.formats.debug_files import debug_files
from heedful.binary.formats.loading import load
from heedful.binary.formats.magic import is_program
from heedful.binary.program import Program
from heedful.binary.reader import read_program
from heedful.binary.recognition.libraries import PROGRAMS, library_of
from heedful.binary.recognition.memory import Memory
from heedful.binary.training import LabelledProgram, learnable
from recipes.binary_namer import corpus
from recipes.binary_namer.corpus import Package
from recipes.reserved import is_reserved

SEED = 0
TRAINING_A_KIND = 1500  # functions of one project
VALIDATING_A_PROGRAM = 400
# A file that mostly repeats its package's larger files is passed over.
NEW_SHARE, NEW_FUNCTIONS = 0.25, 30
_LIBRARIES = {"libcxx": "libc++"}  # where a project is better known by another name


def analysed(package: Package, work: Path) -> Path:
    """The file of its programs. Delete their folder when the analysis changes."""
    return work / "analysed" / f"{package.name}.json"


def analyse(package: Package, work: Path) -> None:
    if not (file := analysed(package, work)).exists():
        print(f"analysing {package.name}", file=sys.stderr)
        _write(file, msgspec.json.encode(list(_programs(package, work / "corpus"))))


def programs_of(package: Package, work: Path) -> list[Program]:
    return msgspec.json.decode(analysed(package, work).read_bytes(), type=list[Program])


def _programs(package: Package, folder: Path) -> Iterator[Program]:
    seen: set[str] = set()
    for file in corpus.files_of(package, folder):
        if is_program(content := file.read_bytes()):
            beside = debug_files(content, str(file))
            names = {one[0] for one in load(content, found=beside)[0].symbols.values()}
            if len(names - seen) >= min(NEW_FUNCTIONS, NEW_SHARE * len(names)):
                seen |= names
                slices = read_program(content, beside, labelled=True).slices
                own = (one for one in slices if one.language == package.platform)
                yield from (without_measured(one, package) for one in own)


def without_measured(program: Program, package: Package) -> Program:
    """A Rust program is made of other projects, and some of those are reserved or tested on."""
    crates = {
        address: library_of(labels[0], program.kind, package.project).replace("_", "-")
        for address, labels in program.labels.items()
    }
    others = set(crates.values()) - {package.project, "", "libc++", "libstdc++"}
    measured = {crate for crate in others if is_reserved(crate) or crate in corpus.TESTED}
    labels = {at: found for at, found in program.labels.items() if crates[at] not in measured}
    exports = {at: name for at, name in program.exports.items() if crates.get(at) not in measured}
    return program._replace(labels=labels, exports=exports)


def remember(packages: Sequence[Package], work: Path) -> Memory:
    """It is kept in `work`, for as long as the same packages are asked for."""
    remembered = [package for package in packages if package.remembered == "yes"]
    projects = {one.name: _LIBRARIES.get(one.project, one.project) for one in remembered}
    digest = hashlib.sha256(repr(projects).encode()).hexdigest()[:12]
    if (file := work / "analysed" / f"memory-{digest}.safetensors").exists():
        return Memory.unpack({k: v.tobytes() for k, v in safetensors.numpy.load_file(file).items()})
    if unlisted := sorted(never_linked(remembered, work) - PROGRAMS):
        sys.exit(f"programs, which `overview` would take for libraries: {', '.join(unlisted)}")
    programs = ((one.name, program) for one in remembered for program in programs_of(one, work))
    memory = Memory.empty().extended(programs, projects)
    parts = {name: np.frombuffer(part, np.uint8) for name, part in memory.pack().items()}
    _write(file, safetensors.numpy.save(parts))
    return memory


def never_linked(packages: Sequence[Package], work: Path) -> set[str]:
    """The projects that give only executables. They belong in `PROGRAMS`."""
    linked = {one.project for one in packages if one.build != "copy"}
    for one in packages:
        if one.project not in linked and any(p.main is None for p in programs_of(one, work)):
            linked.add(one.project)
    return {one.project for one in packages} - linked


def labelled(packages: Sequence[Package], work: Path) -> list[tuple[LabelledProgram, set[str]]]:
    """Each program, with a sample of its functions to train or to validate on.

    Each comes with the sources that would give its names away.
    """
    dataset, rng = [], random.Random(SEED)
    seen: set[tuple[str, int]] = set()
    for package in (package for package in packages if package.split):
        for program in programs_of(package, work):
            one = LabelledProgram(package.project, package.name, program, [], [])
            # Another build repeats what was trained on, and is there to be recognised.
            indexes = learnable(program, set() if package.split == "build" else seen)
            if package.split == "train":
                one.training.extend(indexes)
            else:
                scored = [index for index in indexes if is_scored(program, program.routines[index])]
                sample = rng.sample(scored, min(len(scored), VALIDATING_A_PROGRAM))
                one.validation.extend(sorted(sample))
            dataset.append((one, hidden_from(package, packages)))
    sizes: Counter[tuple[str, str]] = Counter()
    for one, _ in dataset:
        sizes[one.project, one.program.kind] += len(one.training)
    for one, _ in dataset:
        share = TRAINING_A_KIND / max(1, sizes[one.project, one.program.kind])
        one.training[:] = [index for index in one.training if rng.random() < share]
    return dataset


def hidden_from(package: Package, packages: Sequence[Package]) -> set[str]:
    if package.split == "build":
        return {package.name}
    return {other.name for other in packages if other.project == package.project}


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    (partial := file.with_suffix(".partial")).write_bytes(content)
    partial.rename(file)
