"""The best candidates of each node, or overall, reduced inside each task."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dlinkpred.engine.execution import compute_one, persist, require_memory
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.errors import option
from dlinkpred.graph.blocks import Block, to_keys
from dlinkpred.graph.links import Links, block_bounds
from dlinkpred.graph.network import Network
from dlinkpred.scoring.lift import Baseline, Lifted
from dlinkpred.scoring.scorer import KERNEL_ROWS, TILE_SCORES, Scorer, new_shortlist, read_shortlist
from dlinkpred.scoring.scores import Scores

_PAIRS_A_PART = 1 << 20
_BYTES_A_PAIR = 120
"""The peak of merging two rankings."""
_FEWEST_ROWS, _GROWTH = 8, 8


class Ranked(NamedTuple):
    """Pairs, each with its score and its rank from 1."""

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


def _ordering(scorer: Scorer, least: float, baseline: Baseline | None) -> tuple[Scorer, float]:
    """What to rank by, and its lowest value."""
    return (scorer, least) if baseline is None else (Lifted(scorer, baseline, least), 0.0)


def _rank_rows(
    scorer: Scorer, rows: np.ndarray, skipped: Block, k: int, least: float, baseline: Baseline | None
) -> Ranked:
    scorer, least = _ordering(scorer, least, baseline)
    return rank_rows(scorer, skipped, rows, k, least)


def _merge_best(parts: Sequence[Ranked], count: int) -> Ranked:
    """The best `count` pairs of all parts. Ties go to the lower row, then to the lower column."""
    pairs = Ranked(*map(np.concatenate, zip(NOTHING, *parts)))
    if len(pairs.scores) > count:
        threshold = np.partition(pairs.scores, -count)[-count]
        pairs = pairs.take(np.flatnonzero(pairs.scores >= threshold))
    best = pairs.take(np.lexsort((pairs.columns, pairs.rows, -pairs.scores))[:count])
    return best._replace(ranks=np.arange(1, len(best.scores) + 1))


def _once_each(pairs: Ranked, chosen_rows: np.ndarray | None) -> Ranked:
    """A symmetric pair whose two nodes are both chosen counts once, under the lower one."""
    is_repeat = pairs.columns < pairs.rows
    if chosen_rows is not None:
        is_repeat &= np.isin(pairs.columns, chosen_rows)
    return pairs.take(np.flatnonzero(~is_repeat))


def _rank_stored_pairs(
    scorer: Scorer,
    rows: np.ndarray,
    skipped: Block,
    count: int,
    least: float,
    symmetric: bool,
    chosen_rows: np.ndarray | None,
) -> Ranked:
    stored = scorer.stored_scores(rows).without(skipped.take(rows))
    stored = stored.where(np.asarray(stored.weight) >= least)
    scores = np.asarray(stored.weight)
    found = Ranked(rows[stored.rows()], stored.indices, scores, np.zeros(len(scores), np.int64))
    return _merge_best([_once_each(found, chosen_rows) if symmetric else found], count)


def _lowest_of(best: Ranked, count: int, least: float) -> float:
    return float(best.scores[-1]) if len(best.scores) == count else least


def _rank_pairs(
    scorer: Scorer,
    rows: np.ndarray,
    skipped: Block,
    count: int,
    least: float,
    symmetric: bool,
    chosen_rows: np.ndarray | None,
    baseline: Baseline | None,
) -> Ranked:
    """The best `count` pairs of these rows. `chosen_rows` are those of all tasks, or None for every row.

    Rows with stored scores need no search if their other pairs cannot reach `least`. The rest are taken in
    growing steps, since the first few set a threshold that spares the others most of their work.
    """
    scorer, least = _ordering(scorer, least, baseline)
    is_open = scorer.ceilings(rows) >= least
    best = _rank_stored_pairs(scorer, rows[~is_open], skipped, count, least, symmetric, chosen_rows)
    rows = rows[is_open]
    upper_only = symmetric and chosen_rows is None
    most_rows = TILE_SCORES // min(count, scorer.width)
    first, step = 0, KERNEL_ROWS
    while first < len(rows):
        found = rank_rows(scorer, skipped, rows[first : first + step], count, least, upper_only)
        best = _merge_best([best, _once_each(found, chosen_rows) if symmetric else found], count)
        least = _lowest_of(best, count, least)
        if len(best.scores) == count and best.rows[-1] <= rows[first : first + step][-1]:
            # Later rows lose ties, so they must do better.
            least = float(np.nextafter(best.scores[-1], np.float32(np.inf)))
        first += step
        step = max(_FEWEST_ROWS, min(_GROWTH * step, most_rows))
    return best


def never_ranked(network: Network, keep_linked: bool = False) -> Links:
    """Known links, the other pairs that the network rules out, and each node with itself."""
    unranked = network.unranked(keep_linked)
    skipped = network.links.union(unranked) if unranked else network.links
    return skipped.map(Block.with_diagonal) if network.same_nodes else skipped


def prepare(
    network: Network, scores: Scores, excluded: Links | None, per_target: bool, keep_linked: bool = False
) -> tuple[Scores, Links]:
    """The scores and the pairs to skip, with the side to rank for as their rows."""
    skipped = never_ranked(network, keep_linked)
    if excluded:
        skipped = skipped.union(excluded)
    if per_target and not network.symmetric:
        scores = scores.transposed(network)
        skipped = skipped.transposed(block_bounds(network.target_degrees))
    return scores, skipped.persist()


def _keys_of(ranked: Ranked) -> np.ndarray:
    return to_keys(ranked.rows, ranked.columns)


def _with_scores(ranked: Ranked, scores: np.ndarray) -> Ranked:
    return ranked._replace(scores=scores)


def scored_again(scores: Scores, parts: list[Lazy[Ranked]]) -> list[Lazy[Ranked]]:
    """For a ranking by lift, which holds lifts in place of scores."""
    return [task(_with_scores, part, scores.of_keys(task(_keys_of, part))) for part in parts]


def top_k(
    scores: Scores,
    skipped: Links,
    rows: np.ndarray,
    k: int,
    least: float,
    baseline: Lazy[Baseline] | None = None,
) -> list[Lazy[Ranked]]:
    """The best `k` pairs of each of the sorted `rows`, in parts. With a `baseline`, by their lift."""
    batches = scores.row_batches(rows, skipped.width, min(k, skipped.width))
    return [scores.on_rows(_rank_rows, some, skipped.covering(some), k, least, baseline) for some in batches]


def top_pairs(
    scores: Scores,
    skipped: Links,
    rows: np.ndarray,
    count: int,
    least: float,
    symmetric: bool,
    baseline: Lazy[Baseline] | None = None,
) -> list[Lazy[Ranked]]:
    """The best `count` pairs of all the sorted `rows` together, in parts."""
    if not len(rows):
        return []
    count = min(count, len(rows) * skipped.width)
    advice = f"ask for fewer, or use {option('top_k')}"
    require_memory(_BYTES_A_PAIR * count, f"a ranking of {count:,} pairs", advice)
    chosen_rows = literal(rows) if symmetric and len(rows) < skipped.height else None
    batches = [(some, skipped.covering(some)) for some in scores.row_batches(rows, skipped.width)]
    if scores.shared and not baseline:
        parts = [
            scores.on_rows(_rank_stored_pairs, *batch, count, least, symmetric, chosen_rows)
            for batch in batches
        ]
        least = compute_one(task(_lowest_of, tree_reduce(_merge_best, parts, count, width=2), count, least))
    parts = [
        scores.on_rows(_rank_pairs, *batch, count, least, symmetric, chosen_rows, baseline)
        for batch in batches
    ]
    if count <= _PAIRS_A_PART:  # longer rankings are merged as they come, and never held all at once
        persist(parts, "ranking")
    best = tree_reduce(_merge_best, parts, count, width=2)
    persist([best])
    spans = [slice(first, first + _PAIRS_A_PART) for first in range(0, count, _PAIRS_A_PART)]
    return [task(Ranked.take, best, span, name="cut-ranking") for span in spans]
