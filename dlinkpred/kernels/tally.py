"""One pass over a tile of scores, for the metrics."""

import numpy as np

from dlinkpred.kernels.jit import CSR, Pointer, inlined, kernel
from dlinkpred.kernels.machine import at

_STRETCH = 1024


@inlined
def _place(scores: Pointer, width: int, score: float, k: int) -> tuple[int, int]:
    """How many scores are higher and how many equal; it stops counting once `k` are higher."""
    higher = equal = 0
    for first in range(0, width, _STRETCH):
        more = same = np.int32(0)
        for column in range(first, min(first + _STRETCH, width)):
            more = np.int32(more + (scores[column] > score))
            same = np.int32(same + (scores[column] == score))
        higher, equal = higher + int(more), equal + int(same)
        if higher >= k:
            break
    return higher, equal


@kernel
def tally_tile(
    tile: np.ndarray,
    rows: np.ndarray,
    known: CSR,
    test: CSR,
    symmetric: bool,
    is_active: np.ndarray,
    gains: np.ndarray,
    lowest: float,
    found: np.ndarray,
) -> tuple[int, int, int]:
    """Place each test link in its row, and move non-links' scores from `lowest` up to the tile's front.

    `gains[r]` is the discounted gain of r hits at the top. For each test link, `found` gets its chance to be
    in the top k, and its part of the row's NDCG. A symmetric pair counts in one row: see `counts_in_row`.
    Returns the scores moved, all non-links, and those of them without a score.
    """
    width, k, front = tile.shape[1], len(gains) - 1, at(tile, 0)
    moved = negatives = unscored = 0
    for place, row in enumerate(rows):
        scores, first = at(tile, place * width), test[0][place]
        hidden = test[1][first : test[0][place + 1]]
        for column in known[1][known[0][place] : known[0][place + 1]]:
            scores[column] = np.nan
        if symmetric:
            scores[row] = np.nan
        for link, column in enumerate(hidden):
            higher, equal = _place(scores, width, scores[column], k)
            if higher < k:
                last = min(k, higher + equal)
                found[0, first + link] = (last - higher) / equal
                found[1, first + link] = (gains[last] - gains[higher]) / equal / gains[min(k, len(hidden))]
        for column in hidden:
            scores[column] = np.nan
        start = row if symmetric and not is_active[row] else 0
        if symmetric:
            for column in range(start, row if is_active[row] else width):
                scores[column] = np.float32(np.nan) if is_active[column] else scores[column]
        for column in range(start, width):
            score = front[moved] = scores[column]
            moved += score >= lowest
            negatives += score == score
            unscored += score == -np.inf
    return moved, negatives, unscored


def counts_in_row(rows: np.ndarray, columns: np.ndarray, is_active: np.ndarray) -> np.ndarray:
    """A symmetric pair counts in the row of its active end; if both or neither is, in the lower one's."""
    return np.where(is_active[rows] == is_active[columns], rows < columns, is_active[rows])
