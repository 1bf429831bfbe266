import json

import numpy as np
import pytest

import heedful as h
from heedful.report.tables import jsonl


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        (
            h.Function(
                path="é\udc80",
                language="c",
                name=None,
                address=0,
                suggestions=(h.Suggestion(name="a", words=("a",), confidence=1e-5),),
                confident=False,
                evidence=(),
                excerpt=h.Excerpt(attention=()),
            ),
            r'"function", "path": "\u00e9\udc80", "language": "c", "name": null, "address": 0, '
            '"suggestions": [{"name": "a", "words": ["a"], "confidence": 1e-05}], '
            '"confident": false, "evidence": [], "library": null',
        ),
        (
            h.Prediction(index=0, value={"y": np.float64(2)}, uncertainty=0.5, cells={"a": "b"}),
            '"prediction", "index": 0, "value": {"y": 2.0}, "uncertainty": 0.5',
        ),
        (h.Text(text="", source="hidden", cut=0), '"text", "text": "", "cut": 0'),
    ],
)
def test_a_line_is_ascii_and_has_its_fields_in_order_without_the_absent_or_hidden(record, fields):
    (line,) = jsonl([record])
    assert line == f'{{"schema": 1, "type": {fields}}}\n'
    assert record.to_json() == json.loads(line)
