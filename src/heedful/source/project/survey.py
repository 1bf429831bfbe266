"""Tell which files make a project, and give each its view of the others."""

from __future__ import annotations

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from fnmatch import translate
from functools import cache
from pathlib import PurePath

from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.source.project.index import ProjectIndex
from heedful.source.project.patterns import family_of
from heedful.source.project.skimming import Skim
from heedful.source.reading.containers import code_in
from heedful.source.reading.groups import PROJECT_GROUPS, Groups
from heedful.source.reading.inputs import source_of
from heedful.source.reading.languages import language_of
from heedful.source.reading.reader import TEST_FILES, TEST_FOLDERS

# In training, so that the model also learns to name a file that comes alone.
ALONE_EVERY = 8

_Project = tuple[str, str]  # its folder, and its family of languages


def in_project(inputs: Iterable[Input], paths: Sequence[str], groups: Groups) -> Iterator[Input]:
    """The same inputs, each with what the others of its project say about it.

    A project is a repository, or else one of the folders in `paths`, or else the loose files.
    """
    if PROJECT_GROUPS.isdisjoint(groups):
        yield from inputs
        return
    items, places = list(inputs), _Places(paths)
    projects = list(map(places.project_of, items))
    files: dict[_Project | None, list[int]] = defaultdict(list)
    for number, project in enumerate(projects):
        files[project].append(number)
    indexes: dict[_Project, ProjectIndex] = {}
    try:
        with ExitStack() as opened:
            for number, (item, project) in enumerate(zip(items, projects, strict=True)):
                if project is None or len(files[project]) == 1:
                    yield item
                    continue
                if project not in indexes:
                    index = opened.enter_context(closing(ProjectIndex(project[1], groups)))
                    indexes[project] = _filled(index, project[1], items, files[project])
                view = indexes[project].view(number, _absolute(item))
                if number == files[project][-1]:
                    indexes.pop(project).close()
                yield item._replace(project=view.packed() if view.functions else b"")
    except sqlite3.Error as error:
        raise HeedfulError(f"cannot keep a temporary index of the project: {error}") from error


def some_alone(inputs: Iterable[Input]) -> Iterator[Input]:
    for count, item in enumerate(inputs, 1):
        yield item if count % ALONE_EVERY else item._replace(project=b"")


def _filled(index: ProjectIndex, family: str, items: list[Input], files: list[int]) -> ProjectIndex:
    for number in files:
        item, path = items[number], _absolute(items[number])
        with suppress(OSError, ValueError, HeedfulError):  # its reader will report that
            text = code_in(item.path, source_of(item), item.encoding).text
            index.add(number, path, Skim(text, path, family))
    index.finish()
    return index


def _absolute(item: Input) -> PurePath:
    """With a stand-in for any byte that is not text, which the database would refuse."""
    return PurePath(os.path.abspath(item.path).encode(errors="replace").decode())  # noqa: PTH100


class _Places:
    def __init__(self, paths: Sequence[str]) -> None:
        self._given = {_absolute(Input(path)) for path in paths if os.path.isdir(path)}  # noqa: PTH112
        self._test_file = re.compile("|".join(map(translate, TEST_FILES)))
        self._test_folder = re.compile("|".join(translate(one[:-1]) for one in TEST_FOLDERS))
        self._place = cache(self._find_place)

    def project_of(self, item: Input) -> _Project | None:
        """None for a test: its names repeat those that it tests, and have habits of their own."""
        path, language = _absolute(item), language_of(item.path)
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
