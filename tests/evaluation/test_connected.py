import networkx as nx
import numpy as np
import pytest

import dlinkpred
from dlinkpred.metrics.splits import hide_keeping_connected, link_noise
from tests.networks import KINDS, block_of, cut_small, dense, network_of, random_matrix


@pytest.mark.parametrize("kind", KINDS)
def test_it_equals_removing_links_one_by_one_unless_they_are_bridges(kind, monkeypatch):
    cut_small(monkeypatch)
    matrix = random_matrix(kind, 50, 40, density=0.05)
    network, shift = network_of(matrix, kind), len(matrix) * (kind == "bipartite")
    links = np.argwhere(matrix)[np.argsort(link_noise(block_of(matrix), 5, not shift))]
    graph, expected, passed_over = nx.Graph([(a, b + shift) for a, b in links]), np.zeros_like(matrix), 0
    for a, b in (link for link in links if shift or link[0] < link[1]):
        if expected.sum() == round(0.15 * network.n_links):
            break
        graph.remove_edge(a, b + shift)
        expected[a, b] = nx.has_path(graph, a, b + shift)
        if not expected[a, b]:
            graph.add_edge(a, b + shift)
            passed_over += 1
    expected = expected if shift else expected | expected.T
    training, hidden = hide_keeping_connected(network, 0.15, 5)
    assert passed_over
    assert (dense(hidden) == expected).all() and (dense(training.links) == matrix & ~expected).all()


def test_an_evaluation_says_that_no_node_lost_all_its_links():
    found = dlinkpred.evaluate(nx.lollipop_graph(8, 20), "cn", repeats=2, keep_connected=True)
    assert "keeping the rest connected; 0.0% touch a node without" in str(found)
    assert found.summary()[0]["precision"] == 1


def test_a_network_with_too_few_cycles_is_refused():
    with pytest.raises(dlinkpred.InputError, match="can hide only 1 of the 30 links, not 3"):
        dlinkpred.evaluate(nx.cycle_graph(30), "cn", keep_connected=True)
