"""Start the decoder from the source namer, which has seen six times as many names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import torch

from heedful.api.models import BUNDLED, SOURCE_NAMER
from heedful.binary.builder import BinaryRole
from heedful.naming.features import Example, role_shift
from heedful.naming.namer import Namer
from heedful.source.reading.tags import Role

# For each role in source code, the roles in machine code that start out meaning the same.
ALIKE = {
    Role.CALLEE: (BinaryRole.CALL,),
    Role.LAST_CALLEE: (BinaryRole.LAST_CALL,),
    Role.VALUE: (BinaryRole.DATA,),
    Role.STRING: (BinaryRole.TEXT, BinaryRole.IDENTIFIER),
    Role.DOC: (BinaryRole.OWN_NAME,),
    Role.FILE: (BinaryRole.SOURCE_FILE, BinaryRole.NEIGHBOUR_FILE),
    Role.CALL_TEXT: (BinaryRole.TABLE_BEFORE, BinaryRole.TABLE_AFTER, BinaryRole.REGISTERED),
    Role.ALIKE_1: (BinaryRole.RESEMBLES,),
    Role.ALIKE_2: (BinaryRole.ALSO_RESEMBLES,),
    Role.ALIKE_3: (BinaryRole.NEIGHBOUR_TEXT,),
    Role.CALLER: (BinaryRole.CALLER,),
    Role.CALL_LINE: (BinaryRole.CALLER_TEXT,),
    Role.COMMENT: (BinaryRole.CALLEE_CALL, BinaryRole.CALLEE_TEXT),
    Role.PREVIOUS: (BinaryRole.PREVIOUS,),
    Role.NEXT: (BinaryRole.NEXT,),
    Role.HABIT: (BinaryRole.PROGRAM,),
}
COMMON_IN_PROJECTS = 3


def starting_decoder(seed: int) -> Namer:
    namer = Namer.from_pretrained(BUNDLED / SOURCE_NAMER)
    tags = namer.network.tags.weight.data  # [width, TAG_BITS]
    before = tags.clone()
    torch.manual_seed(seed)
    tags.normal_(std=0.03)
    namer.network.traits.weight.data.normal_(std=0.03)
    for source, roles in ALIKE.items():
        for role in roles:
            tags.narrow(1, role_shift(role), 4).copy_(before.narrow(1, role_shift(source), 4))
    return namer


def without_jargon(projects: Mapping[str, Sequence[Example]]) -> list[Example]:
    """Drop the words of a name that few projects use and its features lack.

    Otherwise the decoder learns to tell the training projects apart and to guess their prefixes.
    """
    users = Counter(
        word for found in projects.values() for word in {w for e in found for w in e.name}
    )
    return [
        example._replace(name=name)
        for found in projects.values()
        for example in found
        if (
            name := tuple(
                w for w in example.name if users[w] >= COMMON_IN_PROJECTS or w in example.words
            )
        )
    ]
