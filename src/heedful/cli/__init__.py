"""The `heedful` command. It imports nothing slow until a command runs."""

from __future__ import annotations

import importlib
import logging
import traceback
from collections import UserDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from heedful import __version__
from heedful.cli.completion import complete_places
from heedful.cli.output import BAD_INPUT, INTERRUPTED, complain, inform, print_pieces
from heedful.cli.summary import summary
from heedful.cli.tuning import tune_process
from heedful.files.errors import HeedfulError, cause_of, needing_torch
from heedful.report.safe import inert, printable

# Each is the function of that name, in the module of that name.
_COMMANDS = """name search similar analogy describe complete vectors translate generate classify
    overview diff graph audit lab prepare train learn evaluate"""


class _OnDemand(UserDict[str, Any]):
    def __getitem__(self, name: str) -> click.Command:
        if self.data[name] is None:
            from heedful.cli.settings import take_settings

            self.data[name] = getattr(importlib.import_module(f"heedful.cli.{name}"), name)
            take_settings(self.data[name])
            complete_places(self.data[name])
        return self.data[name]


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_status(ctx):  # this prints the help and the version
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        tune_process()
        logging.lastResort = _Warnings(logging.WARNING)
        with _exit_status(ctx), needing_torch(), summary(ctx):
            return super().invoke(ctx)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        inform(self.format(record), quiet=False)


@contextmanager
def _exit_status(ctx: click.Context) -> Iterator[None]:
    """Ends every foreseen failure with one line and the right exit status."""
    try:
        yield
        return
    except HeedfulError as error:
        complain(str(error))
    except KeyboardInterrupt:
        ctx.exit(INTERRUPTED)
    except BrokenPipeError:  # the reader has all that it wants
        ctx.exit(0)
    except OSError as error:  # as when the help goes to a full disk
        complain(str(HeedfulError(cause_of(error), error.filename)))
        with suppress(HeedfulError):
            print_pieces([])  # or Python would try to flush it again on exit
    except click.UsageError as error:
        if (message := inert(printable(said := error.format_message(), keep="\n"))) != said:
            raise click.UsageError(message, error.ctx) from error
        raise
    except (click.ClickException, click.exceptions.Exit, click.Abort):
        raise
    except Exception:  # Python would exit with 1, which here means findings
        for line in traceback.format_exc().splitlines():
            inform(line, quiet=False)
    ctx.exit(BAD_INPUT)


@click.group(
    cls=_Commands,
    commands=_OnDemand(dict.fromkeys(_COMMANDS.split())),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="heedful")
def main() -> None:
    """Small attention models that read programs, graphs and text, and show what they looked at.

    Exit status: 0 done; 1 --check has findings; 2 bad usage, or some input could not be read.
    """
