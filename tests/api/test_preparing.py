import json
import shutil
import signal
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

import heedful
from heedful import HeedfulError
from heedful.api.registry import MODEL_TYPES
from heedful.naming.task import NamingTask
from heedful.pipeline.reading import Options, read_input
from heedful.pipeline.sources import Sources
from heedful.source.preparing import corpus as prepared
from heedful.source.preparing.corpus import Prepared
from heedful.source.preparing.rows import CorpusFunction
from heedful.source.project.survey import some_alone
from heedful.source.reading.groups import ALL_GROUPS
from heedful.training import shards
from tests.conftest import SAMPLE_FILES, json_lines, read, run


@pytest.fixture(autouse=True)
def small_shards(project, monkeypatch):
    monkeypatch.setattr(shards, "BLOCK_ROWS", 4)
    monkeypatch.setattr(shards, "SHARD_ROWS", 12)


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def as_prepared(kind):
    groups = ALL_GROUPS if kind == "namer" else ()
    options = Options(groups=groups).for_type(MODEL_TYPES[kind])
    inputs = some_alone(Sources("code").in_projects(groups, context=True))
    return [CorpusFunction.of(one) for item in inputs for one in read_input(item, options)]


def stop_at(files):
    def watch(done, functions):
        if done == files:
            raise KeyboardInterrupt

    return watch


@pytest.mark.parametrize("kind", ["namer", "code2vec", "code2seq", "diffuser"])
def test_the_shards_hold_what_the_reader_gives(kind):
    heedful.prepare("code", out="out", model_type=kind, jobs=1)
    found = [one for file in Prepared(Path("out"), 0).sample() for one in file]
    assert len(found) > 40
    np.testing.assert_equal(found, as_prepared(kind))


def test_copies_are_left_out_and_bad_files_are_reported():
    shutil.copy("code/store.go", "code/zstore.go")
    Path("code/junk.py").write_bytes(bytes(range(256)))
    result = run("prepare", "code", "--out", "out", "--format", "jsonl")
    error, counts = json_lines(result.stdout)
    assert (result.exit_code, error["path"]) == (2, "code/junk.py")
    assert counts["functions"] == sum(len(read(name)) for name in SAMPLE_FILES)
    assert (counts["files"], counts["duplicates"]) == (11, len(read("store.go")))
    assert run("prepare", "code", "--out", "out", "--format", "jsonl").stdout == result.stdout


def test_an_interrupted_run_goes_on_to_the_same_bytes():
    shutil.copy("code/Basket.java", "code/zBasket.java")
    Path("code/Ajunk.py").write_bytes(bytes(range(256)))
    whole, seen = heedful.prepare("code", out="whole", jobs=1), []
    with pytest.raises(KeyboardInterrupt):
        heedful.prepare("code", out="cut", jobs=1, watch=stop_at(8))
    with pytest.raises(HeedfulError, match="only partly prepared"):
        heedful.train("name", "cut", out="model")
    assert heedful.prepare("code", out="cut", watch=lambda done, _: seen.append(done)) == whole
    assert seen[0] > 1 and contents("cut") == contents("whole")


def test_it_never_mixes_corpora_or_writes_among_other_files():
    with pytest.raises(KeyboardInterrupt):
        heedful.prepare("code", out="out", jobs=1, watch=stop_at(8))
    before = contents("out")
    with pytest.raises(HeedfulError, match="other flags"):
        heedful.prepare("code", out="out", context=False)
    Path("code/Badge.tsx").write_text("function changed() { return 1 }")
    with pytest.raises(HeedfulError, match="they have changed"):
        heedful.prepare("code", out="out")
    with pytest.raises(HeedfulError, match="neither empty"):
        heedful.prepare("code", out="code")
    with pytest.raises(HeedfulError, match=r"no functions.*gone\.py: no such file"):
        heedful.prepare("gone.py", out="new/empty")
    assert contents("out") == before and not Path("new").exists()


@pytest.fixture
def windows(monkeypatch):
    """Training streams a window of a few functions. Gives the examples of each batch."""
    heedful.prepare("code", out="corpus", jobs=1)
    monkeypatch.setattr(prepared, "WINDOW", 16)
    batches, loss = [], NamingTask.loss

    def noting(task, examples):
        batches.append((task, [task.training[index] for index in examples]))
        return loss(task, examples)

    monkeypatch.setattr(NamingTask, "loss", noting)
    return batches


def test_an_epoch_streams_each_function_once_and_never_a_held_out_one(windows):
    heedful.train("name", "corpus", out="model")
    seen = [example for _, batch in windows for example in batch]
    everything = {one.example for one in as_prepared("namer")}
    held_out = set(windows[0][0].validation)
    size = len(everything - held_out)
    assert held_out and Counter(seen) == dict.fromkeys(everything - held_out, 12)
    assert len(set(seen[:size])) == size and seen[:size] != seen[size : 2 * size]
    assert max(len(task.training) for task, _ in windows) < 0.7 * size


def test_a_streamed_run_resumes_exactly(windows):
    def watch(done, figures):
        if len({id(task) for task, _ in windows}) == 5:  # the second epoch's second window
            signal.raise_signal(signal.SIGINT)

    heedful.train("name", "corpus", out="whole", steps=18)
    windows.clear()
    with pytest.raises(KeyboardInterrupt):
        heedful.train("name", "corpus", out="cut", steps=18, watch=watch)
    with safe_open("cut/checkpoint.safetensors", "np") as file:
        progress = json.loads(file.metadata()["progress"])
    assert progress["epoch"] and progress["window"]
    heedful.train("name", "corpus", out="cut", steps=18, resume=True)
    assert contents("cut")["model.safetensors"] == contents("whole")["model.safetensors"]


def test_a_wrong_newer_or_damaged_corpus_is_refused():
    def refusal(task="name", **options):
        with pytest.raises(HeedfulError) as raised:
            heedful.train(task, "out", out="model", steps=1, **options)
        return str(raised.value)

    heedful.prepare("code", out="out", jobs=1)
    assert "prepared for namer, not code2seq" in refusal(model_type="code2seq")
    assert "`train name` takes" in refusal("describe")
    shard = Path("out/shard-00001.safetensors")
    shard.write_bytes(shard.read_bytes()[:-99] + bytes(99))
    assert refusal().startswith(f"{shard}: not a readable")
    shard.unlink()
    assert refusal().startswith(f"{shard}: not a readable")
    Path("out", shards.MANIFEST).write_text(json.dumps({"format_version": 2}))
    assert "version 2 is newer" in refusal()


@pytest.mark.parametrize(
    "damage",
    [
        lambda row: row[:-1],
        lambda row: [*row[:-1], row[-1][:-4] + "0070"],
        lambda row: [*row[:4], [list("abcdef")] * len(row[4]), *row[5:]],
    ],
    ids=["no parents", "a parent outside", "a long token"],
)
def test_a_row_that_is_no_tree_is_refused(damage):
    row = CorpusFunction.of(read("store.go", model_type="diffuser")[0]).to_row()
    assert CorpusFunction.from_row(row, "diffuser").seen.parents is not None
    with pytest.raises(ValueError, match=r"unpack|tree|token"):
        CorpusFunction.from_row(damage(row), "diffuser")


def test_the_base_preset_has_the_bundled_namers_sizes(namer):
    heedful.prepare("code", out="out", jobs=1)
    heedful.train("name", "out", out="model", steps=1, preset="base")
    assert heedful.load_model("model").network.config == namer.network.config
    with pytest.raises(HeedfulError, match="code2vec has no --preset"):
        heedful.train("name", "code", out="other", model_type="code2vec", preset="base")


def test_a_second_run_into_the_same_folder_is_refused():
    def intrude(files, functions):
        with pytest.raises(HeedfulError, match="another run is writing"):
            heedful.prepare("code/store.go", out="shared")

    heedful.prepare("code/list.c", out="shared", watch=intrude)
    heedful.prepare("code/list.c", out="alone")
    assert contents("shared") == contents("alone")
