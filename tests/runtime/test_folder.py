"""A damaged model folder is refused when it is loaded, by name and before it takes memory."""

import json
import math
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
import torch
from safetensors.torch import load, save

import heedful
from heedful.runtime import folder as folders
from heedful.runtime.declared import check_declared

STORED = Path(__file__).parents[1] / "formats/1"


def changed(tmp_path, model, file, keys, value):
    folder = shutil.copytree(STORED / model, tmp_path / model)
    parent = fields = json.loads((folder / file).read_text())
    *way, last = (int(key) if key.isdigit() else key for key in keys.split("."))
    for key in way:
        parent = parent[key]
    parent[last] = value
    (folder / file).write_text(json.dumps(fields))
    return folder


def with_weights(tmp_path, model, change):
    file = shutil.copytree(STORED / model, tmp_path / model) / "model.safetensors"
    file.write_bytes(save({name: change(one) for name, one in load(file.read_bytes()).items()}))
    return file.parent


@pytest.mark.parametrize(
    ("model", "keys", "value", "message"),
    [
        ("namer", "transformer.hidden", 10**12, "larger model"),
        ("namer", "transformer.encoder_layers", 10**4, "larger model"),
        ("generator", "network.vocabulary", 10**12, "larger model"),
        ("graph", "members", 10**3, "larger model"),
        ("namer", "format_version", True, "format_version"),
        ("namer", "transformer.epsilon", -1.0, "epsilon"),
        ("namer", "transformer.dropout", False, "dropout"),
        ("generator", "network.context", 0, "context"),
        ("generator", "network.context", 8.5, "context"),
        ("translator", "network.core.rotary", [1.0], "rotary"),
        ("graph", "goal.targets.0.scale", "8", "scale"),
        ("graph", "goal.targets.0.classes", ["x"], "one class"),
        ("binary-namer", "recognition", [1.0], "recognition"),
        ("binary-namer", "recognition.0", math.nan, "recognition"),
    ],
)
def test_a_config_that_cannot_work_is_refused(model, keys, value, message, tmp_path):
    with pytest.raises(heedful.HeedfulError, match=message) as caught:
        heedful.load_model(changed(tmp_path, model, "config.json", keys, value))
    assert caught.value.path.startswith(str(tmp_path))


@pytest.mark.parametrize(
    ("model", "keys", "value", "message"),
    [
        ("generator", "marks.ends", -1, "ends"),
        ("translator", "marks.ends", [], "no end token"),
        ("graph", "descriptors.numbers.0.0", 10**4, "coding"),
        ("graph", "descriptors.numbers.0", [0, 1.0], "unpack"),
        ("graph", "descriptors.numbers.0.1", "8", "numbers"),
    ],
)
def test_a_vocabulary_that_cannot_work_is_refused(model, keys, value, message, tmp_path):
    with pytest.raises(heedful.HeedfulError, match=message):
        heedful.load_model(changed(tmp_path, model, "vocabulary.json", keys, value))


def test_a_translator_that_overflows_says_so(tmp_path):
    folder = changed(tmp_path, "translator", "config.json", "network.core.rotary.0", 1e300)
    with pytest.raises(heedful.HeedfulError, match="overflow"):
        list(heedful.translate("one two", model=folder))


def test_a_vocabulary_that_is_not_json_is_named(tmp_path):
    folder = shutil.copytree(STORED / "namer", tmp_path / "namer")
    (folder / "vocabulary.json").write_text('["a",]')
    with pytest.raises(heedful.HeedfulError, match=r"vocabulary\.json: not valid JSON"):
        heedful.load_model(folder)


def test_the_guard_on_sizes_ends_with_the_loading():
    heedful.load_model(STORED / "code2vec")
    assert torch.empty(1 << 24).numel() == 1 << 24


def test_weights_with_nan_are_refused(tmp_path):
    with pytest.raises(heedful.HeedfulError, match=r"model\.safetensors: the weight .* NaN"):
        heedful.load_model(with_weights(tmp_path, "translator", lambda one: one * math.nan))


def test_bfloat16_is_named_where_numpy_reads(tmp_path):
    folder = with_weights(
        tmp_path, "describer", lambda one: one.bfloat16() if one.is_floating_point() else one
    )
    with pytest.raises(heedful.HeedfulError, match="bfloat16"):
        heedful.load_model(folder)


@dataclass
class Inner:
    pairs: list[tuple[int, float]]


@dataclass
class Outer:
    inner: dict[str, Inner]
    size: int | None = None
    kind: Literal["a", "b"] = "a"
    words: tuple[str, ...] = ()


@pytest.mark.parametrize(
    "change",
    [
        *({"size": size} for size in (2.0, True, "2", 10**30)),
        *({"inner": {"x": Inner([pair])}} for pair in ([1], [1, "2"], [1, math.inf])),
        *({"kind": "c"}, {"words": "ab"}, {"words": ["a", 1]}, {"inner": []}),
    ],
)
def test_fields_are_held_to_their_annotations(change):
    sound = Outer({"x": Inner([[1, 2], [1, 0.5]])}, 2**64 - 1, words=["a"])  # as JSON gives them
    check_declared(sound)
    with pytest.raises(ValueError, match="cannot be"):
        check_declared(replace(sound, **change))


@pytest.mark.parametrize("before", ["read_weights", "read_text"])
def test_a_model_replaced_while_it_loads_is_not_mixed(tmp_path, monkeypatch, before):
    def save(run):
        weights, texts = {"run": np.array(run)}, {folders.VOCABULARY: str(run)}
        folders.save(tmp_path, folders.Stored({"run": run}, weights, texts))

    def replace_and_read(path, *arguments):
        if path.name != folders.CONFIG:
            monkeypatch.undo()
            save(2)
        return read(path, *arguments)

    save(1)
    read = getattr(folders, before)
    monkeypatch.setattr(folders, before, replace_and_read)
    with folders.loading(tmp_path) as (config, weights, texts):
        assert (config["run"], weights["run"].item(), texts[folders.VOCABULARY]) == (2, 2, "2")
