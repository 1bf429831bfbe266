"""Small attention models that read programs, graphs and text, and show what they looked at."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from heedful.files.errors import needing_torch

if TYPE_CHECKING:
    from heedful.api.auditing import audit
    from heedful.api.baseline import Baseline
    from heedful.api.completing import complete, surprises
    from heedful.api.describing import describe
    from heedful.api.evaluation import evaluate
    from heedful.api.finding import search, similar
    from heedful.api.graphs import bottlenecks, explain_graphs, predict_graphs
    from heedful.api.lab import lab
    from heedful.api.models import load_model
    from heedful.api.naming import check, name
    from heedful.api.preparing import prepare
    from heedful.api.symbols import write_symbols
    from heedful.api.text import classify, generate, translate
    from heedful.api.training import train
    from heedful.api.vectors import Vectors, analogy, code_vectors, name_vectors
    from heedful.binary.namer import BinaryNamer
    from heedful.files.errors import HeedfulError
    from heedful.graph.model import GraphModel
    from heedful.naming.namer import Namer
    from heedful.papers.nero.model import Nero
    from heedful.papers.paths.code2seq import Code2Seq
    from heedful.papers.paths.code2vec import Code2Vec
    from heedful.papers.paths.diffuser import DiffuserNamer
    from heedful.probe.ceilings import Ceilings, angles_to_ones, attention_ceilings
    from heedful.probe.hull import selectability
    from heedful.records import (
        AttentionMap,
        Bottleneck,
        Bounds,
        Candidate,
        Completion,
        Curve,
        Description,
        Edge,
        Error,
        Evidence,
        Excerpt,
        Explanation,
        Function,
        Gaze,
        Head,
        Label,
        Match,
        Metrics,
        Node,
        Pair,
        Prediction,
        Span,
        Suggestion,
        Text,
        Unparsed,
        Verdict,
    )
    from heedful.source.completing.completer import Completer
    from heedful.source.describing.describer import Describer
    from heedful.text.classifier import Classifier, LstmClassifier, MaskedWords
    from heedful.text.generator import Generator
    from heedful.text.translator import Translator

__version__ = "0.1.0"
__all__ = [
    "AttentionMap",
    "Baseline",
    "BinaryNamer",
    "Bottleneck",
    "Bounds",
    "Candidate",
    "Ceilings",
    "Classifier",
    "Code2Seq",
    "Code2Vec",
    "Completer",
    "Completion",
    "Curve",
    "Describer",
    "Description",
    "DiffuserNamer",
    "Edge",
    "Error",
    "Evidence",
    "Excerpt",
    "Explanation",
    "Function",
    "Gaze",
    "Generator",
    "GraphModel",
    "Head",
    "HeedfulError",
    "Label",
    "LstmClassifier",
    "MaskedWords",
    "Match",
    "Metrics",
    "Namer",
    "Nero",
    "Node",
    "Pair",
    "Prediction",
    "Span",
    "Suggestion",
    "Text",
    "Translator",
    "Unparsed",
    "Vectors",
    "Verdict",
    "analogy",
    "angles_to_ones",
    "attention_ceilings",
    "audit",
    "bottlenecks",
    "check",
    "classify",
    "code_vectors",
    "complete",
    "describe",
    "evaluate",
    "explain_graphs",
    "generate",
    "lab",
    "load_model",
    "name",
    "name_vectors",
    "predict_graphs",
    "prepare",
    "search",
    "selectability",
    "similar",
    "surprises",
    "train",
    "translate",
    "write_symbols",
]

# Imported on first use, so that `--help` and the workers load only what they need.
_HOMES = {
    "api.auditing": ("audit",),
    "api.baseline": ("Baseline",),
    "api.completing": ("complete", "surprises"),
    "api.describing": ("describe",),
    "api.evaluation": ("evaluate",),
    "api.finding": ("search", "similar"),
    "api.graphs": ("bottlenecks", "explain_graphs", "predict_graphs"),
    "api.lab": ("lab",),
    "api.models": ("load_model",),
    "api.naming": ("check", "name"),
    "api.preparing": ("prepare",),
    "api.symbols": ("write_symbols",),
    "api.text": ("classify", "generate", "translate"),
    "api.training": ("train",),
    "api.vectors": ("Vectors", "analogy", "code_vectors", "name_vectors"),
    "binary.namer": ("BinaryNamer",),
    "papers.nero.model": ("Nero",),
    "files.errors": ("HeedfulError",),
    "graph.model": ("GraphModel",),
    "naming.namer": ("Namer",),
    "probe.ceilings": ("Ceilings", "angles_to_ones", "attention_ceilings"),
    "probe.hull": ("selectability",),
    "source.completing.completer": ("Completer",),
    "source.describing.describer": ("Describer",),
    "papers.paths.diffuser": ("DiffuserNamer",),
    "papers.paths.code2seq": ("Code2Seq",),
    "papers.paths.code2vec": ("Code2Vec",),
    "text.classifier": ("Classifier", "LstmClassifier", "MaskedWords"),
    "text.generator": ("Generator",),
    "text.translator": ("Translator",),
}


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(attribute: str) -> object:
        if attribute not in __all__:
            raise AttributeError(f"module 'heedful' has no attribute {attribute!r}")
        home = next((home for home, names in _HOMES.items() if attribute in names), "records")
        with needing_torch():
            return getattr(importlib.import_module(f"heedful.{home}"), attribute)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
