import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import heedful
from heedful.files.cache import ResultCache
from heedful.pipeline import naming
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import COMMAND

MODELS = Path(__file__).parents[1] / "formats/1"


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that were handed to the parsers."""
    names, real = [], naming.reading

    def spy(items, *others):
        return real((names.append(Path(item.path).name) or item for item in items), *others)

    monkeypatch.setattr(naming, "reading", spy)
    return names


def entries(cache):
    return sorted(cache.glob("names/*/*"))


@pytest.mark.parametrize(
    "options", [{}, {"excerpts": True}, {"excerpts": True, "model": MODELS / "code2seq"}]
)
def test_a_second_run_gives_the_same_records_without_reading(project, parsed, options, build):  # noqa: F811
    paths = [project, *[build().stripped] * ("model" not in options)]
    first = list(heedful.name(paths, **options))
    parsed.clear()
    assert list(heedful.name(paths, **options)) == first and not parsed


def test_a_second_run_does_not_import_torch(project):
    list(heedful.name(project))
    script = "import heedful, sys; print(len(list(heedful.name('code'))), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "47 False\n"


def test_only_what_changed_is_read_again(project, parsed):
    list(heedful.name(project))
    parsed.clear()
    before = (changed := project / "list.c").stat()
    changed.write_text(changed.read_text().replace("list", "heap"))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    (project / "store.go").rename(project / "depot.go")  # the file's name is a feature
    project.rename("moved")
    found = list(heedful.name("moved"))
    assert parsed == ["depot.go", "list.c"]
    wanted = heedful.name("moved", cache=False)
    assert [(f.path, f.name, f.suggestions[0].name) for f in found] == [
        (f.path, f.name, f.suggestions[0].name) for f in wanted
    ]


def test_other_settings_or_other_weights_are_not_answered_from_it(project, parsed):
    file, model = project / "store.go", shutil.copytree(MODELS / "namer", "model")
    for options in ({}, {"top": 2}, {"threshold": 0.1}, {"context": False}, {"model": model}):
        list(heedful.name(file, **options))
    assert list(heedful.check(file)) == []
    namer = heedful.load_model(model)
    namer.network.prior.data += 1
    namer.save_pretrained(model)
    list(heedful.name(file, model=model))
    assert len(parsed) == 6


def test_a_file_edited_while_it_is_named_is_not_kept(project, cache, monkeypatch):
    real = naming.reading

    def editing(items, *others):
        items = list(items)
        Path("code/store.go").write_text("package a\nfunc Other() {}\n")
        return real(items, *others)

    monkeypatch.setattr(naming, "reading", editing)
    assert [one.name for one in heedful.name("code/store.go")] == ["Other"] and not entries(cache)


def test_damaged_entries_are_made_again(project, cache):
    names = [one.name for one in heedful.name(project)]
    (cut, flipped, *_), whole = entries(cache), entries(cache)[0].read_bytes()
    cut.write_bytes(whole[:-9])
    flipped.write_bytes(whole[:40] + b"x" + whole[41:])
    assert [one.name for one in heedful.name(project)] == names
    assert ResultCache("names", None).get(cut) and cut.stat().st_mode & 0o077 == 0


def test_a_cache_that_cannot_be_written_costs_one_warning(project, monkeypatch, caplog):
    monkeypatch.setenv("HEEDFUL_CACHE", "code/store.go/cache")
    assert len(list(heedful.name(project))) == 47 and len(heedful.search("basket", project)) > 1
    assert ["not kept" in record.message for record in caplog.records] == [True, True]


def test_two_runs_share_one_cache(project, parsed):
    command = [*COMMAND, "name", "code", "--format", "jsonl", "--quiet", "--jobs", "1"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in "ab"
    ]
    outputs = [run.communicate()[0].decode() for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert [len(output.splitlines()) for output in outputs] == [47, 47]
    assert len(list(heedful.name(project))) == 47 and not parsed


def test_what_was_long_unused_is_deleted_where_a_run_writes():
    first = ResultCache("test", None)
    old, used, new = (first.place(b"x").with_name(name) for name in ("old", "used", "new"))
    for place in (old, used):
        first.put(place, 1)
        os.utime(place, (0, 0))
    assert first.get(used) == 1
    ResultCache("test", None).put(new, 2)
    assert [first.get(place) for place in (old, used, new)] == [None, 1, 2]
