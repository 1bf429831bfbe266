"""The same source gives the same functions and calls, whatever it is built for and by."""

import re

import pytest

from heedful.binary.analysis.routines import analyse
from heedful.binary.formats.image import RUST
from heedful.binary.formats.loading import load
from heedful.papers.nero.paths import sample_calls
from tests.binary.conftest import SOURCE, nm
from tests.binary.test_analysis import OURS, calls, routines
from tests.binary.toolchains import PLATFORMS, TARGETS, Built, tool

CALLS, ENDINGS, COUNTED = (SOURCE.with_name(n) for n in ("calls.c", "endings.c", "counted.rs"))
BUILDS = [(platform, None) for platform in PLATFORMS]
BUILDS += [(platform, "gcc") for platform, (_, gnu) in TARGETS.items() if gnu]
LINUX = [platform for platform in PLATFORMS if platform.startswith("elf")]


def assert_same_calls(found):
    assert calls(found["zone_length"]) == ['getenv("TZ")', "strlen(RET)"]
    assert calls(found["release"]) == ["free(ARG)"]
    opening, reading, printing, closing = calls(found["open_settings"])
    assert (opening, reading, closing) == ('fopen(ARG, "r")', "fgets(STK, 80, RET)", "fclose(RET)")
    assert printing.endswith('("%s has %d\\n", STK, GLOBAL)')  # MinGW has its own `printf`


@pytest.mark.parametrize("flags", ["", "-O0"])
@pytest.mark.parametrize(("platform", "compiler"), BUILDS)
def test_functions_calls_and_tables(cross, platform, compiler, flags):
    built = cross(platform, SOURCE, flags, compiler)
    found, program = routines(built, paths=sample_calls)
    assert program.language == platform
    ours = sorted(built.functions[name] for name in OURS.split() if name != "frobnicate_widget")
    between = {r.address for r in program.routines if ours[0] <= r.address <= ours[-1]}
    assert set(ours) <= between <= set(built.functions.values())
    assert_same_calls(found)
    assert 'rename(ARG, "four")' in calls(found["dispatch"])  # ARG needs a way in from the entry
    assert len(found["dispatch"].paths) >= 5
    assert found["quit_now"].table_before == ("quit",)


@pytest.mark.parametrize(
    ("platform", "compiler", "flags"),
    [
        ("elf-x86-64", "gcc", "-fuse-ld=mold"),
        ("elf-x86-64", "gcc", "-mcmodel=large"),
        ("elf-x86-64", "gcc", "-mindirect-branch=thunk -fno-plt"),
        ("elf-x86-64", None, "-mcmodel=large"),
        ("elf-x86-64", None, "-mcmodel=large -fno-pie -no-pie"),
        ("elf-x86-64", None, "-mretpoline -Wl,-z,retpolineplt"),
        ("elf-x86-64", None, "-Wl,-z,retpolineplt,-z,now"),
        ("elf-x86", None, "-Wl,-z,retpolineplt"),
        ("elf-x86", None, "-fuse-ld=mold"),
        ("elf-x86", "gcc", "-fno-pie -no-pie"),
        ("elf-aarch64", None, "-fuse-ld=mold"),
        ("elf-aarch64", None, "-mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"),
    ],
)
def test_a_stub_is_followed_whatever_its_shape(cross, platform, compiler, flags):
    if "mold" in flags:
        tool("mold", "--version")
    assert_same_calls(routines(cross(platform, SOURCE, flags, compiler))[0])


@pytest.mark.parametrize("platform", PLATFORMS)
def test_stacked_arguments_wide_strings_and_long_constants(cross, platform):
    found, _ = routines(cross(platform, CALLS))
    (call,) = calls(found["print_many"])
    assert call.endswith('%s %d", 11, 12, 13, 14, 15, 16, 17, 18, "nine", ARG)')
    assert calls(found["print_wide"]) == ['printf("%ls!", "wide words")']
    assert set(found["mix"].constants) == {0x811C9DC5, 0x01000193}


@pytest.mark.parametrize(("platform", "compiler"), [b for b in BUILDS if b[0].startswith("pe")])
def test_windows_calls_have_the_arguments_of_their_prototypes(cross, platform, compiler):
    flags = "-mno-stack-arg-probe" if compiler else ""
    found, _ = routines(cross(platform, CALLS, flags, compiler))
    opening = r'CreateFileW("C:\\журнал.txt", 7, 1, 0, 3, 128, 0)'
    assert calls(found["open_log"]) == ["Sleep(5)", opening, "Sleep(ARG)"]


@pytest.mark.parametrize("platform", LINUX)
def test_a_call_that_does_not_return_ends_a_function(cross, platform):
    flags = "-Os -fno-toplevel-reorder -fno-asynchronous-unwind-tables -fno-unwind-tables"
    built = cross(platform, ENDINGS, flags, "gcc")
    found, _ = routines(built)
    names = re.findall(r"(?m)^KEPT .*?(\w+)\((?:void|int|const)", ENDINGS.read_text())
    assert len(names) == 8 and [name for name in names if not found[name]] == []
    assert calls(found["goes_on_after_error"]) == ['error(0, 0, "mild")', 'puts("after")']


def test_each_rust_function_has_just_its_own_string(tmp_path):
    tool("rustc", "-O", COUNTED, "-o", original := tmp_path / "original")
    tool("strip", original, "-o", tmp_path / "stripped")
    found, _ = routines(Built(original, tmp_path / "stripped", nm(original)))

    def strings_of(name):
        return next(routine.strings for symbol, routine in found.items() if name in symbol)

    assert strings_of("boil_water") == ("the kettle is on",)
    assert strings_of("pour_tea") == ("mind the spout",)
    assert strings_of("count_cups")[0].removeprefix("{}") == " cups are ready\n"


def test_an_empty_slice_is_not_the_string_at_its_address(cross, tmp_path):
    (source := tmp_path / "slices.c").write_text("""
        int take(const char *text, long length);
        static const char path[] = "/rustc/0123456789/library/core/src/gate.rs";
        const struct { const char *text; long length; } place = {path, sizeof path - 1};
        int empty(void) { return take(path, 0) + 1; }
        int whole(void) { return take(path, sizeof path - 1) + 2; }
        int empty_too(void) { return take(path, 0) + 3; }
    """)
    built = cross("elf-x86-64", source, "-shared -fPIC", "gcc")
    (image,) = load(built.stripped.read_bytes())
    image.written_in = RUST
    found = {one.address: one.strings for one in analyse(image)}
    counts = [len(found[built.functions[name]]) for name in ("empty", "whole", "empty_too")]
    assert counts == [0, 1, 0]


@pytest.mark.parametrize("platform", [one for one in PLATFORMS if one.startswith("pe")])
def test_windows_has_literals_among_the_variables(cross, tmp_path, platform):
    (source := tmp_path / "unpooled.c").write_text("""
        int take(const void *);
        char narrow[] = "GATE_DEBUG", format[] = "%s";
        unsigned short wide[] = L"row != NULL";
        int limit = 30000, many = 5000000, *pointer = &limit;
        __attribute__((noinline))
        int texts(void) { return take(narrow) + take(wide) + take(format); }
        int main(void) { return texts() + take(&limit) + take(&many) + take(&pointer); }
    """)
    found, _ = routines(cross(platform, source))
    assert found["texts"].strings == ("GATE_DEBUG", "row != NULL", "%s")
    assert found["main"].strings == ()


def test_a_table_among_the_code_hides_no_function(cross, tmp_path):
    """As MSVC lays out a `switch`: addresses, then the bytes that choose among them."""
    (source := tmp_path / "switch.c").write_text(
        r"""
        __asm__(".globl _main\n _main: movzbl 2f(%ecx), %eax\n jmp *1f(,%eax,4)\n"
                "3: ret\n 4: xor %eax, %eax\n ret\n 5: inc %eax\n ret\n 6: dec %eax\n ret\n"
                "7: not %eax\n ret\n 8: neg %eax\n ret\n"
                "1: .long 3b, 4b, 5b, 6b, 7b, 8b\n 2: .byte 1, 0, 5\n"
                ".globl _following\n _following: push %esi\n mov $77, %eax\n pop %esi\n ret");
        """
    )
    found, _ = routines(cross("pe-x86", source))
    assert found["following"].constants == (77,)


def test_calls_go_through_the_thunks_of_an_incremental_link(cross, tmp_path):
    numbers = range(9)
    thunks = "".join(
        rf".globl thunk{n}\n thunk{n}: .byte 0xe9\n .long body{n} - . - 4\n" for n in numbers
    )
    bodies = "".join(
        rf".globl body{n}\n .p2align 4, 0xcc\n body{n}: mov ${n}, %al\n ret\n" for n in numbers
    )
    (source := tmp_path / "thunks.c").write_text(
        rf'__asm__("{thunks}{bodies} .globl main\n .p2align 4\n main: call thunk4\n ret");'
    )
    built = cross("pe-x86-64", source, "-Wl,/export:second=thunk2")
    found, program = routines(built)
    assert program.exports == {built.functions["body2"]: "second"}
    assert [site.callee for site in found["main"].calls] == [built.functions["body4"]]
    assert program.routines[0].address == built.functions["body0"]
