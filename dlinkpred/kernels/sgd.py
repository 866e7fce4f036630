"""Biased matrix factorization by stochastic gradient descent, one cell of the grid at a time."""

from typing import Any

import numpy as np

from dlinkpred.kernels.hashing import next_state, random_word, scaled_below
from dlinkpred.kernels.jit import CSR, Pointer, helper, inlined, kernel
from dlinkpred.kernels.machine import at, lower_bound, prefetch, shift_right
from dlinkpred.kernels.simd import LANES, fma, load, multiply, splat, store, totals

_RUN = 16
"""CSR are shuffled in runs of this many, so that memory is still read in order."""
_AHEAD = 3
_SHORT_ROW = 32
_SMALLEST_SCALE = np.float32(1e-3)


@inlined
def _shuffle_in(items: Pointer, first: int, stop: int, seed: int) -> None:
    """Mix `items[first:stop]` into the items before them, which are in random order already."""
    for position in range(first, stop):
        other = scaled_below(random_word(seed, position), position + 1)
        items[position], items[other] = items[other], items[position]


@inlined
def _span(links: Any, row: int, first_column: int, width: int) -> tuple[int, int]:
    """Where a row's entries in some columns lie. A short row is counted, which mispredicts less."""
    indptr, indices = links
    start, stop = indptr[row], indptr[row + 1]
    if stop - start > _SHORT_ROW:
        first = lower_bound(indices, start, stop, first_column)
        return first, lower_bound(indices, first, stop, first_column + width)
    first = last = start
    for entry in range(start, stop):
        first += indices[entry] < first_column
        last += indices[entry] < first_column + width
    return first, last


@inlined
def _draw_row(
    links: Any, marks: Any, row: int, cell: Any, rate: float, seed: int, stamps: Pointer, samples: Pointer
) -> int:
    """Write a row's samples in this cell as `column << 1 | label`, in random order; returns their number.

    Free pairs are counted along the rows of the whole matrix, and a row's part of a cell gets `rate` of those
    that it spans. So the total is exact, all free pairs are equally likely, and no task needs another.
    """
    first_column, width, breadth, free_before = cell
    link_first, link_stop = _span(links, row, first_column, width)
    mark_first, mark_stop = _span(marks, row, first_column, width)
    free = width - (link_stop - link_first) - (mark_stop - mark_first)
    free_before += row * breadth + first_column - link_first - mark_first
    phase = shift_right(random_word(seed, -1), 11) * 2.0**-53
    wanted = min(free, int((free_before + free) * rate + phase) - int(free_before * rate + phase))
    seed, stamp, count = random_word(seed, free_before + first_column), row + 1, 0
    for link in range(link_first, link_stop):
        stamps[links[1][link] - first_column] = stamp
    for mark in range(mark_first, mark_stop if wanted else mark_first):
        stamps[marks[1][mark] - first_column] = stamp
    if 4 * wanted > free:
        for column in range(width):
            samples[count] = column << 1
            count += stamps[column] != stamp
        _shuffle_in(samples, 0, count, seed)
    else:
        state = seed
        while count < wanted:
            state = next_state(state)
            column = scaled_below(state, width)
            if stamps[column] != stamp:
                stamps[column], samples[count] = stamp, column << 1
                count += 1
    for link in range(link_first, link_stop):
        samples[wanted + link - link_first] = (links[1][link] - first_column) << 1 | 1
    _shuffle_in(samples, wanted, wanted + link_stop - link_first, ~seed)
    return wanted + link_stop - link_first


@inlined
def _scale(vector: Pointer, size: int, scale: float) -> None:
    for lane in range(0, size, LANES):
        store(vector, lane, multiply(load(vector, lane), splat(scale)))


@inlined
def _update_and_look_ahead(own: Pointer, size: int, columns: Any, rates: Any) -> tuple[float, float]:
    """Update the row and one column, and return the next-but-one column's product with the new row and with
    the next column. The next step then starts at once, where a plain loop would wait for this one's sum."""
    current, following, later, upcoming = columns
    into_own, into_column, decay = splat(rates[0]), splat(rates[1]), splat(rates[2])
    product = overlap = splat(0.0)
    for lane in range(0, size, LANES):
        prefetch(at(upcoming, lane))
        mine, theirs, ahead = load(own, lane), load(current, lane), load(later, lane)
        overlap = fma(load(following, lane), ahead, overlap)
        store(current, lane, fma(into_column, mine, multiply(decay, theirs)))
        mine = fma(into_own, theirs, mine)
        store(own, lane, mine)
        product = fma(mine, ahead, product)
    return totals((product, overlap))


@inlined
def _dot(first: Pointer, second: Pointer, size: int) -> float:
    products = splat(0.0)
    for lane in range(0, size, LANES):
        products = fma(load(first, lane), load(second, lane), products)
    return totals((products,))[0]


@helper
def _train_row(
    own: Pointer, bias: float, right: Any, size: int, samples: Pointer, count: int, step: Any
) -> float:
    """Plain SGD over one row's samples, whose columns all differ. The row is `scale * own` meanwhile, which
    saves shrinking it at every step. Returns the row's new bias."""
    factors, biases = right
    mean, rate, decay = step
    for position in range(count, count + _AHEAD + 2):
        samples[position] = samples[count - 1]
    for lane in range(0, size, LANES):
        prefetch(at(factors, (samples[2] >> 1) * size + lane))
        prefetch(at(factors, (samples[3] >> 1) * size + lane))
    following, later = at(factors, (samples[0] >> 1) * size), at(factors, (samples[1] >> 1) * size)
    product, next_product = _dot(own, following, size), _dot(own, later, size)
    overlap = _dot(following, later, size)
    scale = np.float32(1)
    for position in range(count):
        upcoming = at(factors, (samples[position + _AHEAD + 1] >> 1) * size)
        current, following, later = following, later, at(factors, (samples[position + 2] >> 1) * size)
        column, label = samples[position] >> 1, np.float32(samples[position] & 1)
        push = fma(-rate * scale, product, fma(-rate, bias, rate * (label - mean - biases[column])))
        bias, biases[column] = fma(decay, bias, push), fma(decay, biases[column], push)
        unscale = np.float32(1) / (scale * decay)
        rates = push * unscale, push * scale, decay
        scale *= decay
        product = fma(push, unscale * overlap, next_product)
        next_product, overlap = _update_and_look_ahead(
            own, size, (current, following, later, upcoming), rates
        )
        if scale < _SMALLEST_SCALE:
            _scale(own, size, scale)
            product, next_product, scale = product * scale, next_product * scale, np.float32(1)
    _scale(own, size, scale)
    return bias


@kernel
def train_cell(
    left: np.ndarray,
    left_biases: np.ndarray,
    right: np.ndarray,
    right_biases: np.ndarray,
    links: CSR,
    marks: CSR,
    cell: tuple[int, int, int, int],
    sampling: tuple[float, int, int],
    step: tuple[float, float, float],
    scratch: np.ndarray,
) -> None:
    """One epoch over a cell, in place. Factors are padded with zeros to whole vectors.

    `cell` is its first column, its width, the matrix's width and the free pairs in the rows above it.
    `sampling` is the share of free pairs that are negatives, their seed, and the seed of the rows' order.
    `step` is the mean label, the learning rate, and 1 - rate * regularization. `scratch` is `new_scratch`'s.
    """
    rate, seed, order_seed = sampling
    size, runs = left.shape[1], -(-len(left) // _RUN)
    stamps, samples, order = at(scratch, 0), at(scratch, cell[1]), at(scratch, 2 * cell[1] + _AHEAD + 3)
    links_at, marks_at = (at(links[0], 0), at(links[1], 0)), (at(marks[0], 0), at(marks[1], 0))
    right_at = at(right, 0), at(right_biases, 0)
    for run in range(runs):
        order[run] = run
    _shuffle_in(order, 0, runs, order_seed)
    for run in range(runs):
        for row in range(order[run] * _RUN, min((order[run] + 1) * _RUN, len(left))):
            for lane in range(0, size, LANES):
                prefetch(at(left, row * size + lane))
            count = _draw_row(links_at, marks_at, row, cell, rate, seed, stamps, samples)
            if count:
                own = at(left, row * size)
                left_biases[row] = _train_row(own, left_biases[row], right_at, size, samples, count, step)


def new_scratch(height: int, width: int) -> np.ndarray:
    return np.zeros(2 * width + _AHEAD + 3 + height, np.int32)


@kernel
def row_samples(
    links: CSR,
    marks: CSR,
    row: int,
    cell: tuple[int, int, int, int],
    rate: float,
    seed: int,
    scratch: np.ndarray,
) -> np.ndarray:
    """The samples that `train_cell` uses for one row, which it never stores."""
    links_at, marks_at = (at(links[0], 0), at(links[1], 0)), (at(marks[0], 0), at(marks[1], 0))
    count = _draw_row(links_at, marks_at, row, cell, rate, seed, at(scratch, 0), at(scratch, cell[1]))
    return scratch[cell[1] : cell[1] + count]
