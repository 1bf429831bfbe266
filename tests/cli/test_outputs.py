"""An output may replace an earlier output, and nothing that matters."""

import csv
import json
import shutil
import signal
import sys
from pathlib import Path

import click
import pytest

import heedful
from heedful import HeedfulError
from heedful.cli import main
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import json_lines, run

MODELS = Path(__file__).parents[1] / "formats/1"
CODE = "def total(crates):\n    return sum(crates)\n"
FILES = {
    "src/a.py": CODE,
    "src/README.md": "A project\n",
    "src/.gitignore": "*.o\n",
    "build/tool": "\x7fELF\2\1\1" + "\0" * 9 + "\2\0" + "\0" * 60,
    "script": "#!/bin/sh\n",
    "deploy.rb": "def deploy; end\n",
    "TU/TU_A.txt": "1, 2\n2, 1\n2, 3\n3, 2\n",
    "TU/TU_graph_indicator.txt": "1\n1\n1\n",
    "a.txt": "a good place to sit\n",
    "a.csv": "smiles,y\nCCO,1\nCCN,2\n",
    "lines.txt": "".join(f"{'ab'[n % 2]} word{n} is a line\n" for n in range(20)),
    "split.json": '[{"train": [0], "test": [1]}]',
    "locked.txt": "kept\n",
    "elsewhere.txt": CODE.replace("total", "weigh"),
    "r.csv": "the last report\n",
}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    for model in ("classifier", "graph"):
        shutil.copytree(MODELS / model, model)
    shutil.copy(MODELS / "baseline.json", "known.json")
    Path("classifier/log.jsonl").write_text('{"step": 7}\n')
    Path("classifier/README.md").write_text("My own notes\n")
    Path("empty").mkdir()
    Path("locked.txt").chmod(0o444)
    Path("hard.txt").hardlink_to("a.txt")
    Path("edges.txt").hardlink_to("TU/TU_A.txt")
    Path("soft.txt").symlink_to("src/a.py")
    Path("src/linked.py").symlink_to("../elsewhere.txt")


def everything():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def refusal(command):
    before, result = everything(), run(*command.split())
    assert (result.exit_code, result.stdout) == (2, "") and everything() == before
    return result.stderr


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("name build --output build/tool", "is a program"),
        ("name src --output build/tool", "is a program"),
        ("name src --output script", "is code"),
        ("name src --output deploy.rb", "is code"),
        ("name build --output soft.txt", "is code"),
        ("name src --output locked.txt", "is read-only"),
        ("name src --output elsewhere.txt", "this run uses"),
        ("name src --output src/.gitignore", "this run uses"),
        ("name src --check --baseline known.json --output ./known.json", "this run uses"),
        ("name src --check --baseline locked.txt --update-baseline", "is read-only"),
        ("name src --check --baseline a.txt --update-baseline", "not a baseline"),
        ("name build/tool --write-symbols script", "is code"),
        ("name build/tool --write-symbols locked.txt", "is read-only"),
        ("name build/tool --write-symbols new --output ./new", "this run uses"),
        ("graph bottlenecks TU --output TU/TU_A.txt", "this run uses"),
        ("graph bottlenecks TU --output edges.txt", "this run uses"),
        ("evaluate a.csv --model graph --split split.json:0 --output split.json", "this run uses"),
        ("classify a.txt --model classifier --output hard.txt", "this run uses"),
        ("classify a.txt --model classifier --output classifier/config.json", "part of a model"),
        ("classify a.txt --model classifier --output classifier/log.jsonl", "part of a model"),
        ("generate word --model x --output graph/model.safetensors", "cannot write .safetensors"),
        ("vectors src --output script", "is code"),
        ("vectors src --output v.csv", "cannot write .csv files"),
        ("prepare src --out corpus --output script", "is code"),
        ("train classify lines.txt --out new --output lines.txt", "this run uses"),
        ("train classify lines.txt --out classifier", "add --overwrite"),
        ("train generate classifier/README.md --out classifier --overwrite", "this run uses"),
        ("name src --output o.xlsx", "o.xlsx: cannot write .xlsx files"),
        ("graph bottlenecks TU --format html --output why.PNG", "cannot write .png files"),
        ("name exampels --output r.csv", "nothing could be read"),
        ("name empty --check --output r.csv", "nothing could be read"),
        ("name src --exclude *.py --output new.csv", "nothing could be read"),
        ("name empty --check --baseline known.json --update-baseline", "nothing was read"),
        ("search total exampels --output r.csv", "exampels: no such file"),
    ],
)
def test_a_refused_run_changes_no_file(command, reason):
    assert reason in refusal(command)


def test_every_command_keeps_its_output_off_a_read_only_file():
    """A new command that went round the rule would complain of its arguments instead."""
    groups = {(): main, ("graph",): main.commands["graph"]}
    for words, group in groups.items():
        for name, command in group.commands.items():
            needed = [
                (
                    *one.opts[: isinstance(one, click.Option)],
                    getattr(one.type, "choices", ["x"])[0],
                )
                for one in command.params
                if (one.required or one.name == "paths") and one.name != "output"
            ]
            line = " ".join([*words, name, *map(" ".join, needed), "--output locked.txt"])
            assert isinstance(command, click.Group) or "is read-only" in refusal(line), line


@pytest.mark.parametrize("output", ["a.txt", "hard.txt"])
def test_redirected_standard_input_is_kept(output, monkeypatch, capsys):
    with Path("a.txt").open() as file, pytest.raises(SystemExit, match=r"^2$"):
        monkeypatch.setattr(sys, "stdin", file)
        main(["classify", "--model", "classifier", "--output", output])
    assert "is the standard input" in capsys.readouterr().err
    assert Path(output).read_text() == FILES["a.txt"]


@pytest.mark.parametrize(
    "command",
    [
        "graph bottlenecks TU --output TU/report.txt",
        "classify a.txt --model classifier --output classifier/labels.json",
        "name . --exclude linked.py --output src/names.html",
        "name src --check --baseline known.json --update-baseline",
        "vectors --names --output v.npy",
    ],
)
def test_an_earlier_output_is_replaced_even_among_the_inputs(command):
    assert [run(*command.split()).exit_code for _ in range(2)] == [0, 0]


def test_symbols_replace_only_a_copy_of_the_same_program(build):  # noqa: F811
    shutil.copy(build().stripped, "program")
    shutil.copy(build().original, "original")
    Path("program").chmod(0o555)
    for _ in range(2):
        assert heedful.write_symbols("program", [], "named") == 0
    for other in ("original", "build/tool"):
        assert "is a program" in refusal(f"name program --write-symbols {other}")
        with pytest.raises(HeedfulError, match="is a program"):
            heedful.write_symbols("program", [], other)


def test_a_plot_replaces_only_a_picture():
    pytest.importorskip("matplotlib")
    Path("link.png").symlink_to("build/tool")
    assert "is a program" in refusal("lab depth --plot link.png")


def test_the_library_follows_the_same_rule():
    before = everything()
    with pytest.raises(HeedfulError, match="is code"):
        heedful.Baseline.write("src/a.py", [])
    with pytest.raises(HeedfulError, match="is read-only"):
        heedful.name_vectors().save("locked.txt")
    with pytest.raises(HeedfulError, match="damaged"):
        heedful.write_symbols(
            "build/tool", [heedful.Error(path="build/tool", message="damaged")], "n"
        )
    with pytest.raises(HeedfulError, match="not a model folder"):
        heedful.load_model("graph").save_pretrained("src")
    assert everything() == before


def test_json_and_tsv_hold_what_json_lines_and_csv_do():
    Path("src/b, c.py").write_text(CODE)
    for ending in ("json", "jsonl", "tsv", "csv"):
        run("name", "src", "--output", f"o.{ending}")
    records = json.loads(Path("o.json").read_text())
    assert len(records) == 3 and records == json_lines(Path("o.jsonl").read_text())
    with Path("o.tsv").open() as tabs, Path("o.csv").open() as commas:
        assert list(csv.reader(tabs, "excel-tab")) == list(csv.reader(commas))
    run("graph", "predict", "a.csv", "--model", "graph", "--output", "p.tsv")
    assert Path("p.tsv").read_text().startswith("smiles\ty\tprediction\t")
    assert json.loads(run("name", "src", "--check", "--format", "json").stdout) == []


@pytest.mark.parametrize(
    ("paths", "level"), [(["src", "gone.c"], "warning"), (["gone.c"], "error")]
)
def test_sarif_says_that_a_run_failed_only_if_it_read_nothing(paths, level):
    (report,) = json.loads(run("name", *paths, "--check", "--format", "sarif").stdout)["runs"]
    (invocation,) = report["invocations"]
    assert invocation["executionSuccessful"] is (level == "warning")
    assert [note["level"] for note in invocation["toolExecutionNotifications"]] == [level]


def test_a_clean_check_with_one_unreadable_file_still_writes_its_report():
    assert run("name", "src", "gone.c", "--check", "--output", "r.csv").exit_code == 2
    assert Path("r.csv").read_text().startswith("path,line")


@pytest.mark.parametrize("failure", [lambda: signal.raise_signal(signal.SIGINT), lambda: 1 / 0])
def test_a_failed_retraining_keeps_the_old_model_and_its_log(failure):
    before = everything()
    request = {"task": "classify", "data": "lines.txt", "out": "classifier", "steps": 2}
    with pytest.raises((KeyboardInterrupt, ZeroDivisionError)):
        heedful.train(**request, overwrite=True, watch=lambda *_: failure())
    assert everything().items() >= before.items()
    heedful.train(**request, overwrite=True, resume=True)
    assert json_lines(Path("classifier/log.jsonl").read_text())[-1]["step"] == 2
    assert "Trained from scratch" in Path("classifier/README.md").read_text()


def test_training_does_not_take_another_programs_log_for_its_own():
    Path("empty/log.jsonl").write_text('{"level": "info"}\n')
    assert "neither empty nor" in refusal("train classify lines.txt --out empty")


def is_obeyed(line):
    """As in ActionCommand.cs of GitHub's runner; the last is Azure Pipelines'."""
    return line.lstrip().startswith("::") or "##[" in line or "##vso[" in line


@pytest.mark.parametrize("form", ["text", "csv", "tsv", "jsonl", "json", "html", "sarif"])
def test_no_name_is_a_command_to_a_ci_runner(form):
    names = ["::warning::x.py", " ::error file=a::x.py", "a###[error]x.py", "##vso[task.x]y.py"]
    for name in names:
        Path(name).write_text(CODE)
    result = run("name", *names, "##[group].py", "--format", form)
    assert not any(map(is_obeyed, (result.stdout + result.stderr).splitlines()))
    assert "warning" in result.stdout and "[group].py" in result.stderr
    if form == "json":
        assert [record["path"] for record in json.loads(result.stdout)][:4] == names


def test_the_labels_of_vectors_are_quoted_as_in_a_url():
    labels = ["::warning::a b%", "\x1b[31m\u202e\udcff", "##[error]é"]
    vectors = heedful.Vectors(labels, heedful.name_vectors().array[:3])
    vectors.save("v.txt")
    vectors.save("v.npy")
    quoted = ["%3A:warning::a%20b%25", "%1B[31m%E2%80%AE%FF", "%23#[error]é"]
    assert Path("v.labels.txt").read_text().splitlines() == quoted
    assert [line.split()[0] for line in Path("v.txt").read_text().splitlines()[1:]] == quoted


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("command", ["--help", "--version", "graph predict --help"])
def test_help_on_a_full_disk_is_one_line(command, monkeypatch, capsys):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        with pytest.raises(SystemExit, match=r"^2$"):
            main(command.split())
    assert capsys.readouterr().err == "error: no space left on device\n"
