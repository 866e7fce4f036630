"""A fitted model's scores, as the client sees them: partitions of the rows, and state that they share."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute_one, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.keys import from_keys
from dlinkpred.graph.links import ask_each, even_bounds
from dlinkpred.graph.network import Network
from dlinkpred.scoring.scorer import Scorer

_PAIRS_A_TASK = 1 << 23
_MOST_PAIRS_A_TASK = 1 << 30
_RESULTS_A_TASK = 1 << 20


class Partition(Bundle):
    """What a model holds for one run of rows."""

    def scorer(self, shared: Any) -> Scorer:
        """A scorer of these rows, under their numbers in the network. Each task calls it: keep it cheap."""
        raise NotImplementedError

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Consecutive partitions as one. Only `Scores.joined` needs it."""
        raise NotImplementedError


class SharedState(Bundle):
    """What all partitions of a model need."""

    @classmethod
    def per_target(cls, scores: Scores, network: Network) -> Scores:
        """The same scores with the targets as rows. It runs on the client, and builds tasks."""
        raise NotImplementedError


def _make_scorer(part: Any, shared: SharedState | None) -> Scorer:
    scorer: Scorer = part if shared is None else part.scorer(shared)
    return scorer


def _with_scorer[T](function: Callable[..., T], part: Any, shared: SharedState | None, *arguments: Any) -> T:
    return function(_make_scorer(part, shared), *arguments)


def _score_keys(part: Any, keys: np.ndarray, shared: SharedState | None) -> np.ndarray:
    if not len(keys):
        return np.empty(0, np.float32)
    return _make_scorer(part, shared).pairs(*from_keys(keys))


def _join_partitions(parts: list[Partition], shared: SharedState) -> Scorer:
    return (parts[0] if len(parts) == 1 else parts[0].stack(parts)).scorer(shared)


def _transpose_model(scorer: Scorer) -> Scorer:
    return scorer.transposed()


@dataclass(frozen=True)
class Scores:
    """`Partition`s and their `SharedState`; or, without shared state, one `Scorer` for all rows."""

    bounds: list[int]
    """The first row of each part, and the number of rows."""
    parts: list[Lazy[Any]]
    shared: Lazy[Any] | None = None

    @staticmethod
    def whole(network: Network, scorer: Lazy[Scorer]) -> Scores:
        return Scores([0, network.shape[0]], [scorer])

    def persist(self, label: str | None = None) -> Scores:
        persist([*self.parts, self.shared] if self.shared else self.parts, label)
        return self

    def _part_of(self, row: int) -> Lazy[Any]:
        return self.parts[bisect.bisect_right(self.bounds, row) - 1]

    def on_rows[T](self, function: Callable[..., T], rows: np.ndarray, *arguments: Any) -> Lazy[T]:
        """A task for `function(scorer, rows, *arguments)`, where the rows lie in one partition.

        It makes the scorer itself. As another task's result, Dask would count the shared state again.
        """
        name = function.__name__.strip("_").replace("_", "-")
        return task(_with_scorer, function, self._part_of(rows[0]), self.shared, rows, *arguments, name=name)

    def of_keys(self, keys: Lazy[np.ndarray]) -> Lazy[np.ndarray]:
        """The score of each pair. Partitions that hold none of the pairs do no work."""
        return ask_each(_score_keys, self.parts, self.bounds, keys, self.shared)

    def joined(self) -> Lazy[Scorer]:
        """One scorer for all rows, on one worker. For small networks."""
        return task(_join_partitions, self.parts, self.shared) if self.shared else self.parts[0]

    def transposed(self, network: Network) -> Scores:
        """With the targets as rows."""
        if not self.shared:
            return Scores([0, network.shape[1]], [task(_transpose_model, self.parts[0])]).persist()
        shared_class: Any = compute_one(task(type, self.shared))
        transposed: Scores = shared_class.per_target(self, network)
        return transposed.persist()

    def row_batches(self, rows: np.ndarray, width: int, k: int = 1) -> list[np.ndarray]:
        """Cut sorted rows into the work of one task each, which yields up to `k` results a row."""
        pairs = len(rows) * width
        # A few tasks as soon as they pay, then more as the work grows, and never a long one.
        count = max(min(pairs // _PAIRS_A_TASK, 8), min(pairs // (8 * _PAIRS_A_TASK), 64))
        # Partitions are short, and their work goes by their paths and not by their width.
        count = max(
            min(count, 8) if self.shared else max(count, pairs // _MOST_PAIRS_A_TASK),
            len(rows) * k // _RESULTS_A_TASK,
        )
        size = max(1, len(rows) // max(1, count))
        return [
            some[first:stop]
            for some in np.split(rows, np.searchsorted(rows, self.bounds[1:-1]))
            for first, stop in itertools.pairwise(even_bounds(len(some), len(some) // size))
            if stop > first
        ]

    def batches(self, rows: np.ndarray, width: int) -> Iterator[tuple[Lazy[Scorer], np.ndarray]]:
        """Each of `row_batches`, with its scorer."""
        for some in self.row_batches(rows, width):
            part = self._part_of(some[0])
            yield task(_make_scorer, part, self.shared) if self.shared else part, some
