"""Records for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import click

from heedful.report.records import Evidence, Function, Metrics, Record
from heedful.report.safe import printable

METRIC_TITLES = {
    "functions": "functions",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "exact_match": "exact",
    "accessors": "accessors",
    "accessors_f1": "their F1",
    "others_f1": "others' F1",
    "confident_share": "confident",
    "confident_precision": "precision",
}


def text(
    records: Iterable[Record], *, findings: bool = False, colour: bool = False
) -> Iterator[str]:
    """Errors are left out: they go to the other stream."""

    def paint(content: str, **style: Any) -> str:
        return click.style(printable(content), **style) if colour else printable(content)

    heading = None
    for record in records:
        if isinstance(record, Metrics):
            if heading is None:
                heading = _table_row("language", METRIC_TITLES.values())
                yield paint(heading, bold=True) + "\n"
            figures = (figure(record.figures[metric]) for metric in METRIC_TITLES)
            yield _table_row(record.language, figures) + "\n"
        elif isinstance(record, Function) and findings:
            yield paint(f"{record.path}:{record.line}:{record.column}: ", bold=True)
            yield paint(finding_message(record)) + "\n"
        elif isinstance(record, Function):
            if record.path != heading:
                yield ("" if heading is None else "\n") + paint(record.path, bold=True) + "\n"
                heading = record.path
            best, *others = (f"{one.name} {one.confidence:.2f}" for one in record.suggestions)
            notes = [record.suggestions[0].reason, None if record.confident else "unsure"]
            best += f" ({', '.join(filter(None, notes))})" * any(notes)
            place = f"{record.line:>5}" if record.address is None else f"{record.address:>8x}"
            name = f"{record.name or '-':<{24 if record.address is None else 12}}"
            yield f"{place}  {paint(name, fg='cyan')} "
            if record.confident:
                yield paint(f"-> {best}", fg="green", bold=True)
            else:
                yield paint(f"?  {best}", fg="yellow")
            yield paint("".join(f"  {other}" for other in others), dim=True) + "\n"
            if record.evidence:
                indent = " " * (35 if record.address is None else 26)
                yield indent + paint(f"from {_reasons(record.evidence[:3])}", dim=True) + "\n"


def finding_message(function: Function) -> str:
    best = function.suggestions[0]
    return (
        f"`{function.name}` may mislead: this reads like `{best.name}` ({best.confidence:.2f}), "
        f"from {_reasons(function.evidence[:3]) or 'its shape'}"
    )


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.1f}"


def where(clue: Evidence) -> str:
    if clue.address is not None:
        return f"{clue.source} at {clue.address:x}"
    return clue.source if clue.line is None else f"{clue.source}, line {clue.line}"


def _reasons(evidence: Iterable[Evidence]) -> str:
    return ", ".join(
        clue.text if clue.address else f"{clue.text} ({where(clue)})" for clue in evidence
    )


def _table_row(first: str, cells: Iterable[str]) -> str:
    widths = (max(len(title), 5) + 2 for title in METRIC_TITLES.values())
    return f"{first:<11}" + "".join(f"{c:>{w}}" for c, w in zip(cells, widths, strict=True))
