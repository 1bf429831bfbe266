"""A file that has very many functions on one line."""

import re
from itertools import product
from string import ascii_letters

from heedful.cli import progress
from heedful.pipeline import progress as within
from tests.conftest import json_lines, read, run

BUNDLE = "".join(f"function f{n}(e){{return e.part{n}}}" for n in range(10))


def test_functions_that_share_a_line_are_told_by_their_columns(tmp_path):
    (file := tmp_path / "a.js").write_text(f"function alone(){{}}\n{BUNDLE}\nfunction last(){{}}")
    lines = [line for line in run("name", file).stdout.splitlines()[1:] if "from " not in line]
    shared = [f"2:{BUNDLE.index(f'f{n}(') + 1}" for n in range(10)]
    assert [line.split()[0] for line in lines] == ["1", *shared, "3"]


def test_the_bar_moves_within_a_file_and_is_erased(tmp_path, monkeypatch):
    (file := tmp_path / "a.js").write_text(BUNDLE)
    arguments = ("name", file, "--no-cache", "--format", "jsonl")
    monkeypatch.setattr(progress, "_is_terminal", lambda: True)
    assert "%" not in (whole := run(*arguments)).stderr
    monkeypatch.setattr(within, "SLICE", 4)
    monkeypatch.setattr(within, "MEGABYTE", 100)
    sliced = run(*arguments)
    shown = [text.partition("] ")[2].split() for text in sliced.stderr.split("\r")[1:7]]
    assert list(map(" ".join, shown)) == [
        *("0% reading a.js", ""),
        *("0% naming a.js", "40% naming a.js", "80% naming a.js", ""),
    ]
    assert [(one["column"], one["suggestions"][0]["name"]) for one in json_lines(whole.stdout)] == [
        (one["column"], one["suggestions"][0]["name"]) for one in json_lines(sliced.stdout)
    ]
    assert run(*arguments, "--quiet").stderr == ""


def test_a_bundle_that_has_run_out_of_shorter_names_is_minified():
    names = [a + b for a, b in product(ascii_letters, repeat=2) if a + b not in ("do", "if", "in")]
    variables = ",".join(f"{name}x" for name in names[:50])
    bundle = f"var {variables};function abc(e){{f({','.join(names)})}}function abd(){{}}"
    assert [function.is_placeholder for function in read("a.js", bundle)] == [True, True]


def test_the_bar_moves_while_a_worker_reads_a_bundle(tmp_path, monkeypatch):
    (file := tmp_path / "a.js").write_text(BUNDLE + f"f('{'x' * 9999}');" * 120)
    monkeypatch.setattr(progress, "_is_terminal", lambda: True)
    shown = re.findall(r"(\d+)%  reading a.js", run("name", file, "--no-cache").stderr)
    assert list(map(int, shown)) == sorted(map(int, shown))
    assert len(set(shown)) == 6  # three pieces, twice
