import shutil
from pathlib import Path

import pytest

import heedful
from tests.conftest import SAMPLES, run
from tests.source.renaming.conftest import records_for, written

SCRIPT = "function a(e,t){return e.width*t.height}function b(e){return{a}}"


def test_a_copy_is_written_and_the_original_stays():
    Path("a.js").write_text(SCRIPT)
    for _ in range(2):
        result = run("name", "a.js", "--write-symbols", "b.js", "--threshold", 0)
        assert result.exit_code == 0 and "b.js: added 2 names" in result.stderr
    best = [one.suggestions[0].name for one in heedful.name("a.js")]
    copy = Path("b.js").read_text()
    assert all(f"function {name}" in copy for name in best) and f"{{a:{best[0]}" in copy
    assert run("name", "a.js", "--write-symbols", "a.js").exit_code == 2
    assert Path("a.js").read_text() == SCRIPT


@pytest.mark.parametrize("change", [("area", "mine"), ("*", "+"), ("}}", "}}//")])
def test_a_copy_that_someone_has_worked_on_is_kept(change):
    copy = written("a.js", SCRIPT, lambda _: "area").decode()
    Path("b.js").write_text(copy)
    records = list(records_for("a.js", lambda _: "area"))
    assert heedful.write_symbols("a.js", records[:1], "b.js") == 1
    Path("b.js").write_text(edited := copy.replace(*change))
    with pytest.raises(heedful.HeedfulError, match="is code"):
        heedful.write_symbols("a.js", records, "b.js")
    assert Path("b.js").read_text() == edited


def test_an_edited_copy_is_kept_though_it_does_not_end_like_code():
    Path("b.txt").write_bytes(edited := written("a.js", SCRIPT, lambda _: "mine"))
    with pytest.raises(heedful.HeedfulError, match="will not be replaced"):
        heedful.write_symbols("a.js", records_for("a.js", lambda _: "area"), "b.txt")
    assert Path("b.txt").read_bytes() == edited


def test_names_that_people_wrote_stay():
    source = next(SAMPLES.glob("*.js")).read_bytes()
    assert written("a.js", source, lambda _: "other") == source


@pytest.mark.parametrize(
    ("path", "out", "message"),
    [
        ("a.py", "out", "not for python"),
        ("a.ts", "out", "not for typescript"),
        ("a.vue", "out", "not for .vue files"),
        (".", "out", "has no Java"),
        ("a.js", "out.gz", "cannot write .gz files"),
        ("missing.js", "out", "no such file"),
    ],
)
def test_what_cannot_be_written_is_said(path, out, message):
    for name in ("a.py", "a.ts", "a.vue", "a.js"):
        shutil.copy(next(SAMPLES.glob("*.js")), name)
    result = run("name", path, "--write-symbols", out)
    assert result.exit_code == 2 and message in result.stderr and not Path(out).exists()
