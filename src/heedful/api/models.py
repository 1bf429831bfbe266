"""From a folder, or the name of a bundled model, to a loaded model."""

from __future__ import annotations

import copy
import importlib
import json
import logging
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from heedful.files.errors import HeedfulError, needing_torch
from heedful.files.release import digest_of_files
from heedful.pipeline.reading import Content
from heedful.runtime.folder import CONFIG, VOCABULARY, WEIGHTS, loading, read_config, read_json
from heedful.source.reading.languages import PATH_MODELS
from heedful.text.imported.architectures import is_checkpoint, type_of_checkpoint
from heedful.text.imported.hub import download, hub_id

if TYPE_CHECKING:
    from heedful.binary.namer import BinaryNamer
    from heedful.naming.model import NamingModel
    from heedful.papers.nero.model import Nero
    from heedful.papers.paths.namers import PathNamer
    from heedful.runtime.model import StoredModel
    from heedful.source.completing.completer import Completer
    from heedful.source.describing.describer import Describer
    from heedful.source.finding.lexicon import Lexicon
    from heedful.text.model import TextModel

Model: TypeAlias = "StoredModel | BinaryNamer"
ModelLike: TypeAlias = "str | os.PathLike[str] | Model"

BUNDLED = Path(__file__).parent.parent / "pretrained"
SOURCE_NAMER, BINARY_NAMER, DESCRIBER = "source-namer", "binary-namer", "source-describer"
COMPLETER, COMPLETER_TYPES = "source-completer", ("completer", "slm", "token-completer")
# A folder's model_type, and the class that loads it. Only the one in use is imported.
MODEL_TYPES = {
    "namer": "heedful.naming.namer:Namer",
    "binary-namer": "heedful.binary.namer:BinaryNamer",
    "nero": "heedful.papers.nero.model:Nero",
    "code2vec": "heedful.papers.paths.namers:Code2Vec",
    "code2seq": "heedful.papers.paths.namers:Code2Seq",
    "diffuser": "heedful.papers.paths.diffuser:DiffuserNamer",
    "describer": "heedful.source.describing.describer:Describer",
    **dict.fromkeys(COMPLETER_TYPES, "heedful.source.completing.completer:Completer"),
    "translator": "heedful.text.translator:Translator",
    "generator": "heedful.text.generator:Generator",
    "classifier": "heedful.text.classifier:Classifier",
    "lstm": "heedful.text.classifier:LstmClassifier",
    "masked-words": "heedful.text.classifier:MaskedWords",
    "encoder": "heedful.text.model:BareEncoder",
    "graph": "heedful.graph.model:GraphModel",
}
CLASSIFIER_TYPES = ("classifier", "lstm", "masked-words")
TEXT_TYPES = ("translator", "generator", *CLASSIFIER_TYPES, "encoder")
BINARY_TYPES = ("binary-namer", "nero")
NAMER_TYPES = ("namer", *PATH_MODELS, *BINARY_TYPES)


@needing_torch()
def load_model(
    model: ModelLike = SOURCE_NAMER, *, device: str = "auto", precision: str = "float32"
) -> Model:
    """Load a model folder, a bundled model or a Hugging Face id, for use in several calls."""
    if precision not in ("float32", "int8"):
        raise HeedfulError(f"the precision is float32 or int8, not {precision!r}")
    model = located(model)
    if isinstance(model, str | os.PathLike):
        module, attribute = MODEL_TYPES[type_of(model)].split(":")
        loader = getattr(importlib.import_module(module), attribute)
        loaded: Model = loader.from_pretrained(_folder_of(model))
    else:
        loaded = model

    is_int8 = getattr(loaded, "is_int8", False)
    if (is_int8 or precision == "int8") and device == "cuda":
        raise HeedfulError("int8 runs on the CPU only")
    if precision == "int8" and not is_int8:
        return _in_int8(copy.deepcopy(loaded) if loaded is model else loaded)
    if not is_int8:
        loaded.move_to(device)
    return loaded


def _in_int8(model: Model) -> TextModel:
    text_model = cast("TextModel", of_type(model, *TEXT_TYPES))
    text_model.network.cpu()
    text_model.use_int8()
    if not text_model.is_int8:
        logging.getLogger("heedful").warning("warning: int8 would not speed up so small a model")
    return text_model


def located(model: ModelLike) -> ModelLike:
    """A Hugging Face id becomes its folder in the cache. Jobs on code never ask for this."""
    if isinstance(model, str | os.PathLike) and (repository := hub_id(model)):
        return download(repository)
    return model


def load_describer(model: ModelLike | None, device: str) -> Describer:
    return cast("Describer", load_model(of_type(model or DESCRIBER, "describer"), device=device))


def load_completer(model: ModelLike | None, device: str) -> Completer:
    model = of_type(model or COMPLETER, *COMPLETER_TYPES)
    return cast("Completer", load_model(model, device=device))


def load_lexicon(model: ModelLike | None) -> Lexicon:
    from heedful.source.finding.lexicon import Lexicon

    if not isinstance(model := of_type(model or DESCRIBER, "describer"), str | os.PathLike):
        return cast("Describer", model).lexicon()
    with loading(_folder_of(model), framework="numpy") as (_, weights, texts):
        return Lexicon(json.loads(texts[VOCABULARY]), weights)


def portable(model: ModelLike | None) -> ModelLike | None:
    """In a form that can be sent to a machine which does not have its folder."""
    if isinstance(model, str | os.PathLike) and _folder_of(model).parent != BUNDLED:
        return load_model(model, device="cpu")
    return model


def digest_of_model(model: str | os.PathLike[str]) -> str:
    try:
        return digest_of_files(_folder_of(model) / name for name in (CONFIG, VOCABULARY, WEIGHTS))
    except OSError:
        load_model(model, device="cpu")  # it says better what is wrong
        raise


def of_type(model: ModelLike, *kinds: str) -> ModelLike:
    if (kind := type_of(model)) not in kinds:
        path = model if isinstance(model, str | os.PathLike) else None
        raise HeedfulError(f"this job needs a model of type {' or '.join(kinds)}, not {kind}", path)
    return model


def type_of(model: ModelLike) -> str:
    """Its key in MODEL_TYPES, found without importing torch."""
    if not isinstance(model, str | os.PathLike):
        return model.model_type
    folder = _folder_of(model)
    if is_checkpoint(folder):
        return type_of_checkpoint(read_json(folder / CONFIG), folder)
    kind = read_config(folder).get("model_type")
    if not isinstance(kind, str) or kind not in MODEL_TYPES:
        known = ", ".join(MODEL_TYPES)
        raise HeedfulError(f"model type {kind!r} is not one of: {known}", folder / CONFIG)
    return kind


class Models:
    """The one model that was asked for, or else the bundled one for each kind of input."""

    def __init__(self, model: ModelLike | None, device: str) -> None:
        self._model, self._device = model, device
        self.type = None if model is None else type_of(of_type(model, *NAMER_TYPES))

    def warm_up(self) -> None:
        """Do the slow part of loading now, while the workers read."""
        if self._model is not None:
            self._model = load_model(self._model, device=self._device)

    def accepted(self, content: Content | HeedfulError) -> Content | HeedfulError:
        """The content, or the reason why the model cannot name it."""
        if self.type is None or isinstance(content, HeedfulError):
            return content
        if (is_source := isinstance(content, list)) == (self.type in BINARY_TYPES):
            return HeedfulError(f"this model names {'executables' if is_source else 'source code'}")
        if is_source and self.dialect:
            return HeedfulError(
                f"this model learned from {self.dialect} files, and reads only those"
            )
        return content

    @cached_property
    def dialect(self) -> str | None:
        """The ending of the extracted files that it reads, if it does."""
        return cast("PathNamer", self.source).dialect if self.type in PATH_MODELS else None

    @cached_property
    def source(self) -> NamingModel[Any]:
        model = load_model(self._model or SOURCE_NAMER, device=self._device)
        return cast("NamingModel[Any]", model)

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
