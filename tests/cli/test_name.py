import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import COMMAND, json_lines, run, run_process

ACCOUNT = """class Account {
    private int balance;
    private String owner;
    private String email;
    public int getBalance() { return balance; }
    public void setBalance(int balance) { this.balance = balance; }
    public String getOwner() { return owner; }
    %s
    public void deleteFile(String owner) { this.owner = owner; }
    public String getEmailAddress() { return email; }
}
"""


@pytest.mark.parametrize("command", [[], ["name"], ["train"], ["evaluate"]])
def test_help_does_not_import_torch(command):
    timed = [sys.executable, "-X", "importtime", *COMMAND[1:], *command, "--help"]
    result = subprocess.run(timed, capture_output=True, text=True, check=True)
    assert "click" in result.stderr and not re.search(r"\b(torch|numpy)\b", result.stderr)


def test_readers_and_reports_import_neither_torch_nor_jinja():
    script = "import sys, heedful.source.reading.reader, heedful.report.page, heedful.api.graphs\n"
    script += "import heedful.text.corpus; exit('torch' in sys.modules or 'jinja2' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_json_lines_keep_the_contract(project):
    result = run("name", "./code", "--format", "jsonl", "--top", "7")
    records = json_lines(result.stdout)
    assert (result.exit_code, len(records)) == (0, 47)
    assert result.stderr.startswith("47 functions")
    for record in records:
        assert (record["schema"], record["type"]) == (1, "function")
        assert record["path"].startswith("./code/") and isinstance(record["confident"], bool)
        assert record["name"] in Path(record["path"]).read_text().split("\n")[record["line"] - 1]
        confidences = [one["confidence"] for one in record["suggestions"]]
        assert confidences == sorted(confidences, reverse=True)
        assert confidences[0] <= 1 and confidences[-1] >= 0
        assert len({one["name"] for one in record["suggestions"]}) == 7
        for one in record["suggestions"]:
            assert "".join(one["words"]) == re.sub(r"[\W\d_]", "", one["name"].lower())


def test_text_and_csv_show_each_function(project):
    text = run("name", project / "Basket.java", "--quiet")
    assert re.search(r"getOwner +-> getOwner 0\.\d\d.*\n +from .*line \d+", text.stdout)
    assert text.stderr == "" and "\x1b" not in text.stdout
    run("name", project / "Basket.java", "--output", "names.csv")
    rows = list(csv.DictReader(io.StringIO(Path("names.csv").read_text())))
    assert (len(rows), rows[0]["suggestion"]) == (7, "getOwner")


def test_the_threshold_can_be_overridden(project):
    result = run("name", project / "list.c", "--threshold", "0", "--format", "jsonl")
    assert [record["confident"] for record in json_lines(result.stdout)] == [True] * 3


def test_standard_input_is_read_as_the_file_that_it_stands_for(project):
    file = project / "store.go"
    piped = run("name", "-", "--stdin-filename", file, input=file.read_bytes())
    assert piped.stdout == run("name", file).stdout
    assert "--stdin-filename" in run("name", "-", input="").stderr


def test_each_bad_file_costs_one_line_and_the_rest_finish(project):
    (project / "binary.py").write_bytes(bytes(range(256)))
    (project / "empty.py").touch()
    (project / "loop.py").symlink_to("loop.py")
    (project / "gone.py").symlink_to("nowhere.py")
    (project / "again").symlink_to(".")
    os.mkfifo(project / "pipe.py")
    Path("notes.txt").write_text("words")
    result = run("name", project, "missing.py", "notes.txt", "--format", "jsonl", "--quiet")
    records = json_lines(result.stdout)
    errors = {Path(r["path"]).stem: r["message"] for r in records if r["type"] == "error"}
    expected = {
        "binary": "binary file",
        "gone": "no such file",
        "loop": "symbolic links",
        "pipe": "not a regular file",
        "missing": "no such file",
        "notes": "supported language",
    }
    assert errors.keys() == expected.keys()
    assert all(expected[stem] in errors[stem] for stem in errors)
    assert (result.exit_code, len(records), len(result.stderr.splitlines())) == (2, 47 + 6, 6)


def test_a_folder_without_functions_is_said_to_have_none(tmp_path, caplog):  # code2seq#3
    named, evaluated = run("name", tmp_path), run("evaluate", tmp_path)
    assert (
        named.exit_code == 0 and "0 functions" in named.stderr and "no source files" in caplog.text
    )
    assert evaluated.exit_code == 2 and "no functions" in evaluated.stderr


@pytest.mark.parametrize("form", ["text", "jsonl", "csv", "html", "sarif"])
def test_a_deep_tree_passes_through_every_report(project, form):
    Path("deep.py").write_text(f"def deep():\n    return {'[' * 5000}x{']' * 5000}\n")
    result = run("name", "deep.py", "--format", form)
    assert result.exit_code == 0 and result.stderr.startswith("1 function,")


def test_check_reports_the_misleading_name_and_not_the_merely_different(project):
    Path("Account.java").write_text(ACCOUNT % "")
    result = run("name", "Account.java", "--check")
    (line,) = result.stdout.splitlines()
    assert result.exit_code == 1
    assert line.startswith("Account.java:9:17: `deleteFile` only sets a field")
    clean = run("name", project / "Basket.java", "--check")
    assert (clean.exit_code, clean.stdout) == (0, "")
    assert run("name", "Account.java", "missing.java", "--check").exit_code == 2


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (ACCOUNT % "// heedful: ignore", 0),
        (ACCOUNT % "/* heedful: ignore */\n    @Deprecated", 0),
        ((ACCOUNT % "").replace("= owner; }", "= owner; } // heedful: ignore"), 0),
        ((ACCOUNT % "").replace("return owner; }", "return owner; } // heedful: ignore"), 1),
    ],
    ids=["above", "above an annotation", "on the line", "on a neighbour"],
)
def test_check_honours_an_ignore_comment(project, text, status):
    Path("Account.java").write_text(text)
    assert run("name", "Account.java", "--check").exit_code == status


def test_a_baseline_hides_old_findings_wherever_they_move(project, monkeypatch):
    (project / "Account.java").write_text(ACCOUNT % "")
    update = run("name", project, "--check", "--baseline", "known.json", "--update-baseline")
    assert update.exit_code == 0
    monkeypatch.chdir(project)
    Path("Account.java").write_text("\n\n" + ACCOUNT % "")
    assert run("name", ".", "--check", "--baseline", "../known.json").exit_code == 0
    Path("Other.java").write_text(ACCOUNT % "")
    result = run("name", ".", "--check", "--baseline", "../known.json")
    assert [line.split(":")[0] for line in result.stdout.splitlines()] == ["./Other.java"]
    run("name", "Other.java", "--check", "--baseline", "../known.json", "--update-baseline")
    assert run("name", ".", "--check", "--baseline", "../known.json").exit_code == 0
    assert "not a baseline" in run("name", ".", "--check", "--baseline", "list.c").stderr


def test_the_sarif_region_selects_exactly_the_name(project):
    text = (ACCOUNT % "").replace("public void delete", "/* 漢字😀 */ public void delete")
    Path("my Account.java").write_text(text)
    result = run("name", "my Account.java", "gone.c", "--check", "--format", "sarif")
    (sarif_run,) = json.loads(result.stdout)["runs"]
    (finding,) = sarif_run["results"]
    place = finding["locations"][0]["physicalLocation"]
    region, line = place["region"], text.split("\n")[place["region"]["startLine"] - 1]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == "deleteFile"
    assert place["artifactLocation"]["uri"] == "my%20Account.java"
    assert sarif_run["columnKind"] == "unicodeCodePoints"
    assert sarif_run["invocations"][0]["executionSuccessful"] is True


def test_a_failed_run_leaves_the_output_file_alone(project):
    Path("report.html").write_text("old")
    assert run("name", project, "--model", "nothing", "--output", "report.html").exit_code == 2
    assert Path("report.html").read_text() == "old"
    assert "no/where.txt: cannot write" in run("name", project, "--output", "no/where.txt").stderr


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    (tmp_path / "many.py").write_text("def f(x):\n    return x.size\n" * 1500)
    command = [*COMMAND, "name", tmp_path, "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_controls_in_file_names_are_escaped_on_both_streams(tmp_path):
    hostile = "a\x1b[31m\x07\r\x9b\u202e\udcff"
    (tmp_path / f"{hostile}.py").write_text("def f(): pass")
    (tmp_path / f"{hostile}.c").write_bytes(bytes(9))
    result = run_process("name", tmp_path, text=False)
    for stream in (result.stdout, result.stderr):
        assert rb"a\x1b[31m\x07\r\x9b\u202e\udcff" in stream
