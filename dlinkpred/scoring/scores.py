"""A fitted model's scorers, as the client sees them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dlinkpred.engine.execution import compute, persist, require_memory
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import from_keys
from dlinkpred.graph.links import ask_each, even_bounds
from dlinkpred.graph.network import Network
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.scorer import Scorer

_PAIRS_A_TASK = 1 << 23
_MOST_PAIRS_A_TASK = 1 << 30
_RESULTS_A_TASK = 1 << 20


def _transpose_model(scorer: Scorer) -> Scorer:
    return scorer.transposed()


def _score_keys(part: Any, keys: np.ndarray, right: Embedding | None) -> np.ndarray:
    """Factors are paired here, since Dask counts a pairing that a task makes as more memory."""
    scorer: Scorer = part if right is None else Factors(part, right)
    return scorer.pairs(*from_keys(keys))


def _bytes_held(part: Embedding) -> int:
    return part.__sizeof__()


@dataclass(frozen=True)
class Scores:
    """One scorer for all rows; or, with `right`, the left factors of a factor model in runs of rows."""

    bounds: list[int]
    parts: list[Lazy[Any]]
    right: Lazy[Embedding] | None = None

    @staticmethod
    def whole(network: Network, scorer: Lazy[Scorer]) -> Scores:
        return Scores([0, network.shape[0]], [scorer])

    def persist(self, label: str | None = None) -> Scores:
        persist([*self.parts, *filter(None, [self.right])], label)
        return self

    def scorers(self) -> list[Lazy[Scorer]]:
        if self.right is None:
            return self.parts
        return [task(Factors, part, self.right, name="pair-factors") for part in self.parts]

    def joined(self) -> Lazy[Scorer]:
        """One scorer for all rows, on one worker."""
        if self.right is None:
            return self.parts[0]
        size = sum(compute([task(_bytes_held, part) for part in self.parts]))
        require_memory(2 * size, "the factors of all sources", "rank per source, or use fewer factors")
        return task(
            Factors, task(Embedding.stack, self.parts, name="join-factors"), self.right, name="pair-factors"
        )

    def transposed(self, network: Network) -> Scores:
        return Scores([0, network.shape[1]], [task(_transpose_model, self.joined())]).persist()

    def of_keys(self, keys: Lazy[np.ndarray]) -> Lazy[np.ndarray]:
        return ask_each(_score_keys, self.parts, self.bounds, keys, self.right)

    def batches(self, rows: np.ndarray, width: int, k: int = 1) -> Iterator[tuple[Lazy[Scorer], np.ndarray]]:
        """Cut sorted rows into the work of one task each, which yields up to `k` results a row."""
        pairs = len(rows) * width
        # A few tasks as soon as they pay, then more as the work grows, and never a long one.
        count = max(min(pairs // _PAIRS_A_TASK, 8), min(pairs // (8 * _PAIRS_A_TASK), 64))
        count = max(count, pairs // _MOST_PAIRS_A_TASK, len(rows) * k // _RESULTS_A_TASK)
        size = max(1, len(rows) // max(1, count))
        for scorer, some in zip(self.scorers(), np.split(rows, np.searchsorted(rows, self.bounds[1:-1]))):
            for first, stop in itertools.pairwise(even_bounds(len(some), len(some) // size)):
                if stop > first:
                    yield scorer, some[first:stop]
