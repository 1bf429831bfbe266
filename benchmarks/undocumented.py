"""A copy of a project without its doc comments, and those of its functions as queries."""

from __future__ import annotations

import random
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.projects import inputs_of
from heedful.api.finding import indexer_of
from heedful.pipeline.sources import Sources
from heedful.source.describing.reader import read_functions
from heedful.source.finding.index import Index
from heedful.source.finding.kinds import Kind
from heedful.source.finding.lexicon import Lexicon
from heedful.source.reading.inputs import source_of
from heedful.source.reading.languages import language_of
from heedful.source.reading.members import members_of
from heedful.source.reading.reader import open_source

QUERIES_A_PROJECT = 400


class Undocumented(NamedTuple):
    """Everything has one entry for each row of the index."""

    index: Index
    lexicon: Lexicon
    paths: list[str]
    texts: list[str]
    summaries: list[str]

    def function_rows(self) -> list[int]:
        return np.flatnonzero(~self.index.has(Kind.MEMBER)).tolist()

    def only(self, rows: list[int]) -> Undocumented:
        index, lexicon, *columns = self
        index = index.joined([index.rows(row, row + 1) for row in rows])
        return Undocumented(index, lexicon, *([column[row] for row in rows] for column in columns))

    def queries(self) -> list[int]:
        """Rows whose summary no other function has."""
        counts = Counter(self.summaries)
        rows = [row for row, text in enumerate(self.summaries) if text and counts[text] == 1]
        rows = sorted(set(rows) & set(self.function_rows()))
        return random.Random(0).sample(rows, min(len(rows), QUERIES_A_PROJECT))


def undocumented(project: Path, copy: Path, model: str) -> Undocumented:
    summaries = {}
    for item in inputs_of(project):
        if language_of(item.path).name not in (project.name, {"cpp": "c"}.get(project.name)):
            continue
        content, target = source_of(item), copy / Path(item.path).relative_to(project)
        file, text, _ = open_source(item.path, content)
        blanked = bytearray(text)
        definitions = [*file.functions, *(member.definition for member in members_of(file))]
        for token in (token for one in definitions for token in one.doc):
            span = slice(token.offset, token.offset + len(token.text.encode()))
            blanked[span] = re.sub(rb"[^\n]", b" ", blanked[span])
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(blanked)
        for one in read_functions(item.path, content):
            summaries[str(target), one.line] = " ".join(one.summary)

    indexer = indexer_of(model, None, "cpu", None)
    found = indexer.index(Sources(copy).by_real_path())
    paths = found.paths_of(range(found.index.size))
    lines = {path: Path(path).read_text().split("\n") for path in found.shown}
    places = list(zip(paths, found.index.lines.tolist(), strict=True))
    return Undocumented(
        found.index,
        indexer.lexicon,
        paths,
        ["\n".join(lines[path][first - 1 : last]) for path, (_, first, last) in places],
        [summaries.get((path, line), "") for path, (line, _, _) in places],
    )
