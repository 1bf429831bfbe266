"""The audit of one attention module: what each of its heads is able to attend to."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from heedful.files.errors import HeedfulError
from heedful.probe.capture import Call, first_calls
from heedful.probe.ceilings import GAP, angles_to_ones, attention_ceilings
from heedful.probe.hull import TIED, UNDECIDED, UNSELECTABLE, selectability
from heedful.probe.subjects import AuditedPass
from heedful.records import Bounds, Head

_SAME = 1e-6  # the model computed in float32, which may round two copies of a token differently
_BIASED = "a learned bias is added to the scores, so a key inside the hull can still come first"
_TURNED = "rotary positions move the keys afterwards, so only their own hull tells what can win"
_RESCALED = "the norm then moves every vector onto the hull, so the head may still select these"
_NO_NORM = "no LayerNorm or RMSNorm comes just before this head, so raw and normed are the same"
_UNBOUNDED = "no norm bounds this head's input, so its queries can be any size, and have no ceiling"
_CLAMPED = "scores are clamped, so the ceiling's bounds would not hold"
_NO_ANGLE = "an angle means something only with projected keys, and no bias or rotary positions"

Finding = tuple[dict[str, Any], list[str]]  # fields of a `Head`, and its notes


def audit_heads(subject: AuditedPass, space: str) -> Iterator[Head]:
    calls = [
        call for call in first_calls(subject.network, subject.run) if subject.part in call.name
    ]
    if not calls:
        raise HeedfulError("this model only passes messages, so it has no heads to audit")
    layers: Counter[str] = Counter()
    for call in calls:
        tokens = (subject.said if call.kind == "masked" else ()) or subject.tokens
        yield from audit_call(call, layers[call.kind], tokens, space)
        layers[call.kind] += 1


def audit_call(call: Call, layer: int, tokens: Sequence[str], space: str) -> Iterator[Head]:
    module, asking, asked = call.module, call.asking.normed, call.asked.normed
    if not (asking.isfinite().all() and asked.isfinite().all()):
        raise HeedfulError(f"the model's vectors are not finite at {call.name}")
    keys, ball = _heads(asked, module.key, module.head_width), _ball(call)
    if module.rotate is not None:
        keys = module.rotate(keys[None])[0]
        if ball is not None:  # each column turns as the last position's query does
            ball = module.rotate(ball.mT[:, :, None], len(asking) - 1)[:, :, 0].mT
    keys = keys.repeat_interleave(module.heads // module.key_heads, 0)
    shared = None if space == "keys" else _hull(call, getattr(call.asked, space), space)
    for head, angle in enumerate(_angles(call)):
        findings = (
            shared or _hull(call, keys[head], space),
            _ceilings(call, head, keys, ball),
            angle,
        )
        yield Head(
            kind=call.kind,
            layer=layer,
            head=head,
            space=space,
            keys=len(asked),
            tokens=tuple(tokens),
            notes=tuple(note for _, notes in findings for note in notes),
            **{name: value for fields, _ in findings for name, value in fields.items()},
        )


def _hull(call: Call, vectors: Tensor, space: str) -> Finding:
    if call.bias is not None:
        return {}, [_BIASED]
    if space != "keys" and call.module.rotate is not None:
        return {}, [_TURNED]
    verdicts, notes = tuple(selectability(vectors, tolerance=_SAME)), []
    counts = Counter(verdict.kind for verdict in verdicts)
    if counts[UNDECIDED]:
        notes.append(f"{counts[UNDECIDED]} keys are too near the hull to call")
    if space != "keys" and call.asked.norm is None:
        notes.append(_NO_NORM)
    elif space == "raw" and call.asked.norm and call.asked.norm.scales:
        notes.append(_RESCALED)
    return {"unselectable": counts[UNSELECTABLE], "tied": counts[TIED], "verdicts": verdicts}, notes


def _ceilings(call: Call, head: int, keys: Tensor, ball: Tensor | None) -> Finding:
    if call.module.limit or ball is None:
        return {}, [_CLAMPED if call.module.limit else _UNBOUNDED]
    found = attention_ceilings(
        keys[head] / math.sqrt(call.module.head_width if call.module.scaled else 1),
        ball[head, :, 1:],
        ball[head, :, 0],
        bias=None if call.bias is None else call.bias[head],
    )
    bounds = tuple(map(_outward, found.low, found.high))
    notes = ["some bounds are wider than usual"] if (found.high - found.low > GAP).any() else []
    return {"ceilings": bounds, "uniformity": _outward(*found.uniformity)}, notes


def _angles(call: Call) -> list[Finding]:
    """Of each head's queries as they meet the projected vectors, before that norm's gain."""
    module, norm = call.module, call.asked.norm
    if not (norm and norm.projects) or module.rotate is not None or call.bias is not None:
        return [({}, [_NO_ANGLE])] * module.heads
    to_keys = _affine(module.key)[0].unflatten(0, (module.key_heads, -1))
    to_keys = to_keys.repeat_interleave(module.heads // module.key_heads, 0)
    effective = _heads(call.asking.normed, module.query, module.head_width) @ to_keys * norm.gain
    return [({"angle": round(float(angles_to_ones(one).mean()), 2)}, []) for one in effective]


def _affine(linear: nn.Linear) -> tuple[Tensor, Tensor]:
    bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias
    return linear.weight.detach().cpu().double(), bias.detach().cpu().double()


def _heads(x: Tensor, linear: nn.Linear, head_width: int) -> Tensor:  # [heads, length, head_width]
    return nn.functional.linear(x, *_affine(linear)).unflatten(-1, (-1, head_width)).transpose(0, 1)


def _ball(call: Call) -> Tensor | None:
    """[heads, head_width, 1 + width]: the centre of all possible queries, and then their reach."""
    if (norm := call.asking.norm) is None or not norm.scales:
        return None
    weight, bias = _affine(call.module.query)
    reach = weight * norm.gain * math.sqrt(len(norm.gain))
    reach = reach - reach.mean(1, keepdim=True) if norm.projects else reach
    both = torch.cat([(weight @ norm.bias + bias)[:, None], reach], 1)
    return both.unflatten(0, (call.module.heads, -1))


def _outward(low: float, high: float) -> Bounds:
    """Rounded apart, with room for the model's own rounding."""
    return Bounds(low=math.floor(low * 1e4) / 1e4, high=min(1.0, math.ceil(high * 1e4 + 0.2) / 1e4))
