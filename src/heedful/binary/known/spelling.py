"""From the way that a tool writes a function's name to the way that heedful does."""

from __future__ import annotations

import re
from collections.abc import Sequence

from heedful.binary.demangling import MANGLED, declared

_DIGITS = r"(?=[a-fA-F]*\d)[0-9a-fA-F]{3,16}"
# What Ghidra, IDA, Binary Ninja and radare2 call a function that they know no more of than we.
_PLACEHOLDER = re.compile(
    rf"(thunk_|j_)*((FUN|SUB|LAB|sub|loc|locret|fcn|func)[._]{_DIGITS}(_\d+)?|nullsub_\d+)"
    r"|(Unwind|Catch|Catch_All)@\w+|(_INIT|_FINI|Ordinal|unknown_libname|SEH)_[\dA-F]+"
    r"|_DT_(INIT|FINI)|(case|switch)D_.*|entry\.?((pre)?init|fini)?\d+"
    r"|(sub|loc|int|section|case|switch|method)\..*"
)
_ENTRY_POINTS = ("entry", "start")  # beside placeholders; elsewhere a programmer chose them
# Stubs of imports, and the assembler's labels.
_NO_FUNCTION = re.compile(
    r"[.$]|((sym\.|loc\.)?imp|reloc)\.|__imp_|.*@plt$|_*mh_\w+_header$|_+[CD]TOR_LIST|_*etext$|ltmp\d"
    r"|data_start$"
)
_TOOLS_PREFIX = re.compile(r"^(sym\.go|sym|dbg|pdb|flirt)\.|^FID_conflict:")
_CONVENTION = re.compile(r"^@|@@?[\w.]+$")  # of a call on Windows; in ELF, a symbol's version
_DECLARATION = re.compile(r"(?![-+]\[|<).*(?<!\.)\(.*\)[ \w&]*$")


def is_function(name: str) -> bool:
    return not _NO_FUNCTION.match(name)


def symbols_of(names: Sequence[str], language: str) -> list[str]:
    """Each as a file's own table would give it, or empty if it is a placeholder."""
    names = [_plain(name) for name in names]
    is_from_tool = any(map(_PLACEHOLDER.fullmatch, names))
    names = [
        "" if _PLACEHOLDER.fullmatch(name) or (is_from_tool and name in _ENTRY_POINTS) else name
        for name in names
    ]
    # These platforms put an underscore before every C name, which some tools take off again.
    plain = [name for name in names if name.isidentifier() and not MANGLED.match(name)]
    is_decorated = language == "pe-x86" or language.startswith("macho")
    if is_decorated and 2 * sum(name[0] == "_" for name in plain) > len(plain):
        return [name if MANGLED.match(name) else name.removeprefix("_") for name in names]
    return names


def _plain(name: str) -> str:
    name = _TOOLS_PREFIX.sub("", name)
    if name.startswith("?") or _PLACEHOLDER.fullmatch(name):
        return name
    name = _CONVENTION.sub("", name)
    if part := re.fullmatch(r"(.*\).*) (?:\[clone |\()(\.[\w.]+)[\])]", name):
        return _plain(part[1]) + part[2]
    return declared(name, templates=True) if _DECLARATION.match(name) else name
