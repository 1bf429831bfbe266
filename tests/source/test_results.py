import pytest

from heedful.source.reading.groups import ALL_GROUPS
from heedful.source.reading.tags import POLARITY_TRAITS, RESULT_TRAITS, Mark, Role, role_mask
from tests.conftest import read
from tests.source.test_features import words_in


def first(ending, text):
    return read(f"a.{ending}", text, groups=ALL_GROUPS)[0]


def traits_in(function, table):
    traits = int.from_bytes(function.features.traits, "little")
    return {name for name, trait in table.items() if traits & trait}


@pytest.mark.parametrize(
    ("ending", "text", "true", "false"),
    [
        ("cpp", "bool f() { return !tokens.empty(); }", "", "tokens empty"),
        ("c", "int f() { return (count > 0 && !(busy)); }", "count", "busy"),
        ("py", "def f():\n    return len(tokens) == 0", "", "len tokens"),
        ("py", "def f():\n    return owner is not None or not idle", "owner", "idle"),
        ("rs", "fn f() -> bool { assert!(ready); !done }", "", "done"),
        ("go", "package a\nfunc f() bool { if bad { return false }; return true }", "", "bad"),
        ("js", "function f() { for (;;) if (unsafe) return true; return false }", "unsafe", ""),
        ("ts", "const f = () => state !== closed", "", "state closed"),
        ("cs", "class A { bool F() => owner == null; }", "", "owner"),
        ("java", "class A { boolean f() { if (!ok) { return false; } return true; } }", "ok", ""),
        ("js", "function f() { run(() => { return !inner }); return outer }", "", ""),
    ],
)
def test_words_are_marked_by_what_is_returned_when_they_hold(ending, text, true, false):
    function = first(ending, text)
    assert words_in(function, Mark.MEANS_TRUE) == set(true.split())
    assert words_in(function, Mark.MEANS_FALSE) == set(false.split())


def test_any_differs_from_all():
    text = "def f(xs):\n    for x in xs:\n        if not odd(x): return {}\n    return {}"
    any_, all_ = first("py", text.format(True, False)), first("py", text.format(False, True))
    assert traits_in(any_, POLARITY_TRAITS) == {"true_early", "false_last"}
    assert traits_in(all_, POLARITY_TRAITS) == {"false_early", "true_last"}
    assert words_in(any_, Mark.NEGATED) == {"odd"}


@pytest.mark.parametrize(
    ("ending", "text", "kinds", "words"),
    [
        ("java", "class A { A f() { on = true; return this; } }", "itself", ""),
        ("java", "class A { B f() { return new Box(size); } }", "new", "box"),
        (
            "py",
            "def f():\n    if a: return None\n    return db.load(key)",
            "nothing call several",
            "load",
        ),
        ("rs", "fn f(&self) -> u8 { self.width }", "member", "width"),
        ("go", "package a\nfunc f() (int, error) { return total, nil }", "variable", "total"),
        ("c", "void f() { return; }", "", ""),
    ],
)
def test_what_is_returned_is_read(ending, text, kinds, words):
    function = first(ending, text)
    assert traits_in(function, RESULT_TRAITS) == set(kinds.split())
    assert words_in(function, role_mask(Role.RETURNED)) == set(words.split())


def test_verbs_and_plurals_are_worked_out():
    function = first("java", "class A { List<Entry> f() { return validator.run(mapped); } }")
    assert words_in(function, role_mask(Role.INFLECTED)) == {"validate", "map", "entries"}
