"""Trees, actions, contexts and the three completion networks. No bundled model is used."""

import asyncio
import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

import heedful
from benchmarks.round_trip import round_trips
from heedful.nn.inputs import HEIGHTS
from heedful.source.completing.actions import Mode, actions_of, replay
from heedful.source.completing.documents import Document
from heedful.source.completing.features import _relations
from heedful.source.completing.printing import code_of
from heedful.source.completing.steps import HoleExample, Question, example_of, first_draft
from heedful.source.completing.syntax import HOLE
from heedful.source.completing.targets import scored_targets, targets_of
from heedful.source.completing.training import new_completer
from tests.conftest import SAMPLE_FILES, SAMPLES

TYPES = ("completer", "slm", "token-completer")
REAL_PROJECT = [
    *Path(json.__file__).parent.glob("*.py"),
    Path(asyncio.__file__).with_name("tasks.py"),
]
AROUND = {
    "java": "class A { void f() { x = %s; } }",
    "cs": "class A { void F() { x = %s; } }",
    "py": "x = %s\n",
    "ts": "x = %s;",
    "go": "package a\nvar x = %s\n",
    "rs": "fn f() { x = %s; }",
    "c": "void f() { x = %s; }",
}


def sample(name):
    return Document.open(name, (SAMPLES / name).read_bytes())


def context_of(completer, tree, node):
    return next(completer.contexts(tree, [node]))


@pytest.fixture(scope="module", params=TYPES)
def untrained(request):
    outlines = [sample(name).outline() for name in SAMPLE_FILES]
    completer = new_completer(request.param, [outlines], seed=0)
    for name, parameter in completer.network.named_parameters():
        if name.startswith(("paths", "orders")):  # they start at zero, which would hide a leak
            torch.nn.init.normal_(parameter, std=0.2)
    completer.network.eval().requires_grad_(False)
    return completer


@pytest.mark.parametrize(
    "path", [*map(SAMPLES.joinpath, SAMPLE_FILES), *REAL_PROJECT], ids=lambda p: p.name
)
def test_every_expression_survives_the_round_trip(path):
    trips = list(round_trips(Document.open(path.name, path.read_bytes())))
    assert trips and [code for code, is_same in trips if not is_same] == []


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("java", '(List<T>) a.b(c, "d e")[i++]'),
        ("java", "!(a instanceof B) && n - -1 >= 0 ? new int[n] : this.f(y -> y, A::g)"),
        ("cs", "a?.B<int>(out var c, name: (int)d) ?? new E(typeof(F)) { G = 1 }"),
        ("py", 'f(*a, k=not b)[1:-1] if c is not None else {"d": [e for e in g if e], **h}'),
        ("py", "lambda a, b=1: (a, -b ** 2)"),
        ("py", "f(lambda: None, a=-1)"),
        ("cs", "this.a[0] + base.F(this)"),
        ("ts", "await a?.b({ c: 1, ...d }, (e) => !e) as F"),
        ("go", "&T{a: b[1:], c: <-d}"),
        ("rs", "A::new(&mut b)?.c.len() as u8"),
        ("c", "a->b[sizeof(int)] * *c"),
    ],
)
def test_trees_print_as_people_write_them(ending, code):
    source = (AROUND[ending] % HOLE).encode()
    document = Document.open(f"a.{ending}", source)
    tree = document.placed(
        document.holes()[0], code.replace(", ", " ,/**/ " if ending != "py" else " ,\n")
    )
    assert code_of(actions_of(tree, 0), tree.language) == code


@pytest.mark.parametrize("name", ["Basket.java", "Ledger.cs", "settings.py"])
def test_nothing_of_a_hidden_expression_reaches_the_model(untrained, name):
    """Hiding it as training does gives the same scores as deleting it from the text."""
    document, is_flat = sample(name), untrained.design.is_flat
    tree = document.outline()
    for node in targets_of(tree).compound[::2]:
        edited, (start, stop) = document.with_hole((int(tree.starts[node]), int(tree.stops[node])))
        holed = edited.outline()
        hole = np.flatnonzero((holed.starts == start) & (holed.stops == stop))[-1]
        example = example_of(context_of(untrained, tree, node), is_flat)
        asked = example._replace(context=context_of(untrained, holed, hole))
        assert example.context.sources == asked.context.sources
        assert untrained.log_probs([example]) == pytest.approx(untrained.log_probs([asked]))


def test_the_cached_beam_scores_as_the_one_pass_does(untrained):

    tree = sample("Basket.java").outline()
    context = context_of(untrained, tree, targets_of(tree).compound[3])
    if untrained.design.is_flat:
        untrained.network.prior[3] = 7  # or it would never end
    found = untrained.search(context, 6)
    assert len(found) >= 3
    for actions, log_probs in found:
        steps = zip(replay(actions, first_draft(untrained.design.is_flat)), log_probs, strict=True)
        made = [(draft, action, p) for (draft, action, _), p in steps if p is not None]
        questions = [Question(0, draft, number) for number, (draft, _, _) in enumerate(made)]
        symbols = untrained.grammar.symbol_ids
        answers = [symbols[a] if d.mode == Mode.NODE else context.choice(a) for d, a, _ in made]
        expected = untrained.log_probs([HoleExample(context, questions, answers)])
        assert [p for _, _, p in made] == pytest.approx(expected, abs=1e-3)


def test_a_examples_scores_do_not_depend_on_the_batch(untrained):
    trees = [sample(name).outline() for name in ("Basket.java", "settings.py", "list.c")]
    contexts = (context_of(untrained, tree, targets_of(tree).compound[-1]) for tree in trees)
    examples = [example_of(context, untrained.design.is_flat) for context in contexts]
    alone = [p for example in examples for p in untrained.log_probs([example])]
    assert untrained.log_probs(examples) == pytest.approx(alone, abs=1e-3)
    assert -math.inf < min(alone) <= max(alone) < math.log(1)


def test_relations_are_the_tree_paths_between_leaves():
    tree = sample("settings.py").outline()
    context = context_of(
        new_completer("completer", [[tree]], 0), tree, targets_of(tree).compound[5]
    )
    paths, _ = _relations(context)
    above = [{leaf, *tree.ancestors(leaf)} for leaf in context.near.tolist()]
    for i, j in itertools.product(range(len(above)), repeat=2):
        up, down = (
            min(len(a - b), HEIGHTS - 1) for a, b in [(above[i], above[j]), (above[j], above[i])]
        )
        assert paths[i, j] == (up * HEIGHTS + down) * 2 + (j > i)


def test_scored_targets_follow_the_papers_filter():
    source = b"""class A {
        @Limit(max = 1 + 2) int f() { g(a.size()); return a.size() + b[0]; }
        void h() { if (c) {} }
        int testIt() { return c.d(); }
        int field = e.f();
    }"""
    tree = Document.open("A.java", source).outline()
    found = [source[tree.starts[node] : tree.stops[node]] for node in scored_targets(tree, source)]
    assert found == [b"g(a.size())", b"a.size() + b[0]", b"b[0]"]


@pytest.mark.parametrize("model_type", TYPES)
def test_each_type_learns_to_copy_a_name_that_it_never_saw(model_type, tmp_path):
    def method(name, body):
        return f"class A {{ int count(List {name}) {{ return {body}; }} }}"

    for first, second in itertools.product("bcdfgh", "aeiou"):
        name = f"{first}{second}zz"
        (tmp_path / f"{name}.java").write_text(method(name, f"{name}.size() - 1"))
    out = tmp_path / "model"
    *_, held_out = heedful.train(
        "complete", tmp_path, out=out, model_type=model_type, steps=30, jobs=1
    )
    assert held_out.figures["exact_5"] == 100
    (tmp_path / "New.java").write_text(method("quux", HOLE))
    (found,) = heedful.complete(tmp_path / "New.java", model=out)
    assert found.candidates[0].code == "quux.size() - 1"
    (tmp_path / "a.py").write_text(f"x = {HOLE}")
    assert "has not learned python" in next(heedful.complete(tmp_path / "a.py", model=out)).message
