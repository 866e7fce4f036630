"""Scores sources with links that the model has not seen, by the ranker and the lists that it has."""

import dataclasses
import itertools

import numpy as np

from dlinkpred.engine.lazy import task
from dlinkpred.errors import InputError
from dlinkpred.graph.network import Network
from dlinkpred.predictors.auto.assembly import ceilings_of, score_candidates
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.evidence import Evidence
from dlinkpred.scoring.auto.fitted import Neighbourhoods
from dlinkpred.scoring.auto.model import SharedModel, StoredScores, evidence_of
from dlinkpred.scoring.auto.neighbours import NeighbourLists
from dlinkpred.scoring.auto.spectrum import folded_in
from dlinkpred.scoring.scores import Scores

_ROWS_A_TASK = 2000


def _budget_of(shared: SharedModel) -> Budget:
    return evidence_of(shared).budget


def _renew_lists(shared: SharedModel, evidence: Evidence, rows: np.ndarray) -> SharedModel:
    """Where the targets are sources too, those with new links get new lists."""
    width, lists = evidence.graph.shape[1], dict(shared.neighbourhoods.lists)
    for similarity in evidence.plan.column_similarities if evidence.graph.same_nodes else ():
        old = lists[similarity.name]
        renewed = np.union1d(rows, np.arange(old.nodes.height, width))
        places = np.arange(width)
        places[renewed] = old.nodes.height + np.arange(len(renewed))
        joined = NeighbourLists.stack([old, similarity.lists(renewed, evidence.budget)]).take(places)
        lists[similarity.name] = dataclasses.replace(
            joined, nodes=dataclasses.replace(joined.nodes, width=width)
        )
    spectrum = folded_in(shared.neighbourhoods.spectrum, evidence.graph, rows)
    return dataclasses.replace(shared, neighbourhoods=Neighbourhoods(evidence, lists, spectrum))


def _score_rows(shared: SharedModel, rows: np.ndarray, first: int, stop: int) -> StoredScores:
    return score_candidates(shared.neighbourhoods, shared.ranker, first, stop, rows)


def _with_ceilings(shared: SharedModel, ceilings: np.ndarray) -> SharedModel:
    return dataclasses.replace(shared, ceilings=ceilings)


def extend_scores(scores: Scores, network: Network, rows: np.ndarray) -> Scores:
    if not scores.shared:
        raise InputError("this model of auto is from release 0.1.0 and cannot take new links; fit it again")
    shared = task(_renew_lists, scores.shared, Evidence.of(network, task(_budget_of, scores.shared)), rows)
    runs = np.array_split(rows, 1 + len(rows) // _ROWS_A_TASK)
    bounds = [0, *(int(run[0]) for run in runs[1:]), network.shape[0]]
    parts = [task(_score_rows, shared, run, *span) for run, span in zip(runs, itertools.pairwise(bounds))]
    ceilings = ceilings_of(task(getattr, shared, "neighbourhoods"), parts)
    return Scores(bounds, parts, task(_with_ceilings, shared, ceilings))
