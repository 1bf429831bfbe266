"""What `train` does around a trainer: guard the folder, read the code, and write the model."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.binary.program import Program
from heedful.files.atomic import finish_writing
from heedful.files.datasets import ending_of
from heedful.files.decoding import read_start
from heedful.files.errors import HeedfulError
from heedful.files.inputs import Input
from heedful.pipeline.outputs import PathLike, check_output
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.pipeline.survey import SCRIPT, kind_of
from heedful.records import Error, Metrics
from heedful.report.text import text as rendered
from heedful.runtime.choices import Choices, ModelType, Reads
from heedful.runtime.folder import CARD, CHECKPOINT, CONFIG, LOG, VOCABULARY, WEIGHTS, read_config
from heedful.source.preparing.rows import CorpusFunction
from heedful.source.project.survey import some_alone
from heedful.source.reading.groups import Groups
from heedful.source.reading.languages import DIALECTS, dialect_of
from heedful.training.shards import is_prepared

if TYPE_CHECKING:
    from heedful.training.job import Job, Trained

_CARD = """\
# A heedful model of type {kind}

{origin} on {learned} in {minutes:.1f} minutes, with seed {seed}.
It holds parts of that data, so share it only where the data's licence allows.

Use it with `heedful {command} ... --model THIS_FOLDER`.

These figures are from held-back parts of the same data. Those also chose the weights and any
thresholds, so expect less on other data.

```
{figures}```
"""

_AFTER_FORMAT_1 = ".c++m .ccm .cppm .cu .cuh .cxxm .hip .ino .ixx .tpp .txx .ipynb .svelte .vue"


class Format1Sources(Sources):
    """Only the kinds of file that format 1 read, so that its runs resume on the same data."""

    def inputs(self, programs: bool = False) -> Iterator[Input]:
        later = _AFTER_FORMAT_1.split()
        for item in super().inputs(programs):
            if ending_of(item.path) not in later and kind_of(item.path) != SCRIPT:
                yield item


def check_code(sources: Sources, may_be_prepared: bool) -> None:
    folder = next(filter(is_prepared, sources.paths), None)
    if folder and (not may_be_prepared or len(sources.paths) > 1 or sources.exclude):
        raise HeedfulError("is a prepared corpus, which `train name` takes alone and whole", folder)
    if "-" in sources.paths:
        raise HeedfulError("training reads code from files, not from standard input")


def read_for_namer(
    begin: Callable[[], Job],
    sources: Sources,
    types: Mapping[str, ModelType],
    asked: str,
    choices: Choices,
    groups: Groups,
) -> tuple[str, Any]:
    """Which of the `types` is to learn, unless one was `asked` for, and its trainer's data.

    `begin` imports torch, so it is called once the parsers are at work.
    """
    if any(map(is_prepared, sources.paths)):
        return _prepared(Path(sources.paths[0]), begin().seed, asked, choices.context)
    groups = groups if asked in ("", "namer") else ()
    options = Options(choices.context, labelled=True, groups=groups).for_type(types.get(asked))
    inputs = some_alone(
        sources.in_projects(groups, choices.context, programs=True, jobs=choices.jobs)
    )
    with reading(inputs, options, choices.jobs) as stream:
        files = begin().readable(stream)
    programs = [(path, one) for path, p in files if isinstance(p, Program) for one in p.slices]
    functions = [CorpusFunction.all_of(found) for _, found in files if isinstance(found, list)]
    reads = Reads.PROGRAMS if programs else Reads.FUNCTIONS
    name = asked or next(name for name in types if types[name].reads is reads)
    is_for_source = types[name].reads is Reads.FUNCTIONS
    if programs if is_for_source else functions:
        what = "executables" if is_for_source else "source files"
        raise HeedfulError(f"a model of type {name} cannot learn from {what}")
    return name, (functions, None) if is_for_source else programs


def _prepared(folder: Path, seed: int, asked: str, context: bool) -> tuple[str, Any]:
    from heedful.source.preparing.corpus import Prepared

    manifest = (prepared := Prepared(folder, seed)).manifest
    if asked not in ("", manifest.model_type):
        raise HeedfulError(f"was prepared for {manifest.model_type}, not {asked}", folder)
    if manifest.context and not context:
        raise HeedfulError("was prepared with context; give --no-context to `prepare`", folder)
    return manifest.model_type, (prepared.sample(), prepared)


def type_for_extracted(paths: Sequence[str], asked: str) -> str:
    dialect = next(filter(None, map(dialect_of, paths)))
    if other := next((path for path in paths if dialect_of(path) != dialect), None):
        raise HeedfulError(f"cannot be learned together with {dialect} files", other)
    if asked not in ("", DIALECTS[dialect]):
        raise HeedfulError(f"{dialect} files train a {DIALECTS[dialect]} model, not {asked}")
    return DIALECTS[dialect]


def finish(job: Job, trained: Trained, command: str) -> list[Metrics | Error]:
    """Score the model and write its folder. Its card says to use it with `command`."""
    model, metrics = trained.model, list(trained.scores)
    model.card = _CARD.format(
        kind=model.model_type,
        origin="Trained from scratch" if job.base is None else "Adapted from another model",
        learned=trained.learned,
        minutes=(time.monotonic() - job.began) / 60,
        seed=job.seed,
        command=command,
        figures="".join(rendered(metrics)),
    )
    if job.processes.is_leader:
        model.save_pretrained(job.out)
        job.progress.write_log(job.out)
        (job.out / CHECKPOINT).unlink(missing_ok=True)  # another run may have had the same folder
    return [*job.errors, *metrics]


def check_folder(out: Path, resume: bool, overwrite: bool, inputs: Iterable[PathLike]) -> None:
    """Never write over someone's files, or over a run that could still be finished."""
    finish_writing(out)
    if (out / CHECKPOINT).exists():
        if not resume:
            message = f"holds an unfinished run: add --resume, or delete its {CHECKPOINT}"
            raise HeedfulError(message, out)
    elif (out / CONFIG).exists():
        read_config(out)
        if not overwrite:
            message = "holds a finished model: add --overwrite to replace it, or choose another"
            finished = "this run has finished; to train its model further, use --from"
            raise HeedfulError(finished if resume else f"{message} folder", out)
    elif out.is_dir() and any(f.name[0] != "." and not _is_log(f) for f in out.iterdir()):
        raise HeedfulError("is neither empty nor a model folder", out)
    elif out.is_file():
        raise HeedfulError("is a file, not a folder", out)
    for name in (CONFIG, WEIGHTS, VOCABULARY, CARD, LOG):
        check_output(out / name, inputs, is_earlier=lambda _: True)


def _is_log(file: Path) -> bool:
    """What is left of a run whose checkpoint was deleted."""
    return file.name == LOG and file.is_file() and read_start(file, 7) == b'{"step"'
