"""One non-negative factorization of one network, inside a task."""

from typing import Any

import numpy as np
lazy import scipy.sparse

from dlinkpred.graph.blocks import Graph
from dlinkpred.kernels import nmf
from dlinkpred.kernels.simd import aligned_copy, aligned_zeros
from dlinkpred.scoring.factors import Embedding

_SPARSE_SHARE = 0.08
"""Below this share of entries that matter, skipping the others beats BLAS."""


def _factorize_frobenius(graph: Graph, factors: list[np.ndarray], live: np.ndarray, iterations: int) -> None:
    links, shares = (graph.by_source.arrays, graph.by_target.arrays), [1.0, 1.0]
    room, gram = aligned_zeros(max(graph.shape), len(live)), factors[1].T @ factors[1]
    nothing = room[:0]
    for update in range(2 * iterations):
        side = update % 2
        own, other = factors[side], factors[1 - side]
        is_sparse = shares[side] < _SPARSE_SHARE
        # The kernel computes the fit and the Gram matrix itself where it gets no fit from BLAS.
        if is_sparse:
            fitted, own_gram = nothing, aligned_zeros(*gram.shape)
        else:
            fitted, own_gram = np.matmul(own, gram, room[: len(own)]), nothing
        shares[side] = nmf.update_frobenius(links[side], own, other, gram, fitted, live, own_gram)
        gram = own_gram if is_sparse else own.T @ own


def improve(
    graph: Graph, left: np.ndarray, right: np.ndarray, loss: str, iterations: int
) -> list[np.ndarray]:
    """Lee and Seung's updates from the given factors, for which the links are about `left @ right.T`."""
    rank = left.shape[1]
    factors, live = [aligned_copy(left), aligned_copy(right)], aligned_copy(np.ones((1, rank)))[0]
    if loss == "kl":
        nmf.factorize_kl(graph.by_source.arrays, graph.by_target.arrays, *factors, live, iterations)
    else:
        _factorize_frobenius(graph, factors, live, iterations)
    # The floor stands for zero.
    return [np.where(side[:, :rank] > nmf.FLOOR, side[:, :rank], 0) for side in factors]


def factorize(
    graph: Graph, rank: int, loss: str, iterations: int, random: np.random.Generator
) -> list[np.ndarray]:
    left, right = (1 - random.random((size, rank), np.float32) for size in graph.shape)
    return improve(graph, left, right, loss, iterations)


def _fit_left(links: Any, right: np.ndarray, loss: str, iterations: int, penalty: float) -> np.ndarray:
    """The same updates, of the left factors alone."""
    left = np.ones((links.shape[0], right.shape[1]), np.float32)
    if loss == "kl":
        sums, ratios, entries = right.sum(axis=0) + nmf.FLOOR, links.copy(), links.tocoo()
        linked = right[entries.col]
        for _ in range(iterations):
            ratios.data = 1 / np.maximum(np.einsum("ij,ij->i", left[entries.row], linked), nmf.FLOOR)
            left = np.maximum(left * (ratios @ right) / sums, nmf.FLOOR)
    else:
        wanted, gram = links @ right, right.T @ right
        for _ in range(iterations):
            left = np.maximum(left * wanted / (left @ gram + (penalty + nmf.FLOOR) * left), nmf.FLOOR)
    return np.where(left > nmf.FLOOR, left, 0)


def fold_into_mean(
    links: Any, targets: Embedding, *, rank: int, loss: str, iterations: int, penalty: float = 0.0
) -> Embedding:
    """Sources' factors in the mean of factorizations of this rank, whose `targets` stand side by side."""
    count = targets.factors.shape[1] // rank
    rights = np.hsplit(targets.factors * np.float32(np.sqrt(count)), count)
    lefts = [_fit_left(links, np.ascontiguousarray(right), loss, iterations, penalty) for right in rights]
    return Embedding.side_by_side(list(map(Embedding.unbiased, lefts)), 1 / count)


def add_product(total: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """`total += left @ right.T`. Factors of a sparse network at a high rank are nearly all zeros."""
    if np.count_nonzero(left) > 0.03 * left.size or np.count_nonzero(right) > 0.03 * right.size:
        total += left @ right.T
        return
    product = (scipy.sparse.csr_array(left) @ scipy.sparse.csr_array(right.T)).tocoo()
    total[product.row, product.col] += product.data
