"""JavaScript and TypeScript through terser and esbuild. This needs node and npm."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from recipes.common import run
from recipes.source_namer.disguises.copies import Disguised

_TOOLS = ("terser@5.51.4", "esbuild@0.28.2", "@jridgewell/sourcemap-codec@1.6.0")
MAKERS = ("terser bundle", "esbuild bundle", "terser module", "esbuild module")


def minified(
    files: Sequence[Path], tools: Path, budgets: Mapping[str, int], varied: bool
) -> list[Disguised]:
    """Each of the `MAKERS` reads up to its budget of bytes.

    If `varied`, some copies are laid out with spaces, and each is made by one tool, not by both.
    """
    if not (tools / "node_modules").exists():
        run("npm", "install", "--ignore-scripts", "--prefix", tools, *_TOOLS)
    job = {"files": [str(file.resolve()) for file in files], "bytes": budgets, "varied": varied}
    lines = subprocess.check_output(
        ["node", Path(__file__).with_name("minify.js")],
        input=json.dumps(job).encode(),
        env={**os.environ, "NODE_PATH": str(tools.resolve() / "node_modules")},
    )
    return [Disguised(*json.loads(line)) for line in lines.splitlines()]
