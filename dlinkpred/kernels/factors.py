"""Scores of a factor model.

Every score is one chain of fused multiply-adds in the same order, so a pair has the same bits in any tile,
alone, or transposed. BLAS promises no such thing, and cannot rank while the scores are still in cache.
"""

from typing import Any

import numpy as np

from dlinkpred.kernels.jit import Pointer, inlined, kernel
from dlinkpred.kernels.machine import at
from dlinkpred.kernels.shortlist import Shortlist, offer_lanes, open_row
from dlinkpred.kernels.simd import LANES, TWO_REGISTERS, fma, load_two, splat_two, store

GROUP, PANEL = 6, TWO_REGISTERS
"""Rows and columns scored at once: twelve sums, two loads and a broadcast fill AVX2's sixteen registers."""
_BLOCK = 16 * GROUP


@inlined
def _step(sums: Any, values: Pointer, line: Any) -> Any:
    a, b = fma(splat_two(values[0]), line, sums[0]), fma(splat_two(values[1]), line, sums[1])
    return a, b, fma(splat_two(values[2]), line, sums[2])


@inlined
def _score_group(left: Pointer, panel: Pointer, rank: int, out: Pointer, stride: int) -> None:
    """`left` is (1 + rank, GROUP) and `panel` (1 + rank, PANEL); their first lines are the biases."""
    line = load_two(panel, 0)
    biases = line, line, line
    upper, lower = _step(biases, left, splat_two(1.0)), _step(biases, at(left, 3), splat_two(1.0))
    for _ in range(rank):
        left, panel = at(left, GROUP), at(panel, PANEL)
        line = load_two(panel, 0)
        upper, lower = _step(upper, left, line), _step(lower, at(left, 3), line)
    for row, sums in enumerate(upper + lower):
        store(out, row * stride, sums)


@kernel
def interleave(factors: np.ndarray, biases: np.ndarray, order: np.ndarray, size: int) -> np.ndarray:
    """The rows in `order` as (groups, 1 + rank, size). Padding has a NaN bias, which passes no bar."""
    packed = np.zeros((-(-len(order) // size), 1 + factors.shape[1], size), np.float32)
    for position in range(len(packed) * size):
        group, lane = position // size, position % size
        packed[group, 0, lane] = biases[order[position]] if position < len(order) else np.nan
        for factor in range(factors.shape[1] if position < len(order) else 0):
            packed[group, 1 + factor, lane] = factors[order[position], factor]
    return packed


@kernel
def score_tile(groups: np.ndarray, panels: np.ndarray) -> np.ndarray:
    lines, width = groups.shape[1], len(panels) * PANEL
    tile = np.empty((len(groups) * GROUP, width), np.float32)
    for block in range(0, len(groups), _BLOCK // GROUP):
        for panel in range(len(panels)):
            for group in range(block, min(block + _BLOCK // GROUP, len(groups))):
                left, right = at(groups, group * lines * GROUP), at(panels, panel * lines * PANEL)
                _score_group(left, right, lines - 1, at(tile, group * GROUP * width + panel * PANEL), width)
    return tile


@kernel
def rank_rows(
    shortlist: Shortlist,
    groups: np.ndarray,
    norms: np.ndarray,
    panels: np.ndarray,
    columns: np.ndarray,
    panel_norms: np.ndarray,
    panel_biases: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill the shortlist. A panel is skipped when Cauchy-Schwarz shows that it has nothing for a group."""
    lines, count = groups.shape[1], len(shortlist.rows)
    bars, row_norms, out = at(shortlist.bars, 0), at(norms, 0), at(scores, 0)
    for block in range(0, count, _BLOCK):
        for panel in range(len(panels)):
            right, names = at(panels, panel * lines * PANEL), at(columns, panel * PANEL)
            norm, bias = panel_norms[panel], panel_biases[panel]
            for first in range(block, min(block + _BLOCK, count), GROUP):
                left, size = at(groups, first * lines), min(GROUP, count - first)
                row = 0
                while row < size and row_norms[first + row] * norm + (left[row] + bias) < bars[first + row]:
                    row += 1
                if row == size:
                    continue
                _score_group(left, right, lines - 1, out, PANEL)
                for row in range(size):
                    opened = open_row(shortlist, first + row)
                    for lane in range(0, PANEL, LANES):
                        offer_lanes(opened, at(out, row * PANEL + lane), at(names, lane))


@kernel
def score_pairs(
    left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray
) -> None:
    """Add the products to `scores`, which holds the biases. Four chains hide each other's latency."""
    rank, last = left.shape[1], len(rows) - 1
    for first in range(0, len(rows), 4):
        i, j, k, m = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a, b, c, d = scores[i], scores[j], scores[k], scores[m]
        rows_at = at(left, rows[i] * rank), at(left, rows[j] * rank)
        more_rows_at = at(left, rows[k] * rank), at(left, rows[m] * rank)
        columns_at = at(right, columns[i] * rank), at(right, columns[j] * rank)
        more_columns_at = at(right, columns[k] * rank), at(right, columns[m] * rank)
        for factor in range(rank):
            a = fma(rows_at[0][factor], columns_at[0][factor], a)
            b = fma(rows_at[1][factor], columns_at[1][factor], b)
            c = fma(more_rows_at[0][factor], more_columns_at[0][factor], c)
            d = fma(more_rows_at[1][factor], more_columns_at[1][factor], d)
        scores[i], scores[j], scores[k], scores[m] = a, b, c, d
