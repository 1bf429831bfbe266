"""Builds a program for any platform on Linux, with no SDK. Nothing that is built is run."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

# clang's target, and the prefix of the gcc for it.
TARGETS = {
    "elf-x86-64": ("x86_64-linux-gnu", "x86_64-linux-gnu"),
    "elf-x86": ("i686-linux-gnu", "i686-linux-gnu"),
    "elf-aarch64": ("aarch64-linux-gnu", "aarch64-linux-gnu"),
    "pe-x86-64": ("x86_64-pc-windows-msvc", "x86_64-w64-mingw32"),
    "pe-x86": ("i686-pc-windows-msvc", "i686-w64-mingw32"),
    "pe-aarch64": ("aarch64-pc-windows-msvc", None),
    "macho-x86-64": ("x86_64-apple-macos11", None),
    "macho-aarch64": ("arm64-apple-macos11", None),
}
PLATFORMS = tuple(TARGETS)
DLLTOOL_MACHINES = {"pe-x86-64": "i386:x86-64", "pe-x86": "i386", "pe-aarch64": "arm64"}
NO_FUNCTION = re.compile(r"[.$]|__mh_|GCC_except|data_start$|_+[CD]TOR_LIST")
WINDOWS_STARTUP = """
int _fltused, main(int, char **);
__attribute__((noreturn)) void exit(int);
__declspec(dllimport) int *__p___argc(void);
__declspec(dllimport) char ***__p___argv(void);
#ifndef LIBRARY
void mainCRTStartup(void) { exit(main(*__p___argc(), *__p___argv())); }
#endif
"""
LIBSYSTEM = """--- !tapi-tbd
tbd-version: 4
targets: [x86_64-macos, arm64-macos]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [x86_64-macos, arm64-macos]
    symbols: {}
...
"""


class Built(NamedTuple):
    original: Path
    stripped: Path
    functions: dict  # name to address, as nm prints them


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build_for(platform, source, flags, compiler, folder):
    original = folder / "original"
    flags = ["-O2", *flags.split()]
    target, gnu = TARGETS[platform]
    cpp = source.suffix in (".cc", ".cpp")
    clang = ["clang++" if cpp else "clang", f"--target={target}", "-fuse-ld=lld", "-w"]
    if platform.startswith("pe"):
        original = folder / ("original.dll" if "-shared" in flags else "original.exe")
    found = None
    if compiler == "gcc":
        if not gnu:
            pytest.skip(f"there is no gcc for {platform}")
        tool(f"{gnu}-{'g++' if cpp else 'gcc'}", source, *flags, "-o", original)
    elif platform.startswith("elf"):
        tool("ld.lld", "--version")
        tool(f"{gnu}-{'g++' if cpp else 'gcc'}", "--version")  # clang links with its libraries
        tool(*clang, source, *flags, "-o", original)
    elif platform.startswith("pe"):
        found = link_for_windows(platform, [*clang, *flags], source, original)
    else:
        link_for_macos([*clang, *flags], source, original)
    # Apart, so that no PDB lies beside it.
    stripped = folder / "stripped" / f"stripped{original.suffix}"
    stripped.parent.mkdir()
    tool("llvm-strip", "--strip-all", original, "-o", stripped)
    return Built(original, stripped, found or functions(platform, original))


def compile_without_sdk(clang, source, folder):
    tool("ld.lld", "--version")
    for header in ("assert.h", "stdio.h", "stdlib.h", "string.h"):
        (folder / header).write_text(f'#include "{Path(__file__).with_name("libc.h")}"\n')
    out = folder / f"{source.stem}.o"
    tool(*clang, "-nostdlibinc", "-isystem", folder, "-c", source, "-o", out)
    return out


def undefined(*objects):
    names = set(tool("llvm-nm", "-j", "--undefined-only", *objects).split())
    return sorted(names - set(tool("llvm-nm", "-j", "--defined-only", *objects).split()))


def link_for_windows(platform, clang, source, original):
    """Links with a PDB and no symbol table, as MSVC does. Returns the functions.

    What is undefined comes from a library among the flags, or else from kernel32.dll if it has a
    capital first, and from ucrtbase.dll if not.
    """
    folder, library = original.parent, original.suffix == ".dll"
    (folder / "startup.c").write_text("#define LIBRARY\n" * library + WINDOWS_STARTUP)
    objects = [
        compile_without_sdk([*clang, "-g"], source, folder),
        compile_without_sdk(["clang", clang[1], "-O2", "-g"], folder / "startup.c", folder),
    ]
    prefix = "^(__imp_)?_?" if platform == "pe-x86" else "^(__imp_)?"
    names = sorted({re.sub(prefix, "", name) for name in undefined(*objects)} - {"__ImageBase"})
    imports = []
    for dll, capital in ("kernel32", True), ("ucrtbase", False):
        exports = [f'"{name}"' for name in names if name[0].isupper() == capital]
        (listing := folder / f"{dll}.def").write_text(
            "\n".join([f"LIBRARY {dll}.dll", "EXPORTS", *exports])
        )
        imports.append(listing.with_suffix(".lib"))
        machine = DLLTOOL_MACHINES[platform]
        tool("llvm-dlltool", "-k", "-m", machine, "-d", listing, "-l", imports[-1])
    link = [*clang, "-nostdlib", *objects, *imports, *["-Wl,/noentry"] * library]
    twin = original.with_stem("twin")  # the same code, with a table that llvm-nm can read
    tool(*link, "-Wl,/debug:symtab", "-o", twin)
    tool(*link, "-Wl,/debug,/pdbaltpath:%_PDB%", "-o", original)
    thunks = {name.partition("@")[0] for name in names}
    return {name: at for name, at in functions(platform, twin).items() if name not in thunks}


def link_for_macos(clang, source, original):
    """Whatever is undefined comes from libSystem."""
    code = compile_without_sdk(clang, source, original.parent)
    stub = original.with_name("libSystem.tbd")
    stub.write_text(LIBSYSTEM.format(["dyld_stub_binder", *undefined(code)]))
    tool(*clang, "-nostdlib", "-mlinker-version=600", code, stub, "-o", original)


def functions(platform, path):
    """Without import thunks, or the underscore and `@N` that a platform adds to a C name."""
    rows = [line.split() for line in tool("llvm-nm", "--defined-only", path).splitlines()]
    thunks = {row[-1].removeprefix("__imp_") for row in rows if row[-1].startswith("__imp_")}
    decoration = r"^[_@]|@\d+$" if platform == "pe-x86" or platform.startswith("macho") else "^$"
    return {
        re.sub(decoration, "", name): int(address, 16)
        for address, kind, name in (row for row in rows if len(row) == 3)
        if kind in "tTiW" and name not in thunks and not NO_FUNCTION.match(name)
    }
