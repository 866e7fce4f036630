"""What `auto` can afford on a network. Each amount falls gradually as the nodes grow, to bound the memory."""

import math
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.network import Network

NEIGHBOURS, FEWEST_NEIGHBOURS, _NEIGHBOURS_OF_ALL_TARGETS = 160, 20, 20_000_000
MOST_RANK, _FEWEST_RANK, _FACTORS_OF_ALL_NODES = 256, 16, 24_000_000
NODES_PER_RANK = 4
PAIRS_IN_ANY_CASE = 100_000
NEIGHBOURS_PER_MEAN_LINK = 8
FEWEST_CANDIDATES, CANDIDATES_PER_NEIGHBOUR = 30, 0.75
"""With 0.5, a fit is a tenth quicker, and its precision on dense networks half a percent lower."""
LONGEST_LIST = 256


@dataclass(frozen=True, eq=False)
class Budget(Bundle, tag="budget"):
    """The same for a network and its folds, whose features must mean the same."""

    neighbours: int
    """A node's list holds this many, and one more for each of its links."""
    candidates: int
    """A term proposes this many for a source, and one more for each of its links."""
    small_share: int
    """A source has at least this many candidates, and keeps them: in a small network, every target."""
    rank: int
    """Of the spectrum."""

    @staticmethod
    def of(network: Network) -> Budget:
        sources, targets = (
            max(1, int(np.count_nonzero(side))) for side in (network.source_degrees, network.target_degrees)
        )
        useful = int(NEIGHBOURS_PER_MEAN_LINK * network.n_entries / np.sqrt(sources * targets))
        neighbours = max(FEWEST_NEIGHBOURS, min(NEIGHBOURS, useful, _NEIGHBOURS_OF_ALL_TARGETS // targets))
        affordable = _FACTORS_OF_ALL_NODES // (sources + targets)
        rank = (
            min(
                MOST_RANK,
                affordable,
                min(sources, targets) // NODES_PER_RANK,
                max(_FEWEST_RANK, math.isqrt(network.n_entries) // 4),
            )
            if affordable >= _FEWEST_RANK
            else 0
        )
        candidates = max(FEWEST_CANDIDATES, round(CANDIDATES_PER_NEIGHBOUR * neighbours))
        return Budget(neighbours, candidates, PAIRS_IN_ANY_CASE // sources, rank)

    def list_sizes(self, degrees: np.ndarray) -> np.ndarray:
        return np.minimum(self.neighbours + degrees, LONGEST_LIST).astype(np.int64)
