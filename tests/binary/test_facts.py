"""Each kind of fact, against the symbols of the programs that the tests build."""

import os
import re
import struct
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import heedful
from heedful.binary.analysis.routines import analyse
from heedful.binary.answers import is_scored
from heedful.binary.facts import objective_c, system_calls
from heedful.binary.facts.entry import mains
from heedful.binary.facts.go import go_functions
from heedful.binary.facts.vtables import read_classes
from heedful.binary.formats.image import Image, Region
from heedful.binary.formats.loading import load
from heedful.binary.labels import label
from heedful.binary.namer import BinaryNamer
from heedful.binary.program import call_text
from heedful.binary.reader import read_program
from heedful.binary.recognised import RecognisedProgram
from heedful.binary.recognition.memory import Memory
from heedful.binary.recognition.recogniser import Recogniser
from heedful.binary.training import earn_confidence
from tests.binary.toolchains import PLATFORMS, functions, tool

HERE = Path(__file__).parent
UPLOADER = """
#include <sys/socket.h>
#include <unistd.h>
int main(int count, char **words) {
    int link = socket(AF_INET, SOCK_STREAM, 0);
    connect(link, (void *)words[0], 16);
    send(link, words[1], count, 0);
    sendto(link, words[1], count, 0, (void *)words[2], 16);
    return close(link) + rmdir(words[1]) + unlink(words[2]);
}
"""
ASSERTIONS = """
#include <assert.h>
#define KEEP __attribute__((noinline))
typedef unsigned long ticket_count;
static inline int checked_seat(int seat) { assert(seat < 90); return seat * 2; }
KEEP ticket_count count_tickets(const char *row) { assert(row); return *row; }
KEEP int first_seat(int seat) { return checked_seat(seat) + 1; }
KEEP int last_seat(int seat) { assert(seat != 7); return checked_seat(seat) - 5; }
int main(int n, char **words) { return count_tickets(*words) + first_seat(n) + last_seat(n); }
"""
EXTENSION = """
void *PyLong_FromLong(long), *PyModule_Create2(void *, int);
static void *first(void *self, void *given) { return PyLong_FromLong(1); }
static void *second(void *self, void *given) { return PyLong_FromLong(2); }
static void *third(void *self, void *given) { return PyLong_FromLong(3); }
static struct { const char *name; void *code; int flags; const char *doc; } methods[] = {
    {"open_gate", first, 4, "Open it."}, {"tickets", second, 0x82, 0}, {"other", third, 0}, {0}};
void *PyInit_gate(void) { return PyModule_Create2(methods, 3); }
"""


@pytest.fixture(scope="module")
def model():
    return heedful.load_model("binary-namer", device="cpu")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")

    def write(name, text):
        (folder / name).write_text(text)
        return folder / name

    return write


def facts_of(built, reason):
    """By the label of each function's symbol."""
    names = read_program(built.stripped.read_bytes()).facts.names
    return {
        label(symbol): fact
        for symbol, address in built.functions.items()
        for fact in names.get(address, [])[:1]
        if fact.reason == reason and fact.confidence > 0.7
    }


@pytest.mark.parametrize("platform", PLATFORMS)
def test_main_is_found_on_each_platform(cross, platform):
    built = cross(platform)
    program = read_program(built.stripped.read_bytes())
    assert (program.main, program.kind) == (built.functions["main"], f"{platform} C")


@pytest.mark.parametrize("platform", ["pe-x86-64", "pe-x86", "elf-x86", "elf-aarch64"])
def test_main_is_found_after_gccs_start_up_code(cross, platform):
    built = cross(platform, compiler="gcc")
    assert read_program(built.stripped.read_bytes()).main == built.functions["main"]


@pytest.fixture(scope="module")
def uploader(written, tmp_path_factory):
    @cache
    def build(compiler):
        out = tmp_path_factory.mktemp("static") / "uploader"
        tool(f"{compiler}-gcc", "-O2", "-static", written("uploader.c", UPLOADER), "-o", out)
        return out, functions("elf", out)

    return build


@pytest.mark.parametrize(
    "compiler", ["x86_64-linux-gnu", "i686-linux-gnu", "aarch64-linux-gnu", "musl"]
)
def test_a_static_uploader_is_named_by_its_system_calls(uploader, compiler):
    original, symbols = uploader(compiler)
    facts = read_program(original.read_bytes(), labelled=True).facts
    for name in ("socket", "connect", "send", "sendto", "close", "rmdir", "unlink"):
        best = facts.names[symbols[name]][0]
        assert (best.name, best.reason, best.confidence > 0.9) == (name, "system call", True)
    for wrong in ("accept", "__libc_recv", "get_peer_name", "creat64", "rmdir"):
        assert system_calls.contradicts(wrong, facts.wrappers[symbols["unlink"]])
    assert not system_calls.contradicts("remove_file", facts.wrappers[symbols["unlink"]])


def test_the_way_back_from_a_signal_starts_where_its_symbol_does(written, tmp_path):
    text = "#include <signal.h>\nint main(void) { return sigaction(2, 0, 0); }"
    tool("x86_64-linux-gnu-gcc", "-static", written("signal.c", text), "-o", out := tmp_path / "a")
    facts = read_program(out.read_bytes(), labelled=True).facts
    assert facts.names[functions("elf", out)["__restore_rt"]][0].name == "__restore_rt"


def test_a_model_earns_a_kind_from_held_out_functions(uploader, model):
    program = read_program(uploader("aarch64-linux-gnu")[0].read_bytes(), labelled=True)
    memory = Memory.empty().extended([("an earlier build", program)])
    namer = BinaryNamer(model.decoder, Recogniser(memory, model.recogniser.weights), model.earned)
    known = RecognisedProgram.of(program, namer.recogniser)
    small = [
        n
        for n, one in enumerate(program.routines)
        if is_scored(program, one) and one.instructions < 16
    ]

    def confident():
        best = (answer.guesses[0] for answer in namer.answers(known, small))
        return sum(one.reason == "recognised" and one.confidence >= namer.threshold for one in best)

    assert confident() == 0
    earn_confidence(namer, [(known, small)], keeps_threshold=True)
    assert confident() > 100 and list(namer.earned) == ["elf-x86-64 C", "elf-aarch64 C"]


def test_no_suggestion_contradicts_the_number(uploader, model):
    original, symbols = uploader("musl")
    tool("strip", original, "-o", stripped := original.with_name("stripped"))
    found = {one.address: one for one in heedful.name(stripped, model=model, top=5)}
    others = {"getpeername", "accept", "recv", "creat", "bind", "listen", "read"}
    for name in ("socket", "connect", "send", "close"):
        function = found[symbols[name]]
        assert function.confident and function.suggestions[0].name == name
        assert others.isdisjoint(one.name for one in function.suggestions)
        assert "system call" in {one.source for one in function.evidence}


@pytest.mark.parametrize(
    ("platform", "compiler"),
    [("elf-x86-64", "x86_64"), ("elf-x86", "i686"), ("elf-aarch64", "aarch64")],
)
def test_the_numbers_are_those_of_the_systems_headers(written, platform, compiler):
    header = written("numbers.c", "#include <asm/unistd.h>\n")
    macros = tool(f"{compiler}-linux-gnu-gcc", "-E", "-dM", header)
    numbers = {name: int(n) for name, n in re.findall(r"__NR_([a-z]+) (\d+)\n", macros)}
    table = system_calls.numberings()[platform]
    same = [name for name, number in numbers.items() if table.get(number) == name]
    assert len(same) > 0.93 * len(numbers) > 150  # the rest go by their wrappers' names


@pytest.mark.parametrize(
    ("platform", "compiler", "flags"),
    [
        ("elf-x86-64", "gcc", ""),
        ("elf-x86-64", None, ""),
        ("elf-x86-64", None, "-static"),
        ("elf-x86", None, ""),
        ("elf-aarch64", None, ""),
    ],
)
def test_an_assertion_names_only_the_function_that_it_was_written_in(
    cross, written, platform, compiler, flags
):
    built = cross(
        platform,
        written("seats.c", ASSERTIONS),
        f"-fno-partial-inlining {flags}" if compiler else flags,
        compiler,
    )
    found = {name: fact.name for name, fact in facts_of(built, "assertion").items()}
    ours = {name: found.get(name) for name in ("count_tickets", "first_seat", "last_seat")}
    assert ours == {"count_tickets": "count_tickets", "first_seat": None, "last_seat": "last_seat"}


def test_the_decoder_does_not_read_an_inlined_assertion_either(cross, written, model):
    built = cross("elf-x86-64", written("seats.c", ASSERTIONS), "", None)
    found = {one.address: one for one in heedful.name(built.stripped, model=model, top=5)}
    assert not any("checked" in s.words for s in found[built.functions["first_seat"]].suggestions)
    best = found[built.functions["count_tickets"]].suggestions[0]
    assert (best.name, best.reason) == ("count_tickets", "assertion")


@pytest.mark.parametrize("platform", ["elf-x86-64", "elf-x86", "pe-x86-64", "macho-aarch64"])
def test_pythons_method_tables(cross, written, platform):
    flags = "-shared" + " -fPIC" * platform.startswith("elf")
    exported = "__declspec(dllexport) " * platform.startswith("pe")
    source = written(f"{platform}.c", EXTENSION.replace("void *PyInit", f"{exported}void *PyInit"))
    found = facts_of(cross(platform, source, flags), "method table")
    assert {name: fact.name for name, fact in found.items()} == {
        "first": "open_gate",
        "second": "tickets",
    }


@pytest.mark.parametrize("platform", ["macho-x86-64", "macho-aarch64"])
def test_objective_cs_method_lists(cross, platform):
    built = cross(platform, HERE / "facts.m")
    rows = re.findall(r"^(\w+) t ([-+]\[.*)$", tool("llvm-nm", built.original), re.M)
    names = read_program(built.stripped.read_bytes()).facts.names
    found = {at: facts[0].name for at, facts in names.items() if facts[0].reason == "method list"}
    assert found == {int(at, 16): name for at, name in rows} and len(found) == 4


def image_of(data, pointers, **more):
    """Data at 0x1000, and code at 0x8000."""
    regions = [Region(0x1000, 0x1000 + len(data), bytes(data), False)]
    return Image("macho", "x86-64", regions, [(0x8000, 0x9000)], 0, True, pointers=pointers, **more)


@pytest.mark.parametrize(("count", "expected"), [(1, [(0x8040, "-[Gate open]")]), (1 << 31, [])])
def test_a_relative_method_list_and_one_that_is_too_long(count, expected):
    data = bytearray(0x200)
    data[0x100:0x114] = struct.pack("<IIiii", 0x8000000C, count, 0x180 - 0x108, 0, 0x7040 - 0x110)
    data[0x190:0x19A] = b"Gate\0open\0"
    pointers = {0x1000: 0x1010, 0x1030: 0x1040, 0x1058: 0x1190, 0x1060: 0x1100, 0x1180: 0x1195}
    image = image_of(data, pointers, sections={"__objc_classlist": range(0x1000, 0x1008)})
    assert [(at, fact.name) for at, fact in objective_c.facts(image)] == expected


@pytest.mark.parametrize(
    ("platform", "compiler"),
    [*((one, None) for one in PLATFORMS), ("elf-x86-64", "gcc"), ("pe-x86-64", "gcc")],
)
def test_vtables_give_classes_constructors_and_destructors(cross, platform, compiler):
    found = facts_of(cross(platform, HERE / "facts.cpp", "-fno-exceptions", compiler), "vtable")
    scopes = {name: fact.scope for name, fact in found.items() if fact.scope}
    assert scopes.keys() >= {"Circle::area", "shapes::Shape::area", "Box::corners", "Box::print"}
    assert all(name.rpartition("::")[0] == scope for name, scope in scopes.items())
    whole = {name: fact.name for name, fact in found.items() if not fact.scope}
    assert whole.keys() >= {"Circle::Circle", "shapes::Shape::Shape", "Circle::~Circle"}
    assert list(whole.values()) == list(whole)


def test_a_virtual_function_is_suggested_as_a_member_of_its_class(cross, model):
    built = cross("elf-x86-64", HERE / "facts.cpp", "-fno-exceptions", "gcc")
    found = {one.name: one for one in heedful.name(built.original, model=model, top=3)}
    area = found["Circle::area"]
    assert (area.suggestions[0].name, area.suggestions[0].reason) == ("Circle::slot_2", "vtable")
    assert all(re.fullmatch("Circle::(?!_fini).+", one.name) for one in area.suggestions)
    assert "Box<long>::corners" in found
    calls = {one.text.partition("(")[0] for one in found["main"].evidence}
    assert {"operator new", "Circle::Circle", "measure"} <= calls


def test_no_two_slots_of_a_class_share_a_name(cross):
    built = cross("elf-x86-64", HERE / "facts.cpp", "-fno-exceptions", "gcc")
    program = read_program(built.stripped.read_bytes())
    slots = [fact.name for facts in program.facts.names.values() for fact in facts if fact.scope]
    assert len(slots) == len(set(slots)) > 4


def test_an_assertion_outranks_a_slot_and_may_name_an_operator(cross, tmp_path):
    (source := tmp_path / "gate.cpp").write_text("""
        #include <assert.h>
        struct Gate { int wide; virtual int width(); bool operator<(const Gate &) const; };
        __attribute__((noinline)) int Gate::width() { assert(wide); return wide; }
        bool Gate::operator<(const Gate &other) const { assert(other.wide); return wide < 3; }
        int main() { return Gate().width(); }
    """)
    found = heedful.name(cross("elf-x86-64", source).original)
    first = {one.name: one.suggestions[0].name for one in found if one.confident}
    assert first.items() >= {(name, name) for name in ("Gate::width", "Gate::operator<")}


def test_facts_are_confident_with_a_model_that_was_never_measured(build):
    model = heedful.load_model("binary-namer")
    model.decoder.calibration = replace(model.decoder.calibration, confident_from=None)
    confident = {one.name for one in heedful.name(build().original, model=model) if one.confident}
    assert {"main", "check_ticket_number"} <= confident and "zone_length" not in confident


def test_classes_that_inherit_from_each_other_or_from_too_many_are_read_in_time():
    data = bytearray(0x100)
    data[0x50:0x58] = struct.pack("<II", 0, 0xFFFFFFFF)
    data[0x80:0x89] = b"1A\x001B\x001C\0"
    pointers = {0x1008: 0x1080, 0x1010: 0x1020, 0x1028: 0x1083, 0x1030: 0x1000, 0x1048: 0x1086}
    imports = dict.fromkeys((0x1000, 0x1020, 0x1040), "vtable")
    classes, _ = read_classes(image_of(data, pointers | {0x10F0: 0x1040}, imports=imports), (), ())
    assert classes == {0x1000: ("A", (0x1020,)), 0x1020: ("B", (0x1000,)), 0x1040: ("C", ())}


@pytest.fixture(scope="module")
def go(written, tmp_path_factory):
    source = written(
        "main.go",
        "package main\ntype Server struct{ port int }\n"
        "//go:noinline\nfunc (s *Server) Run() { println(s.port) }\n"
        "func main() { (&Server{80}).Run() }\n",
    )

    def build(system, processor, *flags):
        out = tmp_path_factory.mktemp("go") / "program"
        settings = (f"GOOS={system}", f"GOARCH={processor}", "CGO_ENABLED=0")
        tool("go", "version")
        tool("env", *settings, "go", "build", *flags, "-o", out, source)
        return out

    return build


@pytest.mark.parametrize("target", [("linux", "amd64"), ("windows", "386"), ("darwin", "arm64")])
def test_gos_table_has_what_its_symbols_have(go, target):
    program = go(*target)
    rows = (row.split(None, 3) for row in tool("go", "tool", "nm", "-size", program).splitlines())
    symbols = {
        (int(row[0], 16), row[3].removesuffix(".abi0")): int(row[1])
        for row in rows
        if row[2] in "tT"
    }
    found = go_functions(load(program.read_bytes())[0])
    known = [one for one in found if (one.start, one.name) in symbols]
    assert len(known) > 0.97 * len(symbols) and len(found) <= len(symbols)
    assert all(0 <= symbols[one.start, one.name] - (one.end - one.start) < 64 for one in known)


def test_a_stripped_go_program_keeps_its_names(go):
    program = read_program(go("linux", "amd64", "-ldflags=-s").read_bytes())
    named = {program.symbols.get(routine.address): routine for routine in program.routines}
    assert {"main.(*Server).Run", "runtime.open"} <= named.keys() and None not in named
    calls = [call_text(site, program.exports) for site in named["main.main"].calls]
    assert calls[0].startswith("main.(*Server).Run(") and program.kind == "elf-x86-64 Go"
    assert program.exports == program.symbols  # so none of them is scored


def go_table(magic, count=2):
    """Two functions at 0x8000, in each of the layouts that the installed Go may not write."""
    names, size = b"\0main.first\0main.second\0", 8 if magic in (0xFB, 0xFA) else 4
    start, row = (0x8000, "<QQ") if size == 8 else (0, "<II")
    table_at = {0xFB: 16}.get(magic, 0x80)
    base, names_base = (0, 0x200) if magic == 0xFB else (table_at, 0)
    parts = {0xFB: [], 0xFA: [0, 0x200, 0, 0, 0, 0x80]}.get(
        magic, [0, 0x8000, 0x200, 0, 0, 0, 0x80]
    )
    data = bytearray(0x200) + names
    struct.pack_into(f"<B3s2x2B{len(parts) + 1}Q", data, 0, magic, b"\xff" * 3, 1, 8, count, *parts)
    for index, name in enumerate((1, 12, 0)):
        record = 0x100 + 0x40 * index
        struct.pack_into(row, data, table_at + 2 * size * index, start + 16 * index, record - base)
        struct.pack_into("<I", data, record + size, names_base + name)
    return data


@pytest.mark.parametrize("magic", [0xFB, 0xFA, 0xF0, 0xF1])
def test_each_layout_of_gos_table(magic):
    def read(table, pointers):
        return go_functions(image_of(bytes(16) + table, pointers))

    expected = [(0x8000, 0x8010, "main.first"), (0x8010, 0x8020, "main.second")]
    assert read(go_table(magic), {0x7000: 0x1010}) == expected
    assert read(go_table(magic), {}) == []  # as in another program that this one carries
    assert read(go_table(magic, count=1 << 60), {0x7000: 0x1010}) == []


def test_rust_gives_its_main_its_source_files_and_qualified_labels(written, tmp_path):
    source = written(
        "gate.rs",
        "#[inline(never)] fn seat(row: &[u8], n: usize) -> u8 {\n row[n] }\n"
        'fn main() { std::process::exit(seat(b"ab", std::env::args().len()) as i32) }\n',
    )
    tool("rustc", "-O", "-Cprefer-dynamic", source, "-o", tmp_path / "gate")
    program = read_program((tmp_path / "gate").read_bytes(), labelled=True)
    at = {labels[0]: address for address, labels in program.labels.items()}
    assert (program.written_in, program.main) == ("Rust", at["gate::main"])
    assert program.facts.files[at["gate::seat"]] == f"{os.fspath(source)}:2"


def test_rusts_main_is_found_when_its_start_up_code_is_inlined(written, tmp_path):
    source = written(
        "inlined.c",
        """#include <signal.h>
        #include <stdio.h>
        #define APART __attribute__((noipa)) static
        #define FOUR(x) x; x; x; x
        APART void own(void) { puts("own"); }
        APART void handler(int number) { puts("overflow"); }
        APART int mark(void (*run)(void)) { run(); return 0; }
        int main(void) { FOUR(FOUR(signal(11, handler))); return mark(own) + 1; }""",
    )
    tool("gcc", "-O2", source, "-o", out := tmp_path / "inlined")
    (image,), at = load(out.read_bytes()), functions("elf", out)
    assert mains(image, analyse(image), "Rust") == [at["main"], at["own"]]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('APART void f(void) { puts("Usage: x"); exit(2); }', [0.9]),
        ('APART void f(void) { printf("x %d\\nusage: x\\n", 1); exit(2); }', [0.9]),
        ('APART int f(void) { return puts("Usage: x") + 1; }', [0.55]),
        ('APART void f(void) { puts("memory usage: high"); exit(2); }', []),
        ('static inline void f(void) { puts("Usage: x"); exit(2); }', []),
    ],
)
def test_a_function_that_prints_the_usage_and_exits(tmp_path, body, expected):
    (tmp_path / "a.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n#define APART __attribute__((noinline))\n"
        f"{body}\nint main(int n, char **v) {{ if (n > 1) f(); return 0; }}\n"
    )
    tool("gcc", "-O2", "-s", tmp_path / "a.c", "-o", tmp_path / "a")
    names = read_program((tmp_path / "a").read_bytes()).facts.names
    assert [
        f.confidence for facts in names.values() for f in facts if f.name == "usage"
    ] == expected
