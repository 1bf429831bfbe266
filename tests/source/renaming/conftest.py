import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import heedful
from heedful.binary.analysis.prototypes import prototypes
from heedful.files.inputs import Input
from heedful.source.renaming.files import FileToRename, renamed_copy
from heedful.source.renaming.proposals import proposals_in
from tests.conftest import read_file


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def records_for(path, choose):
    """What `name` would give, were it sure of `choose(function)` wherever that is a name."""
    for file in sorted(Path(path).rglob("*.java")) if Path(path).is_dir() else [path]:
        for function in read_file(file):
            name = choose(function)
            best = heedful.Suggestion(name=name or "unsure", words=(), confidence=0.9)
            record = heedful.Function(
                path=str(file),
                language=function.language,
                name=function.name,
                suggestions=(best,),
                confident=name is not None,
                evidence=(),
            )
            yield replace(record, line=function.line, column=function.column)


def written(name, content, choose):
    """The bytes of the copy of a file with this content."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    task = FileToRename(Input(name), proposals_in(records_for(name, choose)))
    return renamed_copy(prototypes(), task).content


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
