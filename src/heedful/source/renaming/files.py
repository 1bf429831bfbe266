"""What a worker does with each file, given the proposals for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from heedful.files.datasets import ending_of
from heedful.files.inputs import Input
from heedful.source.reading.inputs import source_of
from heedful.source.reading.languages import CPP, JAVASCRIPT
from heedful.source.reading.pieces import FilePiece, pieces_of
from heedful.source.reading.reader import open_source
from heedful.source.renaming.classes import JavaClass, classes_in
from heedful.source.renaming.decompiled import rename_throughout
from heedful.source.renaming.editing import SavedText
from heedful.source.renaming.javascript import rename_script
from heedful.source.renaming.proposals import Proposal, Written, for_placeholders


class FileToRename(NamedTuple):
    item: Input
    proposals: Sequence[Proposal]


def renamed_copy(library: Collection[str], task: FileToRename) -> Written:
    """Of a script, or of C. `library` has the C library's functions."""
    item, proposals = task
    content = source_of(item)
    gone: set[Proposal] = set()
    for piece in pieces_of(item.path, content, item.encoding):
        language = piece.file.language
        gone.update(for_placeholders(piece, proposals).values())
        del piece  # its tree is large, and the next step parses the text as it was saved
    wanted = [proposal for proposal in dict.fromkeys(proposals) if proposal in gone]
    if not wanted:
        return Written(content, 0, 0)
    saved = SavedText(content, item.encoding)
    if language.name == JAVASCRIPT.name:
        edits, added = rename_script(saved, wanted, is_module=ending_of(item.path) == ".mjs")
    else:
        edits, added = rename_throughout(saved, wanted, library, is_cpp=language is CPP)
    return Written(saved.edited(edits), added, len(wanted))


def java_classes(task: FileToRename) -> list[JavaClass]:
    item, proposals = task
    file = open_source(item.path, source_of(item), item.encoding)[0]
    return classes_in(file, for_placeholders(FilePiece.whole(file), proposals))
