"""Every public name, from Python, where the extra `torch` cannot be imported."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import heedful
from tests.conftest import SAMPLES
from tests.pinned.test_pinned import PROGRAM

FIRST, JAVA = Path(__file__).parents[1] / "formats/1", SAMPLES / "Basket.java"
SCRIPT = """
import json, sys
from collections.abc import Iterator

class Missing:
    def find_spec(self, name, path, target=None):
        if name in ("torch", "scipy", "tokenizers", "networkx"):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Missing())
import heedful

def outcome(call):
    try:
        found = eval("heedful." + call)
        found = list(found) if isinstance(found, Iterator | list) else [found]
        return " ".join(sorted({type(one).__name__ for one in found}))
    except Exception as error:
        return f"{type(error).__name__}: {error}"

print(json.dumps({call: outcome(call) for call in sys.argv[1:]}))
"""
WORKING = {
    f"evaluate('{JAVA}', jobs=1)": "Metrics",
    f"evaluate('{PROGRAM}', jobs=1, model='binary-namer')": "Metrics",
    f"evaluate('{JAVA}', jobs=1, model='source-describer')": "Metrics",
    "evaluate('small.py', jobs=1, model='source-completer')": "Metrics",
    f"learn('{PROGRAM}', out='learned', jobs=1)": "Metrics",
    f"prepare('{JAVA}', out='corpus', jobs=1)": "Metrics",
}
REFUSED = [
    f"train('name', '{JAVA}', out='model')",
    f"audit('{JAVA}', model='source-namer')",
    "lab('counting')",
    f"load_model('{FIRST}/graph')",
    "load_model(device='cuda')",
    f"name('{JAVA}', model='{FIRST}/code2seq', jobs=1)",
    f"name('{PROGRAM}', model='{FIRST}/nero', jobs=1)",
    f"surprises('small.py', model='{FIRST}/slm')",
    f"Completer.from_pretrained('{FIRST}/slm')",
    "load_model().network",
    *(f"evaluate('{JAVA}', model='{FIRST}/{kind}')" for kind in ("code2vec", "graph", "generator")),
    *(f"analogy('open', model='{FIRST}/{kind}')" for kind in ("code2vec", "generator")),
    f"name_vectors(model='{FIRST}/code2vec')",
    f"code_vectors('{JAVA}', model='{FIRST}/code2vec', jobs=1)",
    f"translate('a', model='{FIRST}/translator')",
    f"generate('a', model='{FIRST}/generator')",
    f"classify('a', model='{FIRST}/classifier')",
    *(f"{job}_graphs('a.csv', model='{FIRST}/graph')" for job in ("predict", "explain")),
    "bottlenecks({'edges': [[0, 1], [1, 2]]})",
    "selectability([[0.0, 1.0], [1.0, 0.0]])",
]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    (folder / "small.py").write_text("def area(width, height):\n    return width * height + 1\n")
    command = [sys.executable, "-c", SCRIPT, *WORKING, *REFUSED, *heedful.__all__]
    return json.loads(subprocess.check_output(command, cwd=folder))


def asks_for_the_extra(outcome):
    return outcome.startswith("HeedfulError: ") and outcome.endswith("install 'heedful[torch]'")


def test_the_bundled_models_are_scored_and_a_corpus_is_prepared(outcomes):
    assert {call: outcomes[call] for call in WORKING} == WORKING


def test_all_else_asks_for_the_extra(outcomes):
    assert {
        call: outcomes[call] for call in REFUSED if not asks_for_the_extra(outcomes[call])
    } == {}
    failures = [outcomes[name] for name in heedful.__all__ if ":" in outcomes[name]]
    assert all(map(asks_for_the_extra, failures)), failures
