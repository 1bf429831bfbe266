import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from heedful import HeedfulError
from heedful.files.atomic import replacing, write_files
from heedful.files.discovery import RealPaths
from heedful.pipeline.sources import Sources
from heedful.workers.pool import in_pool
from heedful.workers.sandbox import WORKER_MEMORY
from tests.files.moods import act


def make(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def found(*paths, exclude=()):
    return [str(item.content or item.path) for item in Sources(paths, exclude).inputs()]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_ignore_files_mean_what_they_mean_to_git():
    make("a.py", "gen.py", "out/b.py", "src/gen.py", "src/out.py", "src/top.py", "top.py")
    make("src/deep/c.py", "src/deep/keep.py", "src/lib/d.py", "src/lib/out/e.py")
    Path(".gitignore").write_text("gen.py\nout/\n/top.py\nsrc/deep/*\n!keep.py\n\\\n")
    Path("src/.gitignore").write_bytes(b"\xef\xbb\xbf!gen.py\r\n")
    subprocess.run(["git", "init", "-q"], check=True)
    for top in (".", "src", "src/lib"):
        listing = ["git", "ls-files", "--others", "--exclude-standard", f"{top}/*.py"]
        expected = subprocess.run(listing, capture_output=True, text=True).stdout.split()
        assert expected and sorted(map(os.path.normpath, found(top))) == sorted(expected)
    assert found("out", "gen.py") == ["out/b.py", "gen.py"]


@pytest.mark.parametrize(
    "patterns",
    [
        "* !*/ !*.py",
        "s/** !s/b.py",
        "[[:digit:]]*.py [z-a].py",
        "**/t/ /a.py",
        "s/**/c.py",
        "s !s/b.py",
    ],
)
def test_patterns_match_as_in_git(patterns):
    make("a.py", "1.py", "s/a.py", "s/b.py", "s/t/c.py")
    Path(".gitignore").write_text(patterns.replace(" ", "\n"))
    subprocess.run(["git", "init", "-q"], check=True)
    listing = ["git", "ls-files", "--others", "--exclude-standard", "*.py"]
    expected = subprocess.run(listing, capture_output=True, text=True).stdout.split()
    assert sorted(map(os.path.normpath, found("."))) == sorted(expected)


@pytest.mark.parametrize("apart", [[], ["--separate-git-dir=.inner"]], ids=["clone", "submodule"])
def test_a_nested_repository_has_its_own_ignore_files(apart):
    make("a.py", "gen.py", "lib/gen.py", "lib/out/b.py", "lib/own.py", "lib/local.py", "out/c.py")
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "init", "-q", *apart, "lib"], check=True)
    Path(".gitignore").write_text("gen.py\nout/\n")
    Path(".git/info/exclude").write_text("local.py\n")
    Path("lib/.gitignore").write_text("own.py\n")
    listing = ["git", "ls-files", "--others", "--exclude-standard", "*.py"]
    outer, inner = (subprocess.check_output(listing, cwd=at, text=True) for at in (".", "lib"))
    inner = sorted(f"lib/{path}" for path in inner.split())
    assert len(inner) == 3 and sorted(found("lib")) == inner
    assert sorted(map(os.path.normpath, found("."))) == [*outer.split(), *inner]
    Path(".ignore").write_text("local.py\n")  # which is not git's, and knows no repositories
    assert "./lib/local.py" not in found(".")


def test_what_only_ends_like_source_is_not_read():
    make("t/a.py", "t/~$a.py")
    Path("t/.#a.py").symlink_to("ann@host.1234")
    Path("t/._a.py").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X")
    Path("t/tool~").write_text("#!/usr/bin/python\n")
    Path("t/clip.ts").write_bytes((b"G@\0\20" + b"\xff" * 184) * 4)
    Path("t/camera.MTS").write_bytes((b"\0\1\2\3G@\0\20" + b"\xff" * 184) * 4)
    Path("t/german.ts").write_text('<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS></TS>')
    Path("t/g.ts").write_text("G" * 600)
    assert found("t") == ["t/a.py", "t/g.ts"]


def test_files_come_sorted_once_and_spelled_as_typed():
    make("t/b.py", "t/a/z.py", "t/c.txt", "t/node_modules/m.py", "t/.venv/v.py", "t/skip/s.py")
    Path("t/loop").symlink_to(".")
    assert found("./t/", "t/b.py", exclude=["skip/"]) == ["./t/a/z.py", "./t/b.py"]
    assert found("t", exclude=["t/skip", "/a"]) == ["t/b.py"]


def test_an_unreadable_folder_costs_one_error(monkeypatch):
    make("t/a/x.py", "t/b/y.py")
    scandir = os.scandir

    def guarded(path):
        if path == "t/a":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    assert found("t") == ["t/a: permission denied", "t/b/y.py"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    Path("out").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing("out") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("out", "old")]


def test_no_file_of_a_folder_changes_unless_all_could_be_written():
    write_files(Path("model"), {"a": b"old"})
    Path("model/b").mkdir()
    with pytest.raises(HeedfulError, match="model/b"):
        write_files(Path("model"), {"a": b"new", "b": b"new"})
    assert Path("model/a").read_text() == "old"


def test_a_hang_a_crash_or_an_exception_costs_one_item():
    items = ["one", "hang", "two", "abort", "raise", "three"]
    with in_pool(act, items, seconds=lambda item: 0.5 if item == "hang" else 60, jobs=2) as pool:
        order, results = zip(*pool, strict=True)
    assert list(order) == items
    expected = ["ONE", "took more than", "TWO", "crashed", "ValueError: no", "THREE"]
    assert all(part in str(result) for part, result in zip(expected, results, strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
def test_a_worker_cannot_take_all_memory():
    with in_pool(bytes, [WORKER_MEMORY, 2], seconds=lambda _: 60, jobs=1) as pool:
        assert [str(result) for _, result in pool] == ["ran out of memory", str(bytes(2))]


def test_results_stream_and_leaving_early_ends_the_workers():
    def endless():
        yield "pid"
        while True:
            yield "hang"

    with in_pool(act, endless(), seconds=lambda _: 3600, jobs=1) as pool:
        _, pid = next(iter(pool))
        time.sleep(0.05)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_real_paths_equal_the_standard_librarys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "link").symlink_to("a/b")
    (tmp_path / "a/b/up").symlink_to("../gone")
    paths = ["x", "link/x", "link/../x", "link/up", "./a//b/", "link/up/y", "/", "", "a/" * 1500]
    assert list(map(RealPaths(), paths)) == list(map(os.path.realpath, paths))
