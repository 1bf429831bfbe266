"""Which lines of a working tree have changed since a commit, as git tells it."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path, PurePosixPath

from heedful.files.errors import HeedfulError, cause_of

Lines = list[tuple[float, float]]  # the first and the last of each stretch
EVERY_LINE: Lines = [(1, float("inf"))]

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# A repository's settings may name programs to run, or change the form of the output.
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames")


class Changes:
    """Since the working tree around `path` parted from `ref`, as a pull request would show them.

    Uncommitted edits and untracked files count too.
    """

    def __init__(self, path: str, ref: str) -> None:
        self.root = Path(path) if Path(path).is_dir() else Path(path).parent
        if (root := self._git("rev-parse", "--show-toplevel")) is None:
            raise HeedfulError("is not in a git repository, which --since needs", path)
        self.root = Path(root.removesuffix("\n"))
        commit = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if commit is None:
            raise HeedfulError(f"git knows no commit {ref!r} here; in CI, fetch it first", path)
        # A shallow clone may lack the common ancestor.
        self._base = (self._git("merge-base", commit.strip(), "HEAD") or commit).strip()
        self._before = set(self._listed("ls-tree", "-r", "-z", "--name-only", self._base))
        self._old_names: dict[str, str] = {}
        fields = iter(self._listed(*_DIFF, "-z", "--name-status", self._base, "--"))
        for status, old in zip(fields, fields, strict=True):
            self._old_names[next(fields) if status[0] in "RC" else old] = old

    def lines_of(self, path: str) -> Lines:
        if not (real := Path(path).resolve()).is_relative_to(self.root):
            return EVERY_LINE
        name = PurePosixPath(real.relative_to(self.root))
        if (old := self._old_names.get(str(name))) is None:
            # A submodule stands for all of its files.
            known = {str(one) for one in (name, *name.parents)} & self._before
            return [] if known and known.isdisjoint(self._old_names) else EVERY_LINE
        options = ("--text", "--unified=0", "--inter-hunk-context=0", self._base)
        if (diff := self._git(*_DIFF, *options, "--", old, str(name))) is None:
            raise HeedfulError("`git diff` failed", path)
        return [
            (int(at) + 0.5, int(at) + 0.5)  # lines that were only deleted stood between two others
            if count == "0"
            else (int(at), int(at) + int(count or 1) - 1)
            for at, count in _HUNK.findall(diff)
        ]

    def _listed(self, *arguments: str) -> list[str]:
        if (output := self._git(*arguments)) is None:
            raise HeedfulError(f"`git {arguments[0]}` failed", self.root)
        return output.split("\0")[:-1]

    def _git(self, *arguments: str) -> str | None:
        command = ["git", "--literal-pathspecs", "-C", str(self.root), *arguments]
        try:
            done = subprocess.run(command, capture_output=True, check=False)
        except (OSError, ValueError) as error:
            raise HeedfulError(f"--since cannot run git: {cause_of(error)}") from error
        return None if done.returncode else os.fsdecode(done.stdout)
