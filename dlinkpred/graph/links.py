"""A sparse 0/1 matrix that lives in blocks on the workers. The client holds only where they start."""

import bisect
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dlinkpred.engine.execution import compute, compute_one, persist
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.graph.blocks import Block, running_sum
from dlinkpred.graph.keys import LinkList

BLOCK_SIZE = 1 << 21
"""Links plus four times the rows, in one block."""


def even_bounds(size: int, parts: int) -> list[int]:
    parts = max(1, min(parts, size))
    return [size * part // parts for part in range(parts + 1)]


def weighted_bounds(weights: np.ndarray, parts: int) -> list[int]:
    """Cut rows into at most `parts` runs of about equal weight."""
    sums = running_sum(weights)
    cuts = np.searchsorted(sums, sums[-1] * np.arange(1, parts) / parts)
    return [0, *sorted({int(cut) for cut in cuts} - {0, len(weights)}), len(weights)]


def block_bounds(degrees: np.ndarray) -> list[int]:
    """The cut follows from the links alone, so every way of reading a network gives the same blocks."""
    return weighted_bounds(degrees + 4, -(-int(degrees.sum() + 4 * len(degrees)) // BLOCK_SIZE))


def _cut_keys(part: np.ndarray | LinkList, bounds: list[int]) -> list[LinkList]:
    links = LinkList.in_order([part])
    cuts = np.searchsorted(links.keys, np.array(bounds) << 32)
    # Copies, so that each piece's memory is freed once its block is made.
    return [links.take(slice(*span)).copy() for span in itertools.pairwise(cuts)]


def group_keys(keys: np.ndarray, bounds: list[int]) -> list[np.ndarray]:
    """The keys of each run of rows, and last the order that puts them back."""
    runs = np.searchsorted(np.array(bounds[1:-1], np.int64) << 32, keys, side="right")
    order = np.argsort(runs.astype(np.min_scalar_type(len(bounds))), kind="stable")
    return [*np.split(keys[order], np.cumsum(np.bincount(runs, minlength=len(bounds) - 1))[:-1]), order]


def ungroup_answers(answers: list[np.ndarray], order: np.ndarray) -> np.ndarray:
    grouped = np.concatenate(answers)
    ungrouped = np.empty_like(grouped)
    ungrouped[order] = grouped
    return ungrouped


def ask_each(
    question: Callable[..., np.ndarray],
    parts: Sequence[Lazy[Any]],
    bounds: list[int],
    keys: Lazy[np.ndarray],
    *more: Any,
) -> Lazy[np.ndarray]:
    """An answer for each key, from `question(part, keys, *more)` on the part that holds its row."""
    if len(parts) == 1:
        return task(question, parts[0], keys, *more)
    groups = task(group_keys, keys, bounds)
    answers = [task(question, part, groups.item(number), *more) for number, part in enumerate(parts)]
    return task(ungroup_answers, answers, groups.item(-1))


def _count_links(block: Block) -> int:
    return len(block.indices)


def _mirror_block(block: Block) -> LinkList:
    return block.link_list().mirrored()


def _are_equal(first: Block, second: Block, by_weight: bool) -> bool:
    if not all(map(np.array_equal, first.arrays, second.arrays, strict=True)):
        return False
    if not by_weight or first.weight is None or second.weight is None:
        return True
    return np.allclose(first.weight, second.weight, atol=0)


def _name_columns(block: Block) -> list[str]:
    return list(block.link_columns())


@dataclass(frozen=True)
class Links:
    bounds: list[int]
    """The first row of each block, and the number of rows."""
    width: int
    blocks: list[Lazy[Block]]

    @staticmethod
    def of_keys(parts: Sequence[Lazy[Any]], bounds: list[int], width: int, repeats: bool = False) -> Links:
        """Send links to the blocks of their rows. Each part is an array of keys or a `LinkList`.

        Without `repeats` a pair is kept once, with its first time and the sum of its weights.
        """
        if len(bounds) == 2:
            pieces = [list(parts)]
        else:
            cuts = [task(_cut_keys, part, bounds) for part in parts]
            pieces = [[cut.item(number) for cut in cuts] for number in range(len(bounds) - 1)]
        blocks = [
            task(Block.of_keys, some, first, stop, width, repeats, name="make-block")
            for some, (first, stop) in zip(pieces, itertools.pairwise(bounds))
        ]
        return Links(bounds, width, blocks)

    @staticmethod
    def of_parts(parts: Sequence[Lazy[Any]], shape: tuple[int, int], count: int, repeats: bool) -> Links:
        """`of_keys` for about `count` links whose degrees are not known yet."""
        return Links.of_keys(parts, even_bounds(shape[0], -(-count // (6 * BLOCK_SIZE))), shape[1], repeats)

    @staticmethod
    def of_block(block: Block) -> Links:
        return Links([0, block.height], block.width, [literal(block)])

    @property
    def height(self) -> int:
        return self.bounds[-1]

    @cached_property
    def link_columns(self) -> list[str]:
        """Which of "time" and "weight" the links have."""
        return compute_one(task(_name_columns, self.blocks[0]))

    def _span(self, first: int, stop: int) -> tuple[int, int]:
        low = min(bisect.bisect_right(self.bounds, first), len(self.blocks)) - 1
        return low, max(bisect.bisect_left(self.bounds, stop), low + 1)

    def covering(self, rows: np.ndarray) -> Lazy[Block]:
        """A block with these sorted rows, and others around them."""
        first, stop = int(rows[0]), int(rows[-1]) + 1
        low, high = self._span(first, stop)
        return self.blocks[low] if high == low + 1 else self.rows(first, stop)

    def rows(self, first: int, stop: int) -> Lazy[Block]:
        low, high = self._span(first, stop)
        if self.bounds[low : high + 1] == [first, stop]:
            return self.blocks[low]
        return task(Block.stack, self.blocks[low:high], first, stop, name="cut-rows")

    def whole(self) -> Lazy[Block]:
        return self.rows(0, self.height)

    def cut(self, bounds: list[int]) -> Links:
        return Links(bounds, self.width, [self.rows(*span) for span in itertools.pairwise(bounds)])

    def balanced(self) -> Links:
        """Persisted in blocks of even size, whose bounds follow from the links alone."""
        return self.cut(block_bounds(self.persist().degrees())).persist()

    def map(self, function: Callable[..., Block], *arguments: Any) -> Links:
        return Links(self.bounds, self.width, [task(function, block, *arguments) for block in self.blocks])

    def emptied(self) -> Links:
        return Links.of_keys([], self.bounds, self.width)

    def _combine(self, function: Callable[..., Block], other: Links, *arguments: Any) -> Links:
        pairs = zip(self.blocks, other.cut(self.bounds).blocks)
        return Links(self.bounds, self.width, [task(function, *pair, *arguments) for pair in pairs])

    def without(self, other: Links) -> Links:
        return self._combine(Block.without, other)

    def union(self, other: Links) -> Links:
        return self._combine(Block.union, other)

    def with_rows(self, other: Links, repeats: bool) -> Links:
        return self._combine(Block.with_rows, other, repeats)

    def padded(self, height: int, width: int) -> Links:
        """The same links in a larger matrix."""
        if (height, width) == (self.height, self.width):
            return self
        bounds = [*self.bounds[:-1], height]
        return Links(
            bounds, width, [task(Block.padded, *pair, width) for pair in zip(self.blocks, bounds[1:])]
        )

    def degrees(self) -> np.ndarray:
        return np.concatenate(compute([task(Block.degrees, block) for block in self.blocks]))

    @cached_property
    def digests(self) -> list[bytes]:
        return compute([task(Block.digest, block, name="hash-block") for block in self.blocks])

    def counts(self) -> list[Lazy[int]]:
        return [task(_count_links, block) for block in self.blocks]

    def count(self) -> int:
        return sum(compute(self.counts()))

    def transposed(self, bounds: list[int]) -> Links:
        mirrors = [task(_mirror_block, block) for block in self.blocks]
        return Links.of_keys(mirrors, bounds, self.height, repeats=True)

    def is_symmetric(self, by_weight: bool = False) -> bool:
        """Of a square matrix that holds each pair once."""
        pairs = zip(self.blocks, self.transposed(self.bounds).blocks)
        return all(compute([task(_are_equal, *pair, by_weight) for pair in pairs]))

    def persist(self, label: str | None = None) -> Links:
        persist(self.blocks, label)
        return self
