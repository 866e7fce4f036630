"""The sparse part of inverting a symmetric matrix that is stored densely.

`eliminate` takes out the nodes with few entries, LAPACK inverts the core that is left, and `bring_back`
extends that inverse to the other nodes (Takahashi's recurrence). All three work in the one matrix.
"""

import numpy as np

from dlinkpred.kernels.jit import Pointer, inlined, kernel
from dlinkpred.kernels.machine import at

_SPARSE_SHARE = 0.1
"""With more of the remaining nodes than this in its row, a node costs less inside the core."""
_SMALLEST_PIVOT = 0.05
"""Beside the largest entry of its row. A smaller one would magnify rounding, so it stays in the core."""
_NEGLIGIBLE = 1e-30
"""Entries far along a path would become denormal, which is slow."""
_NEVER = 1 << 30


@inlined
def _list_entries(row: Pointer, size: int, node: int, places: Pointer) -> int:
    count = 0
    for other in range(size):
        if row[other] != 0 and other != node:
            places[count] = other
            count += 1
    return count


@kernel
def eliminate(matrix: np.ndarray) -> np.ndarray:
    """Eliminate by minimum degree, and return those nodes in order. Each keeps only its row."""
    size, done = len(matrix), 0
    degrees, order, others = np.zeros(size, np.int32), np.empty(size, np.int64), np.empty(size, np.int32)
    for node in range(size):
        row, count = at(matrix, node * size), 0
        for other in range(size):
            count += row[other] != 0
        degrees[node] = count
    while done < size:
        node = int(degrees.argmin())
        if degrees[node] > _SPARSE_SHARE * (size - done):
            break
        row, places, degrees[node] = at(matrix, node * size), at(others, 0), _NEVER
        count, largest = _list_entries(row, size, node, places), 0.0
        for first in range(count):
            largest = max(largest, abs(row[places[first]]))
        if abs(row[node]) <= _SMALLEST_PIVOT * largest:
            continue
        inverse = 1 / row[node]
        for first in range(count):
            line, value, filled = at(matrix, places[first] * size), row[places[first]], -1
            line[node] = 0
            for second in range(count):
                # The product comes first, which keeps the matrix symmetric to the last bit.
                before = line[places[second]]
                after = before - value * row[places[second]] * inverse
                line[places[second]] = after if abs(after) > _NEGLIGIBLE else 0
                filled += (before == 0) - (abs(after) <= _NEGLIGIBLE)
            degrees[places[first]] += filled
        order[done] = node
        done += 1
    return order[:done]


@kernel
def bring_back(matrix: np.ndarray, order: np.ndarray, core: np.ndarray) -> None:
    """Complete the inverse, given its entries between the nodes of the `core`."""
    size, known = len(matrix), np.concatenate((core, order[::-1]))
    others, sums = np.empty(size, np.int32), np.empty(size, matrix.dtype)
    for done in range(len(core), size):
        node, total = known[done], at(sums, 0)
        row, places = at(matrix, node * size), at(others, 0)
        count, own = _list_entries(row, size, node, places), 1 / row[node]
        sums[:] = 0
        for first in range(count):
            line, factor = at(matrix, places[first] * size), row[places[first]] / row[node]
            for other in range(size):
                total[other] -= factor * line[other]
        for first in range(count):
            own -= row[places[first]] / row[node] * total[places[first]]
        for other in range(size):
            row[other] = total[other] if abs(total[other]) > _NEGLIGIBLE else 0
        for other in known[:done]:
            if row[other] != 0:
                at(matrix, other * size)[node] = row[other]
        row[node] = own
