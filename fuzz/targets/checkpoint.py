"""Hugging Face checkpoints, tiny and random: imported, and then asked one small question."""

from __future__ import annotations

import json
import tempfile
from functools import cache
from pathlib import Path

import heedful
import heedful.text.classifier  # these would be imported too late to instrument
import heedful.text.generator
import heedful.text.imported.loading
from fuzz.folders import NO_EDITS, answers_of_damaged, text_answers
from tests.text.test_imported import CHECKPOINTS, tiny


@cache
def checkpoints() -> list[dict[str, bytes]]:
    found = []
    for number, (name, fields) in enumerate(CHECKPOINTS):
        with tempfile.TemporaryDirectory() as folder:
            tiny(Path(folder), name, fields, max_shard_size="80KB" if number % 3 else "1GB")
            files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
        tokenizer = json.loads(files["tokenizer.json"])
        added = {token.pop("id"): token for token in tokenizer["added_tokens"]}
        settings = {"add_prefix_space": False, "do_lower_case": True}
        if number == 1:  # the older files, in place of tokenizer.json
            del files["tokenizer.json"]
            vocabulary, merges = (tokenizer["model"][part] for part in ("vocab", "merges"))
            files["vocab.json"] = json.dumps(vocabulary).encode()
            files["merges.txt"] = "\n".join(map(" ".join, merges)).encode()
        else:
            settings["added_tokens_decoder"] = added
        found.append(files | {"tokenizer_config.json": json.dumps(settings).encode()})
    return found


def seeds() -> list[bytes]:
    return [bytes([number]) + NO_EDITS for number in range(len(checkpoints()))]


def read(data: bytes) -> object:
    """The first byte chooses the checkpoint."""
    files = checkpoints()[sum(data[:1]) % len(checkpoints())]
    return answers_of_damaged(files, data[1:], lambda at: text_answers(heedful.load_model(at)))
