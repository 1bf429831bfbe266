"""Model folders: config.json, model.safetensors, a vocabulary and a README. No pickle."""

from __future__ import annotations

import importlib
import json
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from heedful.files.atomic import finish_writing, read_together, write_files
from heedful.files.decoding import MEGABYTE, decode, read_bytes
from heedful.files.errors import HeedfulError, cause_of

FORMAT_VERSION = 2
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
VOCABULARY = "vocabulary.json"
# Training adds its log and, until it has finished, a checkpoint.
LOG, CHECKPOINT = "log.jsonl", "checkpoint.safetensors"


class Stored(NamedTuple):
    """A model folder's content."""

    config: dict[str, Any]
    weights: dict[str, Any]  # arrays, or tensors if it was loaded for torch
    texts: dict[str, str]  # by file name


def save(folder: Path, stored: Stored) -> None:
    finish_writing(folder)
    if any((folder / name).exists() for name in (CONFIG, WEIGHTS, *stored.texts)):
        read_config(folder)  # only a model is replaced, and never a project's own files
    config = {"format_version": FORMAT_VERSION, **stored.config}
    weights = {name: np.array(value, order="C") for name, value in stored.weights.items()}
    files = {
        CONFIG: (json.dumps(config, indent=2) + "\n").encode(),
        WEIGHTS: safetensors.numpy.save(weights),
        **{name: text.encode() for name, text in stored.texts.items()},
    }
    write_files(folder, files)


@contextmanager
def loading(folder: Path, framework: str = "torch") -> Iterator[Stored]:
    """A folder's content. If the block cannot build a model from it, the error says so."""
    stored = read_together(folder, (CONFIG, WEIGHTS, VOCABULARY), lambda: _read(folder, framework))
    with as_a_model(folder), ExitStack() as stack:
        if framework == "torch":
            from heedful.runtime.size_guard import SizeGuard

            stack.enter_context(SizeGuard(stored.weights.values()))
        try:
            yield stored
        except json.JSONDecodeError as error:
            raise HeedfulError(f"not valid JSON ({error})", folder / VOCABULARY) from error


def _read(folder: Path, framework: str) -> Stored:
    config, weights = read_config(folder), read_weights(folder, framework)
    names = (VOCABULARY, CARD) if (folder / CARD).exists() else (VOCABULARY,)
    return Stored(config, weights, {name: read_text(folder / name) for name in names})


@contextmanager
def as_a_model(folder: Path) -> Iterator[None]:
    """Whatever goes wrong inside is blamed on this folder."""
    try:
        yield
    except HeedfulError as error:
        raise HeedfulError(error.message, error.path or folder) from error
    except (
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        ArithmeticError,
        AttributeError,
        OSError,
    ) as error:
        cause = " ".join(cause_of(error).split())[:200]
        raise HeedfulError(f"its files do not make up a model ({cause})", folder) from error


def read_config(folder: Path) -> dict[str, Any]:
    finish_writing(folder)
    path = folder / CONFIG
    if not path.exists():
        raise HeedfulError(f"not a model folder: it has no {CONFIG}", folder)
    if type((config := read_json(path)).get("format_version")) is not int:
        raise HeedfulError("not a heedful model: there is no format_version", path)
    check_version(config["format_version"], FORMAT_VERSION, path)
    return config


def read_json(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise HeedfulError(f"not valid JSON ({error})", path) from error
    if not isinstance(fields, dict):
        raise HeedfulError("not a JSON object", path)
    return fields


def read_weights(folder: Path, framework: str = "torch", file: str = WEIGHTS) -> dict[str, Any]:
    path = folder / file
    if not path.is_file():
        raise HeedfulError(f"there is no {file}, and pickled weights are never loaded", folder)
    try:
        weights = importlib.import_module(f"safetensors.{framework}").load_file(path)
    # The last two are for a type that the framework lacks, such as bfloat16 in NumPy.
    except (OSError, safetensors.SafetensorError, TypeError, AttributeError) as error:
        raise HeedfulError(f"not a readable safetensors file ({error})", path) from error
    for name, weight in weights.items():
        if weight.itemsize > 1 and 0 not in weight.shape and math.isnan(weight.max()):
            raise HeedfulError(f"the weight {name} holds NaN, so it can give no answers", path)
    return weights


def read_text(path: Path) -> str:
    try:
        encoding = json.detect_encoding(content := read_bytes(path, 256 * MEGABYTE))
        if path.name == CARD:  # however someone saves it, the model must still open
            return content.decode(encoding, "replace")
        return decode(content, encoding)
    except (OSError, HeedfulError) as error:
        raise HeedfulError(cause_of(error), path) from error


def check_version(found: int, known: int, path: Path) -> None:
    if found > known:
        message = f"format version {found} is newer than this heedful reads ({known}); upgrade it"
        raise HeedfulError(message, path)
