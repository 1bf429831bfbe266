import ast
import gzip
import json
import re
import unicodedata
from pathlib import Path

import pytest

from heedful import HeedfulError
from heedful.source.reading.containers import MAX_SOURCE_BYTES
from tests.conftest import SAMPLE_FILES, SAMPLES, names, read, read_file

EXPECTED = {
    "Basket.java": "java: getOwner setOwner addItem addItem totalPrice byPrice isEmpty",
    "Ledger.cs": "csharp: AppendEntry IsKnown LoadBalanceAsync belongsToAccount ClearEntries",
    "settings.py": "python: load_values save_values is_empty merge_trees pick_value to_lower",
    "widgets.js": "javascript: renderMenu makeRow hidePanel #resetSize handleClick showPanel "
    "parseColour formatColour",
    "queue.ts": "typescript: pushItem isFull parseLimit waitFor",
    "Badge.tsx": "typescript: PriceBadge formatPrice",
    "store.go": "go: NewStore DeleteKey hasKey countKeys",
    "shapes.rs": "rust: from_side is_square nearly_equal count_digits",
    "list.c": "c: list_new list_free list_comparator",
    "matrix.cpp": "cpp: rowCount resizeRows fillRow largestOf",
}


@pytest.mark.parametrize("file", SAMPLE_FILES)
def test_finds_every_function_that_has_a_chosen_name(file):
    functions, lines = read(file), (SAMPLES / file).read_text().split("\n")
    assert f"{functions[0].language}: {' '.join(names(file))}" == EXPECTED[file]
    for function in functions:
        assert lines[function.line - 1][function.column - 1 :].startswith(function.name)


def test_python_functions_are_those_that_ast_finds():
    for file in Path(json.__file__).parent.parent.glob("email/*.py"):
        expected = {
            (node.name, node.lineno)
            for node in ast.walk(ast.parse(file.read_bytes()))
            if isinstance(node, ast.FunctionDef) and not re.fullmatch(r"__\w+__|_+", node.name)
        }
        assert {(f.name, f.line) for f in read_file(file)} == expected


@pytest.mark.parametrize("file", SAMPLE_FILES)
@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(file, encoding, line_end):
    text = (SAMPLES / file).read_text().replace("\n", line_end)
    assert read(file, text.encode(encoding)) == read(file)


def test_gzip_and_letter_case_of_the_ending_change_nothing(tmp_path):
    content, zipped = (SAMPLES / "list.c").read_bytes(), tmp_path / "list.c.gz"
    zipped.write_bytes(gzip.compress(content))
    assert read_file(zipped) == read("list.C", content) == read("list.c")


def test_decomposed_accents_in_comments_change_no_feature():
    text = unicodedata.normalize("NFD", (SAMPLES / "store.go").read_text())
    assert [f.features for f in read("store.go", text)] == [f.features for f in read("store.go")]


def test_a_declared_encoding_is_honoured():
    assert names("a.py", "# coding: koi8-r\ndef взять(): pass\n".encode("koi8-r")) == ["взять"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("/* a class of its own { */ int twice(int new) { return 2 * new; }", "c"),
        ("class Box { public: int twice() { return 2; } };", "cpp"),
        ("inline int twice(int &x) { return 2 * x; }", "cpp"),
    ],
)
def test_a_header_may_hold_cpp(text, language):
    assert [(f.name, f.language) for f in read("box.H", text)] == [("twice", language)]


@pytest.mark.parametrize(
    ("file", "template", "opening", "closing"),
    [
        ("a.py", "def deep():\n    return {}\ndef after(): pass\n", "[", "]"),
        ("a.js", "function deep() {{ return {}; }} function after() {{}}", "f(", ")"),
        ("a.java", "class A {{ int deep() {{ return {}; }} void after() {{}} }}", "1+(", ")"),
        ("a.c", "int deep() {{ {}; }} void after() {{}}", "{", ";}"),
    ],
)
def test_trees_5000_deep_are_read(file, template, opening, closing):
    assert names(file, template.format(opening * 5000 + "x" + closing * 5000)) == ["deep", "after"]


def test_functions_nested_2000_deep_are_read():
    assert len(read("a.js", "function inner() {" * 2000 + "}" * 2000)) == 2000


FUNCTIONS = {
    "a.java": ("class A {\n", "    void {name}() {{\n        {body};\n    }}\n", "}\n"),
    "a.cs": ("class A\n{\n", "    void {name}()\n    {{\n        {body};\n    }}\n", "}\n"),
    "a.py": ("", "def {name}():\n    {body}\n\n", ""),
    "a.js": ("", "function {name}() {{\n  {body};\n}}\n", ""),
    "a.ts": ("class A {\n", "  {name}(): void {{\n    {body};\n  }}\n", "}\n"),
    "a.go": ("package a\n", "func {name}() {{\n\t{body}\n}}\n", ""),
    "a.rs": ("", "fn {name}() {{\n    {body};\n}}\n", ""),
    "a.c": ("", "void {name}(void)\n{{\n    {body};\n}}\n", ""),
    "a.cpp": ("", "void A::{name}() {{\n    {body};\n}}\n", ""),
}


@pytest.mark.parametrize("file", FUNCTIONS)
@pytest.mark.parametrize(
    "damage", ["go(1, ", "if (x) {", "x = [1", 'say("open)', "go())", "x = = 1", "} }", "@ ? $"]
)
def test_a_syntax_error_costs_only_the_function_that_it_touches(file, damage):
    head, function, tail = FUNCTIONS[file]
    bodies = {"first": "go(1)", "broken": damage, "third": "go(3)", "fourth": "go(4)"}
    text = head + "".join(function.format(name=n, body=b) for n, b in bodies.items()) + tail
    assert [name for name in names(file, text) if name != "broken"] == ["first", "third", "fourth"]


def test_a_lone_constructor_with_stray_spaces_has_no_functions():  # code2vec#23
    assert names("A.java", "public Basket(Str ing own er) { th is.own er = own er; }") == []


def test_spaces_between_all_tokens_change_nothing():  # code2seq#127
    tight = "class A { Map<K,List<V>> group(int n) { return n >> 1 > 0 ? a.b(n) : null; } }"
    loose = " ".join(re.findall(r"\w+|>> (?=1)|\S", tight))
    assert read("A.java", loose)[0].features == read("A.java", tight)[0].features


def test_a_one_statement_override_counts():  # code2vec#55
    assert names("A.java", "@Override public int size() { return 0; }") == ["size"]


def test_conditionals_inside_a_declaration_do_not_hide_the_class():  # tree-sitter-c-sharp#376
    text = """class A {
    void First() { Go(); }
#if NEW
    [Obsolete]
#endif
    void Second() { Go(); }
#if NEW
    public int Third(Span<int> values)
#else
    public int Third(int[] values)
#endif
    { return values.Length; }
    void Fourth() { Go(); }
}"""
    assert names("A.cs", text) == ["First", "Second", "Third", "Fourth"]


def test_columns_count_code_points():  # py-tree-sitter#31
    line = 'let s = "漢字😀"; function 取得Name() { return s; }'
    (function,) = read("a.js", line)
    assert (function.name, function.column) == ("取得Name", line.index("取得") + 1)


def test_many_ancestor_walks_across_files_do_not_crash():  # py-tree-sitter#472
    assert len({len(read(file)) for _ in range(60) for file in ("widgets.js",)}) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\x7fELF\x02\x01" + bytes(range(256)) * 9, "binary"), (bytes(99), "binary")],
    ids=["executable", "zeros"],
)
def test_binary_content_is_an_error(content, message):
    with pytest.raises(HeedfulError, match=message):
        read("a.py", content)


@pytest.mark.parametrize("name", ["big.py", "big.py.gz"])
def test_a_file_past_the_limit_is_an_error(tmp_path, name):
    content = b"\n" * (MAX_SOURCE_BYTES + 1)
    (tmp_path / name).write_bytes(gzip.compress(content, 1) if name.endswith("gz") else content)
    with pytest.raises(HeedfulError, match="limit of 16 MB"):
        read_file(tmp_path / name)


def test_accessors_are_told_by_their_bodies():
    assert [f.name for f in read("Basket.java") if f.is_accessor] == ["getOwner", "setOwner"]


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("a.py", "def _run(): pass", "_parse_url_utf8"),
        ("a.py", "def runFast(): pass\ndef runSlow(): pass", "parseUrlUtf8"),
        ("a.java", "class A { void run() { toURL(); } }", "parseURLUtf8"),
        ("a.cs", "class A { void Run() {} }", "ParseUrlUtf8"),
        ("a.go", "func Run() {}\nfunc runFast() {}", "ParseUrlUtf8"),
        ("a.go", "func run() {}\nfunc RunFast() {}", "parseUrlUtf8"),
        ("a.cpp", "void RunFast() {}", "ParseUrlUtf8"),
    ],
)
def test_names_are_written_in_the_files_style(file, text, expected):
    assert read(file, text)[0].style.write(("parse", "url", "utf"), {"utf": "8"}) == expected


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("a.cc", "void A::Go() LOCKS_REQUIRED(mu) { x(); }", "Go"),
        (
            "a.cc",
            "class A { int size() const EXCLUDED(m) { x(); } void clear() NOEXCEPT {} };",
            "size clear",
        ),
        ("a.cc", "int parse::parse(int a) { return a; }", "parse"),
        ("a.cc", "template<class T> inline EXPORT Vec<T>::Vec(T x) { y(); }", ""),
        ("a.c", "LUA_API int (lua_gettop) (lua_State *L) { return 1; }", "lua_gettop"),
        ("a.c", "static void printflike(1, 2)\nlogit(const char *f, ...) { x(); }", "logit"),
        ("a.tsx", "const Row = React.memo((p) => 1), go = useCallback(() => 1, []);", "Row go"),
        ("a.ts", "const total = items.map((x) => x); a.run ??= () => 1;", "run"),
        ("a.rs", "const STEP: fn() = || {};", "STEP"),
        (
            "A.java",
            "class A {\n<<<<<<< a\n void b() {\n=======\n"
            " void b(int x) {\n>>>>>>> b\n }\n void c() {}\n}",
            "b c",
        ),
    ],
)
def test_macros_wrappers_and_conflicts_do_not_hide_or_invent_functions(file, text, expected):
    assert names(file, text) == expected.split()


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.rs", '// heedful: ignore\n#[cfg(feature = "x")]\nfn a() { x() }'),
        ("a.ts", 'class A {\n// heedful: ignore\n@Get("x")\na() { x() } }'),
        ("a.cc", '// heedful: ignore\nextern "C" int a() { x(); }'),
        ("a.py", "def a(\n    x,\n):  # heedful: ignore\n    x()"),
    ],
)
def test_an_ignore_comment_reaches_past_attributes(file, text):
    assert [function.is_ignored for function in read(file, text)] == [True]
    assert not read(file, text.replace("ignore", "other"))[0].is_ignored
