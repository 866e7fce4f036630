"""Global indices from the spectrum or the inverse of the whole matrix."""

from typing import Any, ClassVar

import numpy as np

from dlinkpred.engine.execution import require_memory
from dlinkpred.engine.lazy import task, tree_reduce
from dlinkpred.graph.blocks import Graph
from dlinkpred.graph.network import Network
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.kernels.products import sum_rows
from dlinkpred.kernels.simd import aligned_copy
from dlinkpred.predictors import algebra, papers
from dlinkpred.predictors.algebra import DENSE_NODES, MOST_DENSE_NODES, inverse
from dlinkpred.predictors.base import ONE_NODE_SET, Findings, GraphMethod, Method
from dlinkpred.predictors.parameters import parameter
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.matrices import Dense
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

_SOLVED_NODES = 6_000


def eigenpairs_parameter(default: int) -> Any:
    return parameter(
        default, "leading eigenpairs used on a large network", at_least=1, at_most=MOST_DENSE_NODES
    )


def require_eigenpairs(method: Method, network: Network, vectors: int) -> None:
    what = f"{method.name} with {vectors:,} vectors"
    require_memory(network.graph_bytes + 32 * network.n_nodes * vectors, what, "use fewer eigenpairs, or l3")


def _factors(graph: Graph, left: np.ndarray, right: np.ndarray) -> Factors:
    """From two matrices over all nodes."""
    linked = (graph.adjacency.degrees() > 0)[:, None]
    sides = (left * linked)[: graph.shape[0]], (right * linked)[graph.first_target :]
    return Factors(*map(Embedding.unbiased, sides))


class LHNII(GraphMethod):
    """Global Leicht-Holme-Newman: walks of all lengths, against the number that the degrees would give.

    The score is D⁻¹(I − phi A/λ₁)⁻¹D⁻¹. A is the adjacency matrix, λ₁ its largest eigenvalue, and D the
    diagonal matrix of the degrees.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.LHNII().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.509
    """

    name = "lhnii"
    kinds = ONE_NODE_SET
    limits = f"leading eigenpairs beyond {_SOLVED_NODES:,} nodes"
    references = (papers.LU_2011,)

    phi: float = parameter(0.99, "weight of a step, as a share of 1/λ₁", above=0, below=1)
    eigenpairs: int = eigenpairs_parameter(128)

    def check_size(self, network: Network) -> None:
        vectors = self.eigenpairs if network.n_nodes > _SOLVED_NODES else network.n_nodes
        require_eigenpairs(self, network, vectors)

    def scorer(self, graph: Graph) -> Scorer:
        adjacency, shares = graph.adjacency.to_scipy(float), inverse(graph.adjacency.degrees())[:, None]
        weight = self.phi / algebra.largest_eigenvalue(adjacency)
        if len(shares) <= _SOLVED_NODES:
            solved = algebra.shifted_inverse(1, weight * adjacency)
            solved *= shares
            return Dense.between(graph, np.multiply(solved, shares.T, out=solved))
        values, vectors = algebra.leading_eigenpairs(adjacency, self.eigenpairs, self.seed_for("eigenpairs"))
        return _factors(graph, shares * vectors * (1 / (1 - weight * values) - 1), shares * vectors)


class ACT(GraphMethod):
    """Average commute time: how soon a random walk gets from one node to the other and back.

    The score is 1/(L⁺xx + L⁺yy − 2L⁺xy), and 0 across components. L⁺ is the pseudoinverse of the Laplacian,
    so the score is 1 over the resistance distance.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.ACT().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    1.418
    """

    name = "act"
    kinds = ONE_NODE_SET
    limits = f"at most {MOST_DENSE_NODES:,} nodes"
    references = (papers.LU_2011,)

    def check_size(self, network: Network) -> None:
        algebra.require_dense(self.name, network.n_nodes, 4, "rwr works at any size")

    def scorer(self, graph: Graph) -> Scorer:
        adjacency = graph.adjacency.to_scipy(float)
        # Grounding one node of each component makes the Laplacian regular, and changes no resistance.
        diagonal = graph.adjacency.degrees().astype(float)
        diagonal[np.unique(graph.components, return_index=True)[1]] += 1
        resistances = algebra.shifted_inverse(diagonal, adjacency)
        own = resistances.diagonal().copy()
        resistances *= -2
        resistances += own
        resistances += own[:, None]
        np.fill_diagonal(resistances, np.inf)
        return Dense.between(graph, np.reciprocal(resistances, out=resistances))


def _perturbed_basis(graph: Graph, eta: float, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """X diag(XᵀAX) and X, for the eigenvectors X of the network without a share `eta` of its links."""
    links = graph.adjacency
    noise = pair_noise(seed, links.rows(), links.indices, True)
    removed = 2 * round(eta * len(noise) / 2)
    is_kept = noise > (np.partition(noise, removed - 1)[removed - 1] if removed else -1)
    rest = links.where(is_kept)

    def times(vectors: np.ndarray) -> np.ndarray:
        sums = sum_rows(rest.arrays, np.arange(rest.height), aligned_copy(vectors))
        return np.asarray(sums[:, : vectors.shape[1]])

    values, vectors = algebra.leading_eigenpairs(rest.to_scipy(float), count, seed, times)
    images = links.where(~is_kept).to_scipy(float) @ vectors + vectors * values
    weighted = vectors * np.einsum("ij,ij->j", vectors, images)
    # Equal eigenvalues fix only a space, with projector P; its part is PAP whatever the basis.
    for group in np.split(np.arange(len(values)), np.flatnonzero(np.diff(values) > 1e-8) + 1):
        if len(group) > 1:
            weighted[:, group] = vectors[:, group] @ (vectors[:, group].T @ images[:, group])
    return weighted.astype(np.float32), vectors.astype(np.float32)


def _perturbed_matrix(graph: Graph, eta: float, seed: int) -> np.ndarray:
    weighted, vectors = _perturbed_basis(graph, eta, graph.adjacency.height, seed)
    return np.asarray(weighted[: graph.shape[0]] @ vectors[graph.first_target :].T)


def _add_matrices(matrices: list[np.ndarray]) -> np.ndarray:
    return np.asarray(sum(matrices))


def _mean_matrix(graph: Graph, total: np.ndarray, count: int) -> Scorer:
    return Dense.between(graph, total / count)


def _mean_factors(graph: Graph, bases: list[tuple[np.ndarray, np.ndarray]]) -> Scorer:
    weighted, vectors = map(np.hstack, zip(*bases))
    return _factors(graph, weighted / len(bases), vectors)


class SPM(Method):
    """Structural perturbation: rebuilds the network from the eigenvectors of thinned copies of it.

    The score is the mean of X diag(XᵀAX) Xᵀ, with X from a thinned network. A is the adjacency matrix. Each
    replica removes a share `eta` of the links, and X holds the eigenvectors of the rest.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.SPM().fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "spm"
    limits = f"leading eigenpairs beyond {DENSE_NODES:,} nodes"
    references = (papers.LU_2015,)
    dense_nodes: ClassVar[int] = DENSE_NODES

    eta: float = parameter(0.1, "share of the links removed in each replica", above=0, below=1)
    replicas: int = parameter(10, "perturbed networks", at_least=1, at_most=1000)
    eigenpairs: int = eigenpairs_parameter(64)

    def check_size(self, network: Network) -> None:
        if network.n_nodes > self.dense_nodes:
            kept = self.eigenpairs * max(1, self.replicas * 3 // 4)
            require_eigenpairs(
                self, network, 2 * network.n_nodes if network.n_nodes <= self.eigenpairs else kept
            )

    def train(self, network: Network, findings: Findings) -> Scores:
        graph, seeds = network.graph, [self.seed_for("replica", number) for number in range(self.replicas)]
        if network.n_nodes <= max(self.dense_nodes, self.eigenpairs):
            total = tree_reduce(
                _add_matrices, [task(_perturbed_matrix, graph, self.eta, seed) for seed in seeds], width=4
            )
            return Scores.whole(network, task(_mean_matrix, graph, total, self.replicas))
        bases = [task(_perturbed_basis, graph, self.eta, self.eigenpairs, seed) for seed in seeds]
        return Scores.whole(network, task(_mean_factors, graph, bases))
