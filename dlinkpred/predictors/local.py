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
from dlinkpred.predictors import papers
from dlinkpred.predictors.algebra import inverse
from dlinkpred.predictors.base import ONE_NODE_SET, Findings, GraphMethod, Index, Method
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.matrices import Noise
from dlinkpred.scoring.paths import CommonNeighbours, InnerNodes
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores


class LocalIndex(Index, GraphMethod):
    """A sum over a pair's inner nodes. A subclass says what each adds, and how the sum is scaled."""

    references: ClassVar[tuple[str, ...]] = (papers.LU_2011, papers.DAMINELLI_2015)
    term: ClassVar[int] = neighbours.WEIGHT
    scaling: ClassVar[int] = neighbours.PLAIN

    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return np.ones(len(degrees))

    def scorer(self, graph: Graph) -> Scorer:
        weights = self.weights(graph.by_source.degrees())
        if graph.same_nodes:
            return CommonNeighbours(graph, weights, self.term, self.scaling)
        return InnerNodes(graph, weights, self.weights(graph.by_target.degrees()), self.term, self.scaling)


class CN(LocalIndex):
    """Common neighbours: counts the nodes that both ends link to.

    The score is CN = |Γx ∩ Γy|. Γx is the set of x's neighbours. In a bipartite network, CN counts the
    inner nodes of the paths of length three from x to y.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.CN().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    2.0
    """

    name = "cn"


class AA(LocalIndex):
    """Adamic-Adar: counts common neighbours, each for somewhat less the more links it has.

    The score is Σ 1/log dz. z runs over the common neighbours of x and y, and dz is its degree. In a
    bipartite network, z runs over the inner nodes of the paths of length three from x to y.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.AA().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    1.82
    """

    name = "aa"

    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return inverse(np.log(np.maximum(degrees, 1)))


class RA(LocalIndex):
    """Resource allocation: counts common neighbours, each for less the more links it has.

    The score is Σ 1/dz. z runs over the common neighbours of x and y, and dz is its degree. In a bipartite
    network, z runs over the inner nodes of the paths of length three from x to y.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.RA().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.667
    """

    name = "ra"

    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return inverse(degrees)


class CRA(RA):
    """Resource allocation in the local community: favours common neighbours that link to each other.

    The score is Σ (z's links to other inner nodes)/dz. z runs over the common neighbours of x and y, and dz
    is its degree. In a bipartite network, z runs over the inner nodes of the paths of length three from x
    to y.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.CRA().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Bischeri", "Castellani")])["score"][0].as_py(), 3)
    0.583
    """

    name = "cra"
    references = (papers.DAMINELLI_2015,)
    term = neighbours.COMMUNITY


class CH2(LocalIndex):
    """Cannistraci-Hebb: favours common neighbours whose other links stay among themselves.

    An inner node weighs (1 + links inside the local community)/(1 + links out of it).
    The local community is the pair's inner nodes; links to the pair itself count as neither. The score
    is the sum of those weights over the common neighbours. In a bipartite network it is the sum, over the
    paths of length three, of the geometric mean of the two inner nodes' weights.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.CH2().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    1.0
    """

    name = "ch2"
    references = (papers.MUSCOLONI_2018,)
    term = neighbours.HEBB


class Jaccard(LocalIndex):
    """Jaccard's index: the share of the two ends' neighbours that are common.

    The score is CN/|Γx ∪ Γy|. Γx is the set of x's neighbours, and CN the number of common ones. In a
    bipartite network, CN counts the inner nodes of the paths of length three, and is divided by dx + dy.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.Jaccard().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.25
    """

    name = "jaccard"
    scaling = neighbours.JACCARD


class _ScaledByDegrees(LocalIndex):
    kinds = ONE_NODE_SET
    references = (papers.LU_2011,)


class Salton(_ScaledByDegrees):
    """Salton's cosine: common neighbours, against the geometric mean of the two degrees.

    The score is CN/√(dx dy). CN is the number of common neighbours of x and y, and dx and dy are their
    degrees.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.Salton().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.408
    """

    name = "salton"
    scaling = neighbours.SALTON


class Sorenson(_ScaledByDegrees):
    """Sørensen's index: common neighbours, against the mean of the two degrees.

    The score is 2 CN/(dx + dy). CN is the number of common neighbours of x and y, and dx and dy are their
    degrees.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.Sorenson().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.4
    """

    name = "sorenson"
    scaling = neighbours.SORENSON


class HPI(_ScaledByDegrees):
    """Hub promoted: the share of the quieter end's neighbours that are common.

    The score is CN/min(dx, dy). CN is the number of common neighbours of x and y, and dx and dy are their
    degrees.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.HPI().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.5
    """

    name = "hpi"
    scaling = neighbours.HUB_PROMOTED


class HDI(_ScaledByDegrees):
    """Hub depressed: the share of the busier end's neighbours that are common.

    The score is CN/max(dx, dy). CN is the number of common neighbours of x and y, and dx and dy are their
    degrees.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.HDI().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.333
    """

    name = "hdi"
    scaling = neighbours.HUB_DEPRESSED


class LHN(_ScaledByDegrees):
    """Leicht-Holme-Newman: common neighbours, against the number that the degrees would give.

    The score is CN/(dx dy). CN is the number of common neighbours of x and y, and dx and dy are their
    degrees.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.LHN().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.083
    """

    name = "lhn"
    scaling = neighbours.LHN


def _degree_product(source_degrees: np.ndarray, target_degrees: np.ndarray) -> Scorer:
    return Factors(Embedding.unbiased(source_degrees[:, None]), Embedding.unbiased(target_degrees[:, None]))


class PA(Index):
    """Preferential attachment: pairs the nodes that have the most links.

    The score is dx dy. dx and dy are the two degrees: in a directed network, the source's out-degree and
    the target's in-degree.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.PA().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    24.0
    """

    name = "pa"
    uses = ("direction", "new nodes")
    limits = "none"
    references = (papers.LU_2011,)

    def train(self, network: Network, findings: Findings) -> Scores:
        return Scores.whole(network, task(_degree_product, network.source_degrees, network.target_degrees))


class Random(Method):
    """Noise that depends on the seed and the pair: the floor for every other method.

    The scores are uniform in [0, 1). In a directed network each direction has its own.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.Random().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.064
    """

    name = "random"
    uses = ("direction",)
    limits = "none"

    def train(self, network: Network, findings: Findings) -> Scores:
        return Scores.whole(network, task(Noise, self.seed_for("noise"), network.shape, network.symmetric))
