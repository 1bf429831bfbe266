import csv
import json
import logging
import random
import re
import shutil
from functools import cache
from pathlib import Path

import pytest

import heedful
from heedful.binary.advice import lessons
from heedful.binary.known.listings import listing_of, read_listing
from heedful.binary.known.placing import with_known
from heedful.binary.known.spelling import symbols_of
from heedful.binary.notebook import Notebook
from heedful.binary.reader import read_program
from heedful.naming.namer import Namer
from tests.binary.conftest import SOURCE, nm, tool
from tests.conftest import json_lines, run

OURS = ("zone_length", "open_settings", "dispatch", "release", "check_ticket_number", "main")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return heedful.load_model("binary-namer", device="cpu")


@cache
def program_of(file):
    return read_program(file.read_bytes())


def placed(file, text):
    Path("known").write_text(text)
    known = with_known(program_of(file), [read_listing("known", str(file))])
    return {name: address for address, name in known.symbols.items()}


def ours(functions):
    return {name: functions[name] for name in OURS}


@pytest.mark.parametrize("options", ["", "-S", "-n -C", "-t d", "-l", "-a"])
def test_nms_output_is_read(build, options, caplog):
    built = build()
    found = placed(built.stripped, tool("nm", *options.split(), built.original))
    assert ours(found) == ours(built.functions) and found.items() <= built.functions.items()
    assert not caplog.records


@pytest.mark.parametrize("platform", ["pe-x86", "macho-aarch64", "elf-aarch64"])
def test_a_platforms_decorations_come_off(cross, platform, caplog):
    built = cross(platform)
    table = built.original.with_stem("twin") if platform == "pe-x86" else built.original
    assert ours(placed(built.stripped, tool("llvm-nm", table))) == ours(built.functions)
    assert not caplog.records


def test_demangled_names_mean_what_mangled_ones_do(cross):
    built = cross("elf-x86-64", SOURCE.with_name("facts.cpp"))
    expected = read_program(built.original.read_bytes()).unstripped
    assert any("::" in name for name in expected.values())
    for command in (["nm"], ["nm", "-C"], ["llvm-nm", "-C"]):
        Path("known").write_text(tool(*command, built.original))
        known = with_known(program_of(built.stripped), [read_listing("known", "")])
        assert known.exports | known.unstripped == known.exports | expected


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_linkers_map_is_read(build, linker, caplog):
    if not shutil.which(f"ld.{linker}"):
        pytest.skip(f"ld.{linker} is not installed")
    built = build(f"-fuse-ld={linker} -ffunction-sections -Wl,-Map=map")
    found = placed(built.stripped, Path("map").read_text())
    assert ours(found) == ours(built.functions) and found.items() <= built.functions.items()
    assert not caplog.records


@pytest.mark.parametrize(
    ("platform", "flag"),
    [("pe-x86", "/map:map"), ("pe-x86-64", "/lldmap:map"), ("macho-x86-64", "-map,map")],
)
def test_maps_of_windows_and_macos_are_read(cross, platform, flag):
    built = cross(platform, flags=f"-Wl,{flag}")
    assert ours(placed(built.stripped, Path("map").read_text())) == ours(built.functions)


def ghidra(rows):
    lines = [
        f'"{name}","{at + 0x100000:08x}","undefined {name}(int, int)","9"' for at, name in rows
    ]
    return "\n".join(['"Name","Location","Function Signature","Function Size"', *lines])


def ida(rows):
    lines = [f"{name}\t.text\t{at:016X}\t00000010\t00000008\t\tR\t.\t." for at, name in rows]
    return "\n".join(["Function name\tSegment\tStart\tLength\tLocals\tArguments\tR\tF\tL", *lines])


TOOLS = {
    "Ghidra": ("FUN_{:08x}", ghidra),
    "IDA": ("sub_{:X}", ida),
    "IDA's rows alone": ("sub_{:X}", lambda rows: ida(rows).partition("\n")[2]),
    "afl": (
        "fcn.{:08x}",
        lambda rows: "\n".join(f"{at:#010x}    4 41   -> 34   sym.{name}" for at, name in rows),
    ),
    "aflj": (
        "fcn.{:08x}",
        lambda rows: json.dumps([{"addr": at, "name": name, "type": "fcn"} for at, name in rows]),
    ),
    "by hand": ("sub_{:x}", lambda rows: "\n".join(f"{at:#x} {name}" for at, name in rows)),
    "two columns": ("sub_{:x}", lambda rows: "\n".join(f"{at:x},{name}" for at, name in rows)),
}


@pytest.mark.parametrize("name", TOOLS)
def test_a_tools_placeholders_are_no_names(build, name, caplog):
    built, (placeholder, write) = build(), TOOLS[name]
    rows = [(at, n if n in OURS else placeholder.format(at)) for n, at in built.functions.items()]
    rows.append((built.functions["_start"], "start"))
    rows.append((0x1030, "getenv"))  # an import's stub
    assert placed(built.stripped, write(rows)) == ours(built.functions)
    assert not caplog.records


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("sub_add", "sub_add"),
        ("thunk_FUN_00101230", ""),
        ("sym.func.100003f50", ""),
        ("entry.init0", ""),
        ("entry", "entry"),
        ("method.re2::Info.EmptyString__", ""),
        ("malloc@@GLIBC_2.2.5", "malloc"),
        ("main.(*Server).Run", "main.(*Server).Run"),
        ("-[Gate(Locks) open:]", "-[Gate(Locks) open:]"),
        ("int Box<int>::get(char const*) const", "Box<int>::get"),
        ("f(int) [clone .cold]", "f.cold"),
    ],
)
def test_spellings(written, meant):
    assert symbols_of([written], "elf-x86-64") == [meant]


@pytest.mark.parametrize(
    ("own", "garbled", "others"),
    [
        ("Box::open", ["open", "sym.Box::open_int_"], ["shut", "Box", "Lid::open"]),
        ("-[Gate open:]", ["open:"], ["gate"]),
        ("main.(*Server).Run", ["sym.go.main.__Server_.Run"], ["RunServer"]),
        ("read_config_file", [], ["read_config", "config_file", "file_read_config", "读取"]),
    ],
)
def test_the_files_own_name_yields_only_to_another_name(build, own, garbled, others):
    at = (program := program_of(build().original)).routines[-1].address
    program = program._replace(symbols={at: own}, unstripped={at: own}, exports={})
    for listed in garbled + others:
        known = with_known(program, [listing_of({at: listed})])
        assert known.symbols == known.unstripped == {at: own if listed in garbled else listed}


def test_a_remark_is_no_part_of_a_name(build):
    at = build().functions
    text = f"{at['main']:x} start_here  # surely\n{at['release']:x} T let_go // or drop"
    assert placed(build().stripped, text) == {"start_here": at["main"], "let_go": at["release"]}


@pytest.mark.parametrize("names", [{"0x1130": "main"}, {0x1130: None}, {0x1130: "a\nb"}])
def test_a_bad_dictionary_is_refused(build, names):
    with pytest.raises(heedful.HeedfulError, match=r"^known: "):
        list(heedful.name(build().stripped, known=names))


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_the_guesses_that_search_shows_are_no_names(build, form):
    found = run("search", "ticket number", build().stripped, "--format", form).stdout
    assert str(build().stripped) in found and placed(build().stripped, found) == {}


def test_any_load_address_is_found(build):
    built, rng = build(), random.Random(0)
    for shift in (rng.randrange(1 << 34) << 12 for _ in range(5)):
        text = "\n".join(f"{at + shift:x} {name}" for name, at in built.functions.items())
        assert ours(placed(built.stripped, text)) == ours(built.functions)
    at = built.functions["release"]
    assert placed(built.stripped, f"{at + 0x100000:x} release") == {"release": at}


def test_an_address_that_fits_in_two_ways_is_named(build, caplog):
    first = (program := program_of(build().stripped)).routines[0]
    far = first._replace(address=first.address + 0x100000)
    Path("known").write_text(f"{far.address:x} which")
    program = with_known(program._replace(routines=[first, far]), [read_listing("known", "")])
    assert program.symbols == {far.address: "which"} and "also fit less 0x100000" in caplog.text


def test_an_address_that_starts_no_function_is_reported(build, caplog):
    at = build().functions["dispatch"]
    assert placed(build().stripped, f"{at:x} T dispatch\n{at + 1:x} T inside") == {"dispatch": at}
    (record,) = caplog.records
    assert record.levelno == logging.WARNING
    assert f"{at + 1:#x} 'inside' (line 2; inside the one at {at:#x})" in record.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1130 T main\nwhat is this\n", "line 2 is not ADDRESS"),
        ("1130 2a main\n", "line 1 is not ADDRESS"),
        ("0000000000001130 l     F .text\t000000000000002a main\n", "line 1 is not ADDRESS"),
        ("Name,Location\nmain,1.01E+03\n", "line 2: '1.01E\\+03' is no address"),
        ('{"address": 1}\n', "line 1 has no 'name'"),
        ('{"address": 1, "name": "a\\u0000"}', "line 1: the name .* is not plain text"),
        ('{"address": 1, "name": "a"}\n{"addr', "line 2 is not valid JSON"),
        ("".join(f"{0x1001 + 16 * n:x} f{n}\n" for n in range(20)), "another program or build"),
    ],
)
def test_a_bad_list_is_refused(build, text, cause):
    with pytest.raises(heedful.HeedfulError, match=f"^known: .*{cause}"):
        placed(build().stripped, text)


def test_slips_get_a_hint(build):
    program, start = build().stripped, build().functions["dispatch"]
    assert "output of `nm`" in run("name", program, "--known", build().original).stderr
    for paths in [f"{program}:dispatch", "."], [".", f"{program}:{start:x}"], [program, "."]:
        assert "give PROGRAM:ADDRESS first" in run("similar", *paths).stderr
    result = run("similar", f"{program}:sub_{start:x}", build().original, "--format", "jsonl")
    assert json_lines(result.stdout)[0]["name"] == "dispatch"


@pytest.mark.parametrize(
    "text", ["1130 mine\n11a0 yours", "# mine\r\n0x1130 T a\r\n0x11a0 t b\r\n"]
)
def test_an_output_does_not_replace_a_list_of_names(build, text):
    Path("names.txt").write_bytes(text.encode())
    assert "list of known names" in run("name", build().stripped, "--output", "names.txt").stderr
    assert Path("names.txt").read_bytes() == text.encode()
    for _ in range(2):
        assert run("name", build().stripped, "--output", "report.txt").exit_code == 0


def test_a_pair_in_doubt_gives_no_name(build):
    at = build().functions
    pairs = [(at["main"], "main", True), (at["release"], "wrong", False), (None, "gone", True)]
    keys = ("new_address", "name", "confident")
    text = "\n".join(json.dumps(dict(zip(keys, pair, strict=True))) for pair in pairs)
    assert placed(build().stripped, text) == {"main": at["main"]}


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_our_own_output_is_read_and_its_guesses_are_no_names(build, form):
    built = build()
    tool("strip", "-N", "dispatch", built.original, "-o", "partly")
    found = placed(built.stripped, run("name", "partly", "--format", form).stdout)
    assert found.items() <= nm("partly").items() and "release" in found


def test_known_names_are_read_by_the_others_and_never_by_their_own(build, model):
    built = build()
    at = built.functions["zone_length"]

    def named(known):
        return {f.address: f for f in heedful.name(built.stripped, model=model, known=known)}

    plain, tea = named({}), named({at: "brew_green_tea"})
    assert tea[at].name == "brew_green_tea"
    assert (tea[at].suggestions, tea[at].evidence) == (plain[at].suggestions, plain[at].evidence)
    assert any("brew_green_tea" in one.text for f in tea.values() for one in f.evidence)
    assert any(tea[other].suggestions != plain[other].suggestions for other in plain)


def test_the_command_takes_several_lists_and_writes_their_names(build):
    built = build()
    at = built.functions["release"]
    Path("a").write_text(f"{at:x} first\n{built.functions['dispatch']:x} choose\n")
    Path("b").write_text(f"{at:x} second\n")
    known = ("--known", "a", "--known", "b")
    result = run("name", built.stripped, *known, "--write-symbols", "out", "--format", "jsonl")
    assert {r["name"] for r in json_lines(result.stdout)} == {None, "choose", "second"}
    assert nm("out")["second"] == at
    assert run("name", built.stripped, *known, "--output", "a").exit_code == 2
    assert "source code" in run("name", SOURCE, *known).stderr
    assert "one executable" in run("name", built.stripped, built.original, *known).stderr


def outline(functions):
    """Without the figures, whose last digits depend on a batch's other members."""
    return [
        (f.name, [s.name for s in f.suggestions], {e.text for e in f.evidence if e.address})
        for f in functions
    ]


@pytest.fixture
def decoded(monkeypatch):
    """How many functions the decoder has read."""
    counts, predict = [], Namer.predict

    def counting(self, functions, **options):
        counts.append(len(functions))
        return predict(self, functions, **options)

    monkeypatch.setattr(Namer, "predict", counting)
    return counts


@pytest.mark.parametrize("groups", [(), ("guesses", "prefix")])
def test_a_notebook_changes_no_answer(build, model, groups, monkeypatch, decoded):
    monkeypatch.setattr(model.decoder, "groups", groups)
    program, notebook, rng = program_of(build().stripped), Notebook(), random.Random(1)
    addresses, known = [one.address for one in program.routines], {}
    for _ in range(8):
        name = rng.choice(["malloc", "getenv", *(f"tea_{w}" for w in ("brew", "pour", "sip"))])
        known = {at: old for at, old in known.items() if rng.random() < 0.9}
        known[rng.choice(addresses)] = name
        told = program._replace(unstripped=known)
        for kept, fresh in zip(
            model.name(told, 3, True, notebook), model.name(told, 3, True), strict=True
        ):
            assert [one.name for one in kept.guesses] == [one.name for one in fresh.guesses]
            assert [one.text for one in kept.evidence] == [one.text for one in fresh.evidence]
            assert kept.guesses[0].confidence == pytest.approx(fresh.guesses[0].confidence, 1e-3)
    decoded.clear()
    assert list(model.name(told, 3, True, notebook)) and not decoded


def test_a_run_with_another_name_repeats_little(build, monkeypatch, decoded):
    monkeypatch.setenv("HEEDFUL_CACHE", "cache")
    built = build()
    shutil.copy(built.stripped, "program")
    known = {built.functions["zone_length"]: "brew_green_tea"}
    count = len(list(heedful.name("program")))
    with monkeypatch.context() as without:
        without.delattr("heedful.pipeline.programs.reading")
        without.delattr("heedful.binary.namer.Memory.unpack")
        decoded.clear()
        again = list(heedful.name("program", known=known))
    assert 0 < sum(decoded) < count
    assert outline(again) == outline(heedful.name("program", known=known, cache=False))

    (kept,) = Path("cache/programs").glob("*/*")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert outline(heedful.name("program", known=known)) == outline(again)
    shutil.copy(build("-O0").stripped, "program")
    starts = {f.address for f in heedful.name("program", known={0: "elsewhere"})}
    assert starts == {one.address for one in program_of(build("-O0").stripped).routines}


def test_overview_name_and_search_share_their_work(build, monkeypatch, decoded):
    monkeypatch.setenv("HEEDFUL_CACHE", "cache")
    program = build().stripped
    overview = list(heedful.overview(program))
    with monkeypatch.context() as without:
        without.delattr("heedful.pipeline.programs.reading")
        named = list(heedful.name(program, top=1))
        decoded.clear()
        assert heedful.search("usage", program) and not decoded
        assert list(heedful.overview(program)) == overview
    assert overview == list(heedful.overview(program, cache=False))
    assert outline(named) == outline(heedful.name([program, program], top=1, cache=False))


def test_a_function_between_two_with_a_prefix_gets_it(build, model):
    program = program_of(build().stripped)
    at = [one.address for one in program.routines]
    n = at.index(build().functions["change_values"])
    told = program._replace(unstripped={at[n - 1]: "qz_io_open", at[n + 1]: "qz_io_close"})
    assert list(model.name(told))[n].guesses[0].words[0] == "qz"


def test_advice_spreads_out_and_avoids_what_is_known(build):
    plain = program_of(build().stripped).routines[0]._replace(calls=(), references=())
    routines = [plain._replace(address=n, instructions=9) for n in range(90)]
    program = program_of(build().stripped)._replace(routines=routines)
    doubts = {n: 1.0 for n in range(90) if n >= 30 or n % 2}
    first, second, *rest = (at for at, _ in lessons(program, doubts))
    assert min(first, second) > 35 and abs(first - second) > 10
    assert {*rest} <= doubts.keys() - {first, second} and len({*rest}) == len(rest)


def test_advice_lists_only_functions_in_doubt(build):
    at = build().functions["dispatch"]
    Path("known").write_text(f"{at:x} dispatch")
    command = ("name", build().stripped, "--known", "known", "--advise")
    records = json_lines(run(*command, "2", "--format", "jsonl").stdout)
    assert len(records) == 2
    assert all(r["teaches"] > 0 and not r["name"] and not r["confident"] for r in records)
    taught = [str(r["teaches"]) for r in json_lines(run(*command, "9", "--format", "jsonl").stdout)]
    rows = csv.DictReader(run(*command, "9", "--format", "csv").stdout.splitlines())
    assert [row["teaches"] for row in rows] == taught
    assert re.findall(r"would teach (\d+)", run(*command, "9", "--format", "html").stdout) == taught
    assert run(*command, "0").exit_code == 2
