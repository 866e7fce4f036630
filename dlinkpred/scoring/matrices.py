"""Models that hold a dense matrix, or nothing at all."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from dlinkpred.graph.blocks import Graph
from dlinkpred.kernels.hashing import noise_tile, pair_noise
from dlinkpred.kernels.products import add_transpose, sum_entries, sum_rows
from dlinkpred.scoring.factors import Embedding
from dlinkpred.scoring.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Dense(Scorer, tag="dense"):
    """Every score, stored."""

    scores: np.ndarray

    @staticmethod
    def between(graph: Graph, scores: np.ndarray) -> Dense:
        """From scores of sources by targets, or of all nodes by all nodes. Rounding noise is no evidence,
        so pairs that no path joins get zeros."""
        if scores.shape != graph.shape:
            scores = scores[: graph.shape[0], graph.first_target :]
        kept = np.multiply(scores, 0.5 if graph.symmetric else 1, dtype=np.float32, order="C")
        if graph.symmetric:
            add_transpose(kept)
        if (components := graph.components).any():
            np.copyto(kept, 0, where=components[: graph.shape[0], None] != components[graph.first_target :])
        return Dense(kept)

    @property
    def width(self) -> int:
        return int(self.scores.shape[1])

    def transposed(self) -> Scorer:
        return Dense(np.ascontiguousarray(self.scores.T))

    def tile(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.scores[rows])

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.asarray(self.scores[rows, columns])


@dataclass(frozen=True, eq=False)
class Similarities(Scorer, tag="similarities"):
    """A linear operator on the links B: the scores are B W if `of_targets`, else Wᵀ B. Then each is
    multiplied by its two nodes' scales."""

    graph: Graph
    weights: np.ndarray
    of_targets: bool
    source_scales: np.ndarray
    target_scales: np.ndarray
    from_targets: bool = False
    diagonal: np.ndarray | None = None
    """What was cleared from the diagonal of `weights`. Only new sources need it."""

    @property
    def width(self) -> int:
        return self.graph.shape[0 if self.from_targets else 1]

    @property
    def _links(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.graph.by_source if self.of_targets else self.graph.by_target).arrays

    def transposed(self) -> Scorer:
        return dataclasses.replace(self, from_targets=not self.from_targets)

    def tile(self, rows: np.ndarray) -> np.ndarray:
        if self.of_targets != self.from_targets:
            tile = sum_rows(self._links, rows.astype(np.int64), self.weights)
        else:
            some = np.ascontiguousarray(self.weights[:, rows])
            tile = np.ascontiguousarray(sum_rows(self._links, np.arange(self.width), some).T)
        if self.from_targets:
            tile *= self.target_scales[rows, None] * self.source_scales
        else:
            tile *= self.source_scales[rows, None] * self.target_scales
        return np.asarray(tile)

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        sources, targets = (columns, rows) if self.from_targets else (rows, columns)
        summed, picked = (sources, targets) if self.of_targets else (targets, sources)
        sums = sum_entries(self._links, summed.astype(np.int64), self.weights, picked.astype(np.int64))
        return np.asarray(sums * (self.source_scales[sources] * self.target_scales[targets]))


@dataclass(frozen=True, eq=False)
class MeanProduct(Dense, tag="mean-product"):
    """The mean of several factorizations. Only new sources need each one's factors of the targets."""

    targets: list[Embedding]


@dataclass(frozen=True, eq=False)
class BothWays(Dense, tag="both-ways"):
    """The mean of each pair's two directions. Only new sources need the operator behind them."""

    one_way: Similarities


@dataclass(frozen=True, eq=False)
class Noise(Scorer, tag="noise"):
    """A number in [0, 1) that depends on the seed and the pair alone."""

    seed: int
    shape: tuple[int, int]
    symmetric: bool
    from_targets: bool = False

    @property
    def width(self) -> int:
        return self.shape[0 if self.from_targets else 1]

    def transposed(self) -> Scorer:
        return dataclasses.replace(self, from_targets=not self.from_targets)

    def tile(self, rows: np.ndarray) -> np.ndarray:
        rows, columns = rows.astype(np.int64), np.arange(self.width)
        if self.from_targets:
            return np.ascontiguousarray(noise_tile(self.seed, columns, rows, self.symmetric).T)
        return np.asarray(noise_tile(self.seed, rows, columns, self.symmetric))

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        sources, targets = (columns, rows) if self.from_targets else (rows, columns)
        noise = pair_noise(self.seed, sources.astype(np.int32), targets.astype(np.int32), self.symmetric)
        return np.asarray(noise, np.float32)
