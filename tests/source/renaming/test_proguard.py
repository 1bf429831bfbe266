import re
import subprocess
from pathlib import Path

import pytest

import heedful
from tests.source.renaming.conftest import needs, records_for

TYPES = {
    "p/a.java": """package p;
import java.util.*; import java.io.*; import java.util.function.*;
import java.nio.file.Path; import q.b.c;
public class a<T extends Number & Comparable<T>, U> {
    int a(int a, String[] b, long c[][], Object... d) { return 0; }
    T a(U a, List<? extends T> b, Map.Entry<T, U>[] c) { return null; }
    <V extends T, T extends Path> V[] a(V a, final File b, Supplier<U> c) { return null; }
    c b(java.util.Map.Entry<T, U> a, q.b b, q.b.c c, d d, Thread.State e)[] { return null; }
    static class d extends q.b { class e { void a(d this$0, e a, c b, f c, a<?, ?>.g d) {} } }
    class g { void a(@Deprecated g b, /* why */ boolean a) {} }
}""",
    "q/b.java": """package q;
public class b { public interface c {} protected static class f {} static void a(b a) {} }""",
}
FAMILIES = {
    "a.java": "interface a<T> { void a(T a); int b(); }",
    "b.java": "class b { public int b() { return 1; } private void c() {} void size() {} }",
    "c.java": """class c extends b implements a<String> {
        public void a(String a) {} void a(int a) {} void c() {} }""",
    "d.java": """class d { a<Long> a = new a<Long>() {
        public void a(Long a) {} public int b() { return 2; } }; void a() {} void b() {} }""",
    "e.java": "class e extends Thread { void a() {} }",
}


def mapping_for(files, choose):
    for name, text in files.items():
        (file := Path("sources", name)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    heedful.write_symbols("sources", records_for("sources", choose), "mapping.txt")
    return Path("mapping.txt").read_text()


@needs("javac")
def test_signatures_are_those_that_the_compiler_writes():
    found, owner = set(), None
    for line in mapping_for(TYPES, lambda _: "work").splitlines():
        if method := re.fullmatch(r"    (\S+) work[_\d]*\((.*)\) -> (\w+)", line):
            found.add(
                (owner, method[3], descriptor(method[1], *filter(None, method[2].split(","))))
            )
        else:
            owner = re.fullmatch(r"(\S+) -> \1:", line)[1]
    subprocess.run(["javac", "-d", "classes", *Path("sources").rglob("*.java")], check=True)
    listing = subprocess.check_output(["javap", "-p", "-s", *Path("classes").rglob("*.class")])
    expected = set()
    for owner, members in re.findall(r"class ([\w.$]+).*\{([^}]*)", listing.decode()):
        expected |= {(owner, *m) for m in re.findall(r" ([ab])\(.*\n +descriptor: (.*)", members)}
    assert found == expected and len(found) == 7


def descriptor(returns, *parameters):
    letters = {"void": "V", "int": "I", "long": "J", "boolean": "Z"}

    def one(name):
        bare = name.rstrip("[]")
        return "[" * name.count("[") + letters.get(bare, f"L{bare.replace('.', '/')};")

    return f"({''.join(map(one, parameters))}){one(returns)}"


def test_methods_that_override_have_one_name_and_others_never_do():
    names = {"b.b": "size", "b.c": "reset", "c.a": "accept", "c.c": "toString", "e.a": "start"}
    names |= {"d.a": "size", "d.b": "int"}
    assert mapping_for(FAMILIES, lambda f: names.get(f"{f.scope}.{f.name}")).splitlines() == [
        "a -> a:",
        "    int size_2() -> b",
        "    void accept(java.lang.Object) -> a",
        "b -> b:",
        "    int size_2() -> b",
        "    void reset() -> c",
        "c -> c:",
        "    void accept(java.lang.String) -> a",
        "    void accept_2(int) -> a",
        "    void toString_2() -> c",
        "d -> d:",
        "    void int_2() -> b",
        "    void size() -> a",
        "e -> e:",
        "    void start_() -> a",
    ]


@pytest.mark.parametrize(
    "change", [("start", "mine"), ("e -> e", "Timer -> e"), ("\n", " # why\n")]
)
def test_a_mapping_replaces_only_an_earlier_one_that_nobody_has_edited(change):
    mapping = mapping_for(FAMILIES, lambda _: "start")
    assert mapping_for(FAMILIES, lambda _: "start") == mapping
    Path("mapping.txt").write_text(edited := mapping.replace(*change))
    with pytest.raises(heedful.HeedfulError, match="will not be replaced"):
        mapping_for(FAMILIES, lambda _: "start")
    assert Path("mapping.txt").read_text() == edited


def test_the_names_that_jadx_made_up_are_traced_to_the_class_files():
    source = """package defpackage;
    /* renamed from: a */
    public class C0001a {
        /* JADX INFO: renamed from: a$b, reason: collision with another */ class C0002b {}
        @Deprecated
        /* renamed from: a */
        public void m1234a(C0001a c0001a, C0002b c0002b) {}
        /* renamed from: b */
        public void m1235b() {}
    }"""
    assert mapping_for({"C0001a.java": source}, lambda _: "run") == (
        "a -> a:\n    void run(a,a$b) -> a\n    void run_2() -> b\n"
    )


def test_a_type_that_could_be_from_two_packages_is_not_guessed():
    source = "import x.*; import y.*; class a { void a(Thing a) {} void b(String a) {} }"
    assert mapping_for({"a.java": source}, lambda _: "run") == (
        "a -> a:\n    void run(java.lang.String) -> b\n"
    )


def test_a_supertype_is_found_behind_a_class_that_hides_it():
    files = {
        "b.java": "class b { interface a { void a(); } }",
        "c.java": "class c { class b {} class d implements b.a { public void a() {} } }",
    }
    assert mapping_for(files, lambda _: "run") == (
        "b$a -> b$a:\n    void run() -> a\nc$d -> c$d:\n    void run() -> a\n"
    )
