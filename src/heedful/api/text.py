"""`translate`, `generate` and `classify`."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias, cast

from heedful.api.limits import check_top
from heedful.api.models import ModelLike, load_model, located, of_type
from heedful.api.registry import types_for
from heedful.files.errors import HeedfulError
from heedful.records import AttentionMap, Error, Label, Text
from heedful.text.corpus import Line, read_lines, read_texts
from heedful.text.plain import plain
from heedful.workers.pool import chunks_of

if TYPE_CHECKING:
    from heedful.text.classifier import Classifier, MaskedWords
    from heedful.text.generator import Generator
    from heedful.text.model import TextModel
    from heedful.text.tokenizer import EncodedText
    from heedful.text.translator import Translator

Texts: TypeAlias = str | Iterable[str] | os.PathLike[str]

MAX_NEW_TOKENS = 1_000_000
MAPPED_TEXTS, MAPPED_TOKENS = 20, 128  # attention grows with the square of the length
_CHUNK = 2000  # lines: enough to sort into batches, and few enough that results flow

_log = logging.getLogger("heedful")


def translate(
    texts: Texts,
    *,
    model: ModelLike,
    beams: int | None = None,
    length_penalty: float = 1.0,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    seed: int = 0,
    encoding: str | None = None,
    attention: bool = False,
    precision: str = "float32",
    device: str = "auto",
) -> Iterator[Text]:
    """One `Text` for a string, for each of several, or for each line of a `Path`."""
    from heedful.text.decoding import Decoding

    decoding = Decoding(beams, length_penalty, temperature, top_k, top_p, seed)
    translator = cast("Translator", _load(model, device, precision, "translator"))
    sampler, mapper = decoding.sampler(), _Mapper(translator, attention)
    lines = (
        read_lines(os.fspath(texts), encoding)
        if isinstance(texts, os.PathLike)
        else _numbered(texts)
    )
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
            text = translator.line_of(said[line])
            yield Text(
                text=text,
                source=line.text,
                line=line.number,
                cut=cut or None,
                unfinished=unfinished or None,
                attention=maps,
            )


def generate(
    prompt: str,
    *,
    model: ModelLike,
    max_tokens: int = 50,
    raw: bool = False,
    beams: int | None = None,
    length_penalty: float = 1.0,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    seed: int = 0,
    attention: bool = False,
    precision: str = "float32",
    device: str = "auto",
    on_text: Callable[[str], object] | None = None,
) -> Text:
    """The continuation of `prompt`, or a chat model's answer to it unless `raw`.

    `on_text` gets each piece of it as soon as it is chosen.
    """
    from heedful.text.decoding import Decoding

    if not 0 <= max_tokens <= MAX_NEW_TOKENS:
        raise HeedfulError(f"max-tokens is from 0 to {MAX_NEW_TOKENS:,}, not {max_tokens}")
    decoding = Decoding(beams, length_penalty, temperature, top_k, top_p, seed)
    generator = cast("Generator", _load(model, device, precision, "generator"))
    ids, cut = generator.prompt_ids(prompt, raw)
    is_answer = not raw and generator.tokenizer.chat is not None
    said: list[int] = []

    def noted() -> Iterator[int]:
        for token in generator.continuation(ids, max_tokens, decoding):
            said.append(token)
            yield token

    pieces = []
    for piece in generator.tokenizer.pieces([] if is_answer else ids, noted()):
        pieces.append(piece)
        if on_text:
            on_text(piece)
    if unfinished := is_answer and len(said) == max_tokens:
        _log.warning("warning: the answer was cut at %d tokens; raise --max-tokens", max_tokens)
    if len(ids) + len(said) > generator.context + 1:
        message = "warning: past %d tokens, the model read only the last half of that or more"
        _log.warning(message, generator.context)
    maps = _Mapper(generator, attention)((ids + said)[: min(generator.context, MAPPED_TOKENS + 1)])
    return Text(
        text="".join(pieces),
        source=prompt,
        cut=cut or None,
        unfinished=unfinished or None,
        attention=maps,
    )


def classify(
    texts: Texts,
    *,
    model: ModelLike,
    top: int = 1,
    column: str | None = None,
    encoding: str | None = None,
    attention: bool = False,
    precision: str = "float32",
    device: str = "auto",
) -> Iterator[Label | Error]:
    """One `Label` for a string, for each of several, or for each line or row of a `Path`.

    A `masked-words` model gives the word for each text's `[MASK]`. A text that gets an `Error`
    also gets an empty `Label`, so that the results stay in step with the input.
    """
    check_top(top)
    loaded = cast(
        "Classifier | MaskedWords", _load(model, device, precision, *types_for("classify"))
    )
    mapper = _Mapper(loaded, attention)
    rows = (
        read_texts(os.fspath(texts), column, encoding)
        if isinstance(texts, os.PathLike)
        else _numbered(texts)
    )
    for chunk in chunks_of(rows, _CHUNK):
        yield from _labels(loaded, chunk, top, mapper)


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


def _load(model: ModelLike, device: str, precision: str, *kinds: str) -> TextModel:
    loaded = load_model(of_type(located(model), *kinds), device=device, precision=precision)
    return cast("TextModel", loaded)


def _numbered(texts: str | Iterable[str]) -> Iterator[Line]:
    several = [texts] if isinstance(texts, str) else texts
    return (Line("text", number, text) for number, text in enumerate(several, 1))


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

    def __init__(self, model: TextModel, wanted: bool) -> None:
        self._model, self._wanted, self._count = model, wanted, 0

    def __call__(self, ids: list[int], said: list[int] | None = None) -> tuple[AttentionMap, ...]:
        self._count += 1
        if not self._wanted or self._count > MAPPED_TEXTS + 1:
            return ()
        if self._count > MAPPED_TEXTS:
            _log.warning("warning: attention is shown for the first %d texts", MAPPED_TEXTS)
            return ()
        if max(len(ids), len(said or ())) > MAPPED_TOKENS:
            _log.warning("warning: attention is shown for a text's first %d tokens", MAPPED_TOKENS)

        from heedful.probe.maps import attention_maps

        return attention_maps(self._model, ids, said, MAPPED_TOKENS)
