"""Indices built on the nodes that lie between the two of a pair."""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, helper, inlined, kernel
from dlinkpred.kernels.machine import at, lower_bound, popcount
from dlinkpred.kernels.shortlist import STRANDS, Shortlist, offer_row, open_row

# How a sum over inner nodes is scaled by the pair's degrees.
PLAIN, SALTON, JACCARD, SORENSON, HUB_PROMOTED, HUB_DEPRESSED, LHN, CONTAINED = range(8)
# What an inner node adds: its weight, that times its links to other inner nodes, or Cannistraci-Hebb's ratio.
WEIGHT, COMMUNITY, HEBB = range(3)
_WORDS = 4
"""Of a node's mask. `_count_inner_links` names all four, to keep them in registers."""


@inlined
def _scaled(total: float, scaling: int, first: float, second: float) -> float:
    if scaling == SALTON:
        return total / np.sqrt(first * second)
    if scaling == JACCARD:
        return total / (first + second - total)
    if scaling == SORENSON:
        return 2 * total / (first + second)
    if scaling == HUB_PROMOTED:
        return total / min(first, second)
    if scaling == HUB_DEPRESSED:
        return total / max(first, second)
    if scaling == CONTAINED:
        return total / (second + 1)
    return total / (first * second) if scaling == LHN else total


@inlined
def _hebb(inner_links: float, other_links: float) -> float:
    return (1 + inner_links) / (1 + other_links)


@inlined
def _community_part(term: int, inner_links: float, degree: int, weight: float) -> float:
    return _hebb(inner_links, degree - 2 - inner_links) if term == HEBB else inner_links * weight


@inlined
def _spread(rows: Any, node: int, amount: float, sums: Pointer, touched: Pointer, count: int) -> int:
    """Add a positive amount to each neighbour's sum, listing those that had none."""
    for link in range(rows[0][node], rows[0][node + 1]):
        other = rows[1][link]
        before = sums[other]
        touched[count] = other
        count += np.float64(before).view(np.int64) == 0  # an integer test is the shorter
        sums[other] = before + amount
    return count


@helper
def _count_inner_links(rows: Any, row: int, masks: Pointer, inner: Pointer) -> None:
    """For each path row, middle, other, in order: how many common neighbours of its ends the middle links to.

    The row's neighbours take turns as the bits of `masks`, which say for each node which of them it links to.
    """
    indptr, columns = rows
    for first in range(indptr[row], indptr[row + 1], 64 * _WORDS):
        stop, path = min(first + 64 * _WORDS, indptr[row + 1]), 0
        for link in range(first, stop):
            word, bit = at(masks, (link - first) >> 6), 1 << ((link - first) & 63)
            for onward in range(indptr[columns[link]], indptr[columns[link] + 1]):
                word[columns[onward] * _WORDS] |= bit
        for link in range(indptr[row], indptr[row + 1]):
            middle = columns[link]
            own, degree = at(masks, middle * _WORDS), indptr[middle + 1] - indptr[middle]
            a, b, c, d = own[0], own[1], own[2], own[3]
            for onward in range(degree if a | b | c | d else 0):
                other = at(masks, columns[indptr[middle] + onward] * _WORDS)
                half = popcount(a & other[0]) + popcount(b & other[1])
                inner[path + onward] += half + popcount(c & other[2]) + popcount(d & other[3])
            path += degree
        for link in range(first, stop):
            word = at(masks, (link - first) >> 6)
            for onward in range(indptr[columns[link]], indptr[columns[link] + 1]):
                word[columns[onward] * _WORDS] = 0


@helper
def _sum_communities(rows: Any, row: int, weights: Pointer, term: int, work: Any) -> int:
    """Like `_spread` from each neighbour, but an inner node's part depends on its triangles."""
    sums, touched, masks, inner = work
    indptr, columns = rows
    _count_inner_links(rows, row, masks, inner)
    count = path = 0
    for link in range(indptr[row], indptr[row + 1]):
        middle = columns[link]
        degree, weight = indptr[middle + 1] - indptr[middle], weights[middle]
        for onward in range(indptr[middle], indptr[middle + 1]):
            other = columns[onward]
            amount = _community_part(term, np.float64(inner[path]), degree, weight) if other != row else 0.0
            touched[count], inner[path] = other, 0
            count += (sums[other] == 0) & (amount > 0)
            sums[other] += amount
            path += 1
    return count


@helper
def _most_paths(links: CSR, rows: np.ndarray) -> int:
    """The most paths of length two that start at one of `rows`."""
    (indptr, columns), most = links, 0
    for row in rows:
        paths = 0
        for middle in columns[indptr[row] : indptr[row + 1]]:
            paths += indptr[middle + 1] - indptr[middle]
        most = max(most, paths)
    return most


@kernel
def two_step(
    links: CSR, weights: np.ndarray, term: int, scaling: int, shortlist: Shortlist, tile: np.ndarray
) -> None:
    """Score the shortlist's rows by their common neighbours: into `tile` or, if that is empty, the heaps."""
    size = len(weights)
    paths = 0 if term == WEIGHT else _most_paths(links, shortlist.rows)
    floats, integers = np.zeros(size), np.zeros(size + 1 + paths, np.int32)
    masks = np.zeros(1 if term == WEIGHT else _WORDS * size, np.int64)
    singles = np.empty(STRANDS + size, np.float32)
    sums, scores, touched = at(floats, 0), at(singles, STRANDS), at(integers, 0)
    work = sums, touched, at(masks, 0), at(integers, size + 1)
    rows, weight = (at(links[0], 0), at(links[1], 0)), at(weights, 0)
    for place, row in enumerate(shortlist.rows):
        count, degree = 0, np.float64(rows[0][row + 1] - rows[0][row])
        if term == WEIGHT:
            for link in range(rows[0][row], rows[0][row + 1]):
                if weight[rows[1][link]] > 0:
                    count = _spread(rows, rows[1][link], weight[rows[1][link]], sums, touched, count)
        else:
            count = _sum_communities(rows, row, weight, term, work)
        opened = open_row(shortlist, place)
        skipped, first, stop = opened[4]
        for position in range(first, stop):
            sums[skipped[position]] = 0
        if scaling == PLAIN and not opened[3]:
            for position in range(count):
                other = touched[position]
                scores[position], sums[other] = sums[other], 0
        else:
            for position in range(count):
                other = touched[position]
                total = _scaled(sums[other], scaling, degree, np.float64(rows[0][other + 1] - rows[0][other]))
                scores[position], sums[other] = total if other >= opened[3] else 0, 0
        if len(tile):
            for position in range(count):
                tile[place, touched[position]] = scores[position]
        else:
            offer_row(opened, scores, touched, count, at(singles, 0))
    floats[0] = integers[0] = masks[0] = singles[0] = 0  # the pointers above do not keep these alive


@helper
def _common(first: Pointer, first_count: int, second: Pointer, second_count: int, out: Pointer) -> int:
    """Intersect two sorted lists, at a cost that follows the shorter one."""
    if first_count > second_count:
        first, first_count, second, second_count = second, second_count, first, first_count
    count = place = 0
    for position in range(first_count):
        place = lower_bound(second, place, second_count, first[position])
        out[count] = first[position]
        count += place < second_count and second[place] == first[position]
    return count


@kernel
def two_step_pairs(
    links: CSR, weights: np.ndarray, term: int, scaling: int, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Single scores of `two_step`, with their terms added in the same order."""
    indptr, neighbours = at(links[0], 0), at(links[1], 0)
    scores, common = np.zeros(len(rows), np.float32), np.empty(2 * len(weights) + 2, np.int32)
    for pair in range(len(rows)):
        first, second = indptr[rows[pair]], indptr[columns[pair]]
        degrees = indptr[rows[pair] + 1] - first, indptr[columns[pair] + 1] - second
        count = _common(at(neighbours, first), degrees[0], at(neighbours, second), degrees[1], at(common, 0))
        total = 0.0
        for middle in common[:count]:
            if term == WEIGHT:
                total += weights[middle]
            else:
                degree = indptr[middle + 1] - indptr[middle]
                inner = _common(
                    at(common, 0), count, at(neighbours, indptr[middle]), degree, at(common, count)
                )
                total += _community_part(term, np.float64(inner), degree, weights[middle])
        if total:
            scores[pair] = _scaled(total, scaling, np.float64(degrees[0]), np.float64(degrees[1]))
    return scores


@kernel
def three_step(
    by_source: CSR,
    by_target: CSR,
    weights: tuple[np.ndarray, np.ndarray],
    term: int,
    scaling: int,
    wanted: np.ndarray,
) -> np.ndarray:
    """Bipartite scores from the inner nodes of the paths row, near target, far source, column."""
    height, width = len(weights[0]), len(weights[1])
    tile = np.zeros((len(wanted), width), np.float32)
    floats, integers = np.zeros(height + 3 * width), np.empty(height + width + 2, np.int32)
    shared, sums = at(floats, 0), at(floats, height)
    overlap, far_part = at(floats, height + width), at(floats, height + 2 * width)
    far_sources, reached = at(integers, 0), at(integers, height + 1)
    sources, targets = (at(by_source[0], 0), at(by_source[1], 0)), (at(by_target[0], 0), at(by_target[1], 0))
    for place, row in enumerate(wanted):
        far_count, first, stop = 0, sources[0][row], sources[0][row + 1]
        for link in range(first, stop):
            far_count = _spread(targets, sources[1][link], 1.0, shared, far_sources, far_count)
        for link in range(first, stop):
            near, count = sources[1][link], 0
            for onward in range(targets[0][near], targets[0][near + 1]):
                far = targets[1][onward]
                if far == row:
                    continue
                count = _spread(sources, far, 1.0, overlap, reached, count)
                if term == HEBB:
                    outer = max(0.0, sources[0][far + 1] - sources[0][far] - 1 - shared[far])
                    amount = np.sqrt(_hebb(shared[far], outer))
                    for last in range(sources[0][far], sources[0][far + 1]):
                        far_part[sources[1][last]] += amount
            for position in range(count):
                column = reached[position]
                if term == HEBB:
                    outer = targets[0][near + 1] - targets[0][near] - 1 - overlap[column]
                    sums[column] += far_part[column] * np.sqrt(_hebb(overlap[column], outer))
                else:
                    sums[column] += weights[1][near] * (overlap[column] if term == COMMUNITY else 1.0)
                overlap[column] = far_part[column] = 0
        for position in range(far_count):
            far = far_sources[position]
            amount, shared[far] = weights[0][far] * (shared[far] if term == COMMUNITY else 1.0), 0
            if term != HEBB and far != row:
                for last in range(sources[0][far], sources[0][far + 1]):
                    sums[sources[1][last]] += amount
        for column in range(width):
            total = sums[column]
            if total:
                # Daminelli's Jaccard divides by both neighbourhoods, which cannot overlap.
                both = stop - first + targets[0][column + 1] - targets[0][column]
                tile[place, column], sums[column] = total / both if scaling == JACCARD else total, 0
    floats[0], integers[0] = 0, 0  # the pointers above do not keep these alive
    return tile
