import re
import struct
from pathlib import Path

import pefile
import pytest

from heedful import HeedfulError
from heedful.binary.formats import funclets, pdata
from heedful.binary.formats.image import Image, Region
from heedful.binary.formats.loading import load
from recipes import ordinals
from tests.binary.test_formats import image_of, patched
from tests.binary.toolchains import DLLTOOL_MACHINES, functions, tool

WINDOWS = ["pe-x86-64", "pe-x86", "pe-aarch64"]
LIBRARY = """
__declspec(dllimport) int connect_(int), secret(int), later(int);
__declspec(dllexport) int counter;
__declspec(dllexport) int __stdcall visible(int a) { return connect_(a) + secret(a) + later(a); }
int __fastcall hidden(int a, int b) { return a * b + counter; }
static void __stdcall on_thread(void *a, unsigned b, void *c) { counter++; }
void *__stdcall __delayLoadHelper2(void *a, void *b) { return 0; }
static void *const callbacks[] = {on_thread, 0};
int _tls_index;
const void *const _tls_used[6] = {0, 0, &_tls_index, callbacks};
"""
EXCEPTIONS = """
struct Guard { ~Guard(); };
extern "C" {
void risky(int);
int guarded(int n) { Guard g; try { risky(n); } catch (...) { risky(2); } return n; }
int finally(int n) { __try { risky(n); } __finally { risky(n + 1); } return n; }
int main(int n, char **) { return guarded(n) + finally(n); }
}
"""


@pytest.mark.parametrize("platform", WINDOWS)
@pytest.mark.parametrize("compiler", [None, "gcc"])
def test_imports_and_relocations_are_those_of_pefile(cross, platform, compiler):
    path = cross(platform, compiler=compiler).stripped
    image, oracle = image_of(path), pefile.PE(path)
    imports = [one for library in oracle.DIRECTORY_ENTRY_IMPORT for one in library.imports]
    assert image.imports == {one.address: one.name.decode() for one in imports}
    slots = [e.rva for block in oracle.DIRECTORY_ENTRY_BASERELOC for e in block.entries if e.type]
    word_at = oracle.get_dword_at_rva if platform == "pe-x86" else oracle.get_qword_at_rva
    base = oracle.OPTIONAL_HEADER.ImageBase
    assert image.pointers == {base + slot: word_at(slot) for slot in slots}
    assert image.is_relocatable == (platform != "pe-x86")


def test_without_relocations_plain_words_are_pointers(cross):
    built = cross("pe-x86", flags="-Wl,/fixed")
    assert built.functions["quit_now"] in image_of(built.stripped).pointers.values()


@pytest.mark.parametrize("platform", ["pe-x86-64", "pe-aarch64"])
def test_unwind_entries_are_those_of_llvm(cross, platform):
    path = cross(platform).stripped
    listed = tool("llvm-readobj", "--unwind", path)
    if platform == "pe-aarch64":
        rows = re.findall(r"(?s)Function: (0x\w+).*?FunctionLength: (\d+)", listed)
        expected = {int(start, 16): int(start, 16) + int(size) for start, size in rows}
    else:
        rows = re.findall(r"StartAddress: \((\w+)\)\s+EndAddress: \((\w+)\)", listed)
        expected = {int(start, 16): int(end, 16) for start, end in rows}
    assert image_of(path).unwind == expected != {}


@pytest.mark.parametrize("platform", WINDOWS)
def test_a_dll_with_ordinals_delayed_imports_and_callbacks(cross, tmp_path, platform):
    libraries = {"WS2_32": "connect_ @4 NONAME", "own": "secret @7 NONAME", "slow": "later"}
    for name, exports in libraries.items():
        (listing := tmp_path / f"{name}.def").write_text(f"LIBRARY {name}.dll\nEXPORTS\n{exports}")
        out = listing.with_suffix(".lib")
        tool("llvm-dlltool", "-m", DLLTOOL_MACHINES[platform], "-d", listing, "-l", out)
    (tmp_path / "library.c").write_text(LIBRARY)
    flags = [f"-Wl,{tmp_path / name}.lib" for name in libraries]
    flags += ["-shared", "-Wl,/delayload:slow.dll,/export:passed=other.function"]
    built = cross(platform, tmp_path / "library.c", " ".join(flags))
    image, at = image_of(built.original), built.functions
    assert sorted(image.imports.values()) == ["connect", "later", "own#7"]
    assert all(map(image.is_constant, image.imports))
    assert image.exports == {at["visible"]: ["visible"]}
    assert (image.initialisers, image.library_name) == ([at["on_thread"]], "original.dll")
    assert image.symbols[at["visible"]] == ["visible"]


def test_the_table_of_ordinals_is_what_its_recipe_writes():
    assert ordinals.TABLE.read_text() == ordinals.table()


@pytest.mark.parametrize("platform", ["pe-x86-64", "pe-aarch64"])
def test_funclets_are_no_functions(cross, tmp_path, platform):
    (source := tmp_path / "exceptions.cc").write_text(EXCEPTIONS)
    built = cross(platform, source, "-O0 -fms-extensions")
    image = image_of(built.original)
    parts = {at for name, at in built.functions.items() if re.search(r"(catch|dtor)\$", name)}
    assert len(parts) >= 3 and parts <= image.interior.keys()
    assert parts.isdisjoint(image.unwind) and parts.isdisjoint(image.symbols)
    assert {built.functions[name] for name in ("guarded", "finally")} <= image.unwind.keys()


def tables(processor, data, code=b""):
    """Code at 0x1000, and data at 0x2000."""
    regions = [
        Region(0x1000, 0x2000, code.ljust(0x1000), False),
        Region(0x2000, 0x3000, data, False),
    ]
    sections = {".rdata": range(0x2000, 0x3000)}
    return Image("pe", processor, regions, [(0x1000, 0x2000)], 0, True, sections=sections)


def test_chained_entries_are_no_functions():
    image = tables("x86-64", bytes.fromhex("01040100 04420000 21000000"))
    rows = (0x1000, 0x1010, 0x2000), (0x1010, 0x1020, 0x2008), (0x1020, 0x1030, 0x2001)
    pdata.read(image, b"".join(struct.pack("<3I", *row) for row in rows))
    assert (image.unwind, image.interior) == ({0x1000: 0x1010}, {0x1010: 0x1020, 0x1020: 0x1030})

    # 0xE5 ends a chained prologue, unless it is the second byte of another code.
    image = tables("aarch64", bytes.fromhex("04002008 c0e5e4e3 04002008 e581e4e3"))
    rows = (0x1000, 0x2000), (0x1010, 0x2008), (0x1020, 4 << 2 | 1), (0x1030, 4 << 2 | 2)
    pdata.read(image, b"".join(struct.pack("<2I", *row) for row in rows))
    assert image.unwind == {0x1000: 0x1010, 0x1020: 0x1030}
    assert image.interior == {0x1010: 0x1020, 0x1030: 0x1040}


def test_funclets_in_the_compressed_tables_of_msvc():
    data = bytes.fromhex(
        "04200000"  # where the function's information is
        "18 0d200000 1a200000"  # it has cleanups and try blocks
        "04 02 40100000 0102 06 10100000"  # a destructor with its object, and a funclet
        "02 000002 22200000"  # one try block
        "02 13 80 00300000 00100000 08"  # one catch
    )
    catch = bytes.fromhex("4889542410 55 4883ec20 488bea").ljust(16, b"\xcc")
    image = tables("x86-64", data, catch + bytes.fromhex("488d8a40000000 e900000000") * 2)
    image.unwind = {0x1000: 0x100E, 0x1040: 0x1050}
    funclets.move_to_interior(image, [0x2000])
    assert image.interior == {0x1000: 0x100E, 0x1010: 0x101C, 0x101C: 0x1028}
    assert image.unwind == {0x1040: 0x1050}


def test_the_targets_of_control_flow_guard_are_starts(tmp_path):
    (source := tmp_path / "guard.c").write_text("""
        static int taken(void) { return 7; }
        int (*pointer)(void) = taken;
        int main(int n, char **words) { return n; }
        extern char __guard_fids_table[], __guard_fids_count[], __guard_flags[];
        const void *const _load_config_used[24] = {
            (void *)192, [16] = __guard_fids_table, __guard_fids_count, __guard_flags};
    """)
    flags = ["--target=x86_64-pc-windows-msvc", "-fuse-ld=lld", "-nostdlib", "-Wl,/entry:main"]
    tool("clang", *flags, "-Wl,/guard:cf,/debug:symtab", source, "-o", out := tmp_path / "a.exe")
    assert functions("pe-x86-64", out)["taken"] in image_of(out).starts


def test_an_assembly_and_a_packers_sections_are_named(cross):
    content = Path(cross("pe-x86").stripped).read_bytes()
    directory = pefile.PE(data=content).OPTIONAL_HEADER.DATA_DIRECTORY[14].get_file_offset()
    with pytest.raises(HeedfulError, match=r"a \.NET assembly"):
        load(patched(content, directory, "<II", 0x2008, 72))
    with pytest.raises(HeedfulError, match="packed with ASPack"):
        load(content.replace(b".rdata\0", b".aspack", 1))
