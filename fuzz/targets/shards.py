"""A prepared corpus: its rows as far as a model's tensors, and the bytes around them."""

from __future__ import annotations

import json
import shutil
import tempfile
from pathlib import Path

import torch

import heedful
from heedful.source.preparing.corpus import Prepared
from heedful.training import shards

STORED = Path(__file__).parents[2] / "tests/formats/1"
KINDS = ("namer", "diffuser")
MODELS = [heedful.load_model(STORED / kind, device="cpu") for kind in KINDS]
SHARD = shards.shard_path(Path(), 0)
ROW, PATCH, MANIFEST = range(3)


def seeds() -> list[bytes]:
    found = []
    for number, kind in enumerate(KINDS):
        folder = STORED / f"prepared-{kind}"
        _, rows = next(shards.Corpus(folder).files_in([0]))
        parts = (json.dumps(rows[0]).encode(), b"\0\0", (folder / shards.MANIFEST).read_bytes())
        found += [bytes([number, part]) + content for part, content in enumerate(parts)]
    return found


def read(data: bytes) -> object:
    """Two bytes choose the kind and the part. A patch is an offset in the shard, then bytes."""
    number, part, content = sum(data[:1]) % 2, sum(data[1:2]) % 3, data[2:]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(STORED / f"prepared-{KINDS[number]}", f"{name}/corpus"))
        if part == ROW:
            shard = shards.NewShard()
            shard.add_file([(bytes(8), content.decode(errors="replace"))])
            shard.write(folder / SHARD, shards.Notes())
        elif part == PATCH:
            with (folder / SHARD).open("r+b") as file:
                file.seek(int.from_bytes(content[:2], "little"))
                file.write(content[2:])
        else:
            (folder / shards.MANIFEST).write_bytes(content)
        shards.read_notes(folder / SHARD)
        corpus = Prepared(folder, 0)
        functions = [one.seen for file in corpus.sample() for one in file]
    if functions and corpus.manifest.model_type == KINDS[number]:
        with torch.no_grad():
            MODELS[number].read(functions[:1])
    return functions
