"""Namers at equal CPU time: `OMP_NUM_THREADS=1 python -m benchmarks.comparison DATA SYSTEM...`.

DATA is named after its language, and has a folder for each project in `train` and in `test`.
Models are kept in DATA/out, and one that is there is only scored.
"""

from __future__ import annotations

import argparse
import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import heedful
from benchmarks.clock import cpu_minutes
from benchmarks.neighbours import nearest
from benchmarks.projects import LEFT_OUT, inputs_of, print_row, projects
from benchmarks.relations import related, with_relations
from heedful.cli.tuning import tune_process
from heedful.files.inputs import Input
from heedful.naming.metrics import Tally
from heedful.papers.paths.extractor import extractor
from heedful.runtime.choices import Choices
from heedful.runtime.devices import choose_device
from heedful.source import training as training
from heedful.source.preparing.rows import CorpusFunction
from heedful.source.reading.inputs import source_of
from heedful.source.reading.reader import SourceFunction, digest_of, open_source, read_source
from heedful.training.job import Job

# Each system's model type, and whether it reads the context.
SYSTEMS = {
    "tf-idf": ("namer", False),
    "code2vec": ("code2vec", False),
    "code2seq": ("code2seq", False),
    "diffuser": ("diffuser", False),
    "namer-body": ("namer", False),
    "namer-body-relations": ("namer", False),
    "namer": ("namer", True),
}
FILES_A_PROJECT = 500


def read(system: str, item: Input) -> list[SourceFunction]:
    (model_type, context), content = SYSTEMS[system], source_of(item)
    extract = None if model_type == "namer" else extractor(model_type)
    functions = read_source(item.path, content, context, extractor=extract)
    if system == "namer-body-relations":
        paths = read_source(item.path, content, extractor=extractor("code2seq"))
        pairs = zip(functions, paths, strict=True)
        return [f._replace(features=with_relations(f.features, p.contexts)) for f, p in pairs]
    return functions


def test_functions(data: Path, system: str) -> list[SourceFunction]:
    """Those of some files of each test project, without duplicates or copies of training ones."""
    if not (listed := data / "out" / "digests.json").exists():
        files = (open_source(i.path, source_of(i))[0] for i in inputs_of(data / "train"))
        digests = sorted({digest_of(f).hex() for file in files for f in file.functions})
        listed.parent.mkdir(exist_ok=True)
        listed.write_text(json.dumps(digests))
    seen, functions = set(json.loads(listed.read_text())), {}
    for project in projects(data / "test"):
        inputs = list(inputs_of(project))
        for item in random.Random(0).sample(inputs, min(len(inputs), FILES_A_PROJECT)):
            functions |= {f.digest.hex(): f for f in read(system, item) if f.language == data.name}
    return [function for digest, function in functions.items() if digest not in seen]


def trained(data: Path, system: str, minutes: float) -> Callable[[list[SourceFunction]], list]:
    (model_type, context), out = SYSTEMS[system], data / "out" / system
    if system == "tf-idf":
        known = [f for item in inputs_of(data / "train") for f in read(system, item)]
        ask = nearest([function.features.words for function in known])
        return lambda some: [
            known[row].example.name for row in ask([f.features.words for f in some])
        ]
    if system == "namer-body-relations":
        model = _experiment(data, system, minutes)
    else:
        if not (out / "config.json").exists():
            with cpu_minutes():
                heedful.train(
                    *("name", data / "train"),
                    **{"out": out, "model_type": model_type, "context": context, "jobs": 1},
                    **{"minutes": minutes, "exclude": LEFT_OUT, "resume": True},
                )
        model = heedful.load_model(out)
    return lambda functions: [
        found.ranked[0][0].words
        for found in model.predict([f.contexts or f.features for f in functions])
    ]


def _experiment(data: Path, system: str, minutes: float) -> heedful.Namer:
    """The usual training, on features that the product does not make."""
    files = [list(map(CorpusFunction.of, read(system, item))) for item in inputs_of(data / "train")]
    new_namer = training.new_namer
    with (
        tempfile.TemporaryDirectory() as out,
        cpu_minutes() as now,
        patch.object(training, "new_namer", lambda *given: related(new_namer(*given))),
    ):
        job = Job(Path(out), minutes, None, 0, False, choose_device("cpu"), now(), None, None)
        return training.train_namer(job, (files, None), Choices()).model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("systems", nargs="+", choices=SYSTEMS)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    tune_process()
    print_row("System", "Functions", "Precision", "Recall", "F1", "Exact")
    for system in options.systems:
        name, tally = trained(options.data, system, options.minutes), Tally()
        functions = test_functions(options.data, system)
        for function, words in zip(functions, name(functions), strict=True):
            tally.add(words, function.example.name)
        scores = tally.precision, tally.recall, tally.f1, tally.exact_match
        print_row(system, f"{tally.functions:,}", *scores)


if __name__ == "__main__":
    main()
