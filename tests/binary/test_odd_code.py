"""Code that is given byte by byte: what few compilers write, and what none does."""

import random
import struct
from dataclasses import replace

import pytest

from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.returns import Returns
from heedful.binary.analysis.routines import analyse
from heedful.binary.facts.entry import mains
from heedful.binary.facts.gathering import read_facts
from heedful.binary.formats.image import CPP, RUST, C, Image, Region
from heedful.binary.formats.loading import load
from heedful.binary.processors.choice import processor_of
from heedful.binary.processors.x86_tables import tables_in_code
from tests.binary.test_analysis import calls
from tests.binary.toolchains import PLATFORMS

CODE, DATA = 0x401000, 0x402000


def image_of(language, *pieces, **more):
    """Each piece of code starts at the next multiple of 0x40, and the first is the entry."""
    code = b"".join(bytes.fromhex(piece).ljust(0x40, b"\xcc") for piece in pieces)
    regions = [Region(CODE, DATA, code, False), Region(DATA, DATA + 64, bytes(64), True)]
    return Image(*language.split("-", 1), regions, [(CODE, CODE + len(code))], CODE, False, **more)


@pytest.mark.parametrize(
    ("code", "imported", "expected"),
    [
        # mov ecx, 17; push 31; call [slot]
        ("b911000000 6a1f ff1500204000", "_amsg_exit", ["_amsg_exit(31)"]),
        ("b911000000 6a1f ff1500204000", "?open@Gate@@QAEXH@Z", ["Gate::open(17, 31)"]),
        # mov ecx, 17; rep stosd; push 31; call
        ("b911000000 f3ab 6a1f e832000000", "", ["sub_401040(31)"]),
        # push 7; call; pop ecx; push 31; call
        ("6a07 e839000000 59 6a1f e831000000", "", ["sub_401040(7)", "sub_401040(31)"]),
        # push 7; pop ecx; push 31; call
        ("6a07 59 6a1f e836000000", "", ["sub_401040(7, 31)"]),
    ],
)
def test_a_stale_register_is_no_argument(code, imported, expected):
    image = image_of("pe-x86", f"{code} c3", "40 c3", imports={DATA: imported})
    assert calls(analyse(image)[0]) == expected


@pytest.mark.parametrize(("number", "starts"), [(15, [0, 9]), (39, [0])])
def test_only_sigreturn_ends_a_function(number, starts):
    image = image_of("elf-x86-64", f"48c7c0{number:02x}000000 0f05 4889f8 c3")
    assert [routine.address - CODE for routine in analyse(image)] == starts


def test_a_function_that_may_branch_to_abort_still_returns():
    # je stub; ret. The stub lies outside the code, as a linkage table does.
    image = image_of("elf-x86-64", "743e c3", "ff25ba0f0000", imports={DATA: "abort"})
    image.code = [(CODE, CODE + 3)]
    returns = Returns(Linker(processor_of(image)))
    assert (returns.freed_by(CODE), returns.freed_by(CODE + 0x40)) == (0, None)


def test_a_stub_may_load_the_stack_pointer():
    image = image_of("elf-x86-64", "e83b000000 c3", "488b25c10f0000 ff25b30f0000")
    image.code, image.imports = [(CODE, CODE + 6)], {DATA: "getpid"}
    assert calls(analyse(image)[0]) == ["getpid()"]


def test_a_second_table_of_cases_is_not_read_as_the_bytes_of_the_first():
    jumps = b"".join(b"\xff\x24\x85" + struct.pack("<I", CODE + at) for at in (16, 24))
    code = jumps + b"\xc3\xc3" + struct.pack("<4I", *[CODE + 14, CODE + 15] * 2)
    assert tables_in_code(code + b"\x56\x5e\xc3\xcc", CODE, 32) == {16: 24, 24: 32}


@pytest.mark.parametrize(
    ("callee", "found"), [("__libc_start_main", [CODE + 0x40]), ("__cxa_atexit", [])]
)
def test_what_a_librarys_first_function_hands_over_is_not_main(callee, found):
    # lea rdi, [the next]; call [slot]
    image = image_of("elf-x86-64", "488d3d39000000 ff15f30f0000 c3", "31c0 c3")
    image.imports = {DATA: callee}
    assert mains(image, analyse(image), C) == found


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ("ff3520204000 ff3524204000 ff3528204000", [CODE + 0xC0]),
        ("6a00 50 6a00 6800004000", []),  # those of WinMain
    ],
)
def test_main_is_found_behind_a_runtime_of_msvcs_that_is_linked_in(arguments, found):
    seeds = ("GetSystemTimeAsFileTime", "GetCurrentThreadId", "QueryPerformanceCounter")
    image = image_of(
        "pe-x86",
        "e83b000000 e876000000 c3",
        "ff1500204000 ff1504204000 ff1508204000 c3",
        bytes.fromhex(arguments).ljust(18, b"\x90").hex() + "e829000000 50 ff150c204000",
        "31c0 c3",
        imports={DATA + 4 * n: name for n, name in enumerate([*seeds, "ExitProcess"])},
    )
    assert mains(image, analyse(image), C) == found


def damaged(image, rng):
    """With some of its code changed, and with tables that point anywhere in it."""
    places = [at for start, end in image.code for at in range(start, end)]
    regions = []
    for region in image.regions:
        data = bytearray(region.data)
        for at in rng.sample(places, 20):
            if 0 <= at - region.start < len(data):
                data[at - region.start] = rng.randrange(256)
        regions.append(region._replace(data=bytes(data)))
    return replace(
        image,
        regions=regions,
        written_in=rng.choice([C, CPP, RUST]),
        unwind={at: at + rng.choice([1, 3, 4, 9, 60]) for at in rng.sample(places, 8)},
        starts=set(rng.sample(places, rng.choice([0, 8]))),
        pointers={slot: rng.choice([at, *places[::99]]) for slot, at in image.pointers.items()},
    )


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_damaged_program_has_functions_that_agree_with_each_other(cross, platform):
    (whole,) = load(cross(platform).stripped.read_bytes())
    for seed in range(15):
        routines = analyse(image := damaged(whole, random.Random(seed)))
        starts = [routine.address for routine in routines]
        assert starts and starts == sorted(set(starts))
        assert {at for routine in routines for at in routine.references} <= set(starts)
        assert read_facts(image, routines, image.written_in).names.keys() <= set(starts)
