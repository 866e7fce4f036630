"""One matrix of evidence, by rows and by columns, and the sparse products that features are made of."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from dlinkpred.graph.blocks import Block, running_sum
from dlinkpred.graph.keys import to_keys
from dlinkpred.kernels import pushes
from dlinkpred.kernels.narrow import Weighted
from dlinkpred.kernels.shortlist import flip_negatives

EVERYTHING = 1 << 40
"""As a quota or a window: no limit."""


def frozen(values: np.ndarray, dtype: type) -> np.ndarray:
    """Contiguous and read-only, as numba compiles a kernel again for each kind of array."""
    view: np.ndarray = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


_ALL_ONES = frozen(np.ones(1), np.float32)


def weighted(block: Block) -> Weighted:
    return block.indptr, block.indices, _ALL_ONES if block.weight is None else block.weight


def with_values(block: Block, values: np.ndarray | None) -> Block:
    """The same pairs with these weights, or with none, and without times."""
    weight = None if values is None else frozen(values, np.float32)
    return Block(block.first, block.width, block.indptr, block.indices, weight=weight)


def values_of(block: Block) -> np.ndarray:
    return np.ones(len(block.indices), np.float32) if block.weight is None else block.weight


def no_links(height: int, width: int) -> Block:
    return Block(0, width, np.zeros(height + 1, np.int64), np.empty(0, np.int32))


def spans(firsts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ranges of numbers end to end, after where each one starts."""
    indptr = running_sum(stops - firsts)
    return indptr, np.repeat(firsts - indptr[:-1], stops - firsts) + np.arange(indptr[-1])


def union(blocks: Iterable[Block], height: int, width: int) -> Block:
    """Of blocks that start at row 0, with sorted columns and without weights."""
    return Block.of_keys([block.keys() for block in blocks], 0, height, width)


def best_of_each_row(block: Block, counts: np.ndarray | int) -> Block:
    """The entries with the largest weights, and any that tie with the last of them."""
    levels = flip_negatives(values_of(block).view(np.int32)).view(np.uint32) ^ np.uint32(1 << 31)
    keys = to_keys(block.rows(), levels)
    bars = np.append(np.sort(keys), 0)[np.maximum(block.indptr[1:] - counts, block.indptr[:-1])]
    return block.where(keys >= np.repeat(bars, block.degrees()))


def transposed(block: Block) -> Block:
    """Of a whole matrix, whose columns need not be sorted."""
    indptr, indices, values = pushes.transpose(weighted(block), block.width)
    return Block(0, block.height, indptr, indices, weight=None if block.weight is None else values)


def both_ways(block: Block) -> Block:
    """A square matrix plus its transpose."""
    return Block.of_keys([block.link_list().both_ways()], 0, block.height, block.width)


def row_sums(block: Block, column_values: np.ndarray | None = None) -> np.ndarray:
    column_values = np.ones(block.width) if column_values is None else column_values
    return np.asarray(pushes.row_sums(weighted(block), frozen(column_values, np.float32)))


def push(
    left: Block,
    right: Block,
    quotas: np.ndarray | int = EVERYTHING,
    *,
    scales: np.ndarray | None = None,
    skipped: Block | None = None,
    centres: np.ndarray | int = 0,
    window: int = EVERYTHING,
) -> Block:
    """The largest entries of each row of `left @ right * scales`, with columns in no order.

    Of a row of `right`, only `window` entries around the column `centres[row]` are followed.
    """
    indptr, indices, sums = pushes.push_best(
        weighted(left),
        weighted(right),
        frozen(np.ones(right.width, np.float32) if scales is None else scales, np.float32),
        (skipped or no_links(left.height, right.width)).arrays,
        frozen(np.broadcast_to(quotas, left.height), np.int64),
        frozen(np.broadcast_to(centres, left.height), np.int64),
        window,
    )
    return Block(0, right.width, indptr, indices, weight=sums)


class Layer:
    """Links from one node table to another, with positive weights or none."""

    def __init__(self, name: str, by_row: Block, by_column: Block | None = None) -> None:
        self.name, self.by_row = name, by_row
        if by_column:
            self.by_column = by_column

    @cached_property
    def by_column(self) -> Block:
        return transposed(self.by_row)

    @cached_property
    def reversed(self) -> Layer:
        is_symmetric = self.by_column is self.by_row
        return Layer(self.name if is_symmetric else f"{self.name}, reversed", self.by_column, self.by_row)

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.by_row.degrees().astype(np.float32)

    @cached_property
    def strengths(self) -> np.ndarray:
        """Each row's sum of weights."""
        return self.degrees if self.by_row.weight is None else row_sums(self.by_row)

    @cached_property
    def rarities(self) -> np.ndarray:
        """What it counts to share a column."""
        return frozen(np.maximum(self.reversed.degrees, 1) ** -0.5, np.float32)

    def inverse_lengths(self, column_weights: np.ndarray) -> np.ndarray:
        """One over each row's Euclidean length, and zero for an empty row."""
        weight = self.by_row.weight
        squares = row_sums(with_values(self.by_row, None if weight is None else weight**2), column_weights)
        return np.where(squares > 0, np.maximum(squares, 1e-20) ** -0.5, 0).astype(np.float32)

    @cached_property
    def cosine_scales(self) -> np.ndarray:
        return self.inverse_lengths(self.rarities)
