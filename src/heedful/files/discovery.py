"""Walk folders as ruff does: sorted, honouring ignore files, and not following links to folders."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from heedful.files.decoding import MEGABYTE, decode, read_bytes
from heedful.files.errors import HeedfulError, cause_of

EXCLUDED_FOLDERS = frozenset(
    """.bzr .direnv .eggs .git .git-rewrite .hg .ipynb_checkpoints .mypy_cache .nox .pants.d
    .pyenv .pytest_cache .pytype .ruff_cache .svn .tox .venv .vscode __pycache__ __pypackages__
    _build buck-out dist node_modules site-packages venv""".split()  # noqa: SIM905
)
# Later files overrule earlier ones.
IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")

# Ignore patterns, each set with the absolute folder that it is relative to; outermost first.
_Rules = tuple[tuple[Path, GitIgnoreSpec], ...]


def discover(
    paths: Iterable[str], wanted: Callable[[str], bool], exclude: Iterable[str] = ()
) -> Iterator[str | HeedfulError]:
    """Each file once, spelled from its argument, or the error that hid a part of the tree.

    An argument that is not a folder is always yielded. Inside folders, only `wanted` file names
    are, unless an ignore file or one of the `exclude` patterns (in the same syntax) covers them.
    """
    excluded = _patterns(exclude)
    seen: set[str] = set()
    for path in paths:
        is_folder = path != "-" and os.path.isdir(path)  # noqa: PTH112 (Path("") is a folder)
        for found in _walk(path, wanted, excluded) if is_folder else [path]:
            if isinstance(found, HeedfulError):
                yield found
            elif (real := os.path.realpath(found)) not in seen:
                seen.add(real)
                yield found


def _walk(
    top: str, wanted: Callable[[str], bool], excluded: GitIgnoreSpec
) -> Iterator[str | HeedfulError]:
    root = Path(top).resolve()
    pending: list[tuple[str, Path, _Rules | None]] = [(top, root, _inherited_rules(root))]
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
        rules += _rules_in(absolute)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name in EXCLUDED_FOLDERS if is_folder else not wanted(entry.name):
                continue
            if not _is_ignored(absolute / entry.name, is_folder, (*rules, (root, excluded))):
                pending.append((entry.path, absolute / entry.name, rules if is_folder else None))


def _is_ignored(path: Path, is_folder: bool, rules: _Rules) -> bool:
    for base, patterns in reversed(rules):
        if len(patterns):
            relative = path.relative_to(base).as_posix() + ("/" if is_folder else "")
            if (verdict := patterns.check_file(relative).include) is not None:
                return verdict
    return False


def _inherited_rules(root: Path) -> _Rules:
    """The rules of the folders above, up to the repository's top, unless they ignore `root`."""
    rules: _Rules = ()
    for folder in (root, *root.parents):
        if folder != root:
            rules = _rules_in(folder) + rules
        if os.path.lexists(folder / ".git"):
            # Whoever names an ignored folder wants what is in it.
            return () if _is_ignored(root, True, rules) else rules
    return ()


def _rules_in(folder: Path) -> _Rules:
    lines: list[str] = []
    for name in IGNORE_FILES:
        with suppress(OSError, HeedfulError):
            lines += decode(read_bytes(folder / name, MEGABYTE)).splitlines()
    return ((folder, _patterns(lines)),) if lines else ()


def _patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    lines = list(lines)
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:  # git passes over a malformed pattern, and keeps the others
        valid = []
        for line in lines:
            with suppress(ValueError):
                GitIgnoreSpec.from_lines([line])
                valid.append(line)
        return GitIgnoreSpec.from_lines(valid)
