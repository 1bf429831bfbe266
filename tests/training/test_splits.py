import random
from collections import Counter
from itertools import chain

import pytest

from heedful.training import splits


@pytest.mark.parametrize("seed", range(30))
def test_files_stay_whole_but_for_one_and_about_a_tenth_is_held_back(seed):
    rng = random.Random(seed)
    files = [[(n, i) for i in range(rng.randint(10, 60))] for n in range(rng.randint(1, 30))]
    training, held_out = splits.whole_files(files, seed)
    assert sorted(chain(*training, held_out)) == list(chain(*files))
    assert len({n for n, _ in held_out} & {n for n, _ in chain(*training)}) <= 1
    assert 0.04 <= len(held_out) / sum(map(len, files)) <= 0.21


def test_each_class_gives_its_share():
    classes = dict(enumerate("a" * 700 + "b" * 200 + "c" * 100))
    chosen = splits.stratified(classes, seed=3, most=50)
    assert Counter(map(classes.get, chosen)) == {"a": 35, "b": 10, "c": 5}


def test_one_of_two_items_is_held_back():
    assert sorted(splits.shuffled("ab", seed=0, most=200)) == [["a"], ["b"]]
