import platform
import shutil
from functools import cache
from pathlib import Path

import pytest

from tests.binary.toolchains import Built, build_for, tool

SOURCE = Path(__file__).with_name("program.c")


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


@pytest.fixture(scope="session")
def cross(tmp_path_factory):
    """Compiles a file for one of `toolchains.PLATFORMS` with clang and lld, or with "gcc"."""

    @cache
    def compile_for(platform, source=SOURCE, flags="", compiler=None):
        return build_for(platform, Path(source), flags, compiler, tmp_path_factory.mktemp(platform))

    return compile_for
