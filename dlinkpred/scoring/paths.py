"""Models that keep only the network, and count paths in it when they are asked."""

import dataclasses
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dlinkpred.graph.blocks import Graph
from dlinkpred.kernels import neighbours, walks
from dlinkpred.kernels.shortlist import Shortlist
from dlinkpred.kernels.simd import aligned_zeros
from dlinkpred.scoring.scorer import NO_TILE, Scorer, new_shortlist


@dataclass(frozen=True, eq=False)
class _OnGraph(Scorer):
    graph: Graph
    lowest_score: ClassVar[float] = float(np.finfo(np.float32).tiny)

    @property
    def width(self) -> int:
        return self.graph.shape[1]

    def _run(self, shortlist: Shortlist, tile: np.ndarray) -> None:
        raise NotImplementedError

    def tile(self, rows: np.ndarray) -> np.ndarray:
        tile = np.zeros((len(rows), self.width), np.float32)
        self._run(new_shortlist(rows), tile)
        return tile

    def rank(self, shortlist: Shortlist) -> None:
        self._run(shortlist, NO_TILE)


@dataclass(frozen=True, eq=False)
class CommonNeighbours(_OnGraph):
    """A sum over the common neighbours in a unipartite network; `term` and `scaling` are the kernel's."""

    weights: np.ndarray
    term: int
    scaling: int

    def transposed(self) -> Scorer:
        return self

    def _run(self, shortlist: Shortlist, tile: np.ndarray) -> None:
        neighbours.two_step(
            self.graph.by_source.arrays, self.weights, self.term, self.scaling, shortlist, tile
        )

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        index = self.graph.by_source.arrays, self.weights, self.term, self.scaling
        return np.asarray(neighbours.two_step_pairs(*index, rows.astype(np.int32), columns.astype(np.int32)))


@dataclass(frozen=True, eq=False)
class InnerNodes(Scorer):
    """A sum over the inner nodes of a bipartite pair's paths of length three."""

    graph: Graph
    source_weights: np.ndarray
    target_weights: np.ndarray
    term: int
    scaling: int
    lowest_score: ClassVar[float] = _OnGraph.lowest_score

    @property
    def width(self) -> int:
        return self.graph.shape[1]

    def transposed(self) -> Scorer:
        return InnerNodes(
            self.graph.transposed(), self.target_weights, self.source_weights, self.term, self.scaling
        )

    def tile(self, rows: np.ndarray) -> np.ndarray:
        links = self.graph.by_source.arrays, self.graph.by_target.arrays
        weights = self.source_weights, self.target_weights
        return np.asarray(
            neighbours.three_step(*links, weights, self.term, self.scaling, rows.astype(np.int64))
        )


@dataclass(frozen=True, eq=False)
class Walks(_OnGraph):
    """A linear operator: the sum over t of `coefficients[t - 1]` times the weighted walks of length t.

    The weights belong to the nodes of `graph.adjacency`. A walk weighs the product of its inner nodes'
    weights, times the product (or with `adds_ends` the sum) of its two ends' weights.
    """

    coefficients: np.ndarray
    inner_weights: np.ndarray
    end_weights: np.ndarray
    adds_ends: bool = False
    from_targets: bool = False

    @property
    def width(self) -> int:
        return self.graph.shape[not self.from_targets]

    def transposed(self) -> Scorer:
        return dataclasses.replace(self, from_targets=not self.from_targets)

    def tile(self, rows: np.ndarray) -> np.ndarray:
        # The kernel lists a batch's rows in room for the nodes, which repeated rows could overrun.
        distinct, places = np.unique(rows, return_inverse=True)
        return super().tile(rows) if len(distinct) == len(rows) else super().tile(distinct)[places]

    def _run(self, shortlist: Shortlist, tile: np.ndarray) -> None:
        nodes = len(self.inner_weights)
        spans = (0, self.graph.shape[0]), (self.graph.first_target, nodes)
        walks.walk(
            self.graph.adjacency.arrays,
            spans[::-1] if self.from_targets else spans,
            (self.inner_weights, self.end_weights),
            self.adds_ends,
            self.coefficients,
            aligned_zeros((2 * nodes + self.width + 1) * walks.BATCH),
            np.zeros(3 * nodes + 2, np.int64),
            shortlist,
            tile,
        )
