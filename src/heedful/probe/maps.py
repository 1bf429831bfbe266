"""The attention that a text model gave one text, by kind, layer and head."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import torch

from heedful.nn.attention import recorded_attention
from heedful.probe.capture import first_calls
from heedful.records import AttentionMap
from heedful.text.model import TextModel


def attention_maps(
    model: TextModel, ids: Sequence[int], said: Sequence[int] | None, most: int
) -> tuple[AttentionMap, ...]:
    """Of the whole text, though only what passes among its first `most` tokens is kept."""
    with recorded_attention() as record:
        calls = first_calls(model.network, lambda: model.read(ids, said))
    layers = defaultdict(list)
    for call in calls:
        layers[call.kind].append(record[call.module][..., :most, :most])
    source, target = (tuple(model.tokenizer.spell(one[:most])) for one in (ids, said or ids))
    return tuple(
        AttentionMap(
            kind=kind,
            queries=source if kind == "self" else target,
            keys=target if kind == "masked" else source,
            weights=torch.cat(weights).cpu().numpy(),
        )
        for kind, weights in layers.items()
    )
