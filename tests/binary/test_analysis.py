import random
import re
import struct
import subprocess
import sys

import pytest

from heedful import HeedfulError
from heedful.binary.formats.headers import SYMTAB, read_headers, with_section_table
from heedful.binary.formats.loading import load
from heedful.binary.formats.symbols import Symbol
from heedful.binary.labels import STARTUP, label, labels
from heedful.binary.program import Program, call_text
from heedful.binary.reader import read_program
from heedful.binary.writing.elf import with_symbols
from heedful.files.inputs import Input
from heedful.papers.nero.paths import sample_calls
from heedful.pipeline.reading import Options, reading
from tests.binary.conftest import nm, tool

NO_TABLES = "--strip-all -R .eh_frame -R .eh_frame_hdr"
STYLES = [
    "",
    "-no-pie -fno-pie",
    "-fno-plt",  # binaryninja-api#593
    "-fcf-protection -Wl,-z,ibtplt",  # radare2#12637
    "-Wl,-z,now,-z,pack-relative-relocs",
    "-Wl,-z,noseparate-code",
    "-shared -fPIC",
]
OURS = "zone_length open_settings check_ticket_number dispatch release frobnicate_widget quit_now"


def routines(built, content=None, **options):
    program = read_program(content or built.stripped.read_bytes(), **options)
    at = {routine.address: routine for routine in program.routines}
    return {name: at.get(address) for name, address in built.functions.items()}, program


def calls(routine):
    return [call_text(site, {}) for site in routine.calls]


@pytest.mark.parametrize("flags", [*STYLES, "-O0", "-Os", "-fno-asynchronous-unwind-tables"])
@pytest.mark.parametrize("strip", ["", NO_TABLES])
@pytest.mark.parametrize("sections", [True, False])
def test_finds_the_functions_that_nm_lists(build, flags, strip, sections):
    built = build(flags, strip)
    content = built.stripped.read_bytes()
    _, program = routines(built, content if sections else with_section_table(content, [], 0))
    found = {routine.address for routine in program.routines}
    wanted = {at for name, at in built.functions.items() if name not in STARTUP and "." not in name}
    assert wanted - {built.functions.get("data_start")} <= found <= set(built.functions.values())
    assert program.main == (None if "-shared" in flags else built.functions["main"])


@pytest.mark.parametrize("flags", ["-static", "-static-pie"])
@pytest.mark.parametrize(("strip", "least"), [("", 0.99), (NO_TABLES, 0.90)])
def test_finds_the_functions_of_a_static_executable(build, flags, strip, least):  # debin#14
    built = build(flags, strip)
    table = [line.split() for line in tool("readelf", "-sW", built.original).splitlines()]
    true = {int(r[1], 16): r[7] for r in table if len(r) > 7 and r[3] in ("FUNC", "IFUNC")}
    cold = {address for address, name in true.items() if ".cold" in name}
    found = {routine.address for routine in routines(built)[1].routines} - cold
    assert len(found & true.keys()) >= least * max(len(found), len(true) - len(cold))


def test_tells_cold_fragments_from_functions(build):
    built = build("-static")
    table = [line.split() for line in tool("readelf", "-sW", built.original).splitlines()]
    cold = {int(row[1], 16) for row in table if len(row) > 7 and ".cold" in row[7]}
    flagged = {routine.address for routine in routines(built)[1].routines if routine.is_fragment}
    assert len(flagged & cold) >= 0.9 * max(len(flagged), len(cold)) > 0


@pytest.mark.parametrize("flags", [*STYLES, "-O0"])
def test_every_style_of_call_gives_the_same_call_sites(build, flags):
    found, _ = routines(build(flags))
    assert calls(found["zone_length"]) == ['getenv("TZ")', "strlen(RET)"]
    assert calls(found["release"]) == ["free(ARG)"]  # a tail jump, when optimised
    assert calls(found["open_settings"]) == [
        'fopen(ARG, "r")',
        "fgets(STK, 80, RET)",
        'printf("%s has %d\\n", STK, GLOBAL)',
        "fclose(RET)",
    ]


@pytest.mark.parametrize("flags", ["", "-no-pie -fno-pie", "-O0"])
def test_paths_go_through_jump_tables(build, flags):
    found, _ = routines(build(flags), paths=sample_calls)
    assert 'rename(ARG, "four")' in calls(found["dispatch"])  # ARG needs a way in from the entry
    paths = found["dispatch"].paths
    assert len(paths) >= 5 and all(len(path) == 1 for path in paths)


@pytest.mark.parametrize("flags", ["", "-no-pie -fno-pie", "-Wl,-z,pack-relative-relocs"])
def test_tables_pair_strings_with_functions(build, flags):
    found, _ = routines(build(flags))
    assert found["frobnicate_widget"].table_before == ("frobnicate-widget",)
    assert found["quit_now"].table_before == ("quit",)


@pytest.mark.parametrize("flags", ["", "-O0", "-no-pie -fno-pie"])
def test_a_value_that_may_have_changed_is_not_shown_as_a_constant(build, flags):
    found, _ = routines(build(flags))
    printing, *others = calls(found["change_values"])
    assert re.fullmatch(r'printf\("café %.2f %d%%\\n", (ARG|\?)\)', printing)
    assert others == ["srand(ARG)", "strtol(GLOBAL, STK, 10)", "puts(STK)"]
    assert None in [site.callee for site in found["main"].calls]  # the call through the table


def test_a_static_executable_without_sections_keeps_its_tables(build):
    content = build("-static").stripped.read_bytes()
    whole, bare = (read_program(c).routines for c in (content, with_section_table(content, [], 0)))
    assert len({r.address for r in whole} ^ {r.address for r in bare}) < 0.01 * len(whole)


def test_a_librarys_calls_to_its_own_exports_are_resolved(build):  # rizin#153
    built = build("-shared -fPIC")
    found, program = routines(built)
    assert built.functions["exported_sum"] in [site.callee for site in found["main"].calls]
    assert program.exports[built.functions["exported_sum"]] == "exported_sum"


def test_training_reads_what_strip_leaves_and_symbols_change_no_feature(build, tmp_path):
    built = build("-g")
    renames = [f"--redefine-sym={name}=other_{name[::-1]}" for name in OURS.split()]
    tool("objcopy", *renames, built.original, tmp_path / "renamed")
    expected = read_program(built.stripped.read_bytes(), paths=sample_calls)
    for file in (built.original, tmp_path / "renamed"):
        program = read_program(file.read_bytes(), labelled=True, paths=sample_calls)
        assert program._replace(labels={}) == expected
    assert program.labels[built.functions["release"]] == ("other_esaeler",)


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("read_line.isra.0.part.3", "read_line"),
        ("read_line.cold", None),
        ("_RINvCs1_3foo3barlE", "foo::bar"),
        ("runtime.mallocgc", "runtime.mallocgc"),
        ("_ZNK3foo3BarIiE7getSizeEv", "foo::Bar::getSize"),
        ("_ZN3foo5parseISt6vectorIiSaIiEEEEvRT_.constprop.0", "foo::parse"),
        ("_ZN3fooltERKNS_1AES2_", "foo::operator<"),
        ("_ZN4core3fmt9write_str17h0123456789abcdefE", "core::fmt::write_str"),
        ("_ZN3std2rt4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", None),
    ],
)
def test_labels_are_what_the_programmer_wrote(symbol, expected):
    assert label(symbol) == expected


def test_the_public_alias_comes_first():
    assert labels(["_IO_puts", "puts", "__GI__IO_puts"]) == ("puts", "_IO_puts")


def patched(content, offset, layout, *values):
    result = bytearray(content)
    struct.pack_into(layout, result, offset, *values)
    return bytes(result)


def section_field(content, index, offset):
    return struct.unpack_from("<Q", content, 40)[0] + 64 * index + offset


@pytest.mark.parametrize(
    "damage",
    [
        lambda c: patched(c, 40, "<Q", 1 << 50),  # binaryninja-api#1686
        lambda c: patched(c, 58, "<HH", 0, 0xFFFF),  # pyelftools#370
        lambda c: patched(c, section_field(c, 5, 40), "<I", 5),  # pyelftools#369
        lambda c: patched(c, section_field(c, 5, 32), "<Q", 1 << 60),
    ],
    ids=["far table", "absurd count", "self-linked", "absurd size"],
)
def test_segments_suffice_when_section_headers_are_damaged(build, damage):
    found, _ = routines(build(), damage(build().stripped.read_bytes()))
    assert calls(found["zone_length"]) == ['getenv("TZ")', "strlen(RET)"]


def test_the_linkers_own_relocations_change_nothing(build):
    built = build("-g -no-pie -fno-pie -Wl,--emit-relocs")
    whole, bare = (load(file.read_bytes())[0] for file in (built.original, built.stripped))
    assert (whole.pointers, whole.imports) == (bare.pointers, bare.imports)


def test_an_inactive_section_may_hold_anything(build):
    content = build().original.read_bytes()
    spare = next(i for i, s in enumerate(read_headers(content).sections) if s.flags == 0x30)
    content = patched(content, section_field(content, spare, 4), "<IQQQQ", 0, *[1 << 60] * 4)
    assert read_program(content).symbols[build().functions["dispatch"]] == "dispatch"


@pytest.mark.parametrize(
    ("offset", "layout", "value"),
    [(32, "<Q", 0), (32, "<Q", 24 * 9 + 5), (40, "<I", 0), (40, "<I", 1), (8, "<Q", 0x800)],
    ids=["empty", "cut in an entry", "no names", "names of another type", "compressed"],
)
def test_names_are_written_beside_an_unusable_symbol_table(build, offset, layout, value, tmp_path):
    content, address = build().original.read_bytes(), build().functions["main"] + 1
    table = next(i for i, s in enumerate(read_headers(content).sections) if s.kind == SYMTAB)
    content = patched(content, section_field(content, table, offset), layout, value)
    content = patched(content, section_field(content, table, 44), "<I", 1)  # its local symbols
    (tmp_path / "named").write_bytes(with_symbols(content, [Symbol("found", address, 1)]))
    assert nm(tmp_path / "named")["found"] == address


def packed(content):
    code = max((s for s in read_headers(content).segments if s.flags & 1), key=lambda s: s.size)
    noise = random.Random(0).randbytes(code.size)
    return content[: code.offset] + noise + content[code.offset + code.size :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda c: c[:30], "truncated"),
        (lambda c: c[:200], "truncated"),
        (lambda c: c[: len(c) // 2], "truncated"),
        (lambda c: patched(c, 56, "<H", 0xFFFF), "65,535 program headers"),
        (lambda c: patched(c, 18, "<H", 243), "not supported: an ELF file for RISC-V"),
        (lambda c: patched(c, 4, "B", 1), "32-bit"),
        (lambda c: patched(c, 16, "<H", 4), "core dump"),
        (packed, "packed"),
        (lambda c: patched(c, 64 + 16, "<Q", (1 << 64) - 8), "past the last address"),
    ],
)
def test_what_cannot_be_read_is_named(build, damage, message):
    with pytest.raises(HeedfulError, match=message):
        read_program(damage(build("-static").stripped.read_bytes()))


def test_seeded_mutations_give_a_program_or_a_clear_error(build):
    content, rng = build().stripped.read_bytes(), random.Random(0)
    gnu_hash = next(s for s in read_headers(content).sections if s.kind == 0x6FFFFFF6)
    mutants = [
        patched(content, gnu_hash.offset + 4 * field, "<I", 0xFFFFFFF0) for field in range(4)
    ]  # LIEF#1277
    for _ in range(300):
        mutant = bytearray(content)
        low, high = rng.choice(
            [(4, 800), (800, 2500), (4, len(content)), (len(content) - 5000, len(content))]
        )
        for _ in range(rng.choice([1, 4, 30])):
            mutant[rng.randrange(low, high)] = rng.choice([0, 0xFF, 0x80, rng.randrange(256)])
        mutants.append(bytes(mutant))
    with reading(
        (Input("mutant", one) for one in mutants), Options(call_paths=sample_calls)
    ) as files:
        results = [result for _, result in files]
    errors = {str(result) for result in results if not isinstance(result, Program)}
    clear = (
        "damaged",
        "truncated",
        "not supported",
        "it holds no",
        "the parser crashed",
        "ran out",
    )
    assert {error for error in errors if not error.startswith(clear)} == set()
    assert errors and sum(isinstance(result, Program) for result in results) > 150


def test_a_command_that_demangled_a_name_ends_in_silence():
    script = (
        "from heedful.cli.tuning import tune_process; tune_process();"
        "from heedful.binary.labels import label; print(label('_ZN4zone6lengthEv'))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("zone::length\n", "")
