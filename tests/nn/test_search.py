import itertools

import numpy as np
import pytest
import torch

from heedful.nn.search import beam_search, greedy_search, top_k

END, VOCABULARY, STEPS = 0, 4, 4


def log_probs(example, prefix):
    """A model in which every prefix has its own distribution."""
    generator = torch.Generator().manual_seed(hash((example, *prefix)) % 2**31)
    return (2 * torch.randn(VOCABULARY, generator=generator)).log_softmax(0)


class Stepper:
    """Keeps its own history, as a cache does, so a wrong `select` gives wrong scores."""

    def __init__(self, examples):
        self.examples, self.histories = list(examples), [() for _ in examples]

    def next_log_probs(self, tokens):
        batch, beams, _ = tokens.shape
        newest = tokens[..., -1].flatten().tolist()
        self.histories = [(*old, new) for old, new in zip(self.histories, newest, strict=True)]
        rows = [log_probs(self.examples[i // beams], h[1:]) for i, h in enumerate(self.histories)]
        return torch.stack(rows).view(batch, beams, -1)

    def select(self, rows, examples):
        self.histories = [self.histories[row] for row in rows]
        if examples is not None:
            self.examples = [self.examples[example] for example in examples]


def search(examples, method=beam_search, **options):
    start = torch.ones(len(examples), 1, dtype=torch.long)
    return method(Stepper(examples), start, end=END, max_steps=STEPS, **options)


def every_sequence(example, length_penalty):
    for length in range(STEPS + 1):
        for tokens in itertools.product(range(1, VOCABULARY), repeat=length):
            said = (*tokens, END)[:STEPS]
            total = sum(log_probs(example, said[:i])[token].item() for i, token in enumerate(said))
            yield total / len(said) ** length_penalty, list(tokens)


@pytest.mark.parametrize("length_penalty", [0.0, 1.0])
def test_a_wide_beam_equals_exhaustive_search(length_penalty):
    for example, found in enumerate(search(range(3), beams=128, length_penalty=length_penalty)):
        scores, sequences = zip(*sorted(every_sequence(example, length_penalty))[::-1], strict=True)
        assert [one.tokens for one in found] == list(sequences)
        assert [one.score for one in found] == pytest.approx(scores, abs=1e-4)


def test_an_empty_batch_has_no_results():
    assert search([], beams=2) == []


def test_greedy_takes_the_likeliest_token_at_each_step():
    for example, found in enumerate(search(range(20), greedy_search)):
        tokens = []
        while len(tokens) < STEPS and (best := int(log_probs(example, tokens).argmax())) != END:
            tokens.append(best)
        assert found.tokens == tokens


def test_batch_mates_do_not_change_a_beam():
    assert search(range(12), beams=3) == [search([i], beams=3)[0] for i in range(12)]


@pytest.mark.parametrize("length", [1, 5, 300, 2077])
def test_of_equal_values_the_first_wins(length):
    values = np.random.default_rng(length).choice([-np.inf, -2, -1, 0, 0.5], (9, length))
    values[0], values[1, -1] = -np.inf, 1
    largest, columns = top_k(values, 8)
    assert columns.tolist() == np.argsort(-values, kind="stable")[:, :8].tolist()
    assert largest.tolist() == (-np.sort(-values))[:, :8].tolist()
