"""Copies with symbols, as the tools of each platform read them."""

import hashlib
import struct
from dataclasses import replace

import lief
import pefile
import pytest

import heedful
from heedful.binary.formats.loading import load
from heedful.binary.formats.macho import _slices
from heedful.binary.formats.symbols import Symbol
from heedful.binary.writing import copies, signature
from tests.binary.test_formats import universal
from tests.binary.toolchains import PLATFORMS, functions, tool
from tests.conftest import run

WANTED = "zone_length", "dispatch", "quit_now"
MACHO = "macho-x86-64", "macho-aarch64"


def record(path, language, address, name, confidence=0.9, **fields):
    best = heedful.Suggestion(name=name, words=(), confidence=confidence, reason="decoded")
    usual = {"name": None, "size": 8, "confident": confidence >= 0.5, "evidence": ()}
    place = {"path": str(path), "language": language, "address": address}
    return heedful.Function(suggestions=(best,), **place, **usual | fields)


def written(content, platform, built):
    symbols = [Symbol(name, built.functions[name], 8) for name in WANTED]
    return copies.with_symbols(content, "program", {platform: symbols})


@pytest.mark.parametrize("platform", PLATFORMS)
def test_nm_and_objdump_read_the_names_and_nothing_else_changes(cross, tmp_path, platform):
    built, out = cross(platform), tmp_path / "named"
    wanted = {name: built.functions[name] for name in WANTED}
    records = [record(built.stripped, platform, at, name) for name, at in wanted.items()]
    records.append(record(built.stripped, platform, built.functions["release"], "unsure", 0.2))
    for _ in range(2):  # the second replaces the first
        assert heedful.write_symbols(built.stripped, records, out) == 3
    found = functions(platform, out)
    assert found.items() >= wanted.items() and "unsure" not in found
    assert "dispatch>:" in tool("llvm-objdump", "-d", out)
    (before,), (after,) = load(built.stripped.read_bytes()), load(out.read_bytes())
    assert vars(after) == vars(before)


@pytest.mark.parametrize("platform", ["elf-x86", "pe-x86", MACHO[1]])
def test_of_a_copys_names_only_those_that_were_known_are_true_names(cross, tmp_path, platform):
    built, out = cross(platform), tmp_path / "named"
    guessed, known = built.functions["dispatch"], built.functions["zone_length"]
    records = [record(built.stripped, platform, at, f"at_{at:x}") for at in (guessed, known)]
    heedful.write_symbols(built.stripped, [records[0], replace(records[1], name="mine")], out)
    (image,) = load(out.read_bytes())
    assert image.symbols[known] == ["mine"] and guessed not in image.symbols
    with pytest.raises(heedful.HeedfulError, match="named: it is a copy with guessed names"):
        heedful.write_symbols(out, [], tmp_path / "again")


@pytest.mark.parametrize(
    ("debugger", "platform"),
    [("gdb", "pe-x86-64"), ("gdb", "pe-x86"), ("lldb", "pe-aarch64"), ("lldb", "macho-aarch64")],
)
def test_debuggers_find_a_function_by_its_name(cross, tmp_path, debugger, platform):
    built, out = cross(platform), tmp_path / "named"
    out.write_bytes(written(built.stripped.read_bytes(), platform, built).content)
    if debugger == "gdb":
        said = tool("gdb", "-nx", "-batch", "-ex", "info address dispatch", out)
    else:
        said = tool("lldb", "-x", "-b", "-o", "breakpoint set -n dispatch", out)
    assert f"{built.functions['dispatch']:x}" in said


@pytest.mark.parametrize(
    ("platform", "compiler"), [("pe-x86", "gcc"), ("pe-x86-64", "gcc"), (MACHO[1], None)]
)
def test_a_table_that_is_there_is_kept_and_added_to(cross, tmp_path, platform, compiler):
    built, out = cross(platform, compiler=compiler), tmp_path / "named"
    at = built.functions["dispatch"]
    symbols = [Symbol("again", at, 8), Symbol("inside", at + 4, 4)]
    out.write_bytes(copies.with_symbols(built.original.read_bytes(), "", {platform: symbols})[0])
    assert functions(platform, out) == built.functions | {"inside": at + 4}
    sections = [
        tool("llvm-objdump", "-h", one).split("Sections")[1] for one in (built.original, out)
    ]
    assert sections[0] == sections[1]  # PE keeps their long names among the symbols'


@pytest.mark.parametrize("platform", ["pe-x86-64", *MACHO])
def test_a_copy_replaces_neither_the_original_nor_a_patched_copy(cross, platform):
    built = cross(platform)
    content = built.stripped.read_bytes()
    copy = written(content, platform, built).content
    code = copies.layouts(content)[platform].read(built.functions["dispatch"], 16)
    others = copy, built.original.read_bytes(), copy.replace(code, bytes(16)), content
    assert [copies.is_copy(content, other) for other in others] == [True, False, False, False]


@pytest.mark.parametrize("platform", ["pe-x86", "pe-x86-64"])
def test_authenticode_is_taken_out_and_the_checksum_holds(cross, tmp_path, platform):
    pe = pefile.PE(cross(platform, compiler="gcc").stripped)
    certificate = struct.pack("<IHH", 24, 0x200, 2) + b"who signed this?"
    entry = pe.OPTIONAL_HEADER.DATA_DIRECTORY[4]
    entry.VirtualAddress, entry.Size, pe.OPTIONAL_HEADER.CheckSum = len(pe.__data__), 24, 1
    (signed := tmp_path / "signed.exe").write_bytes(pe.write() + certificate)
    result = run("name", signed, "--write-symbols", out := tmp_path / "named.exe")
    assert result.exit_code == 0 and "main" in functions(platform, out)
    copy = pefile.PE(out)
    assert copy.verify_checksum() and copy.OPTIONAL_HEADER.DATA_DIRECTORY[4].Size == 0
    assert certificate not in out.read_bytes()
    assert "Authenticode" in copies.with_symbols(signed.read_bytes(), "", {}).warning


def test_the_signature_is_the_one_that_a_linker_makes(cross):
    content = cross(MACHO[1]).original.read_bytes()
    macho = lief.MachO.parse(content).at(0)
    at, text = macho.code_signature.data_offset, range(macho.get_segment("__TEXT").file_size)
    assert signature.identifier_of(content[at:]) == b"original"
    assert signature.sign(content[:at], b"original", text, True) == content[at:]


@pytest.mark.parametrize("wide", [False, True])
def test_each_slice_gets_its_names_and_a_signed_one_is_signed_again(cross, tmp_path, wide):
    builds = {platform: cross(platform) for platform in MACHO}
    content = universal(*(built.stripped.read_bytes() for built in builds.values()), wide=wide)
    symbols = {p: [Symbol(p[6:9], built.functions["dispatch"], 8)] for p, built in builds.items()}
    copy = copies.with_symbols(content, "", symbols)
    (out := tmp_path / "named").write_bytes(copy.content)
    assert "signed ad hoc" in copy.warning
    for (platform, built), arch in zip(builds.items(), ("x86_64", "arm64"), strict=True):
        (thin := tmp_path / arch).write_bytes(_slices(copy.content)[platform[6:]])
        assert f" _{platform[6:9]}\n" in tool("llvm-nm", f"--arch={arch}", out)
        ours = functions(platform, thin).items() - functions(platform, built.stripped).items()
        assert ours == {(platform[6:9], built.functions["dispatch"])}
        assert stubs(thin) == stubs(built.stripped) != []
        assert lief.MachO.check_layout(lief.MachO.parse(thin)) == (True, "")
    signed = thin.read_bytes()
    code = signed[: lief.MachO.parse(thin).at(0).code_signature.data_offset]
    pages = (code[at : at + 4096] for at in range(0, len(code), 4096))
    assert signed.endswith(b"".join(hashlib.sha256(page).digest() for page in pages))


def stubs(path):
    lines = tool("llvm-objdump", "--macho", "--indirect-symbols", path).splitlines()
    return [(line.split()[0], line.split()[-1]) for line in lines if line.startswith("0x")]


@pytest.mark.parametrize("platform", ["pe-x86", MACHO[1]])
def test_a_file_cut_short_is_an_error_of_ours_or_is_written(cross, platform):
    content, outcomes = cross(platform).stripped.read_bytes(), set()
    for size in [*range(4, 2000, 7), *range(len(content) - 1200, len(content) + 1, 25)]:
        try:
            outcomes.add(bool(copies.with_symbols(content[:size], "", {}).content))
        except heedful.HeedfulError:
            outcomes.add(False)
    assert outcomes == {True, False}
