"""Examples from disguised files, each with its true name."""

from __future__ import annotations

import hashlib
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TypeAlias

from heedful.files.inputs import Input
from heedful.naming.features import Example
from heedful.naming.words import split_words
from heedful.source.placeholders.kinds import SourceKind
from heedful.source.placeholders.rounds import with_names
from heedful.source.reading.functions import SourceFile
from heedful.source.reading.reader import SourceFunction, open_source
from recipes.source_namer.disguises import copies, decompiled, java, javascript, numbered
from recipes.source_namer.disguises.copies import Disguised

# The shares of a project's files that are rewritten.
NUMBERED_SHARE, C_SHARE, JAVA_SHARE, JAVASCRIPT_SHARE = 0.12, 1.0, 0.5, 0.3
# Of decompiled files: those that call other libraries than libc, and those cut into functions.
IMPORTING_SHARE, APART_SHARE = 0.3, 0.2
FUNCTIONS_A_FILE = 120
FUNCTIONS_A_MAKER = 1500  # of one package
# A name that survived is seldom asked for.
SURVIVORS_SHARE = 0.3

Read: TypeAlias = Callable[[Input], list[SourceFunction]]


class DisguisedExample(NamedTuple):
    digest: bytes
    kind: SourceKind
    example: Example


def rewritten(
    path: Path, read: Read, rng: random.Random, is_training: bool
) -> Iterator[DisguisedExample]:
    """From one ordinary file. Where there is a real tool, only its work is held out."""
    chance = rng.random()
    if chance >= {".c": C_SHARE, ".java": JAVA_SHARE, ".js": JAVASCRIPT_SHARE}.get(
        path.suffix, NUMBERED_SHARE
    ):
        return
    file, _, _ = open_source(str(path), path.read_bytes())
    # Some names are exported, or have been found already.
    share = rng.uniform(0, 0.6) if rng.random() < 0.25 else 0
    kept = {function.key for function in file.functions if rng.random() < share}
    made = [numbered.numbered(file, path.name, kept)] if chance < NUMBERED_SHARE else []
    if path.suffix == ".c":
        made += _decompiled(file, rng, kept, is_training)
    elif path.suffix == ".java" and is_training:
        made.append(java.obfuscated(file, rng))
    elif path.suffix == ".js" and is_training and not file.root.has_error:
        made.append(javascript.minified(file, path.name))
    for _, own in groupby(made, attrgetter("maker")):
        yield from islice(_examples(own, read, rng, is_training), FUNCTIONS_A_FILE)


def _decompiled(
    file: SourceFile, rng: random.Random, kept: set[str], is_training: bool
) -> Iterable[Disguised]:
    if is_training and rng.random() < IMPORTING_SHARE:
        share = rng.random()
        kept = kept | {one for one in decompiled.undefined_callees(file) if rng.random() < share}
    if is_training and rng.random() < APART_SHARE:
        return decompiled.apart(file, rng, kept)
    return [decompiled.decompiled(file, rng, kept)]


def from_tools(
    saved: Path, read: Read, rng: random.Random, is_training: bool, share: float = 1.0
) -> Iterator[DisguisedExample]:
    """From what the real tools made of a package, if any suited it."""
    by_maker = defaultdict(list)
    for copy in copies.load(saved) if saved.exists() else ():
        by_maker[copy.maker].append(copy)
    for made in by_maker.values():
        yield from islice(_examples(made, read, rng, is_training), int(share * FUNCTIONS_A_MAKER))


def _examples(
    made: Iterable[Disguised], read: Read, rng: random.Random, is_training: bool
) -> Iterator[DisguisedExample]:
    for copy in made:
        functions = read(Input(copy.file_name, copy.code.encode()))
        named = [(f, name) for f in functions if f.kind and (name := copy.true_name(f))]
        # As in a later round. Held out, no more are known than a round is likely to find.
        share = rng.uniform(0, 0.7 if is_training else 0.2) if rng.random() < 0.5 else 0
        known = {f.label: name for f, name in named if f.label and rng.random() < share}
        rng.shuffle(named)
        for function, name in named:
            is_wanted = function.is_placeholder or rng.random() < SURVIVORS_SHARE * is_training
            # A name of one letter was a placeholder from the start.
            if is_wanted and len("".join(words := split_words(name))) > 1:
                identity = repr((function.kind, words, function.features.words[:12]))
                digest = hashlib.blake2b(identity.encode(), digest_size=8).digest()
                example = Example(with_names(function, known).features, words)
                yield DisguisedExample(digest, function.kind, example)
