"""Findings that a project has accepted, so that `check` reports only new ones."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path

from heedful.files.errors import HeedfulError, cause_of
from heedful.pipeline.outputs import check_output, writing
from heedful.records import Function
from heedful.runtime.folder import check_version, read_text

FORMAT_VERSION = 1
_FIELDS = ("path", "scope", "name")


class Baseline:
    """A finding is known by its file, enclosing type and name, so it survives edits around it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Read a baseline file."""
        self._path = Path(path)
        try:
            stored = json.loads(read_text(self._path))
            check_version(stored["format_version"], FORMAT_VERSION, self._path)
            self._known = {
                tuple(str(entry[field]) for field in _FIELDS) for entry in stored["findings"]
            }
            if any(b"\0" in os.fsencode(key[0]) for key in self._known):
                raise ValueError("a path has a NUL")
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise HeedfulError(f"not a baseline file ({cause_of(error):.200})", path) from error

    @classmethod
    def write(
        cls,
        path: str | os.PathLike[str],
        findings: Iterable[Function],
        checked: Iterable[str | os.PathLike[str]] | None = None,
    ) -> Baseline:
        """Accept these findings. Given the paths `checked`, earlier ones elsewhere are kept."""
        check_output(path)
        known = set()
        if checked is not None and Path(path).exists():
            folder, roots = Path(path).resolve().parent, [Path(root).resolve() for root in checked]
            for key in cls(path)._known:
                if not any((folder / key[0]).resolve().is_relative_to(root) for root in roots):
                    known.add(key)
        keys = sorted(known | {_key(finding, Path(path)) for finding in findings})
        entries = [dict(zip(_FIELDS, key, strict=True)) for key in keys]
        content = json.dumps({"format_version": FORMAT_VERSION, "findings": entries}, indent=2)
        with writing(path) as file:
            file.write(content.encode() + b"\n")
        return cls(path)

    def __contains__(self, finding: Function) -> bool:
        return _key(finding, self._path) in self._known

    def __len__(self) -> int:
        return len(self._known)


def _key(finding: Function, baseline: Path) -> tuple[str, ...]:
    """Paths are relative to the baseline file, so it works from any folder and in any clone."""
    path = os.path.relpath(Path(finding.path).resolve(), baseline.resolve().parent)
    return Path(path).as_posix(), finding.scope or "", finding.name or ""
