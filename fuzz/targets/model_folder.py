"""Our own model folders, of every type: loaded, and then asked one small question."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import heedful
from fuzz.folders import NO_EDITS, answers_of_damaged, text_answers
from fuzz.targets import elf
from heedful.api.models import load_lexicon
from heedful.api.registry import MODEL_TYPES
from heedful.binary.reader import read_program
from heedful.papers.nero.paths import sample_calls
from heedful.papers.paths.extractor import extractor
from heedful.runtime.choices import Reads, imported
from heedful.source.describing.reader import read_functions
from heedful.source.reading.reader import read_source

TESTS = Path(__file__).parents[2] / "tests"
FOLDERS = sorted(config.parent for config in TESTS.glob("formats/*/*/config.json"))
CODE = b"package a\n\nfunc countKeys(keys []string) int {\n\treturn len(keys)\n}\n"

for _kind in MODEL_TYPES.values():  # or they would be imported too late to instrument
    imported(_kind.model)


def seeds() -> list[bytes]:
    return [bytes([number]) + NO_EDITS for number in range(len(FOLDERS))]


def read(data: bytes) -> object:
    """The first byte chooses the folder."""
    files = FOLDERS[sum(data[:1]) % len(FOLDERS)].iterdir()
    kept = {file.name: file.read_bytes() for file in files if file.suffix != ".md"}
    return answers_of_damaged(kept, data[1:], _answers)


def _answers(folder: Path) -> object:
    model = heedful.load_model(folder, device="cpu")
    if MODEL_TYPES[kind := model.model_type].reads is Reads.TEXT:
        return text_answers(model)
    if MODEL_TYPES[kind].reads is Reads.PROGRAMS:
        return list(model.name(_program()))
    if kind == "graph":
        return list(heedful.predict_graphs({"smiles": "CC(N)O"}, model=model))
    if kind == "describer":
        load_lexicon(folder)
        return model.describe([function.features for function in read_functions("a.go", CODE)])
    if kind in ("completer", "slm"):
        (file := folder / "a.go").write_bytes(CODE.replace(b"len(keys)", b"__HOLE__"))
        return list(heedful.complete(file, model=model, top=1))
    (function,) = read_source("a.go", CODE, extractor=None if kind == "namer" else extractor(kind))
    return model.predict([function.contexts or function.features])


@cache
def _program() -> object:
    program = read_program(elf.programs()[1], paths=sample_calls)
    return program._replace(routines=program.routines[:2])
