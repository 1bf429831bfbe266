"""What is settled without a model: names that are never judged, and names that plainly lie."""

import pytest

from heedful.files.inputs import Input
from heedful.source.checking.opposites import sides_of
from heedful.source.checking.reader import read_suspects
from heedful.source.reading.features import without_context
from heedful.source.reading.groups import ALL_GROUPS
from tests.conftest import SAMPLE_FILES, read

AROUND = {"java": "class A { %s }", "cs": "class A { %s }", "go": "package a\n%s\n"}


def suspects(ending, code):
    text = AROUND.get(ending, "%s\n") % code
    return {one.function.name: one for one in read_suspects(Input(f"a.{ending}", text.encode()))}


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("java", "@Override void add() { x(); } void own() { y(); }"),
        ("java", "@Test void removes() { x(); } void testAdd() { x(); } void own() { y(); }"),
        ("java", "interface I { default void add() { x(); } } void own() { y(); }"),
        ("java", "void own() { new Task() { void add() { x(); } }; }"),
        ("cs", "public override void Add() { x(); } void I.Put() { x(); } void own() { y(); }"),
        ("cs", "[Fact] void Removes() { x(); } void OnClick() { x(); } void own() { y(); }"),
        ("py", "class A(B):\n  def add(self): super().add()\n  def own(self): y()"),
        ("py", "class A(P):\n  def add(s): x()\nclass B(A):\n  def add(s): z()\ndef own(): y()"),
        ("py", "@pytest.fixture\ndef add(): x()\ndef test_add(): x()\ndef own(): y()"),
        ("py", "class A:\n  @size.setter\n  def size(s, v): x()\n  def own(s): y()"),
        (
            "tsx",
            "function Remove() { return <a/> }\nfunction useOpen() { x() }\nfunction own() { y() }",
        ),
        (
            "js",
            "make({ add() { x() }, put: () => x() }); a.open = () => x(); function own() { y() }",
        ),
        ("ts", "class A extends B { override add() { x() } own() { y() } }"),
        ("rs", "impl Add for A { fn add(&self) { x() } } impl A { fn own(&self) { y() } }"),
        ("rs", "trait T { fn add(&self) { x() } } #[test] fn removes() { x() } fn own() { y() }"),
        ("rs", "fn bench_add() { x() } fn it_adds() { x() } fn own() { y() }"),
        ("go", "func (a A) Close() { x() }\nvar c = C{Run: func() { x() }}\nfunc own() { y() }"),
        ("go", "type I interface { Add() }\nfunc (a A) Add() { x() }\nfunc (a A) own() { y() }"),
        ("cpp", "struct A : B { void add() override { x(); } void own() { y(); } };"),
        ("ino", "void setup() { x(); } void loop() { x(); } void own() { y(); }"),
    ],
)
def test_only_the_name_that_the_author_chose_is_judged(ending, code):
    assert list(suspects(ending, code)) == ["own"]


@pytest.mark.parametrize(
    ("ending", "code", "word", "instead"),
    [
        ("java", "void isReady() { ready = true; log(); }", "is", "nothing"),
        ("java", "String hasOwner() { return owner.name(); }", "has", "text"),
        ("java", "void getData() { data = fetch(); }", "get", "nothing"),
        ("java", "List<User> getUser() { return load(); }", "user", "users"),
        ("cs", "User GetUsers(int id) { return Load(id); }", "users", "user"),
        ("py", "def is_valid(x):\n  print(x)", "is", "nothing"),
        ("py", "def get_rows(self):\n  self.rows = load()", "get", "nothing"),
        ("js", "function hasTag(a) { if (a) return 'yes'; return 'no' }", "has", "no truth value"),
        ("go", "func findEntry(k string) []Entry { return all(k) }", "entry", "entries"),
        ("go", "func isUp() error { return ping() }", "is", "an error"),
        ("ts", "function getUser(): Promise<User[]> { return load() }", "user", "users"),
        ("rs", "fn is_done(&mut self) { self.flush(); }", "is", "nothing"),
        ("java", "void deleteFile(String owner) { this.owner = owner; }", "delete", "set"),
        ("py", "def set_size(self):\n  return self.size", "set", "get"),
        (
            "java",
            "boolean excludeField(F f) { return !rule.excludeField(f); }",
            "exclude",
            "not exclude",
        ),
        ("java", "boolean isOpen() { return !open; }", "open", "not open"),
        ("java", "boolean isOpen() { return this.closed; }", "open", "closed"),
        ("java", "boolean isEmpty() { return size() > 0; }", "empty", "not empty"),
        ("java", "boolean isIdle() { return state != State.IDLE; }", "idle", "not idle"),
        ("py", "def has_owner(self):\n  return self.owner is None", "owner", "not owner"),
        ("py", "def is_not_ready(self):\n  return self.ready", "not", "ready"),
        ("cs", "void Enable() { enabled = false; }", "enable", "not enable"),
        ("rs", "fn is_valid(&self) -> bool { self.is_invalid() }", "valid", "invalid"),
    ],
)
def test_a_broken_promise_names_its_word(ending, code, word, instead):
    (one,) = suspects(ending, code).values()
    assert one.contradiction[:2] == (word, instead)


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("c", "int is_ready(void) { return ready(); }"),
        ("java", "void deleteOnExit(boolean b) { deleteOnExit = b; }"),
        ("java", "boolean includeField(F f) { return !rule.excludeField(f); }"),
        ("java", "boolean isChild() { return parent != null; }"),
        ("py", "def start(self):\n  self.start = 0"),
        ("c", "int is_readable(int p) { return readable(p) == 0; }"),
        ("js", "function removeListener() { return noop }"),
        ("py", "@latest\ndef use_color(x):\n  paint(x)"),
        ("cpp", "bool has_key(int k) { return find(k).has_value(); }"),
        ("c", "void get_size(int *out) { *out = size(); }"),
        ("c", "void *get_buffer(void) { return make(); }"),
        ("java", "void isTrue(boolean b) { if (!b) throw new Error(); }"),
        ("java", "byte[] readByte(int n) { return take(n); }"),
        ("py", "def is_valid(x):\n  raise NotImplementedError"),
        ("py", "def get_rows():\n  yield load()"),
        ("js", "function isFree(name, callback) { callback(look(name)) }"),
        ("js", "const isFree = (name) => look(name)"),
        ("go", "func GetUser(w Writer) { w.Write(user) }"),
        ("java", "boolean isOpen() { return !closed; }"),
        ("java", "boolean isNotEmpty() { return size() != 0; }"),
        ("java", "boolean hasOwner() { return owner != null; }"),
        ("java", "boolean isNull() { return value == null; }"),
        ("java", "void clearDirty() { dirty = false; }"),
        ("cs", "void Disable() { enabled = false; }"),
        ("cpp", "bool bad() const { return !good_; }"),
    ],
)
def test_an_idiom_is_no_broken_promise(ending, code):
    (one,) = suspects(ending, code).values()
    assert one.contradiction is None


def test_an_accessor_is_right_only_if_its_field_and_its_verb_are():
    code = """int size() { return size; } int getWidth() { return mWidth; }
        void setName(int n) { name = n; } void getAge(int n) { age = n; }
        int getMin() { return max; }"""
    settled = [name for name, one in suspects("java", code).items() if one.is_settled]
    assert settled == ["size", "getWidth", "setName"]


def test_opposites_are_mutual_and_synonyms_are_not_opposed():
    for word in ("add", "get", "first", "enable", "input"):
        assert all(word in sides_of(other).opposites for other in sides_of(word).opposites)
    assert "fetch" not in sides_of("get").opposed and "erase" in sides_of("insert").opposed
    assert sides_of("unfold", {"fold"}).opposites == ("fold",)
    assert sides_of("unit", {"it"}) is sides_of("under", {"der"}) is None


@pytest.mark.parametrize("file", SAMPLE_FILES)
def test_taking_the_context_away_leaves_the_words_of_the_body(file):
    for whole, body in zip(
        *(read(file, context=c, groups=ALL_GROUPS) for c in (True, False)), strict=True
    ):
        found = without_context(whole.features)
        assert (found.words, found.traits) == (body.features.words, body.features.traits)
