"""Valid code that the grammars misread: it gives what its plain spelling gives."""

import ast
import json
import random
import re
import unicodedata
from pathlib import Path

import pytest

from heedful.naming.words import split_words
from heedful.source.reading.languages import language_of
from heedful.source.reading.parsing import parse
from tests.conftest import SAMPLE_FILES, SAMPLES, names, read, renamed

FLOW = """// @flow
type Hooks = {| +done: (code: number) => void, ...Base, map: string => void |};
opaque type Id = string;
class Shelf<+T: Item> extends Base<Hooks> {
  byId: {[number]: ?(...mixed[]) => void, ...};
  zebra(id: ?Id): ?T { if (id) { return (this.zebra(id): any); } }
  static async fill<U: {id: Id}>(to: (mixed => mixed) | null): Promise<*> { await to; }
}
export const isBare = (shelf: Shelf<>): boolean => !shelf;
export function isId(x: mixed): boolean %checks { return !!x; }
"""
QT = """QT_BEGIN_NAMESPACE
namespace ui VISIBLE {
DECLARE_HANDLE(Pen)
template <class T, int N = (1 > 0)> class API_OF(Ui) Panel final : public Base<T> {
    Q_OBJECT
    Q_PROPERTY(int width READ width)
public:
    INLINE Panel(int w) NOTHROW : width_(w), tag_{0} {}
    INLINE operator float() const { return 1; }
    NODISCARD HOT std::vector<T> zebra(T *to BORROWED) const REQUIRES(!mu) { return zebra(to); }
public Q_SLOTS:
    void repaint() { TRACE(out << 1;); IF_SOME(p, pen) { draw(p); } else { wait(); } }
};
}
QT_END_NAMESPACE
TEST(Panel, paints) { go(); }
"""
# Each has a function `zebra` that mentions itself.
FORMS = [
    ("a.c", "char *\nzebra(s, n)\n  char *s; /* text */\n  int n;\n{ return zebra(s); }", "zebra"),
    ("a.c", "struct a **zebra(f, g) int (*f)(), g; { zebra(f); }\nint b() {}", "zebra b"),
    ("a.c", "zebra(n)\nint n;\n{ zebra(n); }\nstatic b(c) char *c; { go(); }", "zebra b"),
    ("a.c", "ON_EXIT(drop, struct b *, if (_T) put(_T))\nint zebra(void) { zebra(); }", "zebra"),
    ("a.c", "static __scanf(1, 2) void zebra(char *f, ...) __holds(a->b) { zebra(f); }", "zebra"),
    ("a.c", "EXPORT(struct a *) zebra(struct b *b) PURE { return zebra(b); }", "zebra"),
    ("a.c", "static LIST_OF(Key) *zebra(LIST_OF(Key) *k) { return zebra(k); }", "zebra"),
    ("a.c", "static char *zebra ARGS((int n)) { return zebra(n); }", "zebra"),
    ("a.c", "void zebra(int i) { dispatch (OPCODE(i)) { zebra(i); } }", "zebra"),
    ("a.c", "byte * my_cdecl\nzebra(byte *b, ...) { return zebra(b); }", "zebra"),
    ("a.cpp", "struct A { virtual void zebra(bool on) {}; int b() const {} };", "zebra b"),
    (
        "a.js",
        "class A { with(b) {} using() {} zebra() { zebra(); } }\nc = = 1;",
        "with using zebra",
    ),
    ("a.c", "VAR(a, void *)\nVAR(b, int *)\nvoid\n__c(D e) {}\nint zebra() {}", "__c zebra"),
    ("a.cpp", QT, "zebra repaint"),
    ("a.cpp", "BEGIN_NS\nstruct A { int zebra() { return zebra(); } };\nEND_NS", "zebra"),
    ("a.cpp", "BEGIN_NS\nnamespace a { int zebra() { return zebra(); } }\nEND_NS", "zebra"),
    ("a.cpp", "DECLARE(A)\nA::A(int b) : c(b) {}\nDECLARE(B)\nB A::zebra() { zebra(); }", "zebra"),
    ("a.cpp", "struct A { F zebra = [this] { zebra(); }; };", "zebra"),
    ("a.cpp", "void a() { b->zebra = [] { zebra(); }; C c{.d = [] {}}; }", "a zebra d"),
    (
        "a.cu",
        "template <int N> __global__ void __launch_bounds__(N, 2) zebra(float *__restrict__ x) {\n"
        "  extern __shared__ float s[]; zebra<N><<<dim3(1, 2), N>>>(x); }\n"
        "__host__ __device__ __forceinline__ Vec sum(Vec a) { return a; }",
        "zebra sum",
    ),
    (
        "a.ino",
        "const char t[] PROGMEM = {1};\nISR(TIMER_vect) { go(); }\n"
        "void IRAM_ATTR zebra() { zebra(); }\nICACHE_RAM_ATTR void tick() {}",
        "zebra tick",
    ),
    (
        "a.cppm",
        "module;\nexport module a.b:c;\nimport <map>;\nexport import :d;\n"
        "export Id zebra() { return zebra(); }\nexport { int e() {} }\n"
        "export namespace f { export template <class T> T g(T) {} }",
        "zebra e g",
    ),
    ("a.js", FLOW, "zebra fill isBare isId"),
    ("a.js", 'class A { "zebra"() { this["zebra"](); } ["b"]() {} [c]() {} }', "zebra b"),
    ("a.ts", "const a = { 'zebra'(): void { a.zebra(); }, 'b:c'() {} };", "zebra"),
    ("a.js", 'a["zebra"] = () => a.zebra(); a[b] = () => 1;', "zebra"),
    ("a.go", "var a = &B{zebra: func() { a.zebra() }}", "zebra"),
    ("a.go", 'var a = map[K]F{"zebra": func() { a["zebra"]() }, Kind: func() {}}', "zebra"),
    ("a.java", "class A { A() { this.zebra = () -> zebra.run(); b = (R) c -> 1; } }", "zebra b"),
    ("a.cs", "class A { A() { this.zebra = () => zebra(); b.Click += (s, e) => Go(); } }", "zebra"),
    (
        "a.cs",
        "class A { F zebra { get; } = () => zebra(); B b = new B { C = d => 1 }; }",
        "zebra C",
    ),
    ("a.cs", "class A {\n#if B\nvoid C() {}\n#else\nint zebra() => zebra();\n#endif\n}", "C zebra"),
    ("a.rs", "fn a() { b.zebra = || b.zebra(); C { d: || 1 }; }", "a zebra d"),
    ("a.py", "if (zebra := lambda: zebra()): pass", "zebra"),
    ("a.py", "def zebra():\n    a = (b.  # c\nzebra)\n    return a\ndef d(): pass", "zebra d"),
    ("a.py", "class A:\n    def zebra(s):\n        (s +\n  zebra)\n    def b(s): pass", "zebra b"),
]


@pytest.mark.parametrize(("file", "text", "expected"), FORMS)
def test_each_form_is_found_and_nothing_else(file, text, expected):
    assert names(file, text) == expected.split()
    assert parse(text, language_of(file)).unparsed == []


@pytest.mark.parametrize(("file", "text", "expected"), FORMS)
def test_the_name_is_masked_in_each_form(file, text, expected):
    place = expected.split().index("zebra")
    features = read(file, text)[place].features
    assert "zebra" not in features.words
    assert features == read(file, renamed(text, "zebra", "okapi"))[place].features


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ("char *cut(text, size) char *text; int size;", "char *cut(char *text, int size)"),
        ("static __scanf(1, 2) int cut(char *text) __holds(a->b)", "static int cut(char *text)"),
    ],
)
def test_a_repaired_head_reads_as_the_plain_one(odd, plain):
    body = "\n{ return trim(text, size); }"
    assert read("a.c", "/* Cuts. */\n" + odd + body)[0].features == (
        read("a.c", "/* Cuts. */\n" + plain + body)[0].features
    )


def test_pythons_continuation_lines_may_start_anywhere():
    rng = random.Random(0)
    for path in sorted(Path(json.__file__).parent.glob("*coder.py")):
        plain = ast.unparse(ast.parse(path.read_text()))
        # Attributes in brackets, outside strings.
        places = re.compile(r"""(?m)^( [^'"\n]*\([\w, ]*\w\.)(?=\w[^'"\n]*\)$)""")
        odd = places.sub(lambda match: match[1] + "\n" + " " * rng.randrange(4), plain)
        assert odd != plain and ast.unparse(ast.parse(odd)) == plain
        assert [f.digest for f in read("a.py", odd)] == [f.digest for f in read("a.py", plain)]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.py", "def a(): pass\n\ndef lost(b c, (:\n    ]]\n\ndef d(): pass"),
        ("a.cpp", "int a() {}\n\nvoid A::lost(B::C ^ s, D::E ^ v) { go(); }\n\nint d() {}"),
        ("a.go", "func a() {}\n\nfunc lost(b ]] {\n\nfunc d() {}"),
        ("a.js", "function a() {}\n\nfunction lost(b, ] {\n\nfunction d() {}"),
    ],
)
def test_the_lines_of_a_lost_function_are_told(file, text):
    parsed = parse(text, language_of(file))
    assert [function.name for function in parsed.functions] == ["a", "d"]
    assert parsed.unparsed == [(3, 3)]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.c", "DECLARE(a, struct b *)\nint c(int) PURE;\nint d[] = { E(1) E(2) };"),
        ("a.java", "class A { A(int b) { c = = 1; } void größe() {} }"),
        ("a.go", "func a(b int)\nvar c = = 1"),
        ("a.cs", "class A {\n#if B\nint C(D e)\n#else\nint C(F e)\n#endif\n{ return 1; } }"),
        ("a.py", "a = f(1 2)\ndef __init__(b): c c"),
    ],
)
def test_errors_that_hide_no_function_are_not_told(file, text):
    assert parse(text, language_of(file)).unparsed == []


def test_decomposed_accents_change_nothing():
    text = '# Résumé du café\ndef décode(entrée):\n    return décode(entrée.clé, "déjà vu")\n'
    assert read("a.py", unicodedata.normalize("NFD", text)) == read("a.py", text)
    assert split_words(unicodedata.normalize("NFD", "cléPrivée")) == ("clé", "privée")


@pytest.mark.parametrize("file", SAMPLE_FILES)
def test_no_break_spaces_change_nothing(file):
    rng, text = random.Random(0), (SAMPLES / file).read_text()
    pasted = re.sub(" ", lambda _: rng.choice(" \xa0\u202f"), text)
    assert read(file, pasted.encode("utf-8-sig")) == read(file)
