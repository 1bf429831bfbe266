"""How each tool spells the names that it makes up."""

from __future__ import annotations

import re
from functools import lru_cache

from heedful.source.placeholders.kinds import SourceKind

_ADDRESS = r"(?=[a-fA-F]*\d)[\da-fA-F]"  # with a digit, since `sub_facade` has none
# Where a processor has several, Ghidra puts the address space or the segment first.
_IN_A_SPACE = r"(?:[A-Z][A-Z\d]+|ram|rom|code|mem|[\da-f]{4}|\w+?_)_[\da-f]{2,16}"
_MEMBER = r"[a-zA-Z][a-zA-Z\d]?"  # as ProGuard and R8 count

# Functions that nobody would name so: from Ghidra, IDA, Binary Ninja, radare2, jadx, obfuscators.
MADE_UP = re.compile(
    rf"""(?:thunk_|j_)*(?:FUN|sub|SUB|fcn|func_0x|function)_?{_ADDRESS}{{4,16}} | nullsub_\d+
    | (?:thunk_)*FUN_(?=\w*[\da-f]{{4}}$){_IN_A_SPACE} | (?:j_)*sub_[A-F]{{4,6}}
    | (?:Unwind|Catch|Catch_All|FrameHandler|SEH)_{_ADDRESS}{{6,16}} | unknown_libname_\d+
    | (?:a\d)?_0x[\da-f]{{4,8}} | FUNC?_?\d+ | mo?\d{{3,}}{_MEMBER}
    | (?:func|method)_\d{{3,}}(?:_[a-zA-Z]{{1,2}}_?)? | m_\d{{3,}}_""",
    re.VERBOSE,
)
# These are placeholders only where they are the file's habit.
NUMBERED = re.compile(
    r"_*(?:func(?:tion)?|fun|fn|method|proc|sub|f(?!(?:16|32|64|128)$))_?\d+", re.IGNORECASE
)

# Only a decompiler writes these.
DECOMPILER_VARIABLE = re.compile(
    rf"""param_\d+ | [a-z]{{1,4}}Var\d+ | [a-z]{{1,4}}Stack_?[\da-f]+ | (?:local|var)_{_ADDRESS}+
    | (?:in|unaff|extraout)_(?:[A-Z][A-Z\d]{{1,3}}(?:_\w+)?|stack_\w+)
    | (?:[re](?:[abcd]x|[sd]i|[sb]p)|r\d\d?|[xw]\d\d?|zmm\d+)_\d+""",
    re.VERBOSE,
)
DECOMPILER_DATA = re.compile(
    rf"""_*(?:DAT|LAB|UNK|PTR(?:_[A-Z]{{3,4}})?|switchD|code_r0x|joined_r0x|[a-z]*Ram|stack0x|data|label
    |loc|locret|off|unk|byte|[dq]?word|[xy]mmword|stru|asc|flt|dbl|jpt|def)_?{_ADDRESS}{{5,16}}
    | _*(?:DAT|LAB|UNK)_(?=\w*\d|\w*[a-f]$){_IN_A_SPACE} | LABEL_\d+ | field\d*_0x[\da-f]+""",
    re.VERBOSE,
)
DECOMPILER_TYPE = re.compile(
    rb"\b(?:undefined[1248]|_(?:[DQO]?WORD|BYTE)|__(?:(?:fast|user|this)call|userpurge|convention))\b"
)
# People write these too.
PLAIN_VARIABLE = re.compile(r"(?:[av]|arg)\d+|(?:local|var|arg)_[\da-f]{1,3}|[re][abcd]x|[re][sd]i")
# These tell nothing of a file's kind: a decompiler chooses them, and so do people.
USUAL_VARIABLE = re.compile(r"(?:this|result|[i-n]|[fg]sbase|cond|temp\d+)(?:_\d+)?")
_LAYOUT = re.compile(
    rf"(?:field|a?struct|type|enum|gap|unk|global|const)_?{_ADDRESS}+|[a-z]{{3,5}}_{_ADDRESS}{{4}}",
    re.IGNORECASE,
)

SHORT_CLASS = re.compile(rf"[a-z][a-zA-Z\d]?|(?:[A-Z][A-Za-z$]*[a-z])?C\d{{3,}}{_MEMBER}|class_\d+")
LONGER_CLASS = re.compile(r"(?!int|var)[a-z][a-z\d]{2}")  # in a large app; only where it is a type
GOOGLES = re.compile(r"z[za][a-z]{1,3}")  # the Play services keep apart from an app's own names
_NO_WORD = "(?!(?:of|to|is|at|on|id|io|or|in|as|by|up|go)$)"
SHORT_MEMBER = re.compile(_NO_WORD + "[a-zA-Z]{1,2}")
# From jadx, CFR, Procyon and Fernflower.
_JAVA_VARIABLE = re.compile(
    r"""(?:var|arg|[a-z]{1,2})\d+(?:_\d+)* | f\d{3,}[a-zA-Z]{1,2} | field_\d+\w* | [a-z]{1,2}Var\d*
    | (?:this|val|access)\$\w+ | [a-z]{1,2}(?:\$[a-z\d]{1,2})+""",
    re.VERBOSE,
)
_SHORT_VARIABLE = re.compile(r"[\w$]{1,2}")
_SHORT_FUNCTION = re.compile(_NO_WORD + r"#?[\w$]{1,2}", re.ASCII)

_SHAPES = {
    SourceKind.ORDINARY: (),
    SourceKind.NUMBERED: (NUMBERED,),
    SourceKind.MINIFIED: (_SHORT_VARIABLE,),
    SourceKind.OBFUSCATED: (SHORT_CLASS, SHORT_MEMBER, _JAVA_VARIABLE),
    SourceKind.DECOMPILED: (
        NUMBERED,
        DECOMPILER_VARIABLE,
        DECOMPILER_DATA,
        PLAIN_VARIABLE,
        _LAYOUT,
    ),
}
# People write these too, so only a file that is known to be of the kind loses them.
_ALSO = {
    SourceKind.OBFUSCATED: re.compile(
        rf"""{GOOGLES.pattern}(?:Var)?\d* | [a-z]\w{{1,2}}Var\d* | [A-Z]\d | AnonymousClass\d+
        | (?:(?:[a-z][A-Za-z$]*[a-z])?C|[cf])\d{{3,}}{_MEMBER}\d*
        | (?:str|obj|th|unused|sb|it|[a-z]Arr)\d*""",
        re.VERBOSE,
    ),
    SourceKind.DECOMPILED: re.compile(
        r"""[fg]sbase | __read[fg]s[dq]word | _*stack_chk_guard | _*security_cookie(?:_\d+)?
        | ExceptionList(?:_\d+)? | NtTib | TEB | savedregs | retaddr | __saved_\w+ | __return_addr
        | (?:entry|temp|cond)(?:\d+(?:_\d+)?|_[re]\w\w) | cond | r\d\d? | (?:a|arg)\d+[a-z]
        | _*(?:local|var|param)_[\da-f]{1,4}(?:_\d+)? | [a-zA-Z]{1,5}(?:Var\d+|StackX?_[\da-f]+)
        | (?:switchD|caseD|algn|code_[a-z]0x)\w* | _\d+_\d+_ | PTR_(?:FUN|DAT|LAB|PTR)_\w+
        | (?:this|result)(?:_\d+|[a-c])? | (?:unaff|extraout)_\w+ | (?:0x)?\d[\da-fA-F]{2,}
        """,
        re.VERBOSE,
    ),
}


def is_made_up_in(kind: SourceKind, name: str) -> bool:
    """Whether a name is a placeholder, in a file that is known to be of this kind."""
    return looks_made_up(name, kind) or (kind in _ALSO and bool(_ALSO[kind].fullmatch(name)))


@lru_cache(maxsize=1 << 13)
def looks_made_up(name: str, kind: SourceKind) -> bool:
    """Whether a name has the shape of a placeholder, in a file of this kind."""
    return any(shape.fullmatch(name) for shape in (MADE_UP, *_SHAPES[kind]))


def may_be_made_up(function: str) -> bool:
    """Whether some tool names functions so, whatever the rest of the file looks like."""
    return any(shape.fullmatch(function) for shape in (MADE_UP, NUMBERED, _SHORT_FUNCTION))
