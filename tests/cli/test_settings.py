"""Settings in pyproject.toml and heedful.toml."""

import re
import subprocess
from pathlib import Path

import pytest

import heedful
from tests.conftest import json_lines, run

CODE = "def total(items):\n    return sum(item.price for item in items)\n"
FILES = ["gen/a.py", "src/a.py", "src/b.min.js", "src/gen/a.py", "vendor/lib/a.py"]


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / "repo").mkdir()
    monkeypatch.chdir(tmp_path / "repo")
    for name in FILES:
        put(name, CODE if name.endswith(".py") else "function total(a) { return a + 1 }")


@pytest.fixture
def asked(monkeypatch):
    """The keywords with which a command line calls its Python function."""
    calls = []
    for name in ("name", "check", "search", "similar", "describe", "complete"):
        monkeypatch.setattr(heedful, name, lambda *_, **keywords: calls.append(keywords) or [])

    def ask(line):
        result = run(*line.split())
        assert result.exit_code == 0, result.stderr
        return calls.pop()

    return ask


def named(*arguments, **options):
    result = run("name", *arguments, "--format", "jsonl", "--jobs", 1, **options)
    assert result.exit_code == 0, result.stderr
    return [Path(record["path"]).resolve() for record in json_lines(result.stdout)]


def test_which_file_holds(asked, monkeypatch):
    put("pyproject.toml", "[tool.heedful]\ntop = 4")
    put("src/pyproject.toml", "[project]\ndependencies = ['heedful']")
    put("src/gen/pyproject.toml", "name = {{ a template }}")
    assert asked("name src/gen/a.py")["top"] == 4
    put("heedful.toml", "top = 5\njobs = 2")
    put("vendor/heedful.toml", "top = 6")
    assert asked("name src")["top"] == asked("name src vendor")["top"] == 5
    assert (asked("name vendor/lib")["top"], asked("name vendor/lib")["jobs"]) == (6, None)
    assert asked("name - --stdin-filename vendor/new.py")["top"] == 6
    assert asked("name src --config vendor/heedful.toml")["top"] == 6
    assert asked("name src --config pyproject.toml")["top"] == 4
    assert asked("name src --top 3")["top"] == asked("name src --isolated")["top"] == 3
    assert asked("name ..")["top"] == 5
    monkeypatch.chdir("..")
    assert (asked("name repo/src")["top"], asked("name .")["top"]) == (5, 3)


def test_the_documented_settings_reach_only_their_commands(asked):
    page = Path(__file__).parents[2] / "docs/integrating.md"
    put("pyproject.toml", re.search("```toml\n(.*?)```", page.read_text(), re.DOTALL)[1])
    heedful.Baseline.write("accepted.json", [])
    check = asked("name src --check")
    assert check["threshold"] == 0.7 and isinstance(check["baseline"], heedful.Baseline)
    for line in ("name src", "similar src/a.py:1 src", "describe src", "complete src"):
        assert asked(line) | {"exclude": ()} == asked(f"{line} --isolated")
        assert asked(line)["exclude"]
    assert asked("search words src")["top"] == 20


def test_a_commands_table_beats_the_shared_keys(asked):
    put("heedful.toml", "top = 4\ncache = false\nmodel = 'own/namer'\n[check]\ntop = 1")
    assert [asked(line)["top"] for line in ("name .", "name . --check", "search a .")] == [4, 1, 10]
    assert [asked(line)["cache"] for line in ("name .", "name . --cache")] == [False, True]
    assert asked("name .")["model"] == str(Path("own/namer").resolve())  # and no Hugging Face id
    assert asked("search a .")["model"] is None
    put("heedful.toml", "model = 'source-namer'")
    assert asked("name .")["model"] == "source-namer"


@pytest.mark.parametrize(
    "patterns", [["/gen", "vendor/"], ["src/gen/", "*.js"], ["*.py", "!src/*"]]
)
def test_exclude_means_what_a_gitignore_beside_it_would(patterns, monkeypatch):
    put("heedful.toml", f"exclude = {patterns}")
    put("../patterns", "\n".join(patterns))
    subprocess.run(["git", "init", "-q"], check=True)
    listed = subprocess.check_output(["git", "ls-files", "-oX", "../patterns"], text=True).split()
    kept = [Path(name).resolve() for name in FILES if name in listed]
    assert named(".") == named(*FILES, "--force-exclude") == kept
    assert len(named(*FILES)) == len(named(".", "--exclude", "nothing")) == len(FILES)
    monkeypatch.chdir("src")
    assert named("..") == kept
    assert named(".") == [path for path in kept if path.is_relative_to(Path.cwd())]


def test_a_commit_of_only_excluded_files_passes():
    put("heedful.toml", "exclude = ['vendor']")
    put("vendor/bad.py", b"\0\1\2")
    assert run("name", "--check", "--force-exclude", "vendor/bad.py").exit_code == 0
    assert run("name", "--check", "vendor/bad.py").exit_code == 2
    assert len(named("vendor/lib", "src/a.py", "--force-exclude", "--exclude", "src")) == 1


def test_the_baseline_is_beside_the_settings_from_any_folder(monkeypatch):
    put("heedful.toml", "baseline = 'accepted.json'")
    monkeypatch.chdir("src")
    assert run("name", "a.py", "--check", "--update-baseline").exit_code == 0
    assert Path("../accepted.json").is_file()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("treshold = 0.5", "tool.heedful.treshold: not a setting; choose from exclude, "),
        *(
            (f"{key} = 'x'", f"tool.heedful.{key}: not a setting")
            for key in ("output", "scheduler", "update-baseline", "write-symbols", "since")
        ),
        ("vectors.output = 'x'", "tool.heedful.vectors.output: not a setting"),
        ("search.threshold = 0.5", "tool.heedful.search.threshold: not a setting"),
        ("name.baseline = 'a.json'", "tool.heedful.name.baseline: not a setting"),
        ("check = true", "tool.heedful.check: must be a table"),
        ("exclude = 'vendor'", "tool.heedful.exclude: Expected `array`, got `str`"),
        ("top = true", "tool.heedful.top: Expected `int`, got `bool`"),
        ("threshold = 50", "tool.heedful.threshold: Expected `float` <= 1"),
        ("jobs = 999", "tool.heedful.jobs: 999 is not in the range"),
        ("device = 'tpu'", "tool.heedful.device: 'tpu' is not one of"),
        ("encoding = 'morse'", "tool.heedful.encoding: there is no encoding"),
        ('model = "\\u0000"', "tool.heedful.model: "),
        *(
            (f"baseline = '{path}'", "tool.heedful.baseline: must be inside")
            for path in ("../a.json", "link/a.json", ".git/a.json")
        ),
        ("top = ", "not valid TOML: Invalid value"),
    ],
)
def test_a_mistake_names_its_file_and_key(text, said):
    Path("link").symlink_to("..")
    put("pyproject.toml", f"[tool.heedful]\n{text}")
    result = run("name", "src")
    assert result.exit_code == 2 and f"pyproject.toml: {said}" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_settings_as_an_editor_saved_them(asked, encoding):
    put("pyproject.toml", "# Réglages\r\n[tool.heedful]\r\ntop = 4\r\n".encode(encoding))
    assert asked("name src")["top"] == 4


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_settings_that_are_not_in_utf_8_are_refused(encoding):
    put("pyproject.toml", "# Réglages\n[tool.heedful]\ntop = 4\n".encode(encoding))
    assert "pyproject.toml: not valid TOML: 'utf-8'" in run("name", "src").stderr


def test_a_config_that_is_not_one_is_refused():
    put("pyproject.toml", "[project]")
    assert "has no [tool.heedful]" in run("name", "src", "--config", "pyproject.toml").stderr
    assert "no.toml: no such file" in run("name", "src", "--config", "no.toml").stderr
    assert run("name", "src", "--config", "pyproject.toml", "--isolated").exit_code == 2
