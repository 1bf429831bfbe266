import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file

import heedful
from heedful.training.process_group import ProcessGroup
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import json_lines
from tests.training import short_runs
from tests.training.short_runs import EACH_TASK, OTHER_TYPES, STEPS


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as under torchrun; the order of a sum depends on it
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("short_runs"))
        short_runs.write_data()
        yield
    torch.set_num_threads(threads)


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", short_runs.__name__]
    settings = {"PYTHONPATH": str(Path(__file__).parents[2]), "OMP_NUM_THREADS": "1"}
    settings["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
    options = {"env": os.environ | settings, "capture_output": True, "text": True, "timeout": 600}
    return subprocess.run([*launcher, *arguments], **options)


@pytest.fixture(scope="module")
def begun(workplace):
    killed = torchrun("begin")
    assert "SIGKILL" in killed.stderr, killed.stderr


@pytest.fixture(scope="module")
def resumed(begun):
    shutil.copytree("two-namer", "finished")
    command = f"train name code --out finished --steps {STEPS + 1} --resume --format jsonl"
    result = torchrun(*command.split(), "--device", "cpu")
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("case", EACH_TASK, ids=lambda case: case[2])
def test_two_processes_reach_the_weights_of_one_with_the_same_total_batch(begun, case):
    short_runs.learn(case, "one", stop_at=STEPS, accumulate=2, device="cpu")
    one, two = (load_file(f"{out}-{case[2]}/checkpoint.safetensors") for out in ("one", "two"))
    # BatchNorm's running figures are of the first process's batches alone.
    names = [n for n in one if n[:6] == "model/" and "running_" not in n and "num_batches" not in n]
    assert names and {n for n in one if "optimizer" in n} == {n for n in two if "optimizer" in n}
    torch.testing.assert_close({n: two[n] for n in names}, {n: one[n] for n in names})


def test_a_run_whose_second_process_was_killed_resumes_to_the_same_weights(resumed):
    short_runs.train_toy("toy-one", ProcessGroup())
    for rank in (0, 1):
        with safe_open(f"toy-two-{rank}", "pt") as file:
            assert file.metadata()["from"] in ("8", "9")
        found, wanted = load_file(f"toy-two-{rank}"), load_file("toy-one-0")
        # A key's bias has no true gradient, so Adam follows the rounding of the sum.
        names = [name for name in wanted if "key.bias" not in name]
        torch.testing.assert_close(
            *([w[n] for n in names] for w in (found, wanted)), atol=1e-3, rtol=0
        )


def test_only_the_first_process_prints_and_writes(resumed):
    assert [line["language"] for line in json_lines(resumed.stdout)] == ["python", "all"]
    assert resumed.stderr.count("saved the model") == resumed.stderr.count("too few func") == 1
    assert "FutureWarning" not in resumed.stderr
    assert len(list(heedful.name("code/m0.py", model="finished"))) == 1


@pytest.mark.parametrize("case", EACH_TASK + OTHER_TYPES, ids=lambda one: f"{one[0]}-{one[2]}")
def test_bfloat16_follows_float32_closely(workplace, case, request):
    """The code that a GPU runs, on whichever device there is."""
    if case[1] == "programs":
        Path("programs").mkdir(exist_ok=True)
        for copy in "ab":
            shutil.copy(request.getfixturevalue("build")().original, f"programs/{copy}")
    exact, rounded = (
        short_runs.learn(case, precision + case[0], stop_at=STEPS, precision=precision)
        for precision in ("float32", "bfloat16")
    )
    assert exact != rounded and rounded[:2] == pytest.approx(exact[:2], rel=0.05)


def test_the_diffuser_trains_where_autocast_takes_logarithms_in_float32(workplace, monkeypatch):
    """As CUDA's does, and the CPU's does not."""
    monkeypatch.setattr(torch.Tensor, "log", lambda tensor: torch.log(tensor.float()))
    case = ("graph", "graphs.jsonl", "diffuser")
    assert short_runs.learn(case, "autocast", stop_at=STEPS, precision="bfloat16")[0] > 0
