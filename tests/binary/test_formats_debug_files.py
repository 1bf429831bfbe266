"""Names that lie outside a program's own symbol table."""

import lzma
import os
import pickle
import random
import re
import shutil
from pathlib import Path

import pytest

import heedful
from heedful.binary.formats import debug_files, symbols
from heedful.binary.formats.loading import load
from heedful.files.inputs import Input
from heedful.pipeline.reading import Options, _with_debug_files, read_input
from tests.binary.test_formats import addresses, image_of
from tests.binary.toolchains import functions, tool


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(debug_files, "SYSTEM_FOLDER", tmp_path / "system")


def split(built):
    """Into `program` and `names.debug`."""
    tool("llvm-objcopy", "--only-keep-debug", built.original, "names.debug")
    tool("llvm-objcopy", "--add-gnu-debuglink=names.debug", built.stripped, "program")


def with_debug_data(built, change=bytes):
    split(built)
    Path("names.xz").write_bytes(change(lzma.compress(Path("names.debug").read_bytes())))
    Path("names.debug").unlink()
    tool("llvm-objcopy", "--add-section=.gnu_debugdata=names.xz", built.stripped, "program")


def move(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    return Path(source).rename(target)


@pytest.mark.parametrize("platform", ["elf-x86-64", "elf-x86", "elf-aarch64"])
def test_a_debug_file_is_found_where_gdb_looks(cross, platform):
    split(built := cross(platform))
    expected, place = image_of(built.original).symbols, "names.debug"
    identity = re.search(r"Build ID: (..)(\w+)", tool("llvm-readelf", "-n", "program"))
    by_id = f"system/.build-id/{identity[1]}/{identity[2]}.debug"
    for other in place, ".debug/names.debug", f"system{Path.cwd()}/names.debug", by_id:
        place = move(place, other)
        assert image_of("program").symbols == expected != {}


def test_the_debug_file_of_another_build_is_not_read(cross):
    split(cross("elf-x86-64"))
    identity = re.search(r"Build ID: (..)(\w+)", tool("llvm-readelf", "-n", "program"))
    shutil.copy(cross("elf-x86-64", compiler="gcc").original, "names.debug")
    assert image_of("program").symbols == {}
    move("names.debug", f"system/.build-id/{identity[1]}/{identity[2]}.debug")
    assert image_of("program").symbols == {}


def test_a_program_cannot_choose_the_folder_or_a_pipe(cross):
    split(cross("elf-x86-64"))
    content = Path("program").read_bytes()
    move("names.debug", "s.debug")
    outside = content.replace(b"names.debug", b"../s.debug\0")
    Path("inner").mkdir()
    assert debug_files.debug_files(outside, "inner/program") == {}
    os.mkfifo("names.debug")
    assert debug_files.debug_files(content, "program") == {}


def test_debug_data_is_read_within_a_limit(cross, monkeypatch):
    with_debug_data(built := cross("elf-x86-64"))
    assert image_of("program").symbols == image_of(built.original).symbols
    monkeypatch.setattr(symbols, "MAX_DEBUG_DATA", 1000)
    assert image_of("program").symbols == {}


def test_damaged_debug_data_costs_only_its_names(cross):
    with_debug_data(cross("elf-x86-64"), lambda data: data[:99] + bytes(9) + data[108:])
    assert image_of("program").symbols == {}


@pytest.mark.parametrize("prepare", [split, with_debug_data])
def test_writing_symbols_hides_no_true_name(cross, prepare):
    prepare(built := cross("elf-x86-64"))
    heedful.write_symbols("program", heedful.name("program"), "named")
    true = addresses(image_of(built.original).symbols)
    assert functions("elf-x86-64", "named").items() >= true.items()


def test_a_pdb_is_found_by_either_name_and_must_match(cross):
    built = cross("pe-x86")
    shutil.copy(built.original, "renamed.exe")
    for name in "original.pdb", "renamed.pdb":
        shutil.copy(built.original.with_suffix(".pdb"), name)
        assert addresses(image_of("renamed.exe").symbols).items() >= built.functions.items()
        shutil.copy(cross("pe-x86-64").original.with_suffix(".pdb"), name)
        assert image_of("renamed.exe").symbols == {}


@pytest.mark.parametrize("program", ["tool", "Tool.app/Contents/MacOS/tool"])
def test_a_dsym_must_match(cross, program):
    built, bundle = cross("macho-aarch64", flags="-g"), f"{Path(program).parts[0]}.dSYM"
    move(shutil.copy(built.stripped, "tool"), program)
    tool("dsymutil", built.original, "-o", bundle)
    assert addresses(image_of(program).symbols) == built.functions
    shutil.copy(cross("macho-aarch64", flags="-O1").stripped, program)
    assert image_of(program).symbols == {}


@pytest.mark.parametrize("platform", ["elf-x86", "pe-x86-64", "macho-aarch64"])
def test_a_damaged_debug_file_costs_at_most_its_names(cross, platform):
    built, rng = cross(platform), random.Random(0)
    other = built.original.with_suffix(".pdb") if platform.startswith("pe") else built.original
    content, whole, counts = built.stripped.read_bytes(), other.read_bytes(), set()
    places = [at for at, byte in enumerate(whole) if byte]
    for _ in range(100):
        damaged = bytearray(whole)
        for at in rng.sample(places, rng.choice([1, 16, 256])):
            damaged[at] = rng.randrange(256)
        counts.add(len(load(content, found={"/.build-id/a": bytes(damaged)})[0].symbols))
    assert min(counts) == 0 < max(counts)


def test_the_cache_notices_a_debug_file_come_and_change(cross):
    built = cross("pe-x86-64")
    shutil.copy(built.original, "original.exe")

    def has_names():
        return "zone_length" in {function.name for function in heedful.name("original.exe")}

    assert not has_names()
    shutil.copy(built.original.with_suffix(".pdb"), "original.pdb")
    assert has_names()
    Path("original.pdb").write_bytes(b"another")
    assert not has_names()


def test_debug_files_travel_to_a_cluster_with_their_program(cross):
    split(cross("elf-x86-64"))
    parcel = pickle.dumps(_with_debug_files(Input("program")))
    Path("names.debug").unlink()
    assert "zone_length" in read_input(pickle.loads(parcel), Options()).symbols.values()
