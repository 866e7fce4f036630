"""Puts the scored candidates and the rankers together as one model of the whole network."""

from collections.abc import Sequence

import numpy as np

from dlinkpred.graph.blocks import Block, both_ways, from_keys, to_keys
from dlinkpred.predictors.auto.recipe import PARTS
from dlinkpred.scoring.blend import Blend, Features
from dlinkpred.scoring.ranker import Ranker, probability

_SURE_CANDIDATES = 20
"""This many of a source's best pairs are candidates, so the default ranking reads nothing else."""
_PAIRS_AT_ONCE = 1 << 18
_BALANCE = 0.25
_FEW_LINKS = 0.5
"""Totals below this say little, and move a node little."""


Scored = tuple[np.ndarray, np.ndarray]
"""Keys of candidates, and their log-odds."""


def score_candidates(features: Features, ranker: Ranker, keys: np.ndarray) -> Scored:
    runs = np.split(keys, np.arange(_PAIRS_AT_ONCE, len(keys), _PAIRS_AT_ONCE))
    return keys, np.concatenate([ranker.log_odds(features.of_candidates(*from_keys(run))) for run in runs])


def _balancing_shifts(features: Features, scored: Sequence[Scored]) -> list[np.ndarray]:
    """Nodes of equal degree miss about equally many links, which a ranker of single pairs cannot know.

    So each node's log-odds move part of the way toward the total that is usual for its degree.
    """
    degrees = [features.row_facts[0], features.column_facts[0]]
    totals = [np.zeros(len(side)) for side in degrees]
    for keys, log_odds in scored:
        for total, nodes in zip(totals, from_keys(keys)):
            total += np.bincount(nodes, probability(log_odds), len(total))
    shifts = []
    for side, total in zip(degrees, [totals[0] + totals[1]] * 2 if features.symmetric else totals):
        curve, sizes = np.vander(np.log(side, dtype=float), 3), np.log(total + _FEW_LINKS)
        shifts.append((_BALANCE * (curve @ np.linalg.lstsq(curve, sizes)[0] - sizes)).astype(np.float32))
    return shifts


def _places(degrees: np.ndarray) -> np.ndarray:
    return np.where(degrees > 0, np.cumsum(degrees > 0) - 1, -1).astype(np.int32)


def _ceilings(candidates: Block, scores: np.ndarray, highest: float) -> np.ndarray:
    """Just under each row's `_SURE_CANDIDATES`-th score, and at most `highest`."""
    keys = to_keys(candidates.rows(), scores.view(np.int32))
    keys.sort()
    ceilings = np.full(candidates.height, highest, np.float32)
    full = candidates.degrees() >= _SURE_CANDIDATES
    bars = keys[candidates.indptr[1:][full] - _SURE_CANDIDATES].astype(np.int32).view(np.float32)
    ceilings[full] = np.minimum(highest, bars * np.float32(0.999))
    return ceilings


def assemble_blend(
    features: Features,
    ranker: Ranker,
    background: Ranker,
    scored: Sequence[Scored],
    source_degrees: np.ndarray,
    target_degrees: np.ndarray,
) -> Blend:
    sources, targets = np.flatnonzero(source_degrees), np.flatnonzero(target_degrees)
    keys = np.concatenate(
        [to_keys(sources[part >> 32], targets[part.astype(np.int32)]) for part, _ in scored]
    )
    shifts = _balancing_shifts(features, scored)
    scores = np.concatenate(
        [
            probability(odds + shifts[0][part >> 32] + shifts[1][part.astype(np.int32)])
            for part, odds in scored
        ]
    )
    if features.symmetric:
        keys = both_ways(keys)
        order = np.argsort(keys)
        keys, scores = keys[order], np.tile(scores, 2)[order]
    starts = np.searchsorted(keys, np.arange(len(source_degrees) + 1) << 32)
    candidates, entries = (
        Block(0, len(target_degrees), starts, keys.astype(np.int32)),
        int(source_degrees.sum()),
    )
    del keys
    # The top of the whole list, as long as a fold, also holds only candidates.
    top = min(len(scores), max(entries // PARTS, 2 * _SURE_CANDIDATES))
    highest = 0.999 * float(np.partition(scores, -top)[-top]) if top else 0.5
    ceilings = _ceilings(candidates, scores, highest)
    # Nothing is known of a node without links, so it misses as many as the average node, but at most one.
    missing = [min(1.0, entries / PARTS / len(side)) for side in (sources, targets)]
    return Blend(
        features,
        _places(source_degrees),
        _places(target_degrees),
        ranker,
        background,
        candidates,
        scores,
        ceilings,
        ceilings if features.symmetric else np.full(len(target_degrees), highest, np.float32),
        (missing[0] / entries, missing[1] / entries),
    )
