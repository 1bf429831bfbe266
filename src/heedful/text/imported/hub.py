"""From a Hugging Face id to a folder in the hub's cache. No torch."""

from __future__ import annotations

import os
import re
from pathlib import Path

from heedful.files.errors import HeedfulError, import_extra
from heedful.text.imported.architectures import type_of_checkpoint
from heedful.training.folder import CONFIG, WEIGHTS, read_json

INDEX = "model.safetensors.index.json"
_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
# Other names without an owner are taken for mistyped folders, and never leave the machine.
_OWNERS = {
    **dict.fromkeys(("gpt2", "gpt2-medium", "gpt2-large", "gpt2-xl"), "openai-community"),
    **dict.fromkeys(("distilgpt2", "distilbert-base-uncased", "distilroberta-base"), "distilbert"),
    **dict.fromkeys(("bert-base-uncased", "bert-base-cased"), "google-bert"),
    "roberta-base": "FacebookAI",
}
_BESIDE = ("tokenizer_config.json", "generation_config.json")
_OLDER_TOKENIZERS = ("vocab.txt", "vocab.json", "merges.txt")


def hub_id(name: str | os.PathLike[str]) -> str | None:
    """None if it is, or was surely meant as, a path."""
    if not isinstance(name, str) or os.path.lexists(name):
        return None
    if name in _OWNERS:
        return f"{_OWNERS[name]}/{name}"
    return name if _ID.fullmatch(name) else None


def download(repository: str) -> Path:
    """A model that is whole in the cache is used without asking the hub."""
    hub = import_extra("huggingface_hub", "hub", f"{repository}: there is no such folder; a hub id")
    cached = hub.try_to_load_from_cache(repository, CONFIG)
    if isinstance(cached, str) and _is_whole(Path(cached).parent):
        return Path(cached).parent
    causes: list[str] = []

    def fetch(name: str) -> Path | None:
        try:
            return Path(hub.hf_hub_download(repository, name))
        except Exception as error:  # its errors share no base class across versions
            causes.append(str(error.__cause__ or error).strip().split("\n")[0][:160])
            return None

    def missing(name: str) -> HeedfulError:
        message = f"there is no such folder, and the hub gave no {name} ({causes[-1]})"
        return HeedfulError(message, repository)

    if (config := fetch(CONFIG)) is None:
        raise missing(CONFIG)
    type_of_checkpoint(read_json(config), repository)  # before gigabytes are fetched in vain
    for name in _BESIDE if fetch("tokenizer.json") else _BESIDE + _OLDER_TOKENIZERS:
        fetch(name)
    if not fetch(WEIGHTS):
        if (index := fetch(INDEX)) is None:
            raise missing(f"{WEIGHTS}; pickled weights are never loaded")
        for shard in shards_in(index):
            if not fetch(shard):
                raise missing(shard)
    return config.parent


def _is_whole(folder: Path) -> bool:
    names = {path.name for path in folder.iterdir()}
    weights = shards_in(folder / INDEX) if INDEX in names and WEIGHTS not in names else [WEIGHTS]
    has_tokenizer = names & {"tokenizer.json", "vocab.txt", "merges.txt"}
    return bool(has_tokenizer) and names >= set(weights)


def shards_in(index: Path) -> list[str]:
    places = read_json(index).get("weight_map")
    names = sorted(set(map(str, places.values()))) if isinstance(places, dict) else []
    if not names or any(Path(name).name != name for name in names):
        raise HeedfulError("its weight_map must name files in the same folder", index)
    return names
