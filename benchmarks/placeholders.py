"""Naming where names are gone, on unseen projects: `python -m benchmarks.placeholders COPIES`.

The first run needs `--projects` and `--jar`, to make the copies, and the tools that they name.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import heedful
from benchmarks.projects import inputs_of, print_row, projects
from heedful.naming.metrics import Tally, percent
from heedful.naming.namer import Namer
from heedful.naming.words import Words, split_words
from heedful.source.placeholders.rounds import ROUNDS, named_in_rounds
from heedful.source.reading.functions import SourceFile
from heedful.source.reading.reader import SourceFunction, open_source, read_source
from heedful.source.reading.tags import Role, role_mask
from recipes.source_namer.disguises import copies, decompiled, minifiers, numbered, proguard
from recipes.source_namer.disguises.copies import Disguised

BYTES = dict(zip(minifiers.MAKERS, (4_000_000, 4_000_000, 1_500_000, 1_500_000), strict=True))
CLASSES, C_FUNCTIONS, NUMBERED_FUNCTIONS = 150, 1500, 300  # the last for each language
_TELLING = role_mask(Role.STRING, Role.CALLEE, Role.MEMBER)


def make(folder: Path, jar: list[str], tools: Path) -> Iterator[Disguised]:
    for project in projects(folder):
        paths = [Path(item.path) for item in inputs_of(project)]
        random.Random(0).shuffle(paths)
        for path, file in _files(paths, project.name, NUMBERED_FUNCTIONS):
            yield numbered.numbered(file, path.name)
        if project.name == "c":
            for path, file in _files(paths, "c", C_FUNCTIONS):
                yield decompiled.decompiled(file, random.Random(path.name))
        elif project.name.endswith("script"):
            own = [p for p in paths if "src" in p.parts and not p.name.endswith(".d.ts")]
            yield from minifiers.minified(own, tools, BYTES, varied=False)
    with tempfile.TemporaryDirectory() as scratch:
        yield from proguard.obfuscated(proguard.debian_jar(*jar, Path(scratch)), tools, CLASSES)


def _files(paths: Iterable[Path], language: str, count: int) -> Iterator[tuple[Path, SourceFile]]:
    """Until they have so many functions. None has more than a third of them."""
    left = count
    for path in paths:
        file, _, _ = open_source(str(path), path.read_bytes())
        if file.language.name == language and 0 < 3 * len(file.functions) <= count:
            yield path, file
            if (left := left - len(file.functions)) <= 0:
                return


def first_words(function: SourceFunction) -> Words:
    """The baseline: the first two words of its calls, members and strings."""
    features = function.features
    return tuple(w for i, w in enumerate(features.words) if features.tags_of(i) & _TELLING)[:2]


def tallies_of(made: list[Disguised], namer: Namer) -> dict[str, Tally]:
    files = [
        (one.file_name, read_source(one.file_name, one.code.encode(), groups=namer.groups))
        for one in made
    ]
    tallies: dict[str, Tally] = defaultdict(Tally)
    said: dict[Any, Any] = {}

    def predict(inputs: list[Any], kind: str) -> list[Any]:
        """Both runs have the same first round."""
        new = [one for one in inputs if one not in said]
        said.update(zip(new, namer.predict(new, kind=kind), strict=True))
        return [said[one] for one in inputs]

    for rounds in (1, ROUNDS):
        for copy, answers in zip(made, named_in_rounds(files, namer, predict, rounds), strict=True):
            for answer in answers:
                if (name := copy.true_name(answer.function)) is None:
                    continue
                suggested, true = answer.allowed().ranked[0][0].words, split_words(name)
                tallies[f"all {rounds}"].add(suggested, true)
                if name != answer.function.name:
                    tallies[f"gone {rounds}"].add(suggested, true)
                    if rounds == 1:
                        tallies["baseline"].add(first_words(answer.function), true)
                        if answer.function.is_placeholder:
                            tallies["known"].add(suggested, true)
                    elif answer.is_confident:
                        tallies["confident"].add(suggested, true)
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("copies", type=Path, help="a file")
    parser.add_argument("--model", default="source-namer")
    parser.add_argument("--projects", type=Path, help="one folder for each language")
    parser.add_argument("--jar", nargs=3, metavar=("DEBIAN_PACKAGE", "VERSION", "FILE"))
    options = parser.parse_args()
    if not options.copies.exists():
        tools = options.copies.with_name(".tools")
        copies.save(make(options.projects, options.jar, tools), options.copies)
    by_maker = defaultdict(list)
    for copy in copies.load(options.copies):
        by_maker[copy.maker].append(copy)

    namer = heedful.load_model(options.model)
    print_row(
        *("Input", "Names gone", "Known as such", "Baseline F1", "F1, one round", "F1"),
        *("Confident", "Their precision", "F1 with the names that survive"),
    )
    for maker, made in sorted(by_maker.items()):
        tallies = tallies_of(made, namer)
        gone, confident = tallies[f"gone {ROUNDS}"], tallies["confident"]
        print_row(
            *(maker, f"{gone.functions:,}", percent(tallies["known"].functions, gone.functions)),
            *(tallies["baseline"].f1, tallies["gone 1"].f1, gone.f1),
            percent(confident.functions, gone.functions),
            confident.precision if confident.functions else "",
            tallies[f"all {ROUNDS}"].f1,
        )


if __name__ == "__main__":
    main()
