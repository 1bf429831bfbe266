"""Whether `--check` dislikes the names that maintainers went on to change.

`python -m benchmarks.renames FILE GIT_DIRECTORY...` mines renames into FILE, unless it exists. Each
is scored in the file as it was, and in that file with only this name changed throughout.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import heedful
from benchmarks.projects import LEFT_OUT, print_row
from heedful.files.patterns import Patterns
from heedful.naming.metrics import shared_words
from heedful.naming.words import split_words
from heedful.source.reading.languages import LANGUAGES
from heedful.source.reading.reader import open_source

RENAMES, COMMITS = 100, 4000
PER_COMMIT, TRIES = 2, 12  # renames taken from a commit, and replaced words looked into
MAX_CHARACTERS = 300_000  # of a file: a longer one is a bundle
MASS = 3  # so many names with the same change are a convention, not a correction

_WORD = re.compile(r"\w+")
# What may define a function. Only parsing tells, and that is slow.
_DEFINED = re.compile(r"(?<![.>])\b\w+(?= ?[(<](?!.*;$))|\b\w+(?= ?[=:] (?:async|function|use|\())")
_HUNK = re.compile(r"^@@.*\n((?:-.*\n)+)((?:\+.*\n)+)", re.MULTILINE)
_LEFT_OUT = Patterns([*LEFT_OUT, "dist/"])


class Rename(NamedTuple):
    project: str
    commit: str
    path: str
    old: str
    new: str
    line: int
    text: str  # of the file, before the commit


def mine(repositories: Sequence[Path], count: int = RENAMES) -> list[Rename]:
    """The projects take turns, for as long as they have renames."""
    turns = zip_longest(*map(renames_in, repositories))
    return list(islice((one for turn in turns for one in turn if one), count))


def renames_in(repository: Path) -> Iterator[Rename]:
    """From the latest commits, in a random order."""
    rng = random.Random(0)
    sources = [f"*{suffix}" for language in LANGUAGES for suffix in language.suffixes.split()]
    commits = git(repository, "rev-list", "--no-merges", f"-n{COMMITS}", "HEAD").split()
    rng.shuffle(commits)
    for commit in commits:
        patch = git(repository, "diff-tree", "-p", "-U0", "--diff-filter=M", commit, "--", *sources)
        rng.shuffle(candidates := replaced_words(patch))
        taken: set[str] = set()
        for path, old, new in candidates[:TRIES]:
            is_wanted = len(taken) < PER_COMMIT and old not in taken
            if is_wanted and (rename := confirmed(repository, commit, path, old, new)):
                taken.add(old)
                yield rename


def git(repository: Path, *arguments: str) -> str:
    """Nothing if it fails, as it does where a partial clone lacks a file."""
    done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True)
    return "" if done.returncode else done.stdout.decode(errors="replace")


def replaced_words(patch: str) -> list[tuple[str, str, str]]:
    """The path, old word and new word of lines in which nothing else changed."""
    found = set()
    for section in patch.split("\n+++ b/")[1:]:
        path = PurePosixPath(section.partition("\n")[0].rstrip("\t"))
        if any(_LEFT_OUT.excludes(str(one), one != path) for one in (path, *path.parents)):
            continue
        for removed, added in _HUNK.findall(section):
            # From the end, since a doc comment above the name may have changed its length.
            lines = zip(removed.splitlines()[::-1], added.splitlines()[::-1], strict=False)
            for before, after in lines:
                words = zip_longest(_WORD.findall(before), _WORD.findall(after), fillvalue="")
                if len(changed := {(a, b) for a, b in words if a != b}) == 1:
                    old, new = changed.pop()
                    if old in _DEFINED.findall(before) and new:
                        found.add((str(path), old, new))
    sharing = Counter(_change(*names) for names in {one[1:] for one in found})
    return sorted(
        (path, old, new)
        for path, old, new in found
        if "".join(split_words(old)) != "".join(split_words(new))
        and sharing[_change(old, new)] < MASS
    )


def _change(old: str, new: str) -> frozenset[str]:
    return frozenset(split_words(old)) ^ frozenset(split_words(new))


def confirmed(repository: Path, commit: str, path: str, old: str, new: str) -> Rename | None:
    """If one function that is no test had the old name, and the same code has the new one."""
    before, after = (git(repository, "show", f"{one}:{path}") for one in (f"{commit}^", commit))
    if len(before) > MAX_CHARACTERS or new in _WORD.findall(before) or old in _WORD.findall(after):
        return None
    was = functions_named(new, path, renamed(before, old, new))
    if len(was) != 1 or list(was.values()) != list(functions_named(new, path, after).values()):
        return None
    if "#[cfg(test)]" in "".join(before.split("\n")[: min(was)]) or "test" in split_words(old)[:1]:
        return None
    project = repository.absolute().name.removesuffix(".git")
    return Rename(project, commit, path, old, new, min(was), before)


def functions_named(name: str, path: str, text: str) -> dict[int, list[bytes]]:
    """By line, the code of each without its layout."""
    file, source, _ = open_source(path, text.encode())
    return {
        file.line_of(one.offset): source[slice(*one.node.byte_range)].split()
        for one in file.functions
        if one.name == name
    }


def renamed(text: str, old: str, new: str) -> str:
    return re.sub(rf"\b{old}\b", new, text)


class Verdict(NamedTuple):
    score: float
    is_flagged: bool


def judged(rename: Rename, name: str, file: Path) -> Verdict:
    file.write_text(renamed(rename.text, rename.old, name))
    found = named(name, heedful.check(file, threshold=0))
    return Verdict(found.score or 0 if found else 0, bool(named(name, heedful.check(file))))


def named(
    name: str, records: Iterator[heedful.Function | heedful.Error]
) -> heedful.Function | None:
    functions = [one for one in records if isinstance(one, heedful.Function)]
    return next((one for one in functions if one.name == name), None)


def outcomes(rename: Rename) -> dict[str, bool]:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, Path(rename.path).name)
        new, old = (judged(rename, name, file) for name in (rename.new, rename.old))
        function = named(rename.old, heedful.name(file, top=1))
    suggested = function.suggestions[0].words if function else ()
    with_old, with_new = (shared_words(suggested, split_words(n)) for n in (rename.old, rename.new))
    return {
        "Renames": True,
        "Old scores worse": old.score > new.score,
        "Equal": old.score == new.score,
        "Better": old.score < new.score,
        "Old flagged": old.is_flagged,
        "New flagged": new.is_flagged,
        "Suggestion nearer the new": with_new > with_old,
        "Nearer the old": with_new < with_old,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the mined renames, as JSON")
    parser.add_argument("repositories", nargs="*", type=Path)
    options = parser.parse_args()
    if not options.file.exists():
        if not (mined := mine(options.repositories)):
            parser.error("found no renames: give some git directories")
        options.file.write_text(json.dumps([one._asdict() for one in mined], indent=1))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for stored in json.loads(options.file.read_text()):
        counts[stored["project"]].update({k: int(v) for k, v in outcomes(Rename(**stored)).items()})
    columns = list(next(iter(counts.values())))
    print_row("Project", *columns)
    for project, count in [*counts.items(), ("All", sum(counts.values(), Counter[str]()))]:
        print_row(project, *(count[column] for column in columns))


if __name__ == "__main__":
    main()
