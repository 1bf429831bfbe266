"""Which project a remembered function belongs to."""

from __future__ import annotations

import re
from collections import Counter

from heedful.binary.labels import STARTUP
from heedful.binary.recognition.entries import KnownFunction

RUNTIMES = frozenset({"", "libgcc", "libstdc++", "libc++", "mingw-w64", "rust"})
_GNULIB_USERS = frozenset("bison coreutils findutils grep gzip m4 nano patch sed tar".split())  # noqa: SIM905
# The bundled memory has these, but nobody links them. Its recipe checks that they are all listed.
PROGRAMS = _GNULIB_USERS | {"bash", "bc", "flex", "less", "make", "socat"}
# Its unwinder and its arithmetic, which a static link brings with the C library.
_OF_LIBGCC = re.compile(
    r"_Unwind_|uw_|execute_(cfa_program|stack_op)|__(de)?register_frame|fde_|frame_(heap|down)"
    r"|\w+_fdes$|(read|base_of|size_of)_encoded_value|get_cie_|init_dwarf_|__[a-z]+(tf|[dt]i)[234]$"
)
_CRATE = re.compile(r"([a-z][a-z\d_]*)::")
_PARTS_OF_RUST = re.compile(
    r"std|core|alloc|panic_\w+|hashbrown|gimli|addr2line|object|miniz_oxide|rustc_demangle"
    r"|str|char|bool|[iuf](\d+|size)"
)

# A memory of format 1 has only each function's source: a user's file, or one of these packages.
_PACKAGES = {
    "brotli": "libbrotli-dev",
    "bzip2": "libbz2-dev",
    "curl": "libcurl",
    "expat": "libexpat libexpat1-dev",
    "file": "libmagic-dev",
    "freetype": "libfreetype6",
    "glib": "libglib",
    "glibc": "libc6-dev",
    "gmp": "libgmp-dev",
    "jansson": "libjansson-dev",
    "libgcc": "libgcc-12-dev",
    "libpcap": "libpcap0.8-dev",
    "libselinux": "libselinux1-dev",
    "libstdc++": "libstdc++-12-dev",
    "libusb": "libusb-1.0-0-dev",
    "libuv": "libuv1-dev",
    "libxml2": "libxml2-16",
    "libyaml": "yaml",
    "lua": "liblua5.4-dev",
    "lz4": "lz4-c",
    "mbedtls": "libmbedtls-dev",
    "ncurses": "libncurses-dev",
    "openssl": "libssl-dev",
    "pcre2": "libpcre2-dev",
    "popt": "libpopt-dev",
    "readline": "libreadline-dev",
    "sqlite": "libsqlite libsqlite3-dev",
    "util-linux": "libblkid-dev",
    "xz": "liblzma liblzma-dev",
    "zlib": "libzlib zlib1g-dev",
    "zstd": "libzstd-dev",
}
_PROJECTS = {package: name for name, packages in _PACKAGES.items() for package in packages.split()}


def library_from(source: str) -> str:
    """`libssl-dev` is openssl, and `libours.so.2` is libours."""
    return _PROJECTS.get(source) or source.removesuffix("-dev").partition(".")[0] or source


def library_of(name: str, kind: str, project: str) -> str:
    """A program of C++ or Rust holds its own copies of other projects' generic code.

    The start-up code, which every program has, is of no library.
    """
    if project in ("glibc", "musl") and _OF_LIBGCC.match(name):
        return "libgcc"
    if "::" not in name:
        return "" if name in STARTUP else project
    if kind.endswith("Rust"):
        crate = _CRATE.match(name)
        return crate[1] if crate and not _PARTS_OF_RUST.fullmatch(crate[1]) else "rust"
    if name.startswith("std::__1::"):
        return "libc++"
    is_standard = name.startswith(("std::", "__gnu_cxx::"))
    return (
        "libstdc++" if is_standard and kind.startswith("elf") and project != "libc++" else project
    )


def with_gnulib(functions: list[KnownFunction]) -> list[KnownFunction]:
    """GNU's programs are each given a copy of it, so it is what several of them have."""
    theirs = {(one.name, one.library) for one in functions if one.library in _GNULIB_USERS}
    users = Counter(name for name, _ in theirs if name != "usage")
    return [
        one._replace(library="gnulib")
        if one.library in _GNULIB_USERS and users[one.name] > 1
        else one
        for one in functions
    ]
