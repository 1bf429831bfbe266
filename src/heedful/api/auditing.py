"""`audit`: what each head of a model is able to attend to, on one input."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from heedful.api.models import TEXT_TYPES, ModelLike, load_model, located, type_of
from heedful.files.errors import HeedfulError
from heedful.pipeline.sources import Sources
from heedful.probe import subjects as subjects
from heedful.probe.audit import audit_call
from heedful.probe.capture import first_calls
from heedful.records import Head
from heedful.report.audits import SPACES

AUDITED_TOKENS, MAX_AUDITED_TOKENS = 128, 2048
_NO_HEADS = ("code2vec", "code2seq", "nero", "lstm", "slm")


def audit(
    data: Any,
    *,
    model: ModelLike,
    space: str = "keys",
    at: str | int | None = None,
    max_tokens: int = AUDITED_TOKENS,
    stdin_filename: str | None = None,
    encoding: str | None = None,
    device: str = "auto",
) -> Iterator[Head]:
    """A `Head` for every layer and head, as seen from the last position.

    For a text model, `data` is a string or a `Path`. For others it is what their own command
    takes, and `at` chooses a function by line or address, or a graph by index.
    """
    if space not in SPACES:
        raise HeedfulError(f"the space is one of {', '.join(SPACES)}, not {space!r}")
    if not 2 <= max_tokens <= MAX_AUDITED_TOKENS:
        raise HeedfulError(f"max-tokens is from 2 to {MAX_AUDITED_TOKENS:,}, not {max_tokens}")
    if (kind := type_of(model := located(model))) in _NO_HEADS:
        raise HeedfulError(f"a model of type {kind} has no Transformer over its input to audit")
    loaded: Any = load_model(model, device=device)
    if getattr(loaded, "is_int8", False):
        raise HeedfulError("an int8 model cannot be audited; load it in float32")
    if kind in TEXT_TYPES:
        if at is not None or not isinstance(data, str | os.PathLike):
            raise HeedfulError("a text model is audited on one string or file, with no --at")
        subject = subjects.text(loaded, data, max_tokens, encoding)
    elif kind == "graph":
        subject = subjects.graph(loaded, data, _number(at))
    else:
        subject = subjects.code(loaded, Sources(data, (), stdin_filename, encoding), _number(at))
    calls = first_calls(getattr(loaded, "decoder", loaded).network, subject.run)
    # A namer's decoder says a word at a time, and is not audited.
    if not (calls := [call for call in calls if kind in TEXT_TYPES or "encoder." in call.name]):
        raise HeedfulError("this model only passes messages, so it has no heads to audit")
    layers: Counter[str] = Counter()
    for call in calls:
        tokens = (subject.said if call.kind == "masked" else ()) or subject.tokens
        yield from audit_call(call, layers[call.kind], tokens, space)
        layers[call.kind] += 1


def _number(at: str | int | None) -> int | None:
    try:
        return int(at, 0) if isinstance(at, str) else at
    except ValueError as error:
        raise HeedfulError(
            f"--at takes a line, an index, or an address such as 0x4010, not {at!r}"
        ) from error
