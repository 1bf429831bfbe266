"""Texts that look the same, however they were typed and saved, get the same answer."""

import json
import unicodedata

import pytest

import heedful
from heedful.text.plain import plain
from tests.conftest import json_lines, run
from tests.formats.test_formats import FIRST
from tests.text.conftest import write
from tests.text.test_imported import CHECKPOINTS, tiny

TEXT = "the café was so fine"
TWINS = [TEXT.replace(" ", space) for space in ("\xa0", "\u202f", "\u3000", "\u200b ", " \u200e")]
TWINS += [
    unicodedata.normalize("NFD", TEXT),
    "\ufeff" + TEXT,
    *(m.join(TEXT) for m in "\xad\u200d"),
]


@pytest.mark.parametrize("name", ["classifier", "lstm", "imported"])
def test_unseen_differences_change_no_label(name, tmp_path):
    tiny(tmp_path, *CHECKPOINTS[10])
    model = tmp_path if name == "imported" else FIRST / name
    spaced = [] if name == "imported" else [TEXT.replace(" ", "\xa0 \t")]
    *found, blank = heedful.classify([TEXT, *TWINS, *spaced, "\u200b"], model=model)
    assert len({(one.label, one.confidence) for one in found}) == 1 and blank.label is None


def test_joiners_stay_where_they_are_seen():
    for text in ("می\u200cخواهم", "👩\u200d🔬"):
        assert plain(text) == text


@pytest.mark.parametrize(
    ("command", "model"), [("classify", "classifier"), ("translate", "translator")]
)
def test_an_encoding_can_be_named(command, model, tmp_path):
    (path := tmp_path / "a.txt").write_bytes("да\n".encode("koi8-r"))
    result = run(command, path, "--model", FIRST / model, "--encoding=cp1251", "--format=csv")
    assert ",ДБ," in result.stdout


def test_a_piped_prompts_encoding_can_be_named():
    flags = ["--model", FIRST / "generator", "--encoding=cp1251", "--format=csv"]
    assert ",ДБ," in run("generate", "-", *flags, input="да".encode("koi8-r")).stdout


def test_training_and_evaluating_take_an_encoding(tmp_path):
    path = write(tmp_path / "a.txt", (f"{'ÄÖ'[n % 2]} text {n}" for n in range(20)))
    path.write_bytes(path.read_text().encode("cp1252"))
    heedful.train("classify", path, out=tmp_path / "out", steps=1, encoding="cp1251")
    assert json.loads((tmp_path / "out/config.json").read_text())["network"]["labels"] == ["Д", "Ц"]
    result = run(
        "evaluate", path, "--model", tmp_path / "out", "--encoding=cp1251", "--format=jsonl"
    )
    assert json_lines(result.stdout)[0]["texts"] == 20
