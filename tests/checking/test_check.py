"""`name --check` as a maintainer runs it, with the bundled namer."""

import json
import random
import subprocess
from pathlib import Path

import pytest

import heedful
from heedful.files.inputs import Input
from heedful.source.checking.reader import read_suspects
from recipes.checker.lies import known_opposites, with_one_word_lies, with_swaps
from tests.conftest import SAMPLE_FILES, SAMPLES, json_lines, run

SETTINGS = (Path(__file__).parents[2] / "examples/Settings.java").read_text()
STANDARD = Path(json.__file__).parent.parent
REAL = [STANDARD / f"{name}.py" for name in ("mailbox", "tarfile", "zipapp", "logging/__init__")]


def check(*arguments):
    return run("name", "--check", *arguments, "--format", "jsonl")


def names(result):
    return [one["name"] for one in json_lines(result.stdout)]


def test_a_finding_names_the_word_what_fits_and_the_line_though_the_doc_lies_too(project):
    Path("Settings.java").write_text(SETTINGS)
    result = check("Settings.java")
    found = {one["name"]: one for one in json_lines(result.stdout)}
    assert result.exit_code == 1 and set(found) == {"isLocked", "removeProperty"}
    assert "judged 4 functions" in result.stderr
    assert (found["removeProperty"]["word"], found["isLocked"]["word"]) == ("remove", "locked")
    assert found["removeProperty"]["instead"] == "set"
    assert found["removeProperty"]["message"].endswith("see `members.put` on line 16")


def test_findings_come_worst_first_and_the_threshold_moves_the_line(project):
    Path("code/Settings.java").write_text(SETTINGS)
    scores = [one["score"] for one in json_lines(check("code", "--threshold", 0).stdout)]
    assert scores == sorted(scores, reverse=True) and scores[-1] < 0.5
    assert len(names(check("code", "--threshold", scores[0]))) == scores.count(scores[0])
    assert check("code", "--threshold", 1).exit_code == 0


def test_a_repeated_name_is_one_finding_and_a_baseline_accepts_all_of_it(project):
    copies = ["a/Settings.java", "b/Settings.java"]  # the model reads a file's name
    for path in map(Path, copies):
        path.parent.mkdir()
        path.write_text(SETTINGS)
    for finding in (found := json_lines(check(*copies).stdout)):
        assert [one["path"] for one in (finding, *finding["repeats"])] == copies
    assert len(found) == 2
    run("name", *copies, "--check", "--baseline", "known.json", "--update-baseline")
    assert check(copies[1], "--baseline", "known.json").exit_code == 0


def test_a_reversed_direction_is_found(project):
    Path("colour.rs").write_text(
        "fn rgb_to_hsv(hsv: Hsv) -> Rgb { let c = hsv.v * hsv.s; Rgb::new(c, hsv.h, hsv.v - c) }"
    )
    (found,) = heedful.check("colour.rs")
    assert "goes the other way, like `hsv_to_rgb`" in found.message


def test_a_message_keeps_the_spelling_of_the_name_and_of_the_code(project):
    Path("a.py").write_text(
        "def get_2d_min3(self, a):\n    return max(a.b, self.maximum)\n"
        "def remove_row(self, x):\n    self.données.append(x)\n",
        encoding="utf-8",
    )
    found = {one.name: one.message for one in heedful.check("a.py", threshold=0)}
    assert "`get_2d_max3`" in found["get_2d_min3"] and "`données.append`" in found["remove_row"]


def test_top_gives_more_suggestions_and_changes_no_score(project):
    Path("Settings.java").write_text(SETTINGS)
    few, many = (list(heedful.check("Settings.java", top=top)) for top in (1, 8))
    assert [len(one.suggestions) for one in (*few, *many)] == [1, 1, 8, 8]
    assert [one.score for one in few] == [one.score for one in many]


def test_honest_code_has_no_findings():
    assert list(heedful.check([SAMPLES / name for name in SAMPLE_FILES])) == []


@pytest.mark.parametrize(("kind", "floor"), [("words", 0.19), ("swaps", 0.17)])
def test_lies_in_real_code_are_found(kind, floor, tmp_path):
    rng, planted = random.Random(0), set()
    for number, path in enumerate(REAL):
        functions = read_suspects(Input(str(path)))
        text, lines = (
            with_swaps(path.read_text(), functions, 0.3, rng)
            if kind == "swaps"
            else with_one_word_lies(path.read_text(), functions, known_opposites, 0.4, rng)
        )
        (copy := tmp_path / f"m{number}.py").write_text(text)
        planted |= {(str(copy), line) for line in lines}
    found = {(at.path, at.line) for f in heedful.check(tmp_path) for at in (f, *(f.repeats or ()))}
    assert len(found & planted) >= floor * len(planted) and len(found - planted) <= 3


@pytest.fixture
def git(project):
    def git(*arguments):
        identity = ("-c", "user.name=a", "-c", "user.email=a@example.com")
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    Path("code/my Settings.java").write_text(SETTINGS)
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "first")
    return git


@pytest.mark.parametrize(
    ("old", "new", "found", "judged"),
    [
        ("import java.util.Map;\n", "import java.util.Map;\n\n\n", [], 0),
        ("members.put(property, value);", "members.put(property, value); ", ["removeProperty"], 1),
        ("    /** Removes a property. */\n", "    /** Removes one. */\n", ["removeProperty"], 1),
        ("    String getProperty(String property) { return members.get(property); }\n", "", [], 0),
        ("containsKey", "containsValue", [], 1),
    ],
)
def test_since_judges_only_the_functions_that_changed(git, old, new, found, judged):
    Path("code/my Settings.java").write_text(SETTINGS.replace(old, new))
    result = check(".", "--since", "HEAD")
    assert names(result) == found and f"judged {judged} function" in result.stderr


def test_since_follows_a_move_takes_new_files_whole_and_ignores_the_other_branch(git, monkeypatch):
    git("checkout", "-b", "topic")
    git("mv", "code/my Settings.java", "code/Moved.java")
    git("commit", "-m", "move")
    git("checkout", "main")
    Path("code/my Settings.java").write_text(SETTINGS.replace("!locked", "locked"))
    git("commit", "-am", "mend")
    git("checkout", "topic")
    monkeypatch.chdir("code")
    assert names(check(".", "--since", "main")) == []
    Path("New.java").write_text(SETTINGS)
    assert sorted(names(check(".", "--since", "main"))) == ["isLocked", "removeProperty"]


def test_since_sees_that_a_python_function_lost_its_last_line(git):
    before = "def get_rows(self):\n    self.rows = load()\n    return self.rows\n"
    Path("rows.py").write_text(before)
    git("add", ".")
    git("commit", "-m", "rows")
    Path("rows.py").write_text(before.removesuffix("    return self.rows\n"))
    assert names(check(".", "--since", "HEAD")) == ["get_rows"]


def test_since_says_what_it_lacks(git, tmp_path_factory):
    for ref in ("nowhere", "--output=x", ""):
        result = check("code", f"--since={ref}")
        assert result.exit_code == 2 and "git knows no commit" in result.stderr
    assert (
        "not in a git repository" in check(tmp_path_factory.mktemp("a"), "--since", "HEAD").stderr
    )
    assert "--check" in run("name", "code", "--since", "HEAD").stderr


def test_the_page_sets_a_findings_code_as_code(project):
    Path("Settings.java").write_text(SETTINGS)
    page = run("name", "--check", "Settings.java", "--format", "html").stdout
    assert (
        "see <code>members.put</code> on line 16" in page and "`" not in page.split("<script>")[0]
    )


@pytest.mark.parametrize("command", [("name", "--check"), ("describe",), ("similar",)])
def test_an_executable_is_refused_as_one(project, command):
    Path("tool").write_bytes(b"\x7fELF" + bytes(60))
    result = run(*command, "tool")
    assert result.exit_code == 2 and "tool: is an executable" in result.stderr
