import json
import random
from pathlib import Path

import pytest

import heedful
from heedful.graph.graphs import GraphOptions
from heedful.graph.readers import read_dataset

SHARED = Path(__file__).parents[3] / "shared/data/graphs"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/data/graphs")


def chains(count, seed=0):
    """Made-up molecules, each with the number of its oxygens and whether it has a nitrogen."""
    rng = random.Random(seed)
    for _ in range(count):
        smiles = "C" + "".join(rng.choices(["C", "CC", "OC", "C(N)", "C(O)"], k=rng.randint(1, 6)))
        yield smiles, smiles.count("O") + 0.5, int("N" in smiles)


def saved(folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True, parents=True)
    (folder / name).write_text(text if isinstance(text, str) else "\n".join(map(json.dumps, text)))
    return folder / name


def graphs_in(source, **options):
    return read_dataset(source, GraphOptions(**options)).graphs


def links_of(graph):
    return sorted((str(graph.name(u)), str(graph.name(v))) for u, v in graph.edges.tolist())


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    rows = "".join(f"m{n},{s},{o},{a}\n" for n, (s, o, a) in enumerate(chains(300)))
    return saved(tmp_path_factory.mktemp("table"), "a.csv", "name,smiles,oxygens,amine\n" + rows)


@pytest.fixture(scope="session")
def chemist(table):
    heedful.train("graph", table, out=table.parent / "default", target="oxygens", steps=80)
    return table.parent / "default"


@pytest.fixture(scope="session")
def diffuser(table):
    settings = {"model_type": "diffuser", "layers": 2, "width": 16, "hops": 4, "steps": 120}
    heedful.train("graph", table, out=table.parent / "d", target=["oxygens", "amine"], **settings)
    return table.parent / "d"
