"""Hits@K and MRR on labelled pairs, as OGB (Hu et al. 2020) and HeaRT (Li et al. 2023) define them."""

from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.metrics.lists import GROUPS
from dlinkpred.scoring.scores import Scores

PAIR_METRICS = ("hits_at_k", "mrr")
UNKNOWN = -1
"""The key of a pair that cannot be scored. It ties at the bottom."""


@dataclass(frozen=True, eq=False)
class LabelledPairs(Bundle):
    """The rows of a file as they are, repeats included."""

    keys: np.ndarray
    is_link: np.ndarray
    groups: np.ndarray | None
    """A link is ranked among the negatives of its own group. Without groups, among all of them."""

    def known_keys(self) -> np.ndarray:
        return np.asarray(self.keys[self.keys != UNKNOWN])


def _rank_pairs(pairs: LabelledPairs, known_scores: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """Each link's `PAIR_METRICS`."""
    scores = np.full(len(pairs.keys), -np.inf, np.float32)
    scores[pairs.keys != UNKNOWN] = known_scores
    groups = np.zeros(len(scores), np.int64) if pairs.groups is None else pairs.groups.astype(np.int64)
    # By group, then from the best score down.
    places = groups << 32 | np.unique(-scores, return_inverse=True)[1]
    links, negatives = places[pairs.is_link], np.sort(places[~pairs.is_link])
    first = np.searchsorted(negatives, groups[pairs.is_link] << 32)
    above, at_or_above = (np.searchsorted(negatives, links, side) - first for side in ("left", "right"))
    ranks = 1 + (above + at_or_above) / 2
    # Against shared negatives, OGB counts a tie with the k-th as a miss.
    return {"hits_at_k": at_or_above < k if pairs.groups is None else ranks <= k, "mrr": 1 / ranks}


def _summarize(
    pairs: LabelledPairs, scores: np.ndarray, k: int
) -> tuple[dict[str, float], dict[str, list[float]]]:
    found = _rank_pairs(pairs, scores, k)
    groups = range(min(GROUPS, int(pairs.is_link.sum())))
    return (
        {name: float(values.mean()) for name, values in found.items()},
        {name: [float(values[group::GROUPS].mean()) for group in groups] for name, values in found.items()},
    )


def measure_pairs(
    pairs: Lazy[LabelledPairs], scores: Scores, k: int
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """The metrics, and their means in disjoint groups of the links."""
    return compute_one(task(_summarize, pairs, scores.of_keys(task(LabelledPairs.known_keys, pairs)), k))
