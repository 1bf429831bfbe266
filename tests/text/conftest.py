import random

import pytest

import heedful

NUMBERS = dict(
    zip(
        ["one", "two", "three", "four", "five", "six"],
        ["eins", "zwei", "drei", "vier", "fünf", "sechs"],
        strict=True,
    )
)
MOODS = {"glad": ["fine", "lovely", "great"], "sad": ["awful", "dull", "poor"]}
FILLERS = ["the", "film", "was", "plot", "very", "and", "so", "a", "cast", "quite"]
RHYME = "the cat sat on the mat, and the dog lay on the log.\n"


def counting(count, seed=0):
    rng = random.Random(seed)
    lines = [rng.choices(list(NUMBERS), k=rng.randint(2, 5)) for _ in range(count)]
    return [" ".join(line) for line in lines], [" ".join(map(NUMBERS.get, s)) for s in lines]


def reviews(count, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        mood, words = rng.choice(list(MOODS)), rng.choices(FILLERS, k=rng.randint(3, 7))
        words.insert(rng.randrange(len(words)), rng.choice(MOODS[mood]))
        yield mood, " ".join(words)


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


@pytest.fixture(scope="session")
def translator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("translator")
    files = [write(folder / name, side) for name, side in zip("ab", counting(1500), strict=True)]
    heedful.train("translate", files, out=folder / "model", steps=170)
    return folder / "model"


@pytest.fixture(scope="session")
def generator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generator")
    (folder / "rhyme.txt").write_text(RHYME * 200)
    heedful.train(
        "generate", folder / "rhyme.txt", out=folder / "model", steps=150, characters=True
    )
    return folder / "model"


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    data = write(folder / "reviews.txt", map(" ".join, reviews(400)))
    heedful.train("classify", data, out=folder / "model", steps=40)
    return folder / "model"
