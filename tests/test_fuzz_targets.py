import importlib
from pathlib import Path

import pytest

TARGETS = sorted(file.stem for file in (Path(__file__).parents[1] / "fuzz/targets").glob("*.py"))


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_reads_its_own_seeds(name):
    """Otherwise the fuzzer would only ever try the first check of a reader."""
    target = importlib.import_module(f"fuzz.targets.{name}")
    found = [target.read(seed) for seed in target.seeds()]
    assert found and all(found)
