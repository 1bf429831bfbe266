"""C# captions and retrieval on the data of CODE-NN (Iyer and others, 2016).

`python -m benchmarks.codenn FOLDER`. Its training split is not there, so the model is tried as it
is, and after a short while on `valid.tsv`. Snippets are read as bodies without a name.
"""

from __future__ import annotations

import argparse
import json
import re
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

import heedful
from benchmarks.clock import cpu_minutes
from benchmarks.peers import bm25, reciprocal_rank
from benchmarks.projects import print_row
from heedful.naming.vocabulary import Vocabulary
from heedful.naming.words import Words
from heedful.source.describing.reader import DescriberInput, read_functions
from heedful.source.describing.scores import sentence_bleu
from heedful.source.describing.task import DescribingTask, Documented
from heedful.source.finding.index import Index
from heedful.source.finding.ranking import ranked
from heedful.training.loop import Run
from recipes.source_describer.training import schedule

CONSTANT = "how to get the value of a string in c # ?"


def tokens(caption: str) -> Words:
    return tuple(re.findall(r"[\w]+|[^\s\w]", caption.lower()))


def table(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_bytes().decode().removesuffix("\n").split("\n")]


def function_of(snippet: str) -> DescriberInput:
    """Whatever it holds, as the body of one function. Failing that, its names as statements."""
    snippet = snippet.replace("\\n", "\n")
    for body in (snippet, "".join(f"{name};" for name in re.findall(r"[A-Za-z]\w*", snippet)), ""):
        found = read_functions(
            "x.cs", f"class X {{ void x() {{\n{body}\n}} }}".encode(), searchable=True
        )
        if found and found[0].name == "x" and found[0].lines[1] > body.count("\n") + 1:
            return found[0]
    raise AssertionError("an empty body always parses")


def adapted(model: heedful.Describer, rows: list[list[str]], minutes: float) -> heedful.Describer:
    """The least used sayable words make room for those of questions."""
    pairs = [Documented(function_of(row[3]).features, (), tokens(row[2])) for row in rows]
    words, sayable = model.vocabulary.words, model.vocabulary.sayable
    new = [
        word
        for word in ("how", "?", "#", "c", "i", "net", "linq", ".", "-")
        if word not in words[:sayable]
    ]
    for slot, word in enumerate(new, start=sayable - len(new)):
        if word in words:
            other, weights = words.index(word), model.network.word.weight.data
            words[other], weights[[slot, other]] = words[slot], weights[[other, slot]]
        words[slot] = word
    model.vocabulary = Vocabulary(words, sayable)
    task = DescribingTask(model, [pairs[500:]], [pairs[:500]])
    with tempfile.TemporaryDirectory() as out, cpu_minutes():
        Run(task, replace(schedule(minutes), learning_rate=5e-4, adam_boost=8), Path(out)).train()
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="source-describer")
    parser.add_argument("--minutes", type=float, default=1.5)
    options = parser.parse_args()
    folder, references = options.folder, defaultdict(list)
    for question, caption in table(folder / "eval-references.tsv"):
        references[question].append(tokens(caption))
    snippets = {
        row[1]: row[3] for name in ("test", "eval") for row in table(folder / f"{name}.tsv")
    }
    rows, functions = (
        {q: row for row, q in enumerate(snippets)},
        list(map(function_of, snippets.values())),
    )
    trials = [
        trial for run in json.loads((folder / "eval-retrieval.json").read_text()) for trial in run
    ]

    def bleu(captions: dict[str, Words]) -> str:
        return f"{100 * mean(sentence_bleu(captions[q], r) for q, r in references.items()):.2f}"

    def retrieval(score: object) -> str:
        scores = {query: np.asarray(score(query)) for query in {trial["nl"] for trial in trials}}
        ranks = (
            reciprocal_rank(
                scores[trial["nl"]][[rows[question] for question in trial["candidates"]]],
                trial["candidates"].index(trial["id"]),
                cut=len(trial["candidates"]),
            )
            for trial in trials
        )
        return f"{mean(ranks):.3f}"

    def measure(model: heedful.Describer) -> tuple[str, str]:
        said = model.describe([functions[rows[question]].features for question in references])
        lexicon = model.lexicon()
        index = Index.of(functions, model.embed([s.features for s in functions]), lexicon.width)
        captions = {question: one.words for question, one in zip(references, said, strict=True)}
        return bleu(captions), retrieval(lambda query: ranked(index, lexicon, query).scores)

    print_row("System", "BLEU", "MRR")
    print_row("One constant caption", bleu(dict.fromkeys(references, tokens(CONSTANT))), "")
    theirs = {q: tokens(caption) for q, caption in table(folder / "eval-codenn-predictions.tsv")}
    print_row("CODE-NN's released captions", bleu(theirs), "")
    print_row(
        "bm25s, with stems",
        "",
        retrieval(bm25([s.replace("\\n", " ") for s in snippets.values()], True)),
    )
    model = heedful.load_model(options.model)
    print_row("heedful, as bundled", *measure(model))
    print_row(
        "heedful, adapted", *measure(adapted(model, table(folder / "valid.tsv"), options.minutes))
    )


if __name__ == "__main__":
    main()
