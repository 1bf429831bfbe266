import pytest

from heedful.source.describing.reader import read_functions
from heedful.source.finding.kinds import Kind
from heedful.source.finding.terms import term

# Each file, with the special members and the constants that it has.
FILES = {
    "a.py": (
        """__all__ = ["A"]
LIMIT: int = 3
twice = lambda x: 2 * x
class A:
    KIND = "a"
    size: int = 0
    def __init__(self): LOCAL = 1
    def __eq__(self, other): return True
    def run(self): OTHER = 2
A.late = 1
""",
        "__init__,__eq__",
        "LIMIT,KIND",
    ),
    "A.java": (
        """class A {
  static final int limit = 3, MORE = 4;
  int size = 0;
  static { load(); }
  A() { int local = 1; }
  public static void main(String[] args) {}
  abstract void run();
  enum Colour { RED; Colour() {} }
  record Point(int x) { Point { check(x); } }
}""",
        "static,A,main,Colour,Point",
        "limit,MORE,RED",
    ),
    "a.cs": (
        """class A {
  const int Limit = 3;
  int size = 0;
  A() {}
  ~A() {}
  int Size { get { return size; } }
  int Half => size / 2;
  int this[int i] => i;
  public static A operator +(A a, A b) => a;
  public static implicit operator int(A a) { return 1; }
  event Action Done { add {} remove {} }
  enum Colour { Red }
}""",
        "A,~A,Size,Half,this[],operator +,operator int,Done",
        "Limit,Colour",
    ),
    "a.js": (
        """const fs = require("fs"), LIMIT = 3, twice = (x) => 2 * x;
const { a, b } = fs;
class A { static kind = "a"; size = 0; constructor() {} *[Symbol.iterator]() {} get half() {} }
describe("A", () => { const local = 1; });
for (let i = 0; ; ) {}
module.exports = function () {};
""",
        "constructor,[Symbol.iterator],exports",
        "LIMIT,kind",
    ),
    "a.ts": (
        """export const LIMIT: number = 3;
enum Colour { Red }
class A { static readonly kind = "a"; constructor(x: string); constructor(x: any) {} }
export default function () {}
""",
        "constructor,default",
        "LIMIT,Colour,kind",
    ),
    "a.go": (
        """package a
const (
\tRed = iota
\tGreen
)
var ErrGone = errors.New("gone")
var _ Reader = (*A)(nil)
func init() { const local = 1 }
""",
        "init",
        "Red,Green,ErrGone",
    ),
    "a.rs": (
        """const LIMIT: u8 = 3;
static NAME: &str = "a";
enum Colour { Red }
macro_rules! twice { () => {} }
impl Add for A { const ZERO: u8 = 0; fn add(self) {} }
fn main() {}
""",
        "main",
        "LIMIT,NAME,Colour,twice,ZERO",
    ),
    "a.c": (
        """#define A_H
#define LIMIT 3
#define TWICE(x) (2 * (x))
static const char *names[] = {"a"};
typedef enum { RED } colour;
enum state current;
int main(void) { int local = 1; }
""",
        "main",
        "LIMIT,TWICE,names,colour",
    ),
    "a.cpp": (
        """struct A {
  static constexpr int kLimit = 3;
  int size = 0;
  virtual void run() = 0;
  A() {}
  A(const A&) = delete;
  operator bool() const { return true; }
};
A::~A() {}
A& A::operator+=(int n) { return *this; }
""",
        "A,operator bool,~A,operator+=",
        "kLimit",
    ),
}


@pytest.mark.parametrize("path", FILES)
def test_search_reads_the_members_besides_the_same_functions(path):
    text, *expected = FILES[path]
    rows = read_functions(path, text.encode(), searchable=True)
    kinds = (Kind.SPECIAL, Kind.CONSTANT)
    assert [",".join(row.name for row in rows if row.kind == kind) for kind in kinds] == expected
    functions = [row.features for row in read_functions(path, text.encode())]
    assert [row.features for row in rows if not row.kind] == functions


def test_a_constant_has_its_comment_but_not_the_words_of_its_methods():
    text = b"/** Orchids. */\nexport const api = { run() { water() }, host: 'greenhouse' };"
    api, run = read_functions("a.js", text, searchable=True)
    assert {term("orchid"), term("greenhouse")} <= api.terms.keys()
    assert term("water") in run.terms.keys() - api.terms.keys()
