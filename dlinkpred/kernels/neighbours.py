"""Indices built on the nodes that lie between the two of a pair."""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, helper, inlined, kernel
from dlinkpred.kernels.machine import at, lower_bound, popcount
from dlinkpred.kernels.shortlist import open_row
from dlinkpred.kernels.sparse_rows import (
    Output,
    Scratch,
    deliver,
    fetch_links,
    forget_skipped,
    links_of,
    open_output,
    scores_of,
    spread,
)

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


@helper
def _count_inner_links(links: Any, row: int, masks: Pointer, inner: Pointer) -> None:
    """For each path row, middle, other, in order: how many common neighbours of its ends the middle links to.

    The row's neighbours take turns as the bits of `masks`, which say for each node which of them it links to.
    """
    indptr, indices = links
    for first in range(indptr[row], indptr[row + 1], 64 * _WORDS):
        stop, path = min(first + 64 * _WORDS, indptr[row + 1]), 0
        for link in range(first, stop):
            word, bit = at(masks, (link - first) >> 6), 1 << ((link - first) & 63)
            for onward in range(indptr[indices[link]], indptr[indices[link] + 1]):
                word[indices[onward] * _WORDS] |= bit
        for link in range(indptr[row], indptr[row + 1]):
            middle = indices[link]
            own, degree = at(masks, middle * _WORDS), indptr[middle + 1] - indptr[middle]
            a, b, c, d = own[0], own[1], own[2], own[3]
            for onward in range(degree if a | b | c | d else 0):
                other = at(masks, indices[indptr[middle] + onward] * _WORDS)
                half = popcount(a & other[0]) + popcount(b & other[1])
                inner[path + onward] += half + popcount(c & other[2]) + popcount(d & other[3])
            path += degree
        for link in range(first, stop):
            word = at(masks, (link - first) >> 6)
            for onward in range(indptr[indices[link]], indptr[indices[link] + 1]):
                word[indices[onward] * _WORDS] = 0


@helper
def _sum_communities(links: Any, row: int, weights: Pointer, term: int, work: Any) -> int:
    """Like `spread` from each neighbour, but an inner node's part depends on its triangles."""
    sums, touched, masks, inner = work
    indptr, indices = links
    _count_inner_links(links, row, masks, inner)
    count = path = 0
    for link in range(indptr[row], indptr[row + 1]):
        middle = indices[link]
        degree, weight = indptr[middle + 1] - indptr[middle], weights[middle]
        for onward in range(indptr[middle], indptr[middle + 1]):
            other = indices[onward]
            amount = _community_part(term, np.float64(inner[path]), degree, weight) if other != row else 0.0
            touched[count], inner[path] = other, 0
            count += (sums[other] == 0) & (amount > 0)
            sums[other] += amount
            path += 1
    return count


@helper
def _most_paths(links: CSR, rows: np.ndarray) -> int:
    """The most paths of length two that start at one of `rows`."""
    (indptr, indices), most = links, 0
    for row in rows:
        paths = 0
        for middle in indices[indptr[row] : indptr[row + 1]]:
            paths += indptr[middle + 1] - indptr[middle]
        most = max(most, paths)
    return most


@kernel
def two_step(
    links: CSR, weights: np.ndarray, term: int, scaling: int, output: Output, scratch: Scratch
) -> None:
    """Score the output's rows by their common neighbours."""
    shortlist, opened_output = output.shortlist, open_output(output, scratch)
    inner_links = np.zeros(1 if term == WEIGHT else 1 + _most_paths(links, shortlist.rows), np.int32)
    sums, touched, scores = at(scratch.doubles, 0), at(scratch.lists, 0), scores_of(scratch)
    work = sums, touched, at(scratch.words, 0), at(inner_links, 0)
    indptr, indices, weight = at(links[0], 0), at(links[1], 0), at(weights, 0)
    for place, row in enumerate(shortlist.rows):
        count, degree = 0, np.float64(indptr[row + 1] - indptr[row])
        if term == WEIGHT:
            for link in range(indptr[row], indptr[row + 1]):
                middle = indices[link]
                if weight[middle] > 0:
                    count = spread((indptr, indices), middle, weight[middle], sums, touched, count)
        else:
            count = _sum_communities((indptr, indices), row, weight, term, work)
        opened_row = open_row(shortlist, place)
        forget_skipped(opened_row, sums)
        if scaling == PLAIN:
            for position in range(count):
                other = touched[position]
                scores[position], sums[other] = sums[other], 0
        else:
            for position in range(count):
                other = touched[position]
                other_degree = np.float64(indptr[other + 1] - indptr[other])
                scores[position], sums[other] = _scaled(sums[other], scaling, degree, other_degree), 0
        deliver(opened_output, opened_row, place, touched, count)
    inner_links[0] = 0  # the pointer above does not keep it alive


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
    indptr, indices = at(links[0], 0), at(links[1], 0)
    scores, common = np.zeros(len(rows), np.float32), np.empty(2 * len(weights) + 2, np.int32)
    for pair in range(len(rows)):
        first, second = indptr[rows[pair]], indptr[columns[pair]]
        degrees = indptr[rows[pair] + 1] - first, indptr[columns[pair] + 1] - second
        count = _common(at(indices, first), degrees[0], at(indices, second), degrees[1], at(common, 0))
        total = 0.0
        for middle in common[:count]:
            if term == WEIGHT:
                total += weights[middle]
            else:
                degree = indptr[middle + 1] - indptr[middle]
                inner = _common(at(common, 0), count, at(indices, indptr[middle]), degree, at(common, count))
                total += _community_part(term, np.float64(inner), degree, weights[middle])
        if total:
            scores[pair] = _scaled(total, scaling, np.float64(degrees[0]), np.float64(degrees[1]))
    return scores


@inlined
def _add_near_target(links: Any, row: int, near: int, weight: float, term: int, work: Any) -> None:
    """Add one of the row's targets, as an inner node, to each column that its other sources link to."""
    by_source, (target_indptr, target_indices) = links
    source_indptr, source_indices = by_source
    shared, sums, overlap, far_part, reached = work
    count = 0
    for link in range(target_indptr[near], target_indptr[near + 1]):
        far = target_indices[link]
        if far == row:
            continue
        count = spread(by_source, far, 1.0, overlap, reached, count)
        if term == HEBB:
            outer = max(0.0, source_indptr[far + 1] - source_indptr[far] - 1 - shared[far])
            amount = np.sqrt(_hebb(shared[far], outer))
            for last in range(source_indptr[far], source_indptr[far + 1]):
                far_part[source_indices[last]] += amount
    for position in range(count):
        column = reached[position]
        if term == HEBB:
            outer = target_indptr[near + 1] - target_indptr[near] - 1 - overlap[column]
            sums[column] += far_part[column] * np.sqrt(_hebb(overlap[column], outer))
            far_part[column] = 0
        else:
            sums[column] += weight * (overlap[column] if term == COMMUNITY else 1.0)
        overlap[column] = 0


@inlined
def _collect(column: int, count: int, degree: int, scaling: int, work: Any) -> int:
    """Move a column's sum, if it has one, to the row's scores. Returns their new count."""
    target_indptr, sums, columns, scores = work
    total, sums[column] = sums[column], 0
    columns[count], scores[count] = column, total
    if scaling == JACCARD:
        # Daminelli's Jaccard divides by both neighbourhoods, which cannot overlap.
        scores[count] = total / (degree + target_indptr[column + 1] - target_indptr[column])
    return count + (total != 0)


@kernel
def three_step(
    links: tuple[CSR, CSR],
    weights: tuple[np.ndarray, np.ndarray],
    term: int,
    scaling: int,
    output: Output,
    scratch: Scratch,
) -> None:
    """Bipartite scores from the inner nodes of the paths row, near target, far source, column.

    `links` and `weights` are by source, then by target.
    """
    source_weights, target_weights = weights
    height, width = len(source_weights), len(target_weights)
    shared, sums = at(scratch.doubles, 0), at(scratch.doubles, height)
    overlap, far_part = at(sums, width), at(sums, 2 * width)
    far_sources, reached = at(scratch.lists, 0), at(scratch.lists, height + 1)
    by_source, by_target = (at(links[0][0], 0), at(links[0][1], 0)), (at(links[1][0], 0), at(links[1][1], 0))
    indptr, indices = by_source
    adding = shared, sums, overlap, far_part, reached
    collecting = by_target[0], sums, reached, scores_of(scratch)
    shortlist, opened_output = output.shortlist, open_output(output, scratch)
    for place, row in enumerate(shortlist.rows):
        far_count = 0
        for link in range(indptr[row], indptr[row + 1]):
            far_count = spread(by_target, indices[link], 1.0, shared, far_sources, far_count)
        fetch_links(by_source, far_sources, far_count)
        for link in range(indptr[row], indptr[row + 1]):
            near = indices[link]
            _add_near_target((by_source, by_target), row, near, target_weights[near], term, adding)
        for position in range(far_count):
            far = far_sources[position]
            amount, shared[far] = source_weights[far] * (shared[far] if term == COMMUNITY else 1.0), 0
            if term != HEBB and far != row:
                for link in range(indptr[far], indptr[far + 1]):
                    sums[indices[link]] += amount
        opened_row = open_row(shortlist, place)
        forget_skipped(opened_row, sums)
        count, degree = 0, indptr[row + 1] - indptr[row]
        # The sums lie at the far sources' targets, unless all columns are fewer than those.
        if links_of(by_source, far_sources, far_count) < width:
            for position in range(far_count):
                far = far_sources[position]
                for link in range(indptr[far], indptr[far + 1]):
                    count = _collect(indices[link], count, degree, scaling, collecting)
        else:
            for column in range(width):
                count = _collect(column, count, degree, scaling, collecting)
        deliver(opened_output, opened_row, place, reached, count)
