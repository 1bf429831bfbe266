import json

import pytest

from heedful import Baseline, HeedfulError
from heedful.files.numbers import values_in
from heedful.files.patterns import Patterns


@pytest.mark.parametrize("path", ["a\0.py", "\ud83d.py"], ids=["nul", "surrogate"])
def test_a_baseline_with_an_impossible_path_is_an_error(path, tmp_path):
    findings = [{"path": path, "scope": "", "name": "f"}]
    (tmp_path / "known.json").write_text(json.dumps({"format_version": 1, "findings": findings}))
    with pytest.raises(HeedfulError, match="not a baseline file"):
        Baseline.write(tmp_path / "known.json", [], checked=[tmp_path])


def test_only_unescaped_spaces_at_the_end_of_a_pattern_are_dropped():
    patterns = Patterns(["a  ", "b\\   ", " " * 3 + "c"])
    names = ["a", "a ", "b", "b ", "b  ", "c"]
    assert [name for name in names if patterns.excludes(name, False)] == ["a", "b "]


def test_an_endless_number_is_text():
    assert values_in(["9" * 400, "1"], ",") == ["9" * 400, 1]
