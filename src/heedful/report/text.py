"""Records for a terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from typing import Any

import click

from heedful.records import (
    Bottleneck,
    Completion,
    Copy,
    Curve,
    Description,
    Duplicate,
    Error,
    Evidence,
    Explanation,
    Function,
    FunctionPair,
    Head,
    Label,
    Match,
    MatchedLine,
    Metrics,
    Overview,
    Prediction,
    Record,
    Text,
)
from heedful.report import audits, graph_text, overviews, pairs
from heedful.report.safe import printable

_METRIC_TITLES = {
    "functions": "functions",
    "holes": "holes",
    "exact_1": "exact",
    "exact_5": "in five",
    "tree_1": "same tree",
    "tree_5": "in five",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "exact_match": "exact",
    "bleu": "BLEU",
    "name_f1": "the name's F1",
    "name_bleu": "its BLEU",
    "accessors": "accessors",
    "accessors_f1": "their F1",
    "others_f1": "others' F1",
    "confident_share": "confident",
    "confident_precision": "precision",
}

_CAPITALS = {name: name.upper() for name in ("bleu", "f1", "rmse", "mae", "auc", "ap", "mrr")}
_FIRST_WIDTHS = {"model": 22, "norm": 22}

Paint = Callable[..., str]


def text(
    records: Iterable[Record],
    *,
    findings: bool = False,
    comments: bool = False,
    colour: bool = False,
) -> Iterator[str]:
    """Errors are left out: they go to the other stream."""

    def paint(content: str, **style: Any) -> str:
        return click.style(printable(content), **style) if colour else printable(content)

    heading, heads = None, []
    for record, is_crowded in _crowding(records):
        if isinstance(record, Metrics):
            titles, cells = metric_cells(record)
            if (row := _table_row(titles, titles)) != heading:
                yield ("\n" if heading else "") + paint(row, bold=True) + "\n"
                heading = row
            yield paint(_table_row(cells, titles)) + "\n"
        elif isinstance(record, Prediction | Bottleneck | Explanation):
            yield from (paint(line) + "\n" for line in graph_text.lines(record))
        elif isinstance(record, Head):
            heads.append(record)
        elif isinstance(record, Match):
            yield from _match(record, paint)
        elif isinstance(record, FunctionPair):
            if (title := pairs.title(record)) != heading:
                yield paint(heading := title, bold=True) + "\n"
            yield from pairs.lines(record, paint)
        elif isinstance(record, Overview):
            yield "\n" * bool(heading)
            yield from (line + "\n" for line in overviews.lines(record, paint))
            heading = record.path
        elif isinstance(record, Duplicate):
            yield from _duplicate(record, paint)
        elif isinstance(record, Text):
            yield printable(record.text, keep="\n\t") + "\n"
        elif isinstance(record, Label):
            yield (
                "\t".join(f"{paint(label)}\t{share:.3f}" for label, share in ranked(record)) + "\n"
            )
        elif isinstance(record, Completion):
            yield from _completion(record, paint)
        elif isinstance(record, Function) and findings:
            yield paint(f"{record.path}:{record.line}:{record.column}: ", bold=True)
            yield paint(finding_message(record)) + "\n"
        elif not isinstance(record, Error | Curve):
            if (title := file_title(record)) != heading:
                yield ("" if heading is None else "\n") + paint(title, bold=True) + "\n"
                heading = title
            if isinstance(record, Function):
                yield from _function(record, is_crowded, paint)
            else:
                yield _description(record, comments, paint)
    if heads:
        yield from (line + "\n" for line in audits.lines(heads))


def file_title(record: Record) -> str:
    """A Mach-O file may hold the program for several processors."""
    path, language = getattr(record, "path", ""), getattr(record, "language", None) or ""
    return f"{path} ({language})" if language.startswith("macho-") else path


def _crowding(records: Iterable[Record]) -> Iterator[tuple[Record, bool]]:
    """Each record, and whether it is one of several functions on a line."""

    def line_of(record: Record) -> tuple[str, int] | None:
        return (record.path, record.line) if isinstance(record, Function) and record.line else None

    for line, group in groupby(records, line_of):
        first = list(islice(group, 2 if line else 0))
        yield from ((record, len(first) > 1) for record in chain(first, group))


def _function(record: Function, is_crowded: bool, paint: Paint) -> Iterator[str]:
    best, *others = (f"{one.name} {one.confidence:.2f}" for one in record.suggestions)
    notes = [record.suggestions[0].reason, None if record.confident else "unsure"]
    notes.append(f"would teach {record.teaches}" if record.teaches else None)
    best += f" ({', '.join(filter(None, notes))})" * any(notes)
    place = f"{record.line:>5}" if record.address is None else f"{record.address:>8x}"
    place = f"{f'{record.line}:{record.column}':>10}" if is_crowded else place
    name = f"{record.name or '-':<{24 if record.address is None else 12}}"
    yield f"{place}  {paint(name, fg='cyan')} "
    if record.confident:
        yield paint(f"-> {best}", fg="green", bold=True)
    else:
        yield paint(f"?  {best}", fg="yellow")
    yield paint("".join(f"  {other}" for other in others), dim=True) + "\n"
    if record.evidence:
        indent = " " * (len(place) + 30 if record.address is None else 26)
        shown = record.evidence[: 1 if record.evidence[0].ends else 3]  # a path is long
        yield indent + paint(f"from {_reasons(shown)}", dim=True) + "\n"


def _match(record: Match, paint: Paint) -> Iterator[str]:
    place = f"{place_of(record)}  " if record.path else ""
    name = paint(full_name(record), fg="cyan", bold=True)
    words = paint(f"  ({', '.join(record.words)})", dim=True) if record.words else ""
    yield f"{record.score:.2f}  {paint(place)}{name}{words}\n"
    if record.evidence:
        yield paint(f"      {'; '.join(record.evidence)}", dim=True) + "\n"
    for line in record.lines or ():
        parts = (
            paint(part, fg="yellow" if is_marked else None) for part, is_marked in marked(line)
        )
        yield paint(f"{line.line:>10}  ", dim=True) + "".join(parts) + "\n"


def place_of(match: Match) -> str:
    return f"{match.path}:{match.line if match.address is None else hex(match.address)}"


def marked(line: MatchedLine) -> list[tuple[str, bool]]:
    """Its text in pieces, each with whether it is a word of the query."""
    edges = [0, *(edge for mark in line.marks for edge in mark), len(line.text)]
    text = line.text.replace("\t", " ")
    return [(text[start:end], bool(n % 2)) for n, (start, end) in enumerate(pairwise(edges))]


def _duplicate(record: Duplicate, paint: Paint) -> Iterator[str]:
    yield paint(copies_summary(record), bold=True) + "\n"
    for copy in record.functions:
        name = paint(full_name(copy), fg="cyan")
        yield f"  {copy.score:.2f}  {paint(f'{copy.path}:{copy.line}')}  {name}\n"
    yield "\n"


def _completion(record: Completion, paint: Paint) -> Iterator[str]:
    code = paint("  " + " ".join(record.code.split()), fg="cyan") if record.code else ""
    bits = "" if record.bits is None else f"  ({record.bits} bits) where the model expected"
    yield paint(f"{record.path}:{record.line}:{record.column}", bold=True) + f"{code}{bits}\n"
    for candidate in record.candidates:
        yield f"  {candidate.confidence:.3f}  {paint(candidate.code, fg='green')}\n"


def _description(record: Description, as_comment: bool, paint: Paint) -> str:
    lines = record.comment.split("\n") if as_comment else [record.text]
    body = f"\n{'':32}".join(map(paint, lines))
    return f"{record.line:>5}  {paint(f'{record.name:<24}', fg='cyan')} {body}\n"


def copies_summary(record: Duplicate) -> str:
    likeness = "the same body" if record.score == 1 else f"{record.score:.0%} alike or more"
    lines = f"{record.lines:,} line{'s' * (record.lines != 1)}"
    return f"{len(record.functions):,} copies, {likeness}: {lines} repeated"


def full_name(match: Match | Copy) -> str:
    return f"{match.scope}.{match.name}" if match.scope else match.name


def ranked(record: Label) -> list[tuple[str, float]]:
    return [(record.label, record.confidence), *record.others] if record.label else []


def metric_tables(rows: Iterable[Metrics]) -> Iterator[tuple[list[str], Iterator[Any]]]:
    """Rows that follow each other and have the same titles make one table."""
    return groupby(map(metric_cells, rows), key=lambda row: row[0])


def metric_cells(metrics: Metrics) -> tuple[list[str], list[str]]:
    """The titles and the figures of a table's row."""
    if metrics.language is None:
        words = (name.split("_") for name in (*metrics.setting, *metrics.figures))
        titles = [" ".join(_CAPITALS.get(word, word) for word in name) for name in words]
        figures = (figure(value, "#.4g") for value in metrics.figures.values())
        return titles, [
            *map(str, metrics.setting.values()),
            *(one.removesuffix(".") for one in figures),
        ]
    shown = [metric for metric in _METRIC_TITLES if metric in metrics.figures]
    titles = ["language", *map(_METRIC_TITLES.__getitem__, shown)]
    return titles, [metrics.language, *(figure(metrics.figures[metric]) for metric in shown)]


def finding_message(function: Function) -> str:
    places = [f"{one.path}:{one.line}" for one in function.repeats or ()]
    more = f" and {len(places) - 3:,} more" * (len(places) > 3)
    repeats = f"; also at {', '.join(places[:3])}{more}" * bool(places)
    return f"{function.message} (score {function.score or 0:.2f}){repeats}"


def figure(value: float | None, form: str = ".1f") -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:{form}}"


def where(piece: Evidence) -> str:
    if piece.address is not None:
        return f"{piece.source} at {piece.address:x}"
    return piece.source if piece.line is None else f"{piece.source}, line {piece.line}"


def _reasons(evidence: Iterable[Evidence]) -> str:
    return ", ".join(
        piece.text if piece.address else f"{piece.text} ({where(piece)})" for piece in evidence
    )


def _table_row(cells: list[str], titles: list[str]) -> str:
    figures = (
        f"{c:>{max(len(t), 5 if titles[0] == 'language' else 7) + 2}}"
        for c, t in zip(cells[1:], titles[1:], strict=True)
    )
    return f"{cells[0]:<{_FIRST_WIDTHS.get(titles[0], 11)}}" + "".join(figures)
