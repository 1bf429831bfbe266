"""Names in unseen programs when some are known: `python -m benchmarks.known PROJECTS`.

PROJECTS has a folder of unstripped programs for each project. A random half of each program's
functions is scored, and a share of all of them, from the other half, is known. With `--advice`, a
twentieth is named, chosen in three ways, and the rest is scored before and after.
"""

from __future__ import annotations

import argparse
import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import mean

import heedful
from benchmarks.projects import print_row, projects
from heedful.binary.advice import lessons
from heedful.binary.answers import Guess, is_scored, true_words
from heedful.binary.notebook import Notebook
from heedful.binary.reader import read_program
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.recognition.fingerprints import callers_of
from heedful.naming.metrics import Tally, percent
from heedful.naming.scoring import is_confident


class Subject:
    """A program, of whose project the memory's copies are hidden."""

    def __init__(self, model: heedful.BinaryNamer, project: str, file: Path) -> None:
        self.model, self.project, self.notebook = model, project, Notebook()
        self.program = program = read_program(file.read_bytes(), labelled=True)
        self.scored = {
            r.address: n for n, r in enumerate(program.routines) if is_scored(program, r)
        }

    def guesses(self, known: Collection[int], asked: Collection[int]) -> dict[int, Guess]:
        """By address."""
        names = {at: self.program.labels[at][0] for at in known if at in self.program.labels}
        program = self.program._replace(unstripped=names)
        hidden = self.model.recogniser.memory.entries.sources_of(self.project)
        recognised = RecognisedProgram.recalled(
            program, lambda: self.model.recogniser, self.notebook, hidden
        )
        indexes = [n for n, one in enumerate(program.routines) if one.address in asked]
        answers = self.model.answers(recognised, indexes, notebook=self.notebook)
        return {
            program.routines[n].address: answer.guesses[0]
            for n, answer in zip(indexes, answers, strict=True)
        }

    def count(self, guesses: dict[int, Guess], *tallies: Tally) -> None:
        for at, best in guesses.items():
            for tally in tallies:
                tally.add(best.words, true_words(self.program.labels[at], best.words))

    def is_sure(self, guess: Guess) -> bool:
        return is_confident(guess.confidence, self.model.threshold)


def by_share(subjects: list[Subject], shares: Iterable[float]) -> None:
    print_row(
        "Known", "Scored", "F1", "Mean F1", "Exact", "Confident", "Their precision", "Each F1"
    )
    for share in shares:
        pooled, sure, each = Tally(), Tally(), defaultdict(Tally)
        for one in subjects:
            order = random.Random(0).sample(list(one.scored), len(one.scored))
            known = order[: int(share * len(order))]
            guesses = one.guesses(known, {*order[max(len(known), len(order) // 2) :]})
            one.count(guesses, pooled, each[one.project])
            one.count({at: best for at, best in guesses.items() if one.is_sure(best)}, sure)
        print_row(
            f"{share:.0%}",
            f"{pooled.functions:,}",
            pooled.f1,
            mean(tally.f1 for tally in each.values()),
            pooled.exact_match,
            percent(sure.functions, pooled.functions),
            sure.precision,
            ", ".join(f"{project} {tally.f1:.0f}" for project, tally in each.items()),
        )


def choices(one: Subject, first: dict[int, Guess]) -> Iterator[tuple[str, Iterable[int]]]:
    program, callers = one.program, callers_of(one.program)
    unnamed = (r.address for r in program.routines if not r.is_fragment)
    doubts = {
        at: 1 - first[at].confidence
        for at in unnamed
        if at not in program.symbols and not one.is_sure(first[at])
    }
    yield "at random", random.Random(0).sample(list(doubts), len(doubts))
    yield "the most called", sorted(doubts, key=lambda at: -len(callers[at]))
    yield "as advised", (address for address, _ in lessons(program, doubts))


def by_choice(subjects: list[Subject]) -> None:
    tallies = defaultdict(lambda: defaultdict(lambda: (Tally(), Tally())))
    for one in subjects:
        first = one.guesses((), {routine.address for routine in one.program.routines})
        notes = one.notebook.notes
        for way, order in choices(one, first):
            one.notebook.notes = {asked: dict(kept) for asked, kept in notes.items()}
            named = {*islice(order, len(one.scored) // 20)}
            later = one.guesses(named, one.scored.keys() - named)
            for before, after in (tallies[way][None], tallies[way][one.project]):
                one.count({at: first[at] for at in later}, before)
                one.count(later, after)
    print_row("Named", "F1 of the rest, before", "After", "Gain", "Mean gain", "Each gain")
    for way, found in tallies.items():
        before, after = found.pop(None)
        gains = {project: new.f1 - old.f1 for project, (old, new) in found.items()}
        each = ", ".join(f"{project} {gain:.1f}" for project, gain in gains.items())
        print_row(way, before.f1, after.f1, after.f1 - before.f1, mean(gains.values()), each)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--model", default="binary-namer")
    parser.add_argument("--shares", type=float, nargs="*", default=[0, 0.1, 0.5])
    parser.add_argument("--advice", action="store_true")
    options = parser.parse_args()
    model = heedful.load_model(options.model)
    subjects = [
        Subject(model, project.name, file)
        for project in projects(options.projects)
        for file in sorted(project.iterdir())
        if file.suffix != ".pdb"
    ]
    if options.advice:
        by_choice(subjects)
    by_share(subjects, options.shares)


if __name__ == "__main__":
    main()
