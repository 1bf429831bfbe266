"""Unselectable keys (Brody, Alon and Yahav, 2023): among random keys, and in a narrow model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pydoc_data.topics import topics
from statistics import mean
from typing import Any

import torch
from torch import Tensor

from heedful.nn.config import TransformerConfig
from heedful.nn.norms import SplitNorm, project, scale
from heedful.nn.stacks import DecoderLayer
from heedful.probe.capture import first_calls
from heedful.probe.hull import UNSELECTABLE, selectability
from heedful.probe.lab.practice import History, curve_of, practise, summary
from heedful.records import Curve, Metrics
from heedful.text.generator import Generator
from heedful.text.network import TextConfig, TextNetwork
from heedful.text.tokenizer import Tokenizer

_COUNTS, _WIDTHS = (3, 5, 10, 20, 30, 45, 60), (3, 5, 8, 15)
_CONTEXT, _BATCH, _PASSAGES = 128, 8, 10
_CORE = TransformerConfig(
    width=8, heads=4, hidden=32, encoder_layers=0, decoder_layers=4, dropout=0.0, placement="pre"
)
_CONFIG = TextConfig(
    core=_CORE, vocabulary=1000, context=_CONTEXT, positions="learned", scaled=False
)


def percent_unselectable(keys: Any) -> float:
    return 100.0 * mean(one.kind == UNSELECTABLE for one in selectability(keys))


def _random_keys(draws: int) -> Iterator[Metrics | Curve]:
    for width in _WIDTHS:
        clouds = [torch.randn(draws, count, width, dtype=torch.float64) for count in _COUNTS]
        shares = [mean(map(percent_unselectable, cloud)) for cloud in clouds]
        after = mean(map(percent_unselectable, scale(project(clouds[-1]), eps=0)))
        figures = {f"{count}_keys": share for count, share in zip(_COUNTS, shares, strict=True)}
        yield Metrics(
            setting={"width": width}, figures=figures | {f"{_COUNTS[-1]}_after_LayerNorm": after}
        )
        labels: dict[str, Any] = {"x_label": "keys", "y_label": "percent unselectable"}
        yield Curve(
            plot="random keys", series=f"width {width}", x=_COUNTS, y=tuple(shares), **labels
        )


def _learn(
    tokenizer: Tokenizer, ids: Tensor, scales: bool, steps: int, seed: int
) -> tuple[Generator, History]:
    torch.manual_seed(seed)
    model = Generator(TextNetwork(replace(_CONFIG, vocabulary=len(tokenizer))), tokenizer)
    model.network.get_parameter("positions.table").data *= 10  # as large as the words
    for layer in model.network.modules():
        if isinstance(layer, DecoderLayer):
            layer.around_attention.norm = SplitNorm(_CORE.width, scales=scales)
    training, test = _windows(ids)

    def loss(windows: Tensor) -> Tensor:
        total, count = model.loss(windows.tolist())
        return total / count

    history = practise(
        model.network,
        lambda: loss(training[torch.randint(len(training), [_BATCH])]),
        lambda: {"test_loss": float(loss(test[:64]))},
        steps=steps,
        learning_rate=2e-2,
        seed=seed,
        validations=10,
    )
    return model, history


def _windows(ids: Tensor) -> tuple[Tensor, Tensor]:
    """Every start in the first nine tenths, and the rest in passages."""
    training, test = ids.tensor_split([len(ids) * 9 // 10])
    return training.unfold(0, _CONTEXT + 1, 1), test.unfold(0, _CONTEXT + 1, _CONTEXT)


def _by_layer(model: Generator, passages: Tensor, space: str) -> Tensor:  # [layers]
    shares = [
        [
            percent_unselectable(getattr(call.asked, space))
            for call in first_calls(model.network, partial(model.read, passage[:-1].tolist()))
        ]
        for passage in passages[:_PASSAGES]
    ]
    return torch.tensor(shares).mean(0)


def run(full: bool, seeds: Sequence[int]) -> Iterator[Metrics | Curve]:
    torch.manual_seed(seeds[0])
    yield from _random_keys(100 if full else 20)
    # Python's own language reference is at hand wherever heedful is. It repeats some paragraphs.
    paragraphs = (" ".join(one.split()) for text in topics.values() for one in text.split("\n\n"))
    texts = [paragraph + "\n" for paragraph in dict.fromkeys(paragraphs)]
    tokenizer = Tokenizer.learn(texts, _CONFIG.vocabulary, sentences=False)
    ids = torch.tensor([one for text in tokenizer.encode(texts) for one in text])
    for scales, name in ((False, "without scaling"), (True, "with LayerNorm")):
        models, runs = zip(
            *(_learn(tokenizer, ids, scales, 2000 if full else 400, s) for s in seeds), strict=True
        )
        loss = summary("test_loss", [history[-1]["test_loss"] for history in runs])
        for space in ("raw", "normed") if scales else ("normed",):
            shares = torch.stack(
                [_by_layer(model, _windows(ids)[1], space) for model in models]
            ).mean(0)
            figures = {f"percent_in_layer_{n}": share for n, share in enumerate(shares.tolist(), 1)}
            where = (
                "before the norm" if space == "raw" else "after the norm" if scales else "centred"
            )
            yield Metrics(setting={"model": name, "vectors_audited": where}, figures=figures | loss)
        yield curve_of(runs, "test_loss", plot="a language model of width 8", series=name)
