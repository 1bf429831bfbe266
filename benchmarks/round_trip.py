"""Tree, actions, text, tree, for every expression: `python -m benchmarks.round_trip PROJECTS`."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks.projects import inputs_of, print_row, projects
from heedful.source.completing.actions import actions_of, spelled_out
from heedful.source.completing.documents import Document
from heedful.source.completing.printing import code_of
from heedful.source.completing.syntax import is_compound
from heedful.source.reading.inputs import source_of


def round_trips(document: Document) -> Iterator[tuple[str, bool]]:
    """Each compound expression as it is printed, and whether that gives the same tree in place."""
    tree = document.outline()
    for node in range(len(tree.kinds)):
        if is_compound(tree.language, tree.kind(node)):
            code = code_of(actions_of(tree, node, spelled_out), tree.language)
            again = document.placed((int(tree.starts[node]), int(tree.stops[node])), code)
            yield code, again is not None and actions_of(again, 0) == actions_of(tree, node)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--show", type=int, default=0, help="print this many failures a project")
    options = parser.parse_args()
    print_row("Language", "Expressions", "Not the same")
    for project in projects(options.projects):
        inputs = list(inputs_of(project))[:: options.every]
        documents = (Document.open(item.path, source_of(item)) for item in inputs)
        clean = (one for one in documents if one.language.name == project.name and not one.errors)
        trips = [trip for document in clean for trip in round_trips(document)]
        failures = sorted((code for code, is_same in trips if not is_same), key=len)
        print_row(
            project.name, f"{len(trips):,}", len(failures), *map(repr, failures[: options.show])
        )


if __name__ == "__main__":
    main()
