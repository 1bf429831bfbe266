import re

import pytest

from heedful.binary.formats.headers import with_section_table
from heedful.binary.formats.loading import load
from heedful.binary.formats.symbols import Symbol
from heedful.binary.writing.elf import with_symbols
from tests.binary.test_formats import image_of
from tests.binary.toolchains import functions, tool

ELF = ["elf-x86-64", "elf-x86", "elf-aarch64"]
LAYOUTS = [(p, None, f"-Wl,--pack-dyn-relocs={how}") for p in ELF for how in ("relr", "android")]
LAYOUTS += [(platform, None, "-fuse-ld=mold") for platform in ELF]
LAYOUTS += [(platform, "gcc", "-fuse-ld=gold") for platform in ELF]
LAYOUTS += [("elf-x86", "gcc", "-no-pie -fno-pie"), ("elf-aarch64", "gcc", "-no-pie -fno-pie")]


@pytest.mark.parametrize(("platform", "compiler", "flags"), LAYOUTS)
def test_each_linkers_tables(cross, platform, compiler, flags):
    if linker := re.match(r"-fuse-ld=(\w+)", flags):
        tool(f"ld.{linker[1]}", "--version")
    built = cross(platform, flags=flags, compiler=compiler)
    image = image_of(built.stripped)
    listed = tool("llvm-readelf", "--relocs", built.stripped)
    slots = re.findall(r"(?m)^(\w+) .*_JU?MP_SLOT +\w+ +(\w+)", listed)
    assert len(slots) > 10 and all(image.imports[int(at, 16)] == name for at, name in slots)
    for name in "quit_now", "frobnicate_widget":
        assert built.functions[name] in image.pointers.values()
    frames = tool("llvm-dwarfdump", "--eh-frame", built.stripped)
    ranges = [(int(a, 16), int(b, 16)) for a, b in re.findall(r"pc=(\w+)\.\.\.(\w+)", frames)]
    assert image.unwind == {a: b for a, b in ranges if a < b and image.is_code(a)}
    assert built.functions["main"] in image.unwind
    if platform == "elf-x86":
        table = re.search(r"(\w+) . _GLOBAL_OFFSET_TABLE_", tool("llvm-nm", built.original))
        assert table is None or image.global_table == int(table[1], 16)


@pytest.mark.parametrize("platform", ELF)
@pytest.mark.parametrize("has_sections", [True, False])
def test_written_symbols_are_read_by_nm(cross, tmp_path, platform, has_sections):
    built = cross(platform)
    content = built.stripped.read_bytes()
    content = content if has_sections else with_section_table(content, [], 0)
    wanted = {name: built.functions[name] for name in ("main", "dispatch")}
    for name, address in wanted.items():  # the second joins a table that is there
        content = with_symbols(content, [Symbol(name, address, 8)])
    content = with_symbols(content, [Symbol("again", wanted["main"], 8)])
    (tmp_path / "named").write_bytes(content)
    assert functions(platform, tmp_path / "named") == wanted
    assert load(content)[0].imports == image_of(built.stripped).imports


def test_symbols_are_read_though_the_first_section_header_is_overwritten(cross):
    whole = cross("elf-x86-64").original.read_bytes()
    start = int.from_bytes(whole[40:48], "little")
    found, expected = load(whole[:start] + b"\6" * 56 + whole[start + 56 :])[0], load(whole)[0]
    assert found.symbols and (found.symbols, found.code) == (expected.symbols, expected.code)
