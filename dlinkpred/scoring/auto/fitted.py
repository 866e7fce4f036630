"""What `auto` has learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block
from dlinkpred.scoring.auto.evidence import Evidence
from dlinkpred.scoring.auto.lookup import Lookup
from dlinkpred.scoring.auto.neighbours import NeighbourLists
from dlinkpred.scoring.auto.plan import Plan
from dlinkpred.scoring.auto.ranker import QuadraticRanker
from dlinkpred.scoring.auto.spectrum import Spectrum
from dlinkpred.scoring.ranker import probability


@dataclass(frozen=True, eq=False)
class Neighbourhoods(Bundle, tag="neighbourhoods"):
    """A network's evidence, with the neighbour lists of all columns. Rows search for theirs when they ask."""

    evidence: Evidence
    lists: dict[str, NeighbourLists]
    spectrum: Spectrum
    is_flipped: bool = False

    @cached_property
    def plan(self) -> Plan:
        return self.evidence.plan.flipped() if self.is_flipped else self.evidence.plan

    def lookup(self) -> Lookup:
        return Lookup(self.lists, self.spectrum, self.evidence.budget)


@dataclass(frozen=True, eq=False)
class Fitted(Bundle):
    neighbourhoods: Neighbourhoods
    ranker: QuadraticRanker
    base_rate: float
    """The chance of a link between nodes that no path joins, for each unit of their popularities' product."""
    ceilings: np.ndarray
    """For each source, the most that a pair of it scores if it is not stored."""


def chances_of(
    plan: Plan, ranker: QuadraticRanker, rows: np.ndarray, columns: Block, lookup: Lookup
) -> np.ndarray:
    pieces = [ranker.log_odds(features) for features in plan.features(rows, columns, lookup)]
    return probability(np.concatenate([np.empty(0, np.float32), *pieces]))
