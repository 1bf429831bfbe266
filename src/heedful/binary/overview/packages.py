"""The library that a function's name or source file gives, in Go, Rust and C++."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import cache

from heedful.binary.facts.rust import is_standard
from heedful.binary.facts.signatures import signatures
from heedful.binary.program import Program

GO_STD, RUST_STD = "go", "rust"
_OF_GO = frozenset(
    """archive bufio bytes cmp compress container context crypto database debug embed encoding
    errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path
    plugin reflect regexp runtime slices sort strconv strings structs sync syscall testing text time
    type unicode unique unsafe uuid vendor weak""".split()  # noqa: SIM905
)
_LONGEST_MODULE = 512
_FOR_A_TYPE = re.compile(r"type[.:]\.(?:eq|hash)\.(?:\[[\d.]*\]|\*)*")
_OF_RUST = frozenset(
    """std core alloc __rustc compiler_builtins panic_unwind panic_abort std_detect hashbrown gimli
    addr2line object miniz_oxide adler adler2 rustc_demangle""".split()  # noqa: SIM905
)
_CRATE = re.compile(r"(?:registry|vendor)/(?:.*/)?([\w-]+?)-(\d+\.\d+\.\d+[\w.+-]*)/")
_PROGRAM = re.compile(r"(?:^|/)src/(?:main\.rs|bin/(?P<name>[\w-]+))")
_CHECKOUT = re.compile(r"git/checkouts/([\w-]+)-[0-9a-f]{16}/")
# The parts of it that are compiled once, and not again in each of its users.
_NOT_GENERIC = re.compile(
    r"std/src/(sys/|sys_common|io/stdio|panicking|backtrace|rt\.|env|fs|process|path|\.\./)"
    r"|core/src/(fmt|unicode|num/(imp|flt2dec|dec2flt|bignum)|panicking)|gimli|addr2line|demangle|miniz"
)
_STANDARD = ("std::", "__gnu_cxx::", "__cxxabiv1::", "__gnu_internal::", "Concurrency::")


def of_go(name: str, modules: Mapping[str, str | None]) -> str | None:
    """A module, or Go's own library. None for the author's."""
    path = _FOR_A_TYPE.sub("", name).partition("[")[0].replace("%2e", ".")
    prefixes = (path[: mark.start()] for mark in re.finditer("[./]", path[:_LONGEST_MODULE]))
    if module := max(filter(modules.__contains__, prefixes), key=len, default=None):
        return module if modules[module] else None
    if "/vendor/" in path:
        return re.sub(r"\.[^/]*$", "", "/".join(path.partition("/vendor/")[2].split("/")[:3]))
    first = path.partition("/")[0] if "/" in path else re.split(r"[.: ]", path)[0]
    # The runtime's assembly has names without a package, and so do types that have no name.
    return GO_STD if first in _OF_GO or "." not in path or " " in path else None


def crate_of(file: str) -> tuple[str | None, str | None]:
    """With its version, from a source file's path. The author's files are in none."""
    if is_standard(file):
        return RUST_STD, None
    if match := _CRATE.search(path := file.replace("\\", "/")):
        return (RUST_STD, None) if match[1].replace("-", "_") in _OF_RUST else (match[1], match[2])
    return (match[1] if (match := _CHECKOUT.search(path)) else None), None


def crates_of(program: Program) -> dict[str, str | None]:
    """Those that it uses, with their versions.

    A distribution, or `cargo install`, builds the program's own crate in a registry's folder too.
    """
    said = next((one.strings for one in program.routines if one.address == program.main), ())
    files = {*program.facts.files.values(), *said}
    programs = [match for file in files if (match := _PROGRAM.search(file.replace("\\", "/")))]
    own = {crate_of(match.string)[0] or match["name"] for match in programs}
    own |= {crate for crate, version in map(crate_of, said) if version in said}  # for `--version`
    found = map(crate_of, program.facts.files.values())
    return {crate: version for crate, version in found if crate and crate not in own}


def is_inlined(file: str) -> bool:
    """Whether a file of Rust's standard library says little of the function that mentions it."""
    return not _NOT_GENERIC.search(file.replace("\\", "/"))


def of_rust(name: str, crates: Collection[str]) -> str | None:
    """`<T as Trait>::f` is the author's if either the type or the trait is."""
    spelled = {crate.replace("-", "_"): crate for crate in crates}
    roots = re.findall(r"(?<![\w:])(\w+)::", name)[: 2 if name.startswith("<") else 1]
    found = [spelled.get(root) or (RUST_STD if root in _OF_RUST else None) for root in roots]
    return min(filter(None, found), key=RUST_STD.__eq__) if found and all(found) else None


def of_cpp(name: str, standard: str) -> str | None:
    if name.startswith(_STANDARD):
        return standard
    return next((library for scope, library in _namespaces() if name.startswith(scope)), None)


@cache
def _namespaces() -> list[tuple[str, str]]:
    return [(scope, name) for name, one in signatures().items() for scope in one.namespaces]
