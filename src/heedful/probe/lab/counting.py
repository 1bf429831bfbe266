"""Counting (Weiss, Goldberg and Yahav, 2018): which networks carry aⁿbⁿ beyond their training?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import mean
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from heedful.nn.config import TransformerConfig
from heedful.nn.positions import SinusoidalPositions
from heedful.nn.stacks import Decoder
from heedful.probe.lab.counters import exact_to
from heedful.probe.lab.practice import practise
from heedful.records import Curve, Metrics

TRAINED_TO = 20
_UNITS, _EMBEDDING, _CHUNK = 10, 3, 20
_ACCEPTS = 0.25  # half the share of a symbol where two are allowed
_RNNS: dict[str, Any] = {
    "lstm": nn.LSTM,
    "gru": nn.GRU,
    "tanh rnn": nn.RNN,
    "relu rnn": partial(nn.RNN, nonlinearity="relu"),
}
_TRANSFORMER = TransformerConfig(
    width=16, heads=2, hidden=32, encoder_layers=0, decoder_layers=2, dropout=0.0, placement="pre"
)
_GATED = ("lstm", "gru")
_LANGUAGES = {2: "aⁿbⁿ", 3: "aⁿbⁿcⁿ"}


class Reader(nn.Module):
    """Symbol 0 starts and ends a word, and the letters follow it."""

    def __init__(self, kind: str, letters: int) -> None:
        super().__init__()
        self.is_recurrent = kind in _RNNS
        widths = (_EMBEDDING, _UNITS) if self.is_recurrent else (_TRANSFORMER.width,) * 2
        self.tokens, self.output = (
            nn.Embedding(letters + 1, widths[0]),
            nn.Linear(widths[1], letters + 1),
        )
        if self.is_recurrent:
            self.core = _RNNS[kind](*widths, batch_first=True)
        else:
            self.core = nn.Sequential(SinusoidalPositions(), Decoder(_TRANSFORMER))

    def forward(self, words: Tensor) -> Tensor:  # [words, steps] to [words, steps, symbols]
        states = self.core(self.tokens(words))
        return self.output(states[0] if self.is_recurrent else states).log_softmax(-1)

    def states(self, word: Tensor) -> Tensor:  # [steps, units]: an LSTM's cells
        state, states = None, []
        for x in self.tokens(word):
            state = self.core(x[None], state)[1]
            states.append(state[1] if isinstance(state, tuple) else state)
        return torch.cat(states)


def words_of(counts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """With their marks, and padded; and which symbols after the first are real."""
    rows = [
        torch.tensor([*range(len(one) + 1), 0]).repeat_interleave(torch.tensor([1, *one, 1]))
        for one in counts
    ]
    words = pad_sequence(rows, batch_first=True, padding_value=-1)
    return words.clamp(min=0), words[:, 1:] >= 0


def accepts(model: Reader, counts: Sequence[Sequence[int]]) -> list[bool]:
    words, is_real = words_of(counts)
    chances = model(words[:, :-1]).gather(2, words[:, 1:, None])[..., 0].exp()
    return ((chances > _ACCEPTS) | ~is_real).all(1).tolist()


@torch.no_grad()
def sweep(model: Reader, letters: int, most: int) -> dict[str, float | None]:
    """The first valid word rejected and, before it, the first near miss accepted.

    In a near miss, one letter's count is off by one.
    """
    rejected = fooled = None
    for start in range(1, most + 1, _CHUNK):
        sizes = range(start, start + _CHUNK)
        valid = zip(sizes, accepts(model, [[n] * letters for n in sizes]), strict=True)
        rejected = next((n for n, is_accepted in valid if not is_accepted), None)
        misses = [
            (n, [n + off * (at == changed) for at in range(letters)])
            for n in range(start, rejected or sizes.stop)
            for changed in range(letters)
            for off in (-1, 1)
        ]
        if misses and fooled is None:
            wrong = zip(misses, accepts(model, [counts for _, counts in misses]), strict=True)
            fooled = next((n for (n, _), is_accepted in wrong if is_accepted), None)
        if rejected:
            break
    right_to = min(one for one in (rejected, fooled, most + 1) if one) - 1
    return {"right_to": right_to, "first_rejected": rejected, "first_near_miss": fooled}


def learn(kind: str, letters: int, steps: int, seed: int) -> Reader:
    torch.manual_seed(seed)
    model = Reader(kind, letters)
    words, is_real = words_of([[n] * letters for n in range(1, TRAINED_TO + 1)])
    wanted = nn.functional.one_hot(words[:, 1:]).float()
    # After an a, both a and b are right. Otherwise it would learn where the training words stop.
    wanted[words[:, :-1] == 1] = torch.tensor([0, 0.5, 0.5, 0])[: letters + 1]
    wanted *= is_real[..., None] / is_real.sum()
    rate = 8e-2 if kind in _GATED else 1e-2  # a counter is exact only once its gates saturate
    practise(
        model,
        lambda: -(model(words[:, :-1]) * wanted).sum(),
        dict,
        steps=steps,
        learning_rate=rate,
        validations=1,
        seed=seed,
    )
    return model


@torch.no_grad()
def _cells(model: Reader, kind: str, letters: int) -> Iterator[Curve]:
    size = 5 * TRAINED_TO
    states = model.states(words_of([[size] * letters])[0][0, :-1])
    for unit, values in enumerate(states.T.tolist()):
        yield Curve(
            plot=f"{kind} on {_LANGUAGES[letters]}, n = {size}",
            series=f"unit {unit}",
            x=tuple(range(len(values))),
            y=tuple(values),
            x_label="letters read",
            y_label="cell" if kind == "lstm" else "state",
        )


def run(full: bool, seeds: Sequence[int]) -> Iterator[Metrics | Curve]:
    most = (25 if full else 10) * TRAINED_TO
    for letters, language in _LANGUAGES.items():
        for kind in (*_RNNS, "transformer"):
            steps = (3500 if kind in _GATED else 2000 if kind in _RNNS else 1000) // (
                1 if full else 5
            )
            models = [learn(kind, letters, steps, seed) for seed in seeds]
            found = [sweep(model, letters, most) for model in models]
            for seed, model, figures in zip(seeds, models, found, strict=True):
                learned = mean(accepts(model, [[n] * letters for n in range(1, TRAINED_TO + 1)]))
                setting: dict[str, str | int] = {"model": kind, "language": language, "seed": seed}
                yield Metrics(
                    setting=setting,
                    figures={"share_learned": float(learned), "tried_to": most, **figures},
                )
            if kind in _GATED:
                best = max(range(len(seeds)), key=lambda at: found[at]["right_to"] or 0)
                yield from _cells(models[best], kind, letters)
    for kind in ("lstm", "relu rnn"):
        precisions = (torch.float32, torch.float16, torch.bfloat16)
        limits = {f"exact_in_{str(one)[6:]}": exact_to(kind, one, 100_000) for one in precisions}
        yield Metrics(
            setting={"model": f"constructed {kind}"}, figures={"tried_to": 100_000, **limits}
        )
