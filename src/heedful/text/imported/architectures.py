"""Which checkpoints can be imported, and as which of our model types. No torch."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from heedful.files.errors import HeedfulError
from heedful.runtime.folder import CONFIG, read_json

_ENCODERS = {"bert": "Bert", "distilbert": "DistilBert", "roberta": "Roberta"}
_HEADS = {"ForMaskedLM": "masked-words", "ForSequenceClassification": "classifier"}
# By model_type and class name. The first of each is assumed where a config names no class.
ARCHITECTURES = {
    "gpt2": {"GPT2LMHeadModel": "generator"},
    "llama": {"LlamaForCausalLM": "generator"},
    **{
        family: {prefix + head: kind for head, kind in (_HEADS | {"Model": "encoder"}).items()}
        for family, prefix in _ENCODERS.items()
    },
}
ARCHITECTURES["bert"]["BertForPreTraining"] = "masked-words"


def is_checkpoint(folder: Path) -> bool:
    if not (folder / CONFIG).is_file():
        return False
    config = read_json(folder / CONFIG)
    theirs = {"architectures", "transformers_version", "vocab_size"}
    return "format_version" not in config and bool(theirs & config.keys())


def type_of_checkpoint(config: Mapping[str, Any], path: str | Path) -> str:
    family = config.get("model_type")
    if not isinstance(family, str) or family not in ARCHITECTURES:
        known = ", ".join(ARCHITECTURES)
        raise HeedfulError(f"the architecture {family!r} is not one of: {known}", path)
    classes, named = ARCHITECTURES[family], config.get("architectures")
    name = str(named[0]) if named and isinstance(named, list) else next(iter(classes))
    if name not in classes:
        raise HeedfulError(f"the architecture {name!r} is not one of: {', '.join(classes)}", path)
    return classes[name]
