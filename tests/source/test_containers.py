import json
import shutil
import sys
from pathlib import Path

import pytest

import heedful
from heedful import HeedfulError
from heedful.pipeline.sources import Sources
from tests.conftest import json_lines, names, read, run

CELLS = [
    "%matplotlib inline\nfiles = !ls (x\n!pip install 'a' \\\n  b\nlen?\npip install torch",
    "def load_rows(path):\n    %time rows = list(\n        path)\n    return rows",
    "%%bash\necho 'def hidden(): pass",
    "%%time\ndef count_rows(rows):\n    return len(rows)",
    "  def indented():\n    return 1\n",
    'def usage():\n    return """\n%s is wrong"""\ndef after():\n    return (7\n%max(1, 2))',
]
IN_CELLS = ["load_rows", "count_rows", "indented", "usage", "after"]
COMPONENT = """\
<!-- <script>function commented() {}</script> -->
<template><p @click="n > 1">é {{ "<script>" }}</p></template>
<script src="other.js" />
<script type="application/ld+json">{"a": 1}</script>
<svelte:head><script>function tracked() {}</script></svelte:head>
<script module>export function loadPage() { return __HOLE__; }</script>
<script setup generic="T extends Map<K, V>" lang='ts'>
const sizeOf = <T,>(items: T[]): number => items.length;
</script>
<style>a { color: rgb(0, 0, 0) }</style>
"""
BROKEN = "def first():\n    return 1\n\n) def second(\n"


def notebook(cells=CELLS, language="python", indent=1):
    decoy = {"source": ["def quoted(): pass"]}
    cells = [
        {"cell_type": "code", "metadata": decoy, "source": cell.splitlines(keepends=True)}
        for cell in cells
    ]
    cells.insert(1, {"cell_type": "markdown", **decoy})
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=indent)


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_notebooks_functions_are_on_the_lines_of_its_file(encoding):
    functions = read("a.ipynb", notebook().replace("\n", "\r\n").encode(encoding))
    assert [f.name for f in functions] == IN_CELLS and not functions.unparsed
    assert all(f"def {f.name}(" in notebook().split("\n")[f.line - 1] for f in functions)


def test_a_notebook_on_one_line_counts_the_lines_of_its_code():
    functions = read("a.ipynb", notebook(indent=None))
    assert [f.name for f in functions] == IN_CELLS
    assert functions[0].line == 1 + len(CELLS[0].split("\n"))


def test_old_and_empty_notebooks_and_other_kernels():
    cells = [{"cell_type": "code", "input": "def old(): pass"}]
    assert names("a.ipynb", json.dumps({"worksheets": [{"cells": cells}]})) == ["old"]
    assert names("a.ipynb", "") == []
    assert names("a.ipynb", notebook(["int size() { return 1; }"], "C++17")) == ["size"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.ipynb", notebook(["size <- function(x) length(x)"], "R")),
        ("a.ipynb", notebook(["%%cython\ncdef int size(x): return 1"])),
        ("a.vue", '<p/>\n<script lang="coffee">size = (x) -> 1</script>'),
    ],
    ids=["R", "Cython", "CoffeeScript"],
)
def test_code_in_another_language_is_said_to_be_unread(file, text):
    ((_, last),) = (functions := read(file, text)).unparsed
    assert not functions and "size" in text.split("\n")[last - 1]


@pytest.mark.parametrize("text", ["{", "[]", '{"cells": [1]}', '{"cells": [{"source": 1}]}'])
def test_a_damaged_notebook_is_an_error(text):
    with pytest.raises(HeedfulError, match="not a Jupyter notebook"):
        read("a.ipynb", text)


@pytest.mark.parametrize("file", ["a.vue", "a.svelte"])
def test_a_components_scripts_keep_their_places(file):
    functions, lines = read(file, COMPONENT), COMPONENT.split("\n")
    assert [f.name for f in functions] == ["loadPage", "sizeOf"] and not functions.unparsed
    assert all(lines[f.line - 1][f.column - 1 :].startswith(f.name) for f in functions)
    assert functions[0].language == "typescript"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.cu", "__global__ void __launch_bounds__(64) add() {}\nvoid go() { add<<<1, 2>>>(); }"),
        ("a.cuh", "template <class T>\n__host__ __device__ inline T add(T a) {}\nvoid go() {}"),
        ("a.ino", "int add(int a) { return a; }\nvoid go() { add(1); }"),
        ("a.cppm", "export module m;\nexport int add() {}\nvoid go() {}"),
        ("tool", "#!/usr/bin/python3.11 -u\ndef add(): pass\ndef go(): pass"),
        ("tool", "#!/usr/bin/env -S A=1 uv run --script\r\ndef add(): pass\r\ndef go(): pass"),
        ("tool.cgi", "#! /usr/bin/env node\nfunction add() {}\nfunction go() {}"),
        ("tool", "#!/usr/bin/java --source 21\nclass A { void add() {} void go() {} }"),
    ],
)
def test_kin_and_scripts_are_read(file, text):
    assert [(f.name, f.line) for f in read(file, text)][1:] == [("go", text.count("\n") + 1)]
    assert names(file, text) == ["add", "go"]


def write_containers():
    Path("a.ipynb").write_text(notebook(["def load_rows(path):\n    return __HOLE__"]))
    Path("b.vue").write_text(COMPONENT)
    Path("tool").write_text("#!/usr/bin/env python\ndef run_tool(path):\n    return __HOLE__\n")


@pytest.mark.parametrize("command", ["name", "describe", "search return", "complete"])
def test_commands_read_containers_and_count_what_they_pass_over(command):
    write_containers()
    for other in ("a.rb", "b.rb", "c.kt", "notes.txt", "LICENSE"):
        Path(other).write_text("text")
    Path("build").write_text("#!/bin/sh\n")
    shutil.copy(Path(sys.executable).resolve(), "program")
    result = run(*command.split(), ".", "--format", "jsonl")
    assert {one["path"] for one in json_lines(result.stdout)} == {"./a.ipynb", "./b.vue", "./tool"}
    counts = "2 .rb files, 1 sh script, 1 .kt file, 1 executable"
    assert result.exit_code == 0 and result.stderr.endswith(f"passed over {counts}\n")
    if command == "name":
        assert not run("name", ".", "--quiet").stderr


@pytest.mark.parametrize("file", ["a.ipynb", "b.vue", "tool"])
def test_a_container_is_prepared_and_scored(file, namer):
    write_containers()
    for *_, last in (heedful.prepare(file, out="out"), heedful.evaluate(file, model=namer)):
        assert last.figures["functions"] == len(names(file, Path(file).read_text())) > 0


def test_a_script_does_not_hide_a_folder_of_programs():
    Path("tool").write_text("#!/usr/bin/env python\n")
    assert [item.path for item in Sources(".").inputs(programs=True)] == ["./tool"]
    shutil.copy(Path(sys.executable).resolve(), "program")
    assert [item.path for item in Sources(".").inputs(programs=True)] == ["./program"]


def test_a_check_says_which_lines_it_did_not_read_even_from_its_cache():
    Path("a.py").write_text(BROKEN)
    for _ in range(2):
        (region,) = heedful.check("a.py")
        assert isinstance(region, heedful.Unparsed) and (region.line, region.end_line) == (4, 4)
    result = run("name", "a.py", "--check", "--quiet", "--format", "sarif")
    assert result.exit_code == 0 and result.stderr.startswith("warning: a.py:4: could not be")
    (invocation,) = json.loads(result.stdout)["runs"][0]["invocations"]
    (note,) = invocation["toolExecutionNotifications"]
    assert invocation["executionSuccessful"] and note["level"] == "warning"
    assert note["locations"][0]["physicalLocation"]["region"] == {"startLine": 4, "endLine": 4}
    assert run("name", "a.py", "--check", "--baseline", "b", "--update-baseline").exit_code == 0


def test_other_commands_warn_of_them(caplog):
    Path("a.py").write_text(BROKEN)
    assert [one.name for one in heedful.describe("a.py")] == ["first"]
    assert "a.py:4: could not be parsed" in caplog.text
