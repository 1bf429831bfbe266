"""Walk folders as ruff does: sorted, honouring ignore files, and not following links to folders."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from heedful.files.decoding import MEGABYTE, read_bytes
from heedful.files.errors import HeedfulError, cause_of
from heedful.files.patterns import Patterns

EXCLUDED_FOLDERS = frozenset(
    """.bzr .direnv .eggs .git .git-rewrite .hg .ipynb_checkpoints .mypy_cache .nox .pants.d
    .pyenv .pytest_cache .pytype .ruff_cache .svn .tox .venv .vscode __pycache__ __pypackages__
    _build buck-out dist node_modules site-packages venv""".split()  # noqa: SIM905
)
# Later files overrule earlier ones.
IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")
_SHALLOW = 400  # characters: a path that is safe to resolve by recursion
_RULE_HOLDERS = {name.partition("/")[0] for name in IGNORE_FILES}

# Ignore files, outermost first: each one's absolute folder, patterns and name. Folders are strings
# that end in a slash, since a Path for each file would take most of a search's time.
_Rules = tuple[tuple[str, Patterns, str], ...]


class Exclusions(NamedTuple):
    """Patterns that are written from one folder, as a project's settings are."""

    folder: str  # absolute, and without links
    patterns: tuple[str, ...]

    def rules(self) -> _Rules:
        return ((_folder(Path(self.folder)), Patterns(self.patterns), ""),)

    def cover(self, path: str) -> bool:
        """Whether they leave out `path`, or a folder between theirs and it."""
        rules, (parent, name) = self.rules(), os.path.split(os.path.normpath(path))
        entry = Path(os.path.realpath(parent), name)
        above = (one for one in entry.parents if not Path(self.folder).is_relative_to(one))
        is_folder = os.path.isdir(path)  # noqa: PTH112 (never raises)
        return any(
            _is_ignored(one.as_posix(), is_folder or one != entry, rules) for one in (entry, *above)
        )


def discover(top: str, exclude: Sequence[str | Exclusions] = ()) -> Iterator[str | HeedfulError]:
    """The files under a folder, spelled from `top`, or the errors that hid a part of it.

    What an ignore file covers is left out, and so is what the `exclude` patterns do.
    """
    excluded = Patterns(one for one in exclude if isinstance(one, str))
    rooted = tuple(rule for one in exclude if isinstance(one, Exclusions) for rule in one.rules())
    root = Path(top).resolve()
    base, typed = _folder(root), _folder(Path(os.path.normpath(top))).removeprefix("./")
    pending: list[tuple[str, str, _Rules | None]] = [(top, base, _inherited_rules(root))]
    while pending:
        shown, absolute, rules = pending.pop()
        if rules is None:  # only folders carry rules
            yield shown
            continue
        try:
            with os.scandir(shown) as listing:
                entries = sorted(listing, key=lambda entry: entry.name, reverse=True)
        except OSError as error:
            yield HeedfulError(cause_of(error), shown)
            continue
        if any(entry.name == ".git" for entry in entries):  # a repository has its own rules
            rules = tuple(rule for rule in rules if rule[2] == ".ignore")
        if any(entry.name in _RULE_HOLDERS for entry in entries):
            rules += _rules_in(Path(absolute))
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = absolute + entry.name
            if is_folder and entry.name in EXCLUDED_FOLDERS:
                continue
            # A pattern to exclude may be written from the argument, or from the working folder.
            spellings = (inside := path[len(base) :], typed + inside)
            is_excluded = any(excluded.excludes(one, is_folder) for one in spellings)
            is_excluded = is_excluded or _is_ignored(path, is_folder, rooted)
            if not is_excluded and not _is_ignored(path, is_folder, rules):
                pending.append((entry.path, path + "/", rules if is_folder else None))


class RealPaths:
    """`os.path.realpath`, which resolves each folder only once."""

    def __init__(self) -> None:
        self._folder = cache(self.__call__)

    def __call__(self, path: str) -> str:
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or len(path) > _SHALLOW or os.path.islink(path):  # noqa: PTH114
            return os.path.realpath(path)
        return os.path.join(self._folder(folder), name)  # noqa: PTH118


def _folder(path: Path) -> str:
    return path.as_posix().removesuffix("/") + "/"


def _is_ignored(path: str, is_folder: bool, rules: _Rules) -> bool:
    for base, patterns, _ in reversed(rules):
        is_ignored = patterns.excludes(path.removeprefix(base), is_folder)
        if is_ignored is not None:
            return is_ignored
    return False


def _inherited_rules(root: Path) -> _Rules:
    """The rules of the folders above, up to the repository's top, unless they ignore `root`."""
    above = list(reversed(root.parents))
    top = max(
        (i for i, f in enumerate([*above, root]) if os.path.lexists(f / ".git")), default=None
    )
    rules: _Rules = ()
    for folder, inner in pairwise([*above, root][top:] if top is not None else []):
        rules += _rules_in(folder)
        if _is_ignored(inner.as_posix(), True, rules):
            return ()  # whoever names an ignored folder wants what is in it
    return rules


def _rules_in(folder: Path) -> _Rules:
    rules: _Rules = ()
    for name in IGNORE_FILES:
        with suppress(OSError, HeedfulError):
            # As git does, take the bytes for those of file names.
            lines = read_bytes(folder / name, MEGABYTE).removeprefix(BOM_UTF8).splitlines()
            rules += ((_folder(folder), Patterns(map(os.fsdecode, lines)), name),)
    return rules
