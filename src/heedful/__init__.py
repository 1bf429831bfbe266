"""Small attention models that read programs, graphs and text, and show what they looked at."""

import importlib
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from heedful.files.errors import HeedfulError, needing_torch

__version__ = "0.1.0"

# Each name is imported on first use, so that `--help` and the workers load only what they need.
_STUB = Path(__file__).with_suffix(".pyi").read_text()
_HOMES = {name: home for home, name in re.findall(r"from (\S+) import [(\s]*(\w+)", _STUB)}
__all__ = sorted(_HOMES)


def __getattr__(attribute: str) -> object:
    if attribute not in _HOMES:
        raise AttributeError(f"module 'heedful' has no attribute {attribute!r}")
    with needing_torch():
        return getattr(importlib.import_module(_HOMES[attribute]), attribute)


def __dir__() -> list[str]:
    """Only what this install can load, since `help` asks for each."""
    return [*(__all__ if find_spec("torch") else filter(_loads, __all__)), "__version__"]


def _loads(name: str) -> bool:
    with suppress(HeedfulError):
        return bool(__getattr__(name))
    return False
