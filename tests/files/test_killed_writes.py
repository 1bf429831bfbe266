"""A writer is killed outright before each system call that it makes, in turn."""

import itertools
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from heedful.files.atomic import finish_writing, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs unnamed files")

WRITER = """
import itertools, os, pathlib, signal, sys
from heedful.files.atomic import replacing, write_files

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
calls = itertools.count()
def fatal(call):
    def wrapped(*arguments, **options):
        if next(calls) == int(sys.argv[1]):
            os.kill(os.getpid(), int(sys.argv[2]))
        return call(*arguments, **options)
    return wrapped
for name in ("fsync", "replace", "rmdir", "mkdir", "link"):
    setattr(os, name, fatal(getattr(os, name)))
"""


def outcomes(folder, code, how):
    """What the folder holds after each killed attempt, and last after one that ends."""
    for call in itertools.count():
        for name in "abc":
            Path(folder, name).write_text("old")
        command = [sys.executable, "-c", WRITER + code, str(call), str(int(how))]
        status = subprocess.run(command, cwd=folder, capture_output=True).returncode
        assert status in (0, -how)
        finish_writing(folder)  # as every reader of a folder does
        yield {file.name: file.is_file() and file.read_text() for file in folder.iterdir()}
        if not status:
            return


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_folder_is_all_old_or_all_new(tmp_path, how):
    code = "write_files(pathlib.Path(), dict.fromkeys('abc', b'new'))"
    found = list(outcomes(tmp_path, code, how))
    assert {tuple(files[name] for name in "abc") for files in found} == {("old",) * 3, ("new",) * 3}
    assert len(found) > 9 and sorted(found[-1]) == ["a", "b", "c"]


def test_a_file_killed_while_it_is_written_leaves_nothing(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("this file system has no unnamed files")
    code = "with replacing('a') as file: file.write(b'new')"
    writing, _, renaming, done = outcomes(tmp_path, code, signal.SIGKILL)
    assert writing == dict.fromkeys("abc", "old")
    assert (renaming["a"], done["a"]) == ("old", "new")


def test_two_writers_of_a_folder_take_turns(tmp_path, monkeypatch):
    with ThreadPoolExecutor(1) as rival:
        second = []

        def sync(_):  # the second begins when the first has written one file
            if not second:
                monkeypatch.undo()
                second.append(rival.submit(write_files, tmp_path, dict.fromkeys("ab", b"second")))
                wait(second, timeout=0.3)

        monkeypatch.setattr(os, "fsync", sync)
        write_files(tmp_path, dict.fromkeys("ab", b"first"))
        second[0].result()
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == dict.fromkeys("ab", "second")
