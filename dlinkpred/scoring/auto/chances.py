"""The chance that `auto` gives a pair which it has not stored.

The pair gets the ranker's chance if a path joins its nodes, and at least a chance that goes by their
popularity. It stays under the ceiling of its source, so the best pairs of a source are its stored ones.
A known link is scored in the network without it.
"""

from functools import cached_property

import numpy as np

from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import to_keys
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.scoring.auto.fitted import Fitted, Neighbourhoods, chances_of
from dlinkpred.scoring.auto.layers import frozen, with_values

_FREE_SHARE = 0.9
"""Chances up to this share of a ceiling stay as they are."""
_LINKS_TIMES_GROUPS, _FEWEST_GROUPS, _MOST_GROUPS = 500_000, 10, 128
_CANDIDATES_AT_ONCE = 1 << 16
"""Rows reach far more columns than they have candidates."""


def under(chances: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
    """Squeeze chances under their ceilings, and keep their order."""
    free = _FREE_SHARE * ceilings.astype(float)
    room, excess = ceilings - free, np.maximum(chances - free, 0)
    return np.asarray(np.minimum(chances, ceilings - room * room / (room + excess)), np.float32)


def _grouped(rows: np.ndarray, columns: np.ndarray, width: int) -> tuple[np.ndarray, Block, np.ndarray]:
    """The distinct rows, a block of their distinct columns, and each pair's place in it."""
    distinct, numbers = np.unique(rows, return_inverse=True)
    keys, places = np.unique(to_keys(numbers, columns), return_inverse=True)
    return distinct, Block.of_keys([keys], 0, len(distinct), width), places


class Chances:
    def __init__(self, fitted: Fitted) -> None:
        around = fitted.neighbourhoods
        self.plan, self.lookup = around.plan, around.lookup()
        self._evidence, self._ranker = around.evidence, fitted.ranker
        self._base_rate, self._ceilings = np.float32(fitted.base_rate), fitted.ceilings
        graph = around.evidence.graph
        self.links = graph.by_target if around.is_flipped else graph.by_source

    def batches(self, rows: np.ndarray) -> list[np.ndarray]:
        """Runs of places in `rows`, whose near pairs fit in memory."""
        sizes = [len(some) for some in self.plan.batches(rows, _CANDIDATES_AT_ONCE)]
        return np.split(np.arange(len(rows)), np.cumsum(sizes)[:-1]) if len(rows) else []

    def by_popularity(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        plan = self.plan
        rates = np.maximum(
            np.maximum(self._base_rate, plan.blank_rates[0][rows]), plan.blank_rates[1][columns]
        )
        return np.asarray(rates * (plan.rows.popularity[rows] * plan.columns.popularity[columns]))

    def _capped(self, rows: np.ndarray, columns: np.ndarray, chances: np.ndarray) -> np.ndarray:
        ceilings = self._ceilings[columns if self.plan.is_flipped else rows]
        return under(
            chances, np.minimum(ceilings, self._ceilings[columns]) if self.plan.symmetric else ceilings
        )

    def of_far_pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Rows and columns may broadcast."""
        return self._capped(rows, columns, self.by_popularity(rows, columns))

    def _of_near_pairs(self, rows: np.ndarray, columns: Block) -> np.ndarray:
        pairs = rows[columns.rows()], columns.indices
        chances = chances_of(self.plan, self._ranker, rows, columns, self.lookup)
        return self._capped(*pairs, np.maximum(chances, self.by_popularity(*pairs)))

    def near(self, rows: np.ndarray, stored: Block) -> Block:
        """Of all pairs of these rows that a path joins, but links and stored pairs."""
        near = self.plan.reach(rows, self.lookup).without(stored).without(self.links.take(rows))
        return with_values(near, self._of_near_pairs(rows, near))

    def of_unlinked(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        distinct, asked, places = _grouped(rows, columns, self.links.width)
        scores = self.of_far_pairs(distinct[asked.rows()], asked.indices)
        for batch in self.batches(distinct):
            some = asked.take(batch)
            is_near = self.plan.reach(distinct[batch], self.lookup).holds(some.keys())
            entries = asked.indptr[batch[0]] + np.flatnonzero(is_near)
            scores[entries] = self._of_near_pairs(distinct[batch], some.where(is_near))
        return np.asarray(scores[places])

    def _groups(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Links are hidden a group at a time. A group is so small that each link is as good as alone."""
        count = np.clip(_LINKS_TIMES_GROUPS // max(1, len(self.links.indices)), _FEWEST_GROUPS, _MOST_GROUPS)
        noise = pair_noise(0, frozen(sources, np.int32), frozen(targets, np.int32), self.plan.symmetric)
        return np.asarray(noise * count).astype(np.uint8)

    def _groups_of(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._groups(columns, rows) if self.plan.is_flipped else self._groups(rows, columns)

    @cached_property
    def _all_groups(self) -> np.ndarray:
        links = self._evidence.graph.by_source
        return self._groups(links.rows(), links.indices)

    def _without(self, group: int) -> Neighbourhoods:
        evidence = self._evidence.hiding(self._all_groups == group)
        return Neighbourhoods(evidence, {}, evidence.spectrum(), self.plan.is_flipped)

    def of_links(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores, groups = np.empty(len(rows), np.float32), self._groups_of(rows, columns)
        for group in np.unique(groups):
            some, around = np.flatnonzero(groups == group), self._without(group)
            distinct, asked, places = _grouped(rows[some], columns[some], self.links.width)
            scores[some] = chances_of(around.plan, self._ranker, distinct, asked, around.lookup())[places]
        return scores

    def contributions(self, rows: np.ndarray, columns: np.ndarray, is_stored: bool) -> dict[str, float]:
        """The ranker's parts in the log-odds of one pair; none if it goes by popularity alone."""
        plan, lookup, asked = self.plan, self.lookup, _grouped(rows, columns, self.links.width)[1]
        if self.links.holds(to_keys(rows, columns))[0]:
            around = self._without(self._groups_of(rows, columns)[0])
            plan, lookup = around.plan, around.lookup()
        elif not is_stored and not plan.reach(rows, lookup).holds(asked.keys())[0]:
            return {}
        features = next(plan.features(rows, asked, lookup))
        parts = self._ranker.contributions(features, self._evidence.plan.feature_names)
        return {name: float(values[0]) for name, values in parts.items() if values[0]}
