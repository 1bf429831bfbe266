"""From a checkpoint's folder to a network and a tokenizer."""

from __future__ import annotations

from pathlib import Path

import torch

from heedful.files.errors import HeedfulError
from heedful.runtime.folder import CONFIG, as_a_model, read_json
from heedful.text.imported.architectures import type_of_checkpoint
from heedful.text.imported.families import FAMILIES
from heedful.text.imported.options import HubConfig
from heedful.text.imported.tokens import import_tokenizer
from heedful.text.imported.weights import Weights
from heedful.text.network import TextNetwork
from heedful.text.tokenizer import Tokenizer


def import_checkpoint(folder: Path, wanted: str) -> tuple[TextNetwork, Tokenizer]:
    fields = read_json(folder / CONFIG)
    if (kind := type_of_checkpoint(fields, folder)) != wanted:
        raise HeedfulError(f"holds a model of type {kind}, not {wanted}", folder)
    with as_a_model(folder):
        options = HubConfig(fields)
        options.require(add_cross_attention=False, is_encoder_decoder=False, pruned_heads={})
        options.require(quantization_config=None)
        weights = Weights(folder)
        config = FAMILIES[fields["model_type"]](options, weights, kind)
        options.refuse_the_rest()
        weights.refuse_the_rest()
        with torch.device("meta"):
            network = TextNetwork(config)
        network.load_state_dict(weights.ours, assign=True)
        tokenizer = import_tokenizer(folder, fields, config.vocabulary)
        tokenizer = tokenizer.fitted(config.vocabulary, kind)
    return network.eval(), tokenizer
