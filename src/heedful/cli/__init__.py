"""The `heedful` command. Nothing here imports torch until a command runs."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from heedful import __version__
from heedful.cli.evaluate import evaluate
from heedful.cli.name import name
from heedful.cli.output import BAD_INPUT, INTERRUPTED, complain
from heedful.cli.train import train
from heedful.files.errors import HeedfulError, cause_of


class _Commands(click.Group):
    """Ends every foreseen failure with one line and the right exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            _abandon_stdout()
            ctx.exit(0)
        except HeedfulError as error:
            complain(str(error))
        except OSError as error:
            complain(f"{error.filename or 'standard output'}: {cause_of(error)}")
            _abandon_stdout()
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        ctx.exit(BAD_INPUT)


def _abandon_stdout() -> None:
    """Otherwise Python tries to flush it again on exit, and prints that failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=_Commands,
    commands=[name, train, evaluate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="heedful")
def main() -> None:
    """Small attention models that name functions, and show what they looked at.

    Exit status: 0 done; 1 --check has findings; 2 bad usage, or some input could not be read.
    """
