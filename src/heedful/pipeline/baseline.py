"""Findings that a project has accepted, so that only new ones are reported."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from heedful.files.errors import HeedfulError, cause_of
from heedful.pipeline.outputs import check_output, writing
from heedful.records import Copy, Duplicate, Function
from heedful.runtime.folder import check_version, read_text

FORMAT_VERSION = 1
_FIELDS = ("path", "scope", "name")

_Key: TypeAlias = tuple[str, ...]


class Baseline:
    """A finding is known by its file, enclosing type and name, so it survives edits around it.

    One file holds both kinds, misleading names and copies. Writing one kind keeps the other.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Read a baseline file."""
        self._path = Path(path)
        try:
            stored = json.loads(read_text(self._path))
            check_version(stored["format_version"], FORMAT_VERSION, self._path)
            self._known = set(map(_stored_key, stored["findings"]))
            self._groups = {tuple(map(_stored_key, group)) for group in stored.get("copies", ())}
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise HeedfulError(f"not a baseline file ({cause_of(error):.200})", path) from error
        # Counted, since overloads share a key.
        self._copies = Counter(key for group in self._groups for key in group)

    @classmethod
    def write(
        cls,
        path: str | os.PathLike[str],
        findings: Iterable[Function],
        checked: Iterable[str | os.PathLike[str]] | None = None,
    ) -> Baseline:
        """Accept these findings. Given the paths `checked`, earlier ones elsewhere are kept."""
        names, groups, is_elsewhere = cls._earlier(path, checked)
        known = set(filter(is_elsewhere, names))
        for finding in findings:
            repeats = (replace(finding, path=r.path, scope=r.scope) for r in finding.repeats or ())
            known |= {_key(one, Path(path)) for one in (finding, *repeats)}
        return cls._save(path, known, groups)

    @classmethod
    def write_copies(
        cls,
        path: str | os.PathLike[str],
        duplicates: Iterable[Duplicate],
        checked: Iterable[str | os.PathLike[str]] | None = None,
    ) -> Baseline:
        """Accept these groups. Given the paths `checked`, earlier ones beyond them are kept."""
        names, groups, is_elsewhere = cls._earlier(path, checked)
        groups = {group for group in groups if any(map(is_elsewhere, group))}
        groups |= {tuple(sorted(_key(c, Path(path)) for c in one.functions)) for one in duplicates}
        return cls._save(path, names, groups)

    @classmethod
    def _earlier(
        cls, path: str | os.PathLike[str], checked: Iterable[str | os.PathLike[str]] | None
    ) -> tuple[set[_Key], set[tuple[_Key, ...]], Callable[[_Key], bool]]:
        """The file's names and groups, and whether a key lies outside what was `checked`."""
        check_output(path)
        folder, roots = Path(path).resolve().parent, [Path(one).resolve() for one in checked or ()]

        def is_elsewhere(key: _Key) -> bool:
            file = (folder / key[0]).resolve()
            return checked is not None and not any(map(file.is_relative_to, roots))

        try:
            return (earlier := cls(path))._known, earlier._groups, is_elsewhere
        except HeedfulError:
            if checked is not None and Path(path).exists():
                raise
            return set(), set(), is_elsewhere

    @classmethod
    def _save(
        cls, path: str | os.PathLike[str], names: set[_Key], groups: set[tuple[_Key, ...]]
    ) -> Baseline:
        def entries(keys: Iterable[_Key]) -> list[dict[str, str]]:
            return [dict(zip(_FIELDS, key, strict=True)) for key in sorted(keys)]

        copies = {"copies": list(map(entries, sorted(groups)))} if groups else {}
        content = {"format_version": FORMAT_VERSION, "findings": entries(names), **copies}
        with writing(path) as file:
            file.write(json.dumps(content, indent=2).encode() + b"\n")
        return cls(path)

    def __contains__(self, finding: Function | Duplicate) -> bool:
        """A group is accepted if each of its functions is an accepted copy."""
        if isinstance(finding, Function):
            return _key(finding, self._path) in self._known
        keys = Counter(_key(copy, self._path) for copy in finding.functions)
        return all(count <= self._copies[key] for key, count in keys.items())

    def __len__(self) -> int:
        """Of the names."""
        return len(self._known)


def _stored_key(entry: Any) -> _Key:
    key = tuple(str(entry[field]) for field in _FIELDS)
    if b"\0" in os.fsencode(key[0]):
        raise ValueError("a path has a NUL")
    return key


def _key(finding: Function | Copy, baseline: Path) -> _Key:
    """Paths are relative to the baseline file, so it works from any folder and in any clone."""
    path = os.path.relpath(Path(finding.path).resolve(), baseline.resolve().parent)
    return Path(path).as_posix(), finding.scope or "", finding.name or ""
