"""Tell which files make a project, and give each its view of the others."""

from __future__ import annotations

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate
from functools import cache
from pathlib import PurePath

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.source.project.patterns import family_of
from heedful.source.project.views import absolute, views_of
from heedful.source.reading.groups import PROJECT_GROUPS, Groups
from heedful.source.reading.languages import language_of
from heedful.source.reading.reader import TEST_FILES, TEST_FOLDERS

# In training, so that the model also learns to name a file that comes alone.
ALONE_EVERY = 8

_Project = tuple[str, str]  # its folder, and its family of languages


def in_project(
    inputs: Iterable[Input],
    paths: Sequence[str],
    groups: Groups,
    jobs: int | None = 1,
    cache: bool = False,
) -> Iterator[Input]:
    """The same inputs, each with what the others of its project say about it.

    A project is a repository, or else one of the folders in `paths`, or else the loose files.
    """
    if PROJECT_GROUPS.isdisjoint(groups):
        yield from inputs
        return
    items = list(inputs)
    projects = list(map(_Places(paths).project_of, items))
    members: dict[_Project, list[Input]] = defaultdict(list)
    for item, project in zip(items, projects, strict=True):
        if project:
            members[project].append(item)
    views = {
        project: views_of(files, project[1], groups, jobs, cache)
        for project, files in members.items()
        if len(files) > 1
    }
    try:
        for item, project in zip(items, projects, strict=True):
            if project not in views:
                yield item
                continue
            yield item._replace(project=next(views[project]))
            if item is members[project][-1]:
                views[project].close()
    except sqlite3.Error as error:
        raise HeedfulError(f"cannot keep a temporary index of the project: {error}") from error


def some_alone(inputs: Iterable[Input]) -> Iterator[Input]:
    for count, item in enumerate(inputs, 1):
        yield item if count % ALONE_EVERY else item._replace(project=b"")


class _Places:
    def __init__(self, paths: Sequence[str]) -> None:
        self._given = {absolute(path) for path in paths if os.path.isdir(path)}  # noqa: PTH112
        self._test_file = re.compile("|".join(map(translate, TEST_FILES)))
        self._test_folder = re.compile("|".join(translate(one[:-1]) for one in TEST_FOLDERS))
        self._place = cache(self._find_place)

    def project_of(self, item: Input) -> _Project | None:
        """None for a test: its names repeat those that it tests, and have habits of their own."""
        path, language = absolute(item.path), language_of(item.path)
        is_component = path.suffix.lower() in (".vue", ".svelte")
        if not (language or is_component) or self._test_file.match(path.name):
            return None
        repository, given, is_test = self._place(path.parent)
        family = family_of(language.name) if language else "javascript"
        return None if is_test else (repository or given, family)

    def _find_place(self, folder: PurePath) -> tuple[str, str, bool]:
        """The repository and the given folder around it; and if it has tests, below the latter."""
        is_top = folder == folder.parent
        repository, given, is_test = ("", "", False) if is_top else self._place(folder.parent)
        if os.path.exists(folder / ".git"):  # noqa: PTH110
            repository = str(folder)
        if folder in self._given and not given:
            return repository, str(folder), False
        return repository, given, is_test or bool(given and self._test_folder.match(folder.name))
