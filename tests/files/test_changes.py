import os
import time
from pathlib import Path

from heedful.files.changes import version_of, with_running_digests
from heedful.files.inputs import Input


def content_of(item):
    return Path(item.path).read_bytes()


def test_only_content_and_encoding_change_a_digest(tmp_path):
    (file := tmp_path / "a.py").write_text("one")
    item, before = Input(str(file)), file.stat()
    first = version_of(item, content_of)
    file.touch()
    assert version_of(item, content_of, first).digest == first.digest
    assert version_of(item._replace(encoding="cp1252"), content_of, first).digest != first.digest
    file.write_text("two")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert version_of(item, content_of, first).digest != first.digest


def test_a_file_that_has_settled_is_read_only_if_its_times_change(tmp_path, monkeypatch):
    (file := tmp_path / "a.py").write_text("one")
    monkeypatch.setattr(time, "time_ns", lambda: file.stat().st_ctime_ns + 10**10)
    first = version_of(item := Input(str(file)), content_of)
    assert version_of(item, lambda _: b"unread", first) == first
    os.utime(file, ns=(0, 0))
    assert version_of(item, lambda _: b"read", first).digest != first.digest


def test_running_digests_are_those_that_format_1_corpora_store():
    listed = with_running_digests([Input("/dev/null/a.py"), Input("/dev/null/é.py")])
    assert [digest for _, digest in listed] == ["3908e2e39d0fcc48", "f91608a006235f46"]
