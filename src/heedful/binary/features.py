"""What the pointer namer reads about a function of machine code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from itertools import chain, islice, takewhile
from typing import Self, TypeAlias
from zlib import crc32

from heedful.binary.analysis.values import ARG, FUNCTION, CallSite
from heedful.binary.builder import IDENTIFIER, BinaryFeatureBuilder, BinaryRole, Flag
from heedful.binary.groups import BinaryGroup
from heedful.binary.labels import words_of
from heedful.binary.processors import instructions as ir
from heedful.binary.program import Program, Routine, texts_of
from heedful.binary.recognition.fingerprints import callers_of, plain_api
from heedful.naming.features import Features
from heedful.naming.words import Words

_LIKE_A_FUNCTION = re.compile(
    r"\W{0,3}([A-Za-z_]\w*(?:[a-z]_[a-z]|[a-z][A-Z]|[A-Z]_[a-z])\w*)(?:$|[:( ])"
)
_SOURCE_FILE = re.compile(r"([\w-]+)\.(?:c|cc|cpp|cxx|rs)$")
_SAME_FILE, _AROUND = 5, 16  # functions
_WORTH_READING, _WELL = 0.2, 0.45  # the confidence of a first round's guess

Guesses: TypeAlias = Mapping[int, tuple[str, float]]  # by address: a name and its confidence


class ProgramContext:
    """A program with the names known so far: its tables, its facts and what was recognised."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._at = {routine.address: routine for routine in program.routines}
        self._callers = callers_of(program)
        self._users = Counter(chain.from_iterable(routine.strings for routine in program.routines))
        self._registered: dict[object, list[str]] = {}
        for site in chain.from_iterable(routine.calls for routine in program.routines):
            for value in site.arguments:
                if value.origin == FUNCTION:
                    self._registered.setdefault(value.content, []).extend(texts_of(site))
        self._files = [self._source_file(routine) for routine in program.routines]
        self._self_given = {
            routine.address: title for routine in program.routines if (title := self._own(routine))
        }
        self._learn({}, (), {})

    def knowing(
        self, names: Mapping[int, str], table: Collection[int], guesses: Guesses | None = None
    ) -> Self:
        """Those in a `table` are the project's own, and so show its habits."""
        other = copy(self)
        other._learn(names, table, guesses or {})
        return other

    def _learn(self, names: Mapping[int, str], table: Collection[int], guesses: Guesses) -> None:
        self.names = names
        # What each function is called, or seems to call itself.
        self._titles = self._self_given | {at: name for at, name in names.items() if at in self._at}
        own = (at for at in self._titles if at in table or at not in names)
        self._first_words = {at: words_of(self._titles[at])[:1] for at in own}
        self._habits = Counter(sorted(chain(*self._first_words.values()))).most_common(3)
        self._doubts: dict[object, int] = {
            at: Flag.GUESSED_WELL if confidence >= _WELL else Flag.GUESSED
            for at, (_, confidence) in guesses.items()
            if at not in self._titles and confidence >= _WORTH_READING
        }
        self._titles |= {at: name for at, (name, _) in guesses.items() if at in self._doubts}
        self._consulted: set[int] = set()

    def read(
        self, index: int, resembles: Sequence[tuple[str, float]], groups: Collection[str]
    ) -> tuple[BinaryFeatureBuilder, Features]:
        routine, builder = self.program.routines[index], BinaryFeatureBuilder()
        self._consulted = builder.consulted
        self._gather(builder, index, resembles, groups)
        if BinaryGroup.INSTRUCTIONS in groups:
            builder.add_operations(routine.operations.split())
        traits, taken = self._traits(routine), self._taken(index)
        return builder, Features.pack(builder.tags, builder.links, traits, taken)

    def grounds(self, index: int, consulted: Sequence[int], groups: Collection[str]) -> object:
        """While this stays the same, so does what `read` gives."""
        address = self.program.routines[index].address
        return (
            [*map(self._titles.get, consulted)],
            self.names.get(address),
            [*map(self._doubts.get, consulted)] if self._doubts else (),
            self._common_starts(address) if BinaryGroup.PREFIX in groups else (),
            self._usual_starts(address),
        )

    def _title(self, address: int) -> str | None:
        """The one way for a function to learn another's name."""
        self._consulted.add(address)
        return self._titles.get(address)

    def _gather(
        self,
        builder: BinaryFeatureBuilder,
        index: int,
        resembles: Sequence[tuple[str, float]],
        groups: Collection[str],
    ) -> None:
        routine = self.program.routines[index]
        asserted = self.program.facts.asserted  # an inlined assertion has another's name
        routine = routine._replace(strings=tuple(t for t in routine.strings if asserted.get(t, t)))
        self._add_own_words(builder, routine)
        for role, (name, confidence) in zip(
            (BinaryRole.RESEMBLES, BinaryRole.ALSO_RESEMBLES), resembles, strict=False
        ):
            if confidence > 0.03:
                level = Flag.VERY_LIKELY if confidence > 0.7 else Flag.LIKELY * (confidence > 0.3)
                builder.add(name, role, level | Flag.UNLIKELY * (confidence < 0.1))
        self._add_neighbours(builder, index)
        if BinaryGroup.PREFIX in groups:
            self._add_prefixes(builder, index)
        unnamed = self._add_calls(builder, routine)
        for text in sorted(routine.strings, key=self._users.__getitem__)[:5]:
            builder.add_text(text, BinaryRole.TEXT, 6, self._rarity(text))
        self._add_callers(builder, routine)
        for callee in sorted(unnamed, key=lambda callee: len(self._callers[callee.address]))[:3]:
            for name in islice(dict.fromkeys(filter(None, map(self._callee, callee.calls))), 3):
                if name != self.names.get(routine.address):
                    builder.add(plain_api(name), BinaryRole.CALLEE_CALL)
            for text in callee.strings[:1]:
                builder.add_text(text, BinaryRole.CALLEE_TEXT, 3)

    def _taken(self, index: int) -> list[Words]:
        routine = self.program.routines[index]
        nearby = self.program.routines[max(0, index - 3) : index + 4]
        related = [*(other.address for other in nearby), *self._callers[routine.address][:3]]
        related += [site.callee for site in routine.calls if isinstance(site.callee, int)][:8]
        titles = (self._title(at) for at in related if at != routine.address)
        return sorted({*map(words_of, filter(None, titles))})

    def _own(self, routine: Routine) -> str | None:
        unique = (text for text in routine.strings if self._users[text] == 1)
        return next(filter(None, map(self._name_in, unique)), None)

    def _name_in(self, text: str) -> str | None:
        if text in self.program.facts.asserted:
            return self.program.facts.asserted[text]
        return match[1] if (match := _LIKE_A_FUNCTION.match(text)) else None

    def _source_file(self, routine: Routine) -> str | None:
        panics = self.program.facts.files.get(routine.address, "").rpartition(":")[0]
        matches = map(_SOURCE_FILE.search, (panics, *routine.strings))
        return next((match[1] for match in matches if match), None)

    def _callee(self, site: CallSite) -> str | None:
        return self._title(site.callee) if isinstance(site.callee, int) else site.callee

    def _rarity(self, text: str) -> int:
        users = self._users[text]
        return Flag.ONLY_HERE if users == 1 else Flag.IN_FEW if users < 5 else Flag.EVERYWHERE

    def _add_own_words(self, builder: BinaryFeatureBuilder, routine: Routine) -> None:
        asserts = (site for site in routine.calls if "assert" in (self._callee(site) or ""))
        asserted = {text for site in asserts for text in texts_of(site)[-1:]}
        named = [(name, text) for text in routine.strings if (name := self._name_in(text))]
        named = [
            (t, t) for t in sorted(asserted & {*routine.strings}) if IDENTIFIER.fullmatch(t)
        ] + named
        for position, (name, text) in enumerate(sorted(named, key=lambda n: self._users[n[1]])[:3]):
            flags = Flag.ASSERTED * (text in asserted) | Flag.FIRST_WORD * (not position)
            builder.add(name, BinaryRole.OWN_NAME, flags | self._rarity(text), origin=text)
        for role, texts in (
            (BinaryRole.TABLE_BEFORE, routine.table_before),
            (BinaryRole.TABLE_AFTER, routine.table_after),
            (BinaryRole.REGISTERED, self._registered.get(routine.address, [])[:2]),
        ):
            for text in texts:
                builder.add_text(text, role, 4)
        for text in islice(filter(IDENTIFIER.fullmatch, routine.strings), 3):
            builder.add(text, BinaryRole.IDENTIFIER, self._rarity(text))

    def _add_calls(self, builder: BinaryFeatureBuilder, routine: Routine) -> list[Routine]:
        """Returns the callees without a name."""
        sites = [site for site in routine.calls if site.callee != routine.address]
        counts = Counter((self._callee(site), isinstance(site.callee, int)) for site in sites)
        doubts = {
            self._callee(s): self._doubts[s.callee] for s in sites if s.callee in self._doubts
        }
        for (name, is_internal), count in islice(((k, n) for k, n in counts.items() if k[0]), 10):
            flags = Flag.TWICE * (count > 1) | Flag.FOUR_TIMES * (count > 3)
            flags |= doubts.get(name, 0) * is_internal
            builder.add(
                plain_api(name or ""), BinaryRole.CALL, flags | Flag.INTERNAL * is_internal, name
            )
        if sites and len(sites) < 6 and (name := self._callee(sites[-1])):
            builder.add(plain_api(name), BinaryRole.LAST_CALL, origin=name)
        taken = (self._title(at) for at in routine.references if at != routine.address)
        for name in islice(filter(None, chain(routine.imported_data, taken)), 3):
            builder.add(plain_api(name), BinaryRole.DATA)
        callees = dict.fromkeys(s.callee for s in sites if isinstance(s.callee, int))
        return [self._at[at] for at in callees if at in self._at and not self._title(at)]

    def _add_callers(self, builder: BinaryFeatureBuilder, routine: Routine) -> None:
        for caller in map(self._at.__getitem__, self._callers[routine.address][:3]):
            if title := self._title(caller.address):
                builder.add(title, BinaryRole.CALLER, self._doubts.get(caller.address, 0))
            calls = caller.calls[:400]
            here = next((i for i, site in enumerate(calls) if site.callee == routine.address), None)
            # Its own arguments, or else the message that follows when it fails.
            nearby = (
                () if here is None else chain.from_iterable(map(texts_of, calls[here : here + 3]))
            )
            for text in islice(nearby, 1):
                builder.add_text(text, BinaryRole.CALLER_TEXT, 4)

    def _add_neighbours(self, builder: BinaryFeatureBuilder, index: int) -> None:
        routines, starts = self.program.routines, []
        if file := self._files[index]:
            builder.add(file, BinaryRole.SOURCE_FILE)
        for role, step in ((BinaryRole.PREVIOUS, -1), (BinaryRole.NEXT, +1)):
            side = [
                i for i in range(index + step, index + 12 * step, step) if 0 <= i < len(routines)
            ]
            titled = next((i for i in side if self._title(routines[i].address)), None)
            if titled is not None:
                distance, at = abs(titled - index), routines[titled].address
                flags = Flag.ADJACENT * (distance == 1) | Flag.FAR * (distance > 4)
                builder.add(self._titles[at], role, flags | self._doubts.get(at, 0))
                starts.append(words_of(self._titles[at])[:-1] * (distance <= _SAME_FILE))
            if file := next(filter(None, map(self._files.__getitem__, side)), None):
                builder.add(file, BinaryRole.NEIGHBOUR_FILE)
            texts = (
                t for i in side[:3] for t in routines[i].table_before + routines[i].strings[:1]
            )
            for text in islice(texts, 1):
                builder.add_text(text, BinaryRole.NEIGHBOUR_TEXT, 3)
        library = self.program.library_name.removeprefix("lib").partition(".")[0]
        for word in filter(None, (*self._usual_starts(routines[index].address), library)):
            builder.add(word, BinaryRole.PROGRAM)
        if len(starts) == 2:
            shared = takewhile(lambda pair: pair[0] == pair[1], zip(*starts, strict=False))
            builder.prefix = tuple(word for word, _ in shared)

    def _habits_besides(self, address: int) -> list[tuple[int, str]]:
        """The two words that begin the most names, each after its count."""
        own = self._first_words.get(address, ())
        habits = sorted(((word in own) - count, word) for word, count in self._habits)
        return [(-negated, word) for negated, word in habits[:2]]

    def _usual_starts(self, address: int) -> list[str]:
        return [word for count, word in self._habits_besides(address) if count > 3]

    def _common_starts(self, address: int) -> list[tuple[str, int]]:
        names = len(self._first_words) - (address in self._first_words)
        habits = self._habits_besides(address)
        return [(word, _share(count, names)) for count, word in habits if count > 1]

    def _add_prefixes(self, builder: BinaryFeatureBuilder, index: int) -> None:
        routine = self.program.routines[index]
        nearby = self.program.routines[max(0, index - _AROUND) : index + _AROUND + 1]
        callees = (site.callee for site in routine.calls if isinstance(site.callee, int))
        for role, addresses in (
            (BinaryRole.NEARBY_PREFIX, {other.address for other in nearby}),
            (BinaryRole.CALLS_PREFIX, {*self._callers[routine.address][:_AROUND], *callees}),
        ):
            titles = [*filter(None, map(self._title, addresses - {routine.address}))]
            starts = Counter(sorted(word for title in titles for word in words_of(title)[:1]))
            for word, count in starts.most_common(2):
                if count > 1:
                    builder.add(word, role, _share(count, len(titles)))
        for word, share in self._common_starts(routine.address):
            builder.add(word, BinaryRole.PROGRAM_PREFIX, share)

    def _traits(self, routine: Routine) -> int:
        calls = routine.calls
        measures = (
            (routine.instructions.bit_length(), 12),
            (routine.blocks.bit_length(), 8),
            (len(calls).bit_length(), 7),
            (len(self._callers[routine.address]).bit_length(), 7),
            (len(routine.strings).bit_length(), 5),
            (len(routine.fields).bit_length(), 5),
        )
        facts = (
            routine.has_loop,
            routine.is_taken,
            bool(routine.references),
            any(site.callee is None for site in calls),
            any(site.callee == routine.address for site in calls),
            any(site.kind != ir.CALL for site in calls),
            any(value.origin == ARG for site in calls for value in site.arguments),
            "ret" in routine.mnemonics,
        )
        bits, start = sum(fact << bit for bit, fact in enumerate(facts)), len(facts)
        for level, levels in measures:
            bits, start = bits | 1 << start + min(level, levels - 1), start + levels
        for mnemonic in routine.mnemonics:
            bits |= 1 << 56 + crc32(mnemonic.encode()) % 72
        for constant in routine.constants[:12]:
            bits |= 1 << 128 + (constant % 61 if abs(constant) < 256 else 61 + (constant > 1 << 20))
        return bits


def _share(count: int, among: int) -> int:
    return Flag.IN_MOST if 2 * count > among else Flag.IN_MANY * (5 * count > among)
