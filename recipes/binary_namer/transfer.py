"""Start the decoder from the source namer, which has seen six times as many names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import torch

from heedful.api.models import BUNDLED, SOURCE_NAMER
from heedful.binary.builder import Role
from heedful.naming.features import Example, role_shift
from heedful.naming.namer import Namer
from heedful.source.reading.tags import Role as SourceRole

# For each role in source code, the roles in machine code that start out meaning the same.
ALIKE = {
    SourceRole.CALLEE: (Role.CALL,),
    SourceRole.LAST_CALLEE: (Role.LAST_CALL,),
    SourceRole.VALUE: (Role.DATA,),
    SourceRole.STRING: (Role.TEXT, Role.IDENTIFIER),
    SourceRole.DOC: (Role.OWN_NAME,),
    SourceRole.FILE: (Role.SOURCE_FILE, Role.NEIGHBOUR_FILE),
    SourceRole.CALL_TEXT: (Role.TABLE_BEFORE, Role.TABLE_AFTER, Role.REGISTERED),
    SourceRole.ALIKE_1: (Role.RESEMBLES,),
    SourceRole.ALIKE_2: (Role.ALSO_RESEMBLES,),
    SourceRole.ALIKE_3: (Role.NEIGHBOUR_TEXT,),
    SourceRole.CALLER: (Role.CALLER,),
    SourceRole.CALL_LINE: (Role.CALLER_TEXT,),
    SourceRole.COMMENT: (Role.CALLEE_CALL, Role.CALLEE_TEXT),
    SourceRole.PREVIOUS: (Role.PREVIOUS,),
    SourceRole.NEXT: (Role.NEXT,),
    SourceRole.HABIT: (Role.PROGRAM,),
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
