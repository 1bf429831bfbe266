"""Shell completion. Click knows commands, flags and choices, and the help tells the rest."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.types import StringParamType

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class Place(StringParamType):
    """Unlike `click.Path`, this checks nothing: one unreadable input must not stop the others."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        from click.shell_completion import CompletionItem

        takes_bundled = isinstance(param, click.Option) and "bundled" in (param.help or "")
        models = (Path(__file__).parents[1] / "pretrained").iterdir() if takes_bundled else ()
        names = sorted(model.name for model in models if model.name.startswith(incomplete))
        # In bash, a place discards whatever was offered before it.
        return [CompletionItem(incomplete, self.kind), *map(CompletionItem, names)]


_PLACES = {
    **dict.fromkeys(("PATH", "FILE", "FILE:LINE", "DATA", "OUT", "OLD", "NEW"), Place("file")),
    **dict.fromkeys(("DIR", "M"), Place("dir")),
}


def complete_places(command: click.Command) -> None:
    """Offer files, folders and models for the parameters of `command` and of all under it."""
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = _PLACES.get((parameter.metavar or "").strip("[.]"), click.STRING)
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            complete_places(inner)
