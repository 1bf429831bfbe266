import platform
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

SOURCE = Path(__file__).with_name("program.c")


class Built(NamedTuple):
    original: Path
    stripped: Path
    functions: dict  # name to address, as nm prints them


def tool(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def nm(path, *options):
    rows = (line.split() for line in tool("nm", *options, path).splitlines())
    return {row[2]: int(row[0], 16) for row in rows if len(row) == 3 and row[1] in "tTiW"}


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles program.c with some flags, and strips a copy with binutils."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64") or not shutil.which("gcc"):
        pytest.skip("the fixtures are compiled with gcc, for x86-64 Linux")

    @cache
    def compile_with(flags="", strip=""):
        folder = tmp_path_factory.mktemp("elf")
        tool("gcc", "-O2", *flags.split(), SOURCE, "-o", folder / "original")
        tool(
            "strip",
            *(strip.split() or ["--strip-all"]),
            folder / "original",
            "-o",
            folder / "stripped",
        )
        return Built(folder / "original", folder / "stripped", nm(folder / "original"))

    return compile_with
