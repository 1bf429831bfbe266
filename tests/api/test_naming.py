import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import heedful
from tests.conftest import SAMPLE_FILES, SAMPLES, read, renamed


def test_everything_public_can_be_imported():
    assert all(getattr(heedful, name).__name__ == name for name in heedful.__all__)


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"import heedful\nprint(len(list(heedful.name({str(SAMPLES / 'list.c')!r}))))"
    )
    assert subprocess.run([sys.executable, script], capture_output=True).stdout.strip() == b"3"


def test_renaming_a_function_throughout_never_changes_its_words(tmp_path, namer):
    cases = [(file, i, f.name) for file in SAMPLE_FILES for i, f in enumerate(read(file))]
    for number, (file, _, old) in enumerate(cases):
        shutil.copytree(SAMPLES, folder := tmp_path / f"{number:03}")  # so the project is the same
        text = renamed((SAMPLES / file).read_text(), old.lstrip("#"), "openWindow")
        (folder / file).write_text(text)
    before = list(heedful.name(SAMPLES, model=namer))
    after = list(heedful.name(sorted(tmp_path.iterdir()), model=namer))
    for number, ((file, index, old), original) in enumerate(zip(cases, before, strict=True)):
        changed = [f for f in after if Path(f.path) == tmp_path / f"{number:03}" / file][index]
        assert (original.name, changed.name.lstrip("#")) == (old, "openWindow")
        assert [s.words for s in changed.suggestions] == [s.words for s in original.suggestions]


def test_results_do_not_depend_on_the_workers_or_on_how_many_are_asked_for(namer):
    one = list(heedful.name(SAMPLES, model=namer, jobs=1, top=1))
    three = list(heedful.name(SAMPLES, model=namer, jobs=3, top=3))
    assert [(f.path, f.suggestions) for f in one] == [(f.path, f.suggestions[:1]) for f in three]


def test_evidence_points_at_lines_that_have_the_word(namer):
    checked = 0
    for function in heedful.name(SAMPLES, model=namer):
        lines = Path(function.path).read_text().lower().split("\n")
        for piece in function.evidence:
            if piece.line is not None:
                assert piece.text[:4] in lines[piece.line - 1], (function.name, piece)
                checked += 1
    assert checked > 150


def test_without_context_the_rest_of_the_file_changes_nothing(tmp_path, namer):
    function = "def f(path):\n    return json.load(open(path))\n"
    (tmp_path / "alone.py").write_text(function)
    (tmp_path / "crowd.py").write_text(f"# Brews tea.\n{function}def brew_tea():\n    tea = f(1)\n")
    for context in (False, True):
        alone, crowd, _ = heedful.name(tmp_path, model=namer, context=context)
        assert (alone.suggestions == crowd.suggestions) != context


def test_evaluate_agrees_with_a_count_over_the_suggestions(namer):
    *languages, overall = heedful.evaluate(SAMPLES, model=namer)
    functions = [f for file in SAMPLE_FILES for f in read(file)]
    said = [set(f.suggestions[0].words) for f in heedful.name(SAMPLES, model=namer)]
    true = [set(f.example.name) for f in functions]
    hits = sum(len(a & b) for a, b in zip(said, true, strict=True))
    f1 = 200 * hits / sum(map(len, said + true))
    assert (overall.language, len(languages)) == ("all", 9)
    assert overall.figures["f1"] == pytest.approx(f1, abs=0.01)
    assert overall.figures["accessors"] == sum(f.is_accessor for f in functions)
