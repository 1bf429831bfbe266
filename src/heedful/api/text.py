"""`translate`, `generate` and `classify`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from heedful.api.limits import check_top
from heedful.api.models import ModelLike, load_model, located, of_type
from heedful.api.registry import types_for
from heedful.files.errors import HeedfulError
from heedful.probe.maps import attention_maps
from heedful.records import Error, Label, Text
from heedful.text import answers
from heedful.text.corpus import Line, read_lines, read_texts
from heedful.text.decoding import Decoding

Texts: TypeAlias = str | Iterable[str] | os.PathLike[str]

MAX_NEW_TOKENS = 1_000_000


def translate(
    texts: Texts,
    *,
    model: ModelLike,
    beams: int | None = None,
    length_penalty: float = 1.0,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    seed: int = 0,
    encoding: str | None = None,
    attention: bool = False,
    precision: str = "float32",
    device: str = "auto",
) -> Iterator[Text]:
    """One `Text` for a string, for each of several, or for each line of a `Path`."""
    decoding = Decoding(beams, length_penalty, temperature, top_k, top_p, seed)
    translator = _load(model, device, precision, "translator")
    lines = (
        read_lines(os.fspath(texts), encoding)
        if isinstance(texts, os.PathLike)
        else _numbered(texts)
    )
    yield from answers.translations(translator, lines, decoding, _capture(attention))


def generate(
    prompt: str,
    *,
    model: ModelLike,
    max_tokens: int = 50,
    raw: bool = False,
    beams: int | None = None,
    length_penalty: float = 1.0,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    seed: int = 0,
    attention: bool = False,
    precision: str = "float32",
    device: str = "auto",
    on_text: Callable[[str], object] | None = None,
) -> Text:
    """The continuation of `prompt`, or a chat model's answer to it unless `raw`.

    `on_text` gets each piece of it as soon as it is chosen.
    """
    if not 0 <= max_tokens <= MAX_NEW_TOKENS:
        raise HeedfulError(f"max-tokens is from 0 to {MAX_NEW_TOKENS:,}, not {max_tokens}")
    decoding = Decoding(beams, length_penalty, temperature, top_k, top_p, seed)
    generator, capture = _load(model, device, precision, "generator"), _capture(attention)
    return answers.continuation(generator, prompt, raw, max_tokens, decoding, capture, on_text)


def classify(
    texts: Texts,
    *,
    model: ModelLike,
    top: int = 1,
    column: str | None = None,
    encoding: str | None = None,
    attention: bool = False,
    precision: str = "float32",
    device: str = "auto",
) -> Iterator[Label | Error]:
    """One `Label` for a string, for each of several, or for each line or row of a `Path`.

    A `masked-words` model gives the word for each text's `[MASK]`. A text that gets an `Error`
    also gets an empty `Label`, so that the results stay in step with the input.
    """
    check_top(top)
    loaded = _load(model, device, precision, *types_for("classify"))
    rows = (
        read_texts(os.fspath(texts), column, encoding)
        if isinstance(texts, os.PathLike)
        else _numbered(texts)
    )
    yield from answers.labels(loaded, rows, top, _capture(attention))


def _load(model: ModelLike, device: str, precision: str, *kinds: str) -> Any:
    return load_model(of_type(located(model), *kinds), device=device, precision=precision)


def _capture(attention: bool) -> answers.Capture:
    return attention_maps if attention else None


def _numbered(texts: str | Iterable[str]) -> Iterator[Line]:
    several = [texts] if isinstance(texts, str) else texts
    return (Line("text", number, text) for number, text in enumerate(several, 1))
