"""What the targets for model folders share: edits that keep a file's structure, and small jobs."""

from __future__ import annotations

import json
import math
import struct
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

import heedful

EDIT = struct.Struct("<BHB")  # which file, where in it, and how; zeros change nothing
NO_EDITS, MOST_EDITS = bytes(2 * EDIT.size), 4
VALUES = [None, True, False, 0, 1, -1, 2, 3, 64, 10**4, 10**9, 10**30, 0.5, -0.5, 8.0, 1e300]
VALUES += [math.nan, math.inf, "", "x", "8", "\ud800", "../x", "\0", [], [0], [-1], ["x"], [[]]]
VALUES += [{}, {"x": 1}]
TENSOR_EDITS = [
    *(lambda t, kind=kind: t.to(kind) for kind in (torch.bfloat16, torch.float64, torch.int8)),
    *(lambda t, kind=kind: t.to(kind) for kind in (torch.bool, torch.float8_e4m3fn)),
    *(lambda t: t[None], lambda t: t.flatten()[:0], lambda t: t.flatten()[:1].sum()),
    *(lambda t: torch.atleast_1d(t)[:1], lambda t: torch.atleast_1d(t)[1:]),
    *(lambda t: t.float() * math.nan, lambda t: t.float() * 0, lambda t: None),
]


def answers_of_damaged(files: Mapping[str, bytes], edits: bytes, answer: Any) -> object:
    """Write the files with some edits, and give `answer` their folder."""
    files = dict(files)
    for at in range(0, min(len(edits) // EDIT.size, MOST_EDITS) * EDIT.size, EDIT.size):
        which, place, how = EDIT.unpack_from(edits, at)
        names = [*sorted(files), "config.json", "config.json"]  # it has the most to get wrong
        if how:
            name = names[which % len(names)]
            files[name] = _edited(name, files[name], place, how)
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return answer(Path(folder))


def _edited(name: str, content: bytes, place: int, how: int) -> bytes:
    if how < 250:
        try:
            if name.endswith(".json"):
                return json.dumps(_edited_json(json.loads(content), place, how)).encode()
            if name.endswith(".safetensors"):
                tensors = safetensors.torch.load(content)
                key = sorted(tensors)[place % len(tensors)]
                tensors[key] = TENSOR_EDITS[how % len(TENSOR_EDITS)](tensors[key])
                kept = {k: tensor.clone() for k, tensor in tensors.items() if tensor is not None}
                return safetensors.torch.save(kept)
        except Exception:  # an earlier edit has broken the structure
            return content
    place %= len(content) + 1
    return content[:place] + (b"" if how == 255 else bytes([place % 256]) + content[place + 1 :])


def _edited_json(document: Any, place: int, how: int) -> Any:
    top = [document]
    places = list(_places(top))
    parent, key = places[place % len(places)]
    old = parent[key]
    if how % 8 == 0:
        del parent[key]
    elif how % 8 == 1 and isinstance(old, list):
        parent[key] = old * 2 if how & 8 else old[:1]
    elif how % 8 == 1 and isinstance(old, int):
        parent[key] = old + (1 if how & 8 else -1)
    else:
        parent[key] = VALUES[how % len(VALUES)]
    return top[0]


def _places(parent: Any) -> Iterator[tuple[Any, Any]]:
    """Every field, but only the ends of a list or a vocabulary."""
    keys = list(parent) if isinstance(parent, dict) else list(range(len(parent)))
    is_uniform = isinstance(parent, list) or len(keys) > 60
    for key in keys[:2] + keys[2:][-1:] if is_uniform else keys:
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])


def text_answers(model: Any) -> object:
    if model.model_type == "translator":
        return list(heedful.translate("one two", model=model, beams=1))
    if model.model_type == "generator":
        return [heedful.generate(prompt, model=model, max_tokens=2) for prompt in ("the cat", "")]
    return list(heedful.classify("a fine [MASK] two", model=model, top=2))
