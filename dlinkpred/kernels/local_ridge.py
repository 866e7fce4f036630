"""Weighs each node's similar nodes in eight ways: four ridge regressions, and four plain similarities.

A regression rebuilds the node's row from theirs, as EASE does from all rows, so that similar nodes which
repeat each other share one vote. Saved models depend on these formulas.
"""

import numpy as np

from dlinkpred.kernels.jit import Pointer, helper, kernel
from dlinkpred.kernels.machine import at
from dlinkpred.kernels.narrow import Weighted, load_four, open_matrix, splat_four
from dlinkpred.kernels.pushes import from_entry, to_entry
from dlinkpred.kernels.simd import add, divide, fma, maximum, multiply, store

WAYS = 8
TRAITS = 8
"""Of a list: its nodes' sizes against the asking node's, by three of the weights; the sum and the largest
of their similarities; the share of the weight that lies on the asking node's own neighbours; and how much
of that node's own links two of the regressions rebuild."""
LARGEST_CODE = 127
"""A weight is its list's scale times the cube of a signed byte."""
_SWEEPS = 2
"""Of Gauss-Seidel, from the most similar node down."""


@helper
def _sort_down(entries: Pointer, count: int, ordered: Pointer) -> None:
    """By counting the larger entries, which is fastest for short lists."""
    for place in range(count):
        larger = 0
        for other in range(count):
            larger += entries[other] > entries[place]
        ordered[larger] = entries[place]


@helper
def _encode(weights: np.ndarray, count: int, codes: Pointer, scales: Pointer, roots: np.ndarray) -> None:
    for way in range(WAYS):
        largest = np.float32(1e-28)
        for place in range(count):
            largest = max(largest, abs(weights[place, way]))
        scales[way] = largest / LARGEST_CODE**3
        step = np.float32(len(roots) - 1) / np.sqrt(largest)
        for place in range(count):
            code = roots[np.int64(np.sqrt(abs(weights[place, way])) * step + np.float32(0.5))]
            codes[place * WAYS + way] = code if weights[place, way] > 0 else -code


@kernel
def weigh_neighbours(
    queries: Weighted,
    described: Weighted,
    rarities: np.ndarray,
    found: Weighted,
    ridges: np.ndarray,
    symmetric: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`found` has the nodes of `described` that are close to each query, with their closeness.

    The regressions weigh a column by its rarity to the powers 0, 1, 1 and 2. The rows of `ridges` are their
    fixed penalty, their penalty for each unit of a node's squared length, and their lowest weight.
    Returns the nodes from the closest down, their weights' codes, and each list's scales and traits.
    """
    query_starts, query_columns, query_values, query_mask = open_matrix(queries)
    starts, columns, values, mask = open_matrix(described)
    list_starts, listed, closeness, _ = open_matrix(found)
    height, longest, room = len(found[0]) - 1, 0, 0
    for row in range(height):
        entries = query_starts[row + 1] - query_starts[row]
        for place in range(list_starts[row], list_starts[row + 1]):
            entries += starts[listed[place] + 1] - starts[listed[place]]
        longest, room = max(longest, list_starts[row + 1] - list_starts[row]), max(room, entries)
    nodes, codes = np.empty(len(found[1]), np.int32), np.empty((len(found[1]), WAYS), np.int8)
    scales, roots = np.empty((height, WAYS), np.float32), np.empty(4096, np.int8)
    traits, is_own = np.zeros((height, TRAITS), np.float32), np.zeros(longest, np.float32)
    for place in range(len(roots)):
        roots[place] = round(LARGEST_CODE * (place / (len(roots) - 1)) ** (2 / 3))

    # The columns that a list touches get slots side by side, so that the sweeps stay in the cache.
    slot_count = min(room, len(rarities)) + 2
    all_slots, all_touched = np.zeros(len(rarities), np.int32), np.empty(slot_count, np.int32)
    all_cells = np.empty((slot_count, 8), np.float32)  # four weighted residuals, then the four weights
    all_local, all_local_values = np.empty(room, np.int32), np.empty(room, np.float32)
    order, bounds = np.empty((2, longest), np.int64), np.zeros(longest + 1, np.int64)
    weights, sums = np.empty((longest, WAYS), np.float32), np.empty((longest + 1, 8), np.float32)
    for row in range(height):
        slots, touched, cells = at(all_slots, 0), at(all_touched, 0), at(all_cells, 0)
        local, local_values = at(all_local, 0), at(all_local_values, 0)
        first, count = list_starts[row], list_starts[row + 1] - list_starts[row]
        for place in range(count):
            order[0, place] = to_entry(closeness[first + place], listed[first + place])
        _sort_down(at(order, 0), count, at(order, longest))
        used, filled = 1, 0
        for entry in range(query_starts[row], query_starts[row + 1]):
            slots[query_columns[entry]], touched[used] = used, query_columns[entry]
            used += 1
        for place in range(count):
            weights[place, 4], node = from_entry(order[1, place])
            nodes[first + place] = node
            is_own[place] = symmetric and 0 < slots[node] <= query_starts[row + 1] - query_starts[row]
            for entry in range(starts[node], starts[node + 1]):
                slot = slots[columns[entry]]
                is_new = slot == 0
                slots[columns[entry]] = local[filled] = slot + used * is_new
                touched[used], local_values[filled] = columns[entry], values[entry & mask]
                used += is_new
                filled += 1
            bounds[place + 1] = filled
        for slot in range(1, used):
            slots[touched[slot]], rarity = 0, rarities[touched[slot]]
            store(cells, 8 * slot, splat_four(0.0))
            cell = at(cells, 8 * slot)
            cell[4], cell[5], cell[6], cell[7] = 1, rarity, rarity, rarity * rarity
        own_length = splat_four(1e-20)
        for entry in range(query_starts[row], query_starts[row + 1]):
            offset, value = 8 * (1 + entry - query_starts[row]), splat_four(query_values[entry & query_mask])
            store(cells, offset, multiply(load_four(cells, offset + 4), value))
            own_length = fma(load_four(cells, offset), value, own_length)
        store(sums, 8 * count, own_length)
        own_size, total = sums[count, 0], np.float32(1e-30)

        for place in range(count):
            shared, length = splat_four(0.0), splat_four(1e-20)
            for entry in range(bounds[place], bounds[place + 1]):
                offset, value = 8 * local[entry], local_values[entry]
                shared = fma(load_four(cells, offset), splat_four(value), shared)
                length = fma(load_four(cells, offset + 4), splat_four(value * value), length)
            store(sums, 8 * place, shared)
            store(sums, 8 * place + 4, length)
            store(weights, WAYS * place, splat_four(0.0))
            common, size = sums[place, 0], sums[place, 4]
            weights[place, 4] **= 2
            likeness = (common / size * common / own_size) ** 2
            traits[row, 3] += likeness
            traits[row, 4] = max(traits[row, 4], likeness)
            weights[place, 5] = likeness**2  # so sharp that a vote is about that of its closest voter
            weights[place, 6] = 1 / (5 + place)
            weights[place, 7] = (common / (size + 1)) ** 2
            total += weights[place, 4]
        for place in range(count):
            weights[place, 4] /= total

        fixed_penalty = multiply(load_four(ridges, 0), divide(own_length, splat_four(own_size)))
        for _ in range(_SWEEPS):
            for place in range(count):
                length, old = load_four(sums, 8 * place + 4), load_four(weights, WAYS * place)
                pull = multiply(length, old)
                for entry in range(bounds[place], bounds[place + 1]):
                    pull = fma(load_four(cells, 8 * local[entry]), splat_four(local_values[entry]), pull)
                stiffness = fma(length, load_four(ridges, 4), add(length, fixed_penalty))
                new = maximum(divide(pull, stiffness), load_four(ridges, 8))
                store(weights, WAYS * place, new)
                change = fma(new, splat_four(-1.0), old)
                for entry in range(bounds[place], bounds[place + 1]):
                    offset, step = 8 * local[entry], multiply(change, splat_four(local_values[entry]))
                    store(cells, offset, fma(load_four(cells, offset + 4), step, load_four(cells, offset)))
        for place in range(count):
            relative_size = sums[place, 4] / max(own_size, np.float32(1e-6))
            traits[row, 0] += weights[place, 1] * relative_size
            traits[row, 1] += weights[place, 2] * relative_size
            traits[row, 2] += weights[place, 4] * relative_size
            traits[row, 5] += weights[place, 4] * is_own[place]
        own_count = query_starts[row + 1] - query_starts[row]
        for place in range(own_count):
            cell, value = at(cells, 8 * (1 + place)), query_values[(query_starts[row] + place) & query_mask]
            traits[row, 6] += (value - cell[1] / cell[5]) / own_count
            traits[row, 7] += (value - cell[2] / cell[6]) / own_count
        _encode(weights, count, at(codes, first * WAYS), at(scales, row * WAYS), roots)
    return nodes, codes, scales, traits
