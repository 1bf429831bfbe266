import re
import struct

import pytest

from heedful import HeedfulError
from heedful.binary.formats.loading import load
from tests.binary.test_formats import addresses, image_of, patched, universal
from tests.binary.toolchains import tool

MACOS = ["macho-x86-64", "macho-aarch64"]
BASE = 1 << 32


@pytest.mark.parametrize("platform", MACOS)
def test_tables_are_those_of_llvm(cross, platform):
    built = cross(platform)
    image = image_of(built.stripped)

    def listed(option, pattern):
        return re.findall(pattern, tool("llvm-objdump", "--macho", option, built.stripped))

    row = r"(0x\w+) .* _?(\w+)\n"
    bound = {int(at, 16): name for at, name in listed("--bind", row) + listed("--lazy-bind", row)}
    assert image.imports == bound != {}
    assert image.pointers.keys() == {int(at, 16) for at in listed("--rebase", r"0x\w+")} - {*bound}
    assert image.starts == set(built.functions.values())
    assert addresses(image_of(built.original).symbols) == built.functions
    assert addresses(image.exports).keys() == {"main", "exported_sum"}
    assert image.main == built.functions["main"]
    data = [(BASE + int(at, 16), int(n)) for at, n in listed("--data-in-code", r"(0x\w+) +(\d+)")]
    assert image.interior == {at: at + size for at, size in data}
    assert not any(image.is_code(image.sections[name][0]) for name in ("__stubs", "__cstring"))


@pytest.mark.parametrize("wide", [False, True])
def test_a_universal_file_gives_the_slices_that_can_be_read(cross, wide):
    intel, arm = (cross(platform).original.read_bytes() for platform in MACOS)
    other = patched(intel, 4, "<I", 12)
    assert load(universal(other, intel, arm, wide=wide)) == load(intel) + load(arm)


def command(kind, layout, *fields):
    return struct.pack(f"<II{layout}", kind, 8 + struct.calcsize(f"<{layout}"), *fields)


def segment(name, offset, access, section=None, start=0, size=0, flags=0):
    fields = name, BASE + offset, 0x4000, offset, 0x4000, access, access, bool(section)
    if not section:
        return command(0x19, "16s4Q3I4x", *fields)
    return command(
        0x19, "16s4Q3I4x16s16sQQI12xI12x", *fields, section, name, BASE + start, size, start, flags
    )


def chained(pointer_format, words, subtype=0, more=b""):
    """A library with one page of chained fixups, which lld writes only from version 16."""
    starts = struct.pack("<4IIHHQIHH", 3, 0, 16, 0, 24, 0x4000, pointer_format, 0x4000, 0, 1, 0)
    fixups = struct.pack("<7I4x", 0, 32, 72, 76, 1, 1, 0) + starts + b"\x01\x02\0\0\0_puts\0\0"
    commands = [
        segment(b"__TEXT", 0, 5, b"__text", 0x1000, 16, 0x80000400),
        segment(b"__DATA", 0x4000, 3, b"__data", 0x4000, 8 * len(words)),
        segment(b"__LINKEDIT", 0x8000, 1),
        command(0xC, "I12x8s", 24, b"libc"),
        command(0x80000034, "II", 0x8000, len(fixups)),
        *filter(None, [more]),
    ]
    sizes = len(commands), sum(map(len, commands))
    header = struct.pack("<7I4x", 0xFEEDFACF, 0x100000C, subtype, 6, *sizes, 0x85)
    parts = header + b"".join(commands), struct.pack(f"<{len(words)}Q", *words), fixups
    return b"".join(part.ljust(0x4000, b"\0") for part in parts)


# As in dyld's fixup-chains.h: two pointers, to 0x1000 and 0x1008, and then an import.
@pytest.mark.parametrize(
    ("pointer_format", "subtype", "words"),
    [
        (2, 0, [2 << 51 | BASE + 0x1000, 2 << 51 | BASE + 0x1008, 1 << 63]),
        (6, 0, [2 << 51 | 0x1000, 2 << 51 | 0x1008, 1 << 63]),
        (1, 2, [1 << 51 | BASE + 0x1000, 1 << 63 | 1 << 51 | 0xABCD << 32 | 0x1008, 3 << 62]),
        (12, 2, [1 << 51 | 0x1000, 1 << 63 | 1 << 51 | 0xABCD << 32 | 0x1008, 3 << 62]),
    ],
    ids=["addresses", "offsets", "arm64e", "arm64e-offsets"],
)
def test_chained_fixups(pointer_format, subtype, words):
    (image,) = load(chained(pointer_format, words, subtype))
    assert image.pointers == {BASE + 0x4000: BASE + 0x1000, BASE + 0x4008: BASE + 0x1008}
    assert image.imports == {BASE + 0x4010: "puts"}


def test_only_a_file_that_is_still_encrypted_is_refused():
    def with_key(key):
        return chained(6, [1 << 63], more=command(0x2C, "III4x", 0x1000, 0x1000, key))

    assert load(with_key(0))
    with pytest.raises(HeedfulError, match="encrypted by the App Store"):
        load(with_key(1))
