import json
import os
import pty
import subprocess

import pytest
import sacrebleu
import torch

import heedful
from heedful.text import fitting
from heedful.text.metrics import corpus_bleu
from heedful.text.network import TextNetwork
from heedful.text.tokenizer import Tokenizer
from heedful.training.schedules import schedule_for
from tests.conftest import COMMAND, json_lines, run
from tests.text.conftest import RHYME, counting, reviews, write


@pytest.mark.parametrize("beams", [1, 4])
def test_a_translator_learns(translator, beams):
    sources, targets = counting(40, seed=1)
    said = [one.text for one in heedful.translate(sources, model=translator, beams=beams)]
    assert sum(map(str.__eq__, said, targets)) >= 32


def test_a_line_translates_alike_alone_and_in_a_batch(translator):
    model, sources = heedful.load_model(translator), counting(8, seed=2)[0]
    alone = [next(heedful.translate(source, model=model)).text for source in sources]
    assert [one.text for one in heedful.translate(sources, model=model)] == alone


def test_output_stays_in_step_with_blank_odd_and_long_lines(translator, caplog):
    lines = ["one two", "", "  ", "two\u2028</s>\x0c狐", "six " * 300, "", "four five"]
    result = run("translate", "--model", translator, "--beams", 1, input="\r\n".join(lines))
    said = result.stdout.split("\n")[:-1]
    assert (len(said), said[:3], said[-2:]) == (7, ["eins zwei", "", ""], ["", "vier fünf"])
    assert "line 5: the last 46 tokens were cut" in caplog.text


def test_unequal_files_are_refused_with_both_counts(tmp_path):
    files = write(tmp_path / "a.txt", ["x"] * 12), write(tmp_path / "b.txt", ["y"] * 11)
    result = run("train", "translate", *files, "--out", tmp_path / "out")
    assert result.exit_code == 2 and "12 lines" in result.stderr and "has 11" in result.stderr
    assert not (tmp_path / "out").exists()


def test_bleu_equals_sacrebleu():
    wanted = counting(200, seed=1)[0]
    said = [line.replace("one", "two").removesuffix(" six") for line in wanted]
    for one, other in ((said, wanted), ([line + " six" for line in said], wanted)):
        oracle = sacrebleu.corpus_bleu(one, [other], tokenize="none", smooth_method="none")
        assert corpus_bleu(one, other) == pytest.approx(oracle.score) and oracle.score > 0


def test_a_generator_learns_and_goes_on_past_its_context(generator):
    said = heedful.generate("the cat sat", model=generator, max_tokens=300)
    assert said.text == (RHYME * 7)[11:311]
    assert heedful.generate("the cat sat", model=generator, beams=3).text == said.text[:50]


def test_a_long_prompt_keeps_its_end(generator, caplog):
    said = heedful.generate(RHYME * 3 + "the cat", model=generator, max_tokens=7)
    assert (said.text, said.cut) == (" sat on", 3 * len(RHYME) + 7 - 128)
    assert "were cut" in caplog.text


def test_sampling_follows_its_seed(generator, translator):
    def draws(seed):
        settings = {"temperature": 3.0, "top_k": 20, "top_p": 0.95, "seed": seed}
        said = heedful.translate(["one two three"] * 5, model=translator, **settings)
        return heedful.generate("the", model=generator, **settings), list(said)

    assert draws(1) == draws(1)
    assert all(one != other for one, other in zip(draws(1), draws(2), strict=True))


@pytest.mark.parametrize(
    "flags",
    [["--top-p", 0], ["--temperature", "nan"], ["--beams", 2, "--top-k", 3], ["--max-tokens", -1]],
)
def test_bad_decoding_is_refused(generator, flags):
    result = run("generate", "the", "--model", generator, *flags)
    assert result.exit_code == 2 and result.stderr.startswith("error: ")


def test_a_terminal_gets_the_same_text(generator):
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "generate", "the cat", "--model", generator], stdout=theirs)
    os.close(theirs)
    shown = os.read(ours, 1000).decode().replace("\r\n", "\n")
    assert shown == run("generate", "the cat", "--model", generator).stdout


def test_streamed_pieces_are_whole_characters():
    tokenizer, text = Tokenizer.learn(["abc"], 0, sentences=False), "a狐🦊 é</s>"
    pieces = list(tokenizer.pieces([], tokenizer.encode([text])[0]))
    assert pieces == list(text)


def test_a_classifier_learns_and_keeps_blank_lines(classifier):
    moods, texts = zip(*reviews(30, seed=1), strict=True)
    result = run(
        "classify", "--model", classifier, "--format", "jsonl", input="\n".join(["", *texts])
    )
    labels = json_lines(result.stdout)
    assert [one["label"] for one in labels] == [None, *moods]
    assert all(0.5 < one["confidence"] <= 1 for one in labels[1:])


def test_an_lstm_learns_and_ignores_padding(tmp_path):
    data = write(tmp_path / "reviews.txt", map(" ".join, reviews(400)))
    (scores,) = heedful.train("classify", data, out=tmp_path / "m", model_type="lstm", steps=60)
    assert scores.figures["accuracy"] >= 90
    model = heedful.load_model(tmp_path / "m")
    texts = model.tokenizer.encode(["so dull", "the cast was very fine and so was the plot"])
    assert torch.allclose(model.logits(texts)[0], model.logits(texts[:1])[0], atol=1e-5)


def test_masked_words_are_learned_and_then_classified(tmp_path):
    pairs = {"red": "apple", "blue": "sky", "green": "frog"}
    lines = [f"{key} {word} {number}" for key, word in pairs.items() for number in range(300)]
    data, out = write(tmp_path / "lines.txt", lines), tmp_path / "words"
    heedful.train("classify", data, out=out, model_type="masked-words", steps=120)
    found = list(heedful.classify(["blue [MASK] 7", "no mask", "<mask> frog 7"], model=out))
    assert [getattr(one, "label", "error") for one in found] == ["sky", "error", None, "green"]
    labelled = write(tmp_path / "reviews.txt", map(" ".join, reviews(50)))
    heedful.train("classify", labelled, out=tmp_path / "tuned", start_from=out, steps=2)
    assert heedful.load_model(tmp_path / "tuned").model_type == "classifier"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([f"glad text {n}" for n in range(20)], "at least two classes"),
        ([f"word{n} of a sentence {n}" for n in range(20)], "not classes"),
        (["glad a", "sad b"], "10 different"),
        ([], "empty"),
    ],
)
def test_labels_that_cannot_be_learned(lines, cause, tmp_path):
    result = run("train", "classify", write(tmp_path / "a.txt", lines), "--out", tmp_path / "out")
    assert result.exit_code == 2 and cause in result.stderr


def test_the_wrong_kind_of_model_or_option_is_refused(generator, tmp_path):
    assert "not generator" in run("translate", "--model", generator, input="a").stderr
    assert "neither a model folder" in run("generate", "a", "--model", "mistyped").stderr
    refused = run("train", "describe", tmp_path, "--out", tmp_path / "out", "--preset", "base")
    assert "--preset" in refused.stderr


def test_attention_maps_are_distributions_and_hide_the_future(translator):
    (said,) = heedful.translate("one two three", model=translator, attention=True)
    maps = {one.kind: one for one in said.attention}
    assert [token.strip() for token in maps["cross"].queries] == ["<s>", *said.text.split()]
    assert maps["cross"].keys == maps["self"].keys == ("<s>", " one", " two", " three", "</s>")
    for one in maps.values():
        assert one.weights.shape[1:] == (4, len(one.queries), len(one.keys))
        assert one.weights.sum(-1) == pytest.approx(1, abs=1e-5)
    assert not torch.tensor(maps["masked"].weights).triu(1).any()


def test_text_stays_text_in_pages_terminals_and_tables(classifier):
    hostile = '=1+1 </div><script>alert("x")</script> \x1b[2J and enough other words ' + "so " * 20
    page, table = (
        run("classify", "--model", classifier, "--format", form, input=hostile).stdout
        for form in ("html", "csv")
    )
    assert "<script" not in page and "&lt;script" in page and "\x1b" not in page + table
    assert page.count("<div") == page.count("</div>") and page.count("data:image/png") == 2 * 5
    assert "\"'=1+1" in table


def test_nearest_words_share_a_meaning(classifier):
    nearest = [one.name for one in heedful.analogy("lovely", model=classifier, top=2)]
    assert set(nearest) == {"fine", "great"}


def test_the_base_preset_is_the_published_model():
    with torch.device("meta"):
        network = TextNetwork(fitting.BASE.network)
    attention, feed_forward, norm = 4 * 512**2, 2 * 512 * 2048 + 2048 + 512, 2 * 512
    layers = 6 * (3 * attention + 2 * feed_forward + 5 * norm)
    assert sum(weight.numel() for weight in network.parameters()) == layers + 37_000 * 512
    schedule = schedule_for(1e8, fitting.settings_for(fitting.BASE, 1e8))
    for step in (1, 4000, 50_000):
        published = 512**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert schedule.rate(step, 0.5) == pytest.approx(published)


def test_the_base_preset_trains(tmp_path):
    sides = [[f"{line} {n}" for n, line in enumerate(side)] for side in counting(10)]
    files = [write(tmp_path / name, side) for name, side in zip("ab", sides, strict=True)]
    heedful.train("translate", files, out=tmp_path / "m", preset="base", steps=2)
    log = json_lines((tmp_path / "m/log.jsonl").read_text())
    assert (
        log[-1]["averaged"] == 2
        and max(line["score"] for line in log[1:] if "score" in line) > log[0]["score"]
    )


def test_checkpoints_are_averaged(tmp_path):
    data = write(tmp_path / "reviews.txt", map(" ".join, reviews(60)))
    heedful.train("classify", data, out=tmp_path / "out", steps=18, average=3)
    last = json.loads((tmp_path / "out/log.jsonl").read_text().splitlines()[-1])
    assert last["averaged"] == 3
