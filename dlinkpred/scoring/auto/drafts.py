"""The share of a plan that one kind of evidence gives."""

from dataclasses import dataclass, field

import numpy as np

from dlinkpred.scoring.auto.terms import Term

type Facts = list[tuple[str, np.ndarray]]
"""Features of single nodes, under the names that users see."""


@dataclass(frozen=True)
class Draft:
    terms: list[Term] = field(default_factory=list)
    source_facts: Facts = field(default_factory=list)
    target_facts: Facts = field(default_factory=list)

    def __add__(self, other: Draft) -> Draft:
        return Draft(
            self.terms + other.terms,
            self.source_facts + other.source_facts,
            self.target_facts + other.target_facts,
        )
