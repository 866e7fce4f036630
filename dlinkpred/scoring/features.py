"""What a blend knows about a pair: methods' scores, votes of similar nodes, and facts about its ends."""

from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.kernels.similar import vote
from dlinkpred.scoring.scorer import Scorer

Columns = list[tuple[str, np.ndarray]]
"""Features, each under the name that users see; several may share one."""

DEGREES = "degrees"


@dataclass(frozen=True, eq=False)
class SimilarNodes(Bundle, tag="blend-similar-nodes"):
    """The most similar nodes of each source, or of each target."""

    graph: Graph
    of_sources: bool
    lists: Block
    similarities: np.ndarray
    totals: np.ndarray
    """Each node's sum of cubed similarities."""

    def votes(self, rows: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        links = self.graph.by_target if self.of_sources else self.graph.by_source
        asked, voted = (columns, rows) if self.of_sources else (rows, columns)
        order = np.argsort(asked, kind="stable")
        votes = np.empty((3, len(order)), np.float32)
        votes[:, order] = vote(links.arrays, self.lists.arrays, self.similarities, asked[order], voted[order])
        return [*votes, votes[1] / self.totals[voted]]


@dataclass(frozen=True, eq=False)
class Features(Bundle, tag="blend-features"):
    scorers: dict[str, Scorer]
    """Under a method's name, and perhaps a space and its variant."""
    everywhere: list[str]
    """The scorers that are cheap enough to ask about every pair."""
    similar: list[SimilarNodes]
    row_facts: np.ndarray
    column_facts: np.ndarray
    """A row for each fact about a node; the first is its degree."""
    symmetric: bool
    from_targets: bool = False

    def transposed(self) -> Features:
        """With the targets as rows; only `of_others` works on the result."""
        scorers = {name: self.scorers[name].transposed() for name in self.everywhere}
        return Features(
            scorers, self.everywhere, [], self.column_facts, self.row_facts, False, not self.from_targets
        )

    def _ends(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In a unipartite network the end of lower degree comes first, however a pair is asked."""
        if not self.symmetric:
            return rows, columns
        swaps = rows > columns
        for fact in self.row_facts[::-1]:
            swaps = np.where(fact[rows] == fact[columns], swaps, fact[rows] > fact[columns])
        return np.where(swaps, columns, rows), np.where(swaps, rows, columns)

    def of_candidates(self, rows: np.ndarray, columns: np.ndarray, **known: np.ndarray) -> Columns:
        """`known` are the scores that some scorers have already given these pairs."""
        found = [
            (name.partition(" ")[0], known[name] if name in known else scorer.pairs(rows, columns))
            for name, scorer in self.scorers.items()
        ]
        first, second = self._ends(rows, columns)
        for similar in self.similar:
            for pair in ((first, second), (second, first))[: 1 + self.symmetric]:
                found += [("similar nodes", votes) for votes in similar.votes(*pair)]
        facts = [*self.row_facts[:, first], *self.column_facts[:, second]]
        return found + [(DEGREES, fact) for fact in [*facts, facts[0] * facts[len(self.row_facts)]]]

    def of_others(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Columns:
        """The few features for pairs that are no candidates; without `columns`, for whole rows."""
        scorers = [(name.partition(" ")[0], self.scorers[name]) for name in self.everywhere]
        if columns is None:
            found = [(name, scorer.tile(rows)) for name, scorer in scorers]
            degrees = self.row_facts[0, rows, None], self.column_facts[0, None]
        else:
            found = [(name, scorer.pairs(rows, columns)) for name, scorer in scorers]
            degrees = self.row_facts[0, rows], self.column_facts[0, columns]
        if self.symmetric:
            degrees = np.minimum(*degrees), np.maximum(*degrees)
        return found + [(DEGREES, values) for values in (degrees[::-1] if self.from_targets else degrees)]
