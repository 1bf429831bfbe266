"""The retrieval systems that search is measured against."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import bm25s
import numpy as np
import Stemmer
import torch

from heedful.naming.words import split_words

Scorer = Callable[[str], np.ndarray]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def bm25(texts: Sequence[str], stemmed: bool = False) -> Scorer:
    """bm25s with its defaults, on split identifiers."""

    def tokens(some: Sequence[str]) -> list[list[str]]:
        return bm25s.tokenize(
            [" ".join(split_words.__wrapped__(text)) for text in some],
            stemmer=Stemmer.Stemmer("english") if stemmed else None,
            return_ids=False,
            show_progress=False,
        )

    retriever = bm25s.BM25()
    retriever.index(tokens(texts), show_progress=False)

    def score(query: str) -> np.ndarray:
        (words,) = tokens([query])
        return retriever.get_scores(words) if words else np.zeros(len(texts))

    return score


class MiniLM:
    """As sentence-transformers runs it: 256 tokens, mean pooling, and batches of like length."""

    def __init__(self) -> None:
        import transformers

        self.tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
        self.model = transformers.AutoModel.from_pretrained(MINILM).eval()

    @torch.inference_mode()
    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        ids = self.tokenizer(list(texts), truncation=True, max_length=256)["input_ids"]
        order, rows = np.argsort(list(map(len, ids))), []
        for start in range(0, len(texts), 32):
            chosen = {"input_ids": [ids[index] for index in order[start : start + 32]]}
            batch = self.tokenizer.pad(chosen, return_tensors="pt")
            states = self.model(**batch).last_hidden_state * batch["attention_mask"][..., None]
            rows.append(torch.nn.functional.normalize(states.sum(1)))
        return torch.cat(rows).numpy()[np.argsort(order)]


def reciprocal_rank(scores: np.ndarray, right: int | list[int], cut: int = 10) -> float:
    """Of the best right row. Ties share their ranks, as if their order were random."""
    best = np.max(scores[right])
    above, tied = int((scores > best).sum()), int((scores == best).sum())
    return sum(1 / rank for rank in range(above + 1, min(above + tied, cut) + 1)) / tied
