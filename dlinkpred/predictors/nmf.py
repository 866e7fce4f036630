"""Perturbation NMF (Wang et al. 2016): the mean of the factorizations of randomly changed networks."""

import functools
import itertools
from typing import ClassVar

import numpy as np
lazy from scipy.linalg import lapack

from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute_one, persist, require_memory
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note
from dlinkpred.graph.blocks import Block, Graph, both_ways, distinct, to_keys
from dlinkpred.graph.links import even_bounds
from dlinkpred.graph.network import Network
from dlinkpred.predictors import factorization, papers
from dlinkpred.predictors.base import Findings, Method
from dlinkpred.predictors.folding import fold_in
from dlinkpred.predictors.parameters import parameter
from dlinkpred.predictors.validation import best_on_held_out
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.matrices import MeanProduct
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

DELETE, ADD = -1, 1
_MOST_RANK = 512
_RANK_TIMES_NODES = 5_000_000
_RANK_TIMES_LINKS = 100_000_000
_MOST_DENSE_PAIRS = 40_000_000
_FLOATS_A_PART = 1 << 23
_VALIDATION_REPLICAS = 8


def colibri_rank(graph: Graph, draws: int, epsilon: float, seed: int) -> int:
    """How many of the columns, drawn in proportion to their degrees, are linearly independent."""
    if not len(links := graph.by_source.indices):
        return 1
    drawn = graph.by_target.take(np.unique(np.random.default_rng(seed).choice(links, draws))).to_scipy(float)
    gram = (drawn @ drawn.T).toarray()
    norms = np.sqrt(gram.diagonal())
    # A pivot of the Cholesky factor is a column's squared residual against the columns kept before it.
    return int(lapack.dpstrf(gram / norms / norms[:, None], tol=epsilon**2)[2])


def _new_pairs(graph: Graph, count: int, random: np.random.Generator) -> np.ndarray:
    """Distinct non-links, drawn uniformly; in a unipartite network, as (lower, higher)."""
    (height, width), found = graph.shape, np.empty(0, np.int64)
    free = height * (width - 1 if graph.same_nodes else width) - len(graph.by_source.indices)
    count = min(count, free // 2 if graph.symmetric else free)
    while len(found) < count:
        draws = 3 * (count - len(found)) + 1024
        rows, columns = random.integers(height, size=draws), random.integers(width, size=draws)
        keys = to_keys(rows, columns)
        if graph.same_nodes:
            keys = keys[rows < columns if graph.symmetric else rows != columns]
        found = distinct([found, keys[~graph.by_source.holds(keys)]])
    return random.permutation(found)[:count]


def perturb(graph: Graph, change: int, eta: float, random: np.random.Generator) -> Graph:
    """The network with `eta` times its links deleted or added, as `change` says."""
    links = graph.by_source
    keys = links.where(links.rows() < links.indices).keys() if graph.symmetric else links.keys()
    if not (count := round(eta * len(keys)) * abs(change)):
        return graph
    if change == DELETE:
        keys = np.delete(keys, random.choice(len(keys), count, replace=False))
    else:
        keys = np.concatenate([keys, _new_pairs(graph, count, random)])
    block = Block.of_keys([both_ways(keys) if graph.symmetric else keys], 0, *graph.shape)
    return graph.with_links(block)


def _mean_product(graph: Graph, replicas: list[Factors]) -> Scorer:
    total = np.zeros(graph.shape, np.float32)
    for replica in replicas:
        factorization.add_product(total, replica.left.factors, replica.right.factors)
    total /= 2 * len(replicas) if graph.symmetric else len(replicas)
    return MeanProduct(total + total.T if graph.symmetric else total, [replica.right for replica in replicas])


def _cut_side(replica: Factors, first: int, stop: int, left: bool) -> Embedding:
    return (replica.left if left else replica.right).rows(first, stop)


def mean_model(network: Network, replicas: list[Lazy[Factors]], rank: int) -> Scores:
    """Average the products, never the factors: side by side, the factors are one model."""
    height, width = network.shape
    # A symmetric network also gets each replica the other way round.
    swaps = [False, True] if network.symmetric else [False]
    columns = rank * len(replicas) * len(swaps)
    if height * width <= min(_MOST_DENSE_PAIRS, columns * (height + width)):
        return Scores.whole(network, task(_mean_product, network.graph, replicas))

    def join(first: int, stop: int, left: bool) -> Lazy[Embedding]:
        parts = [
            task(_cut_side, replica, first, stop, left != swap) for swap in swaps for replica in replicas
        ]
        return task(Embedding.side_by_side, parts, 1 / len(parts), name="join-replicas")

    bounds = even_bounds(height, -(-height * columns // _FLOATS_A_PART))
    return Scores(bounds, [join(*span, True) for span in itertools.pairwise(bounds)], join(0, width, False))


class _NMF(Method):
    loss: ClassVar[str]
    change: ClassVar[int] = 0
    limits = "holds the whole network, and the targets' factors of all replicas, on each worker"
    uses = ("direction", "new nodes")
    references = (papers.WANG_2016,)

    rank: int | str = parameter(
        "colibri", "factors of each replica", int, at_least=1, at_most=4096, words=("validate",)
    )
    iterations: int = parameter(100, "multiplicative updates", at_least=1)
    colibri_share: float = parameter(0.1, "columns that Colibri draws, as a share of all", at_most=1)
    colibri_epsilon: float = parameter(
        1e-6, "least residual of a column that Colibri keeps", at_least=1e-7, at_most=1
    )

    @property
    def _replicas(self) -> int:
        return int(getattr(self, "replicas", 1))

    def _replica(self, graph: Graph, rank: int, number: int) -> Factors:
        random = np.random.default_rng(self.seed_for("replica", number))
        changed = perturb(graph, self.change, getattr(self, "eta", 0), random)
        sides = factorization.factorize(changed, rank, self.loss, self.iterations, random)
        return Factors(*map(Embedding.unbiased, sides))

    def _train(self, network: Network, rank: int, replicas: int) -> Scores:
        kept_nodes = network.shape[1] * replicas * (4 if network.symmetric else 2)
        size = 2 * network.graph_bytes + 4 * rank * (3 * sum(network.shape) + kept_nodes)
        require_memory(size, f"{self.name} at rank {rank}", "lower rank or replicas")
        stage = Stage("replicas", lambda: (network.fingerprint, self.name, self.parameters, self.seed, rank))
        fitted = [
            stage.keep(number, task(self._replica, network.graph, rank, number, name="factorize-replica"))
            for number in range(replicas)
        ]
        return mean_model(network, persist(fitted, "replicas"), rank)

    def _choose_rank(self, network: Network) -> int:
        affordable = min(_RANK_TIMES_NODES // network.n_nodes, _RANK_TIMES_LINKS // max(1, network.n_links))
        most = max(8, min(_MOST_RANK, affordable // 8 * 8))
        if self.rank == "colibri":
            draws = min(most, max(1, round(self.colibri_share * network.shape[1])))
            return compute_one(
                task(colibri_rank, network.graph, draws, self.colibri_epsilon, self.seed_for("colibri"))
            )
        ranks = [2**power for power in range(1, 10) if 2**power <= max(2, min(most, min(network.shape) // 2))]
        replicas = min(self._replicas, _VALIDATION_REPLICAS)
        return best_on_held_out(
            network, ranks, lambda rest, rank: self._train(rest, rank, replicas), self.seed_for("validate")
        )

    def train(self, network: Network, findings: Findings) -> Scores:
        if isinstance(rank := self.rank, str):
            rank = findings["rank"] = self._choose_rank(network)
            note(f"{self.name}: rank {rank}, by {self.rank}")
        return self._train(network, rank, self._replicas)

    def extend(self, model: Model, network: Network, rows: np.ndarray) -> Scores:
        rank = model.findings.get("rank", self.rank)
        fold = functools.partial(
            factorization.fold_into_mean, rank=rank, loss=self.loss, iterations=self.iterations
        )
        return fold_in(model, network, rows, fold)


class _PerturbedNMF(_NMF):
    replicas: int = parameter(20, "perturbed networks", at_least=1, at_most=1000)
    eta: float = parameter(0.1, "links deleted or added, as a share of all", at_most=0.99)


class NMF1(_NMF):
    """One non-negative factorization, by the Frobenius norm.

    It minimizes ‖B − WH‖² over W, H ≥ 0, for the matrix of links B, and scores WH.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.NMF1(rank=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "nmf1"
    loss = "frobenius"


class NMF2(_NMF):
    """One non-negative factorization, by the Kullback-Leibler divergence.

    It minimizes Σ (B log(B/WH) − B + WH) over W, H ≥ 0, for the matrix of links B, and scores WH.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.NMF2(rank=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "nmf2"
    loss = "kl"


class NMFD1(_PerturbedNMF):
    """The mean of Frobenius NMFs of networks with links deleted.

    Each replica deletes `eta` times the links at random, and is factorized as by `NMF1`:
    ‖B − WH‖² is minimized over W, H ≥ 0. The score is the mean of WH.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.NMFD1(rank=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "nmf-d1"
    loss = "frobenius"
    change = DELETE


class NMFA1(_PerturbedNMF):
    """The mean of Frobenius NMFs of networks with links added.

    Each replica adds `eta` times the links at random, and is factorized as by `NMF1`:
    ‖B − WH‖² is minimized over W, H ≥ 0. The score is the mean of WH.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.NMFA1(rank=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "nmf-a1"
    loss = "frobenius"
    change = ADD


class NMFD2(_PerturbedNMF):
    """The mean of Kullback-Leibler NMFs of networks with links deleted.

    Each replica deletes `eta` times the links at random, and is factorized as by `NMF2`:
    Σ (B log(B/WH) − B + WH) is minimized over W, H ≥ 0. The score is the mean of WH.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.NMFD2(rank=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "nmf-d2"
    loss = "kl"
    change = DELETE


class NMFA2(_PerturbedNMF):
    """The mean of Kullback-Leibler NMFs of networks with links added.

    Each replica adds `eta` times the links at random, and is factorized as by `NMF2`:
    Σ (B log(B/WH) − B + WH) is minimized over W, H ≥ 0. The score is the mean of WH.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.NMFA2(rank=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "nmf-a2"
    loss = "kl"
    change = ADD
