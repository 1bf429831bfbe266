"""A chemist's own table: what its columns mean, and how it comes back."""

import csv
import io

import pytest

import heedful
from heedful.graph.targets import learn_goal
from heedful.report.predictions import csv_bytes
from heedful.report.safe import guarded
from tests.conftest import run
from tests.graph.conftest import chains, graphs_in, saved

ROWS = [
    ["", "smiles", "note", "note"],
    ["1", "CCO", "-1,29", " этанол, спирт "],
    ["2", "CCN", "+1", 'первая строка\nи "вторая"\r\nи третья'],
    ["3", "C(", "-0,5", "-"],
]


@pytest.mark.parametrize(
    ("separator", "encoding", "mark", "newline"),
    [
        (";", "utf-8", "\ufeff", "\r\n"),
        (";", "cp1251", "", "\n"),
        ("\t", "utf-16-le", "\ufeff", "\r\n"),
        (",", "utf-16-be", "\ufeff", "\n"),
    ],
)
def test_the_table_comes_back_as_it_was(separator, encoding, mark, newline, chemist, tmp_path):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(ROWS)
    (data := tmp_path / "a.csv").write_bytes((mark + text.getvalue()).encode(encoding))
    run("graph", "predict", data, "--model", chemist, "--output", tmp_path / "b.csv")
    found = (tmp_path / "b.csv").read_bytes().decode(encoding)
    assert found.startswith(mark + separator) and found.endswith(newline)
    rows = list(csv.reader(io.StringIO(found[len(mark) :], newline=""), delimiter=separator))
    assert [row[:4] for row in rows] == ROWS
    (wanted,) = heedful.predict_graphs(["CCO"], model=chemist)
    assert "." not in rows[1][4]
    assert float(rows[1][4].replace(",", ".")) == pytest.approx(wanted.value, abs=1e-4)


def test_a_row_with_too_many_cells_loses_none_and_a_terminal_gets_no_escapes(chemist, tmp_path):
    data = saved(tmp_path, "a.csv", "smiles,note\nCC,\x1b[2J\nC,1,2-diol\nCCC,c\nCO,d\n")
    found = list(heedful.predict_graphs(data, model=chemist, encoding="ascii"))
    (plain,), (shown,) = csv_bytes(found), csv_bytes(found, for_terminal=True)
    assert b'\nC,"1,2-diol",' in plain and b"\x1b" in plain and b"\x1b" not in shown


def test_only_formulas_are_guarded():
    kept = ["-1,29", "+1", "-1.234,5", "-1 200", "-1e-3", "-5%", "-", "+/-", "(+)-x", "a=b"]
    formulas = ["=1", "+A1", "-1-2", "@SUM(A1)", " =x", "\t-1+cmd|x", "-1e3*2", "--A1"]
    assert list(map(guarded, kept + formulas)) == kept + ["'" + one for one in formulas]


def test_an_encoding_can_be_named(chemist, tmp_path):
    (data := tmp_path / "a.csv").write_bytes("smiles,n\nCC,Ж\n".encode("koi8-r"))
    (found,) = heedful.predict_graphs(data, model=chemist, encoding="koi8-r")
    assert found.cells["n"] == "Ж"
    (nodes := tmp_path / "n.csv").write_bytes("id,age\nЖ,1\nb,2\n".encode("koi8-r"))
    data.write_bytes("source,target\nЖ,b\n".encode("koi8-r"))
    result = run("graph", "bottlenecks", data, "--nodes", nodes, "--encoding", "koi8-r")
    assert "2 nodes" in result.stdout and "Ж" in result.stdout


def goal_of(cells, tmp_path):
    graphs = graphs_in(saved(tmp_path, "a.csv", "smiles,y\n" + "".join(f"C,{c}\n" for c in cells)))
    return learn_goal("graph", ["y"], graphs, graphs, None), graphs


@pytest.mark.parametrize(
    ("cells", "classes", "truth"),
    [
        ("Active active Active Inactive inactive ND", ["Inactive", "Active"], "1 1 1 0 0 nan"),
        ("TRUE FALSE 1 0 TRUE 0", [0, 1], "1 0 1 0 1 0"),
        ("1 0 1 0 1 yes", [0, 1], "1 0 1 0 1 1"),
        (">10 <10 >10 >10", [">10", "<10"], "0 1 0 0"),
    ],
)
def test_spellings_of_a_class_are_one_class(cells, classes, truth, tmp_path):
    goal, graphs = goal_of(cells.split(), tmp_path)
    assert goal.targets[0].classes == classes
    assert [f"{goal.truth(graph).item():g}" for graph in graphs] == truth.split()


def test_a_column_of_mostly_bounds_is_still_a_measurement(tmp_path):
    goal, graphs = goal_of([">10000"] * 40 + [10, 100, 1000] * 6, tmp_path)
    assert not goal.targets[0].classes and goal.targets[0].centre == pytest.approx(370)
    with pytest.raises(heedful.HeedfulError, match="a bound"):
        goal.truth(graphs[0])


def test_a_column_of_mostly_one_word_among_fractions_is_a_measurement(tmp_path):
    goal, graphs = goal_of(["inactive"] * 40 + [0.5, 1.5, 2.5, 3.5, 4.5] * 2, tmp_path)
    assert not goal.targets[0].classes and goal.targets[0].centre == pytest.approx(2.5)
    with pytest.raises(heedful.HeedfulError, match="'inactive'"):
        goal.truth(graphs[0])
    goal, _ = goal_of(["other", "other", 1.1, 1.2] * 10, tmp_path)  # a few codes are still classes
    assert list(goal.targets[0].classes) == [1.1, 1.2, "other"]


def test_another_column_settles_what_a_point_means(tmp_path):
    for other, value in (("0,5", 1234), ("0.5", 1.234)):
        (graph,) = graphs_in(saved(tmp_path, "a.csv", f"smiles;y;z\nC;1.234;{other}\n"))
        assert graph.labels == {"y": value, "z": 0.5}


def test_the_case_of_a_columns_name_does_not_matter(chemist):
    found = [
        list(heedful.evaluate([{s: one, y: o} for one, o, _ in chains(30, 5)], model=chemist))
        for s, y in (("smiles", "oxygens"), ("SMILES", "Oxygens"))
    ]
    assert found[0] == found[1] and found[0][0].figures["graphs"]
