import json
import math
import pickle
import random
import shutil

import pytest
import torch

import heedful
from heedful import HeedfulError, Namer
from heedful.api.models import BUNDLED, SOURCE_NAMER
from heedful.naming.confidence import Calibration, NameCandidate
from heedful.naming.metrics import Tally
from heedful.naming.words import split_words
from tests.conftest import SAMPLE_FILES, read
from tests.training.test_loop import Trap

EXAMPLES = [function.example for file in SAMPLE_FILES for function in read(file)]
FEATURES = [example.features for example in EXAMPLES]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("parseHTTP2Header", "parse http header"),
        ("XMLHttpRequest", "xml http request"),
        ("__get_IDs_byURL", "get ids by url"),
        ("größeÄndern", "größe ändern"),
        ("_1", ""),
    ],
)
def test_names_split_into_words(name, words):
    assert split_words(name) == tuple(words.split())


def test_scores_are_pooled_and_a_repeated_word_hits_once():
    tally = Tally()
    tally.add(("get", "get"), ("get", "user", "name"))
    tally.add(("size",), ("size",))
    scores = (tally.precision, tally.recall, tally.f1, tally.exact_match)
    assert scores == pytest.approx((200 / 3, 50, 400 / 7, 50))


def test_the_cached_beam_scores_names_as_one_uncached_pass_does(namer):
    for features, prediction in zip(FEATURES, namer.predict(FEATURES), strict=True):
        for candidate, _ in prediction.ranked:
            (total,) = namer.read([features]).log_probs([candidate.words])
            assert candidate.log_prob == pytest.approx(total, abs=1e-3)


def test_batch_mates_change_nothing(namer):
    together = namer.predict(FEATURES, attention=True)
    for features, expected in list(zip(FEATURES, together, strict=True))[::5]:
        (alone,) = namer.predict([features], attention=True)
        assert [one.words for one, _ in alone.ranked] == [one.words for one, _ in expected.ranked]
        assert alone.attention == pytest.approx(expected.attention, abs=1e-4)
        assert sum(alone.attention) == pytest.approx(1)


def test_a_function_without_a_word_still_gets_suggestions(namer):
    (function,) = read("a.js", "function f() {}", context=False)
    (prediction,) = namer.predict([function.features], top=5, attention=True)
    assert not function.features.words and len(prediction.ranked) == 5
    assert math.isfinite(namer.log_probs([(function.features, [("f",)])])[0][0])


def test_the_pointer_says_words_that_the_vocabulary_lacks(namer):
    text = "class A { int getWidth() { return width; } int f() { return zorblat; } }"
    (prediction,) = namer.predict([read("A.java", text)[1].features])
    assert "zorblat" not in namer.vocabulary.ids
    assert prediction.ranked[0][0].words == ("get", "zorblat")


def test_calibration_recovers_a_known_law():
    rng, law = random.Random(0), (-1.0, 2.0, -0.5)
    features = [(1.0, rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(5000)]
    chances = [1 / (1 + math.exp(-sum(map(float.__mul__, law, x)))) for x in features]
    names = [("right",) if rng.random() < chance else ("other",) for chance in chances]
    beams = [[NameCandidate(("right",), 0.0, x)] for x in features]
    assert Calibration((0.0, 0.0, 0.0)).refit(beams, names).weights == pytest.approx(law, abs=0.15)


def test_a_saved_folder_predicts_the_same(namer, tmp_path):
    namer.save_pretrained(tmp_path / "copy")
    assert Namer.from_pretrained(tmp_path / "copy").predict(FEATURES) == namer.predict(FEATURES)
    files = {"config.json", "model.safetensors", "vocabulary.json", "README.md"}
    assert {file.name for file in (tmp_path / "copy").iterdir()} == files


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / SOURCE_NAMER, tmp_path / "model")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", "{", "not valid JSON"),
        ("config.json", "[]", "not a JSON object"),
        ("config.json", "{}", "no format_version"),
        ("config.json", {"format_version": 99}, "version 99 is newer"),
        ("config.json", {"model_type": "oracle"}, "model type 'oracle'"),
        ("config.json", {"sayable": 7}, "do not make up a model"),
        ("vocabulary.json", '["few"]', "do not make up a model"),
        ("vocabulary.json", None, "vocabulary.json: no such file"),
        ("model.safetensors", "cut short", "not a readable safetensors"),
    ],
)
def test_a_damaged_folder_gives_a_clear_error(folder, file, content, message):
    if isinstance(content, dict):
        content = json.dumps(json.loads((folder / file).read_text()) | content)
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_text(content)
    with pytest.raises(HeedfulError, match=message):
        heedful.load_model(folder)


@pytest.mark.parametrize("file", ["model.safetensors", "pytorch_model.bin"])
def test_pickled_weights_are_refused_unopened(folder, file):
    (folder / "model.safetensors").unlink()
    (folder / file).write_bytes(pickle.dumps(Trap(folder / "marker")))
    with pytest.raises(HeedfulError, match="safetensors"):
        heedful.load_model(folder)
    assert not (folder / "marker").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(HeedfulError, match="no CUDA device"):
        heedful.load_model(device="cuda")


def test_the_bundled_model_keeps_to_its_size():
    assert sum(file.stat().st_size for file in (BUNDLED / SOURCE_NAMER).iterdir()) <= 12e6
