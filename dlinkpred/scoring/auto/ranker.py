"""Log-odds of a link: a linear model whose weights vary with a few contexts, and a small correction."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.kernels.quadratic import compress, perceive, project
from dlinkpred.scoring.auto.layers import frozen
from dlinkpred.scoring.ranker import BASE_RATE

KNOTS = np.array([-100.0, -5, -3, -1.5, 0, 100])
LARGEST_CORRECTION = 0.4
"""In log-odds. A neural network can be far off on pairs that are unlike its examples."""


def bounded(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Squeezed to less than `LARGEST_CORRECTION` in size, and the slopes of that."""
    factors = 1 / np.sqrt(1 + np.square(values / LARGEST_CORRECTION))
    return values * factors, factors * factors * factors


@dataclass(frozen=True, eq=False)
class Perceptron(Bundle, tag="perceptron"):
    """A neural network with one hidden layer."""

    weights: np.ndarray
    biases: np.ndarray
    outputs: np.ndarray

    def __call__(self, compressed: np.ndarray) -> np.ndarray:
        arrays = (frozen(array, np.float32) for array in (self.weights, self.biases, self.outputs))
        return bounded(perceive(compressed, *arrays))[0]

    def slopes(self, compressed: np.ndarray) -> np.ndarray:
        hidden = np.maximum(compressed[:, : len(self.weights)] @ self.weights + self.biases, 0)
        steepness = bounded(hidden @ self.outputs)[1]
        return np.asarray(((hidden > 0) * np.outer(steepness, self.outputs)) @ self.weights.T)


@dataclass(frozen=True, eq=False)
class QuadraticRanker(Bundle, tag="quadratic-ranker"):
    """With x the compressed features, the log-odds go by the sum over k of `context[k](x) * effect[k](x)`.

    Contexts and effects are linear in x. The first context is 1, and the others stay within `limits`.
    """

    inverse_scales: np.ndarray
    means: np.ndarray
    directions: np.ndarray
    """The contexts' weights, then the effects'."""
    offsets: np.ndarray
    limits: np.ndarray
    curve: np.ndarray
    """Calibrates that sum: its log-odds at each of `KNOTS`, with straight lines between."""
    correction: Perceptron
    """Adds what the sum cannot express."""

    def _contexts_and_effects(self, compressed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        contexts, effects = np.split(project(compressed, self.directions) + self.offsets[:, None], 2)
        return contexts.clip(self.limits[0, :, None], self.limits[1, :, None]), effects

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        compressed = compress(features, self.inverse_scales)
        contexts, effects = self._contexts_and_effects(compressed)
        calibrated = np.interp(sum(contexts * effects), KNOTS, self.curve)
        return np.asarray(calibrated + self.correction(compressed), np.float32)

    def contributions(self, features: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        """Each name's part in each pair's log-odds, against a pair with the mean features."""
        compressed = compress(features, self.inverse_scales)
        contexts = self._contexts_and_effects(compressed)[0]
        effect_weights = np.split(self.directions, 2)[1]
        slopes = (contexts.T @ effect_weights)[:, : len(names)] + self.correction.slopes(compressed)
        terms = (compressed - self.means)[:, : len(names)] * slopes
        parts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(features)))
        for name, term in zip(names, terms.T):
            parts[name] += term
        return {BASE_RATE: self.log_odds(features) - terms.sum(axis=1), **parts}
