"""EASE: each target is regressed on all the others."""

import dataclasses
import functools
from contextlib import suppress
from typing import Any

import numpy as np
lazy from scipy.sparse.linalg import aslinearoperator

from dlinkpred.engine.execution import compute_one, require_memory
from dlinkpred.engine.lazy import task
from dlinkpred.errors import RunError
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.network import Network
from dlinkpred.kernels.products import dense_product, sum_entries
from dlinkpred.predictors import algebra, papers
from dlinkpred.predictors.algebra import MOST_DENSE_NODES, inverse
from dlinkpred.predictors.base import GraphMethod
from dlinkpred.predictors.folding import fold_in, too_old
from dlinkpred.predictors.parameters import parameter
from dlinkpred.predictors.spectral import eigenpairs_parameter, require_eigenpairs
from dlinkpred.scoring.factors import Embedding, Projection
from dlinkpred.scoring.matrices import BothWays, Dense, Similarities
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores


def _precision_matrix(links: Any, regularization: float) -> np.ndarray:
    """P = (LᵀL + λI)⁻¹ in single precision."""
    transposed = links.T.tocsr()
    gram = dense_product(*((matrix.indptr, matrix.indices, matrix.data) for matrix in (transposed, links)))
    gram[np.diag_indices(len(gram))] += regularization
    with suppress(np.linalg.LinAlgError):
        precision = algebra.invert(gram)
        if (precision.diagonal() > 0).all():
            return precision
    raise RunError("ease's matrix is singular in single precision; raise its regularization")


def _leverages(
    links: Block, weighted_precision: np.ndarray, row_weights: np.ndarray, column_weights: np.ndarray
) -> np.ndarray:
    """The diagonal of L P Lᵀ. Each row of `weighted_precision` is that of P times its column weight."""
    rows, columns = links.rows().astype(np.int64), links.indices.astype(np.int64)
    fits = sum_entries(links.arrays, rows, weighted_precision, columns) * column_weights[columns]
    return np.asarray(np.bincount(rows, fits, links.height) * row_weights**2)


def _similarities(
    graph: Graph, matrix: np.ndarray, of_targets: bool, source_scales: np.ndarray, target_scales: np.ndarray
) -> Similarities:
    # The diagonal reaches known links only, which would otherwise score as if they were absent.
    diagonal = matrix.diagonal().copy()
    np.fill_diagonal(matrix, 0)
    scales = source_scales.astype(np.float32), target_scales.astype(np.float32)
    return Similarities(graph, matrix, of_targets, *scales, diagonal=diagonal)


def _padded(values: np.ndarray, *shape: int) -> np.ndarray:
    return np.pad(values, [(0, new - old) for new, old in zip(shape, values.shape)])


def _projection_scales(scorer: Scorer) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(scorer, Projection):
        raise too_old()
    return scorer.target_scales, scorer.factor_scales


def _project(links: Any, targets: Embedding, scales: tuple[np.ndarray, np.ndarray]) -> Embedding:
    target_scales, factor_scales = scales
    return Embedding.unbiased((links * target_scales).tocsr() @ targets.factors * factor_scales)


class EASE(GraphMethod):
    """Steck's shallow autoencoder: learns which targets go together.

    The score is B W, where W is the ridge regression of each target on the others. With P = (BᵀB + λI)⁻¹,
    Wᵢⱼ = −Pᵢⱼ/Pⱼⱼ and Wⱼⱼ = 0. The exponents weigh the links before the regression, and the scores are
    scaled back. In a unipartite network a pair gets the mean of its two directions.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.EASE().fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "ease"
    uses = ("direction", "new nodes")
    limits = f"leading eigenpairs when both sides have over {MOST_DENSE_NODES:,} nodes"
    references = (papers.STECK_2019,)

    regularization: float = parameter(100.0, "the ridge penalty λ", at_least=0.01)
    source_exponent: float = parameter(
        0.0, "a link weighs 1 over this power of its source's degree", at_most=1
    )
    target_exponent: float = parameter(
        0.0, "a link weighs 1 over this power of its target's degree; of both ends' if unipartite", at_most=1
    )
    leverage: str = parameter("ignore", "what to do about a source's pull on its own fit", words=("correct",))
    eigenpairs: int = eigenpairs_parameter(256)

    def is_low_rank(self, shape: tuple[int, int]) -> bool:
        return min(shape) > MOST_DENSE_NODES

    def check_size(self, network: Network) -> None:
        if self.is_low_rank(network.shape):
            require_eigenpairs(self, network, self.eigenpairs)
        else:
            copies = 2 if network.symmetric else 1
            algebra.require_dense(self.name, min(network.shape), copies, "l3 works at any size")

    def _link_weights(self, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        source_exponent = self.target_exponent if graph.symmetric else self.source_exponent
        source_weights = inverse(graph.by_source.degrees().clip(1), source_exponent).astype(np.float32)
        target_weights = inverse(graph.by_target.degrees().clip(1), self.target_exponent).astype(np.float32)
        return source_weights, target_weights

    def scorer(self, graph: Graph) -> Scorer:
        source_weights, target_weights = self._link_weights(graph)
        links = graph.by_source.to_scipy()
        links.data = source_weights[graph.by_source.rows()] * target_weights[graph.by_source.indices]
        if self.is_low_rank(graph.shape):
            return self._solve_low_rank(graph, links, source_weights, target_weights)
        height, width = graph.shape
        if width > height:
            return self._solve_for_sources(graph, links, source_weights, target_weights)
        scorer = self._solve_for_targets(graph, links, source_weights, target_weights)
        if not graph.symmetric:
            return scorer
        return BothWays(Dense.between(graph, scorer.tile(np.arange(height))).scores, scorer)

    def _solve_for_targets(
        self, graph: Graph, links: Any, source_weights: np.ndarray, target_weights: np.ndarray
    ) -> Similarities:
        """The scores are −L P / diag(P), for the weighted links L."""
        precision = _precision_matrix(links, self.regularization)
        residuals = self.regularization * precision.diagonal()
        precision *= target_weights[:, None]
        source_scales = 1 / source_weights * source_weights  # scaled back, and weighted as the rows of L
        if self.leverage == "correct":
            leverages = _leverages(graph.by_source, precision, source_weights, target_weights)
            source_scales = source_scales / (1 - leverages)
        target_scales = -self.regularization / target_weights / residuals
        return _similarities(graph, precision, True, source_scales, target_scales)

    def _solve_for_sources(
        self, graph: Graph, links: Any, source_weights: np.ndarray, target_weights: np.ndarray
    ) -> Scorer:
        """The same scores from the smaller matrix, since L (LᵀL + λI)⁻¹ = (LLᵀ + λI)⁻¹ L."""
        precision = _precision_matrix(links.T.tocsr(), self.regularization)
        source_scales = 1 / source_weights
        if self.leverage == "correct":
            source_scales = source_scales / (self.regularization * precision.diagonal())
        precision *= source_weights[:, None]
        residuals = 1 - _leverages(graph.by_target, precision, target_weights, source_weights)
        target_scales = -self.regularization / target_weights * target_weights / residuals
        return _similarities(graph, precision, False, source_scales, target_scales)

    def _solve_low_rank(
        self, graph: Graph, links: Any, source_weights: np.ndarray, target_weights: np.ndarray
    ) -> Scorer:
        """From the leading eigenpairs of LᵀL. A symmetric L has the same vectors, and is quicker."""
        operator = links if graph.symmetric else aslinearoperator(links.T) @ aslinearoperator(links)
        values, vectors = algebra.leading_eigenpairs(operator, self.eigenpairs, self.seed_for("eigenpairs"))
        gram_values = values**2 if graph.symmetric else values
        shrinkage = gram_values / (gram_values + self.regularization)
        residuals = (1 - vectors**2 @ shrinkage)[:, None]
        # In a symmetric network the two ends share the division.
        divisors = np.sqrt(residuals) if graph.symmetric else residuals
        right = vectors / divisors
        right *= ((graph.by_target.degrees() > 0) / target_weights)[:, None]
        left = right * values if graph.symmetric else links @ vectors / source_weights[:, None]
        sides = Embedding.unbiased(left * shrinkage), Embedding.unbiased(right)
        return Projection(*sides, (target_weights**2 * divisors[:, 0]).astype(np.float32), shrinkage)

    def extend(self, model: Model, network: Network, rows: np.ndarray) -> Scores:
        """A source's links, times the same W."""
        fitted = model.scores.parts[0]
        if self.is_low_rank(model.network.shape):
            scales = compute_one(task(_projection_scales, fitted))
            return fold_in(model, network, rows, functools.partial(_project, scales=scales))
        height, width = model.network.shape
        if width > height:
            require_memory(
                12 * height * network.shape[0], "ease with these new sources", "give fewer at once"
            )
        return Scores.whole(network, task(self._extend_dense, fitted, network.graph, rows))

    def _extend_dense(self, fitted: Scorer, graph: Graph, rows: np.ndarray) -> Scorer:
        fitted = fitted.one_way if isinstance(fitted, BothWays) else fitted
        if not isinstance(fitted, Similarities):
            raise too_old()
        height, width = graph.shape
        if fitted.of_targets:
            weights, target_scales = (
                _padded(fitted.weights, width, width),
                _padded(fitted.target_scales, width),
            )
            return Similarities(graph, weights, True, np.ones(height, np.float32), target_scales)
        if fitted.diagonal is None:
            raise too_old()
        # A row x gets x Lᵀ P L, so its weights on the old sources are P times its overlaps with them.
        source_weights, target_weights = self._link_weights(fitted.graph)
        asked = graph.by_source.take(rows).to_scipy() * target_weights**2
        overlaps = (fitted.graph.by_source.to_scipy() @ asked.T).toarray() * source_weights[:, None]
        weights = np.zeros((len(overlaps), height), np.float32)
        weights[:, rows] = fitted.weights @ overlaps + fitted.diagonal[:, None] * overlaps
        source_scales = np.full(height, -1 / self.regularization, np.float32)
        return dataclasses.replace(fitted, weights=weights, source_scales=source_scales)
