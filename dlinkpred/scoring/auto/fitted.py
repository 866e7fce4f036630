"""What `auto` has learned, and the chance that it gives any pair."""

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

    def __sizeof__(self) -> int:
        return sum(part.__sizeof__() for part in (self.evidence, self.spectrum, *self.lists.values()))


def log_odds(
    plan: Plan, ranker: QuadraticRanker, rows: np.ndarray, columns: Block, lookup: Lookup
) -> np.ndarray:
    pieces = [ranker.log_odds(features) for features in plan.features(rows, columns, lookup)]
    return np.concatenate([np.empty(0, np.float32), *pieces])
