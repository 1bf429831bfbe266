"""Faults that tools of this kind are known to have, tried on each command that could have them."""

import itertools
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors import safe_open

import heedful
from heedful.cli import main
from tests.conftest import json_lines, run

MODELS = Path(__file__).parents[1] / "formats/1"
CODE = '''\
def total(crates):
    """Add up the weights of the crates."""
    print("café", len(crates))
    return __HOLE__
'''
INPUTS = {"a.py": CODE, "a.txt": "a café is a good place to sit\n", "a.csv": "smiles,y\nCCO,1\n"}
INPUTS["b.csv"] = "source,target\nhome,café\ncafé,work\nwork,shop\n"

# Each command, with its model, and the input that FILE stands for. `name` has tests of its own.
COMMANDS = {
    "check": ("name FILE --check", "source-namer", "a.py"),
    "search": ("search total FILE", "describer", "a.py"),
    "similar": ("similar other.py:1 FILE", "describer", "a.py"),
    "analogy": ("analogy FILE", "generator", None),
    "describe": ("describe FILE", "describer", "a.py"),
    "complete": ("complete FILE", "source-completer", "a.py"),
    "surprises": ("complete FILE --surprises --top 1", "source-completer", "a.py"),
    "vectors": ("vectors FILE --output v.txt", "describer", "a.py"),
    "translate": ("translate FILE --beams 1", "translator", "a.txt"),
    "generate": ("generate FILE --max-tokens 3", "generator", None),
    "classify": ("classify FILE", "classifier", "a.txt"),
    "predict": ("graph predict FILE", "graph", "a.csv"),
    "bottlenecks": ("graph bottlenecks FILE", None, "b.csv"),
    "sensitivity": ("graph bottlenecks FILE", "graph", "a.csv"),
    "explain": ("graph explain FILE", "graph", "a.csv"),
    "audit": ("audit FILE", "generator", "a.txt"),
    "audit-code": ("audit FILE", "namer", "a.py"),
    "evaluate": ("evaluate FILE", "namer", "a.py"),
    "evaluate-text": ("evaluate FILE", "generator", "a.txt"),
    "evaluate-graph": ("evaluate FILE", "graph", "a.csv"),
}
REPORTS = [command for command in COMMANDS if command != "vectors"]
# --check and --surprises find and read their files as their commands otherwise do.
OF_FILES = [c for c in COMMANDS if COMMANDS[c][2] and c not in ("check", "surprises")]
OF_CODE = [command for command in REPORTS if COMMANDS[command][2] == "a.py"]

# Each task, with its data, a model to start from, and a step early in its second epoch.
TASKS = {
    "name": (["code"], "namer", 3),
    "describe": (["code"], "describer", 2),
    "complete": (["code"], "completer", 3),
    "translate": (["lines.txt", "lines.txt"], "translator", 3),
    "generate": (["lines.txt"], "generator", 3),
    "classify": (["lines.txt"], "masked-words", 3),
    "graph": (["graphs.jsonl"], "graph", 20),
}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (INPUTS | {"other.py": CODE.replace("total", "weigh")}).items():
        Path(name).write_text(text)


def arguments(command, file=None, model=None):
    words, usual, own = COMMANDS[command]
    model = model or (usual and (usual if usual.startswith("source-") else MODELS / usual))
    line = [(file or own or "word") if word == "FILE" else word for word in words.split()]
    return line + ["--model", str(model)] * bool(model)


def write_data(changed=False):
    """Enough to train every task. The change keeps all sizes, words and labels."""
    Path("code").mkdir(exist_ok=True)
    nouns = ("apple", "brick", "cloud", "drum", "eagle")
    for n, (a, b) in enumerate(itertools.permutations(nouns, 2)):
        Path(f"code/m{n}.py").write_text(
            f'def add_{a}(shelf):\n    """Put the {a} beside a {b}."""\n'
            f"    return shelf.pop({a}, {b} {'-' if changed else '+'} {n})\n"
        )
    lines = (f"{'ab'[n % 2]} word{n} is one of the {n % 3} café lines\n" for n in range(40))
    Path("lines.txt").write_text("".join(lines))
    graphs = (
        {"edges": [[0, 1], [1, 2]], "x": [[n + 0.5], [0.5], [n % (3 + changed)]], "y": n + 0.5}
        for n in range(20)
    )
    Path("graphs.jsonl").write_text("\n".join(map(json.dumps, graphs)))


def interrupt(task, step, **options):
    def watch(done, figures):
        if figures["step"] == step:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        heedful.train(task, TASKS[task][0], out=f"cut-{task}", watch=watch, jobs=1, **options)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def pickled(model):
    """A copy of a folder, with a pickle for its weights, under our name and under torch's."""
    shutil.copytree(MODELS / model.removeprefix("source-"), "pickled")
    for name in ("model.safetensors", "pytorch_model.bin"):
        Path("pickled", name).write_bytes(pickle.dumps(Trap()))
    return "pickled"


def assert_refused(result):
    assert result.exit_code == 2 and not Path("sprung").exists()
    assert re.fullmatch(r"error: pickled.* not a readable safetensors file.*\n", result.stderr)


@pytest.mark.parametrize("command", [command for command in COMMANDS if COMMANDS[command][1]])
def test_a_pickled_model_is_refused(command):
    assert_refused(run(*arguments(command, model=pickled(COMMANDS[command][1]))))


@pytest.mark.parametrize("task", TASKS)
def test_a_pickled_model_is_not_adapted(task):
    assert_refused(run("train", task, "a.py", "--out", "out", "--from", pickled(TASKS[task][1])))
    assert not Path("out").exists()


def test_every_task_resumes_exactly_in_a_new_process():
    write_data()
    calls = [
        {"task": task, "data": data, "steps": step + 2, "jobs": 1}
        for task, (data, _, step) in TASKS.items()
    ]
    for call, (task, (_, _, step)) in zip(calls, TASKS.items(), strict=True):
        heedful.train(**call, out=f"whole-{task}")
        interrupt(task, step, steps=call["steps"])
        with safe_open(f"cut-{task}/checkpoint.safetensors", "np") as file:
            assert json.loads(file.metadata()["progress"])["epoch"] == 1, task
    resume = f"for c in {calls}: heedful.train(**c, out='cut-' + c['task'], resume=True)"
    subprocess.run([sys.executable, "-c", f"import heedful\n{resume}"], check=True)
    for task, file in itertools.product(TASKS, ("model.safetensors", "log.jsonl")):
        cut, whole = (Path(f"{how}-{task}", file).read_bytes() for how in ("cut", "whole"))
        assert cut == whole, (task, file)


@pytest.mark.parametrize("task", ["complete", "graph"])
def test_a_run_does_not_resume_on_slightly_different_data(task):
    write_data()
    interrupt(task, 1, steps=3)
    write_data(changed=True)
    with pytest.raises(heedful.HeedfulError, match="that run had other data"):
        heedful.train(task, TASKS[task][0], out=f"cut-{task}", steps=3, jobs=1, resume=True)


@pytest.mark.parametrize("command", [c for c in OF_FILES if c not in ("vectors", "audit-code")])
def test_utf_16_with_crlf_on_standard_input_reads_as_the_plain_file_does(command):
    file = COMMANDS[command][2]
    plain = run(*arguments(command), "--format", "jsonl")
    options = ["--format", "jsonl", *["--stdin-filename", file] * (command in OF_CODE)]
    saved = INPUTS[file].replace("\n", "\r\n").encode("utf-16")
    piped = run(*arguments(command, "-"), *options, input=saved)
    assert (plain.exit_code, piped.exit_code, piped.stdout) == (0, 0, plain.stdout)
    assert {line["schema"] for line in json_lines(plain.stdout)} == {1}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
@pytest.mark.parametrize("command", REPORTS)
def test_hostile_names_stay_text_and_a_tree_5000_deep_gets_through(command):
    hostile, own = "q\x1b[31m\x9b\u202e<blink>", COMMANDS[command][2]
    file = f"{hostile}\x07\r\udcff{own or ''}"
    if own:
        deep = "f([" * 2500 + "__HOLE__" + "])" * 2500
        Path(file).write_text(INPUTS[own].replace("café", hostile).replace("__HOLE__", deep))
    for form in ("text", "html") + ("jsonl", "csv") * (command not in OF_CODE):
        result = run(*arguments(command, file), "--format", form, color=True)
        shown = (result.stdout_bytes + result.stderr_bytes).decode().replace("\r\n", "\n")
        assert result.exit_code == 0 and not re.search("[\x1b\x9b\u202e\x07\r]", shown)
        assert form != "html" or "<blink>" not in result.stdout


@pytest.mark.parametrize("command", OF_FILES)
def test_a_missing_file_is_named_safely_and_the_status_is_2(command):
    result = run(*arguments(command, f"\x1b\u202e{COMMANDS[command][2]}"), color=True)
    assert result.exit_code == 2 and "Traceback" not in result.stderr
    assert re.search(r"\\x1b\\u202e[ab]\.\w+: no such file", result.stderr)


def test_labels_are_escaped_in_trainings_warnings_and_errors(caplog):
    write_data()
    with Path("lines.txt").open("a") as file:
        file.write("\x1b[31m\u202e once\n")
    trained = run("train", "classify", "lines.txt", "--out", "\x1bm", "--steps", 1, color=True)
    labelled = run("classify", "a.txt", "--top", 3, "--model", "\x1bm", color=True)
    for shown in (caplog.text + trained.stderr, labelled.stdout):
        assert r"\x1b[31m" in shown and "\u202e" not in shown
    assert "\x1b" not in trained.stderr + labelled.stdout


@pytest.mark.parametrize("command", ["describe", "complete", *sorted({*REPORTS} - {*OF_CODE})])
def test_a_closed_pipe_ends_the_run_quietly(command, monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        with pytest.raises(SystemExit, match=r"^0$"):
            main(arguments(command))
    assert not re.search("error|Traceback", capsys.readouterr().err)


@pytest.mark.parametrize("command", ["complete", "surprises"])
def test_a_file_that_crashes_the_parser_leaves_the_rest_to_finish(command):
    """So many indents overrun a buffer in the scanner of Python's grammar."""
    indents = "".join(" " * depth + "if x:\n" for depth in range(511))
    Path("indented.py").write_text(indents + " " * 511 + "y = 'a' + __HOLE__\n")
    result = run(*arguments(command, "indented.py"), "a.py", "--format", "jsonl")
    assert [line["path"] for line in json_lines(result.stdout)] == ["indented.py", "a.py"]


def test_a_closed_standard_error_does_not_cost_the_training_run(monkeypatch):
    write_data()
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", pipe)
        with pytest.raises(SystemExit, match=r"^0$"):
            main(["train", "classify", "lines.txt", "--out", "model", "--steps", "2"])
    assert Path("model/config.json").exists()


def test_a_closed_pipe_under_an_export_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    result = run("vectors", "--names", "--output", f"/dev/fd/{writer}")
    os.close(writer)
    assert (result.exit_code, result.stderr) == (0, "")


def test_a_closed_pipe_does_not_hide_findings():
    Path("Account.java").write_text(
        "class Account { String owner; void deleteFile(String owner) { this.owner = owner; } }"
    )
    reader, writer = os.pipe()
    os.close(reader)
    result = run("name", "Account.java", "--check", "--output", f"/dev/fd/{writer}")
    os.close(writer)
    assert (result.exit_code, result.stderr) == (1, "judged 1 function\n")


def test_a_missing_standard_output_is_one_line(monkeypatch, capsys):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"^2$"):
        patch.setattr(sys, "stdout", None)  # as after `>&-`
        main(arguments("classify"))
    assert capsys.readouterr().err == "error: standard output: it is closed\n"


def test_usage_errors_are_escaped_and_paths_keep_their_spelling():
    assert r"\x1b" in run(*arguments("classify"), "\x1b[31m", color=True).stderr
    assert "./gone.txt: no such" in run(*arguments("classify", "./gone.txt")).stderr


def test_unreadable_inputs_are_told_before_training(caplog):
    write_data()
    with pytest.raises(ZeroDivisionError):  # at the first update
        heedful.train("name", ["code", "gone.py"], out="model", watch=lambda *_: 1 / 0)
    assert "gone.py: no such file" in caplog.text
