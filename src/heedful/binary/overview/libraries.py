"""Which libraries a program holds, and which functions are theirs.

Matches, messages, system calls and source paths vote, and runs of neighbours settle the rest.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from heedful.binary.facts.entry import MAIN
from heedful.binary.formats.image import GO, RUST
from heedful.binary.overview import packages
from heedful.binary.overview.runs import runs_of
from heedful.binary.overview.runtimes import C_LIBRARIES, linking_votes, runtime_votes, runtimes_of
from heedful.binary.overview.start_up import START_UP, start_up_code
from heedful.binary.program import Program, Routine, quoted
from heedful.binary.recognition.libraries import PROGRAMS
from heedful.binary.recognition.recogniser import Likeness

# In log-odds, chosen on the validation programs of benchmarks/linked.py.
_MATCH, _MESSAGE, _PATH, _INLINED, _NAME, _CERTAIN = 4.0, 12.0, 6.0, 0.3, 0.5, 100.0
_CHANCE, _EXPORT = 0.1, 3.0
_CHANCE_IN_CPP = 0.7  # since any C++ is somewhat like its library
# Chosen on Rust programs with symbols. Most of such a program is not its author's.
_CRATE, _RUSTS_OWN_SILENCE = 5.0, 0.5
_WITNESS, _WITNESSES, _TELLING, _MOST = 0.8, 3, 16, 0.9
_FILES = {
    "openssl": "crypto|ssl",
    "zlib": "z|zlib",
    "bzip2": "bz2",
    "xz": "lzma",
    "libjpeg-turbo": "jpeg",
}
# Projects copy these, follow one standard in them, or have flex write them: they show no library.
_COPIED = re.compile(
    r"(?i)md5|sha\d|sm[34]_|aes_|cast_|camellia|crc32|base64|getopt|strlc"
    r"|yy|_buffer_sta(te|ck)|__\w+_(buffer|bytes|string)$|_lex(_|$)|_restart$"
)
_PLUG_IN = re.compile(r"PyInit_|JNI_OnLoad|Java_|luaopen_|napi_register|R_init_|Init_|boot_")
_VERSION = re.compile(r"(?:[A-Za-z]+[ _-])?v?(\d+\.\d+(?:\.\d+)*)")


class MakeUp(NamedTuple):
    owners: dict[int, str]  # by address, each function's library; the author's are left out
    evidence: dict[str, str]  # for each library
    versions: dict[str, str]


def make_up(program: Program, likenesses: Sequence[Likeness | None]) -> MakeUp:
    if program.written_in == GO:
        return _of_go(program)
    crates = packages.crates_of(program)
    spelled = {crate.replace("-", "_"): crate for crate in crates}
    likenesses = [x and x._replace(library=spelled.get(x.library, x.library)) for x in likenesses]
    witnesses = {
        routine.address: one
        for routine, one in zip(program.routines, likenesses, strict=True)
        if one and one.confidence >= _WITNESS and routine.instructions >= _TELLING
    }
    counts = Counter(
        one.library
        for one in witnesses.values()
        if one.library not in PROGRAMS and not _COPIED.search(one.name)
    )
    recognised = [library for library, count in counts.items() if count >= _WITNESSES]
    runtimes, provenance = runtimes_of(program, recognised), program.facts.provenance
    likenesses = [_as_linked(one, runtimes.c) for one in likenesses]
    named = dict(_by_name(program, witnesses, runtimes.cpp, crates))
    messages = provenance.messages
    evidence = {
        **{one: "its namespace" for one in named.values() if one},
        **dict.fromkeys(runtimes.implied, "it comes with the compiler"),
        **dict.fromkeys(recognised, "recognised functions"),
        **dict.fromkeys(crates, "its source paths"),
        **{library: quoted(text) for text, library in reversed(messages.items())},
    }
    rivals = {*C_LIBRARIES} - {runtimes.c}
    evidence = {
        one: why
        for one, why in evidence.items()
        if not (one in rivals or _is_imported(program, one))
    }

    by_path = dict(_by_path(program.facts.files, crates))
    by_linking = linking_votes(program, likenesses, runtimes.c)
    votes = (
        [
            *_votes(program, routine, likeness, messages),
            *runtime_votes(program, routine, runtimes.c),
            *by_path.get(routine.address, ()),
            *by_linking.get(routine.address, ()),
            *[(named.get(routine.address), _NAME)] * (routine.address in named),
        ]
        for routine, likeness in zip(program.routines, likenesses, strict=True)
    )
    libraries = [None, *evidence]
    settled = _settled(program, libraries, votes, generic=named)
    settled |= {at: one for at, one in named.items() if at in settled and one in libraries}
    owners = dict.fromkeys(start_up_code(program), runtimes.c or START_UP)
    itself = {one for one in evidence if one not in crates and _is_itself(program, one, settled)}
    owners |= {at: library for at, library in settled.items() if library and library not in itself}
    owners |= _cold_stubs(program, owners)

    # One message alone may be a quotation of it.
    shown = Counter([*messages.values(), *provenance.versions])
    present = {
        *owners.values(),
        *crates,
        *(library for library, count in shown.items() if count > 1),
    }
    versions = dict(_returned_versions(program, owners)) | provenance.versions
    return MakeUp(
        owners,
        {library: why for library, why in evidence.items() if library in present - itself},
        versions | {crate: version for crate, version in crates.items() if version},
    )


def _settled(
    program: Program,
    libraries: list[str | None],
    votes: Iterable[list[tuple[str | None, float]]],
    generic: Container[int],
) -> dict[int, str | None]:
    index = {routine.address: n for n, routine in enumerate(program.routines)}
    columns = {library: n for n, library in enumerate(libraries)}
    scores = np.zeros((len(index), len(columns)))
    for row, cast in zip(scores, votes, strict=True):
        for library, weight in cast:
            if library in columns:
                row[columns[library]] += weight
    callees = [
        sorted(
            {index[at] for site in one.calls if isinstance(at := site.callee, int) and at in index}
        )
        for one in program.routines
    ]
    closed = [program.written_in != RUST and at not in generic for at in index]
    runs = runs_of(scores, callees, closed, _RUSTS_OWN_SILENCE * (program.written_in == RUST))
    return {at: libraries[n] for at, n in zip(index, runs, strict=True)}


def _cold_stubs(program: Program, owners: Mapping[int, str]) -> dict[int, str]:
    """GNU ld puts all cold code before `main`, where the libraries' calls of `abort` look alone."""
    own = [one for one in program.routines if one.address not in owners]
    used = {at for one in own for at in (*one.references, *(site.callee for site in one.calls))}
    main = next((at for at, facts in program.facts.names.items() if MAIN in facts), 0)
    return {
        one.address: owners[callee]
        for one in own
        if one.address < main and one.address not in used and one.instructions < _TELLING
        for site in one.calls[-1:]
        if isinstance(callee := site.callee, int) and owners.get(callee) in C_LIBRARIES
    }


def _of_go(program: Program) -> MakeUp:
    provenance = program.facts.provenance
    owners = {
        one.address: library
        for one in program.routines
        if (name := program.symbols.get(one.address))
        and (library := packages.of_go(name, provenance.modules))
    }
    versions = {module: version for module, version in provenance.modules.items() if version}
    evidence = dict.fromkeys(owners.values(), "its packages")
    return MakeUp(owners, evidence, versions | provenance.versions)


def _as_linked(likeness: Likeness | None, c_library: str | None) -> Likeness | None:
    """A program has one C library, and its functions resemble those of the others."""
    if likeness is None or likeness.library not in C_LIBRARIES:
        return likeness
    return likeness._replace(library=c_library) if c_library else None


def _is_imported(program: Program, library: str) -> bool:
    """Then what resembles it is the author's wrapper, or comes from its headers."""
    return any(_is_file_of(library, one) for one in program.facts.provenance.needed)


def _is_itself(program: Program, library: str, settled: Mapping[int, str | None]) -> bool:
    """Whether the file is that library. A plug-in may export all that was linked into it."""
    if any(map(_PLUG_IN.match, program.exports.values())):
        return False
    exported = [settled[at] for at in program.exports if at in settled]
    is_named = _is_file_of(library, program.library_name)
    is_most = exported.count(library) > _MOST * len(exported)
    return is_named or (is_most and program.main is None)


def _is_file_of(library: str, file: str) -> bool:
    stem = _FILES.get(library) or re.escape(library.removeprefix("lib"))
    return bool(re.match(rf"(?i)(lib)?({stem})[\d.-]", file))


def _by_path(
    files: Mapping[int, str], crates: Container[str]
) -> Iterator[tuple[int, list[tuple[str | None, float]]]]:
    """A line of a crate that several functions cite was inlined there, or is generic."""
    users = Counter(files.values())
    for address, file in files.items():
        crate, _ = packages.crate_of(file)
        if crate == packages.RUST_STD:
            yield address, [(crate, _INLINED if packages.is_inlined(file) else _PATH)]
        elif crate and crate in crates:
            yield address, [(crate, _INLINED if users[file] > 1 else _CRATE)]
        else:
            yield address, [(None, _PATH)]


def _by_name(
    program: Program, witnesses: Mapping[int, Likeness], standard: str, crates: Collection[str]
) -> Iterator[tuple[int, str | None]]:
    """A template's code lies among its user's, so these hold whatever the neighbours are."""
    names = {at: one.name for at, one in witnesses.items() if one.name.startswith("std::")}
    names |= {
        at: facts[0].name
        for at, facts in program.facts.names.items()
        if facts[0].confidence >= _WITNESS
    }
    for address, name in (names | program.symbols).items():
        if "::" in name and program.written_in == RUST:
            yield address, packages.of_rust(name, crates)
        elif "::" in name and (library := packages.of_cpp(name, standard)):
            yield address, library


def _votes(
    program: Program, routine: Routine, likeness: Likeness | None, messages: Mapping[str, str]
) -> Iterator[tuple[str | None, float]]:
    # Rust has two, and the compiler puts its own among the author's code.
    if routine.address == program.main or MAIN in program.facts.names.get(routine.address, ()):
        yield None, _CERTAIN
    if routine.address in program.exports and not (likeness and likeness.confidence > _CHANCE):
        yield None, _EXPORT
    if likeness:
        chance = _CHANCE_IN_CPP if "::" in likeness.name else _CHANCE
        weight = _MATCH * max(0, likeness.confidence - chance)
        yield likeness.library, weight * min(1, routine.instructions / _TELLING)
    if text := "\0".join(routine.strings):
        yield from {(library, _MESSAGE) for message, library in messages.items() if message in text}


def _returned_versions(program: Program, owners: Mapping[int, str]) -> Iterator[tuple[str, str]]:
    """From a function that only returns one, as `sqlite3_libversion` does, well inside its run."""
    found: dict[str, set[str]] = {}
    routines = program.routines
    for index, routine in enumerate(routines):
        if routine.instructions <= 5 and len(routine.strings) == 1:
            around = {owners.get(one.address) for one in routines[max(0, index - 3) : index + 4]}
            match = _VERSION.fullmatch(routine.strings[0])
            if match and len(around) == 1 and (library := around.pop()):
                found.setdefault(library, set()).add(match[1])
    return ((library, versions.pop()) for library, versions in found.items() if len(versions) == 1)
