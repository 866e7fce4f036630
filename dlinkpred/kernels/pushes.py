"""The largest entries of each row of a sparse product, at the cost of its paths."""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, helper, inlined, kernel
from dlinkpred.kernels.machine import at, lower_bound
from dlinkpred.kernels.narrow import Weighted, open_matrix
from dlinkpred.kernels.simd import is_zero

_TINY = np.float32(1e-30)
"""The least that a path adds, so that a sum of zero means that none has come by."""


@inlined
def to_entry(score: float, column: int) -> np.int64:
    """Entries of positive scores sort by score, and then with the lower column above."""
    return np.int64(np.float32(score).view(np.int32)) << 32 | (0xFFFFFFFF - np.int64(column))


@inlined
def from_entry(entry: int) -> tuple[Any, Any]:
    return np.int32(entry >> 32).view(np.float32), np.int32(~entry)


@helper
def _move_largest_first(entries: Pointer, count: int, wanted: int) -> None:
    """Quickselect on distinct entries, without branches in its inner loop."""
    low, high = 0, count
    while low < wanted < high:
        first, second, third = entries[low], entries[(low + high) >> 1], entries[high - 1]
        median = max(min(first, second), min(max(first, second), third))
        pivot = median if high - low > 2 else min(first, third)
        split = low
        for place in range(low, high):
            entry = entries[place]
            entries[place], entries[split] = entries[split], entry
            split += entry > pivot
        low, high = (split, high) if split <= wanted else (low, split)


@kernel
def push_best(
    left: Weighted,
    right: Weighted,
    column_scales: np.ndarray,
    skipped: CSR,
    quotas: np.ndarray,
    centres: np.ndarray,
    window: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `quotas` largest entries of each row of `left @ right * column_scales`, in no order.

    Of a longer row of `right`, only the `window` entries around the column `centres[row]` are followed.
    """
    left_starts, middles, left_values, left_mask = open_matrix(left)
    starts, columns, values, mask = open_matrix(right)
    height, width = len(quotas), len(column_scales)
    room = 0
    for row in range(height):
        paths = 0
        for step in range(left_starts[row], left_starts[row + 1]):
            paths += min(window, starts[middles[step] + 1] - starts[middles[step]])
        room += min(paths, quotas[row], width)
    indptr, indices = np.zeros(height + 1, np.int64), np.empty(room, np.int32)
    scores = np.empty(room, np.float32)
    all_sums, all_reached = np.zeros(width, np.float32), np.empty(width + 1, np.int64)
    for row in range(height):
        sums, reached, scales, count = at(all_sums, 0), at(all_reached, 0), at(column_scales, 0), 0
        for step in range(left_starts[row], left_starts[row + 1]):
            start, stop = starts[middles[step]], starts[middles[step] + 1]
            if stop - start > window:
                centre = lower_bound(columns, start, stop, centres[row])
                start = min(max(start, centre - window // 2), stop - window)
                stop = start + window
            strength = left_values[step & left_mask]
            for entry in range(start, stop):
                column = columns[entry]
                reached[count] = column
                count += is_zero(sums[column])
                sums[column] += max(strength * values[entry & mask], _TINY)
        for entry in range(skipped[0][row], skipped[0][row + 1]):
            sums[skipped[1][entry]] = 0
        kept = 0
        for place in range(count):
            target = reached[place]
            score = sums[target] * scales[target]
            sums[target] = 0
            reached[kept] = to_entry(score, target)
            kept += score > 0
        _move_largest_first(reached, kept, quotas[row])
        first, kept = indptr[row], min(kept, quotas[row])
        for place in range(kept):
            scores[first + place], indices[first + place] = from_entry(all_reached[place])
        indptr[row + 1] = first + kept
    return indptr, indices[: indptr[height]], scores[: indptr[height]]


@kernel
def transpose(matrix: Weighted, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By counting, which needs no memory beside the result."""
    starts, columns, values, mask = open_matrix(matrix)
    indptr = np.zeros(width + 2, np.int64)
    for entry in range(len(matrix[1])):
        indptr[columns[entry] + 2] += 1
    for column in range(width):
        indptr[column + 2] += indptr[column + 1]
    indices, moved = np.empty(len(matrix[1]), np.int32), np.empty(len(matrix[2]), np.float32)
    for row in range(len(matrix[0]) - 1):
        for entry in range(starts[row], starts[row + 1]):
            place = indptr[columns[entry] + 1]
            indices[place], moved[place & mask] = row, values[entry & mask]
            indptr[columns[entry] + 1] += 1
    return indptr[:-1], indices, moved


@kernel
def row_sums(matrix: Weighted, column_values: np.ndarray) -> np.ndarray:
    """`matrix @ column_values`."""
    starts, columns, values, mask = open_matrix(matrix)
    sums = np.empty(len(matrix[0]) - 1, np.float32)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry & mask] * column_values[columns[entry]]
        sums[row] = total
    return sums
