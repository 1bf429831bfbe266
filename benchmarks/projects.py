"""The projects that the naming benchmarks read: one folder for each language, named after it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from heedful.files.inputs import Input
from heedful.pipeline.reading import Options, reading
from heedful.pipeline.sources import Sources
from heedful.source.project.survey import in_project
from heedful.source.reading.groups import Groups
from heedful.source.reading.languages import language_of
from heedful.source.reading.reader import TEST_FILES, TEST_FOLDERS, SourceFunction

# Tests flatter a namer, and bundled libraries may have been in its training data.
BUNDLED_LIBRARIES = ("deps/", "third-party/", "third_party/", "vendor/", "compat/", "*.min.js")
LEFT_OUT = (*TEST_FOLDERS, *TEST_FILES, *BUNDLED_LIBRARIES)


def projects(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir())


def inputs_of(project: Path) -> Iterator[Input]:
    return (item for item in Sources(project, LEFT_OUT).inputs() if language_of(item.path))


def read_files(
    project: Path, groups: Groups, context: bool = True
) -> dict[str, list[SourceFunction]]:
    """The functions in the language that the folder is named after."""
    inputs = in_project(inputs_of(project), [str(project)], groups if context else ())
    with reading(inputs, Options(context, groups=groups)) as files:
        return {
            path: functions
            for path, functions in files
            if isinstance(functions, list) and functions and functions[0].language == project.name
        }


def print_row(*cells: object) -> None:
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
