"""One project's skimmed files, in a temporary database, so that memory does not grow with them.

Nothing given to a function may depend on how it is spelled. So ties go by the order of the code,
and a function elsewhere that has its name is passed over.
"""

from __future__ import annotations

import math
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import groupby
from pathlib import PurePath
from typing import Any

import msgspec

from heedful.source.project.habits import WordCounts, habits_of
from heedful.source.project.skimming import Sketch, Skim, modules_of, qualifier
from heedful.source.reading.groups import Group, Groups
from heedful.source.reading.surroundings import FarCall, ProjectView, Surroundings

_CALLS, _WIDELY, _ANCESTORS = 2, 4, 6
_RARE = 24  # a callee with more callers says little about any of them
_ALIKE, _CLOSE = 0.1, 0.3

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE files (file INTEGER PRIMARY KEY, functions);
    CREATE TABLE names (folder, name, PRIMARY KEY (folder, name)) WITHOUT ROWID;
    CREATE TABLE types (name, bases);
    CREATE TABLE members (name, owner, file, doc, beside);
    CREATE TABLE calls (name, qualifier, file, caller, line);
    CREATE TABLE callees (name, file, line, caller, callees);
"""
_INDEXES = """
    CREATE INDEX by_type ON types (name);
    CREATE INDEX by_member ON members (name, owner);
    CREATE INDEX by_call ON calls (name, qualifier);
    CREATE INDEX by_callee ON callees (name);
"""


class ProjectIndex:
    def __init__(self, family: str, groups: Groups) -> None:
        self._family, self._groups = family, groups
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_TABLES)
        self._folder_words = lru_cache(maxsize=8)(self._words_in)
        self._type = lru_cache(maxsize=1 << 10)(self._find_type)

    def close(self) -> None:
        self._db.close()

    def fill(self, tables: Iterable[tuple[str, list[Any]]]) -> None:
        """With what `rows_of` gives for every file."""
        for table, rows in tables:
            if rows:
                places = ", ".join("?" * len(rows[0]))
                self._db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({places})", rows)
        self._db.executescript(_INDEXES)
        self._words = WordCounts(
            name for (name,) in self._db.execute("SELECT DISTINCT name FROM names")
        )

    def view(self, file: int, path: PurePath) -> bytes:
        """A packed `ProjectView`, or nothing if the file has no functions."""
        view = ProjectView()
        for (packed,) in self._rows("functions FROM files WHERE file = ?", file):
            functions = msgspec.msgpack.decode(packed, type=list[Sketch])
            modules, callers_of = modules_of(path, self._family), cache(self._callers_of)
            for function in functions:
                found = view.functions[function.line] = Surroundings(function.name)
                supertypes = self._add_supertypes(found, function, file)
                if Group.CALLERS in self._groups and not function.is_local:
                    owners = [function.owner, *supertypes]
                    known_by = list(map(qualifier, owners)) if function.owner else modules
                    self._add_calls(found, known_by, file)
                if Group.ALIKE in self._groups:
                    _add_alike(found, function, file, callers_of)
            if Group.HABITS in self._groups and functions:
                names = (function.name for function in functions)
                view.habits = habits_of(self._words, self._folder_words(str(path.parent)), names)
        return view.packed() if view.functions else b""

    def _add_supertypes(self, found: Surroundings, function: Sketch, file: int) -> list[str]:
        """Returns the supertypes that declare it in this project."""
        ancestors = list(function.bases or (function.owner and self._type(function.owner)))
        for name in ancestors:
            more = [base for base in self._type(name) if base not in ancestors]
            ancestors += more[: _ANCESTORS - len(ancestors)]
        in_header = self._family == "c" and not function.is_local
        declared = [
            (owner, *row)
            for owner in [function.owner] * in_header + ancestors
            for row in self._rows(
                "doc, beside FROM members WHERE name = ? AND owner = ? AND file != ? LIMIT 1",
                *(function.name, owner, file if owner == function.owner else -1),
            )
        ]
        supertypes = [owner for owner, _, _ in declared if owner != function.owner]
        if Group.SUPERTYPES in self._groups:
            found.ancestors = [name for name in ancestors if name not in function.bases][:1]
            if declared:
                found.declared = "inherited" if supertypes else "declared"
                found.doc = next((doc for _, doc, _ in declared if doc), "")
                found.beside = declared[-1][2].split()
        return supertypes

    def _add_calls(self, found: Surroundings, qualifiers: list[str], file: int) -> None:
        query = (
            "file, caller, line FROM calls WHERE name = ? AND qualifier = ? AND file != ? LIMIT 6"
        )
        sites = {
            other: site
            for one in dict.fromkeys(qualifiers)
            for other, *site in self._rows(query, found.name, one, file)
        }
        found.is_called_widely = len(sites) >= _WIDELY
        # What a result is called says the most.
        for caller, line in sorted(sites.values(), key=lambda site: "= " not in site[1])[:_CALLS]:
            found.calls.append(FarCall(caller, *_around(found.name, line)))

    def _callers_of(self, callee: str) -> list[Any]:
        query = f"file, line, caller, callees FROM callees WHERE name = ? LIMIT {_RARE + 1}"
        return rows if len(rows := self._rows(query, callee)) <= _RARE else []

    def _find_type(self, name: str) -> tuple[str, ...]:
        """Its bases. If several types have this name, those are not known."""
        rows = self._rows("bases FROM types WHERE name = ? LIMIT 2", name)
        return tuple(rows[0][0].split()) if len(rows) == 1 else ()

    def _words_in(self, folder: str) -> WordCounts:
        rows = self._db.execute("SELECT name FROM names WHERE folder = ?", (folder,))
        return WordCounts(name for (name,) in rows)

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(f"SELECT {query}", values).fetchall()


def rows_of(file: int, path: PurePath, skim: Skim, groups: Groups) -> dict[str, list[Any]]:
    """What a file adds to each table."""
    functions, folder = skim.functions, str(path.parent)
    tables: dict[str, list[Any]] = {
        "files": [(file, msgspec.msgpack.encode(functions))],
        "names": [(folder, one.name) for one in functions],
        "types": [(name, " ".join(bases)) for name, bases in skim.types.items()],
        "members": _members(file, path, functions, skim.family),
    }
    if Group.CALLERS in groups:
        tables["calls"] = [(*key, file, *site) for key, site in skim.calls.items()]
    if Group.ALIKE in groups:
        tables["callees"] = [
            (callee, file, one.line, one.name, callees)
            for one in functions
            if (callees := " ".join(one.callees))
            for callee in one.callees
        ]
    return tables


def _members(file: int, path: PurePath, functions: list[Sketch], family: str) -> list[Any]:
    """What others may implement or override, each with the names declared beside it."""
    if family == "go" or (family == "c" and not path.suffix.lower().startswith(".h")):
        return []
    rows = []
    shared = (one for one in functions if not one.is_local and (one.owner or family == "c"))
    for owner, members in groupby(shared, key=lambda one: one.owner):
        docs: dict[str, str] = {}
        for member in members:
            docs[member.name] = docs.get(member.name) or member.doc
        names = ["", *docs, ""]
        for before, name, after in zip(names, names[1:], names[2:], strict=False):
            rows.append((name, owner, file, docs[name], f"{before} {after}"))
    return rows


def _add_alike(
    found: Surroundings, function: Sketch, file: int, callers_of: Callable[[str], list[Any]]
) -> None:
    shared: dict[tuple[int, int, str, str], float] = defaultdict(float)
    callees = [name for name in function.callees if name != function.name]
    for rows in filter(None, map(callers_of, callees)):
        weight = 1 / math.log2(1 + len(rows))
        for row in rows:
            if row[0] != file and row[2] != function.name:
                shared[row] += weight
    scored = (
        (weight / math.sqrt(len(callees) * (1 + row[3].count(" "))), row)
        for row, weight in shared.items()
    )
    for score, (_, _, name, theirs) in sorted(scored, key=lambda pair: -pair[0]):
        if score < _ALIKE or len(found.alike) == 2:
            break
        if not found.alike:
            found.is_close, found.alike_calls = score >= _CLOSE, theirs.split()
        if name not in found.alike:
            found.alike.append(name)


def _around(name: str, line: str) -> tuple[str, str]:
    """What stands before and after the first call of `name`."""
    for call in re.finditer(r"\b(\w++) ?[(<]", line):
        if call[1] == name:
            return line[: call.start()], line[call.end() :]
    return "", ""
