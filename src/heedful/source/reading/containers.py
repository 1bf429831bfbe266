"""The code in a file: all of it, a notebook's cells, or a component's scripts."""

from __future__ import annotations

import json
import re

from heedful.files.datasets import ending_of
from heedful.files.decoding import MEGABYTE, decode
from heedful.files.errors import HeedfulError
from heedful.source.reading.languages import (
    JAVASCRIPT,
    LANGUAGES,
    Language,
    SourceText,
    language_named,
    language_of,
)
from heedful.source.reading.notebooks import notebook_code

NOTEBOOK = ".ipynb"
CONTAINERS = (NOTEBOOK, ".vue", ".svelte")
MAX_SOURCE_BYTES, MAX_NOTEBOOK_BYTES = 16 * MEGABYTE, 256 * MEGABYTE  # outputs fill a notebook
START_BYTES = 512  # enough to tell what a file is
_NAMES = ", ".join(dict.fromkeys(language.name for language in LANGUAGES))
UNKNOWN_ENDING = f"its ending is not that of a supported language ({_NAMES})"

_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#![ \t]*/(.*)")
_LAUNCHER = re.compile(r"env|npx|-.*|\w+=.*")
_SCRIPT = re.compile(
    r"""(?msx) <!--.*?(?:-->|\Z) | <svelte:head>.*?(?:</svelte:head>|\Z)
    | (?:^|>)[ \t]*+<script(?P<attributes>\s(?:[^<>"']|"[^"]*+"|'[^']*+')*+)?(?<!/)>
      (?P<code>.*?)(?=</script\s*>|\Z)"""
)
_LANG = re.compile(r"""\s(?:lang|type)\s*=\s*["']?(?:\w+/)?([\w+-]+)""")


def is_source(path: str, start: bytes = b"") -> bool:
    """By its ending or, given its start, by its shebang."""
    return bool(language_of(path) or ending_of(path) in CONTAINERS or script_language(start))


def size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if ending_of(path) == NOTEBOOK else MAX_SOURCE_BYTES


def code_in(path: str, content: bytes, encoding: str | None = None) -> SourceText:
    if (ending := ending_of(path)) == NOTEBOOK:  # JSON is Unicode, whatever the other files are
        return notebook_code(decode(content, json.detect_encoding(content)))
    if ending in CONTAINERS:
        return _component_code(decode(content, encoding))
    if language := language_of(path):
        return SourceText(decode(content, encoding), language)
    if language := script_language(content):  # most grammars know no shebang
        return SourceText(re.sub(".*", "", decode(content, encoding), count=1), language)
    raise HeedfulError(UNKNOWN_ENDING)


def interpreter_of(start: bytes) -> str | None:
    """The program that a shebang runs, without its folder."""
    if not (shebang := _SHEBANG.match(start[:START_BYTES])):
        return None
    words = (word.rpartition("/")[2] for word in shebang[1].decode(errors="replace").split())
    program = next((word for word in words if not _LAUNCHER.fullmatch(word)), "")
    return program or None


def script_language(start: bytes) -> Language | None:
    return language_named(interpreter_of(start) or "")


def _component_code(text: str) -> SourceText:
    """All but the scripts is blanked, so that lines and columns stay true."""
    pieces, unread, language, done = [], [], JAVASCRIPT, 0
    for script in _SCRIPT.finditer(text):
        lang = _LANG.search(script["attributes"] or "")
        name = lang[1] if lang and lang[1] != "module" else "js"
        if script["code"] is None or "json" in name:
            continue
        start, end = script.span("code")
        if (own := language_named(name)) is None:
            unread.append((text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 1))
            continue
        *above, beside = text[done:start].split("\n")
        pieces += ["\n" * len(above), " " * len(beside), script["code"]]
        language, done = language if own is JAVASCRIPT else own, end
    return SourceText("".join(pieces), language, unread)
