"""Results go to standard output or a file; errors and progress go to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TextIO

import click

from heedful.cli.completion import Place
from heedful.files.atomic import is_stream
from heedful.files.errors import HeedfulError, cause_of
from heedful.report.safe import inert, inert_lines, printable

if TYPE_CHECKING:
    from heedful.records import Record

FINDINGS, BAD_INPUT, INTERRUPTED = 1, 2, 130
_ENDINGS = {f".{form}": form for form in ("json", "jsonl", "csv", "tsv", "html", "sarif")}
_ENDINGS |= {".ndjson": "jsonl", ".htm": "html"}
_IN_SARIF = ("function", "duplicate")
SCRIPTS = ("ghidra", "ida", "radare2")


def complain(message: str) -> None:
    inform(f"error: {message}", quiet=False)


def inform(message: str, quiet: bool) -> None:
    if not quiet:
        try:
            click.echo(inert(printable(message)), err=True)
        except OSError:  # nobody is reading, and that is no reason to lose the work
            discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Or Python would try to flush it again on exit, and fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Destination(NamedTuple):
    form: str
    file: str | None  # None is standard output
    quiet: bool

    @classmethod
    def of(cls, form: str | None, output: str | None, quiet: bool) -> Destination:
        form = form or "radare2" * (output or "").lower().endswith(".r2.js")
        form = form or _ENDINGS.get(PurePath(output or "").suffix.lower(), "text")
        return cls(form, None if output == "-" else output, quiet)

    @property
    def is_page(self) -> bool:
        return self.form == "html"


def paths_besides(option: str) -> list[str]:
    """Every file and folder on the command line, but that of one option."""
    context = click.get_current_context()
    places = (p for p in context.command.params if isinstance(p.type, Place) and p.name != option)
    return [path for place in places for path in _given(place.name) if path != "-"]


def _given(*names: str | None) -> list[str]:
    values = (click.get_current_context().params.get(name or "") or () for name in names)
    return [one for value in values for one in ([value] if isinstance(value, str) else value)]


@dataclass
class Totals:
    results: int = 0
    confident: int = 0
    errors: int = 0
    unparsed: int = 0
    bad_rows: int = 0
    bad_files: set[str] = field(default_factory=set)
    is_cut_short: bool = False

    def count(self, job: Callable[[], Iterable[Record]]) -> Iterator[Record]:
        """The job starts when its first record is asked for. Errors are told as they pass."""
        from heedful.records import Error, Function, Unparsed

        for record in job():
            if isinstance(record, Unparsed):
                inform(f"warning: {record}", quiet=False)
                self.unparsed += 1
            elif isinstance(record, Error):
                complain(str(record))
                self.errors += 1
                if record.index is None and record.line is None:
                    self.bad_files.add(record.path)
                else:
                    self.bad_rows += 1
            else:
                self.results += 1
                self.confident += isinstance(record, Function) and record.confident
            yield record

    def has_read(self) -> bool:
        """Whether any input was read. One that was may still give no result."""
        from heedful.files.discovery import discover
        from heedful.pipeline.survey import PROGRAM, SCRIPT, SOURCE, kind_of

        def files(path: str) -> Iterable[str]:
            if os.path.isdir(path):  # noqa: PTH112 (Path("") would be a folder)
                under = (one for one in discover(path, _given("exclude")) if isinstance(one, str))
                return (one for one in under if kind_of(one) in (SOURCE, SCRIPT, PROGRAM))
            return (_given("stdin_filename") if path == "-" else None) or [path]

        if self.results or self.bad_rows or not (paths := _given("paths", "file", "data")):
            return True
        return any(one not in self.bad_files for path in paths for one in files(path))


def emit(
    job: Callable[[], Iterable[Record]],
    to: Destination,
    kind: str = "function",
    findings: bool = False,
    comments: bool = False,
) -> Totals:
    """Render records as they come; most are of type `kind`. A bad destination is noticed first."""
    from heedful.pipeline.outputs import check_ending, writing
    from heedful.report.scripts import is_script

    form, output, _ = to
    if form == "sarif" and kind not in _IN_SARIF:
        advice = "choose another ending or a --format"
        raise HeedfulError(f"only `name` writes SARIF, and `similar` for copies; {advice}", output)
    if form in SCRIPTS and (kind != "function" or findings):
        raise HeedfulError(f"only `name` writes a script for {form}, and not with --check", output)
    if sys.stdout is None and not output:
        raise HeedfulError("it is closed", "standard output")
    stream = (totals := Totals()).count(job)
    pieces = _rendered(stream, to, kind, findings, comments, totals.has_read)
    if not output or is_stream(output):
        pieces = inert_lines(pieces, form)
    if not output:
        totals.is_cut_short = not print_pieces(pieces)
        return totals
    check_ending(output, [e for e in _ENDINGS if e != ".sarif" or kind in _IN_SARIF], ".txt")
    is_earlier = is_script if form in SCRIPTS else None  # or it would be kept as code
    try:
        with writing(output, paths_besides("output"), is_earlier) as file:
            file.writelines(p.encode() if isinstance(p, str) else p for p in pieces)
            if not is_stream(output) and not totals.has_read():
                raise HeedfulError("not written, because nothing could be read", output)
    except BrokenPipeError:  # findings and errors still decide the exit status
        totals.is_cut_short = True
    return totals


def _rendered(
    records: Iterator[Record],
    to: Destination,
    kind: str,
    findings: bool,
    comments: bool,
    has_read: Callable[[], bool],
) -> Iterable[str | bytes]:
    """Only the renderer in use is imported."""
    is_terminal = not to.file and sys.stdout.isatty()
    if to.form == "text":
        from heedful.report.text import text

        colour = is_terminal and not os.environ.get("NO_COLOR")
        return text(records, findings=findings, comments=comments, colour=colour)
    if to.form == "html":
        from heedful.report.page import page

        return page(records, findings=findings, kind=kind)
    if to.form in SCRIPTS:
        from heedful.pipeline.symbols import script_for

        return script_for(to.form, records)
    if to.form == "sarif":
        from heedful.report.sarif import sarif

        return sarif(records, findings=findings, kind=kind, has_read=has_read)
    from heedful.report import predictions, tables

    if to.form in ("json", "jsonl"):
        return tables.json_array(records) if to.form == "json" else tables.jsonl(records)
    if kind == "prediction":
        return predictions.csv_bytes(records, is_terminal, tabs=to.form == "tsv")
    kind = "finding" if findings and kind == "function" else kind
    return tables.csv_lines(records, kind, "\t" if to.form == "tsv" else ",")


def finish(
    job: Callable[[], Iterable[Record]],
    to: Destination,
    kind: str,
    comments: bool = False,
) -> NoReturn:
    """Print what `job` finds, and exit."""
    totals = emit(job, to, kind, comments=comments)
    if kind == "match" and not totals.results and not totals.errors:
        inform("nothing matches", to.quiet)
    sys.exit(BAD_INPUT if totals.errors else 0)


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
