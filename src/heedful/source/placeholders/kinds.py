"""The kinds of source, by what has become of their names."""

from __future__ import annotations

from enum import StrEnum

from heedful.naming.features import Features
from heedful.source.reading.tags import FACT_TRAITS


class SourceKind(StrEnum):
    """A model is calibrated on each apart, and stores these values."""

    ORDINARY = ""
    MINIFIED = "minified"  # JavaScript: variables are gone, properties stay
    OBFUSCATED = "obfuscated"  # Java: classes and members are gone, the libraries' stay
    DECOMPILED = "decompiled"  # C: all is gone but imports and strings
    NUMBERED = "numbered"  # any language: only the functions' names are gone

    @property
    def trait(self) -> int:
        return FACT_TRAITS[self] if self else 0


def kind_of(features: Features) -> SourceKind:
    traits = int.from_bytes(features.traits, "little")
    return next((kind for kind in SourceKind if traits & kind.trait), SourceKind.ORDINARY)
