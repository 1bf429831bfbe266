"""Models that answer without torch.

`graphs/` has the `encode` and the `step` of each network in `nn/`, for every size that `train`
makes. A graph holds no weights: a JSON file beside it lists those that a model must supply. So a
model folder needs no graph, and a user's folder cannot bring one.
"""

from __future__ import annotations

import hashlib
import json
import os
import threading
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from heedful.files.errors import needing_torch
from heedful.nn.config import TransformerConfig
from heedful.runtime.batching import Result, in_threads, usable_cores
from heedful.runtime.model import StoredModel

if TYPE_CHECKING:
    import torch

GRAPHS = Path(__file__).with_name("graphs")
STAGES = ("encode", "step")
WEIGHT = "weights/"  # begins a graph's name for one
_STARTING = threading.Lock()  # or every thread's first batch would start a session of its own


class ExportedModel(StoredModel):
    """It runs in ONNX Runtime until something asks for its `network`, as training does.

    From then on the network has the weights, and does the work.
    """

    framework = "numpy"
    architecture: str  # models that share a network share its graphs
    config: TransformerConfig
    _arrays: dict[str, np.ndarray] | None = None
    _graphs: dict[str, _Session]

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Those of the network that depend on the vocabulary, by the graphs' names for them."""

    @abstractmethod
    def build(self) -> torch.nn.Module:
        """The network, with random weights."""

    def initialise(self, seed: int) -> Self:
        import torch

        torch.manual_seed(seed)
        self.network = self.build()
        return self

    @cached_property
    def network(self) -> Any:  # type: ignore[override]
        with needing_torch():
            import torch

            from heedful.runtime.size_guard import SizeGuard

        weights = {name: torch.from_numpy(one) for name, one in (self._arrays or {}).items()}
        with SizeGuard(weights.values()), torch.random.fork_rng(devices=[]):
            network = self.build()
        network.load_state_dict(weights)
        return network.eval()

    @property
    def is_in_torch(self) -> bool:
        return "network" in vars(self)

    def graph(self, stage: str) -> Path:
        return GRAPHS / f"{self.architecture}-{_shape_name(self.config)}.{stage}.onnx"

    def load(self, weights: Mapping[str, Any]) -> None:
        self._arrays = {
            name: one.astype(np.float32) if one.dtype.kind == "f" else one
            for name, one in weights.items()
        }
        if not self.graph("encode").exists():
            self.network.eval()
            return
        self._graphs, sizes = {}, self.sizes()
        for stage in STAGES:
            for name, shape in _shapes_for(self.graph(stage)).items():
                wanted, found = tuple(sizes.get(size, size) for size in shape), weights[name]
                if found.shape != wanted or found.dtype.kind != "f":
                    raise ValueError(f"{name} is {found.dtype}{found.shape}, not float{wanted}")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_graphs": {}}  # a copy, or a cluster's worker, starts its own

    def weights(self) -> dict[str, np.ndarray]:
        return super().weights() if self.is_in_torch or not self._arrays else self._arrays

    def move_to(self, device: str) -> None:
        """Looking for a GPU takes longer than most jobs, so only "cuda" uses one."""
        if self.is_in_torch or device not in ("auto", "cpu"):
            super().move_to(device)

    def infer(
        self, run: Callable[[list[int]], list[Result]], batches: Sequence[list[int]]
    ) -> list[Result]:
        if self.is_in_torch:
            return super().infer(run, batches)
        return in_threads(run, batches, usable_cores())

    def run(self, stage: str, *arrays: np.ndarray) -> Sequence[np.ndarray]:
        """What the network's method of that name gives."""
        if self.is_in_torch:
            from heedful.runtime.devices import answering

            with answering(self.network):
                return [one.numpy(force=True) for one in self.run_to_train(stage, *arrays)]
        with _STARTING:
            if stage not in self._graphs:
                self._graphs[stage] = _Session(self.graph(stage), self.weights())
        return self._graphs[stage].run(arrays)

    def run_to_train(self, stage: str, *arrays: Any) -> Sequence[torch.Tensor]:
        from heedful.runtime.devices import tensors_for

        return getattr(self.network, stage)(*tensors_for(self.network, *arrays))


@cache
def _shape_name(config: TransformerConfig) -> str:
    shape = repr(astuple(replace(config, dropout=0.0)))
    return f"{config.width}-{hashlib.sha256(shape.encode()).hexdigest()[:6]}"


def _shapes_for(graph: Path) -> dict[str, list[Any]]:
    """Of the weights that it needs. A size that depends on the vocabulary is given by name."""
    return json.loads(graph.with_suffix(".json").read_bytes())


class _Session:
    def __init__(self, path: Path, weights: Mapping[str, np.ndarray]) -> None:
        # Or it reports each run to Microsoft. Its call to stop that comes after the first report.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        # A weight of a fixed shape becomes a constant, which the runtime lays out for speed.
        constants, self._tables = dict[str, Any](), dict[str, Any]()
        for name, shape in _shapes_for(path).items():
            value = onnxruntime.OrtValue.ortvalue_from_numpy(weights[name])
            (self._tables if isinstance(shape[0], str) else constants)[WEIGHT + name] = value
        options = onnxruntime.SessionOptions()
        options.add_external_initializers(list(constants), list(constants.values()))
        options.intra_op_num_threads = 1  # each core takes a batch of its own
        options.enable_mem_pattern = False  # no two batches have the same shape
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._names = [one.name for one in self._session.get_inputs()]

    def run(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self._session.run(None, dict(zip(self._names, arrays, strict=False)) | self._tables)
