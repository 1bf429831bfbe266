import re
from importlib.resources import files

import pytest

from tests.binary.toolchains import tool


def rows(file):
    lines = files("heedful.binary.analysis").joinpath(file).read_text().splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


WINDOWS = {name: kinds.strip("-") for kinds, *names in rows("windows.txt") for name in names}


@pytest.mark.parametrize(
    ("name", "kinds"),
    {
        "CreateFileW": "piipiip",
        "CreateThread": "pippip",
        "GetLastError": "",
        "wsprintfA": "pp.",
        "connect": "ipi",
        "WinHttpConnect": "ppii",
        "InternetOpenA": "pippi",
        "BCryptGenRandom": "ppii",
        "NtClose": "p",
        "IoCreateDevice": "pipiiip",
        "_wfopen": "pp",
    }.items(),
)
def test_windows_arguments_are_those_of_microsofts_reference(name, kinds):
    assert WINDOWS[name] == kinds


def test_windows_arguments_agree_with_the_bytes_that_stdcall_pops():
    """A 64-bit integer or a structure is one argument, and takes more than four bytes."""
    paths = [
        tool("i686-w64-mingw32-gcc", f"-print-file-name=lib{library}.a").strip()
        for library in ("kernel32", "user32", "advapi32", "ws2_32", "ntoskrnl")
    ]
    popped = re.findall(r"^__imp__(\w+)@(\d+)$", tool("llvm-nm", "-j", *paths), re.MULTILINE)
    same = [4 * len(WINDOWS[name]) == int(size) for name, size in popped if name in WINDOWS]
    assert len(same) > 3000
    assert sum(same) > 0.97 * len(same)


def test_only_imports_that_can_never_return_are_listed():
    listed = {name for row in rows("noreturn.txt") for name in row}
    assert listed >= {"exit", "errx", "ExitProcess", "KeBugCheckEx", "_ZSt17__throw_bad_allocv"}
    assert listed.isdisjoint({"error", "RaiseException", "TerminateProcess", "_wassert", "execv"})
