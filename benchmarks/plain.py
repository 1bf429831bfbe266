"""The peer for `benchmarks.speed`: one process, torch's own Transformer, greedy, no cache.

It has the bundled model's reader, sizes and weights, so it does the same work a function, except
that it gives no confidence and no evidence.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor, nn

import heedful
from heedful.files.inputs import Input
from heedful.naming.batch import make_batch, words_of
from heedful.nn.inputs import END, MASKED, MAX_NAME_WORDS, START, UNKNOWN
from heedful.pipeline.reading import Options, read_input
from heedful.pipeline.sources import Sources
from heedful.source.reading.reader import SourceFunction

BATCH = 128
_THEIR_NAMES = {
    "around_attention.norm": "norm1",
    "around_cross_attention.norm": "norm2",
    "cross_attention.output": "multihead_attn.out_proj",
    "attention.output": "self_attn.out_proj",
    "feed_forward.expand": "linear1",
    "feed_forward.contract": "linear2",
}


class TorchStack(nn.Module):
    """Gives one of torch's stacks the call and the weights of ours."""

    def __init__(self, theirs: nn.Module, ours: nn.Module, last_norm: str) -> None:
        super().__init__()
        self.theirs, weights, state = theirs, ours.state_dict(), {}
        for key, value in weights.items():
            if ".query." in key:
                value = torch.cat(
                    [weights[key.replace("query", p)] for p in ("query", "key", "value")]
                )
                key = key.replace("cross_attention.query.", "multihead_attn.in_proj_")
                key = key.replace("attention.query.", "self_attn.in_proj_")
            for old, new in {**_THEIR_NAMES, "around_feed_forward.norm": last_norm}.items():
                key = key.replace(old, new)
            if ".key." not in key and ".value." not in key:
                state[key] = value
        theirs.load_state_dict(state)

    def forward(self, x: Tensor, other: Tensor, **options: Tensor) -> Tensor:
        if not options:
            return self.theirs(x, src_key_padding_mask=~other)
        future = nn.Transformer.generate_square_subsequent_mask(x.size(1))
        return self.theirs(x, other, future, memory_key_padding_mask=~options["memory_visible"])


def plain_namer() -> heedful.Namer:
    namer = heedful.load_model(device="cpu")
    network, c = namer.network, namer.network.config
    sizes = (c.width, c.heads, c.encoder_layers, c.decoder_layers, c.hidden)
    theirs = nn.Transformer(*sizes, dropout=0.0, batch_first=True, norm_first=True)
    network.encoder = TorchStack(theirs.encoder, network.encoder, "norm2")
    network.decoder = TorchStack(theirs.decoder, network.decoder, "norm3")
    network.eval()
    return namer


def greedy(namer: heedful.Namer, functions: list[SourceFunction]) -> Iterator[tuple[str, ...]]:
    features = [function.features for function in functions]
    words, tags, traits, links = map(torch.from_numpy, make_batch(features, namer.vocabulary))
    memory = namer.network.read(words, tags, traits, links)
    said = torch.full((len(features), 1), START)
    while said.size(1) <= MAX_NAME_WORDS and not (said == END).any(1).all():
        logits = namer.network.decode(memory, words, links, said[:, None])[:, 0, -1]
        logits[:, [UNKNOWN, MASKED]] = -torch.inf
        said = torch.cat([said, logits.argmax(-1, keepdim=True)], 1)
    for row, one in zip(said[:, 1:].tolist(), features, strict=True):
        yield words_of(row[: [*row, END].index(END)], one, namer.vocabulary)


def functions_of(item: Input) -> list[SourceFunction]:
    try:
        return read_input(item, Options())
    except heedful.HeedfulError:
        return []


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--sort", action="store_true", help="batch functions of like length")
    options = parser.parse_args()
    namer = plain_namer()
    functions = (
        function for item in Sources(options.paths).inputs() for function in functions_of(item)
    )
    while chunk := list(islice(functions, 8 * BATCH)):
        if options.sort:
            chunk.sort(key=lambda function: len(function.features.words))
        for start in range(0, len(chunk), BATCH):
            batch = chunk[start : start + BATCH]
            for function, words in zip(batch, greedy(namer, batch), strict=True):
                print(json.dumps({"name": function.name, "line": function.line, "words": words}))


if __name__ == "__main__":
    main()
