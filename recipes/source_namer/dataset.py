"""Turn the corpus into examples, without tests, duplicates or copies of the measured projects."""

from __future__ import annotations

import multiprocessing
import random
import resource
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import starmap
from multiprocessing.connection import wait
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import safetensors

from heedful.files.atomic import replacing
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.naming.features import Example
from heedful.pipeline.reading import Options, read_input
from heedful.source.project.survey import in_project, some_alone
from heedful.source.reading.groups import ALL_GROUPS, bits_of, without
from heedful.source.reading.reader import SourceFunction
from heedful.workers.pool import available_cores
from recipes.source_namer.corpus import Package
from recipes.source_namer.disguises.examples import from_tools, rewritten
from recipes.source_namer.disguises.tools import place_of
from recipes.source_namer.packed import Packed
from recipes.source_namer.projects import Project, projects_of, untested_inputs

FUNCTIONS_A_FILE = 120
SECONDS_A_PROJECT = 150  # on the processor
BODY_ONLY_SHARE = 0.05  # of files, so that one model also serves --no-context


class Row(NamedTuple):
    digest: bytes
    group: str  # under which it is scored: its language, or its kind where names are gone
    example: Example


class Dataset(NamedTuple):
    training: dict[Package, list[Packed]]
    validation: dict[Package, list[Row]]  # in a random order

    def sizes(self) -> dict[Package, int]:
        sizes = {p: sum(len(one.digests) for one in found) for p, found in self.training.items()}
        return sizes | {package: len(rows) for package, rows in self.validation.items()}

    def without(self, groups: Collection[str]) -> Dataset:
        """As if these groups of features had not been read."""

        def blanked(row: Row) -> Row:
            features, name = row.example
            return row._replace(example=Example(without(features, groups), name))

        bits = bits_of(groups)
        return Dataset(
            {p: [one.without(*bits) for one in found] for p, found in self.training.items()},
            {package: list(map(blanked, rows)) for package, rows in self.validation.items()},
        )

    def held_out(self, count: int) -> dict[str, list[Example]]:
        """Up to so many of each group. The validation packages take turns to give them."""
        groups: dict[str, list[tuple[int, Example]]] = defaultdict(list)
        for rows in self.validation.values():
            for group in {row.group for row in rows}:
                groups[group] += enumerate(row.example for row in rows if row.group == group)
        return {
            group: [example for _, example in sorted(groups[group], key=itemgetter(0))[:count]]
            for group in sorted(groups)
        }


def extract(
    corpus: Path,
    dataset: Path,
    packages: Sequence[Package],
    measured: Sequence[Path] = (),
    share: float = 1.0,
) -> None:
    """Write each project's examples, unless they are there. Training gets a `share` of files."""
    dataset.mkdir(parents=True, exist_ok=True)
    if not (missing := [one for one in packages if not _listing(dataset, one).exists()]):
        return
    with multiprocessing.get_context("fork").Pool(available_cores()) as pool:
        inputs = [item for folder in measured for item in untested_inputs(folder)]
        shunned = set().union(*pool.map(_digests_in, inputs, chunksize=8))
        found = pool.map(partial(projects_of, corpus), missing, chunksize=1)
    projects = [one for own in found for one in own if not _file(dataset, one).exists()]
    projects.sort(key=lambda one: -sum(file.stat().st_size for file in one.files))
    _in_processes(partial(_write, dataset, shunned, share), projects)
    for package, own in zip(missing, found, strict=True):
        written = [file.name for one in own if (file := _file(dataset, one)).exists()]
        with replacing(_listing(dataset, package)) as listing:
            listing.write("\n".join(written).encode())


def load(dataset: Path, packages: Sequence[Package]) -> Dataset:
    """A function that several projects have stays in the first, training first."""
    loaded, seen = Dataset({}, {}), set()

    def are_new(digests: np.ndarray) -> np.ndarray:
        new = np.array([digest not in seen for digest in digests.tolist()], bool)
        seen.update(digests.tolist())
        return new

    for package in sorted(packages, key=lambda package: package.split):
        files = [dataset / name for name in _listing(dataset, package).read_text().splitlines()]
        if package.split == "train":
            parts = map(Packed.load, files)
            loaded.training[package] = [one.only(are_new(one.digests)) for one in parts]
        else:
            rows = [
                r for f in files for r in msgspec.msgpack.decode(f.read_bytes(), type=list[Row])
            ]
            new = are_new(np.frombuffer(b"".join(row.digest for row in rows), np.int64))
            loaded.validation[package] = [rows[index] for index in np.flatnonzero(new)]
    return loaded


def digests(dataset: Path) -> set[bytes]:
    """Of all the functions to train on."""
    found: set[bytes] = set()
    for path in dataset.glob("*.safetensors"):
        with safetensors.safe_open(path, "np") as file:
            found.update(digest.tobytes() for digest in file.get_tensor("digests"))
    return found


def _listing(dataset: Path, package: Package) -> Path:
    return dataset / f"{package.folder}.txt"


def _file(dataset: Path, project: Project) -> Path:
    ending = "safetensors" if project.package.split == "train" else "msgpack"
    return dataset / f"{project.name}.{ending}"


def _in_processes(run: Callable[[Project], None], projects: Iterable[Project]) -> None:
    """One for each project, so that a parser's crash or hang costs no other."""
    waiting, running = list(projects)[::-1], {}
    while waiting or running:
        while waiting and len(running) < available_cores():
            project = waiting.pop()
            process = multiprocessing.get_context("fork").Process(
                target=run, args=[project], name=project.name, daemon=True
            )
            process.start()
            running[process.sentinel] = process
        for process in map(running.pop, wait(list(running))):
            process.join()
            if process.exitcode:
                print(f"{process.name} could not be read, and is left out", file=sys.stderr)


def _write(dataset: Path, shunned: Collection[bytes], share: float, project: Project) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_A_PROJECT, SECONDS_A_PROJECT))
    rng = random.Random(project.name)
    rows = list({row.digest: row for row in _rows(project, shunned, rng, share)}.values())
    if project.package.split == "train":
        packed = Packed.of([row.example for row in rows], [row.digest for row in rows])
        packed.save(_file(dataset, project))
    else:
        rng.shuffle(rows)
        with replacing(_file(dataset, project)) as file:
            file.write(msgspec.msgpack.encode(rows))


def _rows(
    project: Project, shunned: Collection[bytes], rng: random.Random, share: float = 1.0
) -> Iterator[Row]:
    inputs = in_project(project.inputs(), [str(project.root)], ALL_GROUPS)
    is_training = project.package.split == "train"
    share = share if is_training else 1.0

    def read(item: Input) -> list[SourceFunction]:
        context = not is_training or rng.random() >= BODY_ONLY_SHARE
        return _read(item, Options(context, groups=ALL_GROUPS))

    for item in some_alone(inputs) if is_training else inputs:
        if rng.random() >= share:
            continue
        functions = read(item)
        own = [function for function in functions if function.digest not in shunned]
        if 3 * len(own) < 2 * len(functions):  # another version of a measured project's file
            continue
        for function in rng.sample(own, min(len(own), FUNCTIONS_A_FILE)):
            is_ordinary = not (function.kind or function.is_placeholder)
            if is_ordinary and (example := function.example).name:
                yield Row(function.digest, function.language, example)
        if own and not own[0].kind:
            yield from starmap(Row, rewritten(Path(item.path), read, rng, is_training))
    saved = place_of(project.package, project.root.parent)
    yield from starmap(Row, from_tools(saved, read, rng, is_training, share))


def _digests_in(item: Input) -> list[bytes]:
    return [function.digest for function in _read(item, Options(context=False))]


def _read(item: Input, options: Options) -> list[SourceFunction]:
    try:
        functions = read_input(item, options)
    except (HeedfulError, RecursionError):
        return []
    return functions if isinstance(functions, list) else []
