"""Finds the neighbour lists of all columns, a run of them in each task."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.links import weighted_bounds
from dlinkpred.graph.network import Network
from dlinkpred.scoring.auto.evidence import Evidence
from dlinkpred.scoring.auto.fitted import Neighbourhoods
from dlinkpred.scoring.auto.neighbours import NeighbourLists

_LINKS_A_TASK, _MOST_TASKS = 25_000, 64
_MOST_LINKS_A_TASK = 1 << 20


def task_count(network: Network) -> int:
    """For a step whose work goes by the links: several as soon as they pay, and never a long one."""
    links = network.n_entries + network.n_nodes
    return max(
        1,
        min(links // _LINKS_A_TASK, 8),
        min(links // (8 * _LINKS_A_TASK), _MOST_TASKS),
        links // _MOST_LINKS_A_TASK,
    )


def _find_neighbours(around: Neighbourhoods, number: int, count: int) -> dict[str, NeighbourLists]:
    found = {}
    for similarity in around.plan.column_similarities:
        bounds = weighted_bounds(similarity.costs, count)
        if similarity.name not in around.lists and number < len(bounds) - 1:
            found[similarity.name] = similarity.lists(np.arange(bounds[number], bounds[number + 1]))
    return found


def _join_lists(around: Neighbourhoods, parts: Sequence[dict[str, NeighbourLists]]) -> Neighbourhoods:
    joined = {name: NeighbourLists.stack([part[name] for part in parts if name in part]) for name in parts[0]}
    return dataclasses.replace(around, lists=around.lists | joined)


def add_column_lists(around: Lazy[Neighbourhoods], network: Network) -> Lazy[Neighbourhoods]:
    count = task_count(network)
    return task(
        _join_lists, around, [task(_find_neighbours, around, number, count) for number in range(count)]
    )


def neighbourhoods_of(network: Network) -> Lazy[Neighbourhoods]:
    return add_column_lists(task(Neighbourhoods, Evidence.of(network), {}), network)


def with_column_lists(around: Neighbourhoods) -> Neighbourhoods:
    """The same within one task."""
    return _join_lists(around, [_find_neighbours(around, 0, 1)])
