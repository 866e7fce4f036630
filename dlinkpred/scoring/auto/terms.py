"""The kinds of feature. Those of paths also propose candidates, and list the pairs that they reach."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dlinkpred.graph.blocks import Block
from dlinkpred.kernels.local_ridge import TRAITS, WAYS
from dlinkpred.kernels.votes import count_overlaps, count_votes
from dlinkpred.scoring.auto.layers import Layer, frozen, push, values_of, weighted, with_values
from dlinkpred.scoring.auto.lookup import Lookup
from dlinkpred.scoring.auto.neighbours import HUB_WINDOW, NeighbourLists, Similarity
from dlinkpred.scoring.auto.spectrum import BANDS

ALL_WAYS, FEW_WAYS = slice(None), slice(1, 5, 3)
"""A ridge regression and a similarity, for votes that only add to others."""
SURROUNDINGS, SEPARATION = "the nodes' surroundings", "separate components"
_LARGEST_MIDDLE = 1024
"""Two nodes that share only a larger hub are not near each other."""


class Pairs(NamedTuple):
    """Pairs in runs, as kernels take them: `rows[i]` with `columns[runs[i] : runs[i + 1]]`."""

    rows: np.ndarray
    runs: np.ndarray
    columns: np.ndarray

    @staticmethod
    def of(rows: np.ndarray, columns: Block) -> Pairs:
        """`columns` has a row for each of `rows`."""
        used = np.flatnonzero(columns.degrees())
        runs = np.append(columns.indptr[used], columns.indptr[-1])
        return Pairs(frozen(rows[used], np.int32), frozen(runs, np.int64), columns.indices)

    def between(self, first: int, stop: int) -> Pairs:
        columns = self.columns[first:stop]
        low, high = np.searchsorted(self.runs, [first + 1, first + len(columns)])
        runs = (self.runs[low - 1 : high + 1] - first).clip(0, len(columns))
        return Pairs(self.rows[low - 1 : high], frozen(runs, np.int64), columns)

    def per_pair(self, row_values: np.ndarray) -> np.ndarray:
        """From values for all rows of the network."""
        return np.repeat(row_values[self.rows], np.diff(self.runs), axis=0)


class Parts(NamedTuple):
    """Features, or their names, that belong to the row's side, to the column's, and to both."""

    of_row: list
    of_column: list
    of_both: list


@dataclass(frozen=True, eq=False)
class Vote:
    """Rows like this row vote for their links, and so do columns like this column."""

    links: Layer
    of_rows: Similarity | None
    of_columns: Similarity | None
    names: tuple[str | None, str | None, str | None]
    """What users see for the votes of rows, of columns, and of both together. None leaves those out."""
    ways: slice = ALL_WAYS
    share: float = 1.0
    """Of the usual number of candidates."""

    def flipped(self) -> Vote:
        names = self.names[1], self.names[0], self.names[2]
        return Vote(self.links.reversed, self.of_columns, self.of_rows, names, self.ways, self.share)

    def _present(self, three: list) -> Parts:
        return Parts(*([part] if name else [] for part, name in zip(three, self.names)))

    def feature_names(self) -> Parts:
        return self._present([[name] * len(range(WAYS)[self.ways]) for name in self.names])

    def prepare(self, pairs: Pairs, lookup: Lookup) -> None:
        """Search once for the lists that all pieces of these pairs need."""
        for similarity, nodes in ((self.of_rows, pairs.rows), (self.of_columns, pairs.columns)):
            if similarity:
                lookup.lists(similarity, nodes)

    def features(self, pairs: Pairs, lookup: Lookup) -> Parts:
        links, arguments = self.links.by_row, []
        for similarity, nodes in ((self.of_rows, pairs.rows), (self.of_columns, pairs.columns)):
            if similarity:
                lists, places = lookup.lists(similarity, nodes)
            else:
                lists, places = NeighbourLists.empty(0), np.zeros(len(nodes))
            arguments += [lists.arrays, frozen(places, np.int32)]
        own_rows = pairs.rows if self.of_columns else frozen(np.full(len(pairs.rows), -1), np.int32)
        votes = count_votes(weighted(links), links.width, own_rows, pairs.runs, pairs.columns, *arguments)
        return self._present(list(votes[:, :, self.ways]))

    def proposals(
        self, rows: np.ndarray, quotas: np.ndarray, skipped: Block, lookup: Lookup
    ) -> Iterator[Block]:
        if self.of_rows and self.names[0]:
            lists, places = lookup.lists(self.of_rows, rows)
            yield push(lists.strengths(places), self.links.by_row, quotas, skipped=skipped)
        if self.of_columns and self.names[1] and not self.of_columns.other:
            own = self.links.by_row.take(rows)
            columns, numbers = np.unique(own.indices, return_inverse=True)
            lists, places = lookup.lists(self.of_columns, columns)
            own = dataclasses.replace(own, indices=numbers.astype(np.int32))
            yield push(own, lists.strengths(places), quotas, skipped=skipped)

    def reach(self, rows: np.ndarray, lookup: Lookup) -> Iterator[Block]:
        """`lookup` keeps the columns' lists."""
        if self.of_rows:
            lists, places = lookup.lists(self.of_rows, rows)
            yield push(lists.nodes.take(places), self.links.by_row)
        if self.of_columns:
            yield push(self.links.by_row.take(rows), lookup.lists(self.of_columns, rows[:0])[0].listers)


@dataclass(frozen=True, eq=False)
class Overlap:
    """Paths of two steps: what the row links to in `left` and the column links to in `right`.

    They are counted plainly, by two measures of the middle node's rarity, and as a cosine.
    """

    left: Layer
    right: Layer
    name: str
    share: float = 0.5
    part: str = "of_both"
    """Where there is no direction, paths through two relations come as a pair, one in each end's part."""

    def flipped(self) -> Overlap:
        part = {"of_row": "of_column", "of_column": "of_row"}.get(self.part, self.part)
        return dataclasses.replace(self, left=self.right, right=self.left, part=part)

    @cached_property
    def _middle_weights(self) -> np.ndarray:
        rarities = np.sqrt(self.left.rarities * self.right.rarities)
        return frozen(np.stack([np.ones_like(rarities), rarities**2, rarities, rarities], 1), np.float32)

    @cached_property
    def _inverse_lengths(self) -> list[np.ndarray]:
        return [layer.inverse_lengths(self._middle_weights[:, 3]) for layer in (self.left, self.right)]

    def feature_names(self) -> Parts:
        return Parts([], [], [])._replace(**{self.part: [[self.name] * 4]})

    def prepare(self, pairs: Pairs, lookup: Lookup) -> None:
        pass

    def features(self, pairs: Pairs, lookup: Lookup) -> Parts:
        left, right = weighted(self.left.by_row), weighted(self.right.by_row)
        overlaps = count_overlaps(left, right, self._middle_weights, *pairs)
        overlaps[:, 3] *= pairs.per_pair(self._inverse_lengths[0]) * self._inverse_lengths[1][pairs.columns]
        return Parts([], [], [])._replace(**{self.part: [overlaps]})

    def proposals(
        self, rows: np.ndarray, quotas: np.ndarray, skipped: Block, lookup: Lookup
    ) -> Iterator[Block]:
        own = self.left.by_row.take(rows)
        own = with_values(own, values_of(own) * self._middle_weights[own.indices, 1])
        yield push(own, self.right.by_column, quotas, skipped=skipped, centres=rows, window=HUB_WINDOW)

    def reach(self, rows: np.ndarray, lookup: Lookup) -> Iterator[Block]:
        own = self.left.by_row.take(rows)
        sizes = [layer.reversed.degrees[own.indices] for layer in (self.left, self.right)]
        yield push(own.where(np.minimum(*sizes) <= _LARGEST_MIDDLE), self.right.by_column)


class _Pathless:
    """A feature that proposes no pair and reaches none."""

    share = 0.0

    def prepare(self, pairs: Pairs, lookup: Lookup) -> None:
        pass

    def proposals(
        self, rows: np.ndarray, quotas: np.ndarray, skipped: Block, lookup: Lookup
    ) -> Iterator[Block]:
        return iter(())

    def reach(self, rows: np.ndarray, lookup: Lookup) -> Iterator[Block]:
        return iter(())


@dataclass(frozen=True, eq=False)
class LowRank(_Pathless):
    """What the network's spectrum says of a pair."""

    is_flipped: bool = False

    def flipped(self) -> LowRank:
        return LowRank(not self.is_flipped)

    def feature_names(self) -> Parts:
        return Parts([], [], [["broad groups"] * (2 * len(BANDS))])

    def features(self, pairs: Pairs, lookup: Lookup) -> Parts:
        rows, columns = np.repeat(pairs.rows, np.diff(pairs.runs)), pairs.columns
        sources, targets = (columns, rows) if self.is_flipped else (rows, columns)
        return Parts([], [], lookup.spectrum.features(sources, targets))


@dataclass(frozen=True, eq=False)
class Traits(_Pathless):
    """How each end compares with its similar nodes: whether it has fewer links, and how close they are."""

    of_rows: Similarity
    of_columns: Similarity

    def flipped(self) -> Traits:
        return Traits(self.of_columns, self.of_rows)

    def feature_names(self) -> Parts:
        return Parts([[SURROUNDINGS] * TRAITS], [[SURROUNDINGS] * TRAITS], [])

    def features(self, pairs: Pairs, lookup: Lookup) -> Parts:
        (of_rows, rows), (of_columns, columns) = (
            lookup.lists(*asked) for asked in ((self.of_rows, pairs.rows), (self.of_columns, pairs.columns))
        )
        return Parts(
            [np.repeat(of_rows.traits[rows], np.diff(pairs.runs), axis=0)],
            [of_columns.traits.take(columns, axis=0)],
            [],
        )


@dataclass(frozen=True, eq=False)
class Separation(_Pathless):
    """Whether a link would join two components, and one over the size of the smaller.

    Where most links are bridges, as in a tree or a circuit, a small component is one that lost its link.
    """

    row_components: np.ndarray
    column_components: np.ndarray
    sizes: np.ndarray

    def flipped(self) -> Separation:
        return Separation(self.column_components, self.row_components, self.sizes)

    def feature_names(self) -> Parts:
        return Parts([], [], [[SEPARATION] * 2])

    def features(self, pairs: Pairs, lookup: Lookup) -> Parts:
        one, other = pairs.per_pair(self.row_components), self.column_components[pairs.columns]
        is_apart, smaller = one != other, np.minimum(self.sizes[one], self.sizes[other])
        return Parts([], [], [np.stack([is_apart, is_apart / smaller], axis=1, dtype=np.float32)])


type Term = Vote | Overlap | LowRank | Traits | Separation
