"""EASE (Steck 2019): each target is regressed on all the others."""

from contextlib import suppress
from typing import Any

import numpy as np
lazy from scipy.sparse.linalg import aslinearoperator

from dlinkpred.errors import RunError
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.network import Network
from dlinkpred.kernels.products import dense_product, sum_entries
from dlinkpred.predictors import algebra
from dlinkpred.predictors.algebra import MOST_DENSE_NODES
from dlinkpred.predictors.base import parameter
from dlinkpred.predictors.local import GraphMethod, inverse
from dlinkpred.predictors.spectral import eigenpairs_parameter, require_eigenpairs
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.matrices import Dense, Similarities
from dlinkpred.scoring.scorer import Scorer


def _regularized_inverse(links: Any, regularization: float) -> np.ndarray:
    """(LᵀL + λI)⁻¹ in single precision."""
    columns = links.T.tocsr()
    gram = dense_product(*((side.indptr, side.indices, side.data) for side in (columns, links)))
    gram[np.diag_indices(len(gram))] += regularization
    with suppress(np.linalg.LinAlgError):
        if ((solved := algebra.invert(gram)).diagonal() > 0).all():
            return solved
    raise RunError("ease's matrix is singular in single precision; raise its regularization")


def _unexplained(
    links: Block, weighted_inverse: np.ndarray, own: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """One less each row's leverage. `own` and `other` are the weights of the rows and of the columns."""
    rows, columns = links.rows().astype(np.int64), links.indices.astype(np.int64)
    fits = sum_entries(links.arrays, rows, weighted_inverse, columns) * other[columns]
    return np.asarray(1 - np.bincount(rows, fits, links.height) * own**2)


class EASE(GraphMethod):
    """Steck's shallow autoencoder: B W, where W is the ridge regression of each target on the others."""

    name, limits = "ease", f"leading eigenpairs when both sides have over {MOST_DENSE_NODES:,} nodes"
    regularization: float = parameter(100.0, "ridge penalty", at_least=0.01)
    source_exponent: float = parameter(
        0.0, "a link weighs 1 over this power of its source's degree", at_most=1
    )
    target_exponent: float = parameter(0.0, "and of its target's; of both ends' if unipartite", at_most=1)
    leverage: str = parameter("ignore", "a source's pull on its own fit", words=("correct",))
    eigenpairs: int = eigenpairs_parameter(256)

    def is_low_rank(self, shape: tuple[int, int]) -> bool:
        return min(shape) > MOST_DENSE_NODES

    def check_size(self, network: Network) -> None:
        if self.is_low_rank(network.shape):
            require_eigenpairs(self, network, self.eigenpairs)
        else:
            copies = 1 if network.bipartite else 2
            algebra.require_dense(self.name, min(network.shape), copies, "l3 works at any size")

    def scorer(self, graph: Graph) -> Scorer:
        sides = graph.by_source, graph.by_target
        powers = self.source_exponent if graph.bipartite else self.target_exponent, self.target_exponent
        weights = [
            inverse(side.degrees().clip(1), power).astype(np.float32) for side, power in zip(sides, powers)
        ]
        links = graph.by_source.to_scipy()
        links.data = weights[0][graph.by_source.rows()] * weights[1][graph.by_source.indices]
        if self.is_low_rank(graph.shape):
            return self._low_rank(graph, links, weights)
        # For weighted links L, all follows from L (LᵀL + λI)⁻¹ = (LLᵀ + λI)⁻¹ L, so solve the smaller side.
        solved = int(graph.shape[1] <= graph.shape[0])
        matrix = _regularized_inverse(links if solved else links.T.tocsr(), self.regularization)
        diagonal, summed = matrix.diagonal().copy(), sides[1 - solved]
        matrix *= weights[solved][:, None]
        needs_fits = self.leverage == "correct" or not solved
        unexplained = _unexplained(summed, matrix, weights[1 - solved], weights[solved]) if needs_fits else 1
        remaining = [unexplained, self.regularization * diagonal][:: 1 if solved else -1]
        scales = [1 / weights[0], -self.regularization / weights[1]]
        scales[1 - solved] = scales[1 - solved] * weights[1 - solved]
        scales[0] = scales[0] / remaining[0] if self.leverage == "correct" else scales[0]
        # The diagonal reaches known links only, which would otherwise score as if they were absent.
        np.fill_diagonal(matrix, 0)
        scorer = Similarities(
            graph,
            matrix,
            bool(solved),
            scales[0].astype(np.float32),
            (scales[1] / remaining[1]).astype(np.float32),
        )
        return scorer if graph.bipartite else Dense.between(graph, scorer.tile(np.arange(graph.shape[0])))

    def _low_rank(self, graph: Graph, links: Any, weights: list[np.ndarray]) -> Scorer:
        operator = aslinearoperator(links.T) @ aslinearoperator(links) if graph.bipartite else links
        values, vectors = algebra.leading_eigenpairs(operator, self.eigenpairs, self.seed_for("eigenpairs"))
        squares = values if graph.bipartite else values**2
        kept = squares / (squares + self.regularization)
        scaled = vectors / (1 - vectors**2 @ kept)[:, None] ** (1 if graph.bipartite else 0.5)
        scaled *= ((graph.by_target.degrees() > 0) / weights[1])[:, None]
        left = links @ vectors / weights[0][:, None] if graph.bipartite else scaled * values
        return Factors(Embedding.unbiased(left * kept), Embedding.unbiased(scaled))
