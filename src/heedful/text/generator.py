"""The decoder alone: it continues a text."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
import torch
from torch import Tensor

from heedful.files.errors import HeedfulError
from heedful.nn.search import beam_search
from heedful.text.decoding import Decoding, Steps
from heedful.text.model import TextModel
from heedful.text.tokenizer import EncodedText

# The tokenizer needs a hundred bytes a character, so a long text is cut where a token ends anyway.
_PASSAGE = re.compile(r".{1,20000}(?:.{0,20000}?\S(?= \S)|.{0,20000})", re.DOTALL)


class Generator(TextModel):
    """A loaded `generator`: one of our own, GPT-2 or a Llama."""

    model_type = "generator"

    def prompt_ids(self, prompt: str, raw: bool = False) -> EncodedText:
        """In a chat model's template, unless it is `raw`. A long one keeps its end."""
        tokenizer, start = self.tokenizer, self.tokenizer.marks.start
        chat = None if raw else tokenizer.chat
        if chat and not chat.is_written_in(prompt, tokenizer.added):
            ids, frame = tokenizer.encode([chat.render(prompt), chat.render("")], marks=False)
        else:
            (ids,), frame = tokenizer.encode([prompt]), [] if start is None else [start]
            if chat and ids[:2] == [start, start]:  # the prompt has its own
                del ids[0]
        if not (ids := ids or frame):
            raise HeedfulError("this model has no start token, so it needs a prompt")
        if cut := max(0, len(ids) - self.context):
            kept = sum(takewhile(bool, map(eq, ids, frame[: self.context // 2])))
            ids = ids[:kept] + ids[kept + cut :]
            message = "warning: the prompt's first %d tokens were cut, up to %a"
            logging.getLogger("heedful").warning(message, cut, tokenizer.decode(ids[kept:][:8]))
        return EncodedText(ids, cut)

    def stream_of(self, texts: Sequence[str]) -> np.ndarray:
        """All their ids in a row, each text after a start mark."""
        start = self.tokenizer.marks.start
        parts: list[list[int]] = []
        for text in texts:
            parts += [[] if start is None else [start]]
            parts += self.tokenizer.encode(_PASSAGE.findall(text), marks=False)
        return np.concatenate([np.array(part, np.int32) for part in parts or [[]]])

    def length(self, example: Sequence[int]) -> float:
        return len(example) - 1

    def loss(self, examples: Sequence[Any]) -> tuple[Tensor, int]:
        """Of every token but each window's first."""
        ids, is_token = self.padded(examples)
        return self.network.next_word_loss(self.network.decode(ids[:, :-1]), ids, is_token)

    def continuation(self, prompt: list[int], most: int, decoding: Decoding) -> Iterator[int]:
        """Up to `most` tokens, without the end mark."""
        search = self._beams if (decoding.beams or 1) > 1 and most else self._steps
        ends = self.tokenizer.marks.ends
        return takewhile(lambda token: token not in ends, search(prompt, most, decoding))

    @torch.inference_mode()
    def _steps(self, prompt: list[int], most: int, decoding: Decoding) -> Iterator[int]:
        ids, unread = list(prompt), len(prompt)
        steps, sampler = Steps(self.network), decoding.sampler()
        for _ in range(most):
            if steps.cache.length + unread > self.context:
                # Positions would run out, so it starts again from the latest half.
                steps, unread = Steps(self.network), max(1, self.context // 2)
            logits = steps.next_logits(torch.tensor([ids[-unread:]], device=self.device))
            ids.append(int(logits.argmax() if sampler is None else sampler.draw(logits)))
            unread = 1
            yield ids[-1]

    @torch.inference_mode()
    def _beams(self, prompt: list[int], most: int, decoding: Decoding) -> Iterator[int]:
        if len(prompt) + most > self.context + 1:
            raise HeedfulError(
                f"a beam search must fit in the model's {self.context} tokens, but the prompt "
                f"has {len(prompt)} and {most} more were asked for"
            )
        ((best, *_),) = beam_search(
            Steps(self.network),
            torch.tensor([prompt], device=self.device),
            end=self.tokenizer.marks.ends,
            max_steps=most,
            beams=decoding.beams or 1,
            length_penalty=decoding.length_penalty,
        )
        yield from best.tokens


def windows(start: int, stop: int, size: int) -> list[slice]:
    """On a stream of ids. Each overlaps the last by one id, which it reads and does not predict."""
    return [slice(at, min(at + size + 1, stop)) for at in range(max(start - 1, 0), stop - 1, size)]
