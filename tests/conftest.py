import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import heedful
from heedful.api.registry import MODEL_TYPES
from heedful.cli import main
from heedful.files.inputs import Input
from heedful.pipeline.reading import Options, read_input

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_FILES = sorted(file.name for file in SAMPLES.iterdir() if file.is_file())
COMMAND = [sys.executable, "-m", "heedful"]


def read(file_name, text=None, model_type=None, **options):
    """The functions of `text`, or of the sample with that name."""
    content = (SAMPLES / file_name).read_bytes() if text is None else text
    content = content.encode() if isinstance(content, str) else content
    return read_input(
        Input(file_name, content), Options(**options).for_type(MODEL_TYPES.get(model_type))
    )


def read_file(path):
    return read_input(Input(str(path)), Options())


def names(file_name, text=None):
    return [function.name for function in read(file_name, text)]


def renamed(text, old, new):
    return re.sub(rf"\b{re.escape(old)}\b", new, text)


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def run_process(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, **{"capture_output": True, "text": True, **options})


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's search indexes."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("HEEDFUL_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def describer():
    return heedful.load_model("source-describer", device="cpu")


@pytest.fixture(scope="session")
def namer():
    return heedful.load_model(device="cpu")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The samples in the folder `code`, under a working directory of the test's own."""
    shutil.copytree(SAMPLES, tmp_path / "code")
    monkeypatch.chdir(tmp_path)
    return Path("code")
