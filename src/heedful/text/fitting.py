"""The sizes and schedules that train a text model without configuration."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import nn

from heedful.nn.config import TransformerConfig
from heedful.nn.positions import rotary_frequencies
from heedful.text.network import TextConfig, TextNetwork


class TextRecipe(NamedTuple):
    network: TextConfig  # its vocabulary is the most that the tokenizer may learn
    schedule: dict[str, Any]  # `epochs` is where more would only learn the data by heart
    least_steps: int  # on small data, there are more epochs


_SMALL = TransformerConfig(
    width=128, heads=4, hidden=256, encoder_layers=0, decoder_layers=0, placement="pre"
)
_ROTARY = replace(_SMALL, rotary=rotary_frequencies(32))
_CLASSIFYING = {"epochs": 3, "batch_tokens": 1024, "learning_rate": 1e-3, "adam_boost": 3}
_READER = TextConfig(
    core=replace(_ROTARY, encoder_layers=2, dropout=0.3),
    vocabulary=16_000,
    context=512,
    positions="none",
)

SMALL = {
    "translator": TextRecipe(
        TextConfig(
            core=replace(_ROTARY, encoder_layers=4, decoder_layers=3, dropout=0.25),
            vocabulary=6000,
            context=256,
            positions="sinusoidal",
        ),
        {"epochs": 40, "batch_tokens": 2048, "learning_rate": 5e-3, "dropout_ramp": 14},
        1500,
    ),
    "generator": TextRecipe(
        TextConfig(
            core=replace(_ROTARY, decoder_layers=4, hidden=512, dropout=0.2),
            vocabulary=2000,
            context=128,
            positions="none",
        ),
        {"epochs": 20, "batch_tokens": 2048, "learning_rate": 5e-3, "dropout_ramp": 20},
        500,
    ),
    "masked-words": TextRecipe(
        replace(
            _READER, core=replace(_ROTARY, encoder_layers=4), vocabulary=4000, masked_head=True
        ),
        {"epochs": 60, "batch_tokens": 4096, "dropout_ramp": 40},
        1000,
    ),
    "classifier": TextRecipe(_READER, _CLASSIFYING, 200),
    "lstm": TextRecipe(
        replace(_READER, core=replace(_SMALL, encoder_layers=2, dropout=0.3), recurrent=True),
        _CLASSIFYING,
        200,
    ),
}

# "Attention Is All You Need": 100,000 updates of 25,000 tokens, and the last five checkpoints.
BASE = TextRecipe(
    TextConfig(core=TransformerConfig(attention_bias=False), vocabulary=37_000, context=256),
    {
        "steps": 100_000,
        "batch_tokens": 3125,
        "accumulate": 8,
        "learning_rate": (512 * 4000) ** -0.5,
        "warm_up_steps": 4000,
        "weight_decay": 0.0,
        "clip": math.inf,
        "muon": False,
        "adam_epsilon": 1e-9,
        "validations": 72,
        "average": 5,
    },
    0,
)


def new_network(config: TextConfig, seed: int) -> TextNetwork:
    torch.manual_seed(seed)
    network = TextNetwork(config)
    if config.core.placement == "post":  # as published
        for module in network.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
    if config.labels:  # most words are rare, and should start by saying nothing
        network.tokens.weight.data *= 0.1
    return network


def adapting(config: TextConfig) -> TextRecipe:
    """Small steps for a trained model: smaller the wider it is."""
    rate = 5e-5 * (768 / config.core.width) ** 1.3
    schedule = {"epochs": 2, "batch_tokens": 768, "learning_rate": rate, "validations": 3}
    return TextRecipe(config, schedule | {"muon": False, "weight_decay": 0.01}, 40)


def settings_for(recipe: TextRecipe, tokens: float) -> dict[str, Any]:
    """Of the schedule, for so many tokens of training data."""
    settings = recipe.schedule | {"least_steps": recipe.least_steps}
    if "epochs" in settings:
        settings["batch_tokens"] = min(settings["batch_tokens"], max(256, int(tokens) // 50))
    return settings
