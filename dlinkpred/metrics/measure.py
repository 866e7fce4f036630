"""Measures a model tile by tile, without a list of pairs."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.errors import InputError, RunError, option
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.kernels.tally import counts_in_row, tally_tile
from dlinkpred.metrics import counts
from dlinkpred.metrics.counts import Levels, Tally
from dlinkpred.metrics.lists import LIST_METRICS, Lists, degree_classes
from dlinkpred.scoring.scorer import Scorer, tile_spans
from dlinkpred.scoring.scores import Scores

METRICS = ("auc", "aupr", "precision", "relative_precision", *LIST_METRICS, "active_precision")
MAX_PAIRS = 2_000_000_000
"""Up to this many sources × targets every pair is scored; beyond it, a sample of the sources."""
_SAMPLES = 10


@dataclass(frozen=True, eq=False)
class Quality(Bundle, tag="quality"):
    metrics: dict[str, float]
    curves: dict[str, list[float]]
    """`recall`, with `false_positive_rate` and `precision` at each point; and `depth`, the length of a list
    of the best pairs, with `precision_at_depth` and `recall_at_depth`."""
    sampled_sources: int = 0
    """Zero when the metrics are exact."""
    intervals: dict[str, float] = field(default_factory=dict)
    """Half the width of a sampled metric's 95% interval."""
    by_degree: dict[str, list[list[float]]] = field(default_factory=dict)
    """For "source" and "target", and each of `DEGREE_CLASSES`: the test links, and those in a top k."""
    by_group: dict[str, list[float]] = field(default_factory=dict)
    """For the metrics that are means over sources or links, the means of disjoint groups of those."""
    missing_pairs: int = 0
    """Measured pairs without a score, which is −∞. They include the `missing_test_links`."""
    missing_test_links: int = 0


@dataclass(frozen=True, eq=False)
class _Nodes(Bundle):
    """What every task must know of all nodes."""

    symmetric: bool
    is_active: np.ndarray
    """Whether a source is measured and has a test link."""
    source_classes: np.ndarray
    target_classes: np.ndarray


class _Counts(NamedTuple):
    active: Tally
    idle: Tally
    lists: Lists

    @staticmethod
    def add(parts: Sequence[_Counts]) -> _Counts:
        active, idle, lists = zip(*parts)
        return _Counts(Tally.add(active), Tally.add(idle), Lists.add(lists))


def _score_listed(scorer: Scorer, rows: np.ndarray, listed: Block, nodes: _Nodes) -> np.ndarray:
    some = listed.take(rows)
    sources = np.repeat(rows, some.degrees())
    kept = counts_in_row(sources, some.indices, nodes.is_active) if nodes.symmetric else slice(None)
    return scorer.pairs(sources[kept], some.indices[kept])


def _tally_rows(
    scorer: Scorer, rows: np.ndarray, known: Block, test: Block, levels: Levels, nodes: _Nodes, k: int
) -> _Counts:
    gains = np.cumsum(np.r_[0, 1 / np.log2(np.arange(2, min(k, scorer.width) + 2))])
    lowest, found = levels.scores[0] if len(levels.scores) else np.float32(np.inf), [np.zeros((2, 0))]

    def tally(rows: np.ndarray) -> Tally:
        total = Tally.of(np.empty(0, np.float32), levels)
        for span in tile_spans(len(rows), scorer.width):
            some, tile = rows[span].astype(np.int64), np.ascontiguousarray(scorer.tile(rows[span]))
            if np.isnan(tile.min()):  # it would lose no comparison, and so pass for a perfect score
                raise RunError("the method gave a pair the score NaN, which cannot be ranked")
            hidden = test.take(some)
            found.append(np.zeros((2, len(hidden.indices))))
            lists = known.take(some).arrays, hidden.arrays
            moved, *sums = tally_tile(
                tile, some, *lists, nodes.symmetric, nodes.is_active, gains, lowest, found[-1]
            )
            total = Tally.add([total, Tally(*Tally.of(tile.reshape(-1)[:moved], levels)[:2], *sums)])
        return total

    is_active = nodes.is_active[rows]
    active, idle, hidden = tally(rows[is_active]), tally(rows[~is_active]), test.take(rows)
    classes = nodes.source_classes, nodes.target_classes
    return _Counts(active, idle, Lists.of(rows[hidden.rows()], hidden.indices, np.hstack(found), classes))


def _tally_absent(scores: np.ndarray, levels: Levels) -> Tally:
    return Tally.of(scores.copy(), levels)


def _summarize(levels: Levels, found: _Counts, absent: Tally | None) -> tuple[Quality, Lists] | None:
    if not len(levels.scores):
        return None
    tally, links = Tally.add([found.active, found.idle]), int(levels.links.sum())
    precision = counts.precision(levels, tally)
    metrics = {
        **counts.areas(levels, absent or tally),
        "precision": precision,
        "relative_precision": precision * (links + tally.non_links) / links,
        **found.lists.means(),
        "active_precision": counts.precision(levels, found.active),
    }
    curves = counts.curves(levels, absent or tally) | counts.depth_curves(levels, tally)
    unscored = int(levels.links[np.isneginf(levels.scores)].sum())
    quality = Quality(metrics, curves, missing_pairs=tally.unscored + unscored, missing_test_links=unscored)
    return quality, found.lists


def _measure_rows(
    scores: Scores,
    known: Links,
    test: Links,
    absent: Links | None,
    nodes: Lazy[_Nodes],
    rows: np.ndarray,
    k: int,
) -> Lazy[tuple[Quality, Lists] | None]:
    batches = scores.row_batches(rows, known.width)

    def score(listed: Links) -> list[Lazy[np.ndarray]]:
        return [scores.on_rows(_score_listed, some, listed.covering(some), nodes) for some in batches]

    levels = task(Levels.of, score(test), name="sort-test-scores")
    tallies = [
        scores.on_rows(_tally_rows, some, known.covering(some), test.covering(some), levels, nodes, k)
        for some in batches
    ]
    of_absent = absent and tree_reduce(
        Tally.add, [task(_tally_absent, part, levels) for part in score(absent)]
    )
    return task(_summarize, levels, tree_reduce(_Counts.add, tallies), of_absent)


def samples_of(rows: np.ndarray, width: int, seed: int, max_pairs: int) -> list[np.ndarray]:
    """The rows that are measured: all at once, or several disjoint samples if they hold too many pairs."""
    if len(rows) * width <= max_pairs:
        return [rows]
    sample = np.random.default_rng(seed).permutation(rows)[: max(_SAMPLES, max_pairs // width)]
    return [np.sort(some) for some in np.array_split(sample, min(_SAMPLES, len(sample)))]


def _mean_of_samples(samples: Sequence[Quality], sources: int) -> Quality:
    values = {name: np.array([quality.metrics[name] for quality in samples]) for name in METRICS}
    return Quality(
        {name: float(some.mean()) for name, some in values.items()},
        samples[0].curves,
        sources,
        {name: interval(some) for name, some in values.items()},
        missing_pairs=sum(quality.missing_pairs for quality in samples),
        missing_test_links=sum(quality.missing_test_links for quality in samples),
    )


def measure(
    network: Network,
    scores: Scores,
    test: Links,
    absent: Links | None = None,
    k: int = 20,
    seed: int = 0,
    max_pairs: int = MAX_PAIRS,
    *,
    unranked: Links | None = None,
    sources: np.ndarray | None = None,
) -> Quality:
    """Quality on `test` of scores fitted on `network`. `absent` gives the negatives of AUC and AUPR.

    `unranked` pairs are no candidates, and none of them may be a test link. With the sorted `sources`, only
    their pairs are measured.
    """
    if absent and absent.link_columns:
        absent = absent.map(Block.merged)  # rows with times may repeat a pair
    known = network.links.union(unranked) if unranked else network.links
    if network.kind == "directed":  # the kernel leaves out self-pairs only in a symmetric network
        known = known.map(Block.with_diagonal)
    rows = np.arange(network.shape[0], dtype=np.int32) if sources is None else sources.astype(np.int32)
    is_active = np.zeros(network.shape[0], bool)
    is_active[rows] = test.degrees()[rows] > 0
    classes = degree_classes(network.source_degrees), degree_classes(network.target_degrees)
    (nodes,) = persist([literal(_Nodes(network.symmetric, is_active, *classes), "nodes")])
    samples = samples_of(rows, network.shape[1], seed, max_pairs)
    lazies = [_measure_rows(scores, known, test, absent, nodes, some, k) for some in samples]
    found = [result for result in compute(lazies, "measuring") if result]
    if len(found) < min(2, len(samples)):
        raise InputError(f"too few of the sampled sources have a test link; raise {option('max_pairs')}")
    qualities, parts = zip(*found)
    quality = qualities[0] if len(samples) == 1 else _mean_of_samples(qualities, sum(map(len, samples)))
    lists = Lists.add(parts)
    return dataclasses.replace(quality, by_degree=lists.by_degree(), by_group=lists.group_means())


def interval(samples: np.ndarray) -> float:
    """Half the width of the 95% interval of the mean."""
    return float(stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / np.sqrt(len(samples)))
