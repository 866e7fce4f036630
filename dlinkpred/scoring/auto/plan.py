"""The features of pairs in one network, and which pairs are worth computing them for."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import weighted_bounds
from dlinkpred.scoring.auto.budget import FEWEST_CANDIDATES, Budget
from dlinkpred.scoring.auto.layers import Layer, spans, union
from dlinkpred.scoring.auto.lookup import Lookup
from dlinkpred.scoring.auto.neighbours import Similarity
from dlinkpred.scoring.auto.terms import SEPARATION, SURROUNDINGS, Pairs, Parts, Term, Vote

DEGREES = "degrees"
_POPULAR_CANDIDATES, _POPULAR_PER_LINK = 4, 0.5
_PAIRS_AT_ONCE = 1 << 13
_MISSING_PER_LINK = 1 / 9


class Queue(NamedTuple):
    """Nodes from the most popular down, and the lower of two equal ones first."""

    nodes: np.ndarray
    negated_popularity: np.ndarray

    def first_less_popular(self, place: int) -> int:
        return int(np.searchsorted(self.negated_popularity, self.negated_popularity[place], side="right"))


@dataclass(frozen=True, eq=False)
class Nodes:
    """What is known of the nodes on one side."""

    facts: list[tuple[str, np.ndarray]]
    """Features under the names that users see. The first is the degree."""
    popularity: np.ndarray
    """Above zero. Where no path joins two nodes, their chance of a link goes by its product."""
    is_linked: np.ndarray
    is_active: np.ndarray
    """Whether there is any evidence on the node. The others are blank."""

    @property
    def degrees(self) -> np.ndarray:
        return self.facts[0][1]

    @cached_property
    def expected_degrees(self) -> np.ndarray:
        """The links, shared out by popularity."""
        active = self.popularity * self.is_active
        return np.asarray(active * (self.degrees.sum(dtype=float) / (active.sum(dtype=float) + 1e-9)))

    @cached_property
    def table(self) -> np.ndarray:
        return np.stack([values for _, values in self.facts], axis=1, dtype=np.float32)

    @cached_property
    def by_popularity(self) -> np.ndarray:
        return np.argsort(-self.popularity, kind="stable").astype(np.int32)

    @cached_property
    def queues(self) -> list[Queue]:
        """The active nodes, and the blank ones."""
        is_active = self.is_active[self.by_popularity]
        orders = self.by_popularity[is_active], self.by_popularity[~is_active]
        return [Queue(order, -self.popularity[order]) for order in orders]

    def blank_rates(self, others: Nodes) -> np.ndarray:
        """For each unit of two popularities' product, the chance of a blank node's link; zero for others.

        Nothing is known of it, so it misses as many links as the average node, but at most one.
        """
        missed = min(1, _MISSING_PER_LINK * self.degrees.sum(dtype=float) / max(1, self.is_linked.sum()))
        total = others.popularity[others.is_active].sum(dtype=float) + 1e-9
        return np.asarray(~self.is_active * missed / (self.popularity * total), np.float32)


@dataclass(frozen=True, eq=False)
class Plan:
    terms: list[Term]
    rows: Nodes
    columns: Nodes
    skipped: Layer
    """Pairs that are no candidates: links, known absent links, and a node with itself."""
    symmetric: bool
    budget: Budget
    is_flipped: bool = False
    """Whether the rows are the targets. Features come in the same order all the same."""

    def flipped(self) -> Plan:
        terms = [term.flipped() for term in self.terms]
        return Plan(
            terms,
            self.columns,
            self.rows,
            self.skipped.reversed,
            self.symmetric,
            self.budget,
            not self.is_flipped,
        )

    @cached_property
    def blank_rates(self) -> tuple[np.ndarray, np.ndarray]:
        return self.rows.blank_rates(self.columns), self.columns.blank_rates(self.rows)

    @property
    def column_similarities(self) -> list[Similarity]:
        found = [term.of_columns for term in self.terms if isinstance(term, Vote) and term.of_columns]
        return list({similarity.name: similarity for similarity in found}.values())

    @cached_property
    def names(self) -> Parts:
        """Of the features, for a plan that is not flipped."""
        facts = Parts([[name for name, _ in self.rows.facts]], [[name for name, _ in self.columns.facts]], [])
        parts = zip(facts, *(term.feature_names() for term in self.terms))
        return Parts(*([name for lists in part for names in lists for name in names] for part in parts))

    @property
    def feature_names(self) -> list[str]:
        return [name for part in self.names for name in part]

    @property
    def is_path(self) -> np.ndarray:
        """For each feature: whether it is of paths between the two nodes."""
        facts = len(self.rows.facts), len(self.columns.facts), 0
        of_terms = [np.arange(len(names)) >= count for names, count in zip(self.names, facts)]
        return np.asarray(np.concatenate(of_terms) & ~np.isin(self.feature_names, [SURROUNDINGS, SEPARATION]))

    def _features(self, pairs: Pairs, lookup: Lookup) -> np.ndarray:
        facts = Parts([pairs.per_pair(self.rows.table)], [self.columns.table.take(pairs.columns, axis=0)], [])
        parts = zip(facts, *(term.features(pairs, lookup) for term in self.terms))
        of_row, of_column, of_both = ([array for arrays in part for array in arrays] for part in parts)
        if self.is_flipped:
            of_row, of_column = of_column, of_row
        features = np.concatenate([*of_row, *of_column, *of_both], axis=1)
        if self.symmetric:
            _put_lower_degree_first(features, sum(array.shape[1] for array in of_row))
        return features

    def features(self, rows: np.ndarray, columns: Block, lookup: Lookup) -> Iterator[np.ndarray]:
        """A row of features for each pair, in pieces. `columns` has a row for each of `rows`."""
        pairs = Pairs.of(rows, columns)
        for term in self.terms:
            term.prepare(pairs, lookup)
        # A kernel's scratch arrays are as wide as the network, so pieces grow with it.
        step = max(_PAIRS_AT_ONCE, columns.width // 8)
        for first in range(0, len(pairs.columns), step):
            yield self._features(pairs.between(first, first + step), lookup)

    def _quotas(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.budget.candidates + self.rows.degrees[rows])

    def batches(self, rows: np.ndarray, candidates: int = 1 << 19) -> list[np.ndarray]:
        """Runs of these rows that have about so many candidates."""
        sizes = (2 * self._quotas(rows)).astype(np.int64)
        return np.split(rows, weighted_bounds(sizes, 1 + int(sizes.sum()) // candidates)[1:-1])

    def _popular(self, counts: np.ndarray, skipped: Block) -> Block:
        order = self.columns.queues[0].nodes
        indptr, places = spans(np.zeros_like(counts), np.minimum(counts, len(order)))
        return Block(0, skipped.width, indptr, order[places]).without(skipped)

    def proposals(self, rows: np.ndarray, lookup: Lookup) -> list[Block]:
        """The best columns by every term, and popular columns; more of those if the rest are few."""
        skipped, quotas = self.skipped.by_row.take(rows), self._quotas(rows)
        proposals = [
            proposed
            for term in self.terms
            if term.share
            for proposed in term.proposals(rows, term.share * quotas, skipped, lookup)
        ]
        found = np.max([proposed.degrees() for proposed in proposals], axis=0)
        wanted = max(FEWEST_CANDIDATES, self.budget.small_share)
        # A row that is far busier than its degree says, as after a burst of new links, gets more of them.
        busy = (_POPULAR_PER_LINK * self.rows.expected_degrees[rows]).astype(np.int64)
        counts = np.maximum(np.where(found < wanted, wanted + skipped.degrees(), _POPULAR_CANDIDATES), busy)
        popular = self._popular(counts * self.rows.is_active[rows], skipped)
        return [*proposals, popular]

    def candidates(self, rows: np.ndarray, lookup: Lookup) -> Block:
        return union(self.proposals(rows, lookup), len(rows), len(self.columns.popularity))

    def reach(self, rows: np.ndarray, lookup: Lookup) -> Block:
        """The columns that some path of a term joins to each row."""
        reached = (
            dataclasses.replace(block, weight=None)
            for term in self.terms
            for block in term.reach(rows, lookup)
        )
        return union(reached, len(rows), len(self.columns.popularity))


def _put_lower_degree_first(features: np.ndarray, size: int) -> None:
    """So that a pair has the same features from both of its ends. Ends of equal degree are averaged."""
    ends = features[:, : 2 * size].reshape(len(features), 2, size)
    swapped, tied = (np.flatnonzero(test(ends[:, 0, 0], ends[:, 1, 0])) for test in (np.greater, np.equal))
    ends[swapped] = ends[swapped, ::-1]
    ends[tied] = (ends[tied, :1] + ends[tied, 1:]) / 2
