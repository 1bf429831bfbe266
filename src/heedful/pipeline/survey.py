"""What each file of a folder is: source, a program, code that cannot be read, or none of these."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from heedful.binary.formats.magic import is_program, other_format
from heedful.files.datasets import ending_of
from heedful.files.decoding import read_start
from heedful.files.errors import HeedfulError
from heedful.source.reading.containers import START_BYTES, interpreter_of, is_source

SOURCE, SCRIPT, PROGRAM = "source", "script", "executable"

OTHER_CODE = frozenset(
    """.ada .adb .asm .astro .bash .bat .cl .clj .cljs .cob .coffee .cr .dart .el .elm .erl .ex
    .exs .f .f03 .f90 .f95 .fish .fs .glsl .groovy .hlsl .hs .hx .jl .jsp .kt .kts .lisp .lua .m
    .metal .ml .mm .nim .pas .php .pl .pm .ps1 .pxi .pyx .r .razor .rb .rkt .rmd .s .scala .scm
    .sh .sol .sv .swift .tcl .v .vb .vhd .vim .zig .zsh""".split()  # noqa: SIM905
)
_MAY_RUN = frozenset(
    ["", *".bin .bundle .cgi .dll .dylib .efi .elf .exe .out .pyd .so .sys .wasm".split()]  # noqa: SIM905
)
# What macOS and editors leave beside a file: its metadata, a lock, or a backup.
_LITTER = re.compile(r"(\._|\.#|~\$).*|.*([~#]|\.bak|\.orig)")
# These begin as programs do: debug files, and universal archives and objects.
_NOT_LINKED = re.compile(r"\.(a|o|dbg|debug)$|\.dSYM/")
# MPEG packets with their sync byte, after a time stamp in a camera's files; and Qt's translations.
_NOT_TYPESCRIPT = re.compile(
    rb"(?s)(?=.*\0)(?:(?:G.{187}){2}G|(?:.{4}G.{187}){2})|(?:\xef\xbb\xbf)?<(?:\?xml|!DOCTYPE TS)"
)


def kind_of(path: str, is_thorough: bool = False) -> str | None:
    """One of the three kinds that are read, or else what to call code that is not.

    Unless `is_thorough`, a file is opened only if its name or mode suggests that it can be run.
    """
    if _LITTER.fullmatch(os.path.basename(path)):  # noqa: PTH119 (far faster)
        return None
    ending = ending_of(path)
    if is_source(path):
        return None if ending in (".ts", ".mts") and _NOT_TYPESCRIPT.match(_start(path)) else SOURCE
    if not (is_thorough or ending in _MAY_RUN or ".so." in path or os.access(path, os.X_OK)):
        return ending if ending in OTHER_CODE else None
    if is_program(start := _start(path)):
        return None if _NOT_LINKED.search(path) else PROGRAM
    if is_source(path, start):
        return None if b"\0" in start else SCRIPT  # bun.lockb has a shebang, but is binary
    if ending in OTHER_CODE or (ending in _MAY_RUN and other_format(start)):
        return ending or "other executable"
    return (interpreter := interpreter_of(start)) and f"{interpreter} script"


def _start(path: str) -> bytes:
    with suppress(OSError, HeedfulError):
        return read_start(path, START_BYTES)
    return b""
