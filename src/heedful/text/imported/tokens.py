"""A checkpoint's tokenizer, with the marks and added tokens that transformers lays over it."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import AddedToken

from heedful.files.errors import HeedfulError
from heedful.runtime.folder import read_json, read_text
from heedful.text.chat import Chat
from heedful.text.imported.options import DECODING_ADVICE
from heedful.text.imported.tokenizer_classes import class_of
from heedful.text.tokenizer import Marks, Tokenizer, as_a_tokenizer

_ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]


def import_tokenizer(folder: Path, fields: dict[str, Any], rows: int) -> Tokenizer:
    """`fields` are those of config.json, and the embedding has `rows`."""
    settings = _optional(folder / "tokenizer_config.json")
    if "added_tokens_decoder" not in settings:
        settings |= _optional(folder / "special_tokens_map.json")
    with as_a_tokenizer():
        path = folder / "tokenizer.json"
        saved = tokenizers.Tokenizer.from_str(read_text(path)) if path.is_file() else None
        kind = class_of(settings, fields, saved)
        settings = kind.usual | settings
        inner = kind.build(folder, saved, settings)
        named = {
            role: _token(one)
            for role in dict.fromkeys([*_ROLES, *settings])
            if role.endswith("_token") and isinstance(one := settings.get(role), str | dict)
        }
        _add_tokens(inner, folder, saved, settings, list(named.values()), rows)
        names = {role: token.content for role, token in named.items()}
        before, after = ([names[r] for r in side if r in names] for side in kind.around(settings))
        if kind.has_own_marks or saved is None:
            inner.post_processor = tokenizers.processors.TemplateProcessing(
                [*before, "$A", *after],
                special_tokens=[(one, inner.get_vocab()[one]) for one in before + after],
            )
    fields = fields | _optional(folder / "generation_config.json")
    for name, plain in DECODING_ADVICE.items():
        if (value := fields.get(name)) and value != plain:
            message = "warning: the checkpoint suggests %s = %a, which is not applied"
            logging.getLogger("heedful").warning(message, name, value)
    ends = fields.get("eos_token_id")
    ends = [] if ends is None else ends if isinstance(ends, list) else [ends]
    template = _chat_template(folder, settings)
    # A model that was tuned to chat often keeps its base's config, and ends its turn otherwise.
    if template and (end := inner.token_to_id(names.get("eos_token", ""))) not in (None, *ends):
        ends.append(end)
    masks = map(inner.token_to_id, (names.get("mask_token", ""), "[MASK]", "<mask>"))
    mask = next((one for one in masks if one is not None), None)
    marks = Marks(
        fields.get("bos_token_id"), ends, mask, bool(settings.get("split_special_tokens"))
    )
    return Tokenizer(inner, marks, Chat(template, names) if template else None)


def _optional(path: Path) -> dict[str, Any]:
    return read_json(path) if path.is_file() else {}


def _token(stored: str | dict[str, Any]) -> AddedToken:
    fields: dict[str, Any] = {"content": stored} if isinstance(stored, str) else stored
    fields = {name: value for name, value in fields.items() if name not in ("__type", "special")}
    return AddedToken(**fields, special=True)


def _add_tokens(
    inner: tokenizers.Tokenizer,
    folder: Path,
    saved: tokenizers.Tokenizer | None,
    settings: dict[str, Any],
    special: list[AddedToken],
    rows: int,
) -> None:
    """A token that the embedding has no row for stays ordinary text."""
    more = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    special = [*special, *map(_token, more.values() if isinstance(more, dict) else more)]
    if "added_tokens_decoder" in settings:
        added = {int(n): AddedToken(**one) for n, one in settings["added_tokens_decoder"].items()}
    else:
        added = {
            number: AddedToken(text, special=text in map(str, special))
            for text, number in _optional(folder / "added_tokens.json").items()
        } | (saved.get_added_tokens_decoder() if saved else {})
    added = {number: added[number] for number in sorted(added) if number < rows}
    inner.add_tokens(list(added.values()))
    for number, token in added.items():
        if inner.token_to_id(token.content) != number:
            raise HeedfulError(f"its tokenizer's files disagree on the id of {token.content!r}")
    known = set(map(str, inner.get_added_tokens_decoder().values()))
    for token in special:
        has_row = inner.token_to_id(token.content) is not None or inner.get_vocab_size() < rows
        if has_row and token.content not in known:
            inner.add_tokens([token])


def _chat_template(folder: Path, settings: dict[str, Any]) -> str | None:
    if (path := folder / "chat_template.jinja").is_file():
        return read_text(path)
    if isinstance(found := settings.get("chat_template"), list):
        found = {one["name"]: one["template"] for one in found}
    return found.get("default") if isinstance(found, dict) else found
