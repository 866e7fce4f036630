"""`auto`'s scores. Each row's best candidates are stored, and every other pair is scored when it is asked."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import to_keys
from dlinkpred.kernels.shortlist import NO_COLUMN, Shortlist, offer_listed
from dlinkpred.scoring.auto.chances import Chances, under
from dlinkpred.scoring.auto.fitted import Fitted
from dlinkpred.scoring.auto.layers import frozen, spans, values_of, with_values
from dlinkpred.scoring.auto.plan import Queue
from dlinkpred.scoring.auto.searching import flip
from dlinkpred.scoring.scorer import Scorer

_FEWEST_COLUMNS, _PAIRS_AT_ONCE = 32, 1 << 20


def _offer(shortlist: Shortlist, places: np.ndarray, scores: Block) -> None:
    """`scores` has a row for each of these places in the shortlist, which rise."""
    sizes = np.zeros(len(shortlist.rows) + 1, np.int64)
    sizes[places + 1] = scores.degrees()
    numbered = shortlist._replace(rows=np.arange(len(shortlist.rows)))
    offer_listed(numbered, (frozen(sizes.cumsum(), np.int64), scores.indices), scores.weight)


@dataclass(frozen=True, eq=False)
class AutoScorer(Scorer):
    """`tile` gives known links zero. `pairs` scores them as if they were missing, which costs more."""

    stored: Block
    fitted: Fitted
    lowest_score: ClassVar[float] = 0.0

    @cached_property
    def _chances(self) -> Chances:
        return Chances(self.fitted)

    @property
    def width(self) -> int:
        return self.stored.width

    def transposed(self) -> Scorer:
        return (
            self if self._chances.plan.symmetric else AutoScorer(self.stored.transposed(), flip(self.fitted))
        )

    def stored_scores(self, rows: np.ndarray) -> Block:
        return self.stored.take(rows)

    def ceilings(self, rows: np.ndarray) -> np.ndarray:
        ceilings = self.fitted.ceilings
        return np.full(len(rows), ceilings.max()) if self._chances.plan.is_flipped else ceilings[rows]

    def tile(self, rows: np.ndarray) -> np.ndarray:
        chances = self._chances
        tile = np.ascontiguousarray(chances.of_far_pairs(rows[:, None], np.arange(self.width)[None]))
        for places in chances.batches(rows):
            stored = self.stored.take(rows[places])
            for scores in (stored, chances.near(rows[places], stored)):
                tile[places[scores.rows()], scores.indices] = scores.weight
        links = chances.links.take(rows)
        tile[links.rows(), links.indices] = 0
        return tile

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        chances, keys = self._chances, to_keys(rows, columns)
        entries, is_link = self.stored.find(keys), chances.links.holds(keys)
        scores = np.empty(len(rows), np.float32)
        scores[entries >= 0] = values_of(self.stored)[entries[entries >= 0]]
        for chosen, score in ((is_link, chances.of_links), (~is_link & (entries < 0), chances.of_unlinked)):
            if chosen.any():
                scores[chosen] = score(rows[chosen], columns[chosen])
        return scores

    def rank(self, shortlist: Shortlist) -> None:
        """Stored scores fill most rows. Only a row that another pair could still enter is searched."""
        count = len(shortlist.rows)
        _offer(shortlist, np.arange(count), self.stored.take(shortlist.rows))
        open_places = np.flatnonzero(shortlist.bars[:count] <= self.ceilings(shortlist.rows))
        for batch in self._chances.batches(shortlist.rows[open_places]):
            places = open_places[batch]
            stored = self.stored.take(shortlist.rows[places])
            near = self._chances.near(shortlist.rows[places], stored)
            _offer(shortlist, places, near)
            for queue in self._chances.plan.columns.queues:
                self._offer_popular(shortlist, places, queue, stored, near)

    def _could_enter(self, shortlist: Shortlist, places: np.ndarray, queue: Queue, first: int) -> np.ndarray:
        """Whether a far column could, from place `first` of the queue on."""
        rows, bars = shortlist.rows[places], shortlist.bars[places]

        def highest(place: int) -> np.ndarray:
            return under(self._chances.by_popularity(rows, queue.nodes[place]), self.ceilings(rows))

        # Ties go to the lower column, and columns of one popularity come in that order.
        best = highest(first)
        wins_tie = queue.nodes[first] < NO_COLUMN - (shortlist.heaps[places, 0] & NO_COLUMN)
        could_enter = (bars < best) | ((bars == best) & wins_tie)
        if (less_popular := queue.first_less_popular(first)) < len(queue.nodes):
            could_enter |= bars <= highest(less_popular)
        return np.asarray(could_enter)

    def _offer_popular(
        self, shortlist: Shortlist, places: np.ndarray, queue: Queue, stored: Block, near: Block
    ) -> None:
        """The far columns, from the most popular down, for as long as one could enter."""
        order, waiting, first = queue.nodes, np.arange(len(places)), 0
        while first < len(order) and len(
            waiting := waiting[self._could_enter(shortlist, places[waiting], queue, first)]
        ):
            stop = min(
                first + min(max(first, _FEWEST_COLUMNS), 1 + _PAIRS_AT_ONCE // len(waiting)), len(order)
            )
            indptr, numbers = spans(np.full(len(waiting), first), np.full(len(waiting), stop))
            far = (
                Block(0, self.width, indptr, order[numbers])
                .without(stored.take(waiting))
                .without(near.take(waiting))
            )
            scores = self._chances.of_far_pairs(shortlist.rows[places[waiting]][far.rows()], far.indices)
            _offer(shortlist, places[waiting], with_values(far, scores))
            first = stop

    def contributions(self, row: int, column: int) -> dict[str, float]:
        rows, columns = np.array([row], np.int32), np.array([column], np.int32)
        chance = float(self.pairs(rows, columns)[0])
        total = float(np.log(chance / max(1e-9, 1 - chance)))
        parts = self._chances.contributions(rows, columns, self.stored.holds(to_keys(rows, columns))[0])
        if not parts:
            return {"popularity alone, as no short path joins the nodes": total}
        rest = total - sum(parts.values())
        return parts | {"not among the candidates": rest} if abs(rest) > 1e-3 else parts
