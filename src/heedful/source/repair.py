"""Rewrite source that does not parse, so that damage in one place does not hide the rest.

Every repair only turns characters into spaces, so offsets and line numbers hold.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

_STRINGS = rb""" "(?:\\.|[^"\\\n])*" | '(?:\\.[^'\n]{0,9}|[^'\\\n][\x80-\xbf]*)' """
_QUOTED = rb""" '(?:\\.|[^'\\\n])*' """
_BLOCK_STRINGS = rb""" \"\"\".*?\"\"\" """
_SLASH_COMMENTS = rb" //[^\n]* | /\*.*?(?:\*/|\Z) "
_BACKTICKS = rb" `(?:\\.|[^`\\])*` "
_NOT_CODE = {
    "python": (rb"\#[^\n]*", _BLOCK_STRINGS, rb"'''.*?'''", _STRINGS, _QUOTED),
    "javascript": (_SLASH_COMMENTS, _STRINGS, _QUOTED, _BACKTICKS),
    "typescript": (_SLASH_COMMENTS, _STRINGS, _QUOTED, _BACKTICKS),
    "go": (_SLASH_COMMENTS, _STRINGS, rb"`[^`]*`"),
}
_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(\w+)(?:.*\\\n)*.*", re.MULTILINE)
# The groups are what to blank. Each of these macros would pass for a function, or hide one.
_MACROS = (
    # class EXPORT Widget {
    re.compile(rb"\b(?:class|struct)\s+([A-Z][A-Z\d_]+)\s+(?!final\b)\w+\s*(?=[:{f])"),
    # int size() const LOCKS_EXCLUDED(mutex) {
    re.compile(
        rb"\)(?: const| override| noexcept)*"
        rb"((?:\s{1,12}[A-Z][A-Z\d_]{3,60}(?:\([^()]{0,99}\))?){1,3})(?: const| override)*\s*\{"
    ),
    # int (lua_gettop) (lua_State *L)
    re.compile(rb"^\w[\w *]{0,80}[ *]\w*(\()\w+(\)) ?\(", re.MULTILINE),
    # static void printflike(1, 2)
    re.compile(rb"^\w[\w *]{0,80} (\w+\(\d+, ?\d+\))\s+\w+\(", re.MULTILINE),
)
_CONFLICT = re.compile(
    rb"^(?:<{7}.*|[=|]{7}(?: .*)?\n(?:(?![<>]{7}).*\n){0,2000}>{7}.*)", re.MULTILINE
)
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_CONTINUES = re.compile(rb"[{)\]}]")


def code_only(source: bytes, language: str) -> bytes:
    """`source` with its comments blanked, and each string replaced by a stand-in."""
    parts = _NOT_CODE.get(language, (_SLASH_COMMENTS, _BLOCK_STRINGS, _STRINGS))

    def hide(match: re.Match[bytes]) -> bytes:
        blank = match[0].translate(_SPACES)
        return blank if match[0][:1] in b"/#" else b"0" + blank[1:].replace(b"\n", b" ")

    return re.sub(b"|".join(parts), hide, source, flags=re.VERBOSE | re.DOTALL)


def without_macros(source: bytes) -> bytes:
    for pattern in _MACROS:
        groups = range(1, pattern.groups + 1)
        source = _blanked(
            source, [m.span(group) for m in pattern.finditer(source) for group in groups]
        )
    return source


def without_conflicts(source: bytes, language: str) -> bytes:
    """Keep the first side of each merge conflict."""
    matches = _CONFLICT.finditer(source) if b"\n>>>>>>>" in source else ()
    return _blanked(source, [match.span() for match in matches])


def with_first_branches(source: bytes, language: str) -> bytes:
    """Resolve each `#if` that cuts through a declaration or statement to its first branch."""
    code = code_only(source, language)
    spans: list[tuple[int, int]] = []
    open_conditionals: list[list[re.Match[bytes]]] = []
    for directive in _DIRECTIVE.finditer(code):
        if directive[1].startswith(b"if"):
            open_conditionals.append([directive])
        elif open_conditionals and directive[1].startswith(b"el"):
            open_conditionals[-1].append(directive)
        elif open_conditionals and directive[1] == b"endif":
            first, *others = *open_conditionals.pop(), directive
            branch = _DIRECTIVE.sub(b"", code[first.end() : others[0].start()]).strip()
            if branch and (branch[-1:] not in b";}" or _imbalance(branch)):
                spans += [first.span(), (others[0].start(), directive.end())]
    return _blanked(source, spans)


@dataclass
class _Block:
    """A line, the lines indented under it, and those that open or close its brackets."""

    start: int
    indent: int
    imbalance: int = 0


def without_unbalanced_blocks(source: bytes, language: str) -> bytes:
    """Blank the innermost indented blocks whose brackets or quotes do not pair up."""
    spans: list[tuple[int, int]] = []
    blocks: list[_Block] = []
    code = _DIRECTIVE.sub(lambda match: b" " * len(match[0]), code_only(source, language))
    offset = 0
    for line in (*code.splitlines(keepends=True), b"end"):
        if text := line.strip():
            indent = len(line) - len(line.lstrip())
            continues = bool(_CONTINUES.match(text))
            while blocks and blocks[-1].indent >= indent + continues:
                if (block := blocks.pop()).imbalance:
                    spans.append((block.start, offset))
            if b'"' in text:  # every closed string is gone by now
                spans.append((offset, offset + len(line)))
            else:
                if not (continues and blocks):
                    blocks.append(_Block(offset, indent))
                blocks[-1].imbalance += _imbalance(text)
        offset += len(line)
    return _blanked(source, spans)


def _imbalance(code: bytes) -> int:
    """Zero if each kind of bracket is closed as often as it is opened."""
    pairs = enumerate((b"()", b"[]", b"{}"))
    return sum(
        (code.count(left) - code.count(right)) << (20 * kind) for kind, (left, right) in pairs
    )


def _blanked(source: bytes, spans: list[tuple[int, int]]) -> bytes:
    result = bytearray(source)
    for start, end in spans:
        result[start:end] = source[start:end].translate(_SPACES)
    return bytes(result)
