"""A checkpoint's tokenizer, with the settings that transformers lays over it."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers

from heedful.files.errors import HeedfulError
from heedful.text.imported.options import DECODING_ADVICE
from heedful.text.tokenizer import Marks, Tokenizer, as_a_tokenizer
from heedful.training.folder import read_json, read_text

_BERT_SETTINGS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def import_tokenizer(folder: Path, fields: dict[str, Any]) -> Tokenizer:
    settings, generation = (
        read_json(path) if (path := folder / f"{name}_config.json").is_file() else {}
        for name in ("tokenizer", "generation")
    )
    with as_a_tokenizer():
        if (folder / "tokenizer.json").is_file():
            inner = tokenizers.Tokenizer.from_str(read_text(folder / "tokenizer.json"))
        else:
            inner = _older_tokenizer(folder, fields["model_type"])
        _apply(settings, inner, fields["model_type"])
    for name, plain in DECODING_ADVICE.items():
        if (value := (fields | generation).get(name)) and value != plain:
            message = "warning: the checkpoint suggests %s = %a, which is not applied"
            logging.getLogger("heedful").warning(message, name, value)
    start, ends = map((fields | generation).get, ("bos_token_id", "eos_token_id"))
    ends = [] if ends is None else ends if isinstance(ends, list) else [ends]
    masks = (mask for mask in map(inner.token_to_id, ("[MASK]", "<mask>")) if mask is not None)
    return Tokenizer(inner, Marks(start, ends, next(masks, None)))


def _apply(settings: dict[str, Any], inner: tokenizers.Tokenizer, family: str) -> None:
    if isinstance(normalizer := inner.normalizer, normalizers.BertNormalizer):
        for theirs in settings.keys() & _BERT_SETTINGS:
            setattr(normalizer, _BERT_SETTINGS[theirs], settings[theirs])
    splitter, spaced = inner.pre_tokenizer, settings.get("add_prefix_space")
    if family != "llama" and isinstance(splitter, pre_tokenizers.ByteLevel) and spaced is not None:
        splitter.add_prefix_space = spaced
    added = {int(number): one for number, one in settings.get("added_tokens_decoder", {}).items()}
    for number, token in sorted(added.items()):
        if inner.token_to_id(token["content"]) is None:
            inner.add_tokens([tokenizers.AddedToken(**token)])
        if inner.token_to_id(token["content"]) != number:
            raise HeedfulError(f"its tokenizer's files disagree on the id of {token['content']!r}")


def _older_tokenizer(folder: Path, family: str) -> tokenizers.Tokenizer:
    pieces, words, merges = (folder / name for name in ("vocab.txt", "vocab.json", "merges.txt"))
    if family in ("bert", "distilbert") and pieces.is_file():
        return tokenizers.Tokenizer.from_str(
            tokenizers.BertWordPieceTokenizer(str(pieces)).to_str()
        )
    if family not in ("gpt2", "roberta") or not words.is_file():
        raise HeedfulError("it has no tokenizer.json")
    # Not by way of `to_str`, which takes memory for every id below the highest.
    inner = tokenizers.Tokenizer(models.BPE.from_file(str(words), str(merges)))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    if family == "gpt2":
        inner.add_special_tokens(["<|endoftext|>"])
    else:
        inner.add_special_tokens(["<s>", "</s>", tokenizers.AddedToken("<mask>", lstrip=True)])
        end, start = ((mark, inner.get_vocab()[mark]) for mark in ("</s>", "<s>"))
        inner.post_processor = tokenizers.processors.RobertaProcessing(end, start)
    return inner
