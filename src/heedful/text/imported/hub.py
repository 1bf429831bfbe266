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
    """What is already in the cache is used without asking the hub."""
    hub = import_extra("huggingface_hub", "hub", f"{repository}: there is no such folder; a hub id")

    def fetch(name: str) -> Path | None:
        if (cached := hub.try_to_load_from_cache(repository, name)) is not None:
            return Path(cached) if isinstance(cached, str) else None  # or known to be absent
        try:
            return Path(hub.hf_hub_download(repository, name))
        except Exception as error:  # its errors share no base class across versions
            is_unreached = isinstance(error, hub.errors.LocalEntryNotFoundError)
            if isinstance(error, hub.errors.EntryNotFoundError) and not is_unreached:
                return None
            cause = "it cannot be reached" if is_unreached else str(error).split("\n")[0][:120]
            message = f"there is no such folder, and the hub did not give {name} ({cause})"
            raise HeedfulError(message, repository) from error

    if (config := fetch(CONFIG)) is None:
        raise HeedfulError(f"neither a folder nor a model on the hub with a {CONFIG}", repository)
    type_of_checkpoint(read_json(config), repository)  # before gigabytes are fetched in vain
    for name in _BESIDE if fetch("tokenizer.json") else _BESIDE + _OLDER_TOKENIZERS:
        fetch(name)
    if not fetch(WEIGHTS):
        if (index := fetch(INDEX)) is None:
            raise HeedfulError(
                f"has no {WEIGHTS}, and pickled weights are never loaded", repository
            )
        for shard in shards_in(index):
            fetch(shard)
    return config.parent


def shards_in(index: Path) -> list[str]:
    places = read_json(index).get("weight_map")
    names = sorted(set(map(str, places.values()))) if isinstance(places, dict) else []
    if not names or any(Path(name).name != name for name in names):
        raise HeedfulError("its weight_map must name files in the same folder", index)
    return names
