"""Rebuild what the analysis knows of imports: their arguments, and which of them never return.

The facts come from the headers of Debian 12's glibc and MinGW, read by gcc and clang.
"""

from __future__ import annotations

import re
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import heedful.binary.analysis

HEADERS = """
    assert ctype dirent dlfcn err errno error fcntl fnmatch getopt glob grp iconv inttypes langinfo
    libgen libintl locale malloc math netdb poll pthread pwd regex sched search semaphore setjmp
    signal spawn stdio stdio_ext stdlib string strings syslog termios time unistd utime wchar wctype
    arpa/inet sys/epoll sys/file sys/ioctl sys/mman sys/prctl sys/random sys/resource sys/select
    sys/socket sys/stat sys/statvfs sys/time sys/uio sys/utsname sys/wait sys/xattr
"""
# No header declares these.
EXTRA = {"__libc_start_main": "pip", "__cxa_atexit": "ppp", "__cxa_finalize": "p"}
MINGW, MINGW_VERSION = "x86_64-w64-mingw32", 10
WINDOWS_HEADERS = """
    winsock2 ws2tcpip windows winternl wininet wincrypt bcrypt shellapi shlobj objbase psapi
    tlhelp32 sddl aclapi assert conio ctype direct errno fcntl io locale malloc mbstring process
    setjmp signal stdio stdlib string time wchar sys/stat sys/timeb sys/utime
"""
# These cannot be read together: WinHTTP clashes with WinINet, and the kernel's headers with all.
WINDOWS_UNITS = (WINDOWS_HEADERS, "windows winhttp", "ntifs")
WINDOWS_LIBRARIES = """
    kernel32 user32 advapi32 ws2_32 wininet winhttp shell32 ole32 crypt32 bcrypt psapi ntdll
    ntoskrnl hal ucrtbase msvcrt
"""
# Compilers and runtimes call these, and no C header says that they never return.
NEVER_RETURN = """
    __assert_rtn __chk_fail __fortify_fail __libc_start_main __longjmp_chk __stack_chk_fail
    __cxa_bad_cast __cxa_bad_typeid __cxa_call_unexpected __cxa_deleted_virtual __cxa_pure_virtual
    __cxa_rethrow __cxa_throw __cxa_throw_bad_array_new_length _Unwind_Resume _ZSt9terminatev
    _CxxThrowException __std_terminate _invalid_parameter_noinfo_noreturn _invoke_watson
    terminate objc_exception_rethrow objc_exception_throw
    _ZNSt3__120__throw_system_errorEiPKc _ZNSt3__121__throw_runtime_errorEPKc
    _ZNKSt3__120__vector_base_commonILb1EE20__throw_length_errorEv
    _ZNKSt3__120__vector_base_commonILb1EE20__throw_out_of_rangeEv
    _ZNKSt3__121__basic_string_commonILb1EE20__throw_length_errorEv
    _ZNKSt3__121__basic_string_commonILb1EE20__throw_out_of_rangeEv
"""
# msvcp140.dll's, by whether they take a message.
MSVC_THROWERS = "_Xbad_alloc _Xbad_function_call"
MSVC_MESSAGE_THROWERS = """
    _Xinvalid_argument _Xlength_error _Xout_of_range _Xoverflow_error _Xruntime_error
"""
_DECLARATION = re.compile(r"\*/ extern [^(]*?(\w+) \((.*)\);")
_GNU_THROWER = re.compile(r"_ZSt\d+__(throw_|glibcxx_assert_fail)")
_POINTER = re.compile(r"\*|va_list|_fn_t|handler_t|locale_t|iconv_t|jmp_buf")


def kinds(parameters: str) -> str:
    parameters = re.sub(r"\(\*\) \([^()]*\)", "*", parameters)
    letters = (
        "." if one == "..." else "p" if _POINTER.search(one) else "i"
        for one in parameters.split(", ")
        # Floating-point arguments travel in other registers.
        if one != "void" and ("*" in one or not re.search("float|double|_Float", one))
    )
    return "".join(letters) or "-"


def output(*command: str, source: str = "") -> str:
    return subprocess.run(
        command, input=source, text=True, check=True, stdout=subprocess.PIPE
    ).stdout


def includes(headers: str) -> str:
    return "".join(f"#include <{header}.h>\n" for header in headers.split())


def declarations(gcc: str, source: str, flags: list[str]) -> dict[str, str]:
    """Each function's parameters, as written."""
    with tempfile.NamedTemporaryFile("r") as listing:
        output(gcc, *flags, "-fsyntax-only", "-aux-info", listing.name, "-xc", "-", source=source)
        return dict(_DECLARATION.findall(Path(listing.name).read_text()))


class Lowered(NamedTuple):
    parameters: str  # in LLVM's types, where no typedef hides a pointer
    returns: bool


def lowered(target: str, source: str, flags: list[str], wanted: set[str]) -> dict[str, Lowered]:
    """The wanted functions that `source` declares, as clang would call it."""
    names = declarations(f"{target}-gcc", source, flags)
    uses = "".join(
        f"#undef {name}\nvoid *use_{name}(void) {{ return {name}; }}\n"
        for name in names
        if name in wanted
    )
    command = ["clang", f"--target={target}", *flags, "-fno-builtin", "-S", "-emit-llvm"]
    code = output(*command, "-o-", "-xc", "-", source=source + uses)
    final = set(re.findall(r"^attributes (#\d+) = .*\bnoreturn\b", code, re.MULTILINE))
    found = re.findall(r"^declare .*?@(\w+)\((.*)\) (#\d+)$", code, re.MULTILINE)
    return {name: Lowered(parameters, group not in final) for name, parameters, group in found}


def lowered_kinds(parameters: str) -> str:
    while "(" in parameters:  # of a pointer to a function
        parameters = re.sub(r"\([^()]*\)", "", parameters)
    return kinds(re.sub(r"\bptr\b", "*", parameters) or "void")


def exports(gcc: str, library: str, *options: str) -> set[str]:
    path = output(gcc, f"-print-file-name={library}").strip()
    names = output("llvm-nm", "--defined-only", "-j", *options, path).split()
    return {name.partition("@")[0] for name in names}


def windows_imports() -> dict[str, Lowered]:
    gcc, found = f"{MINGW}-gcc", dict[str, Lowered]()
    kernel = Path(output(gcc, "-print-file-name=../include/ddk").strip()).resolve()
    flags = ["-w", f"-I{kernel}", "-D__CRT__NO_INLINE", "-D__USE_MINGW_ANSI_STDIO=0"]
    pin = f'_Static_assert(__MINGW64_VERSION_MAJOR == {MINGW_VERSION}, "another MinGW");\n'
    slots = set().union(*(exports(gcc, f"lib{name}.a") for name in WINDOWS_LIBRARIES.split()))
    imports = {slot.removeprefix("__imp_") for slot in slots if slot.startswith("__imp_")}
    imports -= {"__threadid", "__threadhandle"}  # in stddef.h, of which clang has its own
    for headers in WINDOWS_UNITS:
        found = lowered(MINGW, includes(headers) + pin, flags, imports) | found
    # A system call has two names, and the headers often declare only one.
    found = {re.sub("^Zw", "Nt", name): one for name, one in found.items()} | found
    return {name: one for name, one in found.items() if name in imports}


def cpp_throwers() -> set[str]:
    gnu = {name for name in exports("gcc", "libstdc++.so", "-D") if _GNU_THROWER.match(name)}
    return gnu.union(
        (f"?{name}@std@@YAXXZ" for name in MSVC_THROWERS.split()),
        (
            f"?{name}@std@@YAX{text}@Z"
            for name in MSVC_MESSAGE_THROWERS.split()
            for text in ("PBD", "PEBD")
        ),
    )


def write(file: str, contents: str, lines: list[str]) -> None:
    text = "\n".join([f"# Written by recipes/prototypes.py: {contents}.", *lines])
    Path(heedful.binary.analysis.__file__).with_name(file).write_text(text + "\n")


def write_kinds(file: str, table: dict[str, str]) -> None:
    groups = defaultdict(list)
    for name in sorted(table):
        groups[table[name]].append(name)
    lines = [
        f"{group} {line}"
        for group, names in sorted(groups.items())
        for line in textwrap.wrap(" ".join(names), 90)
    ]
    write(file, "argument kinds, then the functions that take them", lines)


def main() -> None:
    libc = declarations("gcc", includes(HEADERS), ["-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2"])
    table = {
        name: kinds(parameters)
        for name, parameters in libc.items()
        if not re.search(r"_(alias|warn)$|f(32|64|128)x?$", name)
    }
    table |= {f"__isoc99_{name}": table[name] for name in ("scanf", "fscanf", "sscanf")}
    write_kinds("prototypes.txt", table | EXTRA)

    windows = windows_imports()
    # On Windows a floating-point argument takes a place among the others, which no kind can say.
    write_kinds(
        "windows.txt",
        {
            name: lowered_kinds(parameters)
            for name, (parameters, _) in windows.items()
            if not re.search(r"\b(float|double|x86_fp80)\b(?!\*)", parameters)
        },
    )

    source = includes("assert err pthread setjmp stdlib threads unistd")
    glibc = lowered("x86_64-linux-gnu", source, ["-w"], exports("gcc", "libc.so.6", "-D"))
    final = {name for name, one in (*glibc.items(), *windows.items()) if not one.returns}
    # The user may answer a failed assertion's dialog with "Ignore", so MSVC's code goes on.
    final -= {"_assert", "_wassert"}
    names = " ".join(sorted(final | cpp_throwers() | set(NEVER_RETURN.split())))
    write("noreturn.txt", "imports that never return", textwrap.wrap(names, 90))


if __name__ == "__main__":
    main()
