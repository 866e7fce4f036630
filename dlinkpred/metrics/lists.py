"""The quality of each source's own list, summed by degree and by groups of sources."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

LIST_METRICS = ("recall_at_k", "ndcg_at_k")
GROUPS = 50
"""Sources are dealt into this many groups, over which two methods can be compared on one split."""
_LOWEST_DEGREES = np.array([0, 1, 2, 5, 20, 100])
DEGREE_CLASSES = ("0", "1", "2-4", "5-19", "20-99", "100+")


def degree_classes(degrees: np.ndarray) -> np.ndarray:
    return (np.searchsorted(_LOWEST_DEGREES, degrees, "right") - 1).astype(np.int8)


def _sums(classes: np.ndarray, count: int, *columns: np.ndarray | None) -> np.ndarray:
    return np.column_stack([np.bincount(classes, column, count) for column in columns])


class Lists(NamedTuple):
    by_group: np.ndarray
    """For each group: its sources with test links, and the sums of their `LIST_METRICS`."""
    by_source_degree: np.ndarray
    """For each class of degrees: the test links, and those in their source's top k."""
    by_target_degree: np.ndarray

    @staticmethod
    def of(
        sources: np.ndarray, targets: np.ndarray, found: np.ndarray, classes: tuple[np.ndarray, np.ndarray]
    ) -> Lists:
        """From all test links of some sources, with what `tally_tile` found for them."""
        _, places, counts = np.unique(sources, return_inverse=True, return_counts=True)
        shares, (hits, gains) = 1 / counts[places], found
        return Lists(
            _sums(sources % GROUPS, GROUPS, shares, shares * hits, gains),
            _sums(classes[0][sources], len(DEGREE_CLASSES), None, hits),
            _sums(classes[1][targets], len(DEGREE_CLASSES), None, hits),
        )

    @staticmethod
    def add(parts: Sequence[Lists]) -> Lists:
        return Lists._make(map(sum, zip(*parts)))

    def means(self) -> dict[str, float]:
        sources, *sums = self.by_group.sum(axis=0)
        return {name: float(total / sources) for name, total in zip(LIST_METRICS, sums)}

    def group_means(self) -> dict[str, list[float]]:
        sources, *sums = self.by_group[self.by_group[:, 0] > 0].T
        return {name: (totals / sources).tolist() for name, totals in zip(LIST_METRICS, sums)}

    def by_degree(self) -> dict[str, Any]:
        return {"source": self.by_source_degree.tolist(), "target": self.by_target_degree.tolist()}
