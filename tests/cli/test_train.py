import itertools
import signal
from pathlib import Path

import pytest

import heedful
from heedful import HeedfulError
from tests.conftest import json_lines, run

NOUNS = [first + last for first in ("app", "bri", "clo", "dru") for last in ("le", "ck", "ud")]


@pytest.fixture
def habits(tmp_path, monkeypatch):
    """Two folders with a naming habit that no model could know beforehand."""
    monkeypatch.chdir(tmp_path)
    for number, (first, second) in enumerate(itertools.permutations(NOUNS, 2)):
        (folder := Path("unseen" if number % 8 == 0 else "code")).mkdir(exist_ok=True)
        (folder / f"m{number}.py").write_text(
            f"def borrow_{first}(shelf):\n    return shelf.pop({first}, {number})\n\n"
            f"def stack_{second}(shelf):\n    shelf.append({second} + '{first}')\n"
        )


def f1(*arguments):
    return json_lines(run("evaluate", "unseen", "--format", "jsonl", *arguments).stdout)[-1]["f1"]


def test_training_from_scratch_learns_the_habit(habits):
    result = run("train", "name", "code", "--out", "model", "--format", "jsonl")
    assert (result.exit_code, json_lines(result.stdout)[-1]["type"]) == (0, "metrics")
    assert f1("--model", "model") > 90
    files = {"config.json", "model.safetensors", "vocabulary.json", "README.md", "log.jsonl"}
    assert {file.name for file in Path("model").iterdir()} == files


def test_adapting_the_bundled_model_learns_the_habit(habits):
    run("train", "name", "code", "--out", "model", "--from", "source-namer", "--minutes", "5")
    assert f1("--model", "model") > f1() + 20


def test_an_interrupted_run_resumes_to_the_same_model(habits):
    def interrupt(done, figures):
        if figures["step"] == 5:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        heedful.train("name", "code", out="cut", steps=12, watch=interrupt)
    command = ["train", "name", "code", "--steps", "12", "--out"]
    assert "add --resume" in run(*command, "cut").stderr
    assert run(*command, "cut", "--resume").exit_code == run(*command, "whole").exit_code == 0
    weights = [Path(folder, "model.safetensors").read_bytes() for folder in ("cut", "whole")]
    assert weights[0] == weights[1]


def test_a_second_run_into_the_same_folder_is_refused(habits):
    def intrude(done, figures):
        with pytest.raises(HeedfulError, match="another run is writing"):
            heedful.train("name", "code", out="shared", steps=1, seed=1)

    heedful.train("name", "code", out="shared", steps=1, watch=intrude)
    assert "with seed 0" in Path("shared/README.md").read_text()


def test_an_unreadable_file_is_reported_and_the_rest_train(project):
    (project / "bad.py").write_bytes(bytes(50))
    (project / "deep.py").write_text(f"def deep():\n    return {'[' * 5000}x{']' * 5000}\n")
    result = run("train", "name", project, "--out", "model", "--steps", "2")
    assert result.exit_code == 2 and "bad.py: a binary file" in result.stderr
    assert run("name", project / "list.c", "--model", "model").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["code/list.c", "--out", "model"], "needs 10 functions, but found 3"),
        (["code", "--out", "code"], "neither empty nor a model folder"),
        (["code", "--out", "code/list.c"], "is a file"),
        (["code", "--out", "model", "--model-type", "oracle"], "not 'oracle'"),
        (["code", "--out", "model", "--from", "nothing"], "nothing: neither a model folder"),
        (["code", "--out", "model", "--minutes", "nan"], "positive number"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(project, arguments, message):
    result = run("train", "name", *arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert not Path("model").exists()
