"""Source in any language in which only the functions' names are gone."""

from __future__ import annotations

import re
from collections.abc import Collection

from heedful.source.reading.functions import SourceFile
from recipes.source_namer.disguises.copies import Disguised

_WORD = re.compile(rb"[\w\x80-\xff]+")


def numbered(file: SourceFile, file_name: str, kept: Collection[str] = ()) -> Disguised:
    """From comments and strings too."""
    gone = dict.fromkeys(f.key for f in file.functions if f.key not in kept)
    new = {name.encode(): b"FUNC%d" % number for number, name in enumerate(gone)}
    # A method may be spelled like a keyword, so only tokens are touched.
    spans = [(token.offset, token.offset + len(token.text.encode())) for token in file.tokens]
    parts, done = [], 0
    for start, end in spans:
        for word in _WORD.finditer(file.source, max(start, done), end + 1):
            if word[0] in new:
                parts += [file.source[done : word.start()], new[word[0]]]
                done = word.end()
    code = b"".join([*parts, file.source[done:]]).decode(errors="replace")
    names = {placeholder.decode(): name.decode() for name, placeholder in new.items()}
    return Disguised("numbered", file_name, code, names | {f"#{p}": n for p, n in names.items()})
