"""A script that is read in pieces has the functions that it has when it is parsed whole."""

import random

import pytest

from heedful.files.inputs import Input
from heedful.source.checking.reader import read_suspects
from heedful.source.reading import cutting, pieces
from heedful.source.reading.languages import JAVASCRIPT, parser_for
from tests.conftest import read

# Each @ is a new name, each S a list of statements, and each E an expression.
STATEMENTS = [
    "function @(e){S}",
    "var @=E,@=E,{a:n}=E,@=E;",
    "if(E)E,E,E;else E,E;",
    "if(e){S}/* } */else{S}",
    "do e(),E,E;while(E);",
    "do{S}while(e);",
    "for(e=E,E,t=1;E,e;e++,E,t++){S}",
    "switch(E){case 1:S;case 2:{S}default:S}",
    "try{S}catch(e){S}finally{S}",
    "class @{@(){S}static @=E;get @(){S}#@(){S}}",
    "if(e)/[{'(]/.test(t);",
    "t.@=E; // it's {\n",
    "e=function(){return/[}]\\//};",
]
EXPRESSIONS = [
    "function(e,t){S}",
    "(e=>{S})",
    "(function @(){S})(E,E,E)",
    "({@:E,@(){S},@:E,...e})",
    "[E,,E,E]",
    "`{${E}'\\`${{@:E}.a}$`",
    "({@:E}in e)",
]
LEAVES = ["(e=>e.é)", '"};\\""', "e++/t[0]/(t)/2", "e.in/(t/2)", "/[/`]{/g", "!0"]


def script(seed):
    rng, names = random.Random(seed), (f"{a}{b}" for b in range(9999) for a in "uvwxyz")

    def filled(form, depth):
        return "".join(part(letter, depth - 1) for letter in form)

    def part(letter, depth):
        if letter == "S":
            return filled("".join(rng.choices(STATEMENTS, k=3 * (depth > 0))), depth)
        if letter == "E":
            return filled(rng.choice(EXPRESSIONS if depth > 0 else LEAVES), depth)
        return next(names) if letter == "@" else letter

    return filled("var wrapper=function(){SSS};", 4)


@pytest.fixture
def cut(monkeypatch):
    def at(size):
        monkeypatch.setattr(pieces, "PIECE", size)
        monkeypatch.setattr(pieces, "MARGIN", 20)
        monkeypatch.setattr(cutting, "GRAIN", 8)

    return at


def trees(code):
    return [piece.file for piece in pieces.pieces_of("a.js", code.encode())]


def places(functions):
    return [(f.line, f.column, f.name, f.scope, f.kind, f.is_placeholder) for f in functions]


@pytest.mark.parametrize("seed", range(8))
def test_no_function_is_lost_or_doubled(cut, seed):
    whole, (tree,) = read("a.js", code := script(seed)), trees(code)
    cut(len(code) // 12)
    assert places(read("a.js", code)) == places(whole)
    assert whole[0].name == "wrapper"
    assert max(len(piece.tokens) for piece in trees(code)) < len(tree.tokens) / 2


@pytest.mark.parametrize("seed", range(8))
def test_a_script_parses_without_any_of_its_optional_spans(cut, seed):
    cut(0)
    source, rng = script(seed).encode(), random.Random(seed)
    optional = cutting.optional_spans(source)
    for _ in range(20):
        kept = cutting.excerpt(len(source), sorted(rng.sample(optional, 5)), [])
        rest = b"".join(source[start:end] for start, end in kept)
        assert len(rest) < len(source)
        assert not parser_for(JAVASCRIPT).parse(rest).root_node.has_error


def test_the_kind_is_the_whole_files_and_pieces_share_no_label(cut):
    short = "".join(f"function {a}{b}(e,t){{return e+t}}" for a in "uvw" for b in "abcdefgh")
    cut(150)
    functions = read("a.js", short + "function measure(box){return box.width};" * 8)
    assert {function.kind for function in functions} == {"minified"}
    assert len({function.label for function in functions[:24]} - {""}) == 24


@pytest.mark.parametrize("flaw", ["x = = 1;", "}", "{", "'", "`", "<p>it's</p>;", "let a: T;"])
def test_what_cannot_be_cut_is_parsed_whole(cut, flaw):
    code = "".join(f"function part{n}() {{ return {n}; }}\n" for n in range(20))
    whole = read("a.js", code := f"{code}{flaw}\n{code}")
    cut(100)
    found = read("a.js", code)
    assert (found, found.unparsed) == (whole, whole.unparsed)


def test_check_reads_each_function_once(cut):
    code = "".join(f"function isOpen{n}(door) {{ return door.shut; }}\n" for n in range(20))
    cut(100)
    found = read_suspects(Input("a.js", code.encode()))
    assert [one.lines for one in found] == [(line, line) for line in range(1, 21)]
