"""Ends gradient descent once quality on held-out links has stopped rising."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.execution import compute
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import to_keys
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.metrics.splits import hide_random
from dlinkpred.scoring.ranking import rank_rows
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

FEWEST_LINKS = 200_000
"""A smaller network cannot spare enough links to tell, and trains in seconds anyway."""
CHECK_EVERY = 4
_HELD_OUT_LINKS = 4_000
_WINDOW = 3
"""Checks are compared in groups, since the order of an epoch alone moves one by a few percent."""
_LEAST_GAIN = 0.01
_DEPTH = 50


def _gain(scorer: Scorer, rows: np.ndarray, known: Block, held_out: Block) -> float:
    best = rank_rows(scorer, known, rows, _DEPTH, -math.inf)
    return float((1 / np.log2(1 + best.ranks[held_out.holds(to_keys(best.rows, best.columns))])).sum())


@dataclass(frozen=True)
class Stopping:
    training: Network
    held_out: Links
    sources: np.ndarray

    @staticmethod
    def of(network: Network, seed: int) -> Stopping:
        bare = network.with_links(network.links) if network.evidence else network
        training, held_out = hide_random(bare, _HELD_OUT_LINKS / network.n_links, seed)
        return Stopping(training, held_out, np.flatnonzero(held_out.degrees()).astype(np.int32))

    def quality(self, scores: Scores) -> float:
        """The discounted gain of the held-out links in their sources' lists."""
        known = self.training.links
        gains = [
            scores.on_rows(_gain, rows, known.covering(rows), self.held_out.covering(rows))
            for rows in scores.row_batches(self.sources, known.width, _DEPTH)
        ]
        return math.fsum(compute(gains))


def last_epoch(qualities: Sequence[float], most: int) -> int:
    """After the checks so far. The epochs since the last check train on the held-out links too."""
    recent, earlier = qualities[-_WINDOW:], qualities[-2 * _WINDOW : -_WINDOW]
    if len(earlier) == _WINDOW and sum(recent) < (1 + _LEAST_GAIN) * sum(earlier):
        return min(most, (len(qualities) + 1) * CHECK_EVERY)
    return most
