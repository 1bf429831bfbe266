"""Text to token ids and back, with a byte-level BPE of our own or a checkpoint's tokenizer."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

from heedful.files.errors import HeedfulError
from heedful.runtime.declared import check_declared
from heedful.text.chat import Chat

START, END, MASK = "<s>", "</s>", "[MASK]"
_BYTES = 256
_ENCODED_AT_ONCE = 512


@dataclass(frozen=True)
class Marks:
    """The tokens that are not words."""

    start: int | None = None  # stands for an empty prompt
    ends: Sequence[int] = ()
    mask: int | None = None
    literal: bool = False  # "</s>" in a text is only those four characters


class EncodedText(NamedTuple):
    ids: list[int]
    cut: int  # tokens left out


@contextmanager
def as_a_tokenizer() -> Iterator[None]:
    """The library raises a bare Exception, or a panic from Rust, which is not even that."""
    try:
        yield
    except BaseException as error:
        is_failure = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, HeedfulError) or not is_failure:
            raise
        raise HeedfulError(f"its tokenizer cannot be read ({error})") from error


class Tokenizer:
    def __init__(self, inner: tokenizers.Tokenizer, marks: Marks, chat: Chat | None = None) -> None:
        inner.no_padding()
        inner.no_truncation()
        inner.encode_special_tokens = marks.literal
        self.inner, self.marks, self.chat = inner, marks, chat

    @classmethod
    def learn(
        cls, texts: Iterable[str], size: int, *, sentences: bool, masked: bool = False
    ) -> Tokenizer:
        """At most `size` tokens, though always every byte, so that no text is unknown.

        `sentences` get a start and an end, and their first word is spelled like any other.
        """
        inner = tokenizers.Tokenizer(models.BPE())
        inner.normalizer = normalizers.NFC()
        inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=sentences)
        inner.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=max(size, _BYTES),
            min_frequency=3,
            special_tokens=[START, END],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        inner.train_from_iterator(texts, trainer)
        if sentences:
            inner.post_processor = processors.TemplateProcessing(
                f"{START} $A {END}", special_tokens=[(START, 0), (END, 1)]
            )
        if masked:
            inner.add_tokens([tokenizers.AddedToken(MASK, lstrip=True)])
        return cls(inner, Marks(0, [1], inner.token_to_id(MASK) if masked else None, True))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Tokenizer:
        with as_a_tokenizer():
            inner = tokenizers.Tokenizer.from_str(json.dumps(fields["tokenizer"]))
        chat = Chat(**fields["chat"]) if "chat" in fields else None
        return cls(inner, Marks(**fields["marks"]), chat)

    def fitted(self, rows: int, model_type: str) -> Tokenizer:
        """Checked against a model whose embedding has `rows`, and without the marks that it lacks.

        A model with a small vocabulary often keeps its family's usual marks, which it never says.
        """
        check_declared(self.marks)
        start, mask = (
            mark if mark is not None and 0 <= mark < rows else None
            for mark in (self.marks.start, self.marks.mask)
        )
        ends = [end for end in self.marks.ends if 0 <= end < rows]
        with as_a_tokenizer():  # the library checks its parts only when it uses them
            self.decode(tried := self.encode(["a \u2603 \U00013000"])[0])
        if max((*self.inner.get_vocab().values(), *tried), default=0) >= rows:
            raise HeedfulError("its tokenizer has more tokens than its embedding")
        if model_type == "masked-words" and mask is None:
            raise HeedfulError("its tokenizer has no mask token")
        if model_type == "translator" and not ends:
            raise HeedfulError("its tokenizer has no end token")
        return Tokenizer(self.inner, Marks(start, ends, mask, self.marks.literal), self.chat)

    def to_json(self) -> dict[str, Any]:
        chat = {"chat": asdict(self.chat)} if self.chat else {}
        return {"marks": asdict(self.marks), **chat, "tokenizer": json.loads(self.inner.to_str())}

    def __deepcopy__(self, memo: object) -> Tokenizer:
        return self  # it never changes, and the library's copy would forget `literal`

    def __len__(self) -> int:
        return self.inner.get_vocab_size()

    @property
    def added(self) -> list[str]:
        return [token.content for token in self.inner.get_added_tokens_decoder().values()]

    def encode(self, texts: Sequence[str], marks: bool = True) -> list[list[int]]:
        # Undecodable bytes in an argument come as lone surrogates, which the library refuses.
        texts = [text.encode(errors="replace").decode() for text in texts]
        return [
            encoding.ids
            for at in range(0, len(texts), _ENCODED_AT_ONCE)
            for encoding in self.inner.encode_batch_fast(
                texts[at : at + _ENCODED_AT_ONCE], False, marks
            )
        ]

    def decode(self, ids: Sequence[int]) -> str:
        return self.inner.decode(ids)

    def name(self, token: int) -> str:
        return self.inner.id_to_token(token) or ""

    def spell(self, ids: Iterable[int]) -> list[str]:
        """Each token alone, for display. Part of a character is written as the tokenizer has it."""
        texts = ((one, self.inner.decode([one], skip_special_tokens=False)) for one in ids)
        return [self.name(one) if "\ufffd" in text else text for one, text in texts]

    def pieces(self, before: Sequence[int], ids: Iterable[int]) -> Iterator[str]:
        """The text that `ids` add, as soon as each character is whole."""
        # A token's text can depend on the one before it, so that is decoded too.
        shown, waiting = list(before), []
        for one in ids:
            waiting.append(one)
            text = self.decode(shown + waiting)[len(self.decode(shown)) :]
            if text and not text.endswith("\ufffd"):
                yield text
                shown, waiting = waiting, []
        if text := self.decode(shown + waiting)[len(self.decode(shown)) :]:
            yield text
