"""Matrix factorization with negative sample selection (Peng & Yamamoto 2023), and its two baselines."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from dlinkpred.bicliques.branches import Thresholds
from dlinkpred.bicliques.holes import DEFAULT_BUDGET, find_holes
from dlinkpred.engine.execution import require_memory
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.predictors import papers, stopping
from dlinkpred.predictors.base import Findings, Method
from dlinkpred.predictors.folding import fold_in
from dlinkpred.predictors.grid import Training, factorize
from dlinkpred.predictors.parameters import parameter
from dlinkpred.predictors.validation import best_on_held_out
from dlinkpred.scoring.factors import Embedding
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scores import Scores

_RATIOS = (1.0, 2.0, 5.0, 10.0, 20.0, 40.0, 80.0)
_MOST_AUTO_EPOCHS = 80
_MOST_PAIRS = 20_000_000_000
_LEAST_PENALTY = 1e-6
"""Keeps a system solvable when there are more factors than targets."""


def _least_squares(links: Any, targets: Embedding, rate: float, regularization: float) -> Embedding:
    """Where gradient descent would take each source, if `rate` of its non-links were negatives."""
    factors = np.column_stack([targets.factors, np.ones(len(targets.biases))])
    of_all, against_all = rate * factors.T @ factors, rate * factors.T @ targets.biases
    solved = np.empty((links.shape[0], factors.shape[1]), np.float32)
    for row, linked in enumerate(np.split(links.indices, links.indptr[1:-1])):
        own, samples = factors[linked], rate * len(factors) + (1 - rate) * len(linked)
        gram = of_all + (1 - rate) * own.T @ own
        gram[np.diag_indices(len(gram))] += max(regularization * samples, _LEAST_PENALTY)
        solved[row] = np.linalg.solve(gram, own.T @ (1 - (1 - rate) * targets.biases[linked]) - against_all)
    return Embedding(solved[:, :-1], solved[:, -1])


def _epochs_parameter(default: int | str) -> Any:
    meaning = f"passes over the samples; auto stops before {_MOST_AUTO_EPOCHS} if held-out quality does"
    return parameter(default, meaning, int, at_least=1, at_most=100_000, words=("auto",))


class _BiasedMF(Method):
    """The score is μ + bᵢ + bⱼ + pᵢ·qⱼ."""

    uses = ("direction", "new nodes")
    limits = "works from blocks; holds the targets' factors on each worker"
    references = (papers.PENG_2023,)

    factors: int = parameter(96, "latent factors", at_least=1, at_most=4096)
    epochs: int | str = _epochs_parameter(_MOST_AUTO_EPOCHS)
    learning_rate: float = parameter(0.01, "step of gradient descent", above=0)
    regularization: float = parameter(0.0125, "penalty on factors and biases")
    init_scale: float = parameter(0.07, "spread of the starting factors", above=0, at_most=10)
    grid: int | str = parameter(
        "auto", "column blocks, which is the tasks that run at once", int, at_least=1, at_most=1024
    )

    def check_parameters(self) -> None:
        if self.learning_rate * self.regularization >= 0.5:
            raise InputError(
                f"{self.name}'s learning_rate times its regularization must be below 0.5, not "
                f"{self.learning_rate:g} × {self.regularization:g}, or each step erases the last"
            )

    def check_size(self, network: Network) -> None:
        held = 12 * self.factors * network.shape[1] * (3 if network.symmetric else 1)
        require_memory(held, "the targets' factors", "use fewer factors, or make the larger side the sources")

    def _factorize(
        self,
        network: Network,
        ratio: float,
        findings: Findings | None = None,
        marks: Links | None = None,
        identity: object = None,
    ) -> Scores:
        shared = {key: getattr(self, key) for key in _BiasedMF.domains()}
        if self.epochs == "auto":
            shared |= {"epochs": _MOST_AUTO_EPOCHS, "stops_early": network.n_links >= stopping.FEWEST_LINKS}
        training = Training(**shared, negative_ratio=ratio, seed=self.seed_for("sgd"))
        scores, epochs = factorize(network, marks or network.links.emptied(), training, identity)
        if training.stops_early and findings is not None:
            findings["epochs"] = epochs
            note(f"{self.name}: {epochs} epochs, by held-out links")
        return scores

    def extend(self, model: Model, network: Network, rows: np.ndarray) -> Scores:
        ratio = (self.parameters | model.findings).get("negative_ratio", math.inf)
        links = model.network.n_entries
        rate = min(1.0, ratio * links / (math.prod(model.network.shape) - links))
        fold = functools.partial(_least_squares, rate=rate, regularization=self.regularization)
        return fold_in(model, network, rows, fold)


class MF(_BiasedMF):
    """Biased matrix factorization with every non-link as a negative.

    The score is μ + bᵢ + bⱼ + pᵢ·qⱼ. Stochastic gradient descent fits it to 1 at the links, and to 0 at
    all other pairs.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.MF(factors=4).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "mf"
    limits = f"at most {_MOST_PAIRS:,} sources × targets, since an epoch visits them all"

    def check_size(self, network: Network) -> None:
        super().check_size(network)
        if (pairs := math.prod(network.shape)) > _MOST_PAIRS:
            raise InputError(
                f"mf would visit {pairs:,} pairs an epoch, and its limit is {_MOST_PAIRS:,}; use mf-rns"
            )

    def train(self, network: Network, findings: Findings) -> Scores:
        return self._factorize(network, math.inf, findings)


class MFRNS(_BiasedMF):
    """Biased matrix factorization with negatives drawn at random from the non-links.

    The score is μ + bᵢ + bⱼ + pᵢ·qⱼ. Stochastic gradient descent fits it to 1 at the links, and to 0 at
    `negative_ratio` times as many other pairs.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.MFRNS(factors=4, negative_ratio=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "mf-rns"

    negative_ratio: float | str = parameter(40.0, "negatives for each link", words=("auto",), above=0)

    def _ratio(self, network: Network, findings: Findings) -> float:
        if not isinstance(self.negative_ratio, str):
            return self.negative_ratio
        ratio = findings["negative_ratio"] = best_on_held_out(
            network, _RATIOS, self._factorize, self.seed_for("ratio")
        )
        note(f"{self.name}: negative_ratio {ratio:g} did best on held-out links")
        return ratio

    def train(self, network: Network, findings: Findings) -> Scores:
        return self._factorize(network, self._ratio(network, findings), findings)


class MFNSS(MFRNS):
    """Biased matrix factorization whose negatives avoid the holes between overlapping maximal bicliques.

    The score is μ + bᵢ + bⱼ + pᵢ·qⱼ. Stochastic gradient descent fits it to 1 at the links, and to 0 at
    `negative_ratio` times as many other pairs, drawn from outside the holes. Two maximal bicliques
    (X, Y) and (X', Y'), with X' inside X, have the hole (X − X') × (Y' − Y) if |X'|/|X| and |Y|/|Y'|
    both exceed `rho`.

    Examples
    --------
    >>> import dlinkpred, networkx
    >>> model = dlinkpred.MFNSS(factors=4, negative_ratio=2).fit(networkx.davis_southern_women_graph())
    >>> model.top_k(1, nodes=["Evelyn Jefferson"])["target"].to_pylist()
    ['E7']
    """

    name = "mf-nss"
    limits = "works from blocks; holds the frequent core and the targets' factors on each worker"

    epochs: int | str = _epochs_parameter("auto")
    min_extent: int | str = parameter(
        "auto", "fewest sources of a concept; auto fits search_budget", int, at_least=1
    )
    min_intent: int | str = parameter("auto", "fewest targets of a concept; auto is 2", int, at_least=1)
    alpha: int | str = parameter(
        "none", "the paper's threshold: min_extent and min_intent become alpha + 1", int
    )
    rho: float | str = parameter("auto", "overlap above which two concepts have a hole", float, at_most=1)
    search_budget: int = parameter(
        DEFAULT_BUDGET, "steps for a search with min_extent auto", at_least=1, at_most=1e15
    )

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.alpha != "none" and (self.min_extent, self.min_intent) != ("auto", "auto"):
            raise InputError("alpha sets both min_extent and min_intent; give it or them")

    def holes(self, network: Network) -> tuple[Thresholds, Links]:
        min_extent = None if isinstance(self.min_extent, str) else self.min_extent
        min_intent = 2 if isinstance(self.min_intent, str) else self.min_intent
        if not isinstance(self.alpha, str):
            min_extent = min_intent = self.alpha + 1
        rho = None if isinstance(self.rho, str) else self.rho
        return find_holes(network, min_extent, min_intent, rho, self.search_budget)

    def train(self, network: Network, findings: Findings) -> Scores:
        ratio = self._ratio(network, findings)
        thresholds, marks = self.holes(network)
        findings.update(dataclasses.asdict(thresholds), marked_pairs=marks.count())
        note(f"{self.name}: {thresholds.describe()} mark {findings['marked_pairs']:,} pairs")
        return self._factorize(network, ratio, findings, marks, thresholds)
