"""A Jupyter notebook's code cells as one text, each line where the notebook's file has it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from textwrap import dedent
from typing import Any

from heedful.files.errors import HeedfulError, cause_of
from heedful.source.reading.languages import PYTHON, SourceText, language_named, parser_for

_CELL_TEXT = re.compile(r'"(?:source|input)"\s*:\s*(?=(\[\s*|"))')
_CELL_MAGIC = re.compile(r"\s*%%(.*)")
_OF_PYTHON = re.compile(r"(time(it)?|capture|prun|debug|px|python\d?|pypy)\b|\w*file .*\.py\s*$")
_DEFINITION = re.compile(r"(?m)^[ \t]*(c?p?def|function) |\) ?(\{|=>)|<- ?function")
_LINE_MAGIC = re.compile(
    r"""(?mx) ^([ \t]*+)
    (?: (?:\w[\w., ]*+=\ *)? (?:%+[A-Za-z]|!(?!=)) (?:.*[\\,(]\n)*+ .*  # %time f(), files = !ls
      | \?.* | [\w.*]+\?+[ ]*$  # help
      | (?:pip|conda|cd|ls)\ [\w./~-].* )  # these need no percent sign
    """
)


def notebook_code(text: str) -> SourceText:
    try:
        notebook = json.loads(text) if text.strip() else {"cells": []}
        language, cells = language_named(_kernel_of(notebook)), list(_code_cells(notebook, text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise HeedfulError(f"not a Jupyter notebook ({cause_of(error):.200})") from error
    lines: list[str] = []
    unread = []
    for line, cell in cells:
        lines += [""] * (line - 1 - len(lines))
        magic = _CELL_MAGIC.match(cell)
        if language is None or (magic and not _OF_PYTHON.match(magic[1])):
            if _DEFINITION.search(cell):
                unread.append((len(lines) + 1, len(lines) + 1 + cell.count("\n")))
            cell = "\n" * cell.count("\n")
        elif language is PYTHON:
            cell = _without_magics(dedent(cell))
        lines += cell.split("\n")
    return SourceText("\n".join(lines) + "\n", language or PYTHON, unread)


def _kernel_of(notebook: Any) -> str:
    metadata = notebook.get("metadata", {})
    name = metadata.get("language_info", {}).get("name")
    return str(name or metadata.get("kernelspec", {}).get("language") or "python")


def _code_cells(notebook: Any, text: str) -> Iterator[tuple[int, str]]:
    """Each with its first line in the file, which the JSON parser does not tell."""
    places, decoder, line, done = _CELL_TEXT.finditer(text), json.JSONDecoder(), 1, 0
    for sheet in notebook.get("worksheets", [notebook]):  # before version 4
        for cell in sheet["cells"]:
            source = cell.get("source", cell.get("input"))
            if cell["cell_type"] == "code" and source:
                for place in places:  # metadata and outputs may use the same keys
                    if decoder.raw_decode(text, place.end())[0] == source:
                        line, done = line + text.count("\n", done, place.end(1)), place.end(1)
                        break
                yield line, "".join(source).replace("\r\n", "\n").removesuffix("\n")


def _without_magics(cell: str) -> str:
    """A cell that parses has none: what looks like one is in a string, or goes on a line."""
    if not parser_for(PYTHON).parse(cell.encode(errors="replace")).root_node.has_error:
        return cell
    return _LINE_MAGIC.sub(lambda magic: magic[1] + "pass" + "\n" * magic[0].count("\n"), cell)
