"""Text models beside their peers: `python -m benchmarks.text_speed training SOURCE TARGET`,
`... generation [MODEL]`, or `... perplexity TEXT [MODEL]`.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

import heedful
from benchmarks.clock import compare
from benchmarks.projects import print_row
from heedful.api.models import located
from heedful.cli.tuning import tune_process
from heedful.files.datasets import read_data
from heedful.nn.positions import SinusoidalPositions
from heedful.runtime.batching import shuffled_batches
from heedful.text import fitting
from heedful.text.corpus import TextOptions, read_parallel
from heedful.text.network import TextConfig
from heedful.text.scoring import score_generator
from heedful.text.tasks import TextTask
from heedful.text.tokenizer import Tokenizer
from heedful.text.translator import SMOOTHING
from heedful.training.optimizer import make_optimizers

GPT2 = "openai-community/gpt2"
_PROMPT = "The fox could not jump over the fence because it was too high, so"
_NEW_TOKENS, _BATCHES = 64, 8


class PlainTranslator(nn.Module):
    """`nn.Transformer` with our sizes, and with dropout only where ours has it."""

    def __init__(self, config: TextConfig) -> None:
        super().__init__()
        core = config.core
        self.tokens, self.dropout = nn.Embedding(config.vocabulary, core.width), core.dropout
        nn.init.normal_(self.tokens.weight, std=core.width**-0.5)
        sizes = core.width, core.heads, core.encoder_layers, core.decoder_layers, core.hidden
        self.core = nn.Transformer(*sizes, core.dropout, batch_first=True, norm_first=True)
        for layer in (*self.core.encoder.layers, *self.core.decoder.layers):
            layer.dropout.p = 0.0
        for module in self.core.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0

    def embed(self, ids: Tensor) -> Tensor:
        x = SinusoidalPositions()(self.tokens(ids) * self.tokens.embedding_dim**0.5)
        return functional.dropout(x, self.dropout)

    def loss(self, source: Tensor, visible: Tensor, target: Tensor, is_token: Tensor) -> Tensor:
        states = self.core(
            self.embed(source),
            self.embed(target[:, :-1]),
            tgt_mask=self.core.generate_square_subsequent_mask(target.size(1) - 1),
            src_key_padding_mask=~visible,
            memory_key_padding_mask=~visible,
            tgt_is_causal=True,
        )
        wanted = target.masked_fill(~is_token, -100)[:, 1:].flatten()
        logits = states.flatten(0, 1) @ self.tokens.weight.T
        return functional.cross_entropy(logits, wanted, label_smoothing=SMOOTHING)


def training(source: str, target: str) -> None:
    sides = [
        [line.text for line in side]
        for side in zip(*read_parallel([source, target], TextOptions()), strict=True)
    ]
    config = fitting.SMALL["translator"].network
    tokenizer = Tokenizer.learn(sides[0] + sides[1], config.vocabulary, sentences=True)
    config = replace(config, vocabulary=len(tokenizer))
    ours = heedful.Translator(fitting.new_network(config, 0), tokenizer)
    task = TextTask(ours, list(zip(*map(tokenizer.encode, sides), strict=True)), [])
    batches, plain = shuffled_batches(task.lengths, 2048, 0, 0)[:_BATCHES], PlainTranslator(config)

    def plain_loss(batch: list[int]) -> Tensor:
        sources, targets = zip(*(task.training[index] for index in batch), strict=True)
        return plain.loss(*ours.padded(sources), *ours.padded(targets))

    def run_with(
        network: nn.Module, loss: Callable[[list[int]], Tensor], muon: bool
    ) -> Callable[[], None]:
        optimizers = make_optimizers(network, 1e-4, 0.0, muon)

        def run() -> None:
            for batch in batches:
                network.zero_grad()
                loss(batch).backward()
                for optimizer in optimizers:
                    optimizer.step()

        return run

    our_run = partial(run_with, ours.network, lambda batch: task.loss(batch)[0])
    runs = {
        "nn.Transformer, AdamW": run_with(plain, plain_loss, False),
        "heedful, AdamW": our_run(False),
        "heedful, Muon": our_run(True),
    }
    compare(sum(len(ids) for b in batches for i in b for ids in task.training[i]), "Tokens", runs)


def generation(name: str = GPT2) -> None:
    import ctranslate2
    import transformers

    folder = str(located(name))
    ours, rounded = (heedful.load_model(folder, precision=p) for p in ("float32", "int8"))
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    (ids,) = ours.tokenizer.encode([_PROMPT])
    with tempfile.TemporaryDirectory() as out:
        converter = ctranslate2.converters.TransformersConverter(folder)
        converter.convert(out, quantization="int8", force=True)
        native = ctranslate2.Generator(
            out, compute_type="int8", intra_threads=torch.get_num_threads()
        )
    lengths = {"max_length": _NEW_TOKENS, "min_length": _NEW_TOKENS}

    def our_run(model: heedful.Generator) -> Callable[[], object]:
        model.tokenizer.marks = replace(model.tokenizer.marks, ends=())  # all say as much
        return lambda: heedful.generate(_PROMPT, model=model, max_tokens=_NEW_TOKENS)

    runs = {
        "transformers, float32": lambda: theirs.generate(
            torch.tensor([ids]),
            max_new_tokens=_NEW_TOKENS,
            min_new_tokens=_NEW_TOKENS,
            do_sample=False,
            pad_token_id=0,
        ),
        "heedful, float32": our_run(ours),
        "heedful, int8": our_run(rounded),
        "CTranslate2, int8": lambda: native.generate_batch(
            [list(map(ours.tokenizer.name, ids))], include_prompt_in_result=False, **lengths
        ),
    }
    compare(_NEW_TOKENS, "Tokens", runs)


def perplexity(path: str, name: str = GPT2, tokens: str = "16384") -> None:
    """Over the text's first `tokens`."""
    model = heedful.load_model(name)
    ids = model.stream_of([read_data(path)])[: int(tokens) + 1]
    print_row("Precision", "Tokens", "Perplexity")
    for precision in ("float32", "int8"):
        figures = score_generator(heedful.load_model(model, precision=precision), ids).figures
        print_row(precision, figures["tokens"], f"{figures['perplexity']:.2f}")


def main() -> None:
    measures = {measure.__name__: measure for measure in (training, generation, perplexity)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("arguments", nargs="*")
    options = parser.parse_args()
    tune_process()
    measures[options.measure](*options.arguments)


if __name__ == "__main__":
    main()
