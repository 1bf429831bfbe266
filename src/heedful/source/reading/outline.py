"""The declarations of a C or C++ file, told by their brackets alone.

A grammar cannot know which words are macros. The outline guesses, so that they can be hidden.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

Span = tuple[int, int]

_TOKEN = re.compile(
    rb"(?P<word>operator\b\s*(?:\(\s*\)|[^(;{]*)|~?[\w$\x80-\xff]+)|::|->|[=!<>]=|<<|\S"
)
_BUILT_IN = re.compile(rb"void|char|short|int|long|float|double|signed|unsigned|bool|auto|decltype")
_SPECIFIER = re.compile(
    rb"static|extern|inline|const|volatile|constexpr|consteval|virtual|explicit|friend|typename"
    rb"|struct|class|union|enum|template|typedef|register"
)
_SUFFIX = re.compile(rb"const|volatile|noexcept|throw|override|final|try|requires|&")
_STATEMENT = re.compile(rb"if|else|for|while|switch|catch|return|sizeof|alignas")
_MACRO = re.compile(rb"[A-Z_][A-Z\d_]+|__\w+|_[A-Z]\w+")
_ACCESS = re.compile(rb"public|protected|private|signals|slots|Q_SIGNALS|Q_SLOTS")
_PARAMETERS = re.compile(rb"\(\s*(?:void\s*)?\)|\((?s:.*?)(?:[\w>]\s+[A-Za-z_]|[\w>)]\s*[*&])")
# What follows the name in K&R C: (text, size) char *text; int size; {
_OLD_STYLE = re.compile(rb"\(\s*(\w+)[\w\s,]*\)((?:\s*+\w[^;{}=]{1,200};){1,30})\s*\{")


@dataclass(slots=True)
class _Part:
    """A mark, a pair of brackets, or a name with its qualifiers and arguments."""

    text: bytes  # of a name, its last word
    start: int
    end: int
    offset: int  # of `text`
    is_name: bool
    owner: bytes = b""
    arguments: bytes = b""


class Declaration(NamedTuple):
    start: int
    body: int  # where its braces open, if it has any
    end: int
    name: Span = (-1, -1)  # before its parameters
    is_function: bool = False  # and neither a constructor, an operator nor a macro's call
    macros: tuple[Span, ...] = ()


@dataclass
class BracketOutline:
    """`code` has no comments, strings or directives."""

    code: bytes
    is_c: bool
    declarations: list[Declaration] = field(default_factory=list)
    scopes: list[Span] = field(default_factory=list)  # the macros around classes and namespaces
    old_style: list[re.Match[bytes]] = field(default_factory=list)

    def __post_init__(self) -> None:
        code, closing = self.code, _closing_brackets(self.code)
        head: list[_Part] = []
        owners = [b""]
        at = 0
        while token := _TOKEN.search(code, at):
            text, (start, at) = token[0], token.span()
            if text in (b"(", b"["):
                at = closing.get(start, at)
                if head and (old := _old_style(code, start)):
                    self.old_style.append(old)
                    at = old.end() - 1
                text = code[start:at]
            if text == b"{" and (scope := _scope(head)):
                owners.append(scope[0])
                self.scopes += _spans(scope[1])
            elif text == b"{":
                at = closing.get(start, at)
                whole = Declaration(head[0].start if head else start, start, at)
                self.declarations.append(_function(whole, head, owners[-1], self.is_c))
            elif text == b"}":
                self.scopes += _spans(head)
                del owners[max(1, len(owners) - 1) :]
            elif text == b":" and head and _ACCESS.fullmatch(head[-1].text):
                self.scopes.append((head[-1].start, at))
                self.scopes += _spans(head)
            elif text != b";":
                _extend(head, _Part(text, start, at, start, bool(token["word"])))
                continue
            elif head:
                self.declarations.append(Declaration(head[0].start, start, start))
            head = []


def _closing_brackets(code: bytes) -> dict[int, int]:
    """From each opening bracket to just past its partner."""
    closing: dict[int, int] = {}
    for pair in (rb"[()]", rb"[{}]", rb"[][]"):
        opened: list[int] = []
        for match in re.finditer(pair, code):
            if match[0] in b"({[":
                opened.append(match.start())
            elif opened:
                closing[opened.pop()] = match.end()
    return closing


def _old_style(code: bytes, start: int) -> re.Match[bytes] | None:
    if not (match := _OLD_STYLE.match(code, start)):
        return None
    names = set(re.findall(rb"\w+", code[start : match.start(2)]))
    declared = (re.findall(rb"\w+", line)[1:] for line in match[2].split(b";")[:-1])
    return match if all(map(names.intersection, declared)) else None


def _extend(head: list[_Part], part: _Part) -> None:
    last = head[-1] if head else part
    is_open = bool(head) and last.is_name and not last.arguments
    if part.text.startswith(b"(") and is_open:
        last.arguments, last.end = part.text, part.end
    elif part.is_name and last.text == b"::":
        part.start = head.pop().start
        if head and head[-1].is_name and not _is_keyword(head[-1]) and not head[-1].arguments:
            part.owner, part.start = head[-1].text, head.pop().start
        head.append(part)
    elif part.text == b">" and (opened := _find(head, b"<", last=True)):
        del head[opened:]
        head[-1].end = part.end
    else:
        head.append(part)


def _find(head: list[_Part], *texts: bytes, last: bool = False) -> int | None:
    places = reversed(range(len(head))) if last else range(len(head))
    return next((place for place in places if head[place].text in texts), None)


def _is_keyword(part: _Part) -> bool:
    return any(kind.fullmatch(part.text) for kind in (_BUILT_IN, _SPECIFIER, _SUFFIX, _STATEMENT))


def _spans(parts: list[_Part]) -> list[Span]:
    return [(part.start, part.end) for part in parts]


def _names(parts: list[_Part]) -> list[_Part]:
    return [part for part in parts if part.is_name and not _is_keyword(part)]


def _likeliest(names: list[_Part]) -> _Part | None:
    """The last of the names that does not look like a macro, or else the last."""
    return max(reversed(names), key=lambda name: not _MACRO.fullmatch(name.text), default=None)


def _scope(head: list[_Part]) -> tuple[bytes, list[_Part]] | None:
    """The name of the class that opens here, if any, and the macros around it."""
    if [part.text for part in head[-2:]] == [b"extern", b"0"]:
        return b"", head[:-2]
    if [part.text for part in head[-1:]] == [b"export"]:
        return b"", head
    key = _find(head, b"namespace", b"class", b"struct", b"union")
    if key is None or _find(head, b"=", b"enum") is not None:
        return None
    title = head[key + 1 : _find(head, b":")]
    names = _names(title)
    name = _likeliest([part for part in names if not part.arguments])
    if name and any(part.arguments and part.start > name.start for part in names):
        return None  # a function that returns a struct
    macros = [part for part in _names(head[:key]) + names if part is not name]
    return name.text if name and head[key].text != b"namespace" else b"", macros


def _function(whole: Declaration, head: list[_Part], owner: bytes, is_c: bool) -> Declaration:
    """`whole`, with its name and the macros around that if it has parameters."""
    head = head[: _find(head, b":", b"->")]
    calls = [part for part in _names(head) if part.arguments]
    name = max(calls, key=lambda call: _plausibility(call, head), default=None)
    if name is None or any(part.text[:1] in b"=,(" for part in head):
        return whole
    before, after = head[: head.index(name)], head[head.index(name) + 1 :]
    macros = _spans(_names(after[: _find(after, b"requires")]))
    is_named = not _MACRO.fullmatch(name.text)
    has_parameters = bool(_PARAMETERS.match(name.arguments))
    if not is_named and name.arguments.startswith(b"((") and _names(before[1:][-1:]):
        # int first_job OF((struct queue *q))
        inner = name.end - len(name.arguments) + 1
        closed = inner + name.arguments.index(b")")
        macros += [(name.start, inner - 1), (inner, inner + 1), (closed - 1, closed)]
        name, is_named = before.pop(), True
    others = _names(before)
    is_special = name.text == (name.owner or owner) or re.match(rb"~|operator\b", name.text)
    is_built_in = any(_BUILT_IN.fullmatch(part.text) for part in before)
    returns = None
    if not is_built_in and (not is_special or name.text.startswith(b"operator")):
        types = _names(before[: _find(before, b"*", b"&")])
        returns = _likeliest([part for part in types if not part.arguments] or types[-1:])
    macros += _spans([part for part in others if part is not returns])
    if returns and returns.arguments:  # API(struct job *) first_job(void)
        inside = returns.end - len(returns.arguments) + 1
        macros += [(returns.start, inside), (returns.end - 1, returns.end)]
    if returns:
        is_function = is_named or has_parameters
    else:  # old C implies `int`
        is_function = is_built_in or (is_c and is_named and has_parameters)
    return whole._replace(
        name=(name.offset, name.offset + len(name.text)),
        is_function=is_function and not is_special,
        macros=tuple(macros),
    )


def _plausibility(call: _Part, head: list[_Part]) -> tuple[bool, ...]:
    """How much `call` looks like the function's name and parameters, and not like a macro."""
    return (
        bool(_PARAMETERS.match(call.arguments)) and not call.text.startswith(b"__attr"),
        not _MACRO.fullmatch(call.text),
        not call.text.isupper(),
        call is not head[0],  # after a return type
    )
