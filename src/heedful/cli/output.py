"""Results go to standard output or a file; errors and progress go to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, NoReturn, TextIO

import click

from heedful.files.errors import HeedfulError, cause_of
from heedful.report.safe import printable

if TYPE_CHECKING:
    from heedful.report.records import Record

FINDINGS, BAD_INPUT, INTERRUPTED = 1, 2, 130
_ENDINGS = {".jsonl": "jsonl", ".csv": "csv", ".html": "html", ".htm": "html", ".sarif": "sarif"}


def complain(message: str) -> None:
    inform(f"error: {message}", quiet=False)


def inform(message: str, quiet: bool) -> None:
    if not quiet:
        try:
            click.echo(printable(message), err=True)
        except OSError:  # nobody is reading, and that is no reason to lose the work
            discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Or Python would try to flush it again on exit, and fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_for(form: str | None, output: str | None) -> str:
    return form or _ENDINGS.get(PurePath(output or "").suffix.lower(), "text")


@dataclass
class Totals:
    results: int = 0
    confident: int = 0
    errors: int = 0
    is_cut_short: bool = False


def emit(
    records: Iterable[Record],
    form: str | None,
    output: str | None,
    kind: str = "function",
    findings: bool = False,
    comments: bool = False,
) -> Totals:
    """Render records as they come. `kind` is the type that most of them have."""
    from heedful.files.atomic import replacing
    from heedful.report import page, predictions, sarif, tables, text

    if format_for(form, output) == "sarif" and kind != "function":
        raise HeedfulError("only `name` writes SARIF; choose another ending or a --format", output)
    totals, to_file = Totals(), output not in (None, "-")
    if sys.stdout is None and not to_file:
        raise HeedfulError("it is closed", "standard output")
    stream = _noting(records, totals)
    colour = not to_file and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    pieces: Iterable[str | bytes] = {
        "text": text.text(stream, findings=findings, comments=comments, colour=colour),
        "jsonl": tables.jsonl(stream),
        "csv": tables.csv_lines(stream, kind),
        "html": page.page(stream, findings=findings, kind=kind),
        "sarif": sarif.sarif(stream, findings=findings),
    }[format_for(form, output)]
    if (kind, format_for(form, output)) == ("prediction", "csv"):
        pieces = predictions.csv_bytes(stream, for_terminal=not to_file and sys.stdout.isatty())
    if output and to_file:
        try:
            with replacing(output) as file:
                file.writelines(p.encode() if isinstance(p, str) else p for p in pieces)
        except BrokenPipeError:  # findings and errors still decide the exit status
            totals.is_cut_short = True
    else:
        totals.is_cut_short = not print_pieces(pieces)
    return totals


def finish(
    job: Callable[[], Iterable[Record]],
    paths: Iterable[str],
    form: str | None,
    output: str | None,
    quiet: bool,
    kind: str,
    comments: bool = False,
) -> NoReturn:
    """Print what `job` finds, and exit. A bad `output` is noticed before it starts."""

    def records() -> Iterator[Record]:
        yield from job()

    refuse_overwriting(output, paths)
    totals = emit(records(), form, output, kind, comments=comments)
    if kind == "match" and not totals.results and not totals.errors:
        inform("nothing matches", quiet)
    sys.exit(BAD_INPUT if totals.errors else 0)


def refuse_overwriting(output: str | None, paths: Iterable[str]) -> None:
    from heedful.source.languages import language_of

    if output and Path(output).is_file():
        is_input = any(Path(path).exists() and Path(path).samefile(output) for path in paths)
        if is_input or language_of(output):
            what = "code" if language_of(output) else "an input"
            raise HeedfulError(f"is {what}, so the output will not replace it", output)


def print_pieces(pieces: Iterable[str | bytes]) -> bool:
    """False if the reader closed the pipe."""
    is_terminal = sys.stdout.isatty()
    encoding = sys.stdout.encoding if is_terminal else "utf-8"
    try:
        for piece in pieces:
            data = piece.encode(encoding, "backslashreplace") if isinstance(piece, str) else piece
            sys.stdout.buffer.write(data)
            if is_terminal:
                sys.stdout.buffer.flush()
        sys.stdout.buffer.flush()
    except OSError as error:
        discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            return False
        raise HeedfulError(cause_of(error), error.filename or "standard output") from error
    return True


def _noting(records: Iterable[Record], totals: Totals) -> Iterator[Record]:
    from heedful.report.records import Error, Function

    for record in records:
        if isinstance(record, Error):
            complain(str(record))
            totals.errors += 1
        else:
            totals.results += 1
            totals.confident += isinstance(record, Function) and record.confident
        yield record
