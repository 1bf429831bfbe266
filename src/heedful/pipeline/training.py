"""Tell which kind of code there is to learn from, read it, and call that kind's training."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from heedful.binary.program import Program
from heedful.files.errors import HeedfulError
from heedful.pipeline.reading import Content, Options, reading
from heedful.pipeline.sources import Sources
from heedful.source.describing.reader import reading_functions
from heedful.source.reading.languages import DIALECTS, PATH_MODELS, dialect_of
from heedful.training.shards import is_prepared

if TYPE_CHECKING:
    from heedful.source.preparing.corpus import Prepared
    from heedful.source.preparing.rows import CorpusFunction
    from heedful.training.job import Job, Trained


class Code(NamedTuple):
    sources: Sources
    context: bool
    jobs: int | None
    preset: str | None


def train_on_code(
    begin: Callable[[], Job], task: str, code: Code, model_type: str | None
) -> Trained:
    """`begin` imports torch, so it is called once the parsers are at work."""
    sources, context, jobs, preset = code
    paths = sources.paths
    if folder := next(filter(is_prepared, paths), None):
        if task != "name" or len(paths) > 1 or sources.exclude:
            message = "is a prepared corpus, which `train name` takes alone and whole"
            raise HeedfulError(message, folder)
        return _train_on_prepared(begin(), Path(folder), model_type, code)
    if "-" in paths:
        raise HeedfulError("training reads code from files, not from standard input")
    if task == "describe":
        with reading_functions(sources.inputs(), jobs) as functions:
            from heedful.source.describing.training import train_describer

            files = [found for _, found in begin().readable(functions)]
        return train_describer(begin(), files)
    if task == "complete":
        from heedful.source.completing.training import train_completer

        inputs = list(sources.inputs())
        return train_completer(begin(), inputs, model_type or "completer", jobs)
    if any(map(dialect_of, paths)):
        from heedful.papers.paths.training import train_on_extracted

        _refuse_preset(preset, model_type := _extracted_type(paths, model_type))
        return train_on_extracted(begin(), paths, model_type)
    options = Options(context, labelled=True, model_type=model_type)
    with reading(sources.inputs(programs=True), options, jobs) as stream:
        contents = begin().readable(stream)
    return _train_namer(begin(), contents, model_type, preset)


def _train_on_prepared(job: Job, folder: Path, model_type: str | None, code: Code) -> Trained:
    from heedful.source.preparing.corpus import Prepared

    manifest = (prepared := Prepared(folder, job.seed)).manifest
    if model_type not in (None, manifest.model_type):
        raise HeedfulError(f"was prepared for {manifest.model_type}, not {model_type}", folder)
    if manifest.context and not code.context:
        raise HeedfulError("was prepared with context; give --no-context to `prepare`", folder)
    return _train_on_source(job, prepared.sample(), manifest.model_type, code.preset, prepared)


def _train_namer(
    job: Job, files: list[tuple[str, Content]], model_type: str | None, preset: str | None
) -> Trained:
    from heedful.binary import training as binary
    from heedful.source.preparing.rows import CorpusFunction

    programs = [(path, content) for path, content in files if isinstance(content, Program)]
    sources = [list(map(CorpusFunction.of, found)) for _, found in files if isinstance(found, list)]
    model_type = model_type or ("binary-namer" if programs else "namer")
    is_for_source = model_type in ("namer", *PATH_MODELS)
    if programs if is_for_source else sources:
        what = "executables" if is_for_source else "source files"
        raise HeedfulError(f"a model of type {model_type} cannot learn from {what}")
    if is_for_source:
        return _train_on_source(job, sources, model_type, preset)
    _refuse_preset(preset, model_type)
    if model_type == "binary-namer":
        return binary.train_namer(job, programs)
    return binary.train_nero(job, programs, model_type)


def _train_on_source(
    job: Job,
    files: list[list[CorpusFunction]],
    model_type: str,
    preset: str | None,
    prepared: Prepared | None = None,
) -> Trained:
    from heedful.papers.paths import training as paths
    from heedful.source import training as source

    if model_type == "namer":
        return source.train_namer(job, files, prepared, is_base=preset == "base")
    _refuse_preset(preset, model_type)
    return paths.train_on_source(job, files, model_type, prepared)


def _extracted_type(paths: Sequence[str], asked: str | None) -> str:
    dialect = next(filter(None, map(dialect_of, paths)))
    if other := next((path for path in paths if dialect_of(path) != dialect), None):
        raise HeedfulError(f"cannot be learned together with {dialect} files", other)
    if asked not in (None, DIALECTS[dialect]):
        raise HeedfulError(f"{dialect} files train a {DIALECTS[dialect]} model, not {asked}")
    return DIALECTS[dialect]


def _refuse_preset(preset: str | None, model_type: str) -> None:
    if preset:
        raise HeedfulError(f"a model of type {model_type} has no --preset")
