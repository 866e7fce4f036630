"""Factor models: the score is the two nodes' biases plus the product of their factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dlinkpred.engine.execution import compute, require_memory
from dlinkpred.engine.lazy import task
from dlinkpred.graph.network import Network
from dlinkpred.kernels import factors as kernels
from dlinkpred.kernels.shortlist import Shortlist
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Partition, Scores, SharedState

_ROUNDING = np.float32(1.001)
"""Widens a bound by more than rounding can move a score."""


@dataclass(frozen=True, eq=False)
class Embedding(Partition, SharedState, tag="embedding"):
    """The factors and biases of consecutive nodes, from `first` on.

    A large model has a partition for each run of sources, and all targets as their shared state.
    """

    factors: np.ndarray
    biases: np.ndarray
    first: int = 0

    @staticmethod
    def unbiased(factors: np.ndarray, first: int = 0) -> Embedding:
        return Embedding(np.ascontiguousarray(factors, np.float32), np.zeros(len(factors), np.float32), first)

    @classmethod
    def stack(cls, parts: Sequence[Embedding]) -> Embedding:
        if len(parts) == 1:
            return parts[0]
        factors, biases = zip(*((part.factors, part.biases) for part in parts))
        return Embedding(np.concatenate(factors), np.concatenate(biases), parts[0].first)

    @staticmethod
    def side_by_side(parts: Sequence[Embedding], scale: float = 1.0) -> Embedding:
        """One half of the model whose scores are those of the parts, added up and times `scale`."""
        factors = np.hstack([part.factors for part in parts])
        factors *= np.float32(np.sqrt(scale))
        return Embedding(
            factors, np.float32(scale) * np.sum([part.biases for part in parts], 0), parts[0].first
        )

    @classmethod
    def per_target(cls, scores: Scores, network: Network) -> Scores:
        """The two sides change places."""
        size = sum(compute([task(Embedding.__sizeof__, part, name="weigh-factors") for part in scores.parts]))
        require_memory(2 * size, "the factors of all sources", "rank per source, or use fewer factors")
        assert scores.shared
        sources = task(Embedding.stack, scores.parts, name="join-factors")
        return Scores([0, network.shape[1]], [scores.shared], sources)

    def scorer(self, shared: Embedding) -> Factors:
        return Factors(self, shared)

    def rows(self, first: int, stop: int) -> Embedding:
        span = slice(first - self.first, stop - self.first)
        return Embedding(self.factors[span], self.biases[span], first)

    def norms(self, places: np.ndarray | slice = slice(None)) -> np.ndarray:
        factors = self.factors[places]
        return np.sqrt(np.einsum("ij,ij->i", factors, factors))

    def interleaved(self, places: np.ndarray, size: int) -> np.ndarray:
        return np.asarray(kernels.interleave(self.factors, self.biases, places.astype(np.int64), size))

    @cached_property
    def panels(self) -> np.ndarray:
        return self.interleaved(np.arange(len(self.factors)), kernels.PANEL)

    @cached_property
    def ranking_panels(self) -> tuple[np.ndarray, ...]:
        """Panels with the likeliest columns first, their columns, and bounds on their norms and biases."""
        norms = self.norms()
        order = np.argsort(-(norms * norms.mean() + self.biases), kind="stable")
        columns = np.pad(order, (0, -len(order) % kernels.PANEL), mode="edge").reshape(-1, kernels.PANEL)
        biases = self.biases[columns].max(axis=1) + (_ROUNDING - 1) * np.abs(self.biases).max()
        return self.interleaved(order, kernels.PANEL), columns, norms[columns].max(axis=1) * _ROUNDING, biases


@dataclass(frozen=True, eq=False)
class Factors(Scorer, tag="factors"):
    left: Embedding
    right: Embedding

    @property
    def width(self) -> int:
        return len(self.right.factors)

    def transposed(self) -> Factors:
        return Factors(self.right, self.left)

    def tile(self, rows: np.ndarray) -> np.ndarray:
        groups = self.left.interleaved(rows - self.left.first, kernels.GROUP)
        return np.asarray(kernels.score_tile(groups, self.right.panels)[: len(rows), : self.width])

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        places, columns = rows.astype(np.int64) - self.left.first, columns.astype(np.int64)
        scores = self.left.biases[places] + self.right.biases[columns]
        kernels.score_pairs(self.left.factors, self.right.factors, places, columns, scores)
        return np.asarray(scores)

    def contributions(self, row: int, column: int) -> dict[str, float]:
        place = row - self.left.first
        biases = {
            "the source's bias": self.left.biases[place],
            "the target's bias": self.right.biases[column],
        }
        shared = {"shared factors": float(self.left.factors[place] @ self.right.factors[column])}
        return shared | {name: float(bias) for name, bias in biases.items() if bias}

    def rank(self, shortlist: Shortlist) -> None:
        places = shortlist.rows - self.left.first
        groups = self.left.interleaved(places, kernels.GROUP)
        scores = np.empty(kernels.GROUP * kernels.PANEL, np.float32)
        kernels.rank_rows(shortlist, groups, self.left.norms(places), *self.right.ranking_panels, scores)


@dataclass(frozen=True, eq=False)
class Projection(Factors, tag="projection"):
    """A source's factors are the sum of its targets' factors, with these scales. New sources need them."""

    target_scales: np.ndarray
    factor_scales: np.ndarray
