"""Scores every row's candidates, and keeps the best as the model's stored scores."""

import itertools

import numpy as np

from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import Block, running_sum
from dlinkpred.graph.links import Links, weighted_bounds
from dlinkpred.graph.network import Network
from dlinkpred.predictors.auto.calibration import match_total
from dlinkpred.predictors.auto.learning import Learned
from dlinkpred.scoring.auto.fitted import Neighbourhoods, chances_of
from dlinkpred.scoring.auto.layers import best_of_each_row, values_of, with_values
from dlinkpred.scoring.auto.model import SharedModel, StoredScores, stored_block
from dlinkpred.scoring.auto.ranker import QuadraticRanker
from dlinkpred.scoring.auto.searching import task_count
from dlinkpred.scoring.scores import Scores

_STORED, _STORED_PER_LINK = 24, 0.5
"""More than the 20 of the default ranking, which so reads nothing else."""


def _sure_counts(around: Neighbourhoods, rows: np.ndarray) -> np.ndarray:
    """How many of a row's best pairs are sure to be stored ones."""
    counts = _STORED + _STORED_PER_LINK * around.plan.rows.degrees[rows]
    if otherwise := around.evidence.linked_otherwise:  # most rankings skip these pairs
        counts += otherwise.take(rows).degrees()
    return np.asarray(counts, np.int64)


def _row_ceilings(around: Neighbourhoods, part: StoredScores) -> np.ndarray:
    """Just under the last of each row's sure pairs; zero if it has too few."""
    counts = _sure_counts(around, np.arange(part.scores.first, part.scores.stop))
    sure = best_of_each_row(part.scores, counts)
    lowest, is_filled = np.zeros(sure.height, np.float32), sure.degrees() > 0
    lowest[is_filled] = np.minimum.reduceat(values_of(sure), sure.indptr[:-1][is_filled])
    return np.asarray(lowest * (sure.degrees() >= _STORED) * np.float32(0.999))


def _join_ceilings(parts: list[np.ndarray]) -> np.ndarray:
    """A row with too few pairs gets the highest, so that blank nodes stay below the top of the whole list."""
    ceilings = np.concatenate(parts)
    return np.where(ceilings > 0, ceilings, ceilings.max() or np.float32(1))


def ceilings_of(around: Lazy[Neighbourhoods], parts: list[Lazy[StoredScores]]) -> Lazy[np.ndarray]:
    return task(_join_ceilings, [task(_row_ceilings, around, part) for part in parts])


def score_candidates(
    around: Neighbourhoods, ranker: QuadraticRanker, first: int, stop: int, rows: np.ndarray | None = None
) -> StoredScores:
    """The best of each row from `first` to `stop`; or only of some of these rows, and none of the others."""
    plan, lookup = around.plan, around.lookup()
    sizes, blocks = np.zeros(stop - first, np.int64), []
    for some in plan.batches(np.arange(first, stop) if rows is None else rows):
        candidates = plan.candidates(some, lookup)
        scored = with_values(candidates, chances_of(plan, ranker, some, candidates, lookup))
        blocks.append(
            best_of_each_row(scored, np.maximum(_sure_counts(around, some), plan.budget.small_share))
        )
        sizes[some - first] = blocks[-1].degrees()
    indices, scores = (
        np.concatenate(arrays) for arrays in zip(*((block.indices, block.weight) for block in blocks))
    )
    return StoredScores(Block(first, blocks[0].width, running_sum(sizes), indices, weight=scores))


def _final_ranker(around: Neighbourhoods, learned: Learned) -> QuadraticRanker:
    return match_total(around, learned.ranker, learned.totals) if learned.totals else learned.ranker


def _both_ends(part: StoredScores, mirrored: Block) -> StoredScores:
    """The two ends of a pair may round its score differently. The lower node decides."""
    from_lower = mirrored.where(mirrored.indices < mirrored.rows())
    return StoredScores(from_lower.union(part.scores).union(mirrored))


def _share_model(
    around: Neighbourhoods, ranker: QuadraticRanker, learned: Learned, ceilings: np.ndarray
) -> SharedModel:
    return SharedModel(around, ranker, learned.base_rate, ceilings)


def assemble(network: Network, around: Lazy[Neighbourhoods], learned: Lazy[Learned], stage: Stage) -> Scores:
    bounds, ranker = (
        weighted_bounds(network.source_degrees + _STORED, task_count(network)),
        task(_final_ranker, around, learned),
    )
    spans = enumerate(itertools.pairwise(bounds))
    parts = [stage.keep(number, task(score_candidates, around, ranker, *span)) for number, span in spans]
    persist([ranker])
    persist(parts, "scoring candidates")
    shared = task(_share_model, around, ranker, learned, ceilings_of(around, parts))
    if network.symmetric:
        stored = Links(bounds, network.shape[1], [task(stored_block, part) for part in parts])
        parts = [task(_both_ends, *pair) for pair in zip(parts, stored.transposed(bounds).blocks)]
    return Scores(bounds, parts, shared)
