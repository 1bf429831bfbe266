"""The wheel, installed with no extra. `make check` makes that install, and so does `make wheel`."""

import os
import subprocess
from pathlib import Path

import pytest

import heedful
from heedful.source.finding import alignment
from tests.conftest import SAMPLES, json_lines, run
from tests.pinned.test_pinned import PROGRAM
from tests.training import short_runs

ROOT = Path(__file__).parent.parent
INSTALL, FIRST = ROOT / ".venv/wheel", ROOT / "tests/formats/1"
JAVA = SAMPLES / "Basket.java"
USES = {
    "namer": ("name", JAVA),
    "binary-namer": ("name", PROGRAM),
    "describer": ("describe", JAVA),
    "completer": ("complete", JAVA, "--at", "37:39"),
}

pytestmark = pytest.mark.skipif(not INSTALL.exists(), reason="`make wheel` has not been run")


def light(*arguments, program="heedful"):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [INSTALL / "bin" / program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def assert_the_same_without_torch(*arguments):
    done = light(*arguments, "--format", "jsonl")
    assert done.returncode == 0, done.stderr
    assert json_lines(done.stdout) == json_lines(run(*arguments, "--format", "jsonl").stdout) != []


def test_it_has_no_torch_and_keeps_to_its_size():
    assert "No module named 'torch'" in light("-c", "import torch", program="python").stderr
    files = (file for file in INSTALL.glob("lib/**/*") if file.is_file())
    assert sum(file.stat().st_size for file in files) <= 250e6


@pytest.mark.parametrize(
    "arguments",
    [
        *USES.values(),
        ("search", "total price", SAMPLES),
        ("similar", f"{JAVA}:37", SAMPLES),
        ("analogy", "equals + toLower"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_the_bundled_models_answer(arguments):
    assert_the_same_without_torch(*arguments)


def test_copies_are_listed(tmp_path):
    (tmp_path / "copy.py").write_bytes(Path(alignment.__file__).read_bytes())
    assert_the_same_without_torch("similar", alignment.__file__, tmp_path)


def test_help_lists_what_it_can_load():
    shown = light("-m", "pydoc", "heedful", program="python").stdout
    assert "check(paths" in shown and "class GraphModel" not in shown


def test_vectors_pages_findings_and_symbols_are_written(tmp_path):
    assert light("vectors", SAMPLES, "--output", tmp_path / "vectors.txt").returncode == 0
    assert light("name", JAVA, "--output", tmp_path / "page.html").returncode == 0
    assert light("name", PROGRAM, "--write-symbols", tmp_path / "named").returncode == 0
    assert light("name", "--check", ROOT / "examples/Account.java").returncode == 1
    assert len([file for file in tmp_path.iterdir() if file.stat().st_size > 1000]) == 3


@pytest.mark.parametrize("kind", USES)
def test_a_folder_of_the_first_format_answers(kind):
    assert_the_same_without_torch(*USES[kind], "--model", FIRST / kind)


def test_a_folder_that_train_writes_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short_runs.write_data()
    Path("hole.py").write_text("def take(shelf):\n    return __HOLE__\n")
    for task in ("name", "describe", "complete"):
        heedful.train(task, "code", out=task, steps=12, jobs=1)
        assert_the_same_without_torch(task, "hole.py", "--model", task)


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "name", SAMPLES, "--out", "model"),
        ("name", JAVA, "--model", FIRST / "code2seq"),
        ("name", JAVA, "--device", "cuda"),
        ("complete", JAVA, "--at", "37:39", "--model", FIRST / "slm"),
        ("audit", JAVA, "--model", "source-namer"),
        ("generate", "a", "--model", FIRST / "generator"),
        ("graph", "predict", JAVA, "--model", FIRST / "graph"),
        ("lab", "counting"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_all_else_asks_for_the_extra_in_one_line(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = light(*arguments)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.endswith("pip install 'heedful[torch]'")
    assert not list(tmp_path.iterdir())
