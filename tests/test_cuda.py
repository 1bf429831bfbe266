"""Every type of model trains and answers on a GPU as it does on the processor."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from pathlib import Path

import numpy as np
import pytest
import torch

import heedful
from heedful.api.registry import MODEL_TYPES
from tests.pinned.test_pinned import ANSWERS, PINS, PROGRAM, RUNS, training_data
from tests.training import short_runs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

GPU = "cuda"
LINE = "a word3 is one of the"


@pytest.fixture(scope="module", autouse=True)
def data():
    with training_data():
        yield


def answers(case, model, device):
    """What the model's own commands give, its audit and its scores."""
    (task, data, kind), options = case, {"model": model, "device": device}
    subject = {"programs": PROGRAM, "graphs.jsonl": data}.get(data, "code/m0.py")
    if task == "name":
        yield from heedful.name(subject, jobs=1, **options)
    elif task == "describe":
        yield from heedful.describe(subject, jobs=1, **options)
        yield heedful.code_vectors(subject, jobs=1, **options).array
    elif task == "complete":
        subject = Path("hole.py")
        subject.write_text("def add_drum(shelf):\n    return shelf.pop(drum, __HOLE__)\n")
        yield from heedful.complete(subject, top=1, **options)
        yield from heedful.surprises("code/m0.py", top=1, **options)
    elif task == "graph":
        yield from heedful.predict_graphs(data, jobs=1, **options)
        yield from heedful.explain_graphs(data, only=[0], jobs=1, **options)
        yield from heedful.bottlenecks(data, only=[0], jobs=1, **options)
    elif task == "generate":
        yield heedful.generate(subject := LINE, attention=True, max_tokens=5, **options)
        yield heedful.generate(subject, temperature=1.0, max_tokens=5, **options)
    else:
        subject = f"{LINE} [MASK]" if kind == "masked-words" else LINE
        yield from getattr(heedful, task)(subject, attention=kind != "lstm", **options)
    has_heads = kind in ("transformer", "gps") if task == "graph" else MODEL_TYPES[kind].subject
    if has_heads:
        yield len(list(heedful.audit(subject, **options)))
    yield from heedful.evaluate(
        data.split() if data != "prepared" else "code/m0.py", jobs=1, **options
    )


def leaves(value):
    """All that is in some records, but for timings."""
    assert not isinstance(value, heedful.Error)
    if is_dataclass(value):
        value = asdict(value)
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    if isinstance(value, Mapping):
        value = [part for key, part in value.items() if "second" not in str(key)]
    if isinstance(value, list | tuple):
        return [leaf for part in value for leaf in leaves(part)]
    return [value]


@pytest.mark.parametrize("name", ANSWERS)
def test_a_bundled_model_answers_as_on_the_processor(name):
    found = list(ANSWERS[name](heedful.load_model(name, device=GPU)))
    assert found == pytest.approx(json.loads(PINS.read_text())[name], abs=0.011)


@pytest.mark.parametrize("name", RUNS)
def test_a_model_trains_resumes_and_answers_as_on_the_processor(name):
    case, model = RUNS[name], f"{name}-{RUNS[name][2]}"
    losses = short_runs.learn(case, name, stop_at=short_runs.STEPS, device=GPU)
    # Dropout draws other numbers there, and the products are in bfloat16.
    assert losses[0] == pytest.approx(json.loads(PINS.read_text())[name][0], rel=0.3)
    (last,) = short_runs.learn(case, name, resume=True, device=GPU)
    assert math.isfinite(last)

    there, here = (leaves(list(answers(case, model, device))) for device in (GPU, "cpu"))
    assert there == pytest.approx(here, abs=0.011, nan_ok=True)
