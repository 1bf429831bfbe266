"""Small attention models that name functions, and show what they looked at."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heedful.api.baseline import Baseline
    from heedful.api.evaluation import evaluate
    from heedful.api.models import load_model
    from heedful.api.naming import check, name
    from heedful.api.symbols import write_symbols
    from heedful.api.training import train
    from heedful.binary.namer import BinaryNamer
    from heedful.binary.nero import Nero
    from heedful.files.errors import HeedfulError
    from heedful.naming.namer import Namer
    from heedful.report.records import Error, Evidence, Excerpt, Function, Metrics, Suggestion

__version__ = "0.1.0"
__all__ = [
    "Baseline",
    "BinaryNamer",
    "Error",
    "Evidence",
    "Excerpt",
    "Function",
    "HeedfulError",
    "Metrics",
    "Namer",
    "Nero",
    "Suggestion",
    "check",
    "evaluate",
    "load_model",
    "name",
    "train",
    "write_symbols",
]

# Imported on first use, so that `--help` and the workers load only what they need.
_HOMES = {
    "Baseline": "api.baseline",
    "BinaryNamer": "binary.namer",
    "Nero": "binary.nero",
    "write_symbols": "api.symbols",
    "HeedfulError": "files.errors",
    "Namer": "naming.namer",
    "check": "api.naming",
    "evaluate": "api.evaluation",
    "load_model": "api.models",
    "name": "api.naming",
    "train": "api.training",
}


def __getattr__(attribute: str) -> object:
    if attribute not in __all__:
        raise AttributeError(f"module 'heedful' has no attribute {attribute!r}")
    home = _HOMES.get(attribute, "report.records")
    return getattr(importlib.import_module(f"heedful.{home}"), attribute)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
