"""How each language writes a definition, a type, a variable's type and an import.

The first pass runs outside the sandbox, so no pattern here may take long on any text.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

_SLASHES = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_BLOCK = r'""".*?(?:"""|\Z)'
_DOUBLE = r'"(?:[^"\\\n]++|\\.)*+"?'
_SINGLE = r"'(?:[^'\\\n]++|\\.)*+'?"
_CHARACTER = r"'(?:\\.|[^'\\\n])'"
_BACKTICKS = r"`(?:[^`\\]++|\\.)*+`?"

_GENERIC = r"(?:<(?:[^<>()]|<[^<>()]*+>)*+>)?"
_TYPE = r"(?:template ?<[^{]*> )?(?:\w++ ){0,4}?(?:class|interface|struct|record|enum) "
_TYPE += r"(?:[A-Z\d_]++ (?=[A-Z]))?(?P<name>\w++)(?P<bases>[^;]*)$"
# Map<K, V> name;  std::shared_ptr<Type> name,
_TYPE_FIRST = r"\b(?P<type>[A-Z]\w*+)(?:<[\w ,.?]*+>)?[>*&? ]++(?P<variable>\w++) ?[;,)=:{]"
# name: Type;  name = new Type(;  name *pkg.Type
_TYPE_LAST = (
    r"\b(?P<variable>\w++)\??(?::| :?=)? (?:new |&mut |[&*])?(?:\w++\.)?(?P<type>[A-Z]\w*+)"
)
_NEW = r"\bvar (?P<variable>\w++) = new (?P<type>\w++)"


class SkimPatterns(NamedTuple):
    prose: re.Pattern[str]  # comments and strings
    definition: re.Pattern[str]  # at the start of a line: `name`, and perhaps `owner`
    type: re.Pattern[str]  # likewise: `name` and `bases`
    variables: tuple[re.Pattern[str], ...]  # `variable` and `type`
    imports: tuple[re.Pattern[str], ...]  # `module` and `names`
    # A definition that could be a call or a statement, were it inside a function.
    member: re.Pattern[str] | None = None


def _patterns(
    prose: tuple[str, ...],
    definition: str,
    type_: str = _TYPE,
    variables: tuple[str, ...] = (_TYPE_LAST,),
    imports: tuple[str, ...] = (),
    member: str = "",
) -> SkimPatterns:
    return SkimPatterns(
        re.compile("|".join(prose), re.DOTALL),
        re.compile(definition),
        re.compile(type_),
        tuple(map(re.compile, variables)),
        tuple(map(re.compile, imports)),
        re.compile(member) if member else None,
    )


_HEAD = rf"(?:[^=(]*?[ *&])??(?:(?P<owner>\w++){_GENERIC}::)*(?P<name>\w++){_GENERIC} ?\("


def _like_c(variables: tuple[str, ...], *imports: str) -> SkimPatterns:
    return _patterns(
        (_SLASHES, _BLOCK, _DOUBLE, _CHARACTER),
        rf"(?:@\w++ )*+(?:public|protected|private) {_HEAD}",
        variables=variables,
        imports=imports,
        member=rf"(?![@\[:,]\S*\(|[:,]){_HEAD}",
    )


# Compiled when first needed.
_FAMILIES: dict[str, Callable[[], SkimPatterns]] = {
    "java": lambda: _like_c(
        (_TYPE_FIRST, _NEW), r"import static [\w.]*\.(?P<module>\w++)\.(?P<names>\w++)"
    ),
    "csharp": lambda: _like_c((_TYPE_FIRST, _NEW)),
    "c": lambda: _like_c((_TYPE_FIRST,)),
    "python": lambda: _patterns(
        (r"#[^\n]*+", _BLOCK, r"'''.*?(?:'''|\Z)", _DOUBLE, _SINGLE),
        r"(?:async )?def (?P<name>\w++)",
        r"class (?P<name>\w++)(?P<bases>.*)",
        imports=(r"from (?P<module>[\w.]++) import (?P<names>\([^()]*+|.*)",),
    ),
    "javascript": lambda: _patterns(
        (_SLASHES, _DOUBLE, _SINGLE, _BACKTICKS),
        r"(?:(?:export|default|async|const|let|var|static|public|private|readonly) )*+"
        r"(?:(?P<keyword>function\b[ *]*+)|(?:(?P<owner>\w++)\.prototype\.|\w++\.)*+)"
        r"(?P<name>\w++)(?(keyword)|(?:(?:: [^=]++)?= ?| = |: )(?:async )?"
        r"(?:function\b|\([^=]*+=>|\w++ =>|\($))",
        imports=(
            r"import (?P<names>[\w\s,{}]{1,2000}+)['\"](?P<module>[^'\"\n]++)",
            r"(?:const|let|var) (?P<names>[\w\s,{}]{1,2000}+)= require\(.(?P<module>[^'\"\n]++)",
        ),
        member=rf"(?:\w++ ){{0,4}}[*#]?(?P<name>\w++)\??{_GENERIC} ?\(",
    ),
    "go": lambda: _patterns(
        (_SLASHES, _DOUBLE, _CHARACTER, r"`[^`]*+`?"),
        r"(?P<keyword>func (?:\((?:\w++ )?\*?(?P<owner>\w++)[^)]*+\) )?)?"
        r"(?P<name>\w++)(?(keyword)|(?::| :?=) ++func\()",
        "(?!)",  # an interface is met by its methods' names alone
    ),
    "rust": lambda: _patterns(
        (_SLASHES, r'"(?:[^"\\]++|\\.)*+"?', _CHARACTER),
        r"(?:[\w()]++ ){0,4}?fn (?P<name>\w++)",
        r"(?:[\w()]++ ){0,2}?"
        r"(?:trait|impl(?:<.*?>)?(?P<bases> .*? for)?) &?(?:\w++::)*+(?P<name>\w++)",
        imports=(r"use (?:\w++::){0,9}(?P<module>\w++)::(?P<names>\w++|\{[^{}]*+)",),
    ),
}


def family_of(language: str) -> str:
    """Languages of one family call each other."""
    return {"cpp": "c", "typescript": "javascript"}.get(language, language)


@cache
def patterns_of(family: str) -> SkimPatterns:
    return _FAMILIES[family]()
