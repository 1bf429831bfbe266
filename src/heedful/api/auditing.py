"""`audit`: what each head of a model is able to attend to, on one input."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from heedful.api.models import ModelLike, load_model, located, type_of
from heedful.files.errors import HeedfulError, cause_of
from heedful.pipeline.sources import Sources
from heedful.probe.audit import audit_heads
from heedful.probe.subjects import Focus
from heedful.records import Head
from heedful.report.audits import SPACES
from heedful.runtime.choices import Reads, imported

AUDITED_TOKENS, MAX_AUDITED_TOKENS = 128, 2048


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
    if (kind := type_of(model := located(model))).subject is None:
        raise HeedfulError(
            f"a model of type {kind.name} has no Transformer over its input to audit"
        )
    if getattr(loaded := load_model(model, device=device), "is_int8", False):
        raise HeedfulError("an int8 model cannot be audited; load it in float32")
    if kind.reads is Reads.TEXT and (at is not None or not isinstance(data, str | os.PathLike)):
        raise HeedfulError("a text model is audited on one string or file, with no --at")
    prepare = imported(f"probe.subjects:{kind.subject}")
    focus = Focus(kind, _number(at), max_tokens, encoding)
    if kind.reads in (Reads.TEXT, Reads.GRAPHS):
        subject = prepare(loaded, data, focus)
    else:
        inputs = list(Sources(data, (), stdin_filename, encoding).inputs(programs=True))
        if len(inputs) != 1:
            raise HeedfulError("an audit reads one file")
        try:
            subject = prepare(loaded, inputs[0], focus)
        except (OSError, HeedfulError) as error:
            raise HeedfulError(cause_of(error), inputs[0].path) from error
    yield from audit_heads(subject, space)


def _number(at: str | int | None) -> int | None:
    try:
        return int(at, 0) if isinstance(at, str) else at
    except ValueError as error:
        raise HeedfulError(
            f"--at takes a line, an index, or an address such as 0x4010, not {at!r}"
        ) from error
