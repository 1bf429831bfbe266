"""`heedful complete`, with the bundled model."""

import ast
import csv
from pathlib import Path

import pytest

import heedful
from heedful.source.completing import parsing
from heedful.source.completing.documents import Document
from heedful.source.completing.targets import targets_of
from tests.conftest import SAMPLE_FILES, SAMPLES, json_lines, run

JAVA = """\
class Shelf {
    int total(List<Crate> zorbs) {
        int sum = 0;
        for (int i = 0; i < __HOLE__; i++) {
            sum += zorbs.get(i).weight();
        }
        return sum;
    }
}
"""
PYTHON = """\
def show(zorbs):
    for i in range(__HOLE__):
        print(i, zorbs[i])
"""
SETTER = """\
class Shelf:
    def __init__(self, crates, zorbs):
        self.crates = crates
        __HOLE__ = zorbs
"""
CSHARP = """\
class Shelf {
    List<Crate> zorbs;
    void AddCrate(Crate crate) {
        __HOLE__;
    }
    void RemoveCrate(Crate crate) {
        zorbs.Remove(crate);
    }
}
"""


@pytest.fixture(scope="module")
def completer():
    return heedful.load_model("source-completer", device="cpu")


@pytest.fixture
def fill(tmp_path, completer):
    def records(name, text, **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return list(heedful.complete(tmp_path / name, model=completer, **options))

    return records


def codes(record):
    return [candidate.code for candidate in record.candidates]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("A.java", JAVA, "zorbs.size()"),
        ("a.py", SETTER, "self.zorbs"),
        ("A.cs", CSHARP, "zorbs.Add(crate)"),
    ],
)
def test_fills_a_hole_with_names_that_no_vocabulary_has(fill, name, text, expected):
    (found,) = fill(name, text)
    confidences = [candidate.confidence for candidate in found.candidates]
    assert expected in codes(found) and len(set(codes(found))) == 5
    assert confidences == sorted(confidences, reverse=True) and 0 < sum(confidences) <= 1


@pytest.mark.parametrize("name", SAMPLE_FILES)
def test_every_candidate_parses_in_place(tmp_path, completer, name):
    document = Document.open(name, source := (SAMPLES / name).read_bytes())
    tree, sides = document.outline(), {}
    for node in targets_of(tree).compound[::6][:4]:
        file = tmp_path / f"{node}{name}"
        sides[file] = source[: tree.starts[node]], source[tree.stops[node] :]
        file.write_bytes(b"__HOLE__".join(sides[file]))
    for file, found in zip(sides, heedful.complete(sides, model=completer), strict=True):
        for code in codes(found):
            text = code.encode().join(sides[file])
            assert Document.open(name, text).errors <= document.errors
            if name.endswith(".py"):
                ast.parse(text)


@pytest.mark.parametrize(
    "line",
    [
        "__HOLE__ = a + 1",
        "y = __HOLE__ * a",
        "del __HOLE__",
        "with a as __HOLE__: pass",
        "y = f'{__HOLE__}'",
        "y = __HOLE__.real",
    ],
)
def test_python_itself_accepts_the_candidates(fill, line):
    text = f"def f(self, a, b):\n    {line}\n"
    candidates = codes(fill("a.py", text, top=10)[0])
    assert candidates
    for code in candidates:
        compile(text.replace("__HOLE__", code), "a.py", "exec")


def test_several_holes_are_each_filled_and_one_in_a_comment_is_not(fill):
    found = fill("a.py", PYTHON + "    # __HOLE__\n    return __HOLE__\n")
    assert [(one.line, one.column) for one in found] == [(2, 20), (5, 12)]


@pytest.mark.parametrize("name", ["A.cs", "A.java"])
def test_statements_in_a_row_each_get_statements(fill, name):
    found = fill(
        name, "class A { void F(List a) {\n  a.Clear();\n  __HOLE__;\n  __HOLE__;\n} }", top=20
    )
    assert [one.line for one in found] == [3, 4]
    assert all(
        code.endswith((")", "++", "--")) or "= " in code for one in found for code in codes(one)
    )
    assert not any("HOLE" in code for one in found for code in codes(one))


def test_a_syntax_error_elsewhere_does_no_harm(fill):
    (found,) = fill("A.java", JAVA + "class Broken { void f( { int = ; }\n")
    assert "zorbs.size()" in codes(found)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_way_that_a_file_was_saved_changes_nothing(fill, encoding):
    text = "# 世界\n" + PYTHON
    assert fill("a.py", text.replace("\n", "\r\n").encode(encoding)) == fill("a.py", text)


def test_at_replaces_an_expression_or_fills_a_gap(fill):
    (hole,) = fill("a.py", PYTHON)
    (replaced,) = fill("a.py", PYTHON.replace("__HOLE__", "é.count(1)"), at=(2, 20))
    (gap,) = fill("a.py", PYTHON.replace("__HOLE__", ""), at=(2, 20))
    assert replaced.code == "é.count(1)" and gap.code is None
    assert replaced.candidates == gap.candidates == hole.candidates


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.py", "x = 1\n", [], "there is no hole"),
        ("a.py", "x = '__HOLE__'\n", [], "only in a comment, a string"),
        ("a.py", "def __HOLE__(): pass\n", [], "a.py:1: no expression can stand"),
        ("a.py", "g(a=1, __HOLE__)\n", [], "no expression can stand"),
        ("a.py", "import __HOLE__\n", [], "no expression can stand"),
        ("A.java", "class A { int f() { return a.__HOLE__; } }", [], "no expression can stand"),
        ("A.java", "class A { __HOLE__ x = 1; }", [], "no expression can stand"),
        ("a.py", "x = 1\n", ["--at", "9:1"], "there is no line 9"),
        ("a.py", "x = 1\n", ["--at", "1:40"], "has no column 40"),
        ("a.py", "def name(): pass\n", ["--at", "1:6"], "no expression can stand at line 1"),
        ("a.py", "x = 1\n", ["--at", "one"], "a line and a column"),
        ("a.txt", "__HOLE__", [], "supported language"),
        ("a.py", "f(__HOLE__)\n" * 201, [], "limit of 200 holes"),
        ("a.py", "#" * 3_000_000, [], "limit of 2 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests_get_one_clear_line(tmp_path, name, text, options, message):
    (tmp_path / name).write_text(text)
    result = run("complete", tmp_path / name, *options)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


def test_deep_nesting_is_no_problem(fill):
    assert codes(fill("a.py", "x = " + "[" * 3000 + "__HOLE__" + "]" * 3000)[0])


def test_a_candidate_that_stalls_the_parser_is_stopped(monkeypatch):
    document = Document.open("a.js", b"x = __HOLE__;")
    (hole,) = document.holes()
    with monkeypatch.context() as patch, pytest.raises(heedful.HeedfulError, match="was stopped"):
        patch.setattr(parsing, "SECONDS_A_PARSE", 0.01)
        document.placed(hole, "/* " * 40_000)  # each is read to the end of the file
    assert document.placed(hole, "a + b")


def test_ctrl_c_inside_the_parser_is_still_ctrl_c(monkeypatch):
    class Interrupted(bytes):
        def __getitem__(self, part):
            if part.start:
                raise KeyboardInterrupt
            return super().__getitem__(slice(1000))

    monkeypatch.setattr(parsing, "memoryview", Interrupted, raising=False)
    with pytest.raises(KeyboardInterrupt):
        Document.open("a.py", b"x = 1\n" * 1000)


def test_the_command_has_every_format_and_finishes_past_a_bad_file(project):
    Path("A.java").write_text(JAVA)
    result = run("complete", "gone.py", "A.java", project, "--top", 2, "--format", "jsonl")
    error, found = json_lines(result.stdout)
    assert result.exit_code == 2 and error["type"] == "error"
    assert found.items() >= {"schema": 1, "type": "completion", "path": "A.java", "line": 4}.items()
    assert [one.keys() for one in found["candidates"]] == [{"code", "confidence"}] * 2
    rows = list(csv.DictReader(run("complete", "A.java", "--format", "csv").stdout.splitlines()))
    assert rows[0]["candidate"] == found["candidates"][0]["code"] and len(rows) == 5
    page = run("complete", "A.java", "--format", "html").stdout
    assert "method_invocation" in page and "List&lt;Crate&gt;" in page
    assert "no file in these paths has" in run("complete", project).stderr


def test_a_candidates_nodes_multiply_to_its_probability(fill):
    (found,) = fill("A.java", JAVA, excerpts=True)
    best, product = found.candidates[codes(found).index("zorbs.size()")], 1.0
    for node in best.nodes:
        product *= node.probability
    assert product == pytest.approx(best.confidence, abs=0.02)
    (copied,) = (node for node in best.nodes if node.label == "zorbs")
    assert (copied.source, copied.line) == ("context", 5)


def test_a_planted_mistake_is_far_less_likely_than_the_right_code(tmp_path, completer):
    bits = {}
    for step in ("i++", "sum--"):
        (file := tmp_path / "A.java").write_text(JAVA.replace("__HOLE__", "9").replace("i++", step))
        found = list(heedful.surprises(file, model=completer, top=50))
        assert [one.bits for one in found] == sorted((one.bits for one in found), reverse=True)
        (record,) = (one for one in found if one.code == step)
        bits[step] = record.bits
        assert "i++" in codes(record)
    assert bits["sum--"] > bits["i++"] + 2


def test_evaluate_scores_a_source_tree(completer):
    *_, overall = heedful.evaluate(
        [SAMPLES / "Basket.java", SAMPLES / "settings.py"], model=completer
    )
    figures = overall.figures
    assert (
        figures["holes"] > 10 and 0 < figures["exact_1"] <= figures["exact_5"] <= figures["tree_5"]
    )
