"""From a symbol to the name that a programmer wrote."""

from __future__ import annotations

import re
from collections.abc import Iterable

# The C runtime adds these to every program, so naming them proves nothing.
STARTUP = frozenset(
    """_start _init _fini frame_dummy register_tm_clones deregister_tm_clones call_gmon_start
    __do_global_dtors_aux __do_global_ctors_aux __libc_csu_init __libc_csu_fini
    _dl_relocate_static_pie""".split()  # noqa: SIM905
)
_BRACKETED = re.compile(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]")
_SUFFIXES = re.compile(
    r"(\.(\d+|isra|part|constprop|lto_priv|localalias|llvm|resolver|default|avx\w*))+$"
)
_OPERATOR = re.compile(r"\boperator\b.*")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")


def label(symbol: str) -> str | None:
    """Without the compiler's suffixes and, for C++ and Rust, all but the last part.

    None for a cold fragment, a closure, or anything else that nobody named.
    """
    if ".cold" in symbol or re.match("_GLOBAL__|_R[A-Z]", symbol):
        return None
    if symbol.startswith("_Z"):
        from heedful.binary.formats.elf import demangled

        return _last_part(demangled(_SUFFIXES.sub("", symbol)))
    return _SUFFIXES.sub("", symbol).rpartition(".")[2].removeprefix("__GI_") or None


def labels(symbols: Iterable[str]) -> tuple[str, ...]:
    """The labels of one address. The public one comes first: `puts`, then `_IO_puts`."""
    found = set(filter(None, map(label, symbols)))
    return tuple(
        sorted(found, key=lambda name: (len(name) - len(name.lstrip("_")), len(name), name))
    )


def _last_part(name: str) -> str | None:
    name = _RUST_HASH.sub("", name).replace("$LT$", "<").replace("$GT$", ">")
    if name.startswith("_Z") or name.endswith("$") or re.search(r"\}::operator\(\)", name):
        return None
    name, changes = _OPERATOR.sub("operator", name), 1
    while changes:
        name, changes = _BRACKETED.subn("", name)
    words = re.findall(r"\w+", name.rpartition("::")[2])
    words = [word for word in words if word not in ("const", "volatile")]
    return words[-1] if words else None
