"""Links as workers hold them: rows of a sparse 0/1 matrix, perhaps with a time and a weight for each."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import scipy.sparse

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.keys import (
    LinkColumns,
    LinkList,
    both_ways,
    distinct,
    from_keys,
    join_columns,
    mirrored,
    to_keys,
)
from dlinkpred.kernels.products import diagonal_places, find_pairs
from dlinkpred.kernels.structure import component_labels

__all__ = ["Block", "Graph", "both_ways", "distinct", "from_keys", "mirrored", "running_sum", "to_keys"]


def running_sum(counts: np.ndarray) -> np.ndarray:
    """Where each run starts, and where the last ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts, dtype=np.int64)])


@dataclass(frozen=True, eq=False)
class Block(LinkColumns, tag="block"):
    """Consecutive rows, from `first` on, in compressed sparse row form with sorted columns.

    A block made with `repeats` may hold a pair several times, in the order of its times.
    """

    first: int
    width: int
    indptr: np.ndarray
    indices: np.ndarray

    @staticmethod
    def of_keys(
        parts: Sequence[np.ndarray | LinkList], first: int, stop: int, width: int, repeats: bool = False
    ) -> Block:
        """From links in any order. Without `repeats`, a pair gets its first time and its weights' sum."""
        links = LinkList.in_order(parts)
        if not repeats:
            links = links.merged()
        indptr = np.searchsorted(links.keys, np.arange(first, stop + 1) << 32)
        return Block(first, width, indptr, links.keys.astype(np.int32), **links.link_columns())

    @staticmethod
    def stack(blocks: Sequence[Block], first: int, stop: int) -> Block:
        """Rows `first` to `stop` of consecutive blocks."""
        if (blocks[0].first, blocks[0].stop) == (first, stop):
            return blocks[0]
        degrees, indices, columns = [], [], []
        for block in blocks:
            indptr = block.indptr[max(first - block.first, 0) : stop - block.first + 1]
            places = slice(indptr[0], indptr[-1])
            degrees.append(np.diff(indptr))
            indices.append(block.indices[places])
            columns.append(block.link_columns(places))
        indptr = running_sum(np.concatenate(degrees))
        return Block(first, blocks[0].width, indptr, np.concatenate(indices), **join_columns(columns))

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

    def link_list(self) -> LinkList:
        return LinkList(self.keys(), **self.link_columns())

    def digest(self) -> bytes:
        """A hash of the links and their columns."""
        content = hashlib.sha256(self.degrees().tobytes() + self.indices.tobytes())
        for name, values in self.link_columns().items():
            content.update(name.encode() + values.tobytes())
        return content.digest()

    def summary(self) -> tuple[float, float, float, int]:
        """The first time and the last, the sum of the weights, and the number of links."""
        times = np.empty(0) if self.time is None else self.time
        weight = 0 if self.weight is None else self.weight.sum(dtype=float)
        return times.min(initial=np.inf), times.max(initial=-np.inf), float(weight), len(self.indices)

    def _select(self, first: int, indptr: np.ndarray, places: np.ndarray | slice) -> Block:
        return Block(first, self.width, indptr, self.indices[places], **self.link_columns(places))

    def neighbours(self, row: int) -> np.ndarray:
        return self.indices[self.indptr[row - self.first] : self.indptr[row - self.first + 1]]

    def take(self, rows: np.ndarray) -> Block:
        """The given rows, numbered from 0."""
        if len(rows) and (np.diff(rows) == 1).all():
            indptr = self.indptr[rows[0] - self.first : rows[-1] - self.first + 2]
            return self._select(0, indptr - indptr[0], slice(indptr[0], indptr[-1]))
        firsts, stops = self.indptr[rows - self.first], self.indptr[rows - self.first + 1]
        indptr = running_sum(stops - firsts)
        places = np.repeat(firsts - indptr[:-1], stops - firsts) + np.arange(indptr[-1])
        return self._select(0, indptr, places)

    def where(self, kept: np.ndarray) -> Block:
        """The links that a mask keeps."""
        return self._select(self.first, running_sum(kept)[self.indptr], kept)

    def before(self, cutoff: float) -> Block:
        """The links whose time is less than `cutoff`; all of them if they have no time."""
        return self if self.time is None else self.where(self.time < cutoff)

    def merged(self) -> Block:
        """Each pair once, with its first time and the sum of its weights."""
        return Block.of_keys([self.link_list()], self.first, self.stop, self.width)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's first place in `indices`, or -1."""
        return np.asarray(find_pairs(self.arrays, keys - (self.first << 32)))

    def holds(self, keys: np.ndarray) -> np.ndarray:
        return self.find(keys) >= 0

    def without(self, other: Block) -> Block:
        return self.where(~other.holds(self.keys()))

    def union(self, other: Block) -> Block:
        """With the link columns that both have. A pair that both hold keeps the values that it has here."""
        if self.link_columns() and other.link_columns():
            other = other.without(self)
        return self.with_rows(other, repeats=False)

    def with_rows(self, other: Block, repeats: bool) -> Block:
        """Also the links of another block of the same rows. Without `repeats`, a pair's weights add up."""
        return Block.of_keys(
            [self.link_list(), other.link_list()], self.first, self.stop, self.width, repeats
        )

    def padded(self, stop: int, width: int) -> Block:
        """With empty rows up to `stop`, and empty columns up to `width`."""
        indptr = np.pad(self.indptr, (0, stop - self.stop), "edge")
        return Block(self.first, width, indptr, self.indices, **self.link_columns())

    def with_diagonal(self) -> Block:
        """These pairs and each row with itself, without link columns."""
        rows = np.arange(self.first, self.stop)
        places = diagonal_places(self.arrays, self.first)
        is_new = places >= 0
        columns = np.insert(self.indices, places[is_new], rows[is_new])
        return Block(self.first, self.width, self.indptr + running_sum(is_new), columns)

    def transposed(self) -> Block:
        links = LinkList(to_keys(self.indices, self.rows()), **self.link_columns())
        return Block.of_keys([links], 0, self.width, self.stop, repeats=True)

    def to_scipy(self, dtype: type = np.float32) -> scipy.sparse.csr_array:
        ones: np.ndarray = np.ones(len(self.indices), dtype)
        return scipy.sparse.csr_array((ones, self.indices, self.indptr), (self.height, self.width), copy=True)


@dataclass(frozen=True, eq=False)
class Graph(Bundle, tag="graph"):
    """All links of a relation on one worker, by source and by target."""

    by_source: Block
    by_target: Block
    same_nodes: bool
    """Whether sources and targets are one set of nodes."""
    symmetric: bool
    """Whether links have no direction. Each is then held both ways, and the two blocks are equal."""

    @staticmethod
    def of(links: Block, bipartite: bool, directed: bool = False) -> Graph:
        symmetric = not bipartite and not directed
        return Graph(links, links if symmetric else links.transposed(), not bipartite, symmetric)

    def with_links(self, links: Block) -> Graph:
        """The same kind of graph, with other links."""
        return Graph.of(links, self.bipartite, directed=not self.symmetric)

    @property
    def bipartite(self) -> bool:
        return not self.same_nodes

    @property
    def shape(self) -> tuple[int, int]:
        return self.by_source.height, self.by_source.width

    @property
    def first_target(self) -> int:
        """Where the targets start among the nodes of `adjacency`."""
        return self.shape[0] if self.bipartite else 0

    @cached_property
    def adjacency(self) -> Block:
        """The symmetric 0/1 matrix of all nodes: [[0, B], [Bᵀ, 0]] for a bipartite network."""
        if self.symmetric:
            return self.by_source
        if self.same_nodes:
            return Block.of_keys([self.by_source.keys(), self.by_target.keys()], 0, *self.shape)
        indptr = np.concatenate(
            [self.by_source.indptr, self.by_source.indptr[-1] + self.by_target.indptr[1:]]
        )
        columns = np.concatenate([self.by_source.indices + np.int32(self.shape[0]), self.by_target.indices])
        return Block(0, sum(self.shape), indptr, columns)

    @cached_property
    def components(self) -> np.ndarray:
        """For each node of `adjacency`, the number of its connected component."""
        size = self.first_target + self.shape[1]
        return np.asarray(component_labels(self.by_source.arrays, self.first_target, size))

    def transposed(self) -> Graph:
        return Graph(self.by_target, self.by_source, self.same_nodes, self.symmetric)
