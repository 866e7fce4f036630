"""Metrics from counts alone: how many test links and non-links lie at and above each test link's score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_CURVE_POINTS = 200
_DEPTHS = 60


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
    unscored: int = 0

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


def _links_in_top(levels: Levels, tally: Tally, depths: np.ndarray) -> np.ndarray:
    """The test links in lists of the best pairs, of these lengths. A tie gets its expected share."""
    through = _links_at_or_above(levels)
    before = through - levels.links
    places = np.column_stack([through + tally.at_or_above, before + tally.above]).ravel()[::-1]
    return np.asarray(np.interp(depths, places, np.column_stack([through, before]).ravel()[::-1]))


def precision(levels: Levels, tally: Tally) -> float:
    """Among the top L pairs, for L test links."""
    count = levels.links.sum()
    return float(_links_in_top(levels, tally, count) / count)


def depth_curves(levels: Levels, tally: Tally) -> dict[str, list[float]]:
    """Precision and recall by the length of the list, for a logarithmic axis."""
    count = levels.links.sum()
    depths = np.unique(np.geomspace(1, count + tally.non_links, _DEPTHS).round())
    found = _links_in_top(levels, tally, depths)
    return {
        "depth": depths.tolist(),
        "precision_at_depth": (found / depths).tolist(),
        "recall_at_depth": (found / count).tolist(),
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
