import itertools
import json
import logging
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import heedful
from heedful import HeedfulError
from heedful.workers.executor import executor_for
from tests.api.test_project import reading_all
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import run
from tests.files.moods import act
from tests.source.projects import PROJECTS
from tests.source.test_project import write

distributed = pytest.importorskip("distributed", reason="needs the extra `cluster`")
ROOT = Path(__file__).parents[2]


@contextmanager
def dask(folder, *arguments):
    """In a folder of its own, so that a worker cannot find the test's files by their paths."""
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    settings = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, cwd=folder, env=settings, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's address, and a way to start more workers. One is already there."""
    folder = tmp_path_factory.mktemp("dask")
    with (
        dask(folder, "scheduler", "--port", "0", "--scheduler-file", "about.json"),
        distributed.Client(scheduler_file=str(folder / "about.json"), timeout=120) as client,
    ):
        address = json.loads((folder / "about.json").read_text())["address"]

        @contextmanager
        def worker(*flags):
            wanted = len(client.nthreads()) + 1
            with dask(folder, "worker", address, "--nthreads", "1", *flags) as process:
                client.wait_for_workers(wanted, timeout=120)
                yield process

        with worker():  # under a nanny, as it is by default
            yield address, worker, client


def test_a_worker_killed_midway_loses_and_doubles_nothing(cluster, project, monkeypatch):
    address, worker, client = cluster
    monkeypatch.setattr("heedful.workers.reading._CHUNK", 12)
    for copy, file in itertools.product(range(8), sorted(project.iterdir())):
        file.with_stem(f"{file.stem}{copy}").write_bytes(file.read_bytes())
    with worker("--no-nanny", "--name", "doomed") as doomed:
        records = heedful.name(project, scheduler=address, cache=False)
        found = list(itertools.islice(records, 40))
        while not (client.has_what().get(where(client, "doomed"))):
            found.append(next(records))
        doomed.kill()  # it holds results that have not been fetched
        found += records
    assert len(found) > 400 and found == list(heedful.name(project, cache=False))


def where(client, name):
    workers = client.scheduler_info()["workers"]
    return next(address for address in workers if workers[address]["name"] == name)


def test_commands_print_what_they_print_alone(cluster, project, build, monkeypatch):  # noqa: F811
    Path("code/junk.py").write_bytes(bytes(range(256)))
    Path("program").write_bytes(build().stripped.read_bytes())
    Path("mine").symlink_to(ROOT / "tests/formats/1/namer")
    for number, command in enumerate(
        [
            "name code program gone.py",
            "name code --model mine --top 2",
            "name code --check",
            "search basket code",
            "similar code/store.go:9 code",
        ]
    ):
        results = []
        for flags in ([], ["--scheduler", cluster[0]]):
            monkeypatch.setenv("HEEDFUL_CACHE", f"cache{number}{len(flags)}")
            results.append(run(*command.split(), "--format", "jsonl", *flags))
        assert results[0].output == results[1].output and '"type": "error"' in results[1].stdout


def test_prepare_writes_the_same_bytes(cluster, project):
    heedful.prepare(project, out="here")
    heedful.prepare(project, out="there", scheduler=cluster[0])
    here, there = ([f.read_bytes() for f in sorted(Path(o).iterdir())] for o in ("here", "there"))
    assert len(here) == 2 and here == there


def test_a_hang_or_a_crash_costs_one_item_there_too(cluster):
    items = ["one", "hang", "abort", "two"]
    with (
        executor_for(None, cluster[0]) as executor,
        executor.read(act, items, lambda item: 0.5 if item == "hang" else 60) as results,
    ):
        found = [str(result) for _, result in results]
    expected = ["ONE", "took more than", "crashed", "TWO"]
    assert all(part in result for part, result in zip(expected, found, strict=True))


def test_a_worker_with_other_code_is_refused(cluster, project, monkeypatch):
    monkeypatch.setattr("heedful.workers.cluster.release_digest", lambda: "another")
    with pytest.raises(HeedfulError, match="another version of heedful"):
        list(heedful.name(project, scheduler=cluster[0]))


def test_a_scheduler_that_does_not_answer_is_one_line(project, monkeypatch):
    monkeypatch.setattr("heedful.workers.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = run("name", project, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert result.exit_code == 2 and result.stderr.count("\n") == 1
    assert "no Dask scheduler answers" in result.stderr


def test_a_lost_scheduler_is_one_error_without_dasks_traceback(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    about = tmp_path / "about.json"
    with dask(tmp_path, "scheduler", "--port", "0", "--scheduler-file", about) as scheduler:
        distributed.Client(scheduler_file=str(about), timeout=120).close()
        with (
            pytest.raises(HeedfulError, match="lost the connection"),
            executor_for(None, json.loads(about.read_text())["address"]) as executor,
        ):
            threading.Timer(0.3, scheduler.kill).start()
            list(executor.run(str, range(3)))
    assert not [record for record in caplog.records if record.exc_info]


def test_the_project_reaches_the_workers(cluster, tmp_path):
    write(tmp_path / "app", PROJECTS["java"])
    model = reading_all(tmp_path / "model")
    there = list(heedful.name(tmp_path / "app", model=model, scheduler=cluster[0], cache=False))
    assert there == list(heedful.name(tmp_path / "app", model=model, cache=False))
    assert any("another file" in word.source for one in there for word in one.evidence)
