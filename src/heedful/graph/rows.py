"""The rows of one or more graph inputs, each a graph or the error that stands in its place."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from heedful.api.models import ModelLike, load_model, of_type
from heedful.files.errors import HeedfulError
from heedful.graph.graphs import Dataset, Graph, GraphOptions
from heedful.graph.readers import read_dataset, sources_in
from heedful.records import Error

if TYPE_CHECKING:
    from heedful.graph.model import GraphModel


class GraphRow(NamedTuple):
    graph: Graph | HeedfulError
    path: str
    number: int  # from 0
    line: int | None
    cells: Mapping[str, str] | None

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


def load_graph_model(model: ModelLike, device: str) -> GraphModel:
    return cast("GraphModel", load_model(of_type(model, "graph"), device=device))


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


def read_all(data: Any, options: GraphOptions) -> tuple[list[Dataset], list[Error]]:
    """Of several inputs, those that cannot be read at all are errors. A lone one raises."""
    datasets, errors = [], []
    for source in (sources := sources_in(data)):
        try:
            datasets.append(read_dataset(source, options))
        except HeedfulError as error:
            path = error.path or (source if isinstance(source, str | os.PathLike) else "graphs")
            if len(sources) == 1:
                raise HeedfulError(error.message, path) from error
            errors.append(Error(path=os.fspath(path), message=error.message))
    return datasets, errors


def rows_of(datasets: list[Dataset], model: GraphModel | None = None) -> Iterator[GraphRow]:
    """A graph that the model cannot read comes as the reason."""
    places = ((dataset, at) for dataset in datasets for at in range(len(dataset.graphs)))
    for number, (dataset, at) in enumerate(places):
        graph = dataset.graphs[at]
        refusal = model.refusal(graph) if model and isinstance(graph, Graph) else None
        line = dataset.lines[at] if dataset.lines else None
        cells = dataset.cells[at] if dataset.cells else None
        yield GraphRow(refusal or graph, dataset.path, number, line, cells)
