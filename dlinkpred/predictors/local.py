"""Indices of a pair's neighbourhood. Γ is a neighbour set, d a degree, CN the number of inner nodes z.

In a unipartite network the inner nodes are the common neighbours. In a bipartite one they are the inner nodes
of the pair's paths of length three (Daminelli et al. 2015).
"""

from typing import ClassVar

import numpy as np

from dlinkpred.engine.lazy import task
from dlinkpred.graph.blocks import Graph
from dlinkpred.graph.network import Network
from dlinkpred.kernels import neighbours
from dlinkpred.predictors.base import UNIPARTITE, Findings, Method
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.matrices import Noise
from dlinkpred.scoring.paths import CommonNeighbours, InnerNodes
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores


def inverse(values: np.ndarray, power: float = 1.0) -> np.ndarray:
    """`values ** -power`, and zero where that would divide by zero."""
    return np.power(values, -power, out=np.zeros(len(values)), where=values > 0, dtype=float)


class GraphMethod(Method):
    """A method that one task fits from the whole network."""

    def train(self, network: Network, findings: Findings) -> Scores:
        return Scores.whole(network, task(self.scorer, network.graph, name=f"fit-{self.name}"))

    def scorer(self, graph: Graph) -> Scorer:
        raise NotImplementedError


class LocalIndex(GraphMethod):
    term: ClassVar[int] = neighbours.WEIGHT
    scaling: ClassVar[int] = neighbours.PLAIN

    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return np.ones(len(degrees))

    def scorer(self, graph: Graph) -> Scorer:
        weights = self.weights(graph.by_source.degrees())
        if not graph.bipartite:
            return CommonNeighbours(graph, weights, self.term, self.scaling)
        return InnerNodes(graph, weights, self.weights(graph.by_target.degrees()), self.term, self.scaling)


class CN(LocalIndex):
    """Common neighbours: CN."""

    name = "cn"


class AA(LocalIndex):
    """Adamic-Adar: Σ 1/log dz."""

    name = "aa"

    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return inverse(np.log(np.maximum(degrees, 1)))


class RA(LocalIndex):
    """Resource allocation: Σ 1/dz."""

    name = "ra"

    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return inverse(degrees)


class CRA(RA):
    """Resource allocation in the local community: Σ (z's links to other inner nodes)/dz."""

    name = "cra"
    term = neighbours.COMMUNITY


class CH2(LocalIndex):
    """Cannistraci-Hebb: an inner node weighs (1 + links inside the local community)/(1 + links out of it)."""

    name = "ch2"
    term = neighbours.HEBB


class Jaccard(LocalIndex):
    """CN/|Γx ∪ Γy|."""

    name = "jaccard"
    scaling = neighbours.JACCARD


class Salton(LocalIndex):
    """CN/√(dx dy)."""

    name, kinds, scaling = "salton", UNIPARTITE, neighbours.SALTON


class Sorenson(LocalIndex):
    """2 CN/(dx + dy)."""

    name, kinds, scaling = "sorenson", UNIPARTITE, neighbours.SORENSON


class HPI(LocalIndex):
    """Hub promoted: CN/min(dx, dy)."""

    name, kinds, scaling = "hpi", UNIPARTITE, neighbours.HUB_PROMOTED


class HDI(LocalIndex):
    """Hub depressed: CN/max(dx, dy)."""

    name, kinds, scaling = "hdi", UNIPARTITE, neighbours.HUB_DEPRESSED


class LHN(LocalIndex):
    """Leicht-Holme-Newman: CN/(dx dy)."""

    name, kinds, scaling = "lhn", UNIPARTITE, neighbours.LHN


def _degree_product(source_degrees: np.ndarray, target_degrees: np.ndarray) -> Scorer:
    return Factors(Embedding.unbiased(source_degrees[:, None]), Embedding.unbiased(target_degrees[:, None]))


class PA(Method):
    """Preferential attachment: dx dy."""

    name, limits = "pa", "none"

    def train(self, network: Network, findings: Findings) -> Scores:
        return Scores.whole(network, task(_degree_product, network.source_degrees, network.target_degrees))


class Random(Method):
    """Noise that depends on the seed and the pair: the floor for every other method."""

    name, limits = "random", "none"

    def train(self, network: Network, findings: Findings) -> Scores:
        return Scores.whole(
            network, task(Noise, self.seed_for("noise"), network.shape, not network.bipartite)
        )
