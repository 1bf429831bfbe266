"""What the bundled models answer, and each trainer's first losses, in float32.

Only a change that is meant to alter them may. After one, run `python -m tests.pinned.test_pinned`
and read the difference.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import pytest
from safetensors import safe_open

import heedful
from tests.conftest import SAMPLES
from tests.training import short_runs

PINS = Path(__file__).with_name("pins.json")
# tests/binary/program.c, built once, so that no figure depends on this machine's compiler.
PROGRAM = Path(__file__).with_name("program")
FILES = [SAMPLES / name for name in ("Basket.java", "settings.py", "store.go", "list.c")]
RUNS = {f"{one[0]} {one[2]}": one for one in short_runs.EACH_TASK + short_runs.OTHER_TYPES}


def names(model, paths):
    for function in heedful.name(paths, model=model, top=2):
        yield from (part for one in function.suggestions for part in (one.name, one.confidence))
        yield max((one.weight for one in function.evidence), default=0)


def descriptions(model):
    yield from (one.text for one in heedful.describe(FILES, model=model))
    yield from heedful.code_vectors(FILES, model=model).array[:, 0].tolist()


def completions(model):
    for found in heedful.surprises(FILES[:2], model=model, top=2):
        yield found.bits
        yield from (part for one in found.candidates for part in (one.code, one.confidence))


ANSWERS = {
    "source-namer": lambda model: names(model, FILES),
    "binary-namer": lambda model: names(model, PROGRAM),
    "source-describer": descriptions,
    "source-completer": completions,
}


def answers(name):
    return list(ANSWERS[name](heedful.load_model(name, device="cpu", precision="float32")))


def losses(name):
    """And the run's fingerprint. With another, no stored checkpoint could be resumed."""
    found = short_runs.learn(RUNS[name], name, stop_at=short_runs.STEPS, device="cpu")
    with safe_open(f"{name}-{RUNS[name][2]}/checkpoint.safetensors", "np") as checkpoint:
        return [*found, json.loads(checkpoint.metadata()["progress"])["fingerprint"]]


@contextlib.contextmanager
def training_data():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        short_runs.write_data()
        Path("programs").mkdir()
        for copy in "ab":
            shutil.copy(PROGRAM, f"programs/{copy}")
        yield


@pytest.fixture(scope="module")
def data():
    with training_data():
        yield


@pytest.mark.parametrize("name", ANSWERS)
def test_a_bundled_model_answers_as_it_did(name):
    assert answers(name) == pytest.approx(json.loads(PINS.read_text())[name], abs=0.011)


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_trainer_loses_what_it_did(data, name):
    assert losses(name) == pytest.approx(json.loads(PINS.read_text())[name], abs=0.005)


if __name__ == "__main__":
    with training_data():
        pins = {name: answers(name) for name in ANSWERS} | {name: losses(name) for name in RUNS}
    rounded = json.loads(json.dumps(pins), parse_float=lambda text: round(float(text), 5))
    lines = (f"  {json.dumps(name)}: {json.dumps(values)}" for name, values in rounded.items())
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
