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
    gains: np.ndarray,
    lowest: float,
) -> tuple[int, int, int, float, float]:
    """Measure each row's top k, and move the scores of non-links from `lowest` up to the front of `tile`.

    `gains[r]` is the discounted gain of r hits at the top. In a symmetric tile, non-links count once.
    Returns the scores moved, all non-links, the rows with test links, and their summed recall and NDCG.
    """
    width, k, front = tile.shape[1], len(gains) - 1, at(tile, 0)
    moved = negatives = tested = 0
    recall = ndcg = 0.0
    for place, row in enumerate(rows):
        scores, hidden = at(tile, place * width), test[1][test[0][place] : test[0][place + 1]]
        for column in known[1][known[0][place] : known[0][place + 1]]:
            scores[column] = np.nan
        if symmetric:
            scores[row] = np.nan
        for column in hidden:
            higher, equal = _place(scores, width, scores[column], k)
            if higher < k:
                last = min(k, higher + equal)
                recall += (last - higher) / equal / len(hidden)
                ndcg += (gains[last] - gains[higher]) / equal / gains[min(k, len(hidden))]
        tested += len(hidden) > 0
        for column in hidden:
            scores[column] = np.nan
        for column in range(row if symmetric else 0, width):
            score = front[moved] = scores[column]
            moved += score >= lowest
            negatives += score == score
    return moved, negatives, tested, recall, ndcg
