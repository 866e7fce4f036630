"""One row of scores at a time, at a cost that follows the columns that it reaches.

A kernel adds into arrays over all nodes, lists the nodes that it touches, and leaves zeros behind.
"""

from typing import Any, NamedTuple

import numpy as np

from dlinkpred.kernels.jit import Pointer, helper, inlined
from dlinkpred.kernels.machine import at, lowest_bit, prefetch
from dlinkpred.kernels.shortlist import STRANDS, Shortlist, offer_row
from dlinkpred.kernels.simd import is_zero


class Output(NamedTuple):
    """Where the scores of the shortlist's rows go: the tile, or else the pairs, or else the heaps."""

    shortlist: Shortlist
    tile: np.ndarray
    pair_indptr: np.ndarray
    """With `pair_indices`, the columns that are asked of each row."""
    pair_indices: np.ndarray
    pair_scores: np.ndarray


class Scratch(NamedTuple):
    """Room for one thread. All but `lists` and `scores` hold zeros between calls, so it is made once."""

    doubles: np.ndarray
    singles: np.ndarray
    words: np.ndarray
    lists: np.ndarray
    scores: np.ndarray
    line: np.ndarray


def new_scratch(nodes: int) -> Scratch:
    """The pages that a kernel never touches cost nothing."""
    return Scratch(
        doubles=np.zeros(3 * nodes),
        singles=np.zeros(2 * nodes, np.float32),
        words=np.zeros(4 * nodes + 3, np.int64),
        lists=np.empty(2 * nodes + 2, np.int32),
        scores=np.empty(STRANDS + nodes + 1, np.float32),
        line=np.zeros(nodes, np.float32),
    )


@inlined
def spread(links: Any, node: int, amount: float, sums: Pointer, touched: Pointer, count: int) -> int:
    """Add a positive amount to each neighbour's sum, and list those that had none. Returns the new count."""
    indptr, indices = links
    for link in range(indptr[node], indptr[node + 1]):
        other = indices[link]
        before = sums[other]
        touched[count] = other
        count += is_zero(before)
        sums[other] = before + amount
    return count


@inlined
def links_of(links: Any, nodes: Pointer, count: int) -> int:
    indptr, total = links[0], 0
    for position in range(count):
        total += indptr[nodes[position] + 1] - indptr[nodes[position]]
    return total


@inlined
def fetch_links(links: Any, nodes: Pointer, count: int) -> None:
    """Ask memory for all these nodes' first links at once, where a loop over them would wait for each."""
    indptr, indices = links
    for position in range(count):
        first = indptr[nodes[position]]
        prefetch(at(indices, first))
        prefetch(at(indices, first + 16))


@helper
def sort_nodes(nodes: Pointer, count: int, size: int, bitmap: Pointer) -> None:
    """Sort distinct nodes below `size` through a bitmap, and two more that say which words have bits."""
    middle = at(bitmap, (size >> 6) + 1)
    top = at(middle, (size >> 12) + 1)
    for position in range(count):
        node = np.int64(nodes[position])
        bitmap[node >> 6] |= 1 << (node & 63)
        middle[node >> 12] |= 1 << (node >> 6 & 63)
        top[node >> 18] |= 1 << (node >> 12 & 63)
    position = 0
    for high in range((size >> 18) + 1):
        while top[high]:
            group = high << 6 | lowest_bit(top[high])
            top[high] &= top[high] - 1
            words, middle[group] = middle[group], 0
            while words:
                word = group << 6 | lowest_bit(words)
                words &= words - 1
                bits, bitmap[word] = bitmap[word], 0
                while bits:
                    nodes[position] = word << 6 | lowest_bit(bits)
                    bits &= bits - 1
                    position += 1


@inlined
def forget_skipped(opened_row: Any, sums: Pointer) -> None:
    """Zero the sums of the columns that a row must not list."""
    skipped, first, stop = opened_row[4]
    for position in range(first, stop):
        sums[skipped[position]] = 0


@inlined
def scores_of(scratch: Scratch) -> Pointer:
    """Where a kernel puts the scores that it delivers."""
    return at(scratch.scores, STRANDS)


@inlined
def open_output(output: Output, scratch: Scratch) -> Any:
    """As pointers, since numba would count references to the arrays for each row."""
    tile = at(output.tile, 0), output.tile.shape[1]
    pairs = at(output.pair_indptr, 0), at(output.pair_indices, 0), at(output.pair_scores, 0)
    return tile, pairs, len(output.pair_scores), at(scratch.line, 0), scores_of(scratch)


@inlined
def _scatter(scores: Pointer, columns: Pointer, count: int, line: Pointer) -> None:
    for position in range(count):
        line[columns[position]] = scores[position]


@inlined
def deliver(opened_output: Any, opened_row: Any, place: int, columns: Pointer, count: int) -> None:
    """Hand over a row's scores of distinct `columns`, which are zero for those that it skips."""
    (tile, width), (pair_indptr, pair_indices, pair_scores), pair_count, line, scores = opened_output
    if width:
        _scatter(scores, columns, count, at(tile, place * width))
    elif pair_count:
        _scatter(scores, columns, count, line)
        for pair in range(pair_indptr[place], pair_indptr[place + 1]):
            pair_scores[pair] = line[pair_indices[pair]]
        for position in range(count):
            line[columns[position]] = 0
    else:
        first_column = opened_row[3]
        for position in range(count if first_column else 0):
            scores[position] = np.float32(0) if columns[position] < first_column else scores[position]
        offer_row(opened_row, scores, columns, count, at(scores, -STRANDS))
