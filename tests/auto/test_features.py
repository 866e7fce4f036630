"""`auto`'s kernels and features against dense arithmetic."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from dlinkpred.graph.blocks import Graph
from dlinkpred.kernels.quadratic import compress
from dlinkpred.predictors.auto.correction import fit_correction
from dlinkpred.predictors.auto.logistic import Regression
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.layers import Layer, frozen, push, transposed
from dlinkpred.scoring.auto.lookup import Lookup
from dlinkpred.scoring.auto.neighbours import RIDGES, Similarity
from dlinkpred.scoring.auto.ranker import LARGEST_CORRECTION, Perceptron
from dlinkpred.scoring.auto.spectrum import damped_degrees, decompose
from dlinkpred.scoring.auto.structure import Structure
from dlinkpred.scoring.auto.terms import Overlap, Pairs, Separation, Vote
from tests.networks import block_of, connected_matrix

BUDGET = Budget(30, 30, 0, 0)


def weighted_matrix(height, width, seed, density=0.3):
    values = np.random.default_rng(seed).uniform(0.5, 2, (height, width))
    return (connected_matrix("bipartite", height, width, density, seed) * values).astype(np.float32)


def layer_of(name, matrix):
    return Layer(name, block_of(matrix > 0, weight=matrix))


def to_dense(block):
    matrix = np.zeros((block.height, block.width))
    matrix[block.rows(), block.indices] = block.weight
    return matrix


def dense_weights(lists):
    """A matrix for each of the eight ways."""
    weights = np.zeros((8, lists.nodes.height, lists.nodes.width))
    rows = lists.nodes.rows()
    weights[:, rows, lists.nodes.indices] = (lists.codes.astype(float) ** 3 * lists.scales[rows]).T
    return weights


def all_pairs(height, width):
    return Pairs.of(np.arange(height), block_of(np.ones((height, width), bool)))


@pytest.mark.parametrize("quota", [1, 2, 7, 100])
def test_a_push_keeps_the_largest_entries_of_the_product(quota):
    left, right = weighted_matrix(20, 30, 0), weighted_matrix(30, 40, 1)
    skipped = np.random.default_rng(2).random((20, 40)) < 0.2
    found = push(layer_of("", left).by_row, layer_of("", right).by_row, quota, skipped=block_of(skipped))
    product = left @ right * ~skipped
    bars = np.sort(product, axis=1)[:, -min(quota, 40), None]
    np.testing.assert_allclose(to_dense(found), product * (product >= bars), rtol=1e-5)
    np.testing.assert_array_equal(to_dense(transposed(found)), to_dense(found).T)


def test_a_push_follows_only_a_window_of_a_hub():
    hub = block_of(np.ones((1, 100), bool))
    found = push(block_of(np.ones((3, 1), bool)), hub, centres=np.array([0, 50, 99]), window=4)
    assert [sorted(found.neighbours(row)) for row in range(3)] == [
        [0, 1, 2, 3],
        [48, 49, 50, 51],
        [96, 97, 98, 99],
    ]


def test_a_list_holds_the_nodes_of_the_largest_cosine_with_the_weights_of_two_sweeps():
    matrix = weighted_matrix(150, 40, 3)
    layer = layer_of("links", matrix)
    lists = Similarity(layer).lists(np.arange(150), BUDGET)
    stretched = matrix * (matrix > 0).sum(axis=0) ** -0.25
    unit = stretched / np.linalg.norm(stretched, axis=1, keepdims=True)
    for node in range(0, 150, 10):
        listed = lists.nodes.neighbours(node)
        assert listed.tolist() == np.argsort(-(unit @ unit[node]))[1 : 31 + (matrix[node] > 0).sum()].tolist()
        gram = matrix[listed] @ matrix[listed].T
        system = gram + np.diag(RIDGES[0, 0] + RIDGES[1, 0] * np.diag(gram))
        weights = np.zeros(len(listed))
        for _ in range(2):
            weights += np.linalg.solve(np.tril(system), matrix[listed] @ matrix[node] - system @ weights)
        np.testing.assert_allclose(dense_weights(lists)[0, node, listed], weights, atol=0.02 * weights.max())


def test_traits_are_sums_over_the_list():
    matrix = connected_matrix("unipartite", 30, 30, 0.2, 1) | np.eye(30, dtype=bool)
    block = block_of(matrix)
    lists = Similarity(Layer("links", block, block)).lists(np.arange(30), BUDGET)
    weights, degrees = dense_weights(lists), matrix.sum(axis=1)
    likeness = ((matrix * 1.0) @ matrix.T) ** 4 / np.outer(degrees, degrees) ** 2 * (weights[6] > 0)
    expected = [*(weights[[1, 2, 4]] @ degrees / degrees), likeness.sum(axis=1), likeness.max(axis=1)]
    expected.append((weights[4] * matrix).sum(axis=1))
    expected.extend((weights[[1, 2]] @ matrix * matrix).sum(axis=2) / degrees)
    np.testing.assert_allclose(lists.traits.T, expected, atol=0.02)


def test_votes_are_products_of_the_lists_and_the_links():
    matrix = weighted_matrix(25, 35, 4)
    layer = layer_of("links", matrix)
    vote = Vote(layer, Similarity(layer), Similarity(layer.reversed), ("a", "b", "c"))
    found = vote.features(all_pairs(25, 35), Lookup({}, None, BUDGET))
    rows = dense_weights(vote.of_rows.lists(np.arange(25), BUDGET))
    columns = dense_weights(vote.of_columns.lists(np.arange(35), BUDGET)).transpose(0, 2, 1)
    for (votes,), expected in zip(found, [rows @ matrix, matrix @ columns, rows @ matrix @ columns]):
        np.testing.assert_allclose(votes.T.reshape(8, 25, 35), expected, rtol=1e-3, atol=1e-5)


def test_overlaps_count_shared_neighbours_also_at_hubs():
    matrix = weighted_matrix(30, 200, 5, density=0.005)
    matrix[3] = 1
    layer = layer_of("links", matrix)
    (found,) = Overlap(layer, layer, "").features(all_pairs(30, 30), None).of_both
    degrees = (matrix > 0).sum(axis=0)
    count, allocated, rare = (matrix / degrees**power @ matrix.T for power in (0, 1, 0.5))
    cosine = rare / np.sqrt(np.outer(np.diag(rare), np.diag(rare)))
    np.testing.assert_allclose(found.T.reshape(4, 30, 30), [count, allocated, rare, cosine], rtol=1e-4)


@pytest.mark.parametrize("kind", ["bipartite", "unipartite"])
def test_the_spectrum_is_the_truncated_singular_value_decomposition(kind):
    matrix = connected_matrix(kind, 14, 13)
    layer = Layer("links", block_of(matrix))
    roots = np.sqrt(damped_degrees(layer) * damped_degrees(layer.reversed).T)
    left, values, right = np.linalg.svd(matrix / roots)
    found = decompose(layer, kind == "unipartite", 4)
    np.testing.assert_allclose(
        found.sources @ found.targets.T, left[:, :4] * values[:4] @ right[:4] * roots, atol=2e-3
    )


@pytest.mark.parametrize("kind", ["bipartite", "directed"])
def test_separation_follows_the_connected_components(kind):
    matrix = (np.random.default_rng(0).random((60, 60)) < 0.015) & ~np.eye(60, dtype=bool)
    graph = Graph.of(block_of(matrix), bipartite=kind == "bipartite", directed=True)
    labels = connected_components(graph.adjacency.to_scipy())[1]
    np.testing.assert_array_equal(graph.components, labels)
    sizes, ends = np.bincount(labels), (labels[:60, None], labels[graph.first_target :])
    is_apart = np.not_equal(*ends)
    expected = np.stack([is_apart, is_apart / np.minimum(sizes[ends[0]], sizes[ends[1]])], axis=2)
    (term,) = (term for term in Structure(graph).draft().terms if isinstance(term, Separation))
    for way, wanted in ((term, expected), (term.flipped(), expected.transpose(1, 0, 2))):
        (found,) = way.features(all_pairs(60, 60), None).of_both
        np.testing.assert_allclose(found.reshape(60, 60, 2), wanted, rtol=1e-6)


def test_strengths_add_two_weights_of_the_asked_lists():
    lists = Similarity(layer_of("links", weighted_matrix(40, 30, 6))).lists(np.arange(40), BUDGET)
    places, weights = np.array([7, 3, 7]), dense_weights(lists)[[1, 4]]
    expected = (weights.clip(0) / np.abs(weights).max(axis=2, keepdims=True)).sum(axis=0)
    np.testing.assert_allclose(to_dense(lists.strengths(places)), expected[places], rtol=1e-5)


def test_compression_rises_and_stays_near_the_logarithm():
    values = np.sinh(np.linspace(-20, 20, 999, dtype=np.float32))[:, None]
    found = compress(values, frozen(np.ones(1), np.float32))[:, 0]
    assert (np.diff(found) > 0).all()
    np.testing.assert_allclose(found, (np.sign(values) * np.log1p(np.abs(values)))[:, 0], atol=0.06)


def test_the_regression_finds_the_weights_behind_labels_of_which_half_are_missing():
    random, true = np.random.default_rng(0), np.array([[-1.0, 2, -1], [0.5, 0, 1]])
    inputs, contexts = (
        np.c_[np.ones(60_000), random.standard_normal((60_000, size))].astype("f4") for size in (2, 1)
    )
    labels = random.random(60_000) < 0.5 / (1 + np.exp(-(inputs @ true.T * contexts).sum(axis=1)))
    regression = Regression(inputs, contexts, labels, np.ones(60_000, "f4"), 0.5, np.zeros((2, 3)))
    np.testing.assert_allclose(regression.fit(np.ones((2, 3)), regression.prior), true, atol=0.12)


def test_the_perceptron_and_its_slopes_equal_dense_arithmetic():
    random = np.random.default_rng(0)
    weights, biases, outputs = (random.normal(0, 0.2, shape).astype("f4") for shape in ((5, 32), 32, 32))
    inputs, perceptron = random.standard_normal((50, 16)).astype("f4"), Perceptron(weights, biases, outputs)

    def expected(values):
        sums = np.maximum(values[:, :5] @ weights + biases, 0) @ outputs
        return LARGEST_CORRECTION * np.sin(np.arctan(sums / LARGEST_CORRECTION))

    np.testing.assert_allclose(perceptron(inputs), expected(inputs), atol=1e-6)
    slopes = [(expected(inputs + step) - expected(inputs - step)) / 2e-7 for step in 1e-7 * np.eye(16)[:5]]
    np.testing.assert_allclose(perceptron.slopes(inputs).T, slopes, atol=1e-4)


def test_the_correction_learns_a_product_that_no_line_can():
    random = np.random.default_rng(0)
    standard, ones = random.standard_normal((40_000, 2)).astype("f4"), np.ones(40_000, "f4")
    true = 0.3 * np.tanh(standard[:, 0] * standard[:, 1])
    labels = random.random(40_000) < 1 / (1 + np.exp(-true))
    regression = Regression(standard, ones[:, None], labels, ones, 1.0, np.zeros((1, 2)))
    correction = fit_correction(regression, 0 * ones, standard, np.full(2, 5.0), np.full(2, 3.0))
    assert np.corrcoef(correction(3 * standard + 5), true)[0, 1] > 0.9
