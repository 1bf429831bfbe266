"""From a mangled symbol or a C++ declaration to a qualified name, without parameters."""

from __future__ import annotations

import re
from collections.abc import Iterator

import pycxxfilt

MANGLED = re.compile(r"_Z|_R[CNMXYI]|\?")
_RUST = re.compile(r"_R|_ZN.*17h[0-9a-f]{16}E")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_RUST_ESCAPE = re.compile(r"(?:(?<=::)_|^_)?\$(?:u([0-7][0-9a-f])|(SP|BP|RF|LT|GT|LP|RP|C))\$")
_RUST_SIGNS = {
    "SP": "@",
    "BP": "*",
    "RF": "&",
    "LT": "<",
    "GT": ">",
    "LP": "(",
    "RP": ")",
    "C": ",",
}
_OPERATOR = (
    r"\boperator(?:\(\)|\[\]|<=>|->\*?|(?:<<|>>)=?(?=[(< ]|$)|&&|\|\||\+\+|--|[-+*/%^&|~!=<>,]=?"
    r'|"" ?\w+| [^(]+)'
)
_TOKEN = re.compile(rf"{_OPERATOR}|`[^`']*'|'\w+'|::|->|[\w~$]+|.")
_NOISE = re.compile(
    r"[(`]anonymous namespace[)']::|\{anonymous\}::|\[abi:\w+\]|`(?:adjustor|vtordisp)[^']*'"
)
_DELETING = re.compile(r"::`(?:scalar deleting|vector deleting|vbase) dtor'$")
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_QUALIFIERS = frozenset({" ", "&", "const", "volatile"})
_POINTER_TO_FUNCTION = re.compile(r"\((?:\w+ )?[*&]")
_AROUND_THE_TYPE = re.compile(r"^(?:impl )?(?:.* for )?(?:&|mut |\*const |\*mut |dyn )*| as .*")


def demangled(symbol: str) -> str | None:
    """In full, by Itanium's scheme, MSVC's or either of Rust's. None if it is in none of them."""
    try:
        text = pycxxfilt.demangle(symbol) if MANGLED.match(symbol) else None
    except ValueError:
        return None
    if text and _RUST_HASH.search(text):
        return _RUST_ESCAPE.sub(_unescaped, _RUST_HASH.sub("", text)).replace("..", "::")
    return text


def qualified(symbol: str, templates: bool = True) -> str | None:
    """Such as `Circle::area`. None if the symbol is not mangled."""
    if (text := demangled(symbol)) is None:
        return None
    if _RUST.match(symbol):
        return text if templates else _rust_path(text)
    return declared(text, templates)


def declared(declaration: str, templates: bool = False) -> str:
    """The name in a C or C++ declaration, as a demangler or `__PRETTY_FUNCTION__` writes one."""
    name: list[str] = []
    is_past_parameters = False
    for group in _groups(_NOISE.sub("", declaration).rstrip("*& ").removesuffix(" const")):
        if is_past_parameters:
            if group == "::":  # what follows is local to that function
                name.append(group)
                is_past_parameters = False
            elif group not in _QUALIFIERS:
                break
        elif group[0] == "(" and name and name[-1] not in ("decltype", "::"):
            is_past_parameters = True
        elif not name and _POINTER_TO_FUNCTION.match(group):  # which the function returns
            name = [declared(group[1:-1], templates)]
        elif group in (" ", "*", "&"):
            name = name if name and name[-1].startswith("operator<") else []
        elif group[0] != "<" or templates or not name or name[-1] == "::":
            name.append(group)
    text = "".join(name)
    if deleting := _DELETING.search(text):  # MSVC's words for what Itanium calls a destructor
        return destructor_of(text[: deleting.start()])
    return text


def without_templates(name: str) -> str:
    """Of a name that is demangled already."""
    if "<" not in name or MANGLED.match(name):
        return name
    return _rust_path(name) if re.search(r"(^|::)<", name) else declared(name)


def constructor_of(scope: str) -> str:
    return f"{scope}::{_own_name(scope)}"


def destructor_of(scope: str) -> str:
    return f"{scope}::~{_own_name(scope)}"


def _own_name(scope: str) -> str:
    return "".join(group for group in _groups(scope) if group[0] != "<").rpartition("::")[2]


def _groups(text: str) -> Iterator[str]:
    """Its tokens, with all that a pair of brackets holds as one."""
    awaited: list[str] = []
    start = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if awaited and token == awaited[-1]:
            awaited.pop()
        elif token in _CLOSERS and not (token == "<" and ")" in awaited[-1:]):  # it may compare
            awaited.append(_CLOSERS[token])
        if not awaited:
            yield text[start : match.end()]
            start = match.end()
    if awaited:
        yield text[start:]


def _rust_path(path: str) -> str:
    """Without generic arguments, and with `<Vec<T> as Drop>::drop` as `Vec::drop`."""
    kept = ""
    for group in _groups(path):
        if group[0] != "<":
            kept += group
        elif not kept or group.startswith("<impl "):
            inside = "".join(one for one in _groups(group[1:-1]) if one[0] != "<")
            kept = _AROUND_THE_TYPE.sub("", inside)
        else:
            kept = kept.removesuffix("::")
    return kept


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else _RUST_SIGNS[match[2]]
