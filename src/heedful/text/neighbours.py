"""The words that lie nearest in a model's embedding."""

from __future__ import annotations

import re

import torch
from torch.nn import functional

from heedful.files.errors import HeedfulError
from heedful.text.model import TextModel


@torch.inference_mode()
def nearest_words(model: TextModel, expression: str, top: int) -> list[tuple[str, float]]:
    """By cosine to a word, or to a sum such as `king - man + woman`, whose words are left out."""
    terms = re.findall(r"([+-]?)\s*([^\s+-]+)", expression)
    if not terms:
        raise HeedfulError("give a word, or words joined by + and -")
    tokenizer, table = model.tokenizer, model.network.tokens.weight[: len(model.tokenizer)]
    table = functional.normalize(table - table.mean(0), dim=1)  # what all words share says nothing
    wanted = torch.zeros_like(table[0])
    for sign, word in terms:
        # A word is spelled as it would be inside a sentence.
        if not (ids := tokenizer.encode([" " + word], marks=False)[0]):
            raise HeedfulError(f"the model has no token for {word!r}")
        wanted += functional.normalize(table[ids].mean(0), dim=0) * (-1 if sign == "-" else 1)
    scores, order = (table @ functional.normalize(wanted, dim=0)).sort(descending=True)
    seen, found = {"", *(word.lower() for _, word in terms)}, []
    for token, score in zip(order.tolist(), scores.tolist(), strict=True):
        if (word := tokenizer.decode([token]).strip()).lower() not in seen:
            seen.add(word.lower())
            found.append((word, score))
        if len(found) == top:
            break
    return found
