"""Word F1 and confidence on unseen projects: `python -m benchmarks.naming PROJECTS`."""

from __future__ import annotations

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import heedful
from benchmarks.projects import print_row, projects, read_files
from heedful.files.decoding import decode
from heedful.naming.metrics import Tally, percent
from heedful.naming.words import Words, split_words
from heedful.source.reading.groups import Groups
from heedful.source.reading.reader import SourceFunction
from heedful.source.reading.tags import Role, role_mask
from recipes.source_namer import dataset


def most_alike_name(function: SourceFunction) -> Words:
    """The baseline: the name of the most similar other function in the file."""
    features, mask = function.features, role_mask(Role.ALIKE_1)
    return tuple(
        word for index, word in enumerate(features.words) if features.tags_of(index) & mask
    )


def functions_of(
    project: Path, groups: Groups, context: bool, seen: set[str]
) -> list[tuple[SourceFunction, bool]]:
    """Each with whether its file has a twin: its name's words in another, unmasked spelling."""
    distinct = {}
    for path, functions in read_files(project, groups, context).items():
        spellings = {Path(path).stem, *re.findall(r"\w+", decode(Path(path).read_bytes()))}
        counts = Counter(map(split_words, spellings))
        distinct |= {f.digest.hex(): (f, counts[f.example.name] > 1) for f in functions}
    return [entry for digest, entry in distinct.items() if digest not in seen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--model", default="source-namer")
    parser.add_argument("--dataset", type=Path, help="the recipe's, to leave out its functions")
    options = parser.parse_args()
    namer = heedful.load_model(options.model)
    seen = {one.hex() for one in dataset.digests(options.dataset)} if options.dataset else set()

    print_row(
        *("Language", "Functions", "Baseline F1", "Body-only F1", "Precision", "Recall", "F1"),
        *(
            "Exact",
            "Accessors' F1",
            "Others' F1",
            "F1 without twins",
            "Confident",
            "Their precision",
        ),
    )
    rows, by_confidence = [], defaultdict(Tally)
    for project in projects(options.projects):
        tallies: dict[str, Tally] = defaultdict(Tally)
        for context in (True, False):
            functions = functions_of(project, namer.groups, context, seen)
            found = namer.predict([function.features for function, _ in functions])
            for (function, has_twin), prediction in zip(functions, found, strict=True):
                (best, confidence), name = prediction.ranked[0], function.example.name
                tallies["all" if context else "body"].add(best.words, name)
                if context:
                    tallies["baseline"].add(most_alike_name(function), name)
                    tallies["accessors" if function.is_accessor else "others"].add(best.words, name)
                    tallies["twin" if has_twin else "no twin"].add(best.words, name)
                    by_confidence[min(int(5 * confidence), 4)].add(best.words, name)
                    if confidence >= namer.calibration.confident_from:
                        tallies["confident"].add(best.words, name)
        whole, confident = tallies["all"], tallies["confident"]
        rows.append(
            [tallies["baseline"].f1, tallies["body"].f1, whole.precision, whole.recall, whole.f1]
        )
        rows[-1] += [
            whole.exact_match,
            *(tallies[group].f1 for group in ("accessors", "others", "no twin")),
        ]
        rows[-1] += [percent(confident.functions, whole.functions), confident.precision]
        print_row(project.name, f"{whole.functions:,}", *rows[-1])
    print_row("Mean", "", *map(mean, zip(*rows, strict=True)))

    print()
    print_row("Confidence", "Functions", "Word precision")
    for fifth, tally in sorted(by_confidence.items()):
        print_row(f"{fifth / 5} to {(fifth + 1) / 5}", f"{tally.functions:,}", tally.precision)


if __name__ == "__main__":
    main()
