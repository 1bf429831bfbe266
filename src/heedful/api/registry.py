"""Every type of model, and where its code is. Nothing is imported until it is used.

`trainer(job, data, choices)` returns a `Trained`, and `evaluator(model, data, choices)` yields
`Metrics` and `Error`s. A type's `reads` says what `data` is.
"""

from __future__ import annotations

from functools import partial

from heedful.runtime.choices import ModelType, Reads

_namer = partial(
    ModelType,
    task="name",
    reads=Reads.FUNCTIONS,
    trainer="source.training:train_namer",
    evaluator="pipeline.scoring:evaluate_namers",
)
_path_namer = partial(
    _namer,
    trainer="papers.paths.training:train_on_source",
    extractor="papers.paths.extractor:extractor",
)
_binary_namer = partial(_namer, reads=Reads.PROGRAMS, trainer="binary.training:train_namer")
_nero = partial(
    _binary_namer,
    trainer="papers.nero.training:train_nero",
    extractor="papers.nero.paths:sample_calls",
)
_describer = partial(
    ModelType,
    task="describe",
    reads=Reads.SOURCE,
    trainer="source.describing.training:train_describer",
    evaluator="source.describing.scores:evaluate_describer",
)
_completer = partial(
    ModelType,
    task="complete",
    reads=Reads.SOURCE,
    trainer="source.completing.training:train_completer",
    evaluator="source.completing.scoring:evaluate_completer",
)
_text = partial(
    ModelType,
    reads=Reads.TEXT,
    trainer="text.training:train_on_text",
    evaluator="text.scoring:evaluate_text",
    options="characters average",
    subject="text",
)
_translator = partial(_text, task="translate", options="characters average preset")
_classifier = partial(_text, task="classify", options="characters average column target")
_graph = partial(
    ModelType,
    task="graph",
    reads=Reads.GRAPHS,
    trainer="graph.training:train_on_graphs",
    evaluator="graph.scoring:evaluate_graphs",
    options="column target kind split nodes fully_adjacent fingerprints layers width hops",
    variants="gcn gin gine gat ggnn gatedgcn transformer gps diffuser",
)

# A task's first type is its default.
_TYPES = (
    _namer("namer", "naming.namer:Namer", subject="function", options="preset"),
    _path_namer("code2seq", "papers.paths.code2seq:Code2Seq"),
    _path_namer("code2vec", "papers.paths.code2vec:Code2Vec"),
    _path_namer("diffuser", "papers.paths.diffuser:DiffuserNamer", subject="syntax_tree"),
    _binary_namer("binary-namer", "binary.namer:BinaryNamer", subject="routine"),
    _nero("nero", "papers.nero.model:Nero", variants="nero nero-no-apis nero-no-values"),
    _describer("describer", "source.describing.describer:Describer", subject="described"),
    _completer("completer", "source.completing.completer:Completer", subject="hole"),
    _completer("slm", "papers.slm:Slm"),
    _completer("token-completer", "source.completing.completer:Completer", subject="hole"),
    _translator("translator", "text.translator:Translator"),
    _text("generator", "text.generator:Generator", task="generate"),
    _classifier("classifier", "text.classifier:Classifier"),
    _classifier("lstm", "text.classifier:LstmClassifier", subject=None),
    _classifier("masked-words", "text.classifier:MaskedWords", body_for="classifier"),
    _text("encoder", "text.model:BareEncoder", task=None, body_for="classifier"),
    _graph("graph", "graph.model:GraphModel", subject="graph"),
)
MODEL_TYPES = {kind.name: kind for kind in _TYPES}
TASKS = tuple(dict.fromkeys(kind.task for kind in _TYPES if kind.task))


def types_for(task: str) -> list[str]:
    return [kind.name for kind in _TYPES if kind.task == task]


def types_reading(reads: Reads) -> list[str]:
    return [kind.name for kind in _TYPES if kind.reads is reads]


def trainable(task: str) -> dict[str, ModelType]:
    """By what `--model-type` calls them."""
    kinds = (kind for kind in _TYPES if kind.task == task)
    return {name: kind for kind in kinds for name in (kind.variants or kind.name).split()}
