"""`name --check` on whole projects, with their tests: `python -m benchmarks.check PROJECTS`.

Its alarms on the untouched code; then what it finds in copies with one word of some names made
false, and with some names swapped in pairs. Beside it is a rule over the suggestions: the first
has the opposite of one of the name's words, at a confidence of 0.5, and none has the word itself.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import heedful
from benchmarks.projects import BUNDLED_LIBRARIES, print_row, projects
from heedful.files.decoding import decode
from heedful.files.inputs import Input
from heedful.naming.metrics import percent
from heedful.naming.words import split_words
from heedful.pipeline.sources import Sources
from heedful.source.checking.reader import read_suspects
from heedful.source.reading.languages import language_of
from recipes.checker.lies import is_held_out, known_opposites, with_one_word_lies, with_swaps

COMMON_PAIRS = """add/remove get/set open/close start/stop read/write enable/disable lock/unlock
    encode/decode min/max first/last push/pop show/hide load/save create/destroy begin/end
    include/exclude send/receive next/previous serialize/deserialize register/unregister
    connect/disconnect increment/decrement"""
COMMON = {
    a: [b] for pair in COMMON_PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])
}
Place = tuple[str, int]


def common_opposites(word: str) -> Sequence[str]:
    return COMMON.get(word, ())


def by_the_rule(function: heedful.Function) -> bool:
    said = [one.words for one in function.suggestions]
    return function.suggestions[0].confidence >= 0.5 and any(
        not set(known_opposites(word)).isdisjoint(said[0]) and all(word not in one for one in said)
        for word in split_words(function.name or "")
    )


def flagged(findings: Iterable[heedful.Function | heedful.Error]) -> set[Place]:
    found = (one for one in findings if isinstance(one, heedful.Function))
    return {
        (one.path, one.line) for finding in found for one in (finding, *(finding.repeats or ()))
    }


def judged(path: str) -> set[int]:
    return {one.function.line for one in read_suspects(Input(path))}


def named(paths: object) -> Iterator[heedful.Function]:
    return (one for one in heedful.name(paths) if isinstance(one, heedful.Function))


def plant(files: Sequence[str], kind: str, out: Path) -> dict[Place, str]:
    """Copy the files that get a lie. Returns the word that lies in each place."""
    rng, planted = random.Random(0), {}
    for number, path in enumerate(files):
        text = decode(Path(path).read_bytes())
        functions = read_suspects(Input(path, text.encode(), "utf-8"))
        if kind == "swaps":
            text, lines = with_swaps(text, functions, 0.1, rng)
            words = dict.fromkeys(lines, "")
        else:
            # Where a body still has the true name, that would give the lie away.
            functions = [f for f in functions if all(m.text != f.function.name for m in f.mentions)]
            opposites = common_opposites if kind == "common" else known_opposites
            text, words = with_one_word_lies(text, functions, opposites, 0.2, rng)
        if words:
            (copy := out / str(number) / Path(path).name).parent.mkdir()
            copy.write_text(text)
            planted |= {(str(copy), line): word for line, word in words.items()}
    return planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--files", type=int, default=120, help="of each project, to plant lies in")
    parser.add_argument("--alarms", type=Path, help="write them here, as JSON lines")
    options = parser.parse_args()
    alarms, counts = [], Counter[str]()
    for project in projects(options.projects):
        files = [
            one.path
            for one in Sources(project, BUNDLED_LIBRARIES).inputs()
            if language_of(one.path)
        ]
        functions = list(named(files))
        alarms += [one for one in heedful.check(files) if isinstance(one, heedful.Function)]
        # The rule too is spared the names that are never judged, and reports a name once.
        ruled = {one.name for one in filter(by_the_rule, functions) if one.line in judged(one.path)}
        counts.update(functions=len(functions), rule=len(ruled))
        having = sorted({one.path for one in functions})
        sample = random.Random(0).sample(having, min(len(having), options.files))
        for kind in ("common", "any", "swaps"):
            with tempfile.TemporaryDirectory() as scratch:
                planted = plant(sample, kind, Path(scratch))
                found = flagged(heedful.check(scratch, cache=False))
                ruled = {(one.path, one.line) for one in named(scratch) if by_the_rule(one)}
            for place, word in planted.items():
                rows = ["reversed"] if word == "to" and kind == "common" else [kind]
                for row in rows + ["held out"] * (kind != "swaps" and is_held_out(word)):
                    counts.update(
                        {row: 1, f"{row} found": place in found, f"{row} ruled": place in ruled}
                    )

    print_row("", "Functions", "`--check`", "The rule")
    rates = (f"{1000 * n / counts['functions']:.2f}" for n in (len(alarms), counts["rule"]))
    print_row("Alarms in 1,000 untouched functions", f"{counts['functions']:,}", *rates)
    for row in ("common", "any", "held out", "reversed", "swaps"):
        shares = (percent(counts[f"{row} {who}"], counts[row]) for who in ("found", "ruled"))
        print_row(f"Found, %: {row}", f"{counts[row]:,}", *shares)
    if options.alarms:
        options.alarms.write_text("".join(json.dumps(one.to_json()) + "\n" for one in alarms))


if __name__ == "__main__":
    main()
