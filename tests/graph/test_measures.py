import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import heedful
from heedful.graph.metrics import average_precision, roc_auc
from heedful.graph.structure import fragments, return_chances
from tests.graph.conftest import graphs_in


def test_of_equally_distant_pairs_the_first_are_listed():
    (found,) = heedful.bottlenecks(nx.cycle_graph(60), top=5)
    assert [(one.source, one.target) for one in found.pairs] == [(n, n + 30) for n in range(5)]


@pytest.mark.parametrize("seed", range(5))
def test_resistance_and_crossing_equal_networkxs(seed):
    graph = nx.connected_watts_strogatz_graph(14, 4, 0.5, seed=seed)
    (found,) = heedful.bottlenecks(graph, top=100)
    flows = nx.edge_current_flow_betweenness_centrality(graph, normalized=False)
    flows = {frozenset(edge): 2 * flow / (14 * 13 / 2) for edge, flow in flows.items()}
    assert len(found.edges) == len(flows) and len(found.pairs) == 14 * 13 / 2
    for one in (*found.edges, *found.pairs):
        wanted = nx.resistance_distance(graph, one.source, one.target)
        assert one.resistance == pytest.approx(wanted, rel=1e-3)
    for edge in found.edges:
        assert edge.crossing == pytest.approx(
            flows[frozenset((edge.source, edge.target))], rel=1e-3
        )


def test_a_bridge_outranks_a_dangling_edge_whatever_else_there_is():
    graph = nx.barbell_graph(6, 0)
    graph.add_edges_from([(0, "leaf"), (3, 3), ("a", "b")])
    graph.add_node("alone")
    (found,) = heedful.bottlenecks(graph)
    assert [{e.source, e.target} for e in found.edges[:2]] == [{5, 6}, {0, "leaf"}]
    assert found.edges[0].crossing == pytest.approx(6 * 7 / (16 * 15 / 2))
    assert (found.pairs[0].distance, next(heedful.bottlenecks(nx.empty_graph(3))).edges) == (4, ())


@pytest.mark.parametrize(
    ("graph", "curvature"),
    [
        (nx.cycle_graph(3), 1.5),
        (nx.cycle_graph(4), 1),
        (nx.cycle_graph(7), 0),
        (nx.complete_graph(6), 6 / 5),
        (nx.grid_2d_graph(6, 6, periodic=True), 0),
        (nx.balanced_tree(3, 3), 4 / 4 - 2),
    ],
)
def test_curvature_has_its_known_values(graph, curvature):
    (found,) = heedful.bottlenecks(graph, by="curvature")
    assert found.edges[0].curvature == pytest.approx(curvature)


def test_too_large_a_graph_is_refused():
    (error,) = heedful.bottlenecks(nx.path_graph(5001))
    assert "5,000" in error.message


def test_return_chances_are_the_diagonals_of_a_walks_powers():
    graph = nx.gnm_random_graph(12, 16, seed=1)
    links = nx.to_numpy_array(graph)
    step = links / links.sum(1, keepdims=True).clip(1)
    wanted = np.stack([np.linalg.matrix_power(step, k).diagonal() for k in range(2, 8)], 1)
    found = return_chances(np.array(graph.edges), 12, 6)
    assert found == pytest.approx(4 * wanted**0.5 - [2, 0] * 3, abs=1e-4)


def test_fragments_ignore_the_order_of_atoms_but_not_their_bonds():
    def hashes(smiles):
        (graph,) = graphs_in([{"smiles": smiles}])
        flags = graph.node_features["x"][:, :1] == [5, 6, 7]
        return sorted(
            fragments(flags, graph.edges, graph.edge_features["edge_attr"][:, :1] == 1).flat
        )

    assert hashes("OCC(N)C=C") == hashes("C=CC(CO)N") != hashes("OC=C(N)CC")


def test_ranking_scores_equal_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    scores, truth = rng.integers(8, size=200) / 8, rng.random(200) < 0.3
    assert roc_auc(scores, truth) == pytest.approx(roc_auc_score(truth, scores))
    assert average_precision(scores, truth) == pytest.approx(average_precision_score(truth, scores))
