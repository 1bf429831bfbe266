"""How many of the functions that another parser finds does heedful find?

    python -m benchmarks.recall CORPUS      # as recipes/source_namer downloads it
    python -m benchmarks.recall PROJECTS    # one folder for each language, named after it

The oracles are Python's `ast` and Universal Ctags; with `--babel`, and @babel/parser on NODE_PATH,
Babel for JavaScript and TypeScript. A function is found if its name and its line agree. An oracle's
list loses only what docs/source.md says does not count, judged without our parsers.
"""

from __future__ import annotations

import argparse
import ast
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.projects import print_row
from heedful.source.reading.languages import language_of
from heedful.source.reading.parsing import parse
from recipes.source_namer.corpus import SUFFIXES, packages

Functions = set[tuple[str, int]]  # names and lines

LARGEST_FILE = 200_000
CTAGS_NAMES = {"csharp": "C#", "cpp": "C++"}
KINDS = ("function", "func", "method", "generator", "getter", "setter")
SCRIPTS = ("javascript", "typescript")
FIXED = {"python": r"__\w+__", "csharp": "Main", "go": "main|init"}
FIXED |= dict.fromkeys(SCRIPTS, "constructor|exports")
NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")


def sample(folder: Path, language: str, files: int, seed: int) -> list[Path]:
    """Each project gives a file in turn, so that the largest do not decide the result."""
    projects = [folder / p.folder for p in packages() if language in p.languages.split()]
    rng, ranked = random.Random(seed), []
    for project in [folder / language] if (folder / language).is_dir() else projects:
        paths = sorted(path for path in project.rglob("*") if path.suffix in SUFFIXES[language])
        rng.shuffle(paths)
        ranked += enumerate(p for p in paths if p.is_file() and p.stat().st_size <= LARGEST_FILE)
    return [path for _, path in sorted(ranked)[:files]]


def text_of(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def by_ast(path: Path) -> Iterator[tuple[str, int]]:
    try:
        tree = ast.parse(text_of(path))
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name, node.lineno


def by_babel(paths: list[Path]) -> list[Functions]:
    command, listing = ["node", Path(__file__).with_suffix(".js")], "\n".join(map(str, paths))
    done = subprocess.run(command, input=listing, stdout=subprocess.PIPE, text=True, check=True)
    return [set(map(tuple, json.loads(line))) for line in done.stdout.split("\n")[:-1]]


def by_ctags(path: Path, language: str) -> Iterator[tuple[str, int]]:
    command = ["ctags-universal", "--options=NONE", "--output-format=json", "--fields=NKnst"]
    command += ["--extras=-{anonymous}", f"--language-force={CTAGS_NAMES.get(language, language)}"]
    listing = subprocess.run([*command, path], capture_output=True, check=True).stdout
    lines = NOT_CODE.sub(lambda match: "\n" * match[0].count("\n") or " ", text_of(path))
    lines = lines.split("\n")
    for tag in map(json.loads, listing.splitlines()):
        if "name" in tag and tag["kind"] in KINDS:
            name, line = re.split(r"\.|::", tag["name"])[-1], tag["line"]
            if _counts(name, tag, "\n".join(lines[line - 1 : line + 60]), language):
                yield name, line


def _counts(name: str, tag: dict, code: str, language: str) -> bool:
    """`code` starts on the tag's line, and has no comments or strings."""
    owner = re.split(r"\.|::", tag.get("scope", ""))[-1]
    if language in ("java", "csharp", "cpp") and (name == owner or re.match(r"operator\b", name)):
        return False
    if language in ("c", "cpp"):  # constructors and calls of macros have no return type
        return "typeref" in tag or (language == "c" and not re.match("[A-Z_]{3}", name))
    return language == "javascript" or _has_body(code.partition(name)[2], language)


def _has_body(after_name: str, language: str) -> bool:
    depth = 0
    for mark in re.findall(r"[][(){;}\n]|=>", after_name):
        depth += (mark in "([") - (mark in ")]")
        if depth == 0 and (mark in "{;}" or (mark, language) in (("=>", "csharp"), ("\n", "go"))):
            return mark in ("{", "=>")
    return True


def expected(paths: list[Path], language: str, babel: bool) -> list[Functions]:
    if babel and language in SCRIPTS:
        listed = by_babel(paths)
    else:
        listed = [set(by_ast(p) if language == "python" else by_ctags(p, language)) for p in paths]
    chosen = re.compile(rf"(?!(?:{FIXED.get(language, 'main')})$)(?=.*[^\W\d_])(?!\d)[\w$]+")
    return [{(name, line) for name, line in one if chosen.fullmatch(name)} for one in listed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="+", default=list(SUFFIXES))
    parser.add_argument("--files", type=int, default=3000, help="for each language")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--babel", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list each function that is missed")
    given = parser.parse_args()
    print_row("Language", "Files", "Functions", "Found, %", "Missed", "Of those, told", "Regions")
    for language in given.languages:
        paths, count = sample(given.folder, language, given.files, given.seed), Counter[str]()
        for path, wanted in zip(paths, expected(paths, language, given.babel), strict=True):
            file = parse(text_of(path), language_of(str(path)), path.suffix == ".h")
            found = {(f.name.lstrip("#"), file.line_of(f.offset)) for f in file.functions}
            count.update(all=len(wanted), regions=len(file.unparsed))
            for name, line in sorted(wanted - found):
                is_told = any(first <= line <= last for first, last in file.unparsed)
                count.update(missed=1, told=is_told)
                if given.misses:
                    print(f"{path}:{line}: {name}")
        share = f"{100 - 100 * count['missed'] / count['all']:.2f}"
        rest = (count[key] for key in ("missed", "told", "regions"))
        print_row(language, len(paths), f"{count['all']:,}", share, *rest)


if __name__ == "__main__":
    main()
