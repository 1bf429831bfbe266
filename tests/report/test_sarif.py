"""What SARIF 2.1.0 demands beyond its schema, and what GitHub's code scanning requires."""

import json
import re

import pytest

from heedful.records import Error, Function, Suggestion
from heedful.report.sarif import sarif


def function(**fields):
    fields = {"path": "a.py", "name": "size", "line": 3, "column": 5} | fields
    suggestion = Suggestion(name="count", words=("count",), confidence=0.5)
    return Function(
        language="python", suggestions=(suggestion,), confident=True, evidence=(), **fields
    )


def run_of(*records, findings=False):
    (run,) = json.loads("".join(sarif(records, findings=findings)))["runs"]
    return run


def place_of(entry):
    (location,) = entry["locations"]
    return location["physicalLocation"]


@pytest.mark.parametrize("findings", [False, True])
def test_rules_and_regions_have_what_code_scanning_requires(findings):
    run = run_of(function(), findings=findings)
    (rule,), (result,) = run["tool"]["driver"]["rules"], run["results"]
    for part in ("shortDescription", "fullDescription", "help"):
        assert 0 < len(rule[part]["text"]) <= 1024
    assert result["ruleId"] == rule["id"]
    region = {"startLine": 3, "startColumn": 5, "endLine": 3, "endColumn": 9}
    assert place_of(result)["region"] == region


def test_a_function_of_an_executable_has_an_address_and_no_region():
    (result,) = run_of(function(name=None, line=None, column=None, address=4096, size=7))["results"]
    assert place_of(result)["address"] == {"absoluteAddress": 4096, "length": 7}
    assert "region" not in place_of(result)


def test_quoted_text_is_neither_a_placeholder_nor_a_link():
    run = run_of(Error(path="a.py", message="{0}, [here](1) and a[0]"))
    (note,) = run["invocations"][0]["toolExecutionNotifications"]
    assert note["message"]["text"] == "{{0}}, [here] (1) and a[0]"


@pytest.mark.parametrize("path", ["c:d.py", "a #1?.py", "é[0]%.py", "caf\udce9.py"])
def test_a_relative_uri_has_no_scheme_query_or_fragment(path):
    (result,) = run_of(function(path=path))["results"]
    assert re.fullmatch(r"([a-z\d.]|%[\dA-F]{2})+", place_of(result)["artifactLocation"]["uri"])


def test_a_file_uri_has_no_parent_segments(tmp_path):
    (result,) = run_of(function(path=str(tmp_path / "sub/../a.py")))["results"]
    assert place_of(result)["artifactLocation"]["uri"] == (tmp_path.resolve() / "a.py").as_uri()
