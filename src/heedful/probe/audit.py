"""The audit of one attention module: what each of its heads is able to attend to."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from heedful.files.errors import HeedfulError
from heedful.probe.capture import Call
from heedful.probe.ceilings import GAP, angles_to_ones, attention_ceilings
from heedful.probe.hull import TIED, UNDECIDED, UNSELECTABLE, selectability
from heedful.report.records import Bounds, Head

SPACES = ("keys", "normed", "raw")
_SAME = 1e-6  # the model computed in float32, which may round two copies of a token differently
_BIASED = "a learned bias is added to the scores, so a key inside the hull can still come first"
_UNBOUNDED = "no norm bounds this head's input, so its queries can be any size, and have no ceiling"
_CLAMPED = "scores are clamped, so the ceiling's bounds would not hold"
_TURNED = "rotary positions turn the query differently for each key, so it has no one angle"


def audit_call(call: Call, layer: int, tokens: Sequence[str], space: str) -> Iterator[Head]:
    module, asking, asked = call.module, call.asking.normed, call.asked.normed
    if not (asking.isfinite().all() and asked.isfinite().all()):
        raise HeedfulError(f"the model's vectors are not finite at {call.name}")
    (to_keys, _), (to_queries, query_bias) = map(_affine, (module.key, module.query))
    keys, queries = (
        _heads(asked, module.key, module.head_width),
        _heads(asking, module.query, module.head_width),
    )
    shared = (
        None
        if space == "keys"
        else selectability(asked if space == "normed" else call.asked.raw, tolerance=_SAME)
    )
    ball = _ball(call, to_queries, query_bias)
    if module.rotate is not None:
        keys = module.rotate(keys[None])[0]
        if ball is not None:  # each column turns as the last position's query does
            ball = module.rotate(ball.mT[:, :, None], len(asking) - 1)[:, :, 0].mT

    for head in range(module.heads):
        group = head // (module.heads // module.key_heads)
        notes: list[str] = []
        fields: dict[str, Any] = {}
        if call.bias is not None and space == "keys":
            notes.append(_BIASED)
        else:
            verdicts = shared or selectability(keys[group], tolerance=_SAME)
            counts = Counter(verdict.kind for verdict in verdicts)
            fields |= {"unselectable": counts[UNSELECTABLE], "tied": counts[TIED]}
            fields["verdicts"] = tuple(verdicts)
            notes += [f"{counts[UNDECIDED]} keys are too near the hull to call"] * bool(
                counts[UNDECIDED]
            )
        if module.limit or ball is None:
            notes.append(_CLAMPED if module.limit else _UNBOUNDED)
        else:
            found = attention_ceilings(
                keys[group] / math.sqrt(module.head_width if module.scaled else 1),
                ball[head, :, 1:],
                ball[head, :, 0],
                bias=None if call.bias is None else call.bias[head],
            )
            fields["ceilings"] = tuple(map(_outward, found.low, found.high))
            fields["uniformity"] = _outward(*found.uniformity)
            notes += ["some bounds are wider than usual"] * bool(
                (found.high - found.low > GAP).any()
            )
        if module.rotate is None:
            # The query as it meets the normalised vector, before that norm's gain.
            effective = queries[head] @ to_keys.split(module.head_width)[group]
            effective = effective * (1 if call.asked.norm is None else call.asked.norm.gain)
            fields["angle"] = round(float(np.mean(angles_to_ones(effective))), 2)
        else:
            notes.append(_TURNED)
        yield Head(
            kind=call.kind,
            layer=layer,
            head=head,
            space=space,
            keys=len(asked),
            tokens=tuple(tokens),
            notes=tuple(notes),
            **fields,
        )


def _affine(linear: nn.Linear) -> tuple[Tensor, Tensor]:
    weight = linear.weight.detach().cpu().double()
    return weight, weight.new_zeros(
        len(weight)
    ) if linear.bias is None else linear.bias.detach().cpu().double()


def _heads(x: Tensor, linear: nn.Linear, head_width: int) -> Tensor:  # [heads, length, head_width]
    return nn.functional.linear(x, *_affine(linear)).unflatten(-1, (-1, head_width)).transpose(0, 1)


def _ball(call: Call, weight: Tensor, bias: Tensor) -> Tensor | None:
    """[heads, head_width, 1 + width]: the centre of all possible queries, and then their reach."""
    if (norm := call.asking.norm) is None or not norm.scales:
        return None
    reach = weight * norm.gain * math.sqrt(len(norm.gain))
    reach = reach - reach.mean(1, keepdim=True) if norm.projects else reach
    both = torch.cat([(weight @ norm.bias + bias)[:, None], reach], 1)
    return both.unflatten(0, (call.module.heads, -1))


def _outward(low: float, high: float) -> Bounds:
    """Rounded apart, with room for the model's own rounding."""
    return Bounds(low=math.floor(low * 1e4) / 1e4, high=min(1.0, math.ceil(high * 1e4 + 0.2) / 1e4))
