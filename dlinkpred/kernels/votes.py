"""What the paths between two nodes say about their pair. Pairs come in runs, one run for each row."""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import Pointer, inlined, kernel
from dlinkpred.kernels.local_ridge import LARGEST_CODE, WAYS
from dlinkpred.kernels.machine import at, lower_bound
from dlinkpred.kernels.narrow import (
    Weighted,
    load_eight,
    load_eight_bytes,
    load_four,
    open_matrix,
    splat_eight,
    splat_four,
)
from dlinkpred.kernels.simd import fma, multiply, store

Lists = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Neighbour lists as `indptr`, `indices`, codes and scales."""
_PROPOSING_RIDGE, _PROPOSING_COSINE = 1, 4
_SEARCH_STEPS = 16
"""About what a binary search costs, in entries read one after another."""


@inlined
def _decode(codes: Pointer, entry: int) -> Any:
    code = load_eight_bytes(codes, WAYS * entry)
    return multiply(multiply(code, code), code)


@kernel
def list_strengths(lists: Lists, places: np.ndarray) -> Weighted:
    """The lists at `places`, weighted by the sum of one ridge regression and one similarity, each up to 1."""
    starts, listed, codes, _ = lists
    indptr = np.zeros(len(places) + 1, np.int64)
    for row, place in enumerate(places):
        indptr[row + 1] = indptr[row] + starts[place + 1] - starts[place]
    nodes, strengths = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
    for row, place in enumerate(places):
        for number in range(indptr[row + 1] - indptr[row]):
            entry = starts[place] + number
            cubes = max(0, codes[entry, _PROPOSING_RIDGE]) ** 3 + max(0, codes[entry, _PROPOSING_COSINE]) ** 3
            nodes[indptr[row] + number] = listed[entry]
            strengths[indptr[row] + number] = np.float32(cubes) * np.float32(LARGEST_CODE**-3.0)
    return indptr, nodes, strengths


@kernel
def count_votes(
    links: Weighted,
    width: int,
    rows: np.ndarray,
    runs: np.ndarray,
    columns: np.ndarray,
    row_lists: Lists,
    row_places: np.ndarray,
    column_lists: Lists,
    column_places: np.ndarray,
) -> np.ndarray:
    """With a the weights of a row's list, b those of a column's, and B the links: a·B, B·b and a·B·b.

    `row_places` has the number of each row's list, and `column_places` that of each pair's column.
    A row of -1 has no links of its own.
    """
    starts, linked, values, mask = open_matrix(links)
    votes = np.empty((3, len(columns), WAYS), np.float32)
    all_slots, all_touched = np.zeros(width, np.int32), np.empty(width + 2, np.int32)
    # Slot 0 stands for every column that no similar row links to.
    all_profiles, all_own = np.zeros((width + 2, WAYS), np.float32), np.zeros(width + 2, np.float32)
    for run in range(len(rows)):
        slots, touched = at(all_slots, 0), at(all_touched, 0)
        profiles, own, used = at(all_profiles, 0), at(all_own, 0), 1
        if rows[run] >= 0:
            for entry in range(starts[rows[run]], starts[rows[run] + 1]):
                slots[linked[entry]], touched[used], own[used] = used, linked[entry], values[entry & mask]
                used += 1
        place = row_places[run]
        for listed in range(row_lists[0][place], row_lists[0][place + 1]):
            weights = multiply(_decode(row_lists[2], listed), load_eight(row_lists[3], WAYS * place))
            voter = row_lists[1][listed]
            for entry in range(starts[voter], starts[voter + 1]):
                slot = slots[linked[entry]]
                is_new = slot == 0
                slots[linked[entry]] = slot = slot + used * is_new
                touched[used] = linked[entry]
                used += is_new
                profile = fma(weights, splat_eight(values[entry & mask]), load_eight(profiles, WAYS * slot))
                store(profiles, WAYS * slot, profile)
        similar, codes = at(column_lists[1], 0), at(column_lists[2], 0)
        for pair in range(runs[run], runs[run + 1]):
            place, of_columns, of_both = column_places[pair], splat_eight(0.0), splat_eight(0.0)
            for listed in range(column_lists[0][place], column_lists[0][place + 1]):
                slot, weights = slots[similar[listed]], _decode(codes, listed)
                of_columns = fma(splat_eight(own[slot]), weights, of_columns)
                of_both = fma(load_eight(profiles, WAYS * slot), weights, of_both)
            scales = load_eight(column_lists[3], WAYS * place)
            store(votes, WAYS * pair, load_eight(profiles, WAYS * slots[columns[pair]]))
            store(votes, WAYS * (len(columns) + pair), multiply(of_columns, scales))
            store(votes, WAYS * (2 * len(columns) + pair), multiply(of_both, scales))
        for slot in range(1, used):
            all_slots[all_touched[slot]], all_own[slot] = 0, 0
            store(all_profiles, WAYS * slot, splat_eight(0.0))
    return votes


@kernel
def count_overlaps(
    left: Weighted,
    right: Weighted,
    middle_weights: np.ndarray,
    rows: np.ndarray,
    runs: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """For each pair, the sums over m of `left[row, m] * right[column, m] * middle_weights[m]`: four each."""
    left_starts, left_middles, left_values, left_mask = open_matrix(left)
    starts, middles, values, mask = open_matrix(right)
    overlaps, dense = np.empty((len(columns), 4), np.float32), np.zeros(len(middle_weights), np.float32)
    for run in range(len(rows)):
        first, last, own = left_starts[rows[run]], left_starts[rows[run] + 1], at(dense, 0)
        for entry in range(first, last):
            own[left_middles[entry]] = left_values[entry & left_mask]
        for pair in range(runs[run], runs[run + 1]):
            start, stop, sums = starts[columns[pair]], starts[columns[pair] + 1], splat_four(0.0)
            if stop - start > _SEARCH_STEPS * (last - first):
                for entry in range(first, last):
                    middle = left_middles[entry]
                    start = lower_bound(middles, start, stop, middle)
                    if start < stop and middles[start] == middle:
                        product = splat_four(own[middle] * values[start & mask])
                        sums = fma(product, load_four(middle_weights, 4 * middle), sums)
            else:
                for entry in range(start, stop):
                    product = splat_four(own[middles[entry]] * values[entry & mask])
                    sums = fma(product, load_four(middle_weights, 4 * middles[entry]), sums)
            store(overlaps, 4 * pair, sums)
        for entry in range(first, last):
            dense[left_middles[entry]] = 0
    return overlaps
