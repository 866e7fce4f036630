"""Hides links as the user's question does: at random, the latest, or all of a node's."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import task
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.network import Network
from dlinkpred.metrics import splits

MOST_FOLDS = 10
HIDDEN_SHARE = 1 / MOST_FOLDS
HIDDEN_ENTRIES = 40_000
"""In all folds together. More examples than this are not worth another fold."""
MOST_PERIODS = 5
_FEWEST_EARLIER = 0.2
"""A period is a fold only if this share of the links came before it."""


def _link_counts(network: Network, side: splits.Side) -> np.ndarray:
    if network.kind == "directed":
        return np.asarray(network.source_degrees + network.target_degrees)
    return network.source_degrees if side == "source" else network.target_degrees


def _side_link_counts(network: Network, side: splits.Side) -> np.ndarray:
    table = network.target.tables[side == "target"]
    counts = np.zeros(len(network.nodes[table]), np.int64)
    for relation in network.side:
        for oriented in (relation, relation.transposed())[: 2 - relation.symmetric]:
            if oriented.tables[0] == table:
                counts += oriented.links.degrees()
    return counts


@dataclass(frozen=True)
class NewNodes:
    """The nodes of one side that only other relations know, and the linked nodes that can stand for them."""

    side: splits.Side
    side_links: np.ndarray
    stand_ins: np.ndarray
    stand_in_side_links: np.ndarray
    """Rising."""

    @staticmethod
    def of(network: Network, side: splits.Side, seed: int) -> NewNodes:
        is_linked, counts = _link_counts(network, side) > 0, _side_link_counts(network, side)
        linked = np.random.default_rng(seed).permutation(np.flatnonzero(is_linked & (counts > 0)))
        linked = linked[np.argsort(counts[linked], kind="stable")]
        return NewNodes(side, counts[~is_linked & (counts > 0)], linked, counts[linked])

    def draw(self, seed: int) -> np.ndarray:
        """Linked nodes with as many side links as new ones have, so that the two look alike."""
        random = np.random.default_rng(seed)
        count = min(len(self.side_links), math.ceil(HIDDEN_SHARE * len(self.stand_ins)))
        wanted = random.choice(self.side_links, count, replace=False)
        low, high = (np.searchsorted(self.stand_in_side_links, wanted * factor) for factor in (0.8, 1.25))
        return np.unique(self.stand_ins[random.integers(low, high + 1).clip(max=len(self.stand_ins) - 1)])


@dataclass(frozen=True)
class Folds:
    count: int
    seed: int
    periods: list[tuple[float, float]]
    """The times that each fold hides, or none if it hides links at random."""
    new_nodes: list[NewNodes]

    @staticmethod
    def of(network: Network, count: int | None, seed: int) -> Folds:
        usual = int(np.clip(round(HIDDEN_ENTRIES / (HIDDEN_SHARE * network.n_entries)), 1, MOST_FOLDS))
        periods = _periods(network, count or min(usual, MOST_PERIODS)) if network.timed else []
        sides: list[splits.Side] = ["source"] if network.same_nodes else ["source", "target"]
        new_nodes = [NewNodes.of(network, side, seed) for side in sides] if network.side else []
        new_nodes = [nodes for nodes in new_nodes if len(nodes.side_links) and len(nodes.stand_ins)]
        return Folds(len(periods) or count or usual, seed, periods, new_nodes)

    @property
    def seen_share(self) -> float:
        """Of the links that a fold lacks, those that it hid. The user's network is taken to lack a tenth."""
        return 1.0 if self.periods else (1 - HIDDEN_SHARE) / (2 - HIDDEN_SHARE)

    @property
    def odds_ratio(self) -> float:
        """How many times more links a fold lacks than the user's network does."""
        return 1.0 if self.periods else 2 - HIDDEN_SHARE

    def split(self, network: Network, number: int) -> splits.Split:
        if self.periods:
            training, hidden = splits.hide_latest(network, *self.periods[number])
        elif self.count == 1:
            training, hidden = splits.hide_random(network, HIDDEN_SHARE, self.seed)
        else:
            training, hidden = splits.hide_fold(network, number, MOST_FOLDS, self.seed)
        for nodes in () if self.periods else self.new_nodes:
            chosen = nodes.draw(derive_seed(self.seed, nodes.side, number))
            training, more = splits.hide_nodes(training, chosen, nodes.side)
            hidden = hidden.union(more)
        return splits.Split(training, hidden)


def _count_before(block: Block, cutoff: float) -> int:
    return len(block.before(cutoff).indices)


def _periods(network: Network, count: int) -> list[tuple[float, float]]:
    """Each holds a tenth of the links, from the latest back; more where many links share a time."""
    cutoffs = {splits.cutoff_for(network, HIDDEN_SHARE * number) for number in range(1, min(count, 8) + 1)}
    periods = []
    for end, start in itertools.pairwise([math.inf, *sorted(cutoffs, reverse=True)]):
        earlier = sum(compute([task(_count_before, block, start) for block in network.links.blocks]))
        if earlier >= _FEWEST_EARLIER * network.n_entries:
            periods.append((start, end))
    return periods
