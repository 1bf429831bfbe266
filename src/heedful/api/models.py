"""From a folder, or the name of a bundled model, to a loaded model."""

from __future__ import annotations

import importlib
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from heedful.files.errors import HeedfulError
from heedful.training.folder import CONFIG, read_config

if TYPE_CHECKING:
    from heedful.binary.namer import BinaryNamer
    from heedful.binary.nero import Nero
    from heedful.naming.namer import Namer

Model: TypeAlias = "Namer | BinaryNamer | Nero"
ModelLike: TypeAlias = "str | os.PathLike[str] | Model"

BUNDLED = Path(__file__).parent.parent / "pretrained"
SOURCE_NAMER, BINARY_NAMER = "source-namer", "binary-namer"
# A folder's model_type, and the class that loads it. Only the one in use is imported.
MODEL_TYPES = {
    "namer": "heedful.naming.namer:Namer",
    "binary-namer": "heedful.binary.namer:BinaryNamer",
    "nero": "heedful.binary.nero:Nero",
}


def load_model(model: ModelLike = SOURCE_NAMER, *, device: str = "auto") -> Model:
    """Load a model folder, or a bundled model by its name, for use in several calls."""
    if isinstance(model, str | os.PathLike):
        module, attribute = MODEL_TYPES[type_of(model)].split(":")
        loader = getattr(importlib.import_module(module), attribute)
        loaded: Model = loader.from_pretrained(_folder_of(model))
    else:
        loaded = model

    from heedful.training.devices import choose_device

    loaded.network.to(choose_device(device))
    return loaded


def type_of(model: ModelLike) -> str:
    """Its key in MODEL_TYPES, found without importing torch."""
    if not isinstance(model, str | os.PathLike):
        return model.model_type
    folder = _folder_of(model)
    kind = read_config(folder).get("model_type")
    if not isinstance(kind, str) or kind not in MODEL_TYPES:
        known = ", ".join(MODEL_TYPES)
        raise HeedfulError(f"model type {kind!r} is not one of: {known}", folder / CONFIG)
    return kind


class Models:
    """The one model that was asked for, or else the bundled one for each kind of input."""

    def __init__(self, model: ModelLike | None, device: str) -> None:
        self._model, self._device = model, device
        self.type = None if model is None else type_of(model)

    def warm_up(self) -> None:
        """Do the slow part of loading now, while the workers read."""
        from heedful.training.devices import choose_device

        choose_device(self._device)
        if self._model is not None:
            self._model = load_model(self._model, device=self._device)

    def mismatch(self, is_program: bool) -> HeedfulError | None:
        if self.type is None or is_program == (self.type != "namer"):
            return None
        return HeedfulError(f"this model names {'source code' if is_program else 'executables'}")

    @cached_property
    def source(self) -> Namer:
        return cast("Namer", load_model(self._model or SOURCE_NAMER, device=self._device))

    @cached_property
    def binary(self) -> BinaryNamer | Nero:
        return cast(
            "BinaryNamer | Nero", load_model(self._model or BINARY_NAMER, device=self._device)
        )


def _folder_of(model: str | os.PathLike[str]) -> Path:
    bundled = sorted(config.parent.name for config in BUNDLED.glob(f"*/{CONFIG}"))
    if model in bundled:
        return BUNDLED / model
    if not Path(model).is_dir():
        message = f"neither a model folder nor a bundled model ({', '.join(bundled)})"
        raise HeedfulError(message, model)
    return Path(model)
