"""What a fitted model is on a worker: something that scores tiles and pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block
from dlinkpred.kernels.shortlist import Shortlist, flip_negatives, offer_tile
from dlinkpred.kernels.simd import LANES

TILE_SCORES = 1 << 22
KERNEL_ROWS = 96
"""A multiple of the rows that each kernel takes at once."""
_WIDE_ROWS, _OVERFILL = 32, 8
NO_TILE = np.empty((0, 0), np.float32)
"""Tells a kernel that can fill a tile or a shortlist to fill the shortlist."""


def tile_spans(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows whose scores fit one tile. Very wide rows overfill it, as kernels need several at once."""
    step = max(1, TILE_SCORES // width)
    if step >= KERNEL_ROWS:
        step -= step % KERNEL_ROWS
    else:
        step = min(_WIDE_ROWS, _OVERFILL * step)
    return (slice(first, first + step) for first in range(0, rows, step))


def new_shortlist(
    rows: np.ndarray,
    k: int = 1,
    least: float = 0.0,
    skipped: Block | None = None,
    first_columns: np.ndarray | None = None,
) -> Shortlist:
    """Room for each row's best `k` scores from `least` up. `skipped` has one row for each of `rows`."""
    skipped = skipped or Block(0, 0, np.zeros(len(rows) + 1, np.int64), np.empty(0, np.int32))
    lowest = int(flip_negatives(np.float32(least).view(np.int32))) << 32
    return Shortlist(
        rows.astype(np.int64),
        np.full((len(rows), k), lowest),
        np.full(len(rows) + LANES, least, np.float32),
        np.zeros(len(rows), np.int64) if first_columns is None else first_columns.astype(np.int64),
        *skipped.arrays,
    )


def read_shortlist(shortlist: Shortlist) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Row, column, score and rank of each entry: by row, then from the best down."""
    # An entry holds its score's bits above its column's, which are inverted so that lower columns win ties.
    entries = np.sort(shortlist.heaps, axis=1)[:, ::-1]
    filled = entries.astype(np.int32) != 0
    ranks = np.broadcast_to(np.arange(1, entries.shape[1] + 1), entries.shape)[filled]
    entries = entries[filled]
    rows = np.repeat(shortlist.rows.astype(np.int32), filled.sum(axis=1))
    scores = flip_negatives((entries >> 32).astype(np.int32)).view(np.float32)
    return rows, ~entries.astype(np.int32), scores, ranks


@dataclass(frozen=True, eq=False)
class Scorer(Bundle):
    """Gives a pair the same float32 bits from every method below. A score of zero means no evidence."""

    lowest_score: ClassVar[float] = -np.inf

    @property
    def width(self) -> int:
        raise NotImplementedError

    def tile(self, rows: np.ndarray) -> np.ndarray:
        """A new array with the scores of `rows` against every column."""
        raise NotImplementedError

    def transposed(self) -> Scorer:
        raise NotImplementedError

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        order = np.argsort(rows, kind="stable")
        wanted, places = np.unique(rows[order], return_inverse=True)
        scores = np.empty(len(rows), np.float32)
        for span in tile_spans(len(wanted), self.width):
            some = slice(*np.searchsorted(places, [span.start, span.stop]))
            scores[order[some]] = self.tile(wanted[span])[places[some] - span.start, columns[order[some]]]
        return scores

    def rank(self, shortlist: Shortlist) -> None:
        """Offer the shortlist every score that may belong in it."""
        for span in tile_spans(len(shortlist.rows), self.width):
            offer_tile(shortlist, span.start, np.ascontiguousarray(self.tile(shortlist.rows[span])))

    def stored_scores(self, rows: np.ndarray) -> Block:
        """The scores that are at hand, as the weights of a block with a row for each of `rows`."""
        indptr = np.zeros(len(rows) + 1, np.int64)
        return Block(0, self.width, indptr, np.empty(0, np.int32), weight=np.empty(0, np.float32))

    def ceilings(self, rows: np.ndarray) -> np.ndarray:
        """No pair of a row scores more, unless it is among `stored_scores`."""
        return np.full(len(rows), np.inf, np.float32)

    def contributions(self, row: int, column: int) -> dict[str, float]:
        """Named parts of one pair's score."""
        return {"the method's own formula": float(self.pairs(np.array([row]), np.array([column]))[0])}
