"""Weighted walks from 32 nodes at once, one to a lane, touching only the nodes that they reach."""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, helper, inlined, kernel
from dlinkpred.kernels.machine import at, lowest_bit
from dlinkpred.kernels.products import combine
from dlinkpred.kernels.shortlist import offer, open_row
from dlinkpred.kernels.simd import LANES, add, at_least, fma, load, multiply, splat, store
from dlinkpred.kernels.sparse_rows import Output, links_of

BATCH = 2 * LANES


@inlined
def _take(state: Pointer, lane: int, weight: Any) -> Any:
    values = multiply(load(state, lane), weight)
    store(state, lane, splat(0.0))
    return values


@inlined
def _add_to(state: Pointer, lane: int, values: Any) -> None:
    store(state, lane, add(load(state, lane), values))


@inlined
def _list_reached(bitmap: Pointer, size: int, nodes: Pointer) -> int:
    """Empty the bitmap into `nodes`. Rising order makes a lane's sums the same whatever shares its batch."""
    count = 0
    for word in range((size + 63) >> 6):
        left, bitmap[word] = bitmap[word], 0
        while left:
            nodes[count] = word * 64 + lowest_bit(left)
            count += 1
            left &= left - 1
    return count


@helper
def _push(links: Any, nodes: Pointer, count: int, weights: Pointer, before: Pointer, after: Pointer) -> None:
    indptr, indices = links
    for position in range(count):
        node = nodes[position]
        state, weight = at(before, node * BATCH), splat(weights[node])
        a, b = _take(state, 0, weight), _take(state, LANES, weight)
        for link in range(indptr[node], indptr[node + 1]):
            other = at(after, indices[link] * BATCH)
            _add_to(other, 0, a)
            _add_to(other, LANES, b)


@helper
def _pull(links: Any, spans: Any, weights: Pointer, before: Pointer, after: Pointer) -> None:
    """`_push` from every node of one span to the other. It adds in the same order, but in registers."""
    indptr, indices = links
    for node in range(spans[0][0], spans[0][1]):
        state, weight = at(before, node * BATCH), splat(weights[node])
        for lane in range(0, BATCH, LANES):
            store(state, lane, multiply(load(state, lane), weight))
    for node in range(spans[1][0], spans[1][1]):
        neighbours = at(indices, indptr[node]), indptr[node + 1] - indptr[node]
        combine(at(after, node * BATCH), BATCH, before, BATCH, neighbours, None)
    for place in range(spans[0][0] * BATCH, spans[0][1] * BATCH, LANES):
        store(before, place, splat(0.0))


@helper
def _reach(links: Any, nodes: Pointer, count: int, size: int, span: tuple[int, int], bitmap: Pointer) -> int:
    """Replace `nodes` by their neighbours or, when that would cost more, by every node in `span`."""
    indptr, indices = links
    if links_of(links, nodes, count) > 4 * (span[1] - span[0]):
        for node in range(span[0], span[1]):
            nodes[node - span[0]] = node
        return span[1] - span[0]
    for position in range(count):
        for link in range(indptr[nodes[position]], indptr[nodes[position] + 1]):
            bitmap[indices[link] >> 6] |= 1 << (indices[link] & 63)
    return _list_reached(bitmap, size, nodes)


@kernel
def walk(
    links: CSR,
    spans: tuple[tuple[int, int], tuple[int, int]],
    weights: tuple[np.ndarray, np.ndarray],
    adds_ends: bool,
    coefficients: np.ndarray,
    batches: np.ndarray,
    output: Output,
    floats: np.ndarray,
    integers: np.ndarray,
) -> None:
    """Sum the walks of length t, times `coefficients[t - 1]`, for the rows that start at `batches`.

    `spans` are the nodes that stand for rows and for columns. `weights` are those of inner nodes and of ends;
    the two ends' weights multiply the sum, or with `adds_ends` their sum does.
    `floats` and `integers` are zeros: (2 * nodes + columns + 1) * BATCH, and 3 * nodes + BATCH + 2.
    """
    size, (first_column, stop_column) = len(weights[0]), spans[1]
    graph, width = (at(links[0], 0), at(links[1], 0)), stop_column - first_column
    before, after = at(floats, 0), at(floats, size * BATCH)
    sums, firsts = at(floats, 2 * size * BATCH), at(floats, (2 * size + width) * BATCH)
    bitmap, summed, nodes = at(integers, 0), at(integers, size + 1), at(integers, 2 * size + 2)
    shortlist, tile, wants_pairs = output.shortlist, output.tile, len(output.pair_scores) > 0
    for batch in batches:
        lanes = min(BATCH, len(shortlist.rows) - batch)
        for lane in range(lanes):
            node = nodes[lane] = spans[0][0] + shortlist.rows[batch + lane]
            firsts[lane] = weights[1][node]
            for link in range(graph[0][node], graph[0][node + 1]):
                before[graph[1][link] * BATCH + lane] = 1
        count = _reach(graph, nodes, lanes, size, spans[1], bitmap)
        for step, coefficient in enumerate(coefficients):
            if step:
                left, reached = spans[step % 2], spans[(step + 1) % 2]
                if 2 * links_of(graph, nodes, count) > graph[0][left[1]] - graph[0][left[0]]:
                    _pull(graph, (left, reached), at(weights[0], 0), before, after)
                else:
                    _push(graph, nodes, count, at(weights[0], 0), before, after)
                count = _reach(graph, nodes, count, size, reached, bitmap)
                before, after = after, before
            for position in range(count if coefficient else 0):
                column, state = nodes[position] - first_column, at(before, nodes[position] * BATCH)
                summed[column >> 6] |= 1 << (column & 63)
                for lane in range(0, BATCH, LANES):
                    place = column * BATCH + lane
                    store(sums, place, fma(splat(coefficient), load(state, lane), load(sums, place)))
        for position in range(count):
            for lane in range(0, BATCH, LANES):
                store(before, nodes[position] * BATCH + lane, splat(0.0))
        for lane in range(lanes if wants_pairs else 0):
            for pair in range(output.pair_indptr[batch + lane], output.pair_indptr[batch + lane + 1]):
                column = output.pair_indices[pair]
                first, last_weight = firsts[lane], weights[1][first_column + column]
                both = first + last_weight if adds_ends else first * last_weight
                output.pair_scores[pair] = sums[column * BATCH + lane] * both
        for position in range(_list_reached(summed, width, nodes)):
            column = nodes[position]
            scores, last = at(sums, column * BATCH), splat(weights[1][first_column + column])
            for group in range(0, BATCH, LANES):
                ends = add(load(firsts, group), last) if adds_ends else multiply(load(firsts, group), last)
                store(scores, group, multiply(load(scores, group), ends))
                if len(tile):
                    for lane in range(group, min(group + LANES, lanes)):
                        at(tile, (batch + lane) * width)[column] = scores[lane]
                elif group < lanes and not wants_pairs:
                    passing = at_least(load(scores, group), load(shortlist.bars, batch + group))
                    passing &= (1 << (lanes - group)) - 1
                    while passing:
                        lane = group + lowest_bit(passing)
                        offer(open_row(shortlist, batch + lane), column, scores[lane])
                        passing &= passing - 1
                store(scores, group, splat(0.0))
