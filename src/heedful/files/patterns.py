"""Patterns in .gitignore syntax, matched as git does: against an entry, not its folders."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from wcmatch import glob

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.CASE | glob.FORCEUNIX


class Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        self._rules: list[tuple[re.Pattern[str], bool, bool, bool]] = []
        for line in lines:
            line = re.sub(r"(?<![\\ ]) +$|(?<=\\ ) +$", "", line)
            pattern = line.removeprefix("!").removesuffix("/")
            if not pattern or line.startswith("#") or pattern.endswith("\\"):
                continue
            # A pattern without a slash matches a name, at any depth.
            is_path, pattern = "/" in pattern, pattern.removeprefix("/")
            pattern += "/*" * pattern.endswith("/**")  # what is inside, but not the folder
            with suppress(re.error, ValueError):  # git, too, passes over a malformed pattern
                (regex,), _ = glob.translate(pattern, flags=_FLAGS)
                self._rules.append((re.compile(regex), is_path, line.endswith("/"), line[0] != "!"))

    def excludes(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last pattern that matches leaves `path` out. None if none matches."""
        name = path.rpartition("/")[2]
        for regex, is_path, only_folders, ignores in reversed(self._rules):
            if (is_folder or not only_folders) and regex.match(path if is_path else name):
                return ignores
        return None
