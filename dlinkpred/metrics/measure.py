"""Measures a model tile by tile, without a list of pairs."""

from dataclasses import dataclass, field

import numpy as np
lazy from scipy.special import stdtrit

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import Lazy, task, tree_reduce
from dlinkpred.errors import InputError, RunError, option
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.kernels.tally import tally_tile
from dlinkpred.metrics import counts
from dlinkpred.metrics.counts import Levels, Tally
from dlinkpred.scoring.scorer import Scorer, tile_spans
from dlinkpred.scoring.scores import Scores

METRICS = ("auc", "aupr", "precision", "relative_precision", "recall_at_k", "ndcg_at_k")
MAX_PAIRS = 2_000_000_000
"""Up to this many sources × targets every pair is scored; beyond it, a sample of the sources."""
_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Quality(Bundle, tag="quality"):
    metrics: dict[str, float]
    curves: dict[str, list[float]]
    """`recall`, with `false_positive_rate` and `precision` at each point."""
    sampled_sources: int = 0
    """Zero when the metrics are exact."""
    intervals: dict[str, float] = field(default_factory=dict)
    """Half the width of a sampled metric's 95% interval."""


def _score_listed(scorer: Scorer, rows: np.ndarray, listed: Block, symmetric: bool) -> np.ndarray:
    some = listed.take(rows)
    sources = np.repeat(rows, some.degrees())
    kept = sources < some.indices if symmetric else slice(None)
    return scorer.pairs(sources[kept], some.indices[kept])


def _tally_rows(
    scorer: Scorer, rows: np.ndarray, known: Block, test: Block, levels: Levels, symmetric: bool, k: int
) -> Tally:
    gains = np.cumsum(np.r_[0, 1 / np.log2(np.arange(2, min(k, scorer.width) + 2))])
    total = Tally.of(np.empty(0, np.float32), levels)
    for span in tile_spans(len(rows), scorer.width) if len(levels.scores) else ():
        some, tile = rows[span].astype(np.int64), np.ascontiguousarray(scorer.tile(rows[span]))
        if np.isnan(tile.min()):  # it would lose no comparison, and so pass for a perfect score
            raise RunError("the method gave a pair the score NaN, which cannot be ranked")
        lists = known.take(some).arrays, test.take(some).arrays
        moved, *sums = tally_tile(tile, some, *lists, symmetric, gains, levels.scores[0])
        total = Tally.add([total, Tally(*Tally.of(tile.reshape(-1)[:moved], levels)[:2], *sums)])
    return total


def _tally_absent(scores: np.ndarray, levels: Levels) -> Tally:
    return Tally.of(scores.copy(), levels)


def _summarize(levels: Levels, tally: Tally, for_areas: Tally) -> Quality | None:
    if not len(levels.scores):
        return None
    return Quality(
        counts.areas(levels, for_areas) | counts.top_of_list(levels, tally), counts.curves(levels, for_areas)
    )


def _measure_rows(
    network: Network, scores: Scores, test: Links, absent: Links | None, rows: np.ndarray, k: int
) -> Lazy[Quality | None]:
    symmetric, batches = network.symmetric, scores.row_batches(rows, network.shape[1])
    # The kernel leaves out self-pairs only in a symmetric network.
    known = network.links.map(Block.with_diagonal) if network.kind == "directed" else network.links

    def score(listed: Links) -> list[Lazy[np.ndarray]]:
        return [scores.on_rows(_score_listed, some, listed.covering(some), symmetric) for some in batches]

    levels = task(Levels.of, score(test), name="sort-test-scores")
    tallies = [
        scores.on_rows(_tally_rows, some, known.covering(some), test.covering(some), levels, symmetric, k)
        for some in batches
    ]
    tally = tree_reduce(Tally.add, tallies)
    for_areas = tally
    if absent:
        for_areas = tree_reduce(Tally.add, [task(_tally_absent, part, levels) for part in score(absent)])
    return task(_summarize, levels, tally, for_areas)


def measure(
    network: Network,
    scores: Scores,
    test: Links,
    absent: Links | None = None,
    k: int = 20,
    seed: int = 0,
    max_pairs: int = MAX_PAIRS,
) -> Quality:
    """Quality on `test` of scores fitted on `network`. `absent` gives the negatives of AUC and AUPR."""
    if absent and absent.link_columns:
        absent = absent.map(Block.merged)  # rows with times may repeat a pair
    height, width = network.shape
    groups = [np.arange(height, dtype=np.int32)]
    if height * width > max_pairs:
        sample = np.random.default_rng(seed).permutation(groups[0])[: max(_GROUPS, max_pairs // width)]
        groups = [np.sort(group) for group in np.array_split(sample, min(_GROUPS, len(sample)))]
    lazies = [_measure_rows(network, scores, test, absent, rows, k) for rows in groups]
    found = [quality for quality in compute(lazies, "measuring") if quality]
    if len(found) < min(2, len(groups)):
        raise InputError(f"too few of the sampled sources have a test link; raise {option('max_pairs')}")
    if len(groups) == 1:
        return found[0]
    samples = {name: np.array([quality.metrics[name] for quality in found]) for name in METRICS}
    means = {name: float(values.mean()) for name, values in samples.items()}
    intervals = {name: interval(values) for name, values in samples.items()}
    return Quality(means, found[0].curves, sum(map(len, groups)), intervals)


def interval(samples: np.ndarray) -> float:
    """Half the width of the 95% interval of the mean."""
    return float(stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / np.sqrt(len(samples)))
