"""The features that times give. Only their order counts: an age is the share of all rows that came later."""

import numpy as np

from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.scoring.auto.drafts import Draft
from dlinkpred.scoring.auto.layers import Layer, values_of
from dlinkpred.scoring.auto.structure import Structure
from dlinkpred.scoring.auto.terms import Overlap, Term, Vote

HALF_LIVES = 0.25, 0.04, 0.006
FADING = 0.15, 0.7
"""What a source's link counts for, against its next one."""
FOLLOWERS = 4
"""A link is followed by this many of its source's next links."""
_FAINTEST = 1e-6


def _decayed(ages: np.ndarray, half_life: float) -> np.ndarray:
    return np.maximum(np.exp2(-ages / np.float32(half_life)), _FAINTEST)


def _largest(block: Block) -> np.ndarray:
    largest, filled = np.zeros(block.height, np.float32), block.degrees() > 0
    largest[filled] = np.maximum.reduceat(values_of(block), block.indptr[:-1][filled])
    return largest


class Recency:
    def __init__(self, structure: Structure, history: Block) -> None:
        self.structure = structure
        _, levels, counts = np.unique(np.asarray(history.time), return_inverse=True, return_counts=True)
        self._ages = (1 - counts.cumsum() / max(1, len(levels))).astype(np.float32)[levels]
        keys = history.keys()
        self._firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        self._lasts = np.flatnonzero(np.diff(keys, append=-1))
        self._last_levels = levels[self._lasts]
        self.recent = [self._activity(half_life) for half_life in HALF_LIVES]

    def _activity(self, half_life: float) -> Layer:
        """Each link's rows, decayed and added up."""
        sums = np.add.reduceat(_decayed(self._ages, half_life), self._firsts)
        return self.structure.weighted(f"links at half-life {half_life}", sums)

    def _facts(self) -> Draft:
        structure, draft = self.structure, Draft()
        first_ages, last_ages = self._ages[self._firsts], self._ages[self._lasts]
        new = [structure.weighted("new links", _decayed(first_ages, half_life)) for half_life in HALF_LIVES]
        for name, layers in (("recent activity", self.recent), ("recent new links", new)):
            for layer in layers:
                draft += structure.node_facts(name, layer.strengths, layer.reversed.strengths)
        for name, values in (("age", first_ages), ("recent activity", 1 / (last_ages + 1e-3))):
            layer = structure.weighted(name, values)
            draft += structure.node_facts(name, _largest(layer.by_row), _largest(layer.by_column))
        return draft

    def _sequences(self) -> Draft:
        """What tends to follow a source's latest links."""
        structure, links = self.structure, self.structure.links.by_row
        rows = links.rows()
        moments = to_keys(rows, self._last_levels)
        order = np.argsort(moments, kind="stable")
        # Links of one moment share a step, and follow each other in neither direction.
        steps = np.cumsum(np.diff(moments[order], prepend=-1) > 0)
        steps_back = np.empty(len(rows), np.float32)
        steps_back[order] = steps[links.indptr[1:][rows] - 1] - steps
        columns, parts = links.indices[order], []
        for gap in range(1, FOLLOWERS + 1):
            earlier = np.flatnonzero((rows[gap:] == rows[:-gap]) & (steps[gap:] > steps[:-gap]))
            weights = 1 / (steps[earlier + gap] - steps[earlier]).astype(np.float32)
            parts.append(LinkList(to_keys(columns[earlier + gap], columns[earlier]), weight=weights))
        follows = Layer("follows", Block.of_keys(parts, 0, links.width, links.width))
        terms: list[Term] = []
        for fading in FADING:
            latest = structure.weighted(
                f"links fading by {fading}", np.maximum(fading**steps_back, _FAINTEST)
            )
            names = None, "similar to the latest links", None
            terms += [
                Overlap(latest, follows, "what follows the latest links"),
                Overlap(latest, follows.reversed, "what precedes the latest links", share=0),
                Vote(latest, None, structure.of_targets, names, share=0.5),
            ]
        return Draft(terms)

    def draft(self) -> Draft:
        structure, graph = self.structure, self.structure.graph
        draft = self._facts() + Draft([structure.votes_for(self.recent[1], "recent paths", share=0.5)])
        if graph.same_nodes:
            recent = structure.undirected(self.recent[1])
            draft += Draft([Overlap(recent, recent, "recent common neighbours", share=0)])
        if graph.same_nodes and not graph.symmetric:
            draft += Draft([Overlap(structure.identity, self.recent[1], "a recent reverse link", share=0)])
        return draft if graph.symmetric else draft + self._sequences()
