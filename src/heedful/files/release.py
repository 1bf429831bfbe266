"""Tell this code from any other: two commits may share a version number."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


@cache
def release_digest() -> str:
    """Of the package's code, and of the bundled models' settings and cards."""
    patterns = (
        "**/*.py",
        "binary/*/*.txt",
        "runtime/graphs/*",
        "source/*/*.json",
        "pretrained/*/config.json",
        "pretrained/*/README.md",
    )
    return digest_of_files(file for pattern in patterns for file in sorted(_PACKAGE.glob(pattern)))


def digest_of_files(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()
