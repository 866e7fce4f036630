"""`auto`'s scores. Each row's best candidates are stored, and every other pair is scored when it is asked.

Such a pair gets the ranker's chance if a path joins its nodes, and at least a chance that goes by their
popularity. It stays under the ceiling of its source, so the best pairs of a source are its stored ones.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from dlinkpred.engine.lazy import task
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import to_keys
from dlinkpred.graph.links import Links, block_bounds
from dlinkpred.graph.network import Network
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.kernels.shortlist import NO_COLUMN, Shortlist, offer_listed
from dlinkpred.scoring.auto.evidence import Evidence
from dlinkpred.scoring.auto.fitted import Neighbourhoods, log_odds
from dlinkpred.scoring.auto.layers import frozen, spans, with_values
from dlinkpred.scoring.auto.lookup import Lookup
from dlinkpred.scoring.auto.plan import Plan
from dlinkpred.scoring.auto.ranker import QuadraticRanker
from dlinkpred.scoring.auto.searching import Kept, flip, source_lists
from dlinkpred.scoring.ranker import probability
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Partition, Scores, SharedState

_FREE_SHARE = 0.9
"""Chances up to this share of a ceiling stay as they are."""
_LINKS_TIMES_GROUPS, _FEWEST_GROUPS, _MOST_GROUPS = 500_000, 10, 128
_CANDIDATES_AT_ONCE = 1 << 15
"""Rows reach far more columns than they have candidates."""


def _under(chances: np.ndarray, ceilings: np.ndarray) -> np.ndarray:
    """Squeeze chances under their ceilings, and keep their order."""
    free = _FREE_SHARE * ceilings.astype(float)
    room, excess = ceilings - free, np.maximum(chances - free, 0)
    return np.asarray(np.minimum(chances, ceilings - room * room / (room + excess)), np.float32)


@dataclass(frozen=True, eq=False)
class SharedModel(SharedState, tag="auto"):
    neighbourhoods: Neighbourhoods
    ranker: QuadraticRanker
    base_rate: float
    """The chance of a link between nodes that no path joins, for each unit of their popularities' product."""
    source_shifts: np.ndarray
    target_shifts: np.ndarray
    """What each node adds to the ranker's log-odds."""
    ceilings: np.ndarray
    """One for each source."""

    @classmethod
    def per_target(cls, scores: Scores, network: Network) -> Scores:
        assert scores.shared
        stored = Links(scores.bounds, network.shape[1], [task(_stored_block, part) for part in scores.parts])
        stored = stored.transposed(block_bounds(network.target_degrees))
        shared = task(_flip_model, scores.shared, source_lists(task(_evidence_of, scores.shared), network))
        return Scores(stored.bounds, [task(StoredScores, block) for block in stored.blocks], shared)


def _stored_block(part: StoredScores) -> Block:
    return part.scores


def _evidence_of(shared: SharedModel) -> Evidence:
    return shared.neighbourhoods.evidence


def _flip_model(shared: SharedModel, parts: Sequence[Kept] = ()) -> SharedModel:
    return dataclasses.replace(shared, neighbourhoods=flip(shared.neighbourhoods, parts))


@dataclass(frozen=True, eq=False)
class StoredScores(Partition, tag="stored-scores"):
    scores: Block
    """The weights are the scores."""

    def scorer(self, shared: SharedModel) -> Scorer:
        return AutoScorer(self.scores, shared)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(Block.stack([part.scores for part in parts], parts[0].scores.first, parts[-1].scores.stop))


def _grouped(rows: np.ndarray, columns: np.ndarray, width: int) -> tuple[np.ndarray, Block, np.ndarray]:
    """The distinct rows, a block of their distinct columns, and each pair's place in it."""
    distinct, numbers = np.unique(rows, return_inverse=True)
    keys, places = np.unique(to_keys(numbers, columns), return_inverse=True)
    return distinct, Block.of_keys([keys], 0, len(distinct), width), places


@dataclass(frozen=True, eq=False)
class AutoScorer(Scorer):
    """`tile` gives known links zero. `pairs` scores them as if they were missing, which costs more."""

    stored: Block
    shared: SharedModel
    lowest_score: ClassVar[float] = 0.0

    @cached_property
    def _plan(self) -> Plan:
        return self.shared.neighbourhoods.plan

    @cached_property
    def _lookup(self) -> Lookup:
        return self.shared.neighbourhoods.lookup()

    @property
    def width(self) -> int:
        return self.stored.width

    def transposed(self) -> Scorer:
        if self._plan.symmetric:
            return self
        return AutoScorer(self.stored.transposed(), _flip_model(self.shared))

    def _ends(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sources and the targets."""
        return (columns, rows) if self._plan.is_flipped else (rows, columns)

    def stored_scores(self, rows: np.ndarray) -> Block:
        return self.stored.take(rows)

    def ceilings(self, rows: np.ndarray) -> np.ndarray:
        ceilings = self.shared.ceilings
        return np.full(len(rows), ceilings.max()) if self._plan.is_flipped else ceilings[rows]

    def _by_popularity(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        products = self._plan.rows.popularity[rows] * self._plan.columns.popularity[columns]
        return np.asarray(np.float32(self.shared.base_rate) * products)

    def _by_ranker(self, plan: Plan, rows: np.ndarray, columns: Block, lookup: Lookup) -> np.ndarray:
        sources, targets = self._ends(rows[columns.rows()], columns.indices)
        shifts = self.shared.source_shifts[sources] + self.shared.target_shifts[targets]
        return probability(log_odds(plan, self.shared.ranker, rows, columns, lookup) + shifts)

    def _capped(self, rows: np.ndarray, columns: np.ndarray, chances: np.ndarray) -> np.ndarray:
        ceilings = self.shared.ceilings[self._ends(rows, columns)[0]]
        if self._plan.symmetric:
            ceilings = np.minimum(ceilings, self.shared.ceilings[columns])
        return _under(chances, ceilings)

    def _far_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._capped(rows, columns, self._by_popularity(rows, columns))

    def _near_scores(self, rows: np.ndarray, columns: Block) -> np.ndarray:
        pairs = rows[columns.rows()], columns.indices
        chances = self._by_ranker(self._plan, rows, columns, self._lookup)
        return self._capped(*pairs, np.maximum(chances, self._by_popularity(*pairs)))

    def _scores_near(self, rows: np.ndarray) -> Block:
        """Of the rows' stored pairs, and of all others that a path joins, known links aside."""
        stored = self.stored.take(rows)
        links = self.shared.neighbourhoods.evidence.links_by_row(self._plan.is_flipped).take(rows)
        near = self._plan.reach(rows, self._lookup).without(stored).without(links)
        near = with_values(near, self._near_scores(rows, near))
        return Block.of_keys([stored.link_list(), near.link_list()], 0, len(rows), self.width)

    def _batches(self, rows: np.ndarray) -> list[np.ndarray]:
        """Places in `rows`."""
        sizes = [len(some) for some in self._plan.batches(rows, _CANDIDATES_AT_ONCE)]
        return np.split(np.arange(len(rows)), np.cumsum(sizes)[:-1])

    def tile(self, rows: np.ndarray) -> np.ndarray:
        tile = np.ascontiguousarray(self._far_scores(rows[:, None], np.arange(self.width)[None]))
        for places in self._batches(rows):
            near = self._scores_near(rows[places])
            tile[places[near.rows()], near.indices] = near.weight
        links = self.shared.neighbourhoods.evidence.links_by_row(self._plan.is_flipped).take(rows)
        tile[links.rows(), links.indices] = 0
        return tile

    def _link_groups(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Links are hidden a group at a time. A group is so small that each link is as good as alone."""
        links = len(self.shared.neighbourhoods.evidence.graph.by_source.indices)
        count = np.clip(_LINKS_TIMES_GROUPS // max(1, links), _FEWEST_GROUPS, _MOST_GROUPS)
        ends = (frozen(nodes, np.int32) for nodes in self._ends(rows, columns))
        return np.asarray(pair_noise(0, *ends, self._plan.symmetric) * count).astype(np.int16)

    @cached_property
    def _all_link_groups(self) -> np.ndarray:
        links = self.shared.neighbourhoods.evidence.graph.by_source
        return self._link_groups(*self._ends(links.rows(), links.indices))

    def _without(self, group: int) -> tuple[Plan, Lookup]:
        evidence = self.shared.neighbourhoods.evidence.hiding(self._all_link_groups == group)
        around = Neighbourhoods(evidence, {}, evidence.spectrum(), self._plan.is_flipped)
        return around.plan, around.lookup()

    def _link_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        scores, groups = np.empty(len(rows), np.float32), self._link_groups(rows, columns)
        for group in np.unique(groups):
            some = np.flatnonzero(groups == group)
            distinct, asked, places = _grouped(rows[some], columns[some], self.width)
            plan, lookup = self._without(group)
            scores[some] = self._by_ranker(plan, distinct, asked, lookup)[places]
        return scores

    def _other_scores(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        distinct, asked, places = _grouped(rows, columns, self.width)
        scores = self._far_scores(distinct[asked.rows()], asked.indices)
        for batch in self._batches(distinct):
            some = asked.take(batch)
            is_near = self._plan.reach(distinct[batch], self._lookup).holds(some.keys())
            entries = asked.indptr[batch[0]] + np.flatnonzero(is_near)
            scores[entries] = self._near_scores(distinct[batch], some.where(is_near))
        return np.asarray(scores[places])

    def _are_links(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.shared.neighbourhoods.evidence.graph.by_source.holds(to_keys(*self._ends(rows, columns)))

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        entries, is_link = self.stored.find(to_keys(rows, columns)), self._are_links(rows, columns)
        scores = np.empty(len(rows), np.float32)
        scores[entries >= 0] = np.asarray(self.stored.weight)[entries[entries >= 0]]
        for chosen, score in ((is_link, self._link_scores), (~is_link & (entries < 0), self._other_scores)):
            if chosen.any():
                scores[chosen] = score(rows[chosen], columns[chosen])
        return scores

    def rank(self, shortlist: Shortlist) -> None:
        """Stored scores fill most rows. Only a row that another pair could still enter is searched."""
        count = len(shortlist.rows)
        _offer(shortlist, np.arange(count), self.stored.take(shortlist.rows))
        open_places = np.flatnonzero(shortlist.bars[:count] <= self.ceilings(shortlist.rows))
        for batch in self._batches(shortlist.rows[open_places]) if len(open_places) else ():
            places = open_places[batch]
            near = self._scores_near(shortlist.rows[places])
            _offer(shortlist, places, near.without(self.stored.take(shortlist.rows[places])))
            self._offer_popular(shortlist, places, near)

    def _offer_popular(self, shortlist: Shortlist, places: np.ndarray, near: Block) -> None:
        """The other columns, from the most popular down, for as long as the next one could enter."""
        order, popularity = self._plan.columns.by_popularity, self._plan.columns.popularity
        waiting, first = np.arange(len(places)), 0
        while first < self.width:
            rows, heaps = shortlist.rows[places[waiting]], shortlist.heaps[places[waiting], 0]
            bars, bar_columns = shortlist.bars[places[waiting]], NO_COLUMN - (heaps & NO_COLUMN)
            next_column = order[first]
            less_popular = order[min(self._plan.columns.at_least_as_popular(next_column), self.width - 1)]
            best, best_of_rest = (
                _under(self._by_popularity(rows, column), self.ceilings(rows))
                for column in (next_column, less_popular)
            )
            if popularity[less_popular] == popularity[next_column]:
                best_of_rest[:] = 0
            # Ties go to the lower column, and columns of one popularity come in that order.
            waiting = waiting[
                (bars < best) | (bars <= best_of_rest) | (bars == best) & (bar_columns > next_column)
            ]
            if not len(waiting):
                return
            stop = first + min(max(first, 32), max(1, (1 << 20) // len(waiting)), self.width - first)
            indptr, numbers = spans(np.full(len(waiting), first), np.full(len(waiting), stop))
            far = Block(0, self.width, indptr, order[numbers]).without(near.take(waiting))
            scores = self._far_scores(shortlist.rows[places[waiting]][far.rows()], far.indices)
            _offer(shortlist, places[waiting], with_values(far, scores))
            first = stop

    def contributions(self, row: int, column: int) -> dict[str, float]:
        rows, columns = np.array([row], np.int32), np.array([column], np.int32)
        chance = float(self.pairs(rows, columns)[0])
        total = float(np.log(chance / max(1e-9, 1 - chance)))
        plan, lookup, asked = self._plan, self._lookup, _grouped(rows, columns, self.width)[1]
        remainder = "the nodes' other candidates"
        if self._are_links(rows, columns)[0]:
            plan, lookup = self._without(self._link_groups(rows, columns)[0])
        elif not self.stored.holds(to_keys(rows, columns))[0]:
            if not plan.reach(rows, lookup).holds(asked.keys())[0]:
                return {"popularity alone, as no short path joins the nodes": total}
            remainder = "not among the candidates"
        names = self.shared.neighbourhoods.evidence.plan.feature_names
        parts = self.shared.ranker.contributions(next(plan.features(rows, asked, lookup)), names)
        found = {name: float(values[0]) for name, values in parts.items()}
        return found | {remainder: total - sum(found.values())}


def _offer(shortlist: Shortlist, places: np.ndarray, scores: Block) -> None:
    """`scores` has a row for each of these places in the shortlist, which rise."""
    sizes = np.zeros(len(shortlist.rows) + 1, np.int64)
    sizes[places + 1] = scores.degrees()
    numbered = shortlist._replace(rows=np.arange(len(shortlist.rows)))
    offer_listed(numbered, (frozen(sizes.cumsum(), np.int64), scores.indices), scores.weight)
