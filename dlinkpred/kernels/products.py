"""Look-ups in a sparse 0/1 matrix, and products that give a dense one."""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, inlined, kernel
from dlinkpred.kernels.machine import at, lower_bound
from dlinkpred.kernels.simd import LANES, fma, load, splat, store

_PANEL = 4 * LANES
_TILE = 64


@inlined
def _combine_lanes(out: Pointer, values: Pointer, stride: int, rows: Any, scales: Any, vectors: int) -> None:
    listed, count = rows
    a = b = c = d = splat(0.0)
    for position in range(count):
        row, scale = at(values, listed[position] * stride), splat(1.0 if scales is None else scales[position])
        a = fma(scale, load(row, 0), a)
        if vectors > 1:
            b = fma(scale, load(row, LANES), b)
        if vectors > 2:
            c, d = fma(scale, load(row, 2 * LANES), c), fma(scale, load(row, 3 * LANES), d)
    store(out, 0, a)
    if vectors > 1:
        store(out, LANES, b)
    if vectors > 2:
        store(out, 2 * LANES, c)
        store(out, 3 * LANES, d)


@inlined
def combine(out: Pointer, width: int, values: Pointer, stride: int, rows: Any, scales: Any) -> None:
    """Sum some rows' whole vectors in registers. `rows` is a list and its length; `scales` may be None."""
    for first in range(0, width - _PANEL + 1, _PANEL):
        _combine_lanes(at(out, first), at(values, first), stride, rows, scales, 4)
    if width & 2 * LANES:
        first = width - width % _PANEL
        _combine_lanes(at(out, first), at(values, first), stride, rows, scales, 2)
    if width & LANES:
        first = width - width % (2 * LANES)
        _combine_lanes(at(out, first), at(values, first), stride, rows, scales, 1)


@kernel
def sum_rows(links: CSR, rows: np.ndarray, dense: np.ndarray) -> np.ndarray:
    """`links[rows] @ dense`, by panels of columns that stay in cache."""
    indptr, width = at(links[0], 0), dense.shape[1]
    sums = np.empty((len(rows), width), np.float32)
    for first in range(0, width, 2 * _PANEL):
        for place, row in enumerate(rows):
            listed = at(links[1], indptr[row]), indptr[row + 1] - indptr[row]
            size = min(2 * _PANEL, width - first)
            combine(at(sums, place * width + first), size, at(dense, first), width, listed, None)
            for column in range(first + size - size % LANES, first + size):
                total = np.float32(0)
                for link in range(listed[1]):
                    total += dense[listed[0][link], column]
                sums[place, column] = total
    return sums


@kernel
def dense_product(left: Any, right: Any) -> np.ndarray:
    """The square product of two sparse matrices, each given as its indptr, indices and data."""
    product = np.zeros((len(left[0]) - 1, len(left[0]) - 1), np.float32)
    indices, data = at(right[1], 0), at(right[2], 0)
    for row in range(len(product)):
        out = at(product, row * len(product))
        for link in range(left[0][row], left[0][row + 1]):
            middle, value = left[1][link], left[2][link]
            for onward in range(right[0][middle], right[0][middle + 1]):
                out[indices[onward]] += value * data[onward]
    return product


@kernel
def sum_entries(links: CSR, rows: np.ndarray, dense: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Single entries of `links @ dense`, added in the order of `sum_rows`."""
    indptr, indices = links
    sums = np.zeros(len(rows), np.float32)
    for pair in range(len(rows)):
        column, total = at(dense, columns[pair]), np.float32(0)
        for link in range(indptr[rows[pair]], indptr[rows[pair] + 1]):
            total += column[indices[link] * dense.shape[1]]
        sums[pair] = total
    return sums


@kernel
def add_transpose(matrix: np.ndarray) -> None:
    """`matrix += matrix.T`, tile by tile and without NumPy's copy."""
    size, values = len(matrix), at(matrix, 0)
    for top in range(0, size, _TILE):
        for left in range(top, size, _TILE):
            for row in range(top, min(top + _TILE, size)):
                for column in range(max(left, row), min(left + _TILE, size)):
                    both = values[row * size + column] + values[column * size + row]
                    values[row * size + column] = values[column * size + row] = both


@kernel
def find_pairs(links: CSR, keys: np.ndarray) -> np.ndarray:
    """Where each `row << 32 | column` stands among the links, or -1."""
    indptr, indices = at(links[0], 0), at(links[1], 0)
    found = np.empty(len(keys), np.int64)
    for pair in range(len(keys)):
        row, column = keys[pair] >> 32, keys[pair] & 0xFFFFFFFF
        position = lower_bound(indices, indptr[row], indptr[row + 1], column)
        found[pair] = position if position < indptr[row + 1] and indices[position] == column else -1
    return found


@kernel
def diagonal_places(links: CSR, first: int) -> np.ndarray:
    """Where each row's own column would go among the links, or -1 if it is there."""
    indptr, indices = links[0], at(links[1], 0)
    places = np.empty(len(indptr) - 1, np.int64)
    for row in range(len(places)):
        place = lower_bound(indices, indptr[row], indptr[row + 1], first + row)
        places[row] = -1 if place < indptr[row + 1] and indices[place] == first + row else place
    return places
