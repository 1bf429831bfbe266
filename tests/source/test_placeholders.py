import json
import random
import re
import shutil
from dataclasses import replace

import pytest

import heedful
from heedful.api.models import BUNDLED, SOURCE_NAMER
from heedful.naming.confidence import Calibration, NameCandidate
from heedful.naming.model import NamePrediction
from heedful.naming.words import split_words
from heedful.source.answers import NamedFunction
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.placeholders.rounds import named_in_rounds
from heedful.source.reading.reader import open_source
from heedful.source.reading.tags import Role, role_mask
from recipes.source_namer.disguises import decompiled, java, javascript, numbered
from recipes.source_namer.disguises.proguard import true_methods
from tests.api.test_cache import MODELS
from tests.conftest import SAMPLE_FILES, SAMPLES, read, renamed

MINIFIED = (
    "function t(e,n){return e.width*n}function He(t){return t.id+1}"
    "var r=e=>t(e,2)+He(e);class o{on(e){return this.#e(e)}#e(e){return!0}}export{r as area};"
)
OBFUSCATED = """class a { b a; int a(int n) { return this.a.b() + this.b(n); }
    int b(int var1) { return Math.abs(var1); } int b() { return 0; }
    public String toString() { return "ledger"; } }"""
GHIDRA = """undefined4 FUN_00401000(int param_1) { int iVar1;
    iVar1 = FUN_00401a2c(DAT_0060fe20); puts("ready"); return iVar1; }
int FUN_00401a2c(long param_1) { char acStack_28 [8]; return strlen(param_1); }"""
NUMBERED = '''def FUNC0(path):
    """Asks FUNC1."""
    return FUNC1(path)
def FUNC1(handle):
    return handle.size
'''
GONE = [
    ("a.js", MINIFIED, "minified", "t He r #e"),
    ("a.js", "function _0x3f2a(_0x1b9c) { return _0x1b9c.length; }", "minified", "_0x3f2a"),
    ("a.js", "function e(){return window.top}export{e as frame};", "minified", "e"),
    ("a.java", OBFUSCATED, "obfuscated", "a b b"),
    ("Main.java", "class Main { void m1234a() { m1235b(); } }", "obfuscated", "m1234a"),
    ("out.c", GHIDRA, "decompiled", "FUN_00401000 FUN_00401a2c"),
    ("out.c", "int sub_401000(int a1) { int v2 = a1; return v2; }", "decompiled", "sub_401000"),
    ("out.c", "int sub_4011c0(int arg1) { return data_404028; }", "decompiled", "sub_4011c0"),
    ("out.py", NUMBERED, "numbered", "FUNC0 FUNC1"),
]


def words_in(function, *roles):
    features, mask = function.features, role_mask(*roles)
    return [word for index, word in enumerate(features.words) if features.tags_of(index) & mask]


@pytest.mark.parametrize(("path", "code", "kind", "placeholders"), GONE)
def test_placeholders_are_known_and_give_no_words(path, code, kind, placeholders):
    functions = read(path, code)
    assert {function.kind for function in functions} == {kind}
    assert [f.name for f in functions if f.is_placeholder] == placeholders.split()
    words = {word for function in functions for word in function.features.words}
    pieces = {word for name in re.findall(r"\w*\d\w*", code) for word in split_words(name)}
    assert words.isdisjoint(pieces | {"a", "b", "e", "he"})


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.js", "function f(x) {\n  return x;\n}\nfunction id(i) {\n  return f(i);\n}\n"),
        ("a.js", "function dot(a, b, c, d) {\n  let x = a, y = b, z = c, w = d;\n  return x;\n}"),
        ("a.go", "package a\nfunc (c *Conn) Do(f func()) {}\nfunc (c *Conn) ID() int { return 1 }"),
        ("a.c", "int sha256(int v1, int v2) { return v1; } int add_dead(int a1) { return a1; }"),
        ("a.c", "int sub_facade(int arg1) { return data_1024; } int sub_add(void) { return 0; }"),
        ("a.c", "int __fastcall twice(int n) { int result = 2 * n; return result; }"),
        ("a.c", "void __thiscall resize(int width); int area(void) { return 0; }"),
        ("a.rs", "fn f32() {} fn f64() {} fn f16() {}"),
        ("P.java", "class P { int x() { return x; } int y() { return y; } P of() { return p; } }"),
        ("M.java", "class M { int m11() { return 1; } int m12() { return 2; } }"),
    ],
)
def test_terse_code_is_ordinary(path, code):
    assert {(f.kind, f.is_placeholder) for f in read(path, code)} == {(SourceKind.ORDINARY, False)}


@pytest.mark.parametrize("placeholder", ["a", "FUNC0", "sub_401000", "m1234a"])
@pytest.mark.parametrize("sample", SAMPLE_FILES)
def test_features_do_not_tell_that_a_name_is_a_placeholder(sample, placeholder):
    text = (SAMPLES / sample).read_text()
    text = renamed(text, "a", "an")
    before = read(sample, text)
    index = random.Random(sample + placeholder).randrange(len(before))
    old = before[index].name.lstrip("#")
    plain, gone = (read(sample, renamed(text, old, new)) for new in ("zorb", placeholder))
    assert gone[index].features == plain[index].features


def test_a_variable_is_not_taken_for_the_function_of_its_name():
    functions = {function.name: function for function in read("a.js", MINIFIED)}
    callers = [blank.label for blank in functions["t"].blanks if blank.role == Role.CALLER]
    assert callers == [functions["r"].label]
    assert words_in(functions["r"], Role.NAME) == ["area"]
    assert words_in(functions["r"], Role.IN_CALLEE) == ["width"]


def test_a_java_call_goes_to_the_overload_that_fits():
    caller, fitting, _, _ = read("a.java", OBFUSCATED)
    assert [blank.label for blank in caller.blanks if blank.role == Role.CALLEE] == [fitting.label]


@pytest.mark.parametrize(("path", "code"), [case[:2] for case in GONE])
def test_suggestions_take_no_style_from_placeholders(path, code):
    function = next(function for function in read(path, code) if function.is_placeholder)
    assert function.style.write(("get", "size"), {}) in ("getSize", "get_size")


def saying(*names, confidence=0.9):
    return NamePrediction([(NameCandidate(tuple(n.split()), 0, ()), confidence) for n in names], [])


def test_a_placeholder_is_never_suggested():
    function = read("a.js", MINIFIED)[0]
    for said, expected in ((["e", "scale"], ["scale"]), (["e", "he"], ["unnamed"])):
        record = NamedFunction("a.js", function, saying(*said), 0.5).record(top=4)
        assert [one.name for one in record.suggestions] == expected
        assert record.confident == (expected == ["scale"])


class Sure:
    def threshold_for(self, kind):
        return 0.5


def test_a_confident_name_reaches_its_callers_in_its_own_file():
    chain = "def FUNC0(): return FUNC1()\n" + "\n" * 3 + "def FUNC1(): return {}\n"
    files = [("a.py", read("a.py", chain.format(body))) for body in ("width", "other")]
    asked = []

    def predict(inputs, kind):
        asked.append(len(inputs))
        is_sure = [
            bool(f.tags_of(0) & role_mask(Role.VALUE)) and f.words[0] == "width" for f in inputs
        ]
        return [saying("measure", confidence=0.9 if sure else 0.1) for sure in is_sure]

    (caller, _), (stranger, _) = named_in_rounds(files, Sure(), predict)
    assert asked == [4, 1]
    assert words_in(caller.function, Role.CALLEE) == ["measure"]
    assert len(caller.function.origins.lines) == len(caller.function.features.words)
    assert "measure" not in stranger.function.features.words


def test_ordinary_functions_are_asked_once():
    functions, asked = read(SAMPLE_FILES[0]), []
    named_in_rounds(
        [("a", functions)],
        Sure(),
        lambda some, _: asked.extend(some) or [saying("run")] * len(some),
    )
    assert len(asked) == len(functions)


def test_a_model_is_confident_only_on_the_kinds_in_its_config(tmp_path):
    folder = shutil.copytree(BUNDLED / SOURCE_NAMER, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    always = {**config["calibration"], "confident_from": 0.0, "kinds": {}}
    config["calibration"] = {**always, "kinds": {"numbered": always}}
    (folder / "config.json").write_text(json.dumps(config))
    (tmp_path / "a.py").write_text(NUMBERED)
    (tmp_path / "a.c").write_text(GHIDRA)
    found = heedful.name([tmp_path / "a.py", tmp_path / "a.c"], model=folder)
    assert {(one.language, one.confident) for one in found} == {("python", True), ("c", False)}


@pytest.mark.parametrize(
    ("path", "code", "strays"),
    [
        ("a.py", "def %s(box): return box.width", ["FUNC0", "func1", "f"]),
        ("a.js", "function %s(e){return e.width}", ["t", "He", "$t", "e3", "_0x3f2a"]),
        ("a.js", "class Box { %s() { return this.width } }", ["#e"]),
        ("Box.java", "class Box { int %s() { return width; } }", ["a", "m1234a"]),
        ("a.c", "int %s(void) { return width; }", ["FUN_00401000", "sub_401000"]),
    ],
)
def test_a_made_up_name_in_an_ordinary_file_is_not_confident(path, code, strays):
    files = [(path, read(path, code % name)) for name in ("measure", "at", "md5", *strays)]
    assert len({(one.kind, one.features) for _, (one,) in files}) == 1
    found = named_in_rounds(files, Sure(), lambda some, _: [saying("width")] * len(some))
    assert [one.is_confident for (one,) in found] == [True] * 3 + [False] * len(strays)


def test_calibrating_anew_forgets_the_other_kinds():
    measured = Calibration(confident_from=0.7)
    both = measured.including("minified", replace(measured, confident_from=0.8))
    assert [both.of(kind).confident_from for kind in ("", "minified", "other")] == [0.7, 0.8, None]
    assert both.including("", both).of("minified").confident_from is None


def test_placeholders_are_neither_learned_nor_scored(tmp_path):
    (code := tmp_path / "code").mkdir()
    (code / "a.c").write_text(GHIDRA)
    (code / "a.py").write_text("".join(f"def add_{w}(): return {w}\n" for w in "abcdefghijkl"))
    *_, counts = heedful.prepare(code, out=tmp_path / "corpus", jobs=1)
    *_, scores = heedful.evaluate(code, jobs=1)
    assert counts.to_json()["functions"] == scores.to_json()["functions"] == 12

    base = shutil.copytree(MODELS / "namer", tmp_path / "base")
    config = json.loads((base / "config.json").read_text())
    config["calibration"]["kinds"] = {"decompiled": config["calibration"] | {"confident_from": 0.0}}
    (base / "config.json").write_text(json.dumps(config))
    heedful.train("name", code, out=tmp_path / "out", steps=1, start_from=base, jobs=1)
    adapted = heedful.load_model(tmp_path / "out")
    assert "fun" not in adapted.vocabulary.words and adapted.threshold_for("decompiled") is None


def test_check_passes_over_placeholders(tmp_path):
    code = "class Door { boolean %s() { return !locked; } }"
    for name, count in (("isLocked", 1), ("FUNC0", 0), ("func1", 0), ("a", 0)):
        (tmp_path / "Door.java").write_text(code % name)
        assert len(list(heedful.check(tmp_path / "Door.java", threshold=0))) == count


@pytest.mark.parametrize("sample", SAMPLE_FILES)
def test_a_rewritten_copy_keeps_its_functions_and_loses_their_names(sample):
    file, _, _ = open_source(sample, (SAMPLES / sample).read_bytes())
    made = {"numbered": numbered.numbered(file, sample)}
    if file.language.name == "c":
        made["decompiled"] = decompiled.decompiled(file, random.Random(0))
    elif file.language.name == "java":
        made["obfuscated"] = java.obfuscated(file, random.Random(0))
    elif file.language.name == "javascript":
        made["minified"] = javascript.minified(file, sample)
    for kind, copy in made.items():
        functions = read(copy.file_name, copy.code)
        assert {function.kind for function in functions} == {kind}
        for function, original in zip(functions, file.functions, strict=True):
            if kind != "obfuscated" or original.node.type != "lambda_expression":
                assert copy.true_name(function).lstrip("#") == original.key
    words = re.findall(r"\w+", made["numbered"].code)
    assert {function.key for function in file.functions}.isdisjoint(words)


def test_a_program_cut_into_functions_keeps_the_imports_that_it_is_told_to():
    code = b"int pack(int n) { return MAX(deflate(n), tally(n)); } int run() { return pack(1); }"
    file, _, _ = open_source("a.c", code)
    assert decompiled.undefined_callees(file) == ["deflate", "tally"]
    first, second = decompiled.apart(file, random.Random(0), {"deflate"})
    assert (list(first.names.values()), list(second.names.values())) == (["pack"], ["run"])
    assert re.findall("deflate|tally|MAX|pack|run", first.code + second.code) == ["deflate"]


def test_proguards_mapping_tells_overloads_apart():
    mapping = """shop.Cart -> a.a:
    int size -> a
    3:4:void add(shop.Cart$Item[],int) -> a
    java.lang.String label(java.lang.String) -> a
shop.Cart$Item -> a.b:
"""
    expected = {("a", "b[]", "int"): {"add"}, ("a", "String"): {"label"}}
    assert true_methods(mapping) == {"a/a": expected, "a/b": {}}
