"""Path counts are the same bits by every route, and sparse networks take the route that costs their paths."""

import numpy as np
import pytest
import scipy.sparse

import dlinkpred
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.keys import to_keys
from dlinkpred.kernels import walks
from dlinkpred.scoring import paths
from dlinkpred.scoring.ranking import rank_rows
from tests.networks import KINDS, graph_of, random_matrix

ROUTES = {
    "singly": lambda batches: np.zeros(batches, bool),
    "together": lambda batches: np.ones(batches, bool),
    "in turns": lambda batches: np.arange(batches) % 2 == 0,
}


def answers(scorer, skipped):
    rows = np.arange(skipped.height, dtype=np.int32)
    tile = scorer.tile(rows)
    asked = np.random.default_rng(0).integers(tile.shape, size=(3000, 2)).T
    assert (scorer.pairs(*asked) == tile[*asked]).all()
    ranked = [rank_rows(scorer, skipped, rows, 5, 0, upper_only) for upper_only in (False, True)]
    return [part.tobytes() for part in (tile, *ranked[0], *ranked[1])]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", [dlinkpred.L3(source_exponent=0.3), dlinkpred.LP(epsilon=0.37)], ids=repr)
def test_walking_singly_or_together_gives_the_same_bits(method, kind, monkeypatch):
    graph, found = graph_of(random_matrix(kind, 150, 110, 0.04), kind), []
    scorer = method.scorer(graph)
    for route in ROUTES.values():
        monkeypatch.setattr(
            paths.Walks, "_worth_batching", lambda _, nodes, __, route=route: route(-(-len(nodes) // 32))
        )
        found.append(answers(scorer, graph.by_source) + answers(scorer.transposed(), graph.by_target))
    assert found[0] == found[1] == found[2]


@pytest.fixture(scope="module")
def sparse_graph():
    """With more nodes than two levels of the kernel's bitmap cover."""
    ends = np.random.default_rng(0).integers(300_000, size=(2, 900_000))
    return Graph.of(Block.of_keys([to_keys(*ends)], 0, 300_000, 300_000), bipartite=True)


def test_a_large_sparse_network_is_walked_singly_in_room_that_is_made_once(sparse_graph, monkeypatch):
    rooms, new_scratch = [], paths.new_scratch
    monkeypatch.setattr(paths, "new_scratch", lambda nodes: rooms.append(nodes) or new_scratch(nodes))
    monkeypatch.delattr(walks, "walk")
    scorer = dlinkpred.L3(inner_exponent=0, target_exponent=0).scorer(sparse_graph)
    links = sparse_graph.by_source.to_scipy()
    for first in (0, 299_000):
        counts = scipy.sparse.coo_array(links[first : first + 1000] @ links.T @ links)
        assert (scorer.pairs(counts.row + first, counts.col) == counts.data).all()
    assert len(rooms) == 1


def test_a_dense_network_is_walked_in_batches(monkeypatch):
    monkeypatch.delattr(paths.short_walks, "walk_singly")
    matrix = random_matrix("bipartite", 320, 200, 0.3)
    scorer = dlinkpred.L3(inner_exponent=0, target_exponent=0).scorer(graph_of(matrix, "bipartite"))
    assert (scorer.tile(np.arange(320)) == matrix.astype(int) @ matrix.T @ matrix).all()


def test_inner_nodes_of_a_large_sparse_network(sparse_graph):
    links = sparse_graph.by_source.to_scipy()
    own = links[:500]
    far_sources = own @ links.T
    far_sources.setdiag(0)
    # Away from known links, the inner nodes are the far sources and the near targets with a path.
    by_far = (far_sources > 0).astype(float) @ links
    counts = scipy.sparse.coo_array(by_far + own @ (links.T @ links > 0).astype(float))
    new = own[counts.row, counts.col] == 0
    scores = dlinkpred.CN().scorer(sparse_graph).pairs(counts.row[new], counts.col[new])
    assert new.sum() > 1000 and (scores == counts.data[new]).all()
