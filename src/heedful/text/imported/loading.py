"""From a checkpoint's folder to a network and a tokenizer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tokenizers
import torch

from heedful.files.errors import HeedfulError
from heedful.text.imported.architectures import type_of_checkpoint
from heedful.text.imported.families import FAMILIES
from heedful.text.imported.options import Options
from heedful.text.imported.weights import Weights
from heedful.text.network import TextNetwork
from heedful.text.tokenizer import Marks, Tokenizer
from heedful.training.folder import CONFIG, as_a_model, read_json, read_text


def import_checkpoint(folder: Path, wanted: str) -> tuple[TextNetwork, Tokenizer]:
    fields = read_json(folder / CONFIG)
    if (kind := type_of_checkpoint(fields, folder)) != wanted:
        raise HeedfulError(f"holds a model of type {kind}, not {wanted}", folder)
    with as_a_model(folder):
        options = Options(fields)
        options.require(add_cross_attention=False, is_encoder_decoder=False, pruned_heads={})
        options.require(quantization_config=None)
        weights = Weights(folder)
        config = FAMILIES[fields["model_type"]](options, weights, kind)
        options.refuse_the_rest()
        weights.refuse_the_rest()
        with torch.device("meta"):
            network = TextNetwork(config)
        network.load_state_dict(weights.ours, assign=True)
        tokenizer = _tokenizer(folder, fields)
        if len(tokenizer) > config.vocabulary:
            raise HeedfulError("its tokenizer has more tokens than its embedding")
        if kind == "masked-words" and tokenizer.marks.mask is None:
            raise HeedfulError("its tokenizer has no mask token")
    return network.eval(), tokenizer


def _tokenizer(folder: Path, fields: dict[str, Any]) -> Tokenizer:
    settings, generation = (
        read_json(path) if (path := folder / f"{name}_config.json").is_file() else {}
        for name in ("tokenizer", "generation")
    )
    try:
        if (folder / "tokenizer.json").is_file():
            inner = tokenizers.Tokenizer.from_str(read_text(folder / "tokenizer.json"))
        else:
            inner = _older_tokenizer(folder, fields["model_type"], settings)
    except HeedfulError:
        raise
    except Exception as error:  # the library raises nothing narrower
        raise HeedfulError(f"its tokenizer cannot be read ({error})") from error
    ends = generation.get("eos_token_id", fields.get("eos_token_id"))
    ends = [] if ends is None else ends if isinstance(ends, list) else [ends]
    masks = (mask for mask in map(inner.token_to_id, ("[MASK]", "<mask>")) if mask is not None)
    return Tokenizer(inner, Marks(fields.get("bos_token_id"), ends, next(masks, None)))


def _older_tokenizer(folder: Path, family: str, settings: dict[str, Any]) -> tokenizers.Tokenizer:
    pieces, words, merges = (folder / name for name in ("vocab.txt", "vocab.json", "merges.txt"))
    if family in ("bert", "distilbert") and pieces.is_file():
        built = tokenizers.BertWordPieceTokenizer(
            str(pieces),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        )
        return tokenizers.Tokenizer.from_str(built.to_str())
    if family not in ("gpt2", "roberta") or not words.is_file():
        raise HeedfulError("it has no tokenizer.json")
    spaced = settings.get("add_prefix_space", False)
    built_pairs = tokenizers.ByteLevelBPETokenizer(str(words), str(merges), spaced)
    inner = tokenizers.Tokenizer.from_str(built_pairs.to_str())
    if family == "gpt2":
        inner.add_special_tokens(["<|endoftext|>"])
    else:
        inner.add_special_tokens(["<s>", "</s>", tokenizers.AddedToken("<mask>", lstrip=True)])
        end, start = ((mark, inner.get_vocab()[mark]) for mark in ("</s>", "<s>"))
        inner.post_processor = tokenizers.processors.RobertaProcessing(end, start)
    return inner
