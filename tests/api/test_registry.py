import inspect

import pytest

from heedful.api.registry import MODEL_TYPES
from heedful.runtime.choices import Choices, imported


@pytest.mark.parametrize("kind", MODEL_TYPES.values(), ids=MODEL_TYPES)
def test_each_line_names_code_that_takes_its_three_arguments(kind):
    assert getattr(imported(kind.model), "model_type", kind.name) == kind.name
    subjects = [f"probe.subjects:{kind.subject}"] if kind.subject else []
    for name in (kind.trainer, kind.evaluator, *subjects):
        assert len(inspect.signature(imported(name)).parameters) == 3, name
    assert set(kind.options.split()) <= set(Choices._fields)
    assert kind.body_for in (None, *MODEL_TYPES)
