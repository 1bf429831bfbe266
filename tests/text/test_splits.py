"""Nothing that a text model is scored on was trained on."""

import random
import textwrap

import pytest

import heedful
from heedful.text.corpus import Line
from heedful.text.splits import hold_back_ends, split_texts, without_repeats
from heedful.training.splits import stratified
from tests.text.conftest import RHYME, counting, reviews, write


def test_test_rows_change_no_weight_and_evaluate_agrees(tmp_path):
    rows = [f"{text} {n},{mood}" for n, (mood, text) in enumerate(reviews(80))]
    training = ["text,label,Dataset", *(f"{row},Train" for row in rows[:60])]
    test = [f"{row},Test" for row in [*rows[60:], "zebra zebra zebra,unheard"]]
    copies = [f"{row.upper()},Train" for row in rows[60:65]]
    with_test = write(tmp_path / "a.csv", training + copies + test)
    without = write(tmp_path / "b.csv", ["text,label", *rows[:60]])
    _, scores = heedful.train("classify", with_test, out=tmp_path / "a", steps=3)
    heedful.train("classify", without, out=tmp_path / "b", steps=3)
    for name in ("model.safetensors", "vocabulary.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert scores.setting == {"split": "test"} and scores.figures["texts"] == 21
    trained, tested = heedful.evaluate(with_test, model=tmp_path / "a")
    assert tested == scores and trained.setting == {"split": "train"}


@pytest.mark.parametrize("task", ["translate", "generate"])
def test_a_test_file_is_only_scored(task, tmp_path):
    sides = counting(40) if task == "translate" else counting(40)[:1]
    files = [write(tmp_path / f"train.{n}", side) for n, side in enumerate(sides)]
    files += [write(tmp_path / f"test.{n}", ["zebra zebra"] * 5) for n in range(len(sides))]
    *_, scores = heedful.train(task, files, out=tmp_path / "out", steps=1)
    assert "zebra" not in (tmp_path / "out/vocabulary.json").read_text()
    assert scores == list(heedful.evaluate(files, model=tmp_path / "out"))[-1]


@pytest.mark.parametrize(
    "marks", [[None], ["train"] * 9 + ["test"], ["train", "validation", "test"]]
)
def test_no_text_is_in_two_splits(marks):
    rng, forms = random.Random(0), ["café {}", "Cafe\u0301\xa0{}.", " CAFÉ  {}\u200b"]
    numbers = rng.choices(range(200), k=400)
    items = [
        (n, Line("", 0, rng.choice(forms).format(n), None, rng.choice(marks))) for n in numbers
    ]
    parts = split_texts(items, [line for _, line in items], lambda texts: stratified(texts, 0, 500))
    train, validation, test = ({n for n, _ in part} for part in parts.values())
    assert train and validation and len(train) + len(validation) + len(test) == len(set(numbers))
    assert parts["test"] == [item for item in items if item[1].split == "test"]


def prose(lines, seed):
    rng = random.Random(seed)
    words = (" ".join(f"w{rng.randrange(10**9)}" for _ in range(7)) for _ in range(lines))
    return "".join(f"ROMEO:\n{line}.\n\n" for line in words)


BOOK, LICENCE = prose(200, 0), prose(30, 1)


@pytest.mark.parametrize(
    "texts",
    [
        [BOOK],
        [BOOK * 20],
        [BOOK.replace("\n", " ") * 3],
        [BOOK + LICENCE, prose(200, 2) + LICENCE, prose(200, 3) + LICENCE],
        [BOOK, BOOK + prose(200, 2)],
        [BOOK, textwrap.fill(BOOK + prose(200, 2), 60)],
        ["\n".join(BOOK.split()) * 2],
    ],
    ids=["once", "repeated", "one line", "licences", "editions", "rewrapped", "a list"],
)
def test_held_back_text_is_new_and_about_a_tenth(texts):
    def words(some):
        return {word for text in some for word in text.split() if word.startswith("w")}

    training, held_out = hold_back_ends(texts, 0.1)
    held = words(without_repeats(held_out, training))
    assert not held & words(training)
    assert 0.04 < len(held) / len(words(texts)) < 0.12
    assert len(words(training)) > 0.85 * len(words(texts))


def test_text_without_repeats_is_only_cut_in_two():
    (training,), (held_out,) = hold_back_ends([BOOK], 0.1)
    assert training + held_out == BOOK and without_repeats([held_out], [training]) == [held_out]


def test_a_text_that_only_repeats_gets_no_figures(tmp_path):
    data = write(tmp_path / "a.txt", [RHYME] * 50)
    (scores,) = heedful.train("generate", data, out=tmp_path / "out", steps=1)
    assert scores.figures == {"tokens": 0, "loss": None, "perplexity": None}
