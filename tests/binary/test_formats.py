"""What all loaders promise."""

import random
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import heedful
from heedful import HeedfulError
from heedful.binary.formats.loading import load
from heedful.pipeline.sources import Sources
from tests.binary.toolchains import PLATFORMS
from tests.conftest import json_lines, run

BUILDS = [(platform, None) for platform in PLATFORMS]
BUILDS += [(platform, "gcc") for platform in ("elf-x86", "elf-aarch64", "pe-x86", "pe-x86-64")]


def image_of(path):
    (image,) = load(Path(path).read_bytes(), str(path))
    return image


def addresses(names):
    return {name: address for address, found in names.items() for name in found}


def patched(content, offset, layout, *values):
    result = bytearray(content)
    struct.pack_into(layout, result, offset, *values)
    return bytes(result)


def universal(*slices, wide=False):
    table, body = struct.pack(">II", 0xCAFEBABE + wide, len(slices)), b""
    for one in slices:
        fields = (*struct.unpack_from("<II", one, 4), 0x4000 + len(body), len(one), 14)
        table += struct.pack(">IIQQI4x" if wide else ">IIIII", *fields)
        body += one + bytes(-len(one) % 0x4000)
    return table.ljust(0x4000, b"\0") + body


@pytest.mark.parametrize(("platform", "compiler"), BUILDS)
def test_symbols_are_those_of_nm_and_all_that_stripping_changes(cross, platform, compiler):
    built = cross(platform, compiler=compiler)
    whole, bare = image_of(built.original), image_of(built.stripped)
    bare = replace(bare, made_with=whole.made_with)  # llvm-strip also takes `.comment`
    assert whole.language == platform and replace(whole, symbols={}) == bare
    found = addresses(whole.symbols)
    assert {"main", "zone_length", "dispatch", "quit_now"} <= found.keys()
    assert all(found[name] == built.functions[name] for name in found.keys() & built.functions)
    assert all(map(whole.is_code, [found["main"], whole.entry]))


@pytest.mark.parametrize(("platform", "compiler"), BUILDS)
def test_imports_strings_and_tables_of_pointers(cross, platform, compiler):
    built = cross(platform, compiler=compiler)
    image = image_of(built.stripped)
    slots = {name: slot for slot, name in image.imports.items()}
    assert all(image.is_constant(slots[name]) for name in ("getenv", "fopen", "rename"))
    assert image.imports.keys().isdisjoint(image.pointers)
    (slot,) = (slot for slot, to in image.pointers.items() if to == built.functions["quit_now"])
    assert image.read(image.pointers[slot - image.word], 5) == b"quit\0"
    assert image_of(built.original).symbols[image.pointers[slot - 2 * image.word]] == [
        "frobnicate_widget"
    ]
    assert built.functions["main"] in (image.sections.get(".text") or image.sections["__text"])


@pytest.mark.parametrize("platform", PLATFORMS)
def test_damage_gives_images_or_a_message(cross, platform):
    content, rng, outcomes = cross(platform).original.read_bytes(), random.Random(0), set()
    for _ in range(150):
        damaged = bytearray(content[: rng.choice([None, None, None, rng.randrange(len(content))])])
        for _ in range(rng.choice([1, 4, 16]) * bool(damaged)):
            at = rng.randrange(min(len(damaged), rng.choice([64, 1024, 1 << 30])))
            damaged[at] = rng.choice([0, 1, 0x7F, 0xFF, rng.randrange(256)])
        try:
            outcomes.add(bool(load(bytes(damaged))))
        except HeedfulError:
            outcomes.add(False)
    assert outcomes == {True, False}


@pytest.mark.parametrize("platform", ["elf-x86", "pe-x86-64", "macho-aarch64"])
def test_a_cut_or_packed_file_says_so(cross, platform):
    content = cross(platform).stripped.read_bytes()
    for size in 30, 200, len(content) // 2:
        with pytest.raises(HeedfulError, match="truncated"):
            load(content[:size])
    with pytest.raises(HeedfulError, match="packed with UPX"):
        load(content + b"UPX!" + bytes(32))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(99), "a Java class"),
        (b"\xfe\xed\xfa\xce\0\0\0\x12" + bytes(99), "a Mach-O file for PowerPC"),
        (b"\xce\xfa\xed\xfe\x0c\0\0\0" + bytes(99), "a Mach-O file for 32-bit ARM"),
        (b"\xcf\xfa\xed\xfe\x07\0\0\x01\0\0\0\0\x01" + bytes(99), "an object file"),
        (universal(b"!<arch>\n" + bytes(99)), "a static archive"),
        (b"MZ" + bytes(58) + b"\x40\0\0\0NE" + bytes(99), "16-bit Windows"),
        (b"MZ" + bytes(58) + b"\x40\0\0\0PE\0\0\xc4\x01" + bytes(99), "a PE file for 32-bit ARM"),
        (b"\x7fELF\x02\x02" + bytes(12) + b"\0\xb7" + bytes(99), "for big-endian AArch64"),
        (b"MZ is where this text begins", "not an executable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kinds_of_file_are_named(content, message):
    with pytest.raises(HeedfulError, match=f"^not supported: .*{message}"):
        load(content)


def test_a_folder_gives_the_programs_of_every_format(cross, tmp_path):
    files = {"a.exe": "pe-x86", "b.DLL": "pe-aarch64", "c.sys": "pe-x86-64"}
    files |= {"d.dylib": "macho-aarch64", "e": "elf-aarch64"}
    for name, platform in files.items():
        (tmp_path / name).write_bytes(cross(platform).stripped.read_bytes())
    (tmp_path / "e.debug").write_bytes((tmp_path / "e").read_bytes())
    (tmp_path / "d.dSYM").mkdir()
    (tmp_path / "d.dSYM/d").write_bytes(universal((tmp_path / "d.dylib").read_bytes()))
    (tmp_path / "F.class").write_bytes(b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(99))
    (tmp_path / "config.sys").write_text("MZ=1\n")
    assert [Path(one.path).name for one in Sources(tmp_path).inputs(programs=True)] == list(files)


def test_each_slice_of_a_universal_file_is_named_as_if_alone(cross, tmp_path):
    platforms = ["macho-x86-64", "macho-aarch64"]
    thin = [cross(platform).original for platform in platforms]
    (both := tmp_path / "both").write_bytes(universal(*(one.read_bytes() for one in thin)))
    found = json_lines(run("name", both, *thin, "--format", "jsonl").stdout)
    together = [one | {"path": ""} for one in found if one["path"] == str(both)]
    assert together == [one | {"path": ""} for one in found[len(together) :]]
    assert list(dict.fromkeys(one["language"] for one in together)) == platforms
    for form in "text", "html":
        output = run("name", both, "--format", form).stdout
        assert [output.count(f"both ({platform})") for platform in platforms] == [1, 1]
    assert {row.language for row in heedful.evaluate(both)} >= set(platforms)


def test_naming_source_imports_no_parser_of_executables():
    script = "import sys, heedful.api.naming, heedful.pipeline.cache; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "heedful.pipeline.reading" in modules
    assert {"lief", "purepdb", "iced_x86"}.isdisjoint(modules)
