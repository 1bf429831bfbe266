import csv
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import heedful
from heedful.binary.facts.go import build_info
from heedful.binary.formats.image import Image, Region
from heedful.binary.formats.loading import load
from heedful.binary.overview import packages
from heedful.binary.overview.libraries import make_up
from heedful.binary.overview.runs import OWN, runs_of
from heedful.binary.overview.topics import topic_of
from heedful.binary.reader import read_program
from heedful.binary.recognition.recogniser import Likeness
from tests.binary.conftest import nm
from tests.binary.toolchains import PLATFORMS, tool
from tests.conftest import json_lines, run

TOPICS = Path(__file__).with_name("topics.c")
EXPECTED = {
    "network": {"call_home"},
    "cryptography": {"mix"},
    "files": {"wipe_log"},
    "processes": {"start_shell"},
}
WITH_HOOKS = """volatile int n;
__attribute__((constructor)) static void early(void) { n += 3; }
__attribute__((destructor)) static void late(void) { n -= 5; }
__attribute__((noinline)) int count(void) { return n; }
int main(void) { return count() + 1; }"""
WITH_ZLIB = """#include <zlib.h>
int main(int count, char **words) {
    uLongf size = count;
    return uncompress((Bytef *)words[0], &size, (Bytef *)words[1], count) + *ZLIB_VERSION;
}"""


@pytest.fixture(scope="module")
def model():
    return heedful.load_model("binary-namer", device="cpu")


def overview(path, model):
    (record,) = heedful.overview(path, model=model, jobs=1)
    return record


def dealing(record, functions):
    names = {address: name for name, address in functions.items()}
    return {t.name: {names.get(one.address) for one in t.functions} for t in record.topics}


def linked(folder, compiler, source, *flags):
    tool(compiler, "-O2", source, *flags, "-o", folder / "original")
    tool("strip", folder / "original", "-o", folder / "stripped")
    return folder / "stripped", nm(folder / "original")


@pytest.fixture
def with_zlib(tmp_path):
    if not Path("/usr/lib/x86_64-linux-gnu/libz.a").exists():
        pytest.skip("needs Debian's zlib1g-dev")
    (tmp_path / "main.c").write_text(WITH_ZLIB)
    return tmp_path / "main.c"


@pytest.mark.parametrize("platform", PLATFORMS)
def test_topics_and_main_on_each_platform(cross, platform, model):
    built = cross(platform, TOPICS)
    record = overview(built.stripped, model)
    assert (record.language, record.written_in) == (platform, "C")
    assert dealing(record, built.functions) == EXPECTED
    files = next(topic for topic in record.topics if topic.name == "files")
    assert 'unlink("/var/log/gate")' in files.functions[0].evidence
    assert {one.name for one in record.libraries} <= {"mingw-w64", "msvc-runtime"}


def test_a_static_program_has_its_own_code_apart_and_calls_to_its_libc_count(tmp_path, model):
    stripped, functions = linked(tmp_path, "musl-gcc", TOPICS, "-static")
    record = overview(stripped, model)
    assert [one.name for one in record.libraries] == ["musl"] and record.imported == ()
    assert record.main == functions["main"] and record.toolchain.startswith("C, GCC ")
    assert dealing(record, functions) == EXPECTED

    own = {one.address: one for one in heedful.name(stripped, model=model, own=True)}
    assert len(own) == record.own_functions
    assert {functions[name] for name in ("main", "greet", "wipe_log", "mix")} <= own.keys()
    assert own.keys().isdisjoint(functions[name] for name in ("fopen", "puts", "fork", "malloc"))
    assert all(any(r.start <= at < r.end for r in record.own_ranges) for at in own)
    home = own[functions["call_home"]]
    assert (home.topics, home.callers) == (("network",), (functions["main"],))
    assert home.callees == (functions["socket"], functions["connect"])


@pytest.mark.parametrize(
    ("platform", "flags"),
    [
        *((one, "") for one in ("elf-x86-64", "elf-x86", "elf-aarch64")),
        *(("elf-x86-64", flags) for flags in ("-O0 -no-pie", "-shared -fPIC")),
    ],
)
def test_start_up_code_is_not_the_authors_but_a_constructor_is(
    cross, platform, flags, model, tmp_path
):
    (source := tmp_path / "hooks.c").write_text(WITH_HOOKS)
    built = cross(platform, source, flags, "gcc")
    ours = {built.functions[name] for name in ("early", "late", "count", "main")}
    record = overview(built.stripped, model)
    assert {one.address for one in heedful.name(built.stripped, model=model, own=True)} == ours
    assert (record.own_functions, record.libraries) == (4, ())
    hooks = {(one.address, *one.evidence) for one in record.entries if "tor" in one.evidence[0]}
    assert hooks == {
        (built.functions["early"], "constructor"),
        (built.functions["late"], "destructor"),
    }


@pytest.mark.parametrize("platform", ["pe-x86-64", "pe-x86"])
def test_mingws_runtime_does_not_swallow_a_small_program(cross, platform, model):
    built = cross(platform, TOPICS, "-w -Dfork=rand -Dsocket=strcmp -Dconnect=strncmp", "gcc")
    own = {one.address for one in heedful.name(built.stripped, model=model, own=True)}
    ours = ("call_home", "wipe_log", "start_shell", "greet", "mix", "spread", "main")
    assert own >= {built.functions[name] for name in ours}
    assert own.isdisjoint(built.functions[name] for name in ("__main", "__tmainCRTStartup"))


@pytest.mark.parametrize("platform", ["elf-x86-64", "macho-aarch64"])
def test_an_imported_files_name_may_be_any_bytes(cross, platform):
    content = cross(platform, TOPICS).stripped.read_bytes()
    name = load(content)[0].needed[0]
    odd = content.replace(name.encode(), b"\xd1" + name[1:].encode())
    assert load(odd)[0].needed[0] == f"\ufffd{name[1:]}"


def test_a_folder_gives_its_programs_though_it_has_source(cross, tmp_path, model):
    shutil.copy(TOPICS, tmp_path)
    copy = shutil.copy(cross("elf-x86-64", TOPICS).stripped, tmp_path)
    assert overview(tmp_path, model).path == copy


def test_a_library_is_either_linked_or_imported(with_zlib, tmp_path, model):
    header = Path("/usr/include/zlib.h").read_text()
    version = re.search(r'ZLIB_VERSION "(.+)"', header)[1]
    stripped, functions = linked(tmp_path, "gcc", with_zlib, "-l:libz.a")
    (zlib,) = overview(stripped, model).libraries
    assert (zlib.name, zlib.version) == ("zlib", version)
    found = {one.address: one.library for one in heedful.name(stripped, model=model)}
    assert [found[functions[name]] for name in ("inflate", "main")] == ["zlib", None]

    record = overview(linked(tmp_path, "gcc", with_zlib, "-lz")[0], model)
    assert (record.libraries, record.imported) == ((), ("libz.so.1", "libc.so.6"))
    assert record.own_functions == 1


@pytest.mark.parametrize(
    ("soname", "export", "is_itself"),
    [("libz.so.1", "get", True), ("libpacked.so", "get", True), ("gate.so", "PyInit_gate", False)],
)
def test_a_library_owns_its_code(with_zlib, tmp_path, model, soname, export, is_itself):
    with_zlib.write_text(WITH_ZLIB.replace("main", export))
    flags = "-shared", "-fPIC", f"-Wl,-soname,{soname},-Bsymbolic", "-l:libz.a"
    stripped, functions = linked(tmp_path, "gcc", with_zlib, *flags)
    record = overview(stripped, model)
    assert [one.name for one in record.libraries] == ["zlib"] * (not is_itself)
    assert (
        any(one.start <= functions["inflate"] < one.end for one in record.own_ranges) == is_itself
    )


def test_rusts_code_goes_to_the_crate_that_it_was_written_in(tmp_path):
    """Built as a distribution does, with the program's own crate in the registry too."""
    seats = "\n".join(
        f"#[inline(never)] pub fn seat_{n}(row: &[u8]) -> u8 {{ row[{n}] }}" for n in range(4)
    )
    users = "\n".join(
        f"#[inline(never)] fn user_{n}(row: &[u8]) -> u8 {{ seats::at(row, {n + 9}) }}"
        for n in range(9)
    )
    calls = [*(f"seats::seat_{n}(row)" for n in range(4)), *(f"user_{n}(row)" for n in range(9))]
    sources = {
        "seats-1.2.0/src/lib.rs": seats
        + "\n#[inline(always)] pub fn at(row: &[u8], n: usize) -> u8 { row[n] }",
        "gate-0.8.0/src/main.rs": users
        + "\n#[inline(never)] fn wave(row: &[u8]) -> u8 { row[30] }"
        + "\nfn main() { let row = &std::env::args().next().unwrap().into_bytes();"
        + f" std::process::exit((wave(row) ^ {' ^ '.join(calls)}) as i32) }}",
    }
    library, main = files = [tmp_path / "registry" / name for name in sources]
    for file, text in zip(files, sources.values(), strict=True):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    tool("rustc", "-O", "--crate-type=rlib", "--crate-name=seats", library, "--out-dir", tmp_path)
    tool("rustc", "-O", main, f"--extern=seats={tmp_path}/libseats.rlib", "-o", tmp_path / "gate")
    program = read_program((tmp_path / "gate").read_bytes(), labelled=True)
    owners, evidence, _ = make_up(program, [None] * len(program.routines))
    placed = {
        (name.rstrip("0123456789"), owners.get(at))
        for at, (name, *_) in program.labels.items()
        if name.startswith(("main::", "seats::"))
    }
    assert placed == {
        ("main::main", None),
        ("main::user_", None),
        ("main::wave", None),
        ("seats::seat_", "seats"),
    }
    assert evidence.keys() == {"rust", "seats"}


def test_the_command_in_each_form(cross, tmp_path):
    built = cross("elf-x86-64", TOPICS)
    text = run("overview", built.stripped).stdout
    assert re.search(
        rf"Processes: 1 function\n +{built.functions['start_shell']:x} .*/bin/sh", text
    )
    (record,) = json_lines(run("overview", built.stripped, "--format", "jsonl").stdout)
    assert (record["type"], record["main"]) == ("overview", built.functions["main"])
    (row,) = csv.DictReader(io.StringIO(run("overview", built.stripped, "--format", "csv").stdout))
    assert (row["library"], int(row["functions"])) == ("", record["own_functions"])
    refused = run("overview", TOPICS)
    assert refused.exit_code == 2 and "topics.c: is source code" in refused.stderr


def test_search_by_strings_calls_and_topics(cross, tmp_path):
    built = cross("pe-x86-64", TOPICS)
    shutil.copy(built.stripped, tmp_path / "gate.exe")
    queries = {"the gate's log": "wipe_log", "forking": "start_shell", "encrypt it": "mix"}
    for query, name in queries.items():
        assert heedful.search(query, tmp_path, top=1)[0].address == built.functions[name]
    assert heedful.search("photosynthesis", tmp_path) == []
    shown = run("search", "the gate's log", tmp_path / "gate.exe", "--top", "1").stdout
    assert f"gate.exe:{built.functions['wipe_log']:#x}" in shown and '"/var/log/gate"' in shown


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("main.(*Server).Run", None),
        ("example.org/gate/internal/keys.Load", None),
        ("example.org/gate/plugin.Load", "example.org/gate/plugin"),
        ("gopkg.in/yaml%2ev3.Unmarshal", "gopkg.in/yaml.v3"),
        ("type:.eq.[2]gopkg.in/yaml%2ev3.Node", "gopkg.in/yaml.v3"),
        ("slices.Sort[example.org/gate.Key]", "go"),
        ("vendor/golang.org/x/net/idna.ToASCII", "go"),
        ("memeqbody", "go"),
    ],
)
def test_gos_packages(name, library):
    modules = {"example.org/gate": None, "example.org/gate/plugin": "v1", "gopkg.in/yaml.v3": "v3"}
    assert packages.of_go(name, modules) == library


def test_gos_build_info_agrees_with_go(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("go.mod").write_text("module example.org/gate\n")
    Path("main.go").write_text('package main\nimport "os"\nfunc main() { os.Mkdir("x", 0) }\n')
    tool("go", "build", "-ldflags=-s", "-buildvcs=false")
    release = tool("go", "version", "gate").split()[-1].removeprefix("go")
    record = overview("gate", model)
    assert [(one.name, one.version) for one in record.libraries] == [("go", release)]
    ((main,),) = (topic.functions for topic in record.topics)
    assert (main.name, main.address, record.own_functions) == ("main.main", record.main, 1)


def test_a_replaced_module_of_go_has_the_version_that_was_linked():
    listed = (
        "path\tgate\nmod\tgate\t(devel)\t\ndep\ta.org/kept\tv1.0.0\th1:x\n"
        "dep\ta.org/forked\tv1.0.0\n=>\tb.org/fork\tv1.2.0\th1:x\n\n"
        "dep\tgate/keys\tv0.0.0\n=>\t./keys\t(devel)\t\n\n"
    )
    data = b"\xe6\xd6\x18\xe6" + listed.encode() + b"\xf9"
    image = Image("elf", "x86-64", [Region(0, len(data), data, False)], [], 0, False)
    versions = {"gate": None, "a.org/kept": "v1.0.0", "a.org/forked": "v1.2.0", "gate/keys": None}
    assert build_info(image)[1] == versions


def test_rusts_crates():
    registry = r"C:\.cargo\registry\src\index-6f17d22bba15001f\utf8-width-0.1.7\src\lib.rs:3"
    assert packages.crate_of(registry) == ("utf8-width", "0.1.7")
    assert packages.crate_of("/rustc/abc/library/core/src/fmt/mod.rs:9") == ("rust", None)
    for file in ("library/alloc/src/str.rs:7", "vendor/hashbrown/src/raw/mod.rs:2"):
        assert packages.crate_of(f"/usr/src/rustc-1.63.0/{file}") == ("rust", None)
    assert packages.crate_of("src/main.rs:1") == (None, None)
    names = ["<gate::Key as core::fmt::Debug>::fmt", "utf8_width::get", "<T as core::Any>::id"]
    assert [packages.of_rust(name, ["utf8-width"]) for name in names] == [
        None,
        "utf8-width",
        "rust",
    ]


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("__open64_2", "files"),
        ("RegOpenKeyExW", "registry"),
        ("net/http.(*Client).Do", "network"),
        ("_ZN4Mail4sendEv", None),
        ("RegisterClassW", None),
        ("write", None),
    ],
)
def test_topics_of_names(name, topic):
    assert topic_of(name) == topic


def test_a_run_takes_in_what_its_library_calls_but_not_what_one_function_does():
    votes, callees = np.zeros((160, 2)), [[] for _ in range(160)]
    votes[141::2, 1] = 4
    callees[141] = callees[143] = [137, 138, 139, 140]
    callees[139], callees[151] = [135, 136], list(range(5, 100))
    assert runs_of(votes, callees, [True] * 160) == [OWN] * 135 + [1] * 25


@pytest.mark.parametrize(
    ("name", "is_shown"), [("pcap_open_live", True), ("pcap__scan_bytes", False)]
)
def test_a_generated_scanner_shows_no_library(build, name, is_shown):
    program = read_program(build().stripped.read_bytes())
    likenesses = [Likeness(name, "libpcap", 0.95)] * len(program.routines)
    assert ("libpcap" in make_up(program, likenesses).evidence) == is_shown


@pytest.mark.parametrize(("name", "is_taken"), [("Box::open", False), ("box_open", True)])
def test_a_faint_likeness_counts_for_less_in_cpp(build, name, is_taken):
    program = read_program(build().stripped.read_bytes())
    long = [one._replace(instructions=50, calls=()) for one in program.routines]
    program = program._replace(routines=long)
    likenesses = [Likeness(name, "boxes", 0.6)] * (len(long) - 4)
    owners = make_up(program, [*likenesses, *[Likeness(name, "boxes", 1.0)] * 4]).owners
    assert (list(owners.values()).count("boxes") > len(long) / 2) == is_taken


def test_the_c_librarys_cold_stubs_are_not_the_authors(build):
    built = build("-static")
    own = {one.address for one in heedful.name(built.stripped, own=True)}
    stubs = {at for name, at in built.functions.items() if re.match(r"(_Unwind|uw)_.*\.cold", name)}
    assert stubs and not stubs & own and built.functions["dispatch"] in own
