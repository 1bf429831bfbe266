"""A function's instructions, in a form that does not depend on where a linker put anything."""

from __future__ import annotations

from collections import Counter
from hashlib import blake2b
from itertools import accumulate
from typing import NamedTuple

from heedful.binary.analysis.flow import jump_tables
from heedful.binary.analysis.linking import Linker
from heedful.binary.analysis.routines import MAX_FUNCTION_BYTES
from heedful.binary.analysis.slicing import Slicer
from heedful.binary.analysis.values import FUNCTION, STRING
from heedful.binary.processors import instructions as ir
from heedful.binary.processors.instructions import Step

JUMPED_TO, CODE, IMPORT, TEXT, COPIED_TEXT, DATA = range(6)
_WITH_ADDRESS = frozenset({ir.ANCHOR, ir.CALL, ir.BRANCH, ir.JUMP, ir.STOP})
_READS = frozenset({ir.LOAD, ir.NOTHING, ir.MIX})


class Referent(NamedTuple):
    kind: int
    address: int = 0
    text: str = ""  # an import's name, or the start of a string


class Transcript(NamedTuple):
    digest: bytes  # of all but its mentions
    mentions: list[Referent]  # of what lies outside it, in order
    constants: Counter[int]
    fields: Counter[int]
    mnemonics: list[str]


def transcript_of(
    linker: Linker, slicer: Slicer, addresses: list[int], steps: list[Step], end: int
) -> Transcript:
    start, processor = addresses[0], linker.processor
    code, cut = linker.image.read(start, end - start), min(end, start + MAX_FUNCTION_BYTES)
    steps = processor.with_operands(addresses, steps)
    # A jump's target goes by its place among the instructions, which padding does not move.
    places = list(accumulate((step.kind != ir.PADDING for step in steps), initial=0))
    place_of = dict(zip(addresses, places, strict=False))
    parts, mentions = [], []
    for step, first, last in zip(steps, addresses, [*addresses[1:], cut], strict=True):
        kind, target, source, value, addend, mnemonic, _, constant, _, reference = step
        if kind == ir.PADDING:
            continue
        encoding = code[first - start : last - start]
        if reference is None and kind not in _WITH_ADDRESS:
            parts.append(encoding)
            continue
        parts.append(processor.without_address(encoding, step, last))
        is_direct = ir.CALL <= kind < ir.STOP and target == ir.DIRECT
        offset: int | None = None
        if (address := value if is_direct else reference) is None:
            offset = value if kind >= ir.CALL else None
        elif (offset := place_of.get(address)) is None:
            mentions.append(_mention(linker, slicer, step, address))
        parts.append(repr((kind, target, source, addend, mnemonic, constant, offset)).encode())
    for cases in jump_tables(processor, addresses, steps).values():
        parts.append(repr([places[case] for case in cases]).encode())
    parts.append(code[cut - start :])
    return Transcript(
        digest=blake2b(b"".join(parts), digest_size=16).digest(),
        mentions=mentions,
        constants=Counter(step.constant for step in steps if step.constant is not None),
        fields=Counter(step.field for step in steps if step.field),
        mnemonics=[step.mnemonic for step in steps if step.mnemonic],
    )


def _mention(linker: Linker, slicer: Slicer, step: Step, address: int) -> Referent:
    if step.kind >= ir.CALL:
        if isinstance(callee := linker.callee(step), str):
            return Referent(IMPORT, text=callee)
        if callee is None:
            return Referent(DATA, address)
        return Referent(CODE if step.kind == ir.CALL else JUMPED_TO, callee)
    image, value = linker.image, slicer.at(address)
    if value.origin == STRING and step.kind in _READS:
        return Referent(COPIED_TEXT, address, str(value.content))
    if value.origin not in (STRING, FUNCTION):
        value = slicer.stored_at(address)
        if value.origin == STRING or address in image.loader_slots:
            address = image.pointers.get(address, address)
    if value.origin == STRING:
        return Referent(TEXT, address, str(value.content))
    if isinstance(value.content, str):
        return Referent(IMPORT, text=value.content)
    return Referent(DATA, address) if value.content is None else Referent(CODE, value.content)
