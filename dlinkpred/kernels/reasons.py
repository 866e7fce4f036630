"""The strongest paths of up to three links between given pairs, with bounded work at hubs."""

from typing import Any, NamedTuple

import numpy as np

from dlinkpred.kernels.jit import helper, kernel

LONGEST = 3
OWN_LINK = 0
"""The move along the relation to predict. From a pair's source to its target, it is no reason."""
_FEWEST_STEPS = 16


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
    """For each node, the best way to it from one source, in one step and in two."""

    weights: np.ndarray
    steps: np.ndarray
    """The single step, and the first and second of two."""
    counts: np.ndarray
    touched: np.ndarray


@helper
def _arrive(reach: Reach, node: int, level: int, weight: float, touched: int) -> tuple[bool, int]:
    """Whether this is the best way so far, and the number of nodes touched."""
    if reach.counts[node, 0] == 0 and reach.counts[node, 1] == 0:
        reach.touched[touched] = node
        touched += 1
    reach.counts[node, level] += 1
    is_best = weight > reach.weights[node, level]
    if is_best:
        reach.weights[node, level] = weight
    return is_best, touched


@helper
def _spread(steps: Steps, reach: Reach, source: int, avoided: int, budget: int) -> tuple[int, float, float]:
    """Fills `reach`. Returns the number of nodes touched, and the highest weight at each distance.

    Each neighbour may use an equal share of what is left of the budget. Hubs come last, and get the rest.
    """
    start = steps.indptr[source]
    stop = min(steps.indptr[source + 1], start + budget // _FEWEST_STEPS)
    touched, best_near, best_far = 0, 0.0, 0.0
    for first in range(start, stop):
        near = steps.nodes[first]
        if near == avoided:
            continue
        weight = np.float64(steps.strengths[first]) * steps.preferences[steps.moves[first]]
        best_near = max(best_near, weight)
        is_best, touched = _arrive(reach, near, 0, weight, touched)
        if is_best:
            reach.steps[near, 0] = first
        taken = min(steps.indptr[near + 1] - steps.indptr[near], budget // (stop - first))
        budget -= taken
        for second in range(steps.indptr[near], steps.indptr[near] + taken):
            far = steps.nodes[second]
            if far != source:
                onward = weight * steps.strengths[second] * steps.preferences[steps.moves[second]]
                best_far = max(best_far, onward)
                is_best, touched = _arrive(reach, far, 1, onward, touched)
                if is_best:
                    reach.steps[far, 1], reach.steps[far, 2] = first, second
    return touched, best_near, best_far


@helper
def _enter(paths: Paths, pair: int, level: int, weight: float, route: tuple[int, ...]) -> None:
    """Insert a path that beats the weakest of its length."""
    place = paths.weights.shape[2] - 1
    while place and weight > paths.weights[pair, level, place - 1]:
        paths.weights[pair, level, place] = paths.weights[pair, level, place - 1]
        for at in range(len(route)):
            paths.routes[pair, level, place, at] = paths.routes[pair, level, place - 1, at]
        place -= 1
    paths.weights[pair, level, place] = weight
    for at in range(len(route)):
        paths.routes[pair, level, place, at] = route[at]


@helper
def _route(steps: Steps, first: int, second_move: int, node: int, third_move: int) -> tuple[Any, ...]:
    return np.int64(steps.moves[first]), np.int64(steps.nodes[first]), second_move, node, third_move


@helper
def _fill_up(steps: Steps, reach: Reach, paths: Paths, pair: int, target: int, budget: int) -> None:
    """Where few of the target's links end a path of three, try the other ways to those links too."""
    for last in range(steps.indptr[target], min(steps.indptr[target + 1], steps.indptr[target] + budget)):
        far, move = np.int64(steps.nodes[last]), steps.opposites[steps.moves[last]]
        if reach.counts[far, 1] < 2:
            continue
        strength = np.float64(steps.strengths[last]) * steps.preferences[move]
        for back in range(steps.indptr[far], min(steps.indptr[far + 1], steps.indptr[far] + budget)):
            near, middle = steps.nodes[back], steps.opposites[steps.moves[back]]
            weight = reach.weights[near, 0] * steps.strengths[back] * steps.preferences[middle] * strength
            if weight > paths.weights[pair, 2, -1] and near != steps.nodes[reach.steps[far, 1]]:
                _enter(paths, pair, 2, weight, _route(steps, reach.steps[near, 0], middle, far, move))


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

    A source looks at `budget` links, and so does a pair. Unless `counts_all`, a pair stops as soon as its
    remaining links are too weak to matter.
    """
    size, none = len(steps.indptr) - 1, np.int64(-1)
    reach = Reach(
        np.zeros((size, 2)),
        np.empty((size, 3), np.int64),
        np.zeros((size, 2), np.int64),
        np.empty(size, np.int64),
    )
    touched, best_near, best_far, spread_from, avoided = 0, 0.0, 0.0, -1, -1
    for pair in range(len(sources)):
        source, target = sources[pair], targets[pair]
        is_reused = source == spread_from and avoided < 0
        is_neighbour = (
            reach.counts[target, 0] > 0 if is_reused else _has_neighbour(steps, source, target, budget)
        )
        if is_neighbour or not is_reused:
            for node in reach.touched[:touched]:
                reach.weights[node, 0] = reach.weights[node, 1] = 0
                reach.counts[node, 0] = reach.counts[node, 1] = 0
            spread_from, avoided = source, target if is_neighbour else -1
            touched, best_near, best_far = _spread(steps, reach, source, avoided, budget)
        may_stop = not (counts_all or is_neighbour)
        for last in range(steps.indptr[target], min(steps.indptr[target + 1], steps.indptr[target] + budget)):
            node, strength = np.int64(steps.nodes[last]), np.float64(steps.strengths[last])
            is_near_done = not steps.has_short_paths or strength * best_near <= paths.weights[pair, 1, -1]
            if may_stop and is_near_done and strength * best_far <= paths.weights[pair, 2, -1]:
                break
            move = steps.opposites[steps.moves[last]]
            strength *= steps.preferences[move]
            if node == source and move != OWN_LINK:
                paths.counts[pair, 0] += 1
                if strength > paths.weights[pair, 0, -1]:
                    _enter(paths, pair, 0, strength, (move, none, none, none, none))
            paths.counts[pair, 1] += reach.counts[node, 0]
            paths.counts[pair, 2] += reach.counts[node, 1]
            if (weight := strength * reach.weights[node, 0]) > paths.weights[pair, 1, -1]:
                _enter(paths, pair, 1, weight, _route(steps, reach.steps[node, 0], move, none, none))
            if (weight := strength * reach.weights[node, 1]) > paths.weights[pair, 2, -1]:
                middle = np.int64(steps.moves[reach.steps[node, 2]])
                _enter(paths, pair, 2, weight, _route(steps, reach.steps[node, 1], middle, node, move))
        if paths.weights[pair, 2, -1] == 0:
            _fill_up(steps, reach, paths, pair, target, budget)
