"""Every kind of write, on a disk that fills midway. A limit on a file's size stands in for it."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import run

resource = pytest.importorskip("resource")
MODELS = Path(__file__).parents[1] / "formats/1"


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def everything():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "name code/store.go --output old.html",
        "name code/store.go --check --baseline old.json --update-baseline",
        "name program --write-symbols old.elf",
        "vectors code/store.go --output old.npy",
        "prepare code --out corpus",
        "train name code --out model --overwrite --steps 1",
    ],
)
def test_the_old_output_stays_whole_and_one_line_says_why(project, build, command):  # noqa: F811
    shutil.copy(build().stripped, "program")
    shutil.copytree(MODELS / "namer", "model")
    shutil.copy(MODELS / "baseline.json", "old.json")
    for ending in ("html", "elf", "npy", "labels.txt"):
        Path(f"old.{ending}").write_text("old")
    before = everything()
    with room_for(20):
        result = run(*command.split(), "--jobs", 1, "--quiet")
    assert result.exit_code == 2 and everything() == before
    assert result.stderr.count("\n") == 1 and "cannot write: file too large" in result.stderr


def test_the_cache_and_the_index_only_warn(project, cache, caplog):
    with room_for(20):
        results = [run(*command.split(), "code/store.go") for command in ("name", "search store")]
    assert all(result.exit_code == 0 and "NewStore" in result.stdout for result in results)
    assert ["file too large" in record.message for record in caplog.records] == [True, True]
    assert not [file for file in cache.rglob("*") if file.is_file()]
