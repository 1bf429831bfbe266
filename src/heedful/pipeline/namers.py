"""The models of one run over source files and executables."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from heedful.files.errors import HeedfulError
from heedful.runtime.choices import ModelType, Reads
from heedful.source.reading.groups import Groups
from heedful.workers.reading import Found

if TYPE_CHECKING:
    from heedful.naming.model import NamingModel


class Namers:
    """The one model of type `kind` that was asked for, or else one for each kind of input.

    Each is loaded when it is first needed, which may be on another machine.
    """

    def __init__(
        self,
        kind: ModelType | None,
        for_source: Callable[[], Any],
        for_programs: Callable[[], Any],
        groups: Groups,
    ) -> None:
        self.kind, self._for_source, self._for_programs = kind, for_source, for_programs
        self.groups = groups  # of features: those that the namer of source reads

    @cached_property
    def source(self) -> NamingModel[Any]:
        model: NamingModel[Any] = self._for_source()
        return model

    @cached_property
    def binary(self) -> Any:
        """A `BinaryNamer`, or a model with its `name` and `threshold`."""
        return self._for_programs()

    @property
    def dialect(self) -> str | None:
        """The ending of the extracted files that it reads, if it does."""
        return getattr(self.asked_for(), "dialect", None)

    def asked_for(self) -> Any:
        if self.kind is None:
            return None
        return self.binary if self.kind.reads is Reads.PROGRAMS else self.source

    def accepted(self, content: Found | HeedfulError) -> Found | HeedfulError:
        """The content, or the reason why the model cannot name it."""
        if self.kind is None or isinstance(content, HeedfulError):
            return content
        if (is_source := isinstance(content, list)) == (self.kind.reads is Reads.PROGRAMS):
            return HeedfulError(f"this model names {'executables' if is_source else 'source code'}")
        if self.dialect:
            return HeedfulError(
                f"this model learned from {self.dialect} files, and reads only those"
            )
        return content
