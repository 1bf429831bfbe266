"""Plant copies of functions and count those found: `python -m benchmarks.copies PROJECTS`.

A copy is put right after its original, in a copy of the project without its tests. Originals have a
body of five lines and 50 tokens or more, which is jscpd's own least size.

*Exact*: only its own name is new. *Renamed*: so are its parameters and variables. *All renamed*: so
is every identifier, callees and types too. *Edited*: a statement of at most a fifth of the body is
deleted, moved, or brought in from another function. *Both*: renamed and edited.

heedful finds a copy if one group has it and its original. jscpd (`npm install jscpd@4`) finds it if
its clones, of whatever, cover half of the copy's lines. The baseline hashes each function's tokens,
with all identifiers made one.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
from tree_sitter import Node

import heedful
from benchmarks.projects import inputs_of, print_row, projects
from heedful.source.finding.kinds import is_test
from heedful.source.finding.shapes import is_name
from heedful.source.reading import nodes
from heedful.source.reading.functions import Definition, SourceFile
from heedful.source.reading.languages import language_of
from heedful.source.reading.reader import open_source
from heedful.source.reading.tags import Role

KINDS = ("Exact", "Renamed", "All renamed", "Edited", "Both")
TOOLS = ("Token hash", "jscpd", "heedful")
EACH, LEAST_LINES, LEAST_TOKENS = 40, 5, 50
_TOKEN = re.compile(rb"\w+|\S")


@dataclass
class Plant:
    kind: str
    original: Definition
    copy: Definition
    path: Path
    file: SourceFile

    def lines(self, function: Definition) -> range:
        first, last = function.offset, function.span[1] - 1
        return range(self.file.line_of(first), self.file.line_of(last) + 1)


def body_of(function: Definition) -> Node:
    return function.node.child_by_field_name("body") or nodes.last_block(function.node)


def is_large(function: Definition) -> bool:
    body = body_of(function)
    spans = [span for span in function.tree().spans if span[0] >= body.start_byte]
    code = body.text[spans[0][0] - body.start_byte :] if spans else b""  # without a docstring
    code = re.sub(rb"(?m)^\s*(//|#|/\*|\*).*\n", b"", code)
    return code.count(b"\n") + 1 >= LEAST_LINES and len(_TOKEN.findall(code)) >= LEAST_TOKENS


def small_statements(function: Definition) -> list[Node]:
    body = body_of(function)
    statements = [one for one in nodes.statements_of(body) if not nodes.is_docstring(one)]
    size = sum(one.descendant_count for one in statements)
    return [one for one in statements if 5 * one.descendant_count <= size]


def copied(
    function: Definition, file: SourceFile, kind: str, name: str, rng: random.Random
) -> bytes | None:
    """The text of a copy, on lines of its own."""
    source, (start, end) = file.source, function.span
    start, end = source.rfind(b"\n", 0, start) + 1, source.find(b"\n", end) + 1 or len(source)
    tree, edits = function.tree(), {}
    own = {t.text.encode() for t in function.tokens if t.role in (Role.PARAMETER, Role.LOCAL)}
    names = defaultdict(lambda: bytes(rng.choices(b"bcdfgjkqvwxz", k=6)))
    for leaf, (first, last) in zip(tree.leaves, tree.spans, strict=True):
        is_own = tree.kinds[leaf] == "identifier" and source[first:last] in own
        is_wanted = kind == "All renamed" or (is_own and kind in ("Renamed", "Both"))
        if is_wanted and is_name(tree.kinds[leaf]):
            edits[first] = last, names[source[first:last]]
    edits[function.offset] = function.offset + len(function.name.encode()), name.encode()

    def edited(first: int, last: int) -> bytes:
        text = bytearray(source[first:last])
        for at in sorted((at for at in edits if first <= at < last), reverse=True):
            text[at - first : edits[at][0] - first] = edits[at][1]
        return bytes(text)

    if kind not in ("Edited", "Both"):
        return edited(start, end)
    if len(statements := small_statements(function)) < 2:
        return None
    (one, other), edit = rng.sample(statements, 2), rng.choice(["delete", "move", "insert"])
    new = edited(*one.byte_range)
    if edit == "insert":
        most = body_of(function).descendant_count / 5
        others = (s for f in file.functions if f is not function for s in small_statements(f))
        if not (fitting := [s for s in others if s.descendant_count <= most]):
            return None
        new = rng.choice(fitting).text
    else:
        edits = {at: e for at, e in edits.items() if not one.start_byte <= at < one.end_byte}
        edits[one.start_byte] = one.end_byte, b""
    indent = source[source.rfind(b"\n", 0, other.start_byte) + 1 : other.start_byte]
    added = b"" if edit == "delete" else new + b"\n" + indent
    return edited(start, other.start_byte) + added + edited(other.start_byte, end)


def planted(project: Path, folder: Path) -> Iterator[Plant]:
    """Writes the project's files of its own language to `folder`, with the copies in them."""
    paths = [i.path for i in inputs_of(project) if language_of(i.path).name == project.name]
    files = {path: open_source(path, Path(path).read_bytes())[0] for path in paths}
    originals = [
        (path, one)
        for path, file in files.items()
        for one in file.functions
        if not one.is_damaged and not is_test(one) and is_large(one)
    ]
    rng, kinds = random.Random(0), cycle(KINDS)
    kind, chosen, count = next(kinds), defaultdict(list), 0
    for path, one in rng.sample(originals, len(originals)):
        is_apart = all(
            one.span[1] < other.span[0] or other.span[1] < one.span[0] for other, *_ in chosen[path]
        )
        name = f"planted{count}"
        if is_apart and (text := copied(one, files[path], kind, name, rng)):
            chosen[path].append((one, kind, name, text))
            kind, count = next(kinds), count + 1
        if count == EACH * len(KINDS):
            break
    for path, file in files.items():
        source, target = bytearray(file.source), folder / Path(path).relative_to(project)
        for one, _, _, text in sorted(chosen[path], key=lambda choice: -choice[0].offset):
            at = source.find(b"\n", one.span[1]) + 1 or len(source)
            source[at:at] = b"\n" + text
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source)
        after = open_source(path, bytes(source))[0] if chosen[path] else file
        for one, kind, name, _ in chosen[path]:
            names = [function.name for function in after.functions]
            if name in names and one.name in names[: (at := names.index(name))]:
                original = [f for f in after.functions[:at] if f.name == one.name][-1]
                if not after.functions[at].is_damaged:  # the edit may have broken the syntax
                    yield Plant(kind, original, after.functions[at], target, after)


def by_hash(plant: Plant) -> bool:
    def tokens(function: Definition) -> list[bytes]:
        return _TOKEN.findall(re.sub(rb"[A-Za-z_]\w*", b"x", function.node.text))

    return tokens(plant.original) == tokens(plant.copy)


def by_jscpd(plants: list[Plant], folder: Path, jscpd: str) -> Iterator[bool]:
    report = folder.parent / "report"
    limits = ["--max-lines", "1000000", "--max-size", "16mb"]
    command = [jscpd, folder, "--absolute", "--silent", "-r", "json", "-o", report, *limits]
    subprocess.run(command, check=True, capture_output=True, cwd=folder.parent)
    clones = json.loads((report / "jscpd-report.json").read_text())["duplicates"]
    sides = defaultdict(list)
    for clone in clones:
        for side in clone["firstFile"], clone["secondFile"]:
            sides[side["name"]].append(side)
    for plant in plants:
        lines, covered = set(plant.lines(plant.copy)), set()
        for own in sides[str(plant.path)]:
            covered |= lines.intersection(range(own["start"], own["end"] + 1))
        yield 2 * len(covered) >= len(lines)


def by_heedful(plants: list[Plant], folder: Path) -> Iterator[bool]:
    groups = [one for one in heedful.duplicates(folder) if isinstance(one, heedful.Duplicate)]
    group_of = {(c.path, c.line): n for n, group in enumerate(groups) for c in group.functions}
    for plant in plants:
        one, other = ((str(plant.path), plant.lines(f)[0]) for f in (plant.original, plant.copy))
        yield group_of.get(one, -1) == group_of.get(other, -2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--jscpd", default="jscpd", help="its program")
    options, results = parser.parse_args(), defaultdict(list)

    def show(title: str, found: list[tuple[bool, ...]]) -> None:
        print_row(title, f"{len(found):,}", *(100 * np.mean(found, 0)).tolist())

    print_row("", "Copies", *TOOLS)
    for project in projects(options.projects):
        with tempfile.TemporaryDirectory() as os.environ["HEEDFUL_CACHE"]:
            folder = Path(os.environ["HEEDFUL_CACHE"], "code").resolve()
            plants = list(planted(project, folder))
            tools = by_jscpd(plants, folder, options.jscpd), by_heedful(plants, folder)
            found = list(zip(map(by_hash, plants), *tools, strict=True))
        for plant, one in zip(plants, found, strict=True):
            results[plant.kind].append(one)
        show(project.name, found)
    for kind in KINDS:
        show(kind, results[kind])
    show("All", [one for found in results.values() for one in found])


if __name__ == "__main__":
    main()
