"""Metrics from counts alone: how many test links and non-links lie at and above each test link's score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_CURVE_POINTS = 200


class Levels(NamedTuple):
    """The distinct scores of the test links, rising, and how many links have each."""

    scores: np.ndarray
    links: np.ndarray

    @staticmethod
    def of(parts: Sequence[np.ndarray]) -> Levels:
        return Levels(*np.unique(np.concatenate(parts), return_counts=True))


class Tally(NamedTuple):
    """Sums over some rows. The arrays count non-links, for each level."""

    above: np.ndarray
    at_or_above: np.ndarray
    non_links: int
    rows_tested: int = 0
    recall: float = 0.0
    ndcg: float = 0.0

    @staticmethod
    def of(scores: np.ndarray, levels: Levels) -> Tally:
        """From scores of non-links, which it sorts in place."""
        scores.sort()
        above, at_or_above = (
            len(scores) - np.searchsorted(scores, levels.scores, side) for side in ("right", "left")
        )
        return Tally(above, at_or_above, len(scores))

    @staticmethod
    def add(parts: Sequence[Tally]) -> Tally:
        return Tally._make(map(sum, zip(*parts)))


def _links_at_or_above(levels: Levels) -> np.ndarray:
    return np.cumsum(levels.links[::-1])[::-1]


def areas(levels: Levels, tally: Tally) -> dict[str, float]:
    """AUC, and AUPR as average precision. A tie is one threshold, as in scikit-learn."""
    found, shares = _links_at_or_above(levels), levels.links / levels.links.sum()
    beaten = tally.non_links - (tally.above + tally.at_or_above) / 2
    return {
        "auc": float(shares @ beaten / tally.non_links) if tally.non_links else np.nan,
        "aupr": float(shares @ (found / (found + tally.at_or_above))),
    }


def top_of_list(levels: Levels, tally: Tally) -> dict[str, float]:
    """Precision among the top L pairs and at the top of each row. A tie gets its expected share."""
    count = int(levels.links.sum())
    higher = _links_at_or_above(levels) - levels.links + tally.above
    tied = levels.links + tally.at_or_above - tally.above
    precision = float(levels.links @ np.clip((count - higher) / tied, 0, 1) / count)
    return {
        "precision": precision,
        "relative_precision": precision * (count + tally.non_links) / count,
        "recall_at_k": tally.recall / tally.rows_tested,
        "ndcg_at_k": tally.ndcg / tally.rows_tested,
    }


def curves(levels: Levels, tally: Tally) -> dict[str, list[float]]:
    """Points of the ROC and precision-recall curves, by rising recall."""
    found, wrong = _links_at_or_above(levels)[::-1], tally.at_or_above[::-1]
    points = np.unique(np.searchsorted(found, np.linspace(1, found[-1], _CURVE_POINTS)))
    found, wrong = found[points], wrong[points]
    return {
        "recall": (found / found[-1]).tolist(),
        "false_positive_rate": (wrong / max(1, tally.non_links)).tolist(),
        "precision": (found / (found + wrong)).tolist(),
    }
