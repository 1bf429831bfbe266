"""From a folder, or the name of a bundled model, to a loaded model."""

from __future__ import annotations

import copy
import json
import logging
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from heedful.api.registry import MODEL_TYPES, types_for, types_reading
from heedful.files.errors import HeedfulError, needing_torch
from heedful.files.release import digest_of_files, release_digest
from heedful.pipeline.namers import Namers
from heedful.runtime.choices import ModelType, Reads, imported
from heedful.runtime.folder import CONFIG, VOCABULARY, WEIGHTS, loading, read_config, read_json
from heedful.text.imported.architectures import is_checkpoint, type_of_checkpoint
from heedful.text.imported.hub import download, hub_id

if TYPE_CHECKING:
    from heedful.binary.namer import BinaryNamer
    from heedful.runtime.model import StoredModel
    from heedful.source.completing.completer import Completer
    from heedful.source.describing.describer import Describer
    from heedful.source.finding.lexicon import Lexicon
    from heedful.text.model import TextModel

Model: TypeAlias = "StoredModel | BinaryNamer"
ModelLike: TypeAlias = "str | os.PathLike[str] | Model"

BUNDLED = Path(__file__).parent.parent / "pretrained"
SOURCE_NAMER, BINARY_NAMER = "source-namer", "binary-namer"
DESCRIBER, COMPLETER = "source-describer", "source-completer"


@needing_torch()
def load_model(
    model: ModelLike = SOURCE_NAMER, *, device: str = "auto", precision: str = "float32"
) -> Model:
    """Load a model folder, a bundled model or a Hugging Face id, for use in several calls."""
    if precision not in ("float32", "int8"):
        raise HeedfulError(f"the precision is float32 or int8, not {precision!r}")
    model = located(model)
    if isinstance(model, str | os.PathLike):
        loaded: Model = imported(type_of(model).model).from_pretrained(_folder_of(model))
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
    text_model = cast("TextModel", of_type(model, *types_reading(Reads.TEXT)))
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


def namers_for(model: ModelLike | None, device: str) -> Namers:
    kind = None if model is None else type_of(of_type(model, *types_for("name")))
    load = partial(load_model, device=device)
    for_source, for_programs = (partial(load, model or one) for one in (SOURCE_NAMER, BINARY_NAMER))
    return Namers(kind, for_source, for_programs, groups_of(model))


def groups_of(model: ModelLike | None) -> tuple[str, ...]:
    """The groups of features that it reads of source code. Found without loading it."""
    from heedful.source.reading.groups import known

    if type_of(model := model or SOURCE_NAMER).reads is Reads.PROGRAMS:
        return ()
    if not isinstance(model, str | os.PathLike):
        return known(getattr(model, "groups", ()), None)
    folder = _folder_of(model)
    return known(read_config(folder).get("groups", ()), folder / CONFIG)


def load_describer(model: ModelLike | None, device: str) -> Describer:
    model = of_type(model or DESCRIBER, *types_for("describe"))
    return cast("Describer", load_model(model, device=device))


def load_completer(model: ModelLike | None, device: str) -> Completer:
    model = of_type(model or COMPLETER, *types_for("complete"))
    return cast("Completer", load_model(model, device=device))


def load_lexicon(model: ModelLike | None) -> Lexicon:
    from heedful.source.finding.lexicon import Lexicon

    model = of_type(model or DESCRIBER, *types_for("describe"))
    if not isinstance(model, str | os.PathLike):
        return cast("Describer", model).lexicon()
    with loading(_folder_of(model), framework="numpy") as (_, weights, texts):
        return Lexicon(json.loads(texts[VOCABULARY]), weights)


def portable(model: ModelLike | None) -> ModelLike | None:
    """In a form that can be sent to a machine which does not have its folder."""
    if isinstance(model, str | os.PathLike) and _folder_of(model).parent != BUNDLED:
        return load_model(model, device="cpu")
    return model


def versions_of(model: ModelLike | None, device: str) -> list[object]:
    """What cached results depend on. Nothing for a model that is an object, which may change."""
    if model is not None and not isinstance(model, str | os.PathLike):
        return []
    return [release_digest(), model and digest_of_model(model), device]


def digest_of_model(model: str | os.PathLike[str]) -> str:
    try:
        return digest_of_files(_folder_of(model) / name for name in (CONFIG, VOCABULARY, WEIGHTS))
    except OSError:
        load_model(model, device="cpu")  # it says better what is wrong
        raise


def of_type(model: ModelLike, *kinds: str) -> ModelLike:
    if (kind := type_of(model).name) not in kinds:
        path = model if isinstance(model, str | os.PathLike) else None
        raise HeedfulError(f"this job needs a model of type {' or '.join(kinds)}, not {kind}", path)
    return model


def type_of(model: ModelLike) -> ModelType:
    """Found without loading it."""
    if not isinstance(model, str | os.PathLike):
        return MODEL_TYPES[model.model_type]
    folder = _folder_of(model)
    if is_checkpoint(folder):
        return MODEL_TYPES[type_of_checkpoint(read_json(folder / CONFIG), folder)]
    kind = read_config(folder).get("model_type")
    if not isinstance(kind, str) or kind not in MODEL_TYPES:
        known = ", ".join(MODEL_TYPES)
        raise HeedfulError(f"model type {kind!r} is not one of: {known}", folder / CONFIG)
    return MODEL_TYPES[kind]


def _folder_of(model: str | os.PathLike[str]) -> Path:
    bundled = sorted(config.parent.name for config in BUNDLED.glob(f"*/{CONFIG}"))
    if model in bundled:
        return BUNDLED / model
    if not Path(model).is_dir():
        message = f"neither a model folder nor a bundled model ({', '.join(bundled)})"
        raise HeedfulError(message, model)
    return Path(model)
