"""Export the networks in `heedful.nn` to `heedful/runtime/graphs`: `python -m recipes.graphs`.

Run it after changing one of them, or a size that `train` makes. It needs the extra `export`.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from heedful.files.inputs import Input
from heedful.naming.decoding import Encoded
from heedful.naming.fitting import BASE, SMALL
from heedful.naming.namer import Namer
from heedful.naming.vocabulary import SPECIAL, Vocabulary
from heedful.nn.attention import recorded_attention
from heedful.pipeline.reading import Options, read_input
from heedful.runtime.exported import GRAPHS, STAGES, WEIGHT, ExportedModel
from heedful.runtime.folder import WEIGHTS
from heedful.source.completing.completer import Completer
from heedful.source.completing.documents import Document
from heedful.source.completing.grammar import Grammar
from heedful.source.completing.outline import Outline
from heedful.source.completing.steps import example_of
from heedful.source.completing.targets import targets_of
from heedful.source.completing.training import SHAPE
from heedful.source.describing.describer import Describer

EXAMPLE = Path(__file__).parents[1] / "examples/Account.java"
# That of the smallest folders, with which the stored formats are tested.
TINY = replace(SMALL, width=8, heads=2, hidden=8, encoder_layers=1)
# The axes that no input changes, by the name of a stage's argument. All others are left open.
FIXED_AXES = {
    **dict.fromkeys(("tags", "traits", "memory", "sources"), (-1,)),
    **dict.fromkeys(("tokens", "counts", "labels", "questions"), (-1,)),
    **dict.fromkeys(("keys_and_values", "past"), (1, 2, -1)),
    "hole_bias": (2,),
}


def models() -> Iterator[ExportedModel]:
    """One of each shape, with random weights. Their sizes are primes, so none is mistaken."""
    vocabulary = Vocabulary([*SPECIAL, *(f"w{n}" for n in range(1004))], 503)
    for config in (TINY, SMALL, BASE):
        yield Namer(config, vocabulary).initialise(0)
        yield Describer(config, vocabulary).initialise(0)
    grammar = Grammar.learn([[_outline()] * 2], size=1009, sayable=23)
    for config in (TINY, SHAPE):
        yield Completer("completer", config, grammar).initialise(0)


def _outline() -> Outline:
    return Document.open(EXAMPLE.name, EXAMPLE.read_bytes()).outline()


def sample_inputs(model: ExportedModel) -> dict[str, list[Tensor]]:
    """Each stage's arguments, from a real call. No open axis is 0 or 1, which would be fixed."""
    calls, run = {}, model.run

    def recording(stage: str, *arrays: np.ndarray) -> Sequence[np.ndarray]:
        calls[stage] = [torch.tensor(array) for array in arrays]
        return run(stage, *arrays)

    model.run = recording
    if isinstance(model, Completer):
        tree = _outline()
        contexts = model.contexts(tree, targets_of(tree).compound[:3])
        model.log_probs([example_of(context, is_flat=False) for context in contexts])
        *context, past, questions, links, offered, nodes, allowed, texts = calls["step"]
        two_beams = [_doubled(past, 0, 3), _doubled(questions, 1), _doubled(links, 1)]
        calls["step"] = [*context, *two_beams, _doubled(offered, 1), nodes, allowed, texts]
    else:
        features = [one.features for one in read_input(Input(str(EXAMPLE)), Options())[:3]]
        Encoded(model, model.vocabulary, features).log_probs([("a", "b", "c", "d")] * len(features))
        *context, past, choices = calls["step"]
        calls["step"] = [*context, _doubled(past, 0, 3), _doubled(choices, 1)]
    return calls


def _doubled(tensor: Tensor, *axes: int) -> Tensor:
    for axis in axes:
        if not tensor.size(axis):
            tensor = tensor.sum(axis, keepdim=True)
        tensor = tensor.repeat_interleave(2, axis)
    return tensor


class Stage(nn.Module):
    """One method of a network, as a function of its arguments and of the weights."""

    def __init__(self, network: nn.Module, stage: str) -> None:
        super().__init__()
        network.forward = getattr(network, stage)
        self.hidden = [network]  # or its own weights would be exported

    def forward(self, arguments: list[Tensor], weights: dict[str, Tensor]) -> tuple[Tensor, ...]:
        with recorded_attention():  # which writes attention out, whatever the lengths
            return torch.func.functional_call(self.hidden[0], weights, tuple(arguments))


def export(model: ExportedModel, stage: str, arguments: list[Tensor]) -> None:
    network, open_axis = model.network.eval(), torch.export.Dim.DYNAMIC
    names = list(inspect.signature(getattr(network, stage)).parameters)
    weights = {name: one.detach() for name, one in network.named_parameters()}
    by_size = {size: name for name, size in model.sizes().items()}
    axes = [
        {axis: open_axis for axis in range(one.dim()) if not _is_fixed(name, one, axis)}
        for name, one in zip(names, arguments, strict=True)
    ]
    weight_axes = {name: {0: open_axis} if len(w) in by_size else {} for name, w in weights.items()}
    onnx = torch.onnx.export(
        Stage(network, stage).eval(),
        kwargs={"arguments": arguments, "weights": weights},
        dynamic_shapes={"arguments": axes, "weights": weight_axes},
        input_names=[*names, *(WEIGHT + name for name in weights)],
        opset_version=20,
        verbose=False,
    ).model_proto

    graph, used = onnx.graph, {name for node in onnx.graph.node for name in node.input}
    shapes = {}
    for one in graph.input[len(names) :]:
        name = one.name.removeprefix(WEIGHT)
        rows, *rest = weights[name].shape
        if one.name in used:
            shapes[name] = [by_size.get(rows, rows), *rest]
        if one.name not in used or rows not in by_size:
            graph.input.remove(one)
        if one.name in used and rows not in by_size:  # a constant, whose values are elsewhere
            constant = graph.initializer.add(name=one.name, dims=shapes[name])
            constant.data_type, constant.data_location = constant.FLOAT, constant.EXTERNAL
            constant.external_data.add(key="location", value=WEIGHTS)
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # it has the exporting machine's paths
    graph.ClearField("value_info")
    model.graph(stage).write_bytes(onnx.SerializeToString())
    model.graph(stage).with_suffix(".json").write_text(json.dumps(shapes) + "\n")


def _is_fixed(name: str, tensor: Tensor, axis: int) -> bool:
    fixed = (-1,) if name == "links" and tensor.dim() == 4 else FIXED_AXES.get(name, ())
    return axis in fixed or axis - tensor.dim() in fixed


def main() -> None:
    for old in GRAPHS.iterdir():
        old.unlink()
    for model in models():
        arguments = sample_inputs(model)
        for stage in STAGES:
            export(model, stage, arguments[stage])
            print(model.graph(stage).name)


if __name__ == "__main__":
    main()
