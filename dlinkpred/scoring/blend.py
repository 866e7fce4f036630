"""A blend of other models: stored scores for candidate pairs, and a cheap model below them for all others."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from dlinkpred.graph.blocks import Block, to_keys
from dlinkpred.kernels.shortlist import Shortlist, offer_listed
from dlinkpred.scoring.features import Features
from dlinkpred.scoring.ranker import Ranker, probability
from dlinkpred.scoring.scorer import Scorer

_SMALLEST = np.float32(1e-30)


def _log_odds(chance: float) -> float:
    return float(np.log(chance / max(1e-9, 1 - chance)))


@dataclass(frozen=True, eq=False)
class Blend(Scorer, tag="blend"):
    """A score is the chance that a pair is a link, if a tenth of the links are missing."""

    features: Features
    """On the network without its linkless nodes, which so change nothing for the others."""
    row_places: np.ndarray
    column_places: np.ndarray
    """Each node's number in that network, or -1."""
    ranker: Ranker
    background: Ranker
    candidates: Block
    candidate_scores: np.ndarray
    row_ceilings: np.ndarray
    column_ceilings: np.ndarray
    """No other pair of a node scores above its ceiling, so a source's best few are candidates."""
    newcomer_rates: tuple[float, float]
    """The chance of a link from a linkless row, or column, for each link that the other node has."""
    lowest_score: ClassVar[float] = 0.0

    @property
    def width(self) -> int:
        return len(self.column_places)

    def transposed(self) -> Scorer:
        if self.features.symmetric:
            return self
        order = np.argsort(self.candidates.indices, kind="stable")
        return dataclasses.replace(
            self,
            features=self.features.transposed(),
            row_places=self.column_places,
            column_places=self.row_places,
            candidates=self.candidates.transposed(),
            candidate_scores=self.candidate_scores[order],
            row_ceilings=self.column_ceilings,
            column_ceilings=self.row_ceilings,
            newcomer_rates=self.newcomer_rates[::-1],
        )

    def _beyond_candidates(self, rows: np.ndarray, columns: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Finish the background's `chances`. Rows and columns broadcast against them."""
        sources, targets = self.row_places[rows], self.column_places[columns]
        if (sources < 0).any() or (targets < 0).any():
            source_degrees = np.where(sources < 0, 0, self.features.row_facts[0, sources])
            target_degrees = np.where(targets < 0, 0, self.features.column_facts[0, targets])
            popular = self.newcomer_rates[0] * target_degrees + self.newcomer_rates[1] * source_degrees
            chances = np.where((sources < 0) | (targets < 0), popular, chances)
        ceilings = np.minimum(self.row_ceilings[rows], self.column_ceilings[columns])
        return np.asarray(np.minimum(1 / (1 / np.maximum(chances, _SMALLEST) + 1 / ceilings), ceilings))

    def tile(self, rows: np.ndarray) -> np.ndarray:
        chances = probability(self.background.linear(self.features.of_others(self.row_places[rows].clip(0))))
        if chances.shape[1] < self.width:
            chances = chances[:, self.column_places.clip(0)]
        tile = np.ascontiguousarray(self._beyond_candidates(rows[:, None], np.arange(self.width), chances))
        places = Block(0, 0, self.candidates.indptr, self._entries).take(rows)
        tile[places.rows(), self.candidates.indices[places.indices]] = self.candidate_scores[places.indices]
        return tile

    @cached_property
    def _entries(self) -> np.ndarray:
        return np.arange(len(self.candidate_scores), dtype=np.int32)

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        entries = self.candidates.find(to_keys(rows, columns))
        scores, others = np.empty(len(rows), np.float32), entries < 0
        scores[~others] = self.candidate_scores[entries[~others]]
        rows, columns = rows[others], columns[others]
        found = self.features.of_others(self.row_places[rows].clip(0), self.column_places[columns].clip(0))
        scores[others] = self._beyond_candidates(rows, columns, probability(self.background.linear(found)))
        return scores

    def rank(self, shortlist: Shortlist) -> None:
        untouched = shortlist.heaps[:, :1].copy(), shortlist.bars.copy()
        offer_listed(shortlist, self.candidates.arrays, self.candidate_scores)
        open_rows = np.flatnonzero(shortlist.bars[: len(shortlist.rows)] <= self.row_ceilings[shortlist.rows])
        if len(open_rows):
            skipped = Block(0, 0, shortlist.skip_starts, shortlist.skip_columns).take(open_rows)
            heaps = np.repeat(untouched[0][open_rows], shortlist.heaps.shape[1], axis=1)
            rows, first_columns = shortlist.rows[open_rows], shortlist.first_columns[open_rows]
            super().rank(Shortlist(rows, heaps, untouched[1], first_columns, *skipped.arrays))
            shortlist.heaps[open_rows] = heaps

    def contributions(self, row: int, column: int) -> dict[str, float]:
        rows, columns = np.array([row], np.int32), np.array([column], np.int32)
        ends, total = (
            (self.row_places[rows], self.column_places[columns]),
            _log_odds(self.pairs(rows, columns)[0]),
        )
        if min(ends) < 0:
            return {"the other node's degree, as one has no links": total}
        if self.candidates.holds(to_keys(rows, columns))[0]:
            ordered = sorted(ends) if self.features.symmetric else ends
            parts, rest = (
                self.ranker.contributions(self.features.of_candidates(*ordered)),
                "the nodes' other candidates",
            )
        else:
            parts, rest = (
                self.background.contributions(self.features.of_others(*ends)),
                "not among the candidates",
            )
        found = {name: float(values[0]) for name, values in parts.items()}
        return found | {rest: total - sum(found.values())}
