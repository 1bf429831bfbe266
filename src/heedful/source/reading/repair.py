"""Rewrite source that does not parse, so that damage in one place does not hide the rest.

Only the grammar sees the result. Every repair keeps the text's length, so offsets hold.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from heedful.source.reading.outline import BracketOutline, Span

_STRINGS = rb""" "(?:\\.|[^"\\\n])*" | '(?:\\.[^'\n]{0,9}|[^'\\\n][\x80-\xbf]*)' """
_QUOTED = rb""" '(?:\\.|[^'\\\n])*' """
_BLOCK_STRINGS = rb""" \"\"\".*?\"\"\" """
_SLASH_COMMENTS = rb" //[^\n]* | /\*.*?(?:\*/|\Z) "
_BACKTICKS = rb" `(?:\\.|[^`\\])*` "
_C = (_SLASH_COMMENTS, rb""" R"(\w*)\(.*?\)\1" """, rb"(?<=\d)'(?=\w\w)", _STRINGS)
_NOT_CODE = {
    "c": _C,
    "cpp": _C,
    "csharp": (_SLASH_COMMENTS, _BLOCK_STRINGS, rb""" @\$?"(?:[^"]|"")*" """, _STRINGS),
    "rust": (_SLASH_COMMENTS, rb""" \br(\#*)".*?"\1 | "(?:\\.|[^"\\])*" """, _STRINGS),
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
_CALL = rb"\((?:[^()]|" * 6 + rb"[^()]" + rb")*+\)" * 6  # with five more levels inside
_INNER_MACRO = re.compile(
    # FOR_EACH(job, queue) {
    rb"(?<=[;{}])\s*+(?:(?P<loop>(?!(?:if|for|while|switch|catch)\b)\w\w++)\s*(?=%b\s*\{)"
    # TRACE(print(job););
    rb"|(?P<call>[A-Z_]++%b))"
    # int size UNUSED)
    rb"|\w[\s*&]++[a-z]\w*+\s++([A-Z][A-Z_]++)(?=\s*[,)])" % (_CALL, _CALL)
)
_MODULES = re.compile(
    rb"^[ \t]*(?:(?:export[ \t]+)?(?:module|import)\b[ \t\w.:<>/\"]*;|export\b)", re.MULTILINE
)
_CUDA = re.compile(
    rb"\b__(?:global|device|host|shared|constant|managed|forceinline|noinline)__\b"
    rb"|\b__launch_bounds__\([^()]*\)|<<<[^<;][^;]{0,300}?>>>(?=\s*\()"
)
# What Flow has and TypeScript lacks. The groups are what to blank.
_FLOW = re.compile(
    rb"""^((?:export\ )?(?:opaque\ )?(?:type|declare|interface)\ \w.*(?:\n[ \t>}|)\]].*|\n$)*)
    | ((?:\((?!\s*\w+\??:)[^()\n]+\)|\b\w+)\s*=>)    # a function's type, with unnamed parameters
      (?=\s*(?:void|mixed|any|boolean|number|string)\s*[,;)=>|}])
    | ^[ \t]+(?:static\ )?(?!default)[\w$]+(:(?:[^=;\n]|=>)*+)(?=;$)  # a field's type
    | (?:[:<,|(=]|=>)\s*(\?)(?![?.])          # a type that may be null: ?string
    | \{(\|) | (\|)\}                            # an exact object
    | (?:^|[{,;<|]|static)\s*([+-])(?=\w+\??\s*[:,>]|\[)  # variance
    | \bimport\s+(typeof)\b | (%checks)
    | (\.\.\.)\s*\}                              # an inexact object
    | (<(?:\*|\s*)>)(?=\s*[,;=(){>|])            # types left to inference
    | \b(?:function\b\s*\w*|\w+\s*=\s*|\w)<\s*\w+(:[^<>()]*(?:<[^<>]*>[^<>()]*)*)>  # a bound
    """,
    re.VERBOSE | re.MULTILINE,
)
_DEF = re.compile(rb"\s*(?:async\s+)?def\s")  # ends brackets that were left open
_CONFLICT = re.compile(
    rb"^(?:<{7}.*|[=|]{7}(?: .*)?\n(?:(?![<>]{7}).*\n){0,2000}>{7}.*)", re.MULTILINE
)
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_SEMICOLON = re.compile(rb"\s*;")
_CONTINUES = re.compile(rb"[{)\]}]")


def code_only(source: bytes, language: str) -> bytes:
    """`source` with its comments blanked, and each string replaced by a stand-in."""

    def hide(match: re.Match[bytes]) -> bytes:
        blank = match[0].translate(_SPACES)
        return blank if match[0][:1] in b"/#" else b"0" + blank[1:].replace(b"\n", b" ")

    return _not_code(language).sub(hide, source)


def without_strings(source: bytes, language: str) -> bytes:
    """Comments stay."""
    quoted = (match for match in _not_code(language).finditer(source) if match[0][:1] not in b"/#")
    return _blanked(source, [match.span() for match in quoted])


def _not_code(language: str, more: bytes = b"") -> re.Pattern[bytes]:
    parts = _NOT_CODE.get(language, (_SLASH_COMMENTS, _BLOCK_STRINGS, _STRINGS))
    return re.compile(b"|".join(parts) + more, re.VERBOSE | re.DOTALL)


def rewritten(source: bytes, language: str, dialect: bytes, remark: re.Pattern[bytes]) -> bytes:
    """Blank the comments that start with a `remark`, and the code that `dialect` matches.

    A match with a named group becomes that name, or the group's text if the name starts `kept`.
    """

    def respell(match: re.Match[bytes]) -> bytes:
        if match["code"] is None and not remark.match(match[0]):
            return match[0]
        groups = (
            text if name.startswith("kept") else name.encode()
            for name, text in match.groupdict().items()
            if text and name != "code"
        )
        word = next(groups, b"")
        return word + match[0][len(word) :].translate(_SPACES)

    return _not_code(language, rb"|(?P<code>%b)" % dialect).sub(respell, source)


def bare_code(source: bytes, language: str) -> bytes:
    """`code_only`, without directives."""
    return _DIRECTIVE.sub(lambda match: b" " * len(match[0]), code_only(source, language))


def without_macros(source: bytes) -> bytes:
    for pattern in _MACROS:
        groups = range(1, pattern.groups + 1)
        source = _blanked(
            source, [m.span(group) for m in pattern.finditer(source) for group in groups]
        )
    return source


def without_dialects(source: bytes) -> bytes:
    """Hide CUDA and modules, which the grammar of C++ lacks."""
    code = code_only(source, "cpp")
    return _blanked(source, [m.span() for kind in (_MODULES, _CUDA) for m in kind.finditer(code)])


def with_plain_heads(source: bytes, outline: BracketOutline) -> bytes:
    """Hide the macros around definitions, and move K&R's declarations into the parentheses."""
    macros = [span for one in outline.declarations for span in one.macros]
    # The grammar takes the braces of `void run() {};` for a field's initial value.
    ends = (_SEMICOLON.match(source, one.end) for one in outline.declarations if one.is_function)
    result = bytearray(_blanked(source, macros + outline.scopes + [m.span() for m in ends if m]))
    for old in outline.old_style:
        start, (first, end) = old.start() + 1, old.span(2)
        result[start:end] = b" " * (first - start) + old[2][:-1].replace(b";", b",") + b")"
    return bytes(result)


def with_plain_bodies(source: bytes, outline: BracketOutline) -> bytes:
    """Hide the macros inside functions that no call could stand for."""
    code, result = code_only(source, "c"), bytearray(source)
    for one in outline.declarations:
        for macro in _INNER_MACRO.finditer(code, one.start, one.end):
            start, end = macro.span(macro.lastindex or 0)
            if macro["call"] is None or b";" in macro["call"]:
                result[start:end] = (b"if" if macro["loop"] else b"").ljust(end - start)
    return bytes(result)


def with_definitions_only(source: bytes, outline: BracketOutline) -> bytes:
    bodiless = [(one.start, one.end) for one in outline.declarations if one.body == one.end]
    return _blanked(source, bodiless)


def without_directives(source: bytes, language: str) -> bytes:
    """Read all the branches of each `#if`, one after the other."""
    return _blanked(source, [m.span() for m in _DIRECTIVE.finditer(code_only(source, language))])


def without_flow(source: bytes) -> bytes:
    matches = _FLOW.finditer(code_only(source, "javascript"))
    return _blanked(source, [match.span(match.lastindex or 0) for match in matches])


def with_joined_lines(source: bytes) -> bytes:
    """Python ignores indentation inside brackets and after a backslash. Its grammar does not."""
    code, result = code_only(source, "python"), bytearray(source)
    start = depth = 0
    for line in re.finditer(rb".*\n?", code):
        if (depth <= 0 and not code.endswith(b"\\\n", 0, line.start())) or _DEF.match(line[0]):
            start, depth = line.start(), 0
        depth += sum(map(line[0].count, b"([{")) - sum(map(line[0].count, b")]}"))
        if depth == 0 and start < line.start() and not line[0].endswith(b"\\\n"):
            end = line.start() + len(line[0].rstrip())
            first, *others = map(len, re.findall(rb"(?m)^[ \t]*(?=\S)", code[start:end]) or [b""])
            if min(others, default=first) < first:
                result[start:end] = _not_code("python", rb"|\\?\n").sub(
                    _on_one_line, source[start:end]
                )
    return bytes(result)


def _on_one_line(match: re.Match[bytes]) -> bytes:
    return match[0] if match[0][:1] in b"'\"" else b" " * len(match[0])


def without_conflicts(source: bytes) -> bytes:
    """Keep the first side of each merge conflict."""
    matches = _CONFLICT.finditer(source) if b"\n>>>>>>>" in source else ()
    return _blanked(source, [match.span() for match in matches])


def with_first_branches(source: bytes, language: str) -> bytes:
    """Resolve each `#if` that cuts through a declaration or statement to its first branch."""
    code = bytearray(code_only(source, language))
    spans: list[Span] = []
    open_conditionals: list[list[Span]] = []
    for directive in _DIRECTIVE.finditer(bytes(code)):
        code[directive.start() : directive.end()] = b" " * len(directive[0])
        if directive[1].startswith(b"if"):
            open_conditionals.append([directive.span()])
        elif open_conditionals and directive[1].startswith(b"el"):
            open_conditionals[-1].append(directive.span())
        elif open_conditionals and directive[1] == b"endif":
            lines = *open_conditionals.pop(), directive.span()
            start, middle, end = lines[0][1], lines[1][0], directive.end()
            first, rest = bytes(code[start:middle]).strip(), bytes(code[middle:end])
            if first and (first[-1:] not in b";}" or _imbalance(first)):
                spans += lines
                # Whole definitions in the other branches can stay.
                if b"}" not in rest or _imbalance(rest) or _imbalance(first):
                    spans.append((middle, end))
                    code[middle:end] = b" " * (end - middle)
    return _blanked(source, spans)


@dataclass
class _IndentedBlock:
    """A line, the lines indented under it, and those that open or close its brackets."""

    start: int
    indent: int
    imbalance: int = 0


def without_unbalanced_blocks(source: bytes, language: str) -> bytes:
    """Blank the innermost indented blocks whose brackets or quotes do not pair up."""
    spans: list[Span] = []
    blocks: list[_IndentedBlock] = []
    code = bare_code(source, language)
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
                    blocks.append(_IndentedBlock(offset, indent))
                blocks[-1].imbalance += _imbalance(text)
        offset += len(line)
    return _blanked(source, spans)


def _imbalance(code: bytes) -> int:
    """Zero if each kind of bracket is closed as often as it is opened."""
    pairs = enumerate((b"()", b"[]", b"{}"))
    return sum(
        (code.count(left) - code.count(right)) << (20 * kind) for kind, (left, right) in pairs
    )


def _blanked(source: bytes, spans: list[Span]) -> bytes:
    result = bytearray(source)
    for start, end in spans:
        result[start:end] = source[start:end].translate(_SPACES)
    return bytes(result)
