"""Scores sources with links that the model has not seen, by the ranker and the lists that it has."""

import dataclasses
import itertools

import numpy as np

from dlinkpred.engine.lazy import task
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Block, running_sum
from dlinkpred.graph.network import Network
from dlinkpred.predictors.auto.assembly import best_candidates, ceilings_of, to_chances
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.evidence import Evidence
from dlinkpred.scoring.auto.fitted import Neighbourhoods
from dlinkpred.scoring.auto.neighbours import NeighbourLists
from dlinkpred.scoring.auto.scorer import SharedModel, StoredScores
from dlinkpred.scoring.auto.spectrum import folded_in
from dlinkpred.scoring.scores import Scores

_ROWS_A_TASK = 2000


def _padded(values: np.ndarray, size: int, filler: float) -> np.ndarray:
    return np.pad(values, (0, size - len(values)), constant_values=filler)


def _budget_of(shared: SharedModel) -> Budget:
    return shared.neighbourhoods.evidence.budget


def _renew_lists(shared: SharedModel, evidence: Evidence, rows: np.ndarray) -> SharedModel:
    """Where the targets are sources too, those with new links get new lists."""
    (height, width), lists = evidence.graph.shape, dict(shared.neighbourhoods.lists)
    for similarity in evidence.plan.column_similarities if evidence.graph.same_nodes else ():
        old = lists[similarity.name]
        renewed = np.union1d(rows, np.arange(old.nodes.height, width))
        places = np.arange(width)
        places[renewed] = old.nodes.height + np.arange(len(renewed))
        joined = NeighbourLists.stack([old, similarity.lists(renewed, evidence.budget)]).take(places)
        lists[similarity.name] = dataclasses.replace(
            joined, nodes=dataclasses.replace(joined.nodes, width=width)
        )
    source_shifts, target_shifts = (
        _padded(shared.source_shifts, height, 0),
        _padded(shared.target_shifts, width, 0),
    )
    return dataclasses.replace(
        shared,
        neighbourhoods=Neighbourhoods(
            evidence, lists, folded_in(shared.neighbourhoods.spectrum, evidence.graph, rows)
        ),
        source_shifts=source_shifts,
        target_shifts=target_shifts,
        ceilings=np.ones(height, np.float32),
    )


def _score_rows(shared: SharedModel, rows: np.ndarray, first: int, stop: int) -> StoredScores:
    """All other rows from `first` to `stop` stay empty."""
    best = best_candidates(shared.neighbourhoods, shared.ranker, rows)
    sizes = np.zeros(stop - first, np.int64)
    sizes[rows - first] = best.degrees()
    placed = Block(first, best.width, running_sum(sizes), best.indices, weight=best.weight)
    return StoredScores(to_chances(placed, shared.source_shifts, shared.target_shifts))


def _with_ceilings(shared: SharedModel, parts: list[StoredScores]) -> SharedModel:
    return dataclasses.replace(shared, ceilings=np.concatenate([ceilings_of(part.scores) for part in parts]))


def extend_scores(scores: Scores, network: Network, rows: np.ndarray) -> Scores:
    if not scores.shared:
        raise InputError("this model of auto is from release 0.1.0 and cannot take new links; fit it again")
    shared = task(_renew_lists, scores.shared, Evidence.of(network, task(_budget_of, scores.shared)), rows)
    runs = np.array_split(rows, 1 + len(rows) // _ROWS_A_TASK)
    bounds = [0, *(int(run[0]) for run in runs[1:]), network.shape[0]]
    parts = [task(_score_rows, shared, run, *span) for run, span in zip(runs, itertools.pairwise(bounds))]
    return Scores(bounds, parts, task(_with_ceilings, shared, parts))
