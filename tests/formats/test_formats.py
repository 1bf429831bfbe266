"""What a release stored must open in every later one. Add fixtures here; never rewrite them."""

import json
import shutil
from pathlib import Path

import pytest

import heedful
from heedful.api.models import load_lexicon
from heedful.source.finding.ranking import ranked
from heedful.source.finding.store import load_index
from heedful.source.preparing.corpus import Prepared
from heedful.training.loop import Run
from tests.binary.conftest import build  # noqa: F401 (a fixture)
from tests.conftest import SAMPLES, names
from tests.formats import runs
from tests.training import toy

FIRST = Path(__file__).parent / "1"
LATER = ["translator", "generator", "classifier", "lstm", "masked-words", "graph", "diffuser"]


def test_a_namer_still_says_what_it_said():
    best = [f.suggestions[0] for f in heedful.name(SAMPLES, model=FIRST / "namer", top=1)]
    said, confidences = zip(*json.loads((FIRST / "expected.json").read_text()), strict=True)
    assert tuple(one.name for one in best) == said
    assert [one.confidence for one in best] == pytest.approx(confidences, abs=0.002)


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_memory_still_recognises_its_program(build, version):  # noqa: F811
    model = FIRST.parent / version / "binary-namer"
    found = {f.address: f for f in heedful.name(build().stripped, model=model)}
    for name in ("open_settings", "dispatch"):
        assert found[build().functions[name]].suggestions[0].name == name


def test_a_nero_still_names(build):  # noqa: F811
    functions = list(heedful.name(build().stripped, model=FIRST / "nero"))
    assert functions and all(len(function.suggestions) == 3 for function in functions)


@pytest.mark.parametrize("model", ["code2vec", "code2seq", "describer", "completer", "slm"])
def test_a_later_kind_of_model_still_says_what_it_said(model):
    assert sayings(FIRST / model) == json.loads((FIRST / "sayings.json").read_text())[model]


def sayings(model):
    if model.name == "describer":
        return [one.text for one in heedful.describe(SAMPLES / "store.go", model=model)]
    if model.name.startswith("code2"):
        return [f.suggestions[0].name for f in heedful.name(SAMPLES / "store.go", model=model)]
    (found,) = heedful.complete(SAMPLES / "Basket.java", at=(37, 39), top=2, model=model)
    return [candidate.code for candidate in found.candidates]


@pytest.mark.parametrize("model", LATER)
def test_a_model_of_text_or_graphs_still_answers_as_it_did(model):
    wanted = json.loads((FIRST / "answers.json").read_text())[model]
    assert answers(FIRST / model) == pytest.approx(wanted, abs=0.002)


def answers(model):
    if model.name == "translator":
        return [one.text for one in heedful.translate(["one two", "six"], model=model)]
    if model.name == "generator":
        return [heedful.generate("the cat", model=model, max_tokens=8).text]
    if model.name == "graph":
        (found,) = heedful.predict_graphs({"smiles": "CC(N)OCC(O)"}, model=model)
        return [found.value, found.uncertainty]
    if model.name == "diffuser":
        return [f.suggestions[0].name for f in heedful.name(SAMPLES / "store.go", model=model)]
    (found,) = heedful.classify("a fine [MASK] two", model=model)
    return [found.label, found.confidence]


@pytest.mark.parametrize("version", ["1", "2"])
def test_an_index_still_opens_whole(version):
    index, entries = load_index(FIRST.parent / version / "index.safetensors")
    scores = ranked(index, load_lexicon(FIRST / "describer"), "counting keys").scores
    assert list(entries) == ["/code/store.go"] and index.label(scores.argmax())[2] == "countKeys"


def test_a_checkpoint_still_resumes(tmp_path):
    shutil.copy(FIRST / "checkpoint.safetensors", tmp_path)
    run = Run(toy.Toy(), toy.SCHEDULE, tmp_path, resume=True)
    assert run.progress.step == 3 and run.train().step == 20


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize("run", runs.RUNS)
def test_a_run_goes_on_as_its_version_would_have_however_often_it_stops(
    version, run, tmp_path, monkeypatch
):
    stored = FIRST.parent / version / "runs"
    monkeypatch.chdir(tmp_path)
    runs.write_data()
    Path("out").mkdir()
    shutil.copy(stored / f"{run}.safetensors", "out/checkpoint.safetensors")
    losses = runs.train(run, stop_at=3) + runs.train(run, stop_at=None)
    assert losses == pytest.approx(json.loads((stored / "losses.json").read_text())[run], abs=0.005)
    assert heedful.load_model("out").model_type == run


def test_a_run_on_code_resumes_on_the_files_that_it_began_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs.write_code()
    Path("out").mkdir()
    shutil.copy(FIRST / "runs/namer.safetensors", "out/checkpoint.safetensors")
    wanted = json.loads((FIRST / "runs/losses.json").read_text())["namer"]
    Path("code/more.py").write_text("def get_more(row):\n    return row.more\n")
    with pytest.raises(heedful.HeedfulError, match="finish it with that one"):
        runs.train("namer", stop_at=None)
    Path("code/more.py").unlink()
    assert runs.train("namer", stop_at=None) == pytest.approx(wanted, abs=0.005)


def test_a_run_that_adapts_to_programs_resumes_on_what_is_now_read(build, tmp_path):  # noqa: F811
    shutil.copy(FIRST / "runs/binary-namer.safetensors", tmp_path / "checkpoint.safetensors")
    programs, steps = [build(f"-O{level}").original for level in range(3)], []
    options = {"out": tmp_path, "start_from": FIRST / "binary-namer", "steps": 6, "resume": True}
    with pytest.raises(heedful.HeedfulError, match="other data, seed or model"):
        heedful.train("name", programs, seed=1, **options)
    with pytest.raises(heedful.HeedfulError, match="another model"):
        heedful.train("name", programs, **options | {"start_from": "binary-namer"})
    heedful.train("name", programs, watch=lambda _, now: steps.append(now["step"]), **options)
    assert steps == [3, 4, 5, 6]


def test_a_baseline_still_knows_its_findings():
    baseline = heedful.Baseline(FIRST / "baseline.json")
    known = [f.name for f in heedful.name(SAMPLES, model=FIRST / "namer") if f in baseline]
    assert known == ["formatPrice", "getOwner"]


@pytest.mark.parametrize("kind", ["namer", "diffuser"])
def test_a_prepared_corpus_still_trains_and_holds_its_functions(kind, tmp_path):
    (*_, scores) = heedful.train("name", FIRST / f"prepared-{kind}", out=tmp_path, steps=1)
    files = Prepared(FIRST / f"prepared-{kind}", 0).sample()
    assert scores.figures["functions"] and heedful.load_model(tmp_path).model_type == kind
    assert [one.name for one in files[0]] == names("store.go") and len(files) == 3
