import pytest

from heedful.files.labels import classes_of
from heedful.files.splits import find_split


@pytest.mark.parametrize(
    ("column", "classes"),
    [
        ("Active|active|Active|ND|Inactive| inactive", "Active|Active|Active||Inactive|Inactive"),
        ("TRUE|FALSE|1|0|TRUE|no|1.0|n/a", "TRUE|FALSE|TRUE|FALSE|TRUE|FALSE|TRUE|"),
        ("non-toxic|Non\u00a0toxic|toxic|?", "non-toxic|non-toxic|toxic|"),
        ("caf\u00e9|cafe\u0301|tea|-", "caf\u00e9|caf\u00e9|tea|"),
        ("1|2|2.0|yes", "1|2|2|yes"),
        ("good|good.|bad|n.d.", "good|good|bad|"),
        ("Y|N|yes|no", "Y|N|Y|N"),
    ],
)
def test_spellings_of_one_class_are_joined(column, classes):
    found = classes_of(cells := column.split("|"))
    assert [found[cell] or "" for cell in cells] == classes.split("|")


@pytest.mark.parametrize(
    "column", ["+|-", "BBB+|BBB-", "EU|NA|AS", "none|mild", "T|F|N", "1.1|1.10|11|1-1", "-1|1|0"]
)
def test_different_classes_stay_apart(column):
    cells = column.split("|")
    assert classes_of(cells) == {cell: cell for cell in cells}


def test_a_models_own_spelling_is_kept():
    assert classes_of(["1", "no", "ND"], ["TRUE", "FALSE"]) == {
        "1": "TRUE",
        "no": "FALSE",
        "ND": None,
    }
    assert classes_of(["a", "A", "ND"], ["A", "a", "ND"]) == {"a": "a", "A": "A", "ND": "ND"}


@pytest.mark.parametrize(
    ("name", "cells", "parts"),
    [
        ("Dataset", ["Training set", "Test set", ""], ["train", "test", None]),
        ("Train/Test", ["TRAIN", "dev", "hold-out"], ["train", "validation", "test"]),
        ("QSAR", ["Calibration set", "External"], ["train", "test"]),
        ("group", ["train", "test", "spare"], ["train", "test", "spare"]),
        ("note", ["", "test", ""], [None, "test", None]),
        ("is_test", ["0", "1", "FALSE"], ["train", "test", "train"]),
        ("Set", ["test"] * 3, ["test"] * 3),
        ("vehicle", ["train", "bus", "car"], None),
        ("server", ["dev", "test", "dev"], None),
        ("set", ["a", "b", "c"], None),
    ],
)
def test_a_split_is_known_by_its_values(name, cells, parts):
    assert find_split({"id": ["1", "2", "3"], name: cells}) == (parts and (name, parts))
