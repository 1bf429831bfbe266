"""A model that knows more code. Only its memory grows, so nothing is trained."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from heedful.binary.namer import BinaryNamer
from heedful.binary.program import Program
from heedful.binary.recognition.libraries import library_from
from heedful.binary.recognition.recogniser import Recogniser

_CARD = """\
# A heedful model of type binary-namer

The model below, with {functions:,} more functions in its memory, from {files}.
It holds their names and hashes, so share it only where their licence allows.

Use it with `heedful name ... --model THIS_FOLDER`.

{base}"""


def save_with(
    base: BinaryNamer, programs: Sequence[tuple[str, Program]], library: str | None, out: Path
) -> dict[str, int]:
    """Each program comes with its file's name. Returns how many functions each library gained."""
    projects = {source: library or library_from(source) for source, _ in programs}
    before = base.recogniser.memory
    memory = before.extended(programs, projects)
    added = [memory.entries[n] for n in range(len(before.entries), len(memory.entries))]
    model = BinaryNamer(base.decoder, Recogniser(memory, base.recogniser.weights), base.earned)
    model.card = _CARD.format(functions=len(added), files=", ".join(projects), base=base.card)
    weights = base.decoder.weights().values()
    model.save_pretrained(out, half=all(np.array_equal(w, w.astype(np.float16)) for w in weights))
    gained = Counter(entry.library for entry in added if entry.library)
    return dict.fromkeys(projects.values(), 0) | gained
