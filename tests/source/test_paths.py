import gzip
import itertools
import random

import pytest
import torch

import heedful
from heedful.naming.features import MASK
from heedful.nn.recurrent import final_states
from heedful.papers.paths.extracted import open_extracted
from heedful.source.reading.contexts import MAX_CONTEXTS
from heedful.source.reading.reader import open_source
from tests.conftest import SAMPLE_FILES, SAMPLES, json_lines, read, renamed, run

MODELS = ("code2vec", "code2seq")
FIELDS = "owner total width height label price colour weight".split()  # noqa: SIM905


def routes(function):
    contexts = function.contexts
    return [
        (contexts.tokens[left], contexts.route(index), contexts.tokens[right])
        for index, (left, right) in enumerate(contexts.ends)
    ]


def every_path(tree):
    """The definition, pair by pair."""

    def upwards(node):
        return [node, *upwards(tree.parents[node])] if node >= 0 else []

    for (i, left), (j, right) in itertools.combinations(enumerate(tree.leaves), 2):
        up, down = upwards(left), upwards(right)
        top = next(node for node in up if node in down)
        up, down = up[: up.index(top)], down[: down.index(top)]
        if len(up) + len(down) <= 8 and tree.ranks[down[-1]] - tree.ranks[up[-1]] <= 2:
            yield i, j, len(up), [tree.kinds[node] for node in [*up, top, *reversed(down)]]


@pytest.mark.parametrize("sample", SAMPLE_FILES)
def test_the_paths_are_those_of_the_definition(sample):
    file, _, _ = open_source(sample, (SAMPLES / sample).read_bytes())
    for function, found in zip(file.functions, read(sample, model_type="code2seq"), strict=True):
        _, labels, ends, paths, tops, _ = found.contexts
        ours = [
            (*pair, top, [labels[node].rstrip("0123") for node in path if node])
            for pair, top, path in zip(ends.tolist(), tops.tolist(), paths, strict=True)
        ]
        assert ours and sorted(ours) == sorted(every_path(function.tree()))


def test_operators_and_ranks_join_the_node_types():
    (function,) = read(
        "A.java", "class A { void f() { x += g(1, 2, 3, 4, 5); } }", model_type="code2seq"
    )
    route = "identifier0 ↑ assignment_expression:+= ↓ method_invocation1 ↓ argument_list1 ↓ "
    assert (("x",), route + "decimal_integer_literal0", ("1",)) in routes(function)
    assert (("x",), route + "decimal_integer_literal3", ("<number>",)) in routes(function)
    (function,) = read(
        "A.java", "class A { void f() { x += g(1, 2, 3, 4, 5); } }", model_type="code2vec"
    )
    assert (("x",), route + "decimal_integer_literal4", ("5",)) in routes(function)


@pytest.mark.parametrize("sample", SAMPLE_FILES)
def test_a_rename_changes_no_context(sample):
    text = (SAMPLES / sample).read_text()
    for index, function in enumerate(read(sample, model_type="code2seq")):
        after = read(
            sample, renamed(text, function.name.lstrip("#"), "zebraQuux"), model_type="code2seq"
        )
        assert routes(after[index]) == routes(function)


def test_recursion_and_strings_are_masked_and_comments_and_docstrings_dropped():
    code = 'def walk(n):\n    """Zebra."""\n    # quux\n    log("in\\nwalk now")\n    walk(n)\n'
    (function,) = read("a.py", code, model_type="code2seq")
    assert function.contexts.tokens == (
        (MASK,),
        ("n",),
        ("log",),
        ("in", MASK, "now"),
        (MASK,),
        ("n",),
    )


def test_spaces_between_tokens_change_nothing():
    tight = "class A{@Override List<Map<K,V>> all(){return a>b?x:y;}}"
    loose = "class A { @ Override List < Map < K , V > > all ( ) { return a > b ? x : y ; } }"
    (one,), (other,) = (read("A.java", code, model_type="code2vec") for code in (tight, loose))
    assert routes(one) == routes(other)


def test_a_huge_or_deep_function_is_sampled():
    row = ", ".join(["1"] * 5000)
    wide, deep = (
        f"def f():\n    return [{row}] + [{row}]\n",
        "def g():\n    return " + "-" * 30_000 + "x",
    )
    assert len(read("a.py", wide, model_type="code2seq")[0].contexts.ends) == MAX_CONTEXTS
    assert len(read("a.py", deep, model_type="code2seq")[0].contexts.ends) >= 1


def test_shared_prefixes_give_the_states_and_gradients_of_torchs_lstm():
    torch.manual_seed(0)
    embedding, oracle = torch.nn.Embedding(4, 5), torch.nn.LSTM(5, 6, 2, batch_first=True)
    cells = [torch.nn.LSTMCell(5, 6), torch.nn.LSTMCell(6, 6)]
    for depth, cell in enumerate(cells):
        cell.load_state_dict({k: getattr(oracle, f"{k}_l{depth}") for k in cell.state_dict()})
    lengths = torch.randint(1, 6, (40,))
    sequences = torch.randint(1, 4, (40, 6)) * (torch.arange(6) < lengths[:, None])
    packed = torch.nn.utils.rnn.pack_padded_sequence(embedding(sequences), lengths, True, False)
    expected, ours = (
        torch.cat([*oracle(packed)[1][0]], 1),
        final_states(embedding.weight, cells, sequences),
    )
    torch.testing.assert_close(ours, expected)
    gradients = [torch.autograd.grad(x.square().sum(), embedding.weight) for x in (ours, expected)]
    torch.testing.assert_close(*gradients)


@pytest.fixture(scope="module")
def accessors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accessors")
    for number in range(10):
        methods = "".join(
            f"T{'x' * number} get{f.title()}() {{ return {f}; }}\n"
            f"void set{f.title()}(T{'x' * number} value) {{ this.{f} = value; }}\n"
            for f in FIELDS
        )
        (folder / f"C{number}.java").write_text(f"class C {{\n{methods}}}\n")
    return folder


@pytest.fixture(scope="module", params=MODELS)
def model(request, accessors, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    heedful.train("name", accessors, out=out, model_type=request.param, steps=90, jobs=1)
    return out


def test_a_path_model_learns_and_points_at_its_paths(model, tmp_path):
    code = (
        "class D {\n\t/* é */ int f() { return price; }\n\tvoid g(int v) {\n\t\tthis.width = v; } }"
    )
    (tmp_path / "D.java").write_text(code)
    found = json_lines(run("name", tmp_path, "--model", model, "--format", "jsonl").stdout)
    assert [one["suggestions"][0]["name"] for one in found] == ["getPrice", "setWidth"]
    for path in (path for one in found for path in one["evidence"]):
        left, right = (
            code.split("\n")[end["line"] - 1][end["column"] - 1 :][: end["length"]]
            for end in path["ends"]
        )
        assert path["text"].startswith(f"{left} (") and path["text"].endswith(f") {right}")
    page = run("name", tmp_path, "--model", model, "--format", "html").stdout
    assert page.count("<path ") == sum(len(one["evidence"]) for one in found) > 0


def test_a_path_model_reads_every_language_and_does_not_depend_on_the_batch(model):
    loaded = heedful.load_model(model)
    together = list(heedful.name(SAMPLES, model=loaded, top=1))
    assert len({function.language for function in together}) == 9
    alone = list(heedful.name(SAMPLES / "store.go", model=loaded, top=1))
    assert [f.suggestions for f in alone] == [f.suggestions for f in together if f.language == "go"]


def test_only_code2vec_has_vectors_of_names_and_code(model, accessors):
    if heedful.load_model(model).model_type == "code2seq":
        with pytest.raises(heedful.HeedfulError, match="not code2seq"):
            heedful.analogy("getPrice", model=model)
        return
    assert heedful.name_vectors(model=model).array.shape == (2 * len(FIELDS), 384)
    assert len(heedful.analogy("getPrice - getWidth + setWidth", model=model, top=50)) == 13
    vectors = heedful.code_vectors(accessors, model=model)
    nearest = (vectors.array[16:] @ vectors.array[:16].T).argmax(1)
    assert nearest.tolist() == list(range(16)) * 9  # the same accessor, in the first file


def extracted_lines(ending, count):
    rng, path = random.Random(0), "Nm0|Ret|Nm1" if ending == ".c2s" else "-1839201"
    for _ in range(count):
        field = rng.choice(FIELDS)
        yield f"get|{field} METHOD_NAME,{path},{field} int,{path},METHOD_NAME   \n"


@pytest.mark.parametrize("ending", [".c2s", ".c2v"])
def test_the_authors_files_train_and_score_a_model(ending, tmp_path):
    data, out = tmp_path / f"java.train{ending}.gz", tmp_path / "model"
    lines = list(extracted_lines(ending, 300))
    data.write_bytes(gzip.compress("".join([*lines[:2], "class A {}\n", *lines[2:]]).encode()))
    trained = run("train", "name", data, "--out", out, "--steps", 80)
    assert trained.exit_code == 2 and "line 3 left out" in trained.stderr
    (test := tmp_path / f"java.test{ending}").write_text("".join(lines[:50]))
    *_, overall = heedful.evaluate(test, model=out)
    assert overall.figures["functions"] == 50 and overall.figures["f1"] > 90

    assert f"learned from {ending} files" in run("name", SAMPLES / "list.c", "--model", out).stderr
    assert "only `train` and `evaluate`" in run("name", test).stderr
    assert f"trained on {ending} files" in run("evaluate", test, SAMPLES / "list.c").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_extracted_file_reads_the_same_however_it_was_saved(encoding, newline, tmp_path):
    (path := tmp_path / "a.c2s").write_text(
        "to|url a|b,X|Y|Z,METHOD_NAME\n\n", encoding, newline=newline
    )
    with open_extracted(str(path)) as file:
        (contexts, name), complaint = file[0], file.complaint()
    assert (len(file), complaint, name) == (1, None, ("to", "url"))
    assert contexts.tokens == (("a", "b"), (MASK,)) and contexts.labels[1:] == ("X", "Y", "Z")
