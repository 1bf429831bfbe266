"""What decompilers print that no programmer wrote: remarks, their own syntax, and their own words.

As with a repair, only the grammar sees the result, and the text keeps its length.
"""

from __future__ import annotations

import re

from heedful.source.reading.repair import rewritten

_REGISTER = r"(?:[re]?(?:[a-d][xlh]|[sd]il?|[sb]pl?)|[a-zA-Z]{1,3}\d\w*|[czsop]f|cc|lr|tt)"
# How the comments of Ghidra, IDA and Binary Ninja start.
_C_REMARK = re.compile(
    rf"""(?://|/\*)\ ?(?:
      WARNING: | Library\ Function | try\ \{{ | catch\(.*\ from\ [\da-f]+
    | {_REGISTER}(?:\ BYREF|\ OVERLAPPED|\ MAPDST)*\s*$ | \[\w?[sb]p[+-] | -----\ \( | [\dA-F]+:[ ]
    | attributes: | (?:positive|bad)\ sp\ value | local\ variable\ allocation
    | (?:no\ return|tailcall|nop)\ \*/ | jump\ ->
    )""".encode(),
    re.VERBOSE,
)
# And those of jadx, CFR, Fernflower and Procyon.
_JAVA_REMARK = re.compile(
    rb"""(?://|/\*)[\s*]*(?:
      JADX\b | (?:renamed|loaded|compiled|access\ modifiers\ changed)\ from: | from\ class:
    | Code\ decompiled\ incorrectly | [\w$]+(?:\.[\w$]+)+(?:,\ [\w$.]+)*\s*$
    | (?:synthetic|bridge|varargs|enum)\ \*/ | WARNING\ - | Enabled\ (?:force|aggressive|unnec)
    | Unable\ to\ fully | Exception\ decompiling | Loose\ catch | Could\ not\ (?:load|resolve)
    | \$[FVQ]F: | monitor(?:enter|exit)\( | This\ method\ could\ not
    )""",
    re.VERBOSE,
)
# See `rewritten` for what the groups mean.
_C_DIALECT = rb"""
      \b(?: (?P<char>undefined1?|_BYTE) | (?P<int>undefined[234]|_D?WORD)
          | (?P<long>undefined(?:[5-8]|16)|_[QO]WORD) | (?P<void>_UNKNOWN|code(?=\ \*+[\w)])) )\b
    | \b__(?:(?:std|fast|this|user|vector)call|cdecl|userpurge)(?:16near|16far)?\b
    | \b__(?:noreturn|pure|hidden|return_ptr|struct_ptr|spoils<[^<>]*>|convention\("\w+"\))(?!\w)
    | @<[\w:^., ]+> | \ @\ \w+(?=\s*[,)])                     # the register that holds an argument
    | (?<![^\n])[\da-f]{8}(?:[\da-f]{8})?(?=\ \ |\r?\n)       # a column of addresses
    | (?<=\bcond):\d+(?:_\d+)?
    | \b(?:(?:CONCAT|SUB|[ZS]EXT|S?CARRY|SBORROW)\d{1,4} | S?(?:LO|HI)(?:BYTE|D?WORD) | JUMPOUT
        | S?(?:BYTE|D?WORD)\d\d? | COERCE_[A-Z_\d]+ | __S?PAIR\d*__ | __[CO]F(?:ADD|SUB)__
        )(?=\([^)])
    | \b_*(?:stack_chk_fail(?:_local)?|security_check_cookie|halt_baddata)\([^(){};]*\)(?=;)
    | \b(?:__(?:isoc\d\d|builtin)_|q(?=memcpy)|__(?=\w+_chk\())
        (?P<kept_callee>[a-z_]+?)(?:_chk)?(?=\([^{;]{0,999};)
    | \b(?:PTR_)*(?:[su]_|PTR_)(?!(?:FUN|DAT|LAB)_)(?P<kept_text>[A-Za-z_]\w*?)_[\da-f]{8,16}\b
    | \ba(?P<kept_words>[A-Z][a-z]\w+)\b(?!\()                # IDA's name for a string
"""
_JAVA_DIALECT = rb"""
    throw\ new\ \w+Exception\("(?:Method\ not\ decompiled:|Decompilation\ failed)[^"]*"\)
"""

# Where none of these is, there is nothing to gain.
_C_SIGN = re.compile(
    rb"""\b(?: undefined\d | _(?:[DQO]?WORD|BYTE)\b | __user(?:call|purge) | __convention\(
    | param_1\b | [a-z]{1,3}Var\d | (?:FUN|DAT|sub)_\w*\d | (?:var|data)_[\da-f]+\b | v\d+;\ //
    )""",
    re.VERBOSE,
)
SIGNATURE = re.compile(
    rb"""/\*\ (?:JADX\b | (?:renamed|loaded|compiled|access\ modifiers\ changed)\ from:)
    | /\*\ synthetic\ \*/ | //\ \$[FVQ]F: | Decompiled\ (?:by\ Procyon|with\ CFR)
    | powered\ by\ Fern[fF]lower""",
    re.VERBOSE,
)


def as_written(source: bytes, language: str) -> bytes:
    """More as a programmer would have it, if it may be from a decompiler."""
    if language in ("c", "cpp") and _C_SIGN.search(source):
        return rewritten(source, language, _C_DIALECT, _C_REMARK)
    if language == "java" and SIGNATURE.search(source):
        return rewritten(source, language, _JAVA_DIALECT, _JAVA_REMARK)
    return source
