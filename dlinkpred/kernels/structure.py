"""Components, and the distances, triangles and squares around some nodes of a network."""

import numpy as np

from dlinkpred.kernels.jit import CSR, helper, kernel
from dlinkpred.kernels.machine import at, lowest_bit

_SEARCH_STEPS = 16


@kernel
def component_labels(links: CSR, first_target: int, size: int) -> np.ndarray:
    """By union-find. Components are numbered in the order of their lowest nodes."""
    indptr, indices = links
    parents = np.arange(size, dtype=np.int32)
    for row in range(len(indptr) - 1):
        for link in range(indptr[row], indptr[row + 1]):
            one, other = row, first_target + indices[link]
            while parents[one] != parents[other]:
                if parents[one] < parents[other]:
                    one, other = other, one
                parents[one], one = parents[other], parents[one]
    count = 0
    for node in range(size):  # a parent is never above its child, so it has its label by now
        is_root = parents[node] == node
        parents[node] = count if is_root else parents[parents[node]]
        count += is_root
    return parents


@kernel
def distance_sums(adjacency: CSR, origins: np.ndarray) -> np.ndarray:
    """For each origin, the sum of its distances to all the nodes that it reaches.

    64 searches share a pass, each as one bit of a node's words.
    """
    size, (indptr, indices) = len(adjacency[0]), (at(adjacency[0], 0), at(adjacency[1], 0))
    sums, words, nodes = (
        np.zeros(len(origins), np.int64),
        np.zeros(3 * size, np.int64),
        np.empty(3 * size, np.int32),
    )
    for first in range(0, len(origins), 64):
        seen, arriving, leaving = at(words, 0), at(words, size), at(words, 2 * size)
        frontier, reached, visited = at(nodes, 0), at(nodes, size), at(nodes, 2 * size)
        count = known = min(64, len(origins) - first)
        for bit in range(count):
            node = frontier[bit] = visited[bit] = origins[first + bit]
            seen[node] = leaving[node] = 1 << bit
        distance = 0
        while count:
            found, distance = 0, distance + 1
            for position in range(count):
                node = frontier[position]
                for link in range(indptr[node], indptr[node + 1]):
                    other = reached[found] = indices[link]
                    new = leaving[node] & ~seen[other]
                    found += (new != 0) & (arriving[other] == 0)
                    arriving[other] |= new
            for position in range(found):
                node = visited[known] = reached[position]
                known += seen[node] == 0
                new, arriving[node] = arriving[node], 0
                seen[node], leaving[node] = seen[node] | new, new
                while new:
                    sums[first + lowest_bit(new)] += distance
                    new &= new - 1
            frontier, reached, count = reached, frontier, found
        for node in nodes[2 * size : 2 * size + known]:
            words[node] = 0
    return sums


@helper
def _shared(own: np.ndarray, places: np.ndarray, theirs: np.ndarray, out: np.ndarray, count: int) -> int:
    """Append the places in `own` of the nodes that `theirs` has too. A hub's list is searched, not read."""
    if len(theirs) > _SEARCH_STEPS * len(own):
        for place in range(len(own)):
            if theirs[np.searchsorted(theirs[:-1], own[place])] == own[place]:
                out[count] = place
                count += 1
    else:
        for node in theirs:
            if places[node] >= 0:
                out[count] = places[node]
                count += 1
    return count


@kernel
def local_communities(adjacency: CSR, first: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """Each node's triangles; and the sums of 1, x, y, x², y² and xy over links with a common neighbour, where
    x counts those neighbours and y the links among them. A link belongs to its end of lower degree."""
    indptr, indices = adjacency
    size = len(indptr)
    triangles, moments = np.zeros(stop - first, np.int64), np.zeros(6)
    places, marked = np.full(size, -1, np.int32), np.zeros(size, np.uint8)
    # The links among one node's neighbours, numbered by their places in its list.
    bounds, inner = np.zeros(size, np.int64), np.empty(len(indices), np.int32)
    for node in range(first, stop):
        own = indices[indptr[node] : indptr[node + 1]]
        for place in range(len(own)):
            places[own[place]] = place
        for place in range(len(own)):
            theirs = indices[indptr[own[place]] : indptr[own[place] + 1]]
            bounds[place + 1] = _shared(own, places, theirs, inner, bounds[place])
        triangles[node - first] = bounds[len(own)] // 2
        for place in range(len(own)):
            other, common = own[place], inner[bounds[place] : bounds[place + 1]]
            places[other] = -1
            degree = indptr[other + 1] - indptr[other]
            if not len(common) or degree < len(own) or (degree == len(own) and other < node):
                continue
            among = 0
            for member in common:
                for lower in inner[bounds[member] : bounds[member + 1]]:
                    if lower > member:
                        break
                    among += marked[lower]
                marked[member] = 1
            for member in common:
                marked[member] = 0
            x, y = float(len(common)), float(among)
            for term, value in enumerate((1.0, x, y, x * x, y * y, x * y)):
                moments[term] += value
    return triangles, moments


@kernel
def count_squares(by_row: CSR, by_column: CSR, first: int, stop: int) -> float:
    """The cycles of length four in a bipartite network whose later row is one of these."""
    shared, touched = np.zeros(len(by_row[0]), np.int32), np.empty(len(by_row[0]), np.int32)
    squares = 0.0
    for row in range(first, stop):
        count, found = 0, 0
        for column in by_row[1][by_row[0][row] : by_row[0][row + 1]]:
            for other in by_column[1][by_column[0][column] : by_column[0][column + 1]]:
                if other >= row:
                    break
                if not shared[other]:
                    touched[count] = other
                    count += 1
                found += shared[other]
                shared[other] += 1
        for other in touched[:count]:
            shared[other] = 0
        squares += found
    return squares
