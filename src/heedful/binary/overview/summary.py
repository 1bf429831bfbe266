"""A program's parts, as its overview and as each function's place among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from heedful.binary.answers import Answer, NamedRoutine, Setting
from heedful.binary.facts.provenance import ENTRY
from heedful.binary.formats.image import GO, C
from heedful.binary.overview.libraries import make_up
from heedful.binary.overview.start_up import start_up_code
from heedful.binary.overview.topics import TOPICS, topics_in
from heedful.binary.program import Program
from heedful.binary.recognition.fingerprints import callers_of
from heedful.binary.recognition.recogniser import TRUSTED, Likeness
from heedful.records import Landmark, Library, Overview, Stretch, Topic

_EVIDENCE_KEPT, _GAP, _HANDOVERS = 8, 10, 3
_MAINS = ("main.main", "wmain", "WinMain", "wWinMain")


class Parts:
    def __init__(self, program: Program, likenesses: Sequence[Likeness | None]) -> None:
        self.program = program
        self.owners, self.evidence, self.versions = make_up(program, likenesses)
        recognised = {
            routine.address: one.name
            for routine, one in zip(program.routines, likenesses, strict=True)
            if one and one.confidence >= TRUSTED
        }
        stated = {
            at: first.name
            for at, (first, *_) in program.facts.names.items()
            if first.confidence >= TRUSTED and not first.scope
        }
        names = recognised | stated | program.unstripped | program.exports
        self.topics = topics_in(program, self.owners, names)

    def overview(self, path: str, names_at: Callable[[set[int]], Mapping[int, str]]) -> Overview:
        """`names_at` is asked once, for the functions that are pointed out."""
        program, provenance = self.program, self.program.facts.provenance
        sizes = {routine.address: routine.size for routine in program.routines}
        own = sizes.keys() - self.owners.keys()
        named = (at for at, name in program.symbols.items() if name in _MAINS)
        main = next(named, None) if program.main is None else program.main
        ways_in = {at: how for at, how in self._ways_in(main).items() if at in sizes and at != main}
        dealing = {at: topics for at, topics in self.topics.items() if at in own}
        names = {**names_at({*dealing} - program.symbols.keys()), **program.symbols}

        def landmark(address: int, evidence: Sequence[str]) -> Landmark:
            shown = tuple(evidence[:_EVIDENCE_KEPT])
            return Landmark(address=address, name=names.get(address), evidence=shown)

        def topic(name: str) -> Topic:
            found = {at: topics[name] for at, topics in dealing.items() if name in topics}
            order = sorted(found, key=lambda at: -len({one.split("(")[0] for one in found[at]}))
            return Topic(name=name, functions=tuple(landmark(at, found[at]) for at in order))

        return Overview(
            path=path,
            language=program.language,
            written_in=program.written_in,
            toolchain=_toolchain(program),
            main=main,
            entries=tuple(landmark(at, [how]) for at, how in sorted(ways_in.items())),
            functions=len(sizes),
            size=sum(sizes.values()),
            libraries=self._libraries(sizes),
            imported=provenance.needed,
            own_functions=len(own),
            own_size=(own_size := sum(sizes[at] for at in own)),
            own_share=round(own_size / (sum(sizes.values()) or 1), 3),
            own_ranges=tuple(self._own_ranges()),
            topics=tuple(one for one in map(topic, TOPICS) if one.functions),
        )

    def _ways_in(self, main: int | None) -> dict[int, str]:
        program, usual = self.program, start_up_code(self.program)
        every = program.facts.provenance.ways_in
        listed = {at: how for at, how in every.items() if how == ENTRY or at not in usual}
        if main is not None:
            return listed
        entries = {at for at, how in listed.items() if how == ENTRY}
        if program.language.startswith("elf") and program.exports:  # nothing enters a library there
            return {at: how for at, how in listed.items() if at not in entries}
        # `WinMain` and `DllMain` are among what the runtime's first functions call.
        calls = {one.address: one.calls for one in program.routines}
        handed: dict[int, str] = {}
        for _ in range(_HANDOVERS):
            sites = (site for at in entries if at in self.owners for site in calls[at])
            entries = {site.callee for site in sites if isinstance(site.callee, int)} & calls.keys()
            handed |= dict.fromkeys(entries - self.owners.keys(), "from start-up")
        return handed | listed

    def _libraries(self, sizes: Mapping[int, int]) -> tuple[Library, ...]:
        counts, totals = Counter[str](), Counter[str]()
        for address, library in self.owners.items():
            counts[library] += 1
            totals[library] += sizes[address]
        return tuple(
            Library(
                name=name,
                version=self.versions.get(name),
                functions=counts[name],
                size=totals[name],
                evidence=self.evidence[name],
            )
            for name in sorted(self.evidence, key=lambda name: (-totals[name], name))
        )

    def _own_ranges(self) -> Iterator[Stretch]:
        """A few of a library's templates among the author's functions do not end a range."""
        routines = self.program.routines
        own = np.flatnonzero([routine.address not in self.owners for routine in routines])
        for run in np.split(own, np.flatnonzero(np.diff(own) > _GAP) + 1) if len(own) else ():
            first, last = routines[run[0]], routines[run[-1]]
            yield Stretch(start=first.address, end=last.address + last.size, functions=len(run))


def _toolchain(program: Program) -> str:
    compiler, language = program.facts.provenance.compiler, program.written_in
    if compiler and language == GO:
        return compiler
    if language == C and any(one.startswith("libobjc.") for one in program.facts.provenance.needed):
        language = "Objective-C"
    return ", ".join(filter(None, (language, compiler)))


def named_routines(
    path: str, program: Program, answers: Iterable[Answer], threshold: float | None
) -> list[NamedRoutine]:
    """From an answer for each of its functions."""
    answers, callers = list(answers), callers_of(program)
    parts = Parts(program, [answer.guesses[0].likeness for answer in answers])

    # The page links each of the overview's functions to its card, which has the name.
    overview = parts.overview(path, lambda _: {})
    first = min((one.address for one in program.routines), key=parts.owners.__contains__, default=0)

    def setting(at: int) -> Setting:
        topics = tuple(topic for topic in TOPICS if topic in parts.topics.get(at, ()))
        return Setting(
            parts.owners.get(at), topics, tuple(callers[at]), overview if at == first else None
        )

    return [
        NamedRoutine(path, program, routine, answer, threshold, setting(routine.address))
        for routine, answer in zip(program.routines, answers, strict=True)
    ]
