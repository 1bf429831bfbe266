"""A disguised file with its true names, and how such files are kept."""

from __future__ import annotations

import json
import lzma
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from heedful.files.atomic import replacing
from heedful.source.reading.reader import SourceFunction


class Disguised(NamedTuple):
    maker: str
    file_name: str
    code: str
    names: dict[str, str]  # by placeholder; or by "line:column", where one stands for several

    def true_name(self, function: SourceFunction) -> str | None:
        name = self.names.get(f"{function.line}:{function.column}", self.names.get(function.name))
        return name or (None if function.is_placeholder or name == "" else function.name)


def save(copies: Iterable[Disguised], path: Path) -> None:
    with replacing(path) as file:
        file.write(lzma.compress(json.dumps(list(copies)).encode(), preset=2))


def load(path: Path) -> list[Disguised]:
    return [Disguised(*copy) for copy in json.loads(lzma.decompress(path.read_bytes()))]
