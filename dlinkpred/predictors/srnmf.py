"""Similarity-regularized NMF (Wang et al. 2017), one of Peng and Yamamoto's baselines."""

import functools

import numpy as np

from dlinkpred.engine.execution import require_memory
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Graph
from dlinkpred.graph.network import Network
from dlinkpred.kernels.nmf import FLOOR
from dlinkpred.kernels.simd import aligned_zeros
from dlinkpred.kernels.weighted import COLUMNS, ROWS, add_weighted_fit
from dlinkpred.predictors import papers
from dlinkpred.predictors.base import GraphMethod, method
from dlinkpred.predictors.factorization import fold_into_mean
from dlinkpred.predictors.folding import fold_in
from dlinkpred.predictors.parameters import parameter
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scorer import TILE_SCORES, Scorer
from dlinkpred.scoring.scores import Scores

_MOST_PAIRS = 250_000_000
_Blocks = tuple[np.ndarray, np.ndarray]
"""The places and the values of the blocks of a tile that are not all zeros."""


def _padded(matrix: np.ndarray, rows: int, columns: int = 1) -> np.ndarray:
    return np.pad(matrix, [(0, -len(matrix) % rows), (0, -matrix.shape[1] % columns)])


def _blocks(tile: np.ndarray, first_row: int, first_column: int) -> _Blocks:
    tile = _padded(tile, ROWS, COLUMNS)
    blocks = tile.reshape(len(tile) // ROWS, ROWS, -1, COLUMNS).transpose(0, 2, 3, 1)
    kept = np.any(blocks, axis=(2, 3))
    places = np.argwhere(kept) + np.array([first_row // ROWS, first_column // COLUMNS])
    weights = aligned_zeros(len(places), COLUMNS, ROWS, allocate=np.empty)
    weights[:] = blocks[kept]
    return np.ascontiguousarray(places), weights


def _similarities(graph: Graph, index: Scorer) -> tuple[np.ndarray, list[list[_Blocks]]]:
    """The index at the links, and in blocks as the sources and as the targets see it."""
    at_links, by_source, by_target = [], [], []
    step = ROWS * max(1, TILE_SCORES // index.width // ROWS)
    for first in range(0, graph.shape[0], step):
        tile = index.tile(rows := np.arange(first, min(first + step, graph.shape[0])))
        links = graph.by_source.take(rows)
        at_links.append(tile[links.rows(), links.indices])
        by_source.append(_blocks(tile, first, 0))
        by_target.append(by_source[-1] if graph.same_nodes else _blocks(tile.T, 0, first))
    return np.concatenate(at_links), [by_source, by_target]


def _weighted_fit(similarity: list[_Blocks], own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(S * (own @ other.T)) @ other."""
    panels, sums = aligned_zeros(2, -(-len(own) // ROWS), own.shape[1], ROWS)
    panels[:] = _padded(own, ROWS).reshape(len(panels), ROWS, -1).transpose(0, 2, 1)
    other = _padded(other, COLUMNS)
    for places, weights in similarity:
        add_weighted_fit(sums, panels, other, places, weights)
    return np.asarray(sums.transpose(0, 2, 1).reshape(-1, own.shape[1])[: len(own)])


class SRNMF(GraphMethod):
    """A non-negative factorization that cares more for the pairs that a local index finds similar.

    It minimizes ½ Σ (1 + gamma S)(B − XY)² + ½ regularization (‖X‖² + ‖Y‖²), for an index S in [0, 1].
    B is the matrix of links, X and Y are non-negative, and the score is XY. In a directed network B keeps
    its direction, and S is the index of the undirected network. It is a baseline of the paper below.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.SRNMF(rank=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "srnmf"
    uses = ("direction", "new nodes")
    limits = f"at most {_MOST_PAIRS:,} sources × targets"
    references = (papers.PENG_2023,)

    index: str = parameter("cn", "the similarity S", words=("aa", "ra", "jaccard", "cra"))
    rank: int = parameter(32, "factors", at_least=1, at_most=4096)
    gamma: float = parameter(0.5, "weight of the similarity")
    regularization: float = parameter(2.0, "penalty on the factors")
    iterations: int = parameter(100, "multiplicative updates", at_least=1)

    def check_size(self, network: Network) -> None:
        pairs = network.shape[0] * network.shape[1]
        size = 4 * pairs * (1 if network.same_nodes else 2)
        if pairs > _MOST_PAIRS:
            raise InputError(
                f"srnmf holds a weight for each of {pairs:,} pairs, about {size / 1e9:,.0f} GB, "
                f"and its limit is {_MOST_PAIRS:,}; nmf-a2 works at any size"
            )
        require_memory(size, "srnmf's weights", "use nmf-a2")

    def scorer(self, graph: Graph) -> Scorer:
        index = method(self.index)
        assert isinstance(index, GraphMethod)
        undirected = Graph.of(graph.adjacency, bipartite=False) if graph.same_nodes else graph
        at_links, similarities = _similarities(graph, index.scorer(undirected))
        scale = self.gamma / (max(float(weights.max(initial=0)) for _, weights in similarities[0]) or 1)
        links = graph.by_source.to_scipy()
        links.data = 1 + scale * at_links
        wanted = links, links.T.tocsr()
        random = np.random.default_rng(self.seed_for("factors"))
        factors = [1 - random.random((size, self.rank), np.float32) for size in graph.shape]
        for side in [0, 1] * self.iterations:
            own, other = factors[side], factors[1 - side]
            fitted = own @ (other.T @ other) + scale * _weighted_fit(similarities[side], own, other)
            fitted += (self.regularization + FLOOR) * own
            factors[side] = np.maximum(own * (wanted[side] @ other) / fitted, FLOOR)
        left, right = (Embedding.unbiased(np.where(side > FLOOR, side, 0)) for side in factors)
        if not graph.symmetric:
            return Factors(left, right)
        return Factors(Embedding.side_by_side([left, right], 0.5), Embedding.side_by_side([right, left], 0.5))

    def extend(self, model: Model, network: Network, rows: np.ndarray) -> Scores:
        """Without the weights S, whose scale is not kept."""
        fold = functools.partial(
            fold_into_mean,
            rank=self.rank,
            loss="frobenius",
            iterations=self.iterations,
            penalty=self.regularization,
        )
        return fold_in(model, network, rows, fold)
