"""Finds the neighbour lists of all columns, a run of them in each task."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.links import weighted_bounds
from dlinkpred.graph.network import Network
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.evidence import Evidence
from dlinkpred.scoring.auto.fitted import Fitted, Neighbourhoods
from dlinkpred.scoring.auto.neighbours import NeighbourLists
from dlinkpred.scoring.auto.spectrum import Spectrum

_LINKS_A_TASK, _MOST_TASKS = 25_000, 128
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


type Kept = dict[str, NeighbourLists]


def _find_neighbours(evidence: Evidence, is_flipped: bool, number: int, count: int) -> Kept:
    """Flipped, only the lists that the targets do not have already."""
    similarities = {similarity.name: similarity for similarity in evidence.plan.column_similarities}
    if is_flipped:
        wanted = evidence.plan.flipped().column_similarities
        similarities = {
            similarity.name: similarity for similarity in wanted if similarity.name not in similarities
        }
    found = {}
    for name, similarity in similarities.items():
        bounds = weighted_bounds(evidence.budget.neighbours + similarity.asking.by_row.degrees(), count)
        if number < len(bounds) - 1:
            found[name] = similarity.lists(np.arange(bounds[number], bounds[number + 1]), evidence.budget)
    return found


def _join_lists(parts: Sequence[Kept]) -> Kept:
    return {name: NeighbourLists.stack([part[name] for part in parts if name in part]) for name in parts[0]}


def _search(evidence: Lazy[Evidence], is_flipped: bool, network: Network) -> list[Lazy[Kept]]:
    count = task_count(network)
    return [task(_find_neighbours, evidence, is_flipped, number, count) for number in range(count)]


def _gather_lists(evidence: Evidence, parts: Sequence[Kept], spectrum: Spectrum) -> Neighbourhoods:
    return Neighbourhoods(evidence, _join_lists(parts), spectrum)


def neighbourhoods_of(network: Network, budget: Budget) -> Lazy[Neighbourhoods]:
    evidence = Evidence.of(network, budget)
    return task(_gather_lists, evidence, _search(evidence, False, network), task(Evidence.spectrum, evidence))


def flip[T: Fitted](fitted: T, parts: Sequence[Kept] = ()) -> T:
    """With the targets as rows, which takes the sources' lists. Without `parts`, it searches for those."""
    around = fitted.neighbourhoods
    lists = around.lists | _join_lists(parts or [_find_neighbours(around.evidence, True, 0, 1)])
    flipped = dataclasses.replace(around, lists=lists, is_flipped=not around.is_flipped)
    return dataclasses.replace(fitted, neighbourhoods=flipped)


def source_lists(evidence: Lazy[Evidence], network: Network) -> list[Lazy[Kept]]:
    """The `parts` for `flip`."""
    return _search(evidence, True, network)
