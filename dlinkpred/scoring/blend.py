"""`auto` as format 1 saved it: scores of candidate pairs, and a cheap model below them for all others.

Saved models depend on every formula here, to the last bit.
"""

import dataclasses
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.keys import to_keys
from dlinkpred.kernels.shortlist import Shortlist, offer_listed
from dlinkpred.kernels.similar import vote
from dlinkpred.scoring.ranker import Columns, Ranker, probability
from dlinkpred.scoring.scorer import Scorer

DEGREES = "degrees"
_SMALLEST = np.float32(1e-30)


def _log_odds(chance: float) -> float:
    return float(np.log(chance / max(1e-9, 1 - chance)))


def _method_of(scorer_name: str) -> str:
    return scorer_name.partition(" ")[0]


@dataclass(frozen=True, eq=False)
class SimilarNodes(Bundle, tag="format-1-similar-nodes"):
    """The most similar nodes of each source, or of each target."""

    graph: Graph
    of_sources: bool
    lists: Block
    similarities: np.ndarray
    totals: np.ndarray
    """Each node's sum of cubed similarities."""

    def votes(self, rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        links = self.graph.by_target if self.of_sources else self.graph.by_source
        asked, voted = (columns, rows) if self.of_sources else (rows, columns)
        order = np.argsort(asked, kind="stable")
        votes = np.empty((3, len(order)), np.float32)
        votes[:, order] = vote(links.arrays, self.lists.arrays, self.similarities, asked[order], voted[order])
        return [*votes, votes[1] / self.totals[voted]]


@dataclass(frozen=True, eq=False)
class Features(Bundle, tag="format-1-features"):
    scorers: dict[str, Scorer]
    """Under a method's name, and perhaps a space and its variant."""
    everywhere: list[str]
    """The scorers that are cheap enough to ask about every pair."""
    similar: list[SimilarNodes]
    row_facts: np.ndarray
    column_facts: np.ndarray
    """A row for each fact about a node; the first is its degree."""
    symmetric: bool
    from_targets: bool = False

    def transposed(self) -> Features:
        """With the targets as rows; only `of_others` works on the result."""
        scorers = {name: self.scorers[name].transposed() for name in self.everywhere}
        return dataclasses.replace(
            self,
            scorers=scorers,
            similar=[],
            row_facts=self.column_facts,
            column_facts=self.row_facts,
            from_targets=not self.from_targets,
        )

    def _ends(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In a unipartite network the end of lower degree comes first, however a pair is asked."""
        if not self.symmetric:
            return rows, columns
        swaps = rows > columns
        for fact in self.row_facts[::-1]:
            swaps = np.where(fact[rows] == fact[columns], swaps, fact[rows] > fact[columns])
        return np.where(swaps, columns, rows), np.where(swaps, rows, columns)

    def of_candidates(self, rows: np.ndarray, columns: np.ndarray, **known: np.ndarray) -> Columns:
        """`known` are the scores that some scorers have already given these pairs."""
        found = [
            (_method_of(name), known[name] if name in known else scorer.pairs(rows, columns))
            for name, scorer in self.scorers.items()
        ]
        first, second = self._ends(rows, columns)
        for similar in self.similar:
            votes = similar.votes(first, second)
            if self.symmetric:
                votes += similar.votes(second, first)
            found += [("similar nodes", values) for values in votes]
        row_facts, column_facts = self.row_facts[:, first], self.column_facts[:, second]
        degree_product = row_facts[0] * column_facts[0]
        return found + [(DEGREES, fact) for fact in [*row_facts, *column_facts, degree_product]]

    def of_others(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Columns:
        """The few features for pairs that are no candidates; without `columns`, for whole rows."""
        scorers = [(_method_of(name), self.scorers[name]) for name in self.everywhere]
        if columns is None:
            found = [(name, scorer.tile(rows)) for name, scorer in scorers]
            degrees = self.row_facts[0, rows, None], self.column_facts[0, None]
        else:
            found = [(name, scorer.pairs(rows, columns)) for name, scorer in scorers]
            degrees = self.row_facts[0, rows], self.column_facts[0, columns]
        if self.symmetric:
            degrees = np.minimum(*degrees), np.maximum(*degrees)
        if self.from_targets:
            degrees = degrees[1], degrees[0]
        return found + [(DEGREES, values) for values in degrees]


@dataclass(frozen=True, eq=False)
class Blend(Scorer, tag="format-1-blend"):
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

    @property
    def _scored_candidates(self) -> Block:
        return dataclasses.replace(self.candidates, weight=self.candidate_scores)

    def transposed(self) -> Scorer:
        if self.features.symmetric:
            return self
        candidates = self._scored_candidates.transposed()
        return dataclasses.replace(
            self,
            features=self.features.transposed(),
            row_places=self.column_places,
            column_places=self.row_places,
            candidates=dataclasses.replace(candidates, weight=None),
            candidate_scores=np.asarray(candidates.weight),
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
        stored = self._scored_candidates.take(rows)
        tile[stored.rows(), stored.indices] = stored.weight
        return tile

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        entries = self.candidates.find(to_keys(rows, columns))
        scores, others = np.empty(len(rows), np.float32), entries < 0
        scores[~others] = self.candidate_scores[entries[~others]]
        rows, columns = rows[others], columns[others]
        found = self.features.of_others(self.row_places[rows].clip(0), self.column_places[columns].clip(0))
        scores[others] = self._beyond_candidates(rows, columns, probability(self.background.linear(found)))
        return scores

    def rank(self, shortlist: Shortlist) -> None:
        """Candidates fill most rows. Only a row where another pair could still get in is scored in full."""
        empty_heaps, first_bars = shortlist.heaps[:, :1].copy(), shortlist.bars.copy()
        offer_listed(shortlist, self.candidates.arrays, self.candidate_scores)
        open_rows = np.flatnonzero(shortlist.bars[: len(shortlist.rows)] <= self.row_ceilings[shortlist.rows])
        if len(open_rows):
            skipped = Block(0, 0, shortlist.skip_starts, shortlist.skip_columns).take(open_rows)
            heaps = np.repeat(empty_heaps[open_rows], shortlist.heaps.shape[1], axis=1)
            rows, first_columns = shortlist.rows[open_rows], shortlist.first_columns[open_rows]
            super().rank(Shortlist(rows, heaps, first_bars, first_columns, *skipped.arrays))
            shortlist.heaps[open_rows] = heaps

    def contributions(self, row: int, column: int) -> dict[str, float]:
        rows, columns = np.array([row], np.int32), np.array([column], np.int32)
        total = _log_odds(self.pairs(rows, columns)[0])
        source, target = self.row_places[rows], self.column_places[columns]
        if source < 0 or target < 0:
            return {"the other node's degree, as one has no links": total}
        if self.candidates.holds(to_keys(rows, columns))[0]:
            if self.features.symmetric and source > target:
                source, target = target, source
            parts = self.ranker.contributions(self.features.of_candidates(source, target))
            remainder = "the nodes' other candidates"
        else:
            parts = self.background.contributions(self.features.of_others(source, target))
            remainder = "not among the candidates"
        found = {name: float(values[0]) for name, values in parts.items()}
        return found | {remainder: total - sum(found.values())}
