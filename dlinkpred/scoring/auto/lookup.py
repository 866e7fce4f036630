"""Gives features what a model keeps, and works out the rest."""

import numpy as np

from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.neighbours import NeighbourLists, Similarity
from dlinkpred.scoring.auto.spectrum import Spectrum


class Lookup:
    def __init__(self, kept: dict[str, NeighbourLists], spectrum: Spectrum, budget: Budget) -> None:
        self._kept, self.spectrum, self._budget = kept, spectrum, budget
        self._latest: dict[str, tuple[np.ndarray, NeighbourLists]] = {}

    def lists(self, similarity: Similarity, nodes: np.ndarray) -> tuple[NeighbourLists, np.ndarray]:
        """Lists that include those of `nodes`, and where each of these is."""
        if similarity.name in self._kept:
            return self._kept[similarity.name], nodes
        searched, lists = self._latest.get(similarity.name, (nodes[:0], None))
        if lists is None or not np.isin(nodes, searched).all():
            searched = np.unique(nodes)
            lists = similarity.lists(searched, self._budget)
            self._latest[similarity.name] = searched, lists
        return lists, np.searchsorted(searched, nodes)
