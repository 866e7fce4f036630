"""Links as workers hold them: rows of a sparse 0/1 matrix.

Between blocks a link travels as a key, `row << 32 | column`, whose order is the order of the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import scipy.sparse

from dlinkpred.engine.bundle import Bundle
from dlinkpred.kernels.products import diagonal_places, find_pairs


def to_keys(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    keys = rows.astype(np.int64)
    keys <<= 32
    keys |= columns
    return keys


def from_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def mirrored(keys: np.ndarray) -> np.ndarray:
    rows, columns = from_keys(keys)
    return to_keys(columns, rows)


def both_ways(keys: np.ndarray) -> np.ndarray:
    return np.concatenate([keys, mirrored(keys)])


def distinct(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The sorted union of arrays of keys."""
    keys = np.concatenate([np.empty(0, np.int64), *parts])
    keys.sort()
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    return keys[is_new]


def running_sum(counts: np.ndarray) -> np.ndarray:
    """Where each run starts, and where the last ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts, dtype=np.int64)])


@dataclass(frozen=True, eq=False)
class Block(Bundle):
    """Consecutive rows, from `first` on, in compressed sparse row form with sorted columns."""

    first: int
    width: int
    indptr: np.ndarray
    indices: np.ndarray

    @staticmethod
    def of_keys(parts: Sequence[np.ndarray], first: int, stop: int, width: int) -> Block:
        """From keys in any order, with repeats."""
        keys = distinct(parts)
        indptr = np.searchsorted(keys, np.arange(first, stop + 1) << 32)
        return Block(first, width, indptr, keys.astype(np.int32))

    @staticmethod
    def stack(blocks: Sequence[Block], first: int, stop: int) -> Block:
        """Rows `first` to `stop` of consecutive blocks."""
        if (blocks[0].first, blocks[0].stop) == (first, stop):
            return blocks[0]
        degrees, columns = [], []
        for block in blocks:
            indptr = block.indptr[max(first - block.first, 0) : stop - block.first + 1]
            degrees.append(np.diff(indptr))
            columns.append(block.indices[indptr[0] : indptr[-1]])
        return Block(first, blocks[0].width, running_sum(np.concatenate(degrees)), np.concatenate(columns))

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    @property
    def stop(self) -> int:
        return self.first + self.height

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return self.indptr, self.indices

    def degrees(self) -> np.ndarray:
        return np.diff(self.indptr)

    def rows(self) -> np.ndarray:
        """The row of each link."""
        return np.repeat(np.arange(self.first, self.stop, dtype=np.int32), self.degrees())

    def keys(self) -> np.ndarray:
        return to_keys(self.rows(), self.indices)

    def neighbours(self, row: int) -> np.ndarray:
        return self.indices[self.indptr[row - self.first] : self.indptr[row - self.first + 1]]

    def take(self, rows: np.ndarray) -> Block:
        """The given rows, numbered from 0."""
        if len(rows) and (np.diff(rows) == 1).all():
            indptr = self.indptr[rows[0] - self.first : rows[-1] - self.first + 2]
            return Block(0, self.width, indptr - indptr[0], self.indices[indptr[0] : indptr[-1]])
        firsts, stops = self.indptr[rows - self.first], self.indptr[rows - self.first + 1]
        indptr = running_sum(stops - firsts)
        links = np.repeat(firsts - indptr[:-1], stops - firsts) + np.arange(indptr[-1])
        return Block(0, self.width, indptr, self.indices[links])

    def where(self, kept: np.ndarray) -> Block:
        """The links that a mask keeps."""
        return Block(self.first, self.width, running_sum(kept)[self.indptr], self.indices[kept])

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place in `indices`, or -1."""
        return np.asarray(find_pairs(self.arrays, keys - (self.first << 32)))

    def holds(self, keys: np.ndarray) -> np.ndarray:
        return self.find(keys) >= 0

    def without(self, other: Block) -> Block:
        return self.where(~other.holds(self.keys()))

    def union(self, other: Block) -> Block:
        return Block.of_keys([self.keys(), other.keys()], self.first, self.stop, self.width)

    def with_diagonal(self) -> Block:
        rows = np.arange(self.first, self.stop)
        places = diagonal_places(self.arrays, self.first)
        is_new = places >= 0
        columns = np.insert(self.indices, places[is_new], rows[is_new])
        return Block(self.first, self.width, self.indptr + running_sum(is_new), columns)

    def transposed(self) -> Block:
        return Block.of_keys([to_keys(self.indices, self.rows())], 0, self.width, self.stop)

    def to_scipy(self, dtype: type = np.float32) -> scipy.sparse.csr_array:
        ones: np.ndarray = np.ones(len(self.indices), dtype)
        return scipy.sparse.csr_array((ones, self.indices, self.indptr), (self.height, self.width), copy=True)


@dataclass(frozen=True, eq=False)
class Graph(Bundle):
    """A whole network on one worker, by source and by target. In a unipartite one these are one block."""

    by_source: Block
    by_target: Block

    @staticmethod
    def of(links: Block, bipartite: bool) -> Graph:
        return Graph(links, links.transposed() if bipartite else links)

    @property
    def bipartite(self) -> bool:
        return self.by_source is not self.by_target

    @property
    def shape(self) -> tuple[int, int]:
        return self.by_source.height, self.by_source.width

    @property
    def first_target(self) -> int:
        """Where the targets start among the nodes of `adjacency`."""
        return self.shape[0] if self.bipartite else 0

    @cached_property
    def adjacency(self) -> Block:
        """The symmetric matrix of all nodes: [[0, B], [Bᵀ, 0]] for a bipartite network."""
        if not self.bipartite:
            return self.by_source
        indptr = np.concatenate(
            [self.by_source.indptr, self.by_source.indptr[-1] + self.by_target.indptr[1:]]
        )
        columns = np.concatenate([self.by_source.indices + np.int32(self.shape[0]), self.by_target.indices])
        return Block(0, sum(self.shape), indptr, columns)

    def transposed(self) -> Graph:
        return Graph(self.by_target, self.by_source)
