"""The best candidates of each node, or overall, reduced inside each task."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dlinkpred.engine.execution import persist, require_memory
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.scoring.scorer import TILE_SCORES, Scorer, new_shortlist, read_shortlist
from dlinkpred.scoring.scores import Scores

_PAIRS_A_PART = 1 << 20


class Ranked(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    scores: np.ndarray
    ranks: np.ndarray

    def take(self, places: np.ndarray | slice) -> Ranked:
        return Ranked(*(values[places] for values in self))


NOTHING = Ranked(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, np.int64))


def float32_at_least(score: float) -> float:
    """The lowest float32 that is printed as `score` or more."""
    with np.errstate(over="ignore"):
        rounded = np.float32(score)
    return float(rounded if float(str(rounded)) >= score else np.nextafter(rounded, np.float32(np.inf)))


def rank_rows(
    scorer: Scorer, skipped: Block, rows: np.ndarray, k: int, least: float, upper_only: bool = False
) -> Ranked:
    """Each row's best `k` columns that score `least` or more, leaving out those in `skipped`."""
    k, least = min(k, scorer.width), max(least, scorer.lowest_score)
    shortlist = new_shortlist(rows, k, least, skipped.take(rows), rows + 1 if upper_only else None)
    scorer.rank(shortlist)
    return Ranked(*read_shortlist(shortlist))


def _merge_best(parts: Sequence[Ranked], count: int) -> Ranked:
    pairs = Ranked(*map(np.concatenate, zip(NOTHING, *parts)))
    if len(pairs.scores) > count:
        pairs = pairs.take(np.flatnonzero(pairs.scores >= np.partition(pairs.scores, -count)[-count]))
    best = pairs.take(np.lexsort((pairs.columns, pairs.rows, -pairs.scores))[:count])
    return best._replace(ranks=np.arange(1, len(best.scores) + 1))


def _rank_pairs(
    scorer: Scorer, skipped: Block, rows: np.ndarray, count: int, least: float, twins: np.ndarray | bool
) -> Ranked:
    """`twins` are the rows whose pairs also stand the other way round: none, those listed, or all."""
    best, first, step = NOTHING, 0, 96
    while first < len(rows):
        found = rank_rows(scorer, skipped, rows[first : first + step], count, least, upper_only=twins is True)
        if isinstance(twins, np.ndarray):
            found = found.take(np.flatnonzero((found.columns > found.rows) | ~np.isin(found.columns, twins)))
        best = _merge_best([best, found], count)
        if len(best.scores) == count:
            # Later rows lose ties, so they must do better.
            least = float(np.nextafter(best.scores[-1], np.float32(np.inf)))
        first, step = first + step, max(8, min(8 * step, TILE_SCORES // min(count, scorer.width)))
    return best


def top_k(scores: Scores, skipped: Links, rows: np.ndarray, k: int, least: float) -> list[Lazy[Ranked]]:
    batches = scores.batches(rows, skipped.width, min(k, skipped.width))
    return [task(rank_rows, scorer, skipped.covering(some), some, k, least) for scorer, some in batches]


def top_pairs(
    scores: Scores, skipped: Links, rows: np.ndarray, count: int, least: float, symmetric: bool
) -> list[Lazy[Ranked]]:
    count = min(count, len(rows) * skipped.width)
    require_memory(120 * count, f"a ranking of {count:,} pairs", "ask for fewer, or use --top-k")
    twins = symmetric and (len(rows) == skipped.height or literal(rows))
    parts = [
        task(_rank_pairs, scorer, skipped.covering(some), some, count, least, twins)
        for scorer, some in scores.batches(rows, skipped.width)
    ]
    if not parts:
        return []
    (best,) = persist(
        [
            tree_reduce(
                _merge_best, persist(parts, "ranking") if count <= _PAIRS_A_PART else parts, count, width=2
            )
        ]
    )
    spans = [slice(first, first + _PAIRS_A_PART) for first in range(0, count, _PAIRS_A_PART)]
    return [task(Ranked.take, best, span, name="cut-ranking") for span in spans]
