"""From a folder, or the name of a bundled model, to a loaded model."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from heedful.files.errors import HeedfulError
from heedful.training.folder import CONFIG, read_config

if TYPE_CHECKING:
    from heedful.naming.namer import Namer

ModelLike: TypeAlias = "str | os.PathLike[str] | Namer"

BUNDLED = Path(__file__).parent.parent / "pretrained"
SOURCE_NAMER = "source-namer"
# A folder's model_type, and the class that loads it. Only the one in use is imported.
MODEL_TYPES = {"namer": "heedful.naming.namer:Namer"}


def load_model(model: ModelLike = SOURCE_NAMER, *, device: str = "auto") -> Namer:
    """Load a model folder, or a bundled model by its name, for use in several calls."""
    if isinstance(model, str | os.PathLike):
        folder = _folder_of(model)
        kind = read_config(folder).get("model_type")
        if not isinstance(kind, str) or kind not in MODEL_TYPES:
            known = ", ".join(MODEL_TYPES)
            raise HeedfulError(f"model type {kind!r} is not one of: {known}", folder / CONFIG)
        module, attribute = MODEL_TYPES[kind].split(":")
        namer: Namer = getattr(importlib.import_module(module), attribute).from_pretrained(folder)
    else:
        namer = model

    from heedful.training.devices import choose_device

    namer.network.to(choose_device(device))
    return namer


def _folder_of(model: str | os.PathLike[str]) -> Path:
    bundled = sorted(config.parent.name for config in BUNDLED.glob(f"*/{CONFIG}"))
    if model in bundled:
        return BUNDLED / model
    if not Path(model).is_dir():
        message = f"neither a model folder nor a bundled model ({', '.join(bundled)})"
        raise HeedfulError(message, model)
    return Path(model)
