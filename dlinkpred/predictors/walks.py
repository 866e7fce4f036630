"""Indices that sum weighted walks. A bipartite network is walked as [[0, B], [Bᵀ, 0]]."""

import math
from contextlib import suppress

import numpy as np

from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import task
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Graph
from dlinkpred.graph.network import Network
from dlinkpred.predictors import algebra, papers
from dlinkpred.predictors.algebra import inverse
from dlinkpred.predictors.base import ONE_NODE_SET, Findings, GraphMethod, Index, Method
from dlinkpred.predictors.parameters import parameter
from dlinkpred.scoring.matrices import Dense
from dlinkpred.scoring.paths import Walks
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

_TOLERANCE = 1e-5
_FEWEST_STEPS, _MOST_STEPS = 12, 200
_SOLVED_NODES = 1_500
_ONLY_ROUNDING = 1e12
"""An inverse with entries this large is that of a matrix which only rounding kept from being singular."""


def walks(
    graph: Graph,
    coefficients: list[float],
    inner: np.ndarray | float,
    ends: np.ndarray | float,
    adds_ends: bool = False,
) -> Walks:
    """`coefficients` are those of the lengths 1, 2, 3 and so on."""
    if not graph.same_nodes:  # walks of even length end on the side where they began
        coefficients = [0 if step % 2 else value for step, value in enumerate(coefficients)]
    size = graph.adjacency.height
    inner, ends = (np.full(size, values, np.float32) for values in (inner, ends))
    return Walks(graph, np.trim_zeros(np.array(coefficients, np.float32), "b"), inner, ends, adds_ends)


def _steps_until_negligible(ratio: float) -> float:
    """The terms to take of a series that shrinks by `ratio` each step."""
    return max(_FEWEST_STEPS, math.ceil(math.log(_TOLERANCE) / math.log(ratio))) if ratio < 1 else math.inf


class LP(Index, GraphMethod):
    """Local paths: counts the paths of length two, and for much less those of length three.

    The score is A² + epsilon A³. A is the adjacency matrix. A bipartite pair has no paths of length two, so
    only the second term is left.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.LP().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    2.0
    """

    name = "lp"
    references = (papers.LU_2011,)

    epsilon: float = parameter(0.0001, "weight of the paths of length three", above=0, at_most=1e6)

    def scorer(self, graph: Graph) -> Scorer:
        return walks(graph, [0, 1, self.epsilon], inner=1, ends=1)


class L3(Index, GraphMethod):
    """Paths of length three, each divided by powers of its nodes' degrees.

    A path x, u, v, y adds 1/(dx^source_exponent (du dv)^inner_exponent dy^target_exponent), where d is
    a degree. The paper has an inner exponent of 0.5, and 0 at both ends.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.L3().fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "l3"
    references = (papers.KOVACS_2019,)

    inner_exponent: float = parameter(0.67, "power of each inner node's degree", at_most=2)
    source_exponent: float = parameter(0.0, "power of the source's degree", at_most=2)
    target_exponent: float = parameter(
        0.2, "power of the target's degree; of both ends' if unipartite", at_most=2
    )

    def scorer(self, graph: Graph) -> Scorer:
        degrees = graph.adjacency.degrees()
        ends = inverse(degrees, self.target_exponent)
        ends[: graph.first_target] = inverse(degrees[: graph.first_target], self.source_exponent)
        return walks(graph, [0, 0, 1], inverse(degrees, self.inner_exponent), ends)


class RWR(Index, GraphMethod):
    """Random walk with restart: how often a walker who keeps returning to one end visits the other.

    The score is qxy + qyx. qxy is the share of its time that a walker spends at y, if at each step it jumps
    back to x with the chance `restart`, and else moves to a random neighbour.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.RWR().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.106
    """

    name = "rwr"
    references = (papers.LU_2011,)

    restart: float = parameter(0.3, "chance of jumping back at each step", at_least=0.05, at_most=0.999)

    def scorer(self, graph: Graph) -> Scorer:
        shares, stay = inverse(graph.adjacency.degrees()), 1 - self.restart
        if len(shares) > _SOLVED_NODES:
            steps = range(1, int(_steps_until_negligible(stay)) + 1)
            return walks(graph, [self.restart * stay**step for step in steps], shares, shares, adds_ends=True)
        degrees = graph.adjacency.degrees().clip(1)
        solved = algebra.shifted_inverse(degrees, stay * graph.adjacency.to_scipy(float))
        return Dense.between(graph, self.restart * solved * (degrees + degrees[:, None]))


def _spectral_radius(graph: Graph) -> float:
    return algebra.largest_eigenvalue(graph.adjacency.to_scipy(float))


class _PowerSeries(Index):
    """Σ (weight M)ᵗ over t ≥ 1, where M is a power of A. It converges while weight < 1/λ₁(M)."""

    limits = f"{Method.limits}; at most {algebra.MOST_DENSE_NODES:,} nodes if the weight diverges"

    def _series(self, network: Network, findings: Findings, key: str, power: int, scaled: bool) -> Scores:
        radius = compute_one(task(_spectral_radius, network.graph)) ** power
        weight = getattr(self, key)
        if weight == "auto":
            weight = findings[key] = min(0.01, float(f"{0.5 / radius:.3g}"))
        steps = _steps_until_negligible(weight * radius)
        if steps > _MOST_STEPS:
            algebra.require_dense(self.name, network.n_nodes, 4, f"set {key} below {0.9 / radius:.3g}")
        series = network.graph, weight, power, 1 / weight if scaled else 1.0
        if steps > _MOST_STEPS or network.n_nodes <= _SOLVED_NODES:
            return Scores.whole(network, task(_solve_series, *series, name=f"fit-{self.name}"))
        return Scores.whole(network, task(_walk_series, *series, int(steps), name=f"fit-{self.name}"))


def _walk_series(graph: Graph, weight: float, power: int, scale: float, terms: int) -> Scorer:
    step_weight = weight ** (1 / power)
    one_term = [0.0] * (power - 1) + [scale * step_weight]
    return walks(graph, one_term * terms, inner=step_weight, ends=1)


def _solve_series(graph: Graph, weight: float, power: int, scale: float) -> Scorer:
    adjacency = graph.adjacency.to_scipy(float)
    matrix = adjacency @ adjacency if power == 2 else adjacency
    with suppress(np.linalg.LinAlgError):
        solved = algebra.shifted_inverse(1, weight * matrix)
        if max(solved.max(), -solved.min()) < _ONLY_ROUNDING:
            return Dense.between(graph, scale * solved)
    raise InputError(f"a weight of {weight} is exactly 1 over an eigenvalue; choose another")


class Katz(_PowerSeries):
    """Katz's index: counts the walks between two nodes, the longer ones for less.

    The score is (I − beta A)⁻¹ − I. A is the adjacency matrix, and λ₁ its largest eigenvalue. While beta <
    1/λ₁, this is the sum of betaᵗ over all walks from x to y, of any length t.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.Katz(beta=0.1).fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    0.024
    """

    name = "katz"
    references = (papers.LU_2011,)

    beta: float | str = parameter("auto", "weight of a step; auto is min(0.01, 0.5/λ₁)", float, above=0)

    def train(self, network: Network, findings: Findings) -> Scores:
        return self._series(network, findings, "beta", power=1, scaled=False)


class TSCN(_PowerSeries):
    """Transferred common neighbours: common neighbours, passed on along chains of similar nodes.

    The score is (I − epsilon A²)⁻¹A². A is the adjacency matrix, and λ₁ its largest eigenvalue. While
    epsilon < 1/λ₁², this is the sum A² + epsilon A⁴ + epsilon² A⁶ and so on.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.TSCN().fit(networkx.florentine_families_graph())
    >>> round(model.pairs([("Medici", "Guadagni")])["score"][0].as_py(), 3)
    2.255
    """

    name = "tscn"
    kinds = ONE_NODE_SET
    references = (papers.WANG_2016,)

    epsilon: float | str = parameter(
        "auto", "weight of a transfer; auto is min(0.01, 0.5/λ₁²)", float, above=0
    )

    def train(self, network: Network, findings: Findings) -> Scores:
        return self._series(network, findings, "epsilon", power=2, scaled=True)
