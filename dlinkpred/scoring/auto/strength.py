"""The features that weights give. Only their order counts, so counts and ratings need no scale."""

import numpy as np

from dlinkpred.scoring.auto.drafts import Draft
from dlinkpred.scoring.auto.structure import Structure
from dlinkpred.scoring.auto.terms import Overlap


def strength_draft(structure: Structure, weights: np.ndarray) -> Draft:
    _, levels, counts = np.unique(weights, return_inverse=True, return_counts=True)
    quantiles = (counts.cumsum() - counts / 2) / max(1, len(weights))
    strong = structure.weighted("strong links", quantiles[levels] ** 2)
    means = (layer.strengths / np.maximum(layer.degrees, 1) for layer in (strong, strong.reversed))
    draft = structure.node_facts("the links' weights", *means) + Draft(
        [structure.votes_for(strong, "strong paths")]
    )
    if structure.graph.same_nodes:
        undirected = structure.undirected(strong)
        draft += Draft([Overlap(undirected, undirected, "strong common neighbours", share=0)])
    return draft
