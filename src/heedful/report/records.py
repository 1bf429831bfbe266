"""What the API returns and the commands print."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SCHEMA = 1


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    name: str
    words: tuple[str, ...]
    confidence: float  # the expected share of its words that the author's name has


@dataclass(frozen=True, kw_only=True)
class Evidence:
    word: str
    weight: float  # its share of the attention
    source: str  # such as "call" or "doc comment"
    line: int | None


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """A function's text, and every word that the model read, for shading."""

    line: int
    text: str
    attention: tuple[Evidence, ...]


@dataclass(frozen=True, kw_only=True)
class Function:
    path: str
    language: str
    name: str
    line: int
    column: int  # from 1, in Unicode code points
    scope: str  # the enclosing type, or ""
    suggestions: tuple[Suggestion, ...]
    confident: bool
    evidence: tuple[Evidence, ...]
    excerpt: Excerpt | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if key != "excerpt"}
        fields["suggestions"] = [
            {**vars(one), "words": list(one.words)} for one in self.suggestions
        ]
        fields["evidence"] = [dict(vars(one)) for one in self.evidence]
        return _line("function", fields)


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """Figures for one language, or for "all". A figure over no functions is None."""

    language: str
    figures: Mapping[str, float | None]

    def to_json(self) -> dict[str, Any]:
        return _line("metrics", {"language": self.language, **self.figures})


@dataclass(frozen=True, kw_only=True)
class Error:
    """An input that could not be read. The others were."""

    path: str
    message: str

    def to_json(self) -> dict[str, Any]:
        return _line("error", vars(self))


Record = Function | Metrics | Error


def _line(kind: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    return {"schema": SCHEMA, "type": kind, **fields}
