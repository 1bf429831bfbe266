"""From a Hugging Face id to a folder in the hub's cache. No torch."""

from __future__ import annotations

import logging
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import cast

from heedful.files.errors import HeedfulError, import_extra
from heedful.runtime.folder import CONFIG, WEIGHTS, read_json
from heedful.text.imported.architectures import type_of_checkpoint

INDEX = "model.safetensors.index.json"
_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
# Other names without an owner are taken for mistyped folders, and never leave the machine.
_OWNERS = {
    **dict.fromkeys(("gpt2", "gpt2-medium", "gpt2-large", "gpt2-xl"), "openai-community"),
    **dict.fromkeys(("distilgpt2", "distilbert-base-uncased", "distilroberta-base"), "distilbert"),
    **dict.fromkeys(("bert-base-uncased", "bert-base-cased"), "google-bert"),
    "roberta-base": "FacebookAI",
}
_BESIDE = ["tokenizer_config.json", "generation_config.json", "chat_template.jinja"]
_BESIDE += ["special_tokens_map.json", "added_tokens.json"]
_OLDER_TOKENIZERS = ["vocab.txt", "vocab.json", "merges.txt"]


def hub_id(name: str | os.PathLike[str]) -> str | None:
    """None if it is, or was surely meant as, a path."""
    if not isinstance(name, str) or os.path.lexists(name):
        return None
    if name in _OWNERS:
        return f"{_OWNERS[name]}/{name}"
    return name if _ID.fullmatch(name) else None


def download(repository: str) -> Path:
    """The hub is asked only for files that its cache neither has nor knows to be absent."""
    hub = import_extra("huggingface_hub", "hub", f"{repository}: there is no such folder; a hub id")
    folder: Path | None = None

    def fetch(name: str, needed: bool = False) -> Path | None:
        revision = folder and folder.name  # every file is of one commit
        found = hub.try_to_load_from_cache(repository, name, revision=revision)
        try:
            found = found or hub.hf_hub_download(repository, name, revision=revision)
        except Exception as error:  # its errors share no base class across versions
            cause = error.__cause__ or error
            if folder is None or 404 not in map(_status_of, (error, cause)):
                raise missing(f"{name} ({' '.join(str(cause).split()):.160})") from error
            with suppress(OSError):  # the client notes it so too, but not from every mirror
                absent = folder.parents[1] / ".no_exist" / folder.name
                absent.mkdir(parents=True, exist_ok=True)
                (absent / name).touch()
        if needed and not isinstance(found, str):
            raise missing(name)
        return Path(found) if isinstance(found, str) else None

    def missing(what: str) -> HeedfulError:
        return HeedfulError(f"there is no such folder, and the hub gave no {what}", repository)

    folder = cast("Path", fetch(CONFIG, needed=True)).parent
    type_of_checkpoint(read_json(folder / CONFIG), repository)  # before gigabytes are fetched
    try:
        for name in _BESIDE if fetch("tokenizer.json") else _BESIDE + _OLDER_TOKENIZERS:
            fetch(name)
    except HeedfulError as error:
        if not _is_whole(folder):
            raise
        # The weights come last, so this was cached by other means, and may be all that there is.
        message = "warning: %a: the cached copy is used, and may lack a file: %s"
        logging.getLogger("heedful").warning(
            message, repository, error.message.partition(", and ")[2]
        )
    if not _is_whole(folder) and not fetch(WEIGHTS):
        if (index := fetch(INDEX)) is None:
            raise missing(f"{WEIGHTS}; pickled weights are never loaded")
        for shard in shards_in(index):
            fetch(shard, needed=True)
    return folder


def _status_of(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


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
