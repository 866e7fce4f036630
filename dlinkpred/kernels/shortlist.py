"""The best few columns of each row, kept in heaps while a kernel scores."""

from typing import Any, NamedTuple

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, helper, inlined, kernel
from dlinkpred.kernels.machine import at, lower_bound, lowest_bit, popcount
from dlinkpred.kernels.simd import LANES, at_least, load, maximum, splat, store

NO_COLUMN = (1 << 32) - 1
STRANDS = 2 * LANES


class Shortlist(NamedTuple):
    rows: np.ndarray
    heaps: np.ndarray
    """A min-heap for each row. A key is the score's order, then the column's complement: ties go to the
    lower id. Keys start as the lowest score wanted with `NO_COLUMN`."""
    bars: np.ndarray
    """Each row's lowest score that may still enter."""
    first_columns: np.ndarray
    """Lower columns are passed over."""
    skip_starts: np.ndarray
    skip_columns: np.ndarray
    """Sorted columns that each row must not list."""


def flip_negatives(bits: Any) -> Any:
    """Maps float32 bits to integers in the floats' order, and back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


_flip_negatives = inlined(flip_negatives)


@inlined
def open_row(shortlist: Shortlist, row: int) -> Any:
    size = shortlist.heaps.shape[1]
    skipped = (at(shortlist.skip_columns, 0), shortlist.skip_starts[row], shortlist.skip_starts[row + 1])
    return (
        at(shortlist.heaps, row * size),
        size,
        at(shortlist.bars, row),
        shortlist.first_columns[row],
        skipped,
    )


@inlined
def _insert(opened: Any, column: int, score: float) -> None:
    """Enter a column that is not to be skipped. A score of zero means no evidence, and never enters."""
    heap, size, bar, first_column, _ = opened
    key = np.int64(_flip_negatives(np.int64(np.float32(score).view(np.int32)))) << 32 | (NO_COLUMN - column)
    if key <= heap[0] or column < first_column or score == 0:
        return
    parent, child = 0, 1
    while child < size:
        child += heap[min(child + 1, size - 1)] < heap[child]
        if heap[child] >= key:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = key
    bar[0] = np.int32(_flip_negatives(heap[0] >> 32)).view(np.float32)


@helper
def offer(opened: Any, column: int, score: float) -> None:
    skipped, start, stop = opened[4]
    position = lower_bound(skipped, start, stop, column)
    if position == stop or skipped[position] != column:
        _insert(opened, column, score)


@inlined
def _passing(scores: Pointer, bar: float) -> int:
    """A bit for each score of a vector that may enter; nearly always one comparison turns them all away."""
    lanes, zeros = load(scores, 0), splat(0.0)
    passing = at_least(lanes, splat(bar))
    return passing & ~(at_least(lanes, zeros) & at_least(zeros, lanes)) if passing else 0


@inlined
def offer_lanes(opened: Any, scores: Pointer, columns: Pointer) -> None:
    passing = _passing(scores, opened[2][0])
    while passing:
        offer(opened, np.int64(columns[lowest_bit(passing)]), scores[lowest_bit(passing)])
        passing &= passing - 1


@inlined
def _first_bar(scores: Pointer, count: int, k: int, peaks: Pointer) -> np.float32:
    """Split the scores into strands: k of the strands' maxima beat anything below the k-th."""
    low = high = splat(0.0)
    for position in range(0, count - STRANDS + 1, STRANDS):
        low, high = maximum(low, load(scores, position)), maximum(high, load(scores, position + LANES))
    store(peaks, 0, low)
    store(peaks, LANES, high)
    bar = np.float32(-np.inf)
    for strand in range(STRANDS):
        peak = splat(peaks[strand])
        not_lower = popcount(at_least(low, peak)) + popcount(at_least(high, peak))
        bar = max(bar, peaks[strand] if not_lower >= k and peaks[strand] > 0 else bar)
    return bar


@inlined
def offer_row(opened: Any, scores: Pointer, columns: Pointer, count: int, spare: Pointer) -> None:
    """Offer scores that are zero wherever the row must not list a column. `spare` holds `STRANDS` floats."""
    size, bar = opened[1], opened[2]
    least = _first_bar(scores, count, size, spare) if size <= STRANDS < count else bar[0]
    for position in range(0, count - LANES + 1, LANES):
        passing = _passing(at(scores, position), max(least, bar[0]))
        while passing:
            chosen = position + lowest_bit(passing)
            _insert(opened, np.int64(columns[chosen]), scores[chosen])
            passing &= passing - 1
    for position in range(count - count % LANES, count):
        if scores[position] >= max(least, bar[0]):
            _insert(opened, np.int64(columns[position]), scores[position])


@kernel
def offer_tile(shortlist: Shortlist, first_row: int, tile: np.ndarray) -> None:
    """Changes `tile`."""
    columns, spare = np.arange(tile.shape[1]), np.empty(STRANDS, np.float32)
    for row in range(len(tile)):
        opened = open_row(shortlist, first_row + row)
        skipped, first, stop = opened[4]
        tile[row, : opened[3]] = 0
        for position in range(first, stop):
            tile[row, skipped[position]] = 0
        offer_row(opened, at(tile, row * len(columns)), at(columns, 0), len(columns), at(spare, 0))


@kernel
def offer_listed(shortlist: Shortlist, listed: CSR, scores: np.ndarray) -> None:
    """Offer the scores of a sparse matrix."""
    for place, row in enumerate(shortlist.rows):
        opened = open_row(shortlist, place)
        for entry in range(listed[0][row], listed[0][row + 1]):
            if scores[entry] >= shortlist.bars[place]:
                offer(opened, np.int64(listed[1][entry]), scores[entry])
