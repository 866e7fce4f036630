"""Lee and Seung's multiplicative updates for a sparse 0/1 matrix. Factors are padded to whole vectors."""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, inlined, kernel
from dlinkpred.kernels.machine import at, lowest_bit, prefetch
from dlinkpred.kernels.products import add_transpose, combine
from dlinkpred.kernels.simd import (
    LANES,
    add,
    at_least,
    divide,
    fma,
    inverse_totals,
    load,
    maximum,
    multiply,
    splat,
    store,
    totals,
)

FLOOR = np.float32(1e-12)
"""Entries stay above this: lower ones would become denormal, which is slow, and could never grow back."""
_NEGLIGIBLE = np.float32(1e-5)
_ROWS_A_SAMPLE = 31
_TINY = np.float32(1e-30)
_CACHED_RANK = 64
"""Longer rows seldom stay in cache, so they are fetched ahead."""


@inlined
def _fill(vector: Pointer, size: int, value: float) -> None:
    for lane in range(0, size, LANES):
        store(vector, lane, splat(value))


@inlined
def _add_scaled(sums: Pointer, vector: Pointer, size: int, scale: float) -> None:
    for lane in range(0, size, LANES):
        store(sums, lane, fma(splat(scale), load(vector, lane), load(sums, lane)))


@inlined
def _add_four(sums: Pointer, vectors: Any, size: int, scales: Any) -> None:
    for lane in range(0, size, LANES):
        first = fma(splat(scales[0]), load(vectors[0], lane), load(sums, lane))
        second = multiply(splat(scales[1]), load(vectors[1], lane))
        first = fma(splat(scales[2]), load(vectors[2], lane), first)
        second = fma(splat(scales[3]), load(vectors[3], lane), second)
        store(sums, lane, add(first, second))


@inlined
def _four_rows(matrix: Pointer, rows: Pointer, first: int, size: int) -> Any:
    a, b = at(matrix, rows[first] * size), at(matrix, rows[first + 1] * size)
    return a, b, at(matrix, rows[first + 2] * size), at(matrix, rows[first + 3] * size)


@inlined
def _add_ratios(sums: Pointer, own: Pointer, matrix: Pointer, size: int, rows: Pointer, count: int) -> None:
    """`sums` becomes the sum of the listed rows, each divided by its product with `own`."""
    _fill(sums, size, 0)
    for first in range(0, count - 3, 4):
        vectors = _four_rows(matrix, rows, first, size)
        upcoming = _four_rows(matrix, rows, min(first + 4, count - 4), size)
        a = b = c = d = splat(0.0)
        for lane in range(0, size, LANES):
            if size > _CACHED_RANK:
                for vector in upcoming:
                    prefetch(at(vector, lane))
            mine = load(own, lane)
            a, b = fma(mine, load(vectors[0], lane), a), fma(mine, load(vectors[1], lane), b)
            c, d = fma(mine, load(vectors[2], lane), c), fma(mine, load(vectors[3], lane), d)
        _add_four(sums, vectors, size, inverse_totals((a, b, c, d)))
    for position in range(count - count % 4, count):
        vector, a = at(matrix, rows[position] * size), splat(0.0)
        for lane in range(0, size, LANES):
            a = fma(load(own, lane), load(vector, lane), a)
        _add_scaled(sums, vector, size, inverse_totals((a,))[0])


@inlined
def _update_kl(
    links: CSR, own: np.ndarray, other: np.ndarray, size: int, live: np.ndarray, work: np.ndarray
) -> None:
    """`work` starts with the other factor's column sums, and is left with this one's."""
    columns, inverses, sums = at(work, 0), at(work, size), at(work, 2 * size)
    indptr, indices, others = at(links[0], 0), at(links[1], 0), at(other, 0)
    for lane in range(0, size, LANES):
        store(inverses, lane, divide(load(live, lane), maximum(load(columns, lane), splat(_TINY))))
    _fill(columns, size, 0)
    for row in range(len(own)):
        mine = at(own, row * size)
        _add_ratios(sums, mine, others, size, at(indices, indptr[row]), indptr[row + 1] - indptr[row])
        for lane in range(0, size, LANES):
            updated = multiply(load(mine, lane), multiply(load(sums, lane), load(inverses, lane)))
            updated = maximum(updated, splat(FLOOR))
            store(mine, lane, updated)
            store(columns, lane, add(load(columns, lane), updated))


@kernel
def factorize_kl(
    by_source: CSR, by_target: CSR, left: np.ndarray, right: np.ndarray, live: np.ndarray, iterations: int
) -> None:
    """Minimize the generalized KL divergence in place. `live` is 1 for a factor and 0 for padding."""
    work = np.zeros(3 * left.shape[1], np.float32)
    for row in range(len(right)):
        _add_scaled(at(work, 0), at(right, row * left.shape[1]), left.shape[1], 1)
    for update in range(2 * iterations):
        links, own, other = (by_target, right, left) if update % 2 else (by_source, left, right)
        # A constant size unrolls the loops, which for small ranks are too short to pay for themselves.
        if len(live) == 16:
            _update_kl(links, own, other, 16, live, work)
        elif len(live) == 32:
            _update_kl(links, own, other, 32, live, work)
        elif len(live) == 64:
            _update_kl(links, own, other, 64, live, work)
        else:
            _update_kl(links, own, other, len(live), live, work)


@inlined
def _significant(vector: Pointer, size: int, places: Pointer, values: Pointer) -> int:
    """List the entries that matter beside the largest. On a sparse network, few do after some iterations."""
    peaks = splat(0.0)
    for lane in range(0, size, LANES):
        peaks = add(peaks, load(vector, lane))
    bar, count = splat(max(totals((peaks,))[0] * _NEGLIGIBLE, 2 * FLOOR)), 0
    for lane in range(0, size, LANES):
        passing = at_least(load(vector, lane), bar)
        while passing:
            places[count] = lane + lowest_bit(passing)
            values[count] = vector[places[count]]
            count += 1
            passing &= passing - 1
    return count


@inlined
def _add_half_gram(half: Pointer, vector: Pointer, size: int, listed: Any, spare: Pointer) -> None:
    """With its transpose, this makes `vector`'s outer product, but for products of two negligible entries.

    Those of a negligible entry with a large one must stay: they are what keeps it small.
    """
    places, values, count = listed
    for lane in range(0, size, LANES):
        store(spare, lane, load(vector, lane))
    for position in range(count):
        spare[places[position]] = values[position] / 2
    for position in range(count):
        _add_scaled(at(half, places[position] * size), spare, size, values[position])


@kernel
def update_frobenius(
    links: CSR,
    own: np.ndarray,
    other: np.ndarray,
    gram: np.ndarray,
    fitted: np.ndarray,
    live: np.ndarray,
    own_gram: np.ndarray,
) -> float:
    """One update in place, given the other factor's `gram`. Returns about the share of entries that matter.

    For a dense factor, `fitted` is `own @ gram` and `own_gram` is empty. For a sparse one `fitted` is empty,
    and `own_gram` turns from zeros into the new factor's Gram matrix.
    """
    size, indptr, indices, large = own.shape[1], at(links[0], 0), at(links[1], 0), 0
    floats, integers = np.empty((4, size), np.float32), np.empty(size, np.int32)
    for factor in range(size):
        floats[0, factor] = gram[factor, factor]
    for row in range(len(own)):
        diagonal, above, values = at(floats, 0), at(floats, size), at(floats, 2 * size)
        mine, places = at(own, row * size), at(integers, 0)
        if len(fitted):
            below = at(fitted, row * size)
        else:
            below, significant = at(floats, 3 * size), (places, _significant(mine, size, places, values))
            combine(below, size, at(gram, 0), size, significant, values)
        neighbours = at(indices, indptr[row]), indptr[row + 1] - indptr[row]
        combine(above, size, at(other, 0), size, neighbours, None)
        for lane in range(0, size, LANES):
            # An entry's own term is a true lower bound, which `below` may have left out.
            least = maximum(multiply(load(mine, lane), load(diagonal, lane)), splat(_TINY))
            ratio = divide(multiply(load(above, lane), load(live, lane)), maximum(load(below, lane), least))
            store(mine, lane, maximum(multiply(load(mine, lane), ratio), splat(FLOOR)))
        if len(own_gram) or not row % _ROWS_A_SAMPLE:
            count = _significant(mine, size, places, values)
            large += 0 if row % _ROWS_A_SAMPLE else count
            if len(own_gram):
                _add_half_gram(at(own_gram, 0), mine, size, (places, values, count), above)
    add_transpose(own_gram)
    return large / size / -(-len(own) // _ROWS_A_SAMPLE)
