"""Lift: a pair's score over what unlinked pairs with the same two degrees score on average."""

from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import Lazy, literal
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.scoring.scorer import Scorer, tile_spans
from dlinkpred.scoring.scores import Scores

POPULAR_BELOW = 1.5
"""With less lift, the two degrees account for over two thirds of a score."""
_SAMPLED_PAIRS = 1 << 24
_FEWEST_ROWS, _MOST_ROWS = 2, 48
"""Sampled in each bin of degrees."""
_ROUNDS = 50


def is_popularity(lift: np.ndarray) -> np.ndarray:
    """A pair without a positive score rests on nothing at all."""
    return np.asarray((lift > 0) & (lift < POPULAR_BELOW))


@dataclass(frozen=True, eq=False)
class Baseline(Bundle):
    """What the degrees predict for a pair is the product of its row's and its column's factor."""

    rows: np.ndarray
    columns: np.ndarray

    def transposed(self) -> Baseline:
        return Baseline(self.columns, self.rows)

    def lift(self, scores: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A score of zero or less has none."""
        return np.asarray(np.maximum(scores, np.float32(0)) / (self.rows[rows] * self.columns[columns]))


@dataclass(frozen=True, eq=False)
class Lifted(Scorer):
    """Ranks by lift, among the pairs that score `least` or more."""

    scorer: Scorer
    baseline: Baseline
    least: float

    @property
    def width(self) -> int:
        return self.scorer.width

    def tile(self, rows: np.ndarray) -> np.ndarray:
        scores = self.scorer.tile(rows)
        scores[scores < self.least] = 0
        return self.baseline.lift(scores, rows[:, None], np.arange(self.width))


def _sizes(degrees: np.ndarray) -> np.ndarray:
    return np.maximum(degrees, 0.5)


def _bins(degrees: np.ndarray) -> np.ndarray:
    """Two for each doubling of the degree."""
    return np.unique(np.floor(2 * np.log2(_sizes(degrees))), return_inverse=True)[1]


def _sample(bins: np.ndarray, width: int) -> np.ndarray:
    count = np.clip(_SAMPLED_PAIRS // (width * (bins.max() + 1)), _FEWEST_ROWS, _MOST_ROWS)
    random = np.random.default_rng(0)
    members = (np.flatnonzero(bins == number) for number in range(bins.max() + 1))
    chosen = [random.choice(some, min(count, len(some)), replace=False) for some in members]
    return np.sort(np.concatenate(chosen)).astype(np.int32)


def _add_up_rows(
    scorer: Scorer, rows: np.ndarray, skipped: Block, bins: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """For each row and each bin of columns, the sums of the unlinked pairs' scores and columns' sizes."""
    sums, all_sizes = [], np.bincount(bins, sizes)
    for span in tile_spans(len(rows), scorer.width):
        for row, scores in zip(rows[span], scorer.tile(rows[span])):
            linked = skipped.neighbours(row)
            scores[linked] = 0
            free_sizes = all_sizes - np.bincount(bins[linked], sizes[linked], len(all_sizes))
            sums.append([np.bincount(bins, np.maximum(scores, 0)), free_sizes])
    return np.array(sums)


def _fit_factors(totals: np.ndarray, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Iterative proportional fitting of totals ≈ products × a factor for the row × one for the column."""
    rows, columns = np.ones(len(totals)), np.ones(totals.shape[1])
    for _ in range(_ROUNDS):
        rows = totals.sum(1) / np.maximum(products @ columns, 1e-300)
        columns = totals.sum(0) / np.maximum(rows @ products, 1e-300)
    return rows, columns


def _by_node(factors: np.ndarray, binned: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """From the factors of the bins of the degrees `binned`. Interpolates between those that had any score."""
    bins, sizes = _bins(binned), _sizes(degrees)
    if not (is_known := factors > 0).any():
        return sizes
    centres = np.bincount(bins, np.log(_sizes(binned))) / np.bincount(bins)
    return np.asarray(sizes * np.exp(np.interp(np.log(sizes), centres[is_known], np.log(factors[is_known]))))


def estimate_baseline(network: Network, scores: Scores, skipped: Links, wanted: Network) -> Lazy[Baseline]:
    """From all unlinked pairs of some sources of every degree. It does not depend on what is ranked.

    It is for the nodes of `wanted`, which is the network itself or that with new links.
    """
    degrees = network.source_degrees, network.target_degrees
    (row_bins, column_bins), (row_sizes, column_sizes) = map(_bins, degrees), map(_sizes, degrees)
    rows = _sample(row_bins, skipped.width)
    columns = persist([literal(column_bins), literal(column_sizes)])
    parts = [
        scores.on_rows(_add_up_rows, some, skipped.covering(some), *columns)
        for some in scores.row_batches(rows, skipped.width)
    ]
    sums = np.concatenate(compute(parts, "comparing with popularity"))
    # A sampled row stands for its share of its bin.
    stands_for = (np.bincount(row_bins) / np.bincount(row_bins[rows]))[row_bins[rows], None]
    shares = np.eye(row_bins.max() + 1)[row_bins[rows]] * stands_for
    factors = _fit_factors(shares.T @ sums[:, 0], shares.T @ (sums[:, 1] * row_sizes[rows, None]))
    sides = tuple(
        map(_by_node, factors, degrees, (wanted.source_degrees, wanted.target_degrees), strict=True)
    )
    if network.symmetric:
        sides = (np.sqrt(sides[0] * sides[1]),) * 2
    return persist([literal(Baseline(sides[0].astype(np.float32), sides[1].astype(np.float32)))])[0]
