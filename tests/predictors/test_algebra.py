"""The eigenpairs and inverses that several global methods share, against dense arithmetic."""

import networkx as nx
import numpy as np
import pytest

from dlinkpred.predictors import algebra


def test_leading_eigenpairs_are_those_of_largest_magnitude():
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((80, 80)))[0]
    spectrum = np.r_[-9, 5, 5, 5, 8, np.linspace(-2, 2, 75)]
    matrix = basis * spectrum @ basis.T
    values, vectors = algebra.leading_eigenpairs(matrix, 5, 0)
    np.testing.assert_allclose(values, spectrum[:5])
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-6)


@pytest.mark.parametrize(
    "graph", [nx.star_graph(200), nx.complete_bipartite_graph(9, 90), nx.empty_graph(99)]
)
def test_leading_eigenpairs_of_a_matrix_with_too_few(graph):
    matrix = nx.to_numpy_array(graph)
    values, vectors = algebra.leading_eigenpairs(matrix, 10, 0)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(10), atol=1e-9)
    np.testing.assert_allclose(vectors * values @ vectors.T, matrix, atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("weight", [0.02, 0.45, 30])
def test_eliminating_sparse_nodes_first_gives_the_same_inverse(seed, weight):
    """The larger weights make the matrix indefinite, and the largest makes its pivots tiny."""
    graph = nx.disjoint_union_all(
        [nx.powerlaw_cluster_graph(150, 1 + seed % 4, 0.5, seed), nx.path_graph(120), nx.empty_graph(3)]
    )
    adjacency = nx.to_scipy_sparse_array(graph, dtype=float)
    expected = np.linalg.inv(np.eye(len(graph)) - weight * adjacency.toarray())
    found = algebra.shifted_inverse(1, weight * adjacency)
    np.testing.assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max())


def test_entries_that_cancel_during_elimination_are_zeros():
    adjacency = nx.to_numpy_array(nx.disjoint_union(nx.complete_graph(3), nx.path_graph(60)))
    matrix = adjacency + np.diag([1.0, *[4.0] * 62])
    np.testing.assert_allclose(algebra.invert(matrix.copy()), np.linalg.inv(matrix), atol=1e-12)
