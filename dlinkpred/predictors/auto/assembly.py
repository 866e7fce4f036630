"""Scores every row's candidates, and keeps the best as the model's stored scores."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import persist
from dlinkpred.engine.lazy import Lazy, task, tree_reduce
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links, weighted_bounds
from dlinkpred.graph.network import Network
from dlinkpred.predictors.auto.learning import Learned
from dlinkpred.scoring.auto.fitted import Neighbourhoods, log_odds
from dlinkpred.scoring.auto.layers import best_of_each_row, values_of, with_values
from dlinkpred.scoring.auto.ranker import QuadraticRanker
from dlinkpred.scoring.auto.scorer import SharedModel, StoredScores
from dlinkpred.scoring.auto.searching import task_count
from dlinkpred.scoring.ranker import probability
from dlinkpred.scoring.scores import Scores

_STORED, _STORED_PER_LINK = 24, 0.5
"""More than the 20 of the default ranking, which so reads nothing else."""
BALANCE = 0.25
_FEW_LINKS = 0.5
"""Totals below this say little, and move a node little."""
_BLOCKS_A_SUM = 8


def best_candidates(around: Neighbourhoods, ranker: QuadraticRanker, rows: np.ndarray) -> Block:
    """A row for each of `rows`, with log-odds as weights."""
    plan, lookup, otherwise = around.plan, around.lookup(), around.evidence.linked_otherwise
    blocks: list[Block] = []
    for some in plan.batches(rows):
        candidates = plan.candidates(some, lookup)
        scored = with_values(candidates, log_odds(plan, ranker, some, candidates, lookup))
        counts = np.maximum(
            _STORED + _STORED_PER_LINK * plan.rows.degrees[some], plan.budget.fewest_candidates
        )
        if otherwise:  # most rankings skip these pairs
            counts += otherwise.take(some).degrees()
        best = best_of_each_row(scored, counts.astype(np.int64))
        blocks.append(dataclasses.replace(best, first=blocks[-1].stop if blocks else 0))
    return Block.stack(blocks, 0, len(rows))


def _score_candidates(around: Neighbourhoods, learned: Learned, first: int, stop: int) -> Block:
    return dataclasses.replace(best_candidates(around, learned.ranker, np.arange(first, stop)), first=first)


def _sum_chances(blocks: Sequence[Block], height: int) -> list[np.ndarray]:
    """The number of missing links to expect of each source and of each target."""
    sources, targets = np.zeros(height), np.zeros(blocks[0].width)
    for block in blocks:
        chances = probability(values_of(block))
        sources[block.first : block.stop] = np.bincount(block.rows() - block.first, chances, block.height)
        targets += np.bincount(block.indices, chances, block.width)
    return [sources, targets]


def _add_sums(parts: Sequence[list[np.ndarray]]) -> list[np.ndarray]:
    return [np.sum(side, axis=0) for side in zip(*parts)]


def _balancing_shifts(around: Neighbourhoods, totals: list[np.ndarray]) -> list[np.ndarray]:
    """Nodes of equal degree miss about equally many links, which a ranker of single pairs cannot know.

    So each node's log-odds move part of the way toward the total that is usual for its degree.
    """
    plan, shifts = around.plan, []
    for nodes, total in zip((plan.rows, plan.columns), [totals[0]] * 2 if plan.symmetric else totals):
        linked, shift = nodes.degrees > 0, np.zeros(len(total), np.float32)
        curve, sizes = (
            np.vander(np.log(nodes.degrees[linked], dtype=float), 3),
            np.log(total[linked] + _FEW_LINKS),
        )
        shift[linked] = BALANCE * (curve @ np.linalg.lstsq(curve, sizes)[0] - sizes)
        shifts.append(shift)
    return shifts


def to_chances(block: Block, source_shifts: np.ndarray, target_shifts: np.ndarray) -> Block:
    moves = source_shifts[block.rows()] + target_shifts[block.indices]
    return with_values(block, probability(values_of(block) + moves))


def ceilings_of(block: Block) -> np.ndarray:
    """Just under each row's lowest score."""
    ceilings, filled = np.ones(block.height, np.float32), block.degrees() > 0
    ceilings[filled] = np.minimum.reduceat(values_of(block), block.indptr[:-1][filled])
    return ceilings * np.float32(0.999)


def _both_ends(block: Block, mirrored: Block) -> Block:
    """The two ends of a pair may round its score differently. The lower node decides."""
    from_lower = mirrored.where(mirrored.indices < mirrored.rows())
    return from_lower.union(block).union(mirrored)


def _share_model(
    around: Neighbourhoods, learned: Learned, shifts: list[np.ndarray], ceilings: list[np.ndarray]
) -> SharedModel:
    return SharedModel(
        around, learned.ranker, learned.base_rate, shifts[0], shifts[1], np.concatenate(ceilings)
    )


def assemble(network: Network, around: Lazy[Neighbourhoods], learned: Lazy[Learned], stage: Stage) -> Scores:
    height, width = network.shape
    bounds = weighted_bounds(network.source_degrees + _STORED, task_count(network))
    blocks = [
        stage.keep(number, task(_score_candidates, around, learned, *span))
        for number, span in enumerate(itertools.pairwise(bounds))
    ]
    persist([around, *blocks], "scoring candidates")
    sums = [
        task(_sum_chances, list(some), height)
        for some in itertools.batched(blocks, _BLOCKS_A_SUM, strict=False)
    ]
    shifts = task(_balancing_shifts, around, tree_reduce(_add_sums, sums))
    stored = Links(bounds, width, blocks).map(to_chances, shifts.item(0), shifts.item(1))
    shared = task(
        _share_model, around, learned, shifts, [task(ceilings_of, block) for block in stored.blocks]
    )
    parts = stored.blocks
    if network.symmetric:
        parts = [task(_both_ends, *pair) for pair in zip(parts, stored.transposed(bounds).blocks)]
    return Scores(bounds, [task(StoredScores, block) for block in parts], shared)
