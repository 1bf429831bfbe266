"""The sizes that train a completer without configuration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from heedful.nn.config import TransformerConfig
from heedful.source.completing.completer import Completer
from heedful.source.completing.grammar import Grammar
from heedful.source.completing.outline import Outline
from heedful.source.completing.task import CONTEXT_TOKENS

SHAPE = TransformerConfig(
    width=128, heads=4, hidden=256, encoder_layers=3, decoder_layers=2, dropout=0.0, placement="pre"
)
# The paper's width of 512 would let a CPU learn about one target a second.
_SLM_SHAPE = replace(SHAPE, width=64, heads=8, hidden=128, encoder_layers=4)
BATCH_TOKENS = 16 * CONTEXT_TOKENS


def new_completer(model_type: str, projects: Sequence[Sequence[Outline]], seed: int) -> Completer:
    is_slm = model_type == "slm"
    grammar = Grammar.learn(projects, size=8000, sayable=1000 if is_slm else 3000)
    shape = _SLM_SHAPE if is_slm else SHAPE
    return Completer.of_type(model_type)(model_type, shape, grammar).initialise(seed)
