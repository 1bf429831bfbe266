"""The rows of one or more graph inputs, each a graph or the error that stands in its place."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Graph, GraphOptions
from heedful.graph.readers import is_path, read_dataset, sources_in
from heedful.records import Error

if TYPE_CHECKING:
    from heedful.graph.model import GraphModel


class GraphRow(NamedTuple):
    graph: Graph | HeedfulError
    path: str
    number: int  # from 0
    line: int | None
    cells: Mapping[str, str] | None
    has_classes: bool  # its format says that the labels are classes

    def as_read_by(self, model: GraphModel | None) -> GraphRow:
        """With the reason in place of a graph that the model cannot read."""
        refusal = model.refusal(self.graph) if model and isinstance(self.graph, Graph) else None
        return self._replace(graph=refusal or self.graph)

    def usable(self) -> Graph:
        if isinstance(self.graph, HeedfulError):
            raise self.graph
        return self.graph

    def error(self, cause: HeedfulError) -> Error:
        return Error(
            path=self.path,
            message=cause.message,
            line=self.line,
            index=self.number,
            cells=self.cells,
        )


def options_for(
    model: GraphModel | None,
    column: str | None,
    nodes: str | os.PathLike[str] | None,
    encoding: str | None,
    jobs: int | None,
) -> GraphOptions:
    options = GraphOptions(
        column, None if nodes is None else os.fspath(nodes), False, jobs, encoding
    )
    if model is None:
        return options
    return options._replace(
        descriptors=model.schema.descriptors is not None,
        canonical_tags=model.schema.reads_chiral_tags,
        names=model.names,
    )


def read_rows(data: Any, options: GraphOptions) -> tuple[list[GraphRow], list[Error]]:
    """Of several inputs, those that cannot be read at all are errors. A lone one raises."""
    rows, errors = list[GraphRow](), list[Error]()
    for source in (sources := sources_in(data)):
        try:
            dataset = read_dataset(source, options)
        except HeedfulError as error:
            path = error.path or (source if is_path(source) else "graphs")
            if len(sources) == 1:
                raise HeedfulError(error.message, path) from error
            errors.append(Error(path=os.fspath(path), message=error.message))
            continue
        for graph, line, cells in zip_longest(dataset.graphs, dataset.lines, dataset.cells):
            rows.append(GraphRow(graph, dataset.path, len(rows), line, cells, dataset.has_classes))
    return rows, errors


def graphs_of(rows: Iterable[GraphRow]) -> list[Graph]:
    return [row.graph for row in rows if isinstance(row.graph, Graph)]
