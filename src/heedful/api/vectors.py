"""`analogy`, and the vectors of functions and of names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, cast
from urllib.parse import quote

import numpy as np

from heedful.api.limits import MAX_MATCHES, check_top
from heedful.api.models import (
    ModelLike,
    load_lexicon,
    load_model,
    located,
    namers_for,
    type_of,
)
from heedful.files.errors import HeedfulError, first_causes
from heedful.files.inputs import Paths
from heedful.naming.vocabulary import SPECIAL
from heedful.pipeline.outputs import PathLike, check_ending, writing
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.records import Error, Match
from heedful.runtime.choices import Reads
from heedful.source.finding.indexer import Indexer
from heedful.source.finding.lexicon import unit
from heedful.source.finding.names import NameSpace, parse_expression
from heedful.source.style import NameStyle
from heedful.workers.executor import executor_for
from heedful.workers.reading import in_chunks

if TYPE_CHECKING:
    from heedful.papers.paths.code2vec import Code2Vec
    from heedful.text.model import TextModel


@dataclass(frozen=True)
class Vectors:
    """One row of length one for each label: a name, or a function's `path:line:name`."""

    labels: Sequence[str]
    array: np.ndarray
    errors: Sequence[Error] = ()

    def save(self, path: PathLike) -> None:
        """As word2vec text; or, if it ends in `.npy`, as that, with the labels in `.labels.txt`."""
        export(lambda: self, path)


def export(make: Callable[[], Vectors], path: PathLike, used: Sequence[PathLike] = ()) -> Vectors:
    """Save the vectors that `make` gives. A bad `path` is refused before it is called."""
    check_ending(path, [".npy"], ".txt for word2vec's format")
    if Path(path).suffix.lower() == ".npy":
        with (
            writing(path, used, lambda old: old.resolve().suffix.lower() == ".npy") as file,
            writing(Path(path).with_suffix(".labels.txt"), used) as beside,
        ):
            np.save(file, (found := make()).array, allow_pickle=False)
            file.flush()  # on a full disk, neither file is replaced
            beside.writelines(f"{_quoted(label)}\n".encode() for label in found.labels)
        return found
    with writing(path, used) as file:
        count, width = (found := make()).array.shape
        file.write(f"{count} {width}\n".encode())
        for label, row in zip(found.labels, found.array, strict=True):
            file.write((_quoted(label) + " %.5f" * width % tuple(row.tolist()) + "\n").encode())
    return found


def analogy(expression: str, *, top: int = 10, model: ModelLike | None = None) -> list[Match]:
    """The names nearest to a name, a sum (`open + file`) or an analogy (`get_x - get + set`).

    With a text model, the nearest tokens in its embedding.
    """
    check_top(top, MAX_MATCHES)
    if model is not None and type_of(model := located(model)).reads is Reads.TEXT:
        from heedful.text.neighbours import nearest_words

        words = nearest_words(cast("TextModel", load_model(model, device="cpu")), expression, top)
        return [Match(name=word, score=round(score, 3)) for word, score in words]
    terms = parse_expression(expression)
    is_pascal = bool(re.match(r"\W*[A-Z][a-z]", expression))
    is_camel = bool(re.search("[a-z][A-Z]", expression))
    style = NameStyle(
        "pascal" if is_pascal else "camel" if is_camel else "snake", "", *[frozenset()] * 2
    )
    found = _name_space(model).nearest(terms, top)
    return [Match(name=style.write(name, {}), score=round(score, 3)) for name, score in found]


def name_vectors(*, model: ModelLike | None = None) -> Vectors:
    space = _name_space(model)
    return Vectors(["_".join(name) for name in space.names], space.vectors)


def code_vectors(
    paths: Paths,
    *,
    model: ModelLike | None = None,
    exclude: Iterable[str] = (),
    stdin_filename: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
) -> Vectors:
    """Of every function under `paths`, from a describer or from a code2vec model."""
    sources = Sources(paths, exclude, stdin_filename, encoding)
    labels: list[str] = []
    if model is not None and type_of(model).name == "code2vec":
        models, rows, errors = namers_for(model, device), [], []
        with (
            executor_for(jobs, scheduler) as executor,
            reading(sources.inputs(), Options().for_type(models.kind), executor) as files,
        ):
            for chunk in in_chunks(files):
                contexts = []
                for path, content in chunk:
                    if isinstance(content := models.accepted(content), HeedfulError):
                        errors.append(Error(path=path, message=content.message))
                    elif isinstance(content, list):
                        labels += [f"{path}:{one.line}:{one.name}" for one in content]
                        contexts += [one.contexts for one in content if one.contexts]
                rows += cast("Code2Vec", models.source).code_vectors(contexts)
        array = np.array(rows)
    else:
        found = Indexer(model, jobs, device, scheduler).index(sources)
        index, array, errors = found.index, found.index.vectors, found.errors
        for row, path in enumerate(found.paths_of(range(index.size))):
            labels.append(f"{path}:{index.lines[row, 0]}:{index.label(row)[2]}")
    if not labels:
        raise HeedfulError(f"there are no functions in these paths{first_causes(errors)}")
    return Vectors(labels, unit(array), errors)


def _name_space(model: ModelLike | None) -> NameSpace:
    if model is None or type_of(model).name != "code2vec":
        return NameSpace.of(load_lexicon(model))
    loaded = cast("Code2Vec", load_model(model, device="cpu"))
    names = [tuple(name.split("|")) for name in loaded.targets.words[len(SPECIAL) :]]
    return NameSpace(names, loaded.network.names.weight[len(SPECIAL) :].detach().numpy())


def _quoted(label: str) -> str:
    """The formats end a label at a space, and a terminal obeys controls: both go as in a URL."""
    return re.sub(r"[^!-$&-~]|^:(?=:)|#(?=#)", _escaped, label)


def _escaped(match: re.Match[str]) -> str:
    is_plain = not match[0].isascii() and match[0].isprintable()
    return match[0] if is_plain else quote(match[0], errors="surrogateescape")
