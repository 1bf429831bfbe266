"""What the API returns and the commands print."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from types import GenericAlias, NoneType
from typing import TYPE_CHECKING, Any, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    import numpy as np

SCHEMA = 1


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    name: str
    words: tuple[str, ...]
    confidence: float  # the expected share of its words that the author's name has
    reason: str | None = None  # in executables: such as recognised, decoded or system call


@dataclass(frozen=True, kw_only=True)
class Span:
    line: int
    column: int  # from 1, in Unicode code points
    length: int


@dataclass(frozen=True, kw_only=True)
class Evidence:
    text: str  # a word or a path of source code; a call site, string or name in an executable
    weight: float  # its share of the attention
    source: str  # such as "call" or "doc comment"
    line: int | None = None
    address: int | None = None
    ends: tuple[Span, ...] | None = None  # of a path: its two leaves


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    """For shading: a function's text and every word read, or else all its call sites."""

    attention: tuple[Evidence, ...]
    line: int | None = None
    text: str | None = None
    words: tuple[tuple[int, int], ...] = ()  # where each word of the text starts and ends
    overview: Overview | None = None  # of an executable, with one of its functions


@dataclass(frozen=True, kw_only=True)
class Repeat:
    """Another function with a finding's name and fault."""

    path: str
    line: int
    scope: str


@dataclass(frozen=True, kw_only=True)
class Function:
    """In source code it has a line, column and scope. In an executable, an address and a size."""

    path: str
    language: str
    name: str | None  # None if it was stripped
    line: int | None = None
    column: int | None = None  # from 1, in Unicode code points
    scope: str | None = None  # the enclosing type, or ""
    address: int | None = None
    size: int | None = None
    library: str | None = None  # the project that it is part of, such as zlib
    suggestions: tuple[Suggestion, ...]
    confident: bool
    evidence: tuple[Evidence, ...]
    # Only in an executable:
    topics: tuple[str, ...] | None = None  # such as network or cryptography
    callers: tuple[int, ...] | None = None  # by address, with those that take its address
    callees: tuple[int, ...] | None = None  # likewise
    imports: tuple[str, ...] | None = None  # those that it calls
    strings: tuple[str, ...] | None = None
    teaches: int | None = None  # with `advise`: how many functions in doubt would read its name
    # Only from `check`:
    word: str | None = None  # of the name: the one that misleads
    instead: str | None = None  # the word that fits, or what the code returns
    score: float | None = None  # from 0 to 1
    message: str | None = None
    repeats: tuple[Repeat, ...] | None = None
    excerpt: Excerpt | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        library = {} if self.address is None else {"library": self.library}
        return _line("function", _shown(self) | library)


@dataclass(frozen=True, kw_only=True)
class Difference:
    kind: str  # string, call, branches, data or constant
    text: str  # empty for branches
    old: int  # how often the old function has it
    new: int


@dataclass(frozen=True, kw_only=True)
class FunctionPair:
    """A function in two builds. One that was added or removed lacks an address and a size."""

    old_path: str
    new_path: str
    old_language: str
    new_language: str
    old_address: int | None
    new_address: int | None
    old_size: int | None
    new_size: int | None
    name: str | None  # the old build's, or else the new one's
    new_name: str | None  # what the new build itself calls it
    status: str  # same, changed, added or removed
    confidence: float  # that the two are one function, or that the one has no partner
    confident: bool
    differences: tuple[Difference, ...]  # of one without a partner, its strings and calls

    def to_json(self) -> dict[str, Any]:
        return _line("pair", _shown(self))


@dataclass(frozen=True, kw_only=True)
class Library:
    name: str
    version: str | None
    functions: int  # 0 if its messages are there, but its code was not found
    size: int  # of those, in bytes
    evidence: str


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """Addresses where the author's functions lie together."""

    start: int
    end: int
    functions: int


@dataclass(frozen=True, kw_only=True)
class Landmark:
    """A function that an overview points out."""

    address: int
    name: str | None  # the file's, or else a confident suggestion
    evidence: tuple[str, ...]  # how it is entered, or what shows its topic


@dataclass(frozen=True, kw_only=True)
class Topic:
    name: str
    functions: tuple[Landmark, ...]  # the author's, those with the most evidence first


@dataclass(frozen=True, kw_only=True)
class Overview:
    """What an executable is made of. Whatever no library accounts for counts as the author's."""

    path: str
    language: str
    written_in: str  # C, C++, Rust or Go
    toolchain: str  # the compiler, if the file tells, and else only the language
    main: int | None
    entries: tuple[Landmark, ...]  # the other ways in
    functions: int
    size: int  # of those, in bytes
    libraries: tuple[Library, ...]  # linked statically, largest first
    imported: tuple[str, ...]  # the files that the loader brings
    own_functions: int
    own_size: int
    own_share: float  # of the size
    own_ranges: tuple[Stretch, ...]
    topics: tuple[Topic, ...]

    def to_json(self) -> dict[str, Any]:
        return _line("overview", _shown(self))


@dataclass(frozen=True, kw_only=True)
class MatchedLine:
    line: int
    text: str  # without its indent; of a long line, a part
    marks: tuple[tuple[int, int], ...] = field(repr=False)  # where the query's words start and end


@dataclass(frozen=True, kw_only=True)
class Match:
    """A function or a constant that was found; from `analogy`, only a name and its score."""

    path: str | None = None
    line: int | None = None
    address: int | None = None  # in an executable, which has no lines
    language: str | None = None
    scope: str | None = None
    name: str
    score: float  # at most 1; it ranks the matches of one query
    words: tuple[str, ...] | None = None  # those of the query that the function has
    lines: tuple[MatchedLine, ...] | None = None  # a few that have those words
    evidence: tuple[str, ...] | None = None  # in an executable: strings and calls with those words

    def to_json(self) -> dict[str, Any]:
        return _line("match", _shown(self))


@dataclass(frozen=True, kw_only=True)
class Copy:
    path: str
    line: int  # of its name
    end_line: int
    language: str
    scope: str
    name: str
    score: float  # its likeness to the first of its group: 1 for the same body
    excerpt: Excerpt | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Duplicate:
    """A group of functions, each a copy of the first."""

    functions: tuple[Copy, ...]
    score: float  # the least of theirs
    lines: int  # of all but the longest

    def to_json(self) -> dict[str, Any]:
        return _line("duplicate", _shown(self))


@dataclass(frozen=True, kw_only=True)
class Description:
    path: str
    line: int
    language: str
    scope: str
    name: str
    text: str
    comment: str  # the text as a doc comment in this language
    evidence: tuple[Evidence, ...]
    excerpt: Excerpt | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return _line("description", _shown(self))


@dataclass(frozen=True, kw_only=True)
class Node:
    """One step in growing a candidate's tree."""

    label: str
    depth: int
    probability: float
    source: str  # grammar or chosen; for a token, context or vocabulary
    line: int | None = None  # of its nearest use in the context


@dataclass(frozen=True, kw_only=True)
class Candidate:
    code: str
    confidence: float  # the model's probability
    nodes: tuple[Node, ...] = field(default=(), repr=False)


@dataclass(frozen=True, kw_only=True)
class Completion:
    path: str
    line: int
    column: int
    language: str
    candidates: tuple[Candidate, ...]
    code: str | None = None  # what stands there now, unless it is a hole
    bits: float | None = None  # of that code's least likely node, if it was judged
    excerpt: Excerpt | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return _line("completion", _shown(self))


@dataclass(frozen=True, kw_only=True, eq=False)
class AttentionMap:
    kind: str  # self, masked or cross
    queries: tuple[str, ...]
    keys: tuple[str, ...]
    weights: np.ndarray  # [layers, heads, queries, keys]


@dataclass(frozen=True, kw_only=True)
class Text:
    """A translation, or a continuation without its prompt."""

    text: str
    source: str = field(default="", repr=False)  # the line or the prompt
    line: int | None = None
    cut: int | None = None  # tokens of the source that did not fit in the model's context
    unfinished: bool | None = None  # an answer or a translation was stopped before its end
    attention: tuple[AttentionMap, ...] = field(default=(), repr=False)

    def to_json(self) -> dict[str, Any]:
        return _line("text", _shown(self))


@dataclass(frozen=True, kw_only=True)
class Label:
    """A text's class, or the word for its mask. An empty line has none."""

    label: str | None
    confidence: float
    others: tuple[tuple[str, float], ...] = ()  # the next best, with their confidences
    source: str = field(default="", repr=False)
    line: int | None = None
    cut: int | None = None
    attention: tuple[AttentionMap, ...] = field(default=(), repr=False)

    def to_json(self) -> dict[str, Any]:
        others = [{"label": label, "confidence": share} for label, share in self.others]
        return _line("label", _shown(self) | {"others": others})


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """Of a graph, a `node`, or a link from `source` to `target`. With several targets, by name."""

    index: int
    node: int | str | None = None
    source: int | str | None = None
    target: int | str | None = None
    value: float | str | Mapping[str, float | str]
    uncertainty: float | Mapping[str, float]  # a standard deviation; for a class, the others' share
    probability: float | Mapping[str, float] | None = None  # where there are two classes
    probability_of: float | str | Mapping[str, float | str] | None = None  # which of them
    cells: Mapping[str, str] | None = field(default=None, repr=False)  # the input's row

    def to_json(self) -> dict[str, Any]:
        return _line("prediction", _shown(self))


@dataclass(frozen=True, kw_only=True)
class Drawing:
    places: tuple[tuple[float, float], ...]
    edges: tuple[tuple[int, int], ...]
    names: tuple[int | str, ...]
    symbols: tuple[str, ...] | None = None  # of atoms


@dataclass(frozen=True, kw_only=True)
class Edge:
    source: int | str
    target: int | str
    score: float  # crossing times resistance
    crossing: float
    resistance: float
    curvature: float


@dataclass(frozen=True, kw_only=True)
class Pair:
    source: int | str
    target: int | str
    resistance: float
    distance: int


@dataclass(frozen=True, kw_only=True)
class Bottleneck:
    index: int
    nodes: int
    edges: tuple[Edge, ...]  # worst first
    pairs: tuple[Pair, ...]
    sensitivity: tuple[float, ...] | None = None  # of a model, at distance 0, 1, 2...
    drawing: Drawing | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return _line("bottleneck", _shown(self))


@dataclass(frozen=True, kw_only=True)
class Gaze:
    """What one node looks at: a share for each of the graph's nodes."""

    node: int | str
    attention: tuple[float, ...]
    virtual_edges: tuple[float, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Explanation:
    index: int
    prediction: Prediction
    nodes: tuple[int | str, ...]
    importance: tuple[float, ...]  # each node's share
    gazes: tuple[Gaze, ...] = ()  # if the model has attention
    drawing: Drawing | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        own = _shown(self)
        return _line("explanation", own.pop("prediction") | own)


@dataclass(frozen=True, kw_only=True, eq=False)
class Verdict:
    """A key that would be selectable but for its copies is `tied`. Each certificate is checked."""

    kind: str  # selectable, tied or unselectable; undecided if no certificate passed
    query: np.ndarray | None = None  # scores this key above every different one
    weights: dict[int, float] | None = None  # mix other keys into this one, and sum to 1


@dataclass(frozen=True, kw_only=True)
class Bounds:
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Head:
    """What one head can do with an input. What its design leaves unproven is None, with a note."""

    kind: str  # self, masked or cross
    layer: int
    head: int
    space: str  # in which the hull is taken
    keys: int
    unselectable: int | None = None
    tied: int | None = None
    ceilings: tuple[Bounds, ...] | None = None  # one a key
    uniformity: Bounds | None = None  # 1 if it can attend to all keys alike
    angle: float | None = None  # the mean between its queries and the ones vector, in degrees
    notes: tuple[str, ...] = ()
    tokens: tuple[str, ...] = field(default=(), repr=False)
    verdicts: tuple[Verdict, ...] = field(default=(), repr=False)  # with their certificates

    def to_json(self) -> dict[str, Any]:
        verdicts = [verdict.kind for verdict in self.verdicts]
        return _line("head", vars(self) | _shown(self) | {"verdicts": verdicts})


@dataclass(frozen=True, kw_only=True)
class Curve:
    """One line of an experiment's plot."""

    plot: str
    series: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    x_label: str
    y_label: str
    is_log: bool = False

    def to_json(self) -> dict[str, Any]:
        return _line("curve", vars(self) | {"y": [y if math.isfinite(y) else None for y in self.y]})


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """For code, the figures of one language or of "all". A figure over nothing is None."""

    language: str | None = None
    figures: Mapping[str, float | None]
    setting: Mapping[str, str | int] = field(default_factory=dict)  # what they are the figures of

    def to_json(self) -> dict[str, Any]:
        language = {"language": self.language} if self.language else {}
        return _line("metrics", {**language, **self.setting, **self.figures})


@dataclass(frozen=True, kw_only=True)
class Error:
    """An input that could not be read. The others were."""

    path: str
    message: str
    line: int | None = None
    index: int | None = None  # of a graph or a table's row
    cells: Mapping[str, str] | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return _line("error", _shown(self))

    def __str__(self) -> str:
        place = (
            f":{self.line}" if self.line else "" if self.index is None else f", graph {self.index}"
        )
        return f"{self.path}{place}: {self.message}"


@dataclass(frozen=True, kw_only=True)
class Unparsed(Error):
    """Lines of a source file that were not understood. The rest of it was, so this only warns."""

    message: str = "could not be parsed, so functions there may be missing"
    end_line: int

    def to_json(self) -> dict[str, Any]:
        return _line("unparsed", _shown(self))

    def __str__(self) -> str:
        lines = f"{self.line}" + f"-{self.end_line}" * (self.end_line != self.line)
        return f"{self.path}:{lines}: {self.message}"


Record = (
    Function
    | FunctionPair
    | Overview
    | Match
    | Duplicate
    | Description
    | Completion
    | Text
    | Label
    | Prediction
    | Bottleneck
    | Explanation
    | Head
    | Curve
    | Metrics
    | Error
)


def _line(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"schema": SCHEMA, "type": kind, **content}


def _shown(record: Any) -> dict[str, Any]:
    """As plain values, without the fields that its repr hides and those left at None."""
    import msgspec  # the parser workers make records, but print none

    shown = msgspec.convert(record, _json_type(record.__class__), from_attributes=True)
    plain: dict[str, Any] = msgspec.to_builtins(shown, enc_hook=lambda scalar: scalar.item())
    return plain


@cache
def _json_type(hint: Any) -> Any:
    """msgspec leaves out a Struct's defaults but not a dataclass's, so each record gets a twin."""
    from msgspec import NODEFAULT, defstruct

    if get_origin(hint) is tuple:
        return GenericAlias(list, _json_type(get_args(hint)[0]))
    if get_args(hint)[1:] == (NoneType,):
        return _json_type(get_args(hint)[0]) | None
    if not is_dataclass(hint):
        return Any
    hints = get_type_hints(hint)
    shown = [
        (one.name, _json_type(hints[one.name]), None if one.default is None else NODEFAULT)
        for one in fields(hint)
        if one.repr
    ]
    return defstruct("Shown", shown, kw_only=True, omit_defaults=True)
