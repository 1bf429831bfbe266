"""What the text models say, as the records that users get."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import tee

from heedful.records import AttentionMap, Error, Label, Text
from heedful.text.classifier import Classifier, MaskedWords
from heedful.text.corpus import Line
from heedful.text.decoding import Decoding
from heedful.text.generator import Generator
from heedful.text.model import TextModel
from heedful.text.plain import plain
from heedful.text.tokenizer import EncodedText
from heedful.text.translator import Translator
from heedful.workers.pool import chunks_of

# From a model, what it read and said, and how many tokens to keep. None if no maps are wanted.
Capture = Callable[[TextModel, list[int], list[int] | None, int], tuple[AttentionMap, ...]] | None

MAPPED_TEXTS, MAPPED_TOKENS = 20, 128  # attention grows with the square of the length
_CHUNK = 2000  # lines: enough to sort into batches, and few enough that results flow

_log = logging.getLogger("heedful")


def translations(
    translator: Translator, lines: Iterable[Line], decoding: Decoding, capture: Capture
) -> Iterator[Text]:
    sampler, mapper = decoding.sampler(), _Mapper(translator, capture)
    for chunk in chunks_of(lines, _CHUNK):
        read = _fitted(translator, chunk)
        sources = [one.ids for one in read.values()]
        said = dict(zip(read, translator.translate(sources, decoding, sampler), strict=True))
        for line in chunk:
            if line not in read:
                yield Text(text="", line=line.number)
                continue
            ids, cut = read[line]
            maps = mapper(ids, (ids[:1] + said[line])[: translator.context])
            if unfinished := len(said[line]) >= translator.longest(ids):
                message = "warning: %a, line %d: the translation did not end within %d tokens"
                _log.warning(message, line.path, line.number, len(said[line]))
            yield Text(
                text=translator.line_of(said[line]),
                source=line.text,
                line=line.number,
                cut=cut or None,
                unfinished=unfinished or None,
                attention=maps,
            )


def continuation(
    generator: Generator,
    prompt: str,
    raw: bool,
    max_tokens: int,
    decoding: Decoding,
    capture: Capture,
    on_text: Callable[[str], object] | None,
) -> Text:
    ids, cut = generator.prompt_ids(prompt, raw)
    is_answer = not raw and generator.tokenizer.chat is not None
    tokens, kept = tee(generator.continuation(ids, max_tokens, decoding))
    pieces = []
    for piece in generator.tokenizer.pieces([] if is_answer else ids, tokens):
        pieces.append(piece)
        if on_text:
            on_text(piece)
    said = list(kept)
    if unfinished := is_answer and len(said) == max_tokens:
        _log.warning("warning: the answer was cut at %d tokens; raise --max-tokens", max_tokens)
    if len(ids) + len(said) > generator.context + 1:
        message = "warning: past %d tokens, the model read only the last half of that or more"
        _log.warning(message, generator.context)
    maps = _Mapper(generator, capture)((ids + said)[: min(generator.context, MAPPED_TOKENS + 1)])
    return Text(
        text="".join(pieces),
        source=prompt,
        cut=cut or None,
        unfinished=unfinished or None,
        attention=maps,
    )


def labels(
    model: Classifier | MaskedWords, rows: Iterable[Line | Error], top: int, capture: Capture
) -> Iterator[Label | Error]:
    mapper = _Mapper(model, capture)
    for chunk in chunks_of(rows, _CHUNK):
        yield from _labels(model, chunk, top, mapper)


def _labels(
    model: Classifier | MaskedWords, rows: Sequence[Line | Error], top: int, mapper: _Mapper
) -> Iterator[Label | Error]:
    read = _fitted(model, [row for row in rows if isinstance(row, Line)])
    usable = {line: one.ids for line, one in read.items() if not model.refusal(one.ids)}
    ranked = iter(model.rank(list(usable.values()), top) if usable else ())
    for row in rows:
        if isinstance(row, Error):
            yield from (row, Label(label=None, confidence=0.0, line=row.line))
        elif row in usable:
            (label, confidence), *others = ((word, round(p, 4)) for word, p in next(ranked))
            yield Label(
                label=label,
                confidence=confidence,
                others=tuple(others),
                source=row.text,
                line=row.number,
                cut=read[row].cut or None,
                attention=mapper(read[row].ids),
            )
        else:
            if row in read:
                yield Error(path=row.path, line=row.number, message=model.refusal(read[row].ids))
            yield Label(label=None, confidence=0.0, source=row.text, line=row.number)


def _fitted(model: TextModel, lines: Sequence[Line]) -> dict[Line, EncodedText]:
    """The tokens of the lines that are not blank, with a warning for each that is too long."""
    lines = [line for line in lines if plain(line.text)]
    read = dict(zip(lines, model.fit([line.text for line in lines]), strict=True))
    for line, (ids, cut) in read.items():
        if cut:
            end = model.tokenizer.decode(ids[-9:-1])
            message = "warning: %a, line %d: the last %d tokens were cut, after %a"
            _log.warning(message, line.path, line.number, cut, end)
    return read


class _Mapper:
    """Attention maps for the first texts, within limits that keep a page small enough to open."""

    def __init__(self, model: TextModel, capture: Capture) -> None:
        self._model, self._capture, self._count = model, capture, 0

    def __call__(self, ids: list[int], said: list[int] | None = None) -> tuple[AttentionMap, ...]:
        self._count += 1
        if self._capture is None or self._count > MAPPED_TEXTS + 1:
            return ()
        if self._count > MAPPED_TEXTS:
            _log.warning("warning: attention is shown for the first %d texts", MAPPED_TEXTS)
            return ()
        if max(len(ids), len(said or ())) > MAPPED_TOKENS:
            _log.warning("warning: attention is shown for a text's first %d tokens", MAPPED_TOKENS)
        return self._capture(self._model, ids, said, MAPPED_TOKENS)
