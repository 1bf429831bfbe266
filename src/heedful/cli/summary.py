"""What the package logs for information, such as the code that it passed over, ends a command."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import click

from heedful.cli.output import inform


@contextmanager
def summary(context: click.Context) -> Iterator[None]:
    log = logging.getLogger("heedful")
    level, lines = log.level, list[str]()

    def is_urgent(record: logging.LogRecord) -> bool:
        if record.levelno == logging.INFO:
            lines.append(record.getMessage())
        return record.levelno > logging.INFO

    log.addFilter(is_urgent)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeFilter(is_urgent)
        log.setLevel(level)
        for line in dict.fromkeys(lines):
            inform(line, context.meta.get("quiet", False))
