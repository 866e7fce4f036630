"""The strongest paths of up to three links between given pairs, with bounded work at hubs."""

from typing import Any, NamedTuple

import numpy as np

from dlinkpred.kernels.jit import helper, inlined, kernel
from dlinkpred.kernels.machine import at

LONGEST = 3
OWN_LINK = 0
"""The move along the relation to predict. From a pair's source to its target, it is no reason."""
_FEWEST_STEPS = 16
_HUB_SHARE, _FILLING_SHARE = 32, 8
"""The budget over these is the most for one neighbour, and for filling up a short list."""


class Steps(NamedTuple):
    """Every node's links in all relations, the strongest first."""

    indptr: np.ndarray
    nodes: np.ndarray
    moves: np.ndarray
    """Each link's relation and direction."""
    strengths: np.ndarray
    opposites: np.ndarray
    """For each move, the one that undoes it."""
    preferences: np.ndarray
    """For each move, a factor of at most 1."""
    has_short_paths: bool
    """Whether two links can join a source to a target. In a bare bipartite network they cannot."""


class Paths(NamedTuple):
    """By pair, then by length, then from the strongest down. A weight of 0 is no path."""

    weights: np.ndarray
    routes: np.ndarray
    """What lies between the source and the target: a move, a node, a move, a node and a move, or -1."""
    counts: np.ndarray
    """By pair and length: how many paths were seen."""


class Reach(NamedTuple):
    """For each node, the best way to it from one source: row 0 in one step, and row 1 in two."""

    weights: np.ndarray
    steps: np.ndarray
    """The single step, and the first and the second of two."""
    counts: np.ndarray
    touched: np.ndarray


@helper
def _spread(
    steps: Steps, reach: Reach, source: int, avoided: int, budget: int
) -> tuple[int, float, float, bool]:
    """Fills `reach`. Returns its number of `touched` nodes, the highest weight at each distance, and
    whether any link was left out. Each neighbour may use an equal share of what is left of the budget.
    """
    indptr, nodes, moves, strengths, _, preferences, _ = steps
    weights, ways, counts, touched = reach
    stop = min(indptr[source + 1], indptr[source] + budget // _FEWEST_STEPS)
    size, best_near, best_far, most, is_cut = 0, 0.0, 0.0, budget // _HUB_SHARE, False
    for first in range(indptr[source], stop):
        near = np.uint32(nodes[first])
        if near == avoided:
            continue
        weight = np.float64(strengths[first]) * preferences[moves[first]]
        best_near = max(best_near, weight)
        touched[size] = near
        size += counts[0, near] == 0
        counts[0, near] += 1
        if weight > weights[0, near]:
            weights[0, near], ways[0, near] = weight, first
        taken = min(indptr[near + 1] - indptr[near], budget // (stop - first), most)
        is_cut |= taken < indptr[near + 1] - indptr[near]
        budget -= taken
        for second in range(np.uint64(indptr[near]), np.uint64(indptr[near] + taken)):
            far = np.uint32(nodes[second])
            if far != source:
                onward = weight * strengths[second] * preferences[np.uint16(moves[second])]
                touched[np.uint64(size)] = far
                size += counts[1, far] == 0
                counts[1, far] += 1
                if onward > weights[1, far]:
                    weights[1, far], ways[1, far], ways[2, far] = onward, first, second
                    best_far = max(best_far, onward)
    return size, best_near, best_far, is_cut


@inlined
def _next_of_promise(steps: Steps, reach: Reach, start: int, stop: int, bars: Any, highest: Any) -> int:
    """The first of a target's links that may end a path above the bar of its length, or else `stop`."""
    nodes, strengths = at(steps.nodes, 0), at(steps.strengths, 0)
    near, far = at(reach.weights, 0), at(reach.weights, reach.weights.shape[1])
    for last in range(start, stop):
        node, strength = nodes[last], np.float64(strengths[last])
        if strength * highest[1] <= bars[1] and strength * highest[0] <= bars[0]:
            break
        if strength * far[node] > bars[1] or strength * near[node] > bars[0]:
            return last
    return stop


@inlined
def _enter(paths: Paths, pair: int, level: int, weight: float, route: tuple[int, ...]) -> None:
    """Insert a path that beats the weakest of its length."""
    place = paths.weights.shape[2] - 1
    while place and weight > paths.weights[pair, level, place - 1]:
        paths.weights[pair, level, place] = paths.weights[pair, level, place - 1]
        for part in range(len(route)):
            paths.routes[pair, level, place, part] = paths.routes[pair, level, place - 1, part]
        place -= 1
    paths.weights[pair, level, place] = weight
    for part in range(len(route)):
        paths.routes[pair, level, place, part] = route[part]


@inlined
def _route(steps: Steps, first: int, second_move: int, node: int, third_move: int) -> tuple[Any, ...]:
    return np.int64(steps.moves[first]), np.int64(steps.nodes[first]), second_move, node, third_move


@helper
def _fill_up(
    steps: Steps, reach: Reach, paths: Paths, pair: int, source: int, target: int, budget: int, is_cut: bool
) -> None:
    """Where few paths of three were found, look two steps back from the target.

    That finds other ways to the same last link, and those through a hub whose links were cut short.
    """
    indptr, nodes, moves, strengths, opposites, preferences, _ = steps
    weights, ways, counts, _ = reach
    for last in range(indptr[target], min(indptr[target + 1], indptr[target] + budget)):
        far, move = np.int64(nodes[last]), opposites[moves[last]]
        if far == source or not (is_cut or counts[1, far] > 1):
            continue
        strength = np.float64(strengths[last]) * preferences[move]
        listed = nodes[ways[1, far]] if counts[1, far] else -1
        taken = min(indptr[far + 1] - indptr[far], budget)
        for back in range(indptr[far], indptr[far] + taken):
            near, middle = nodes[back], opposites[moves[back]]
            weight = weights[0, near] * strengths[back] * preferences[middle] * strength
            if weight > paths.weights[pair, 2, -1] and near != listed:
                _enter(paths, pair, 2, weight, _route(steps, ways[0, near], middle, far, move))
        budget -= taken
        if not budget or (is_cut and paths.weights[pair, 2, -1] > 0):
            return


@helper
def _has_neighbour(steps: Steps, source: int, target: int, budget: int) -> bool:
    start = steps.indptr[source]
    for step in range(start, min(steps.indptr[source + 1], start + budget // _FEWEST_STEPS)):
        if steps.nodes[step] == target:
            return True
    return False


@kernel
def strongest_paths(
    steps: Steps, sources: np.ndarray, targets: np.ndarray, budget: int, counts_all: bool, paths: Paths
) -> None:
    """Fills `paths` with the best path through each of the target's links. Sort the pairs by source.

    A source looks at `budget` links, and so does a pair. Unless `counts_all`, a pair passes over the
    links that are too weak to matter, and its counts are too low.
    """
    size, none = len(steps.indptr) - 1, np.int64(-1)
    reach = Reach(
        np.zeros((2, size)),
        np.empty((3, size), np.int64),
        np.zeros((2, size), np.int32),
        np.empty(2 * size + 1, np.int32),
    )
    touched, best_near, best_far, is_cut, spread_from, avoided = 0, 0.0, 0.0, False, -1, -1
    for pair in range(len(sources)):
        source, target = sources[pair], targets[pair]
        is_reused = source == spread_from and avoided < 0
        is_neighbour = (
            reach.counts[0, target] > 0 if is_reused else _has_neighbour(steps, source, target, budget)
        )
        if is_neighbour or not is_reused:
            for node in reach.touched[:touched]:
                reach.weights[0, node] = reach.weights[1, node] = 0
                reach.counts[0, node] = reach.counts[1, node] = 0
            spread_from, avoided = source, target if is_neighbour else -1
            touched, best_near, best_far, is_cut = _spread(steps, reach, source, avoided, budget)
        highest = best_near if steps.has_short_paths else 0.0, best_far
        last, stop = steps.indptr[target] - 1, min(steps.indptr[target + 1], steps.indptr[target] + budget)
        while True:
            last += 1
            if not (counts_all or is_neighbour):
                bars = paths.weights[pair, 1, -1], paths.weights[pair, 2, -1]
                last = _next_of_promise(steps, reach, last, stop, bars, highest)
            if last >= stop:
                break
            node, strength = np.int64(steps.nodes[last]), np.float64(steps.strengths[last])
            move = steps.opposites[steps.moves[last]]
            strength *= steps.preferences[move]
            if node == source and move != OWN_LINK:
                paths.counts[pair, 0] += 1
                if strength > paths.weights[pair, 0, -1]:
                    _enter(paths, pair, 0, strength, (move, none, none, none, none))
            paths.counts[pair, 1] += reach.counts[0, node]
            paths.counts[pair, 2] += reach.counts[1, node]
            weight = strength * reach.weights[0, node]
            if weight > paths.weights[pair, 1, -1]:
                _enter(paths, pair, 1, weight, _route(steps, reach.steps[0, node], move, none, none))
            weight = strength * reach.weights[1, node]
            if weight > paths.weights[pair, 2, -1]:
                middle = np.int64(steps.moves[reach.steps[2, node]])
                _enter(paths, pair, 2, weight, _route(steps, reach.steps[1, node], middle, node, move))
        if paths.weights[pair, 2, -1] == 0:
            _fill_up(steps, reach, paths, pair, source, target, budget // _FILLING_SHARE, is_cut)
