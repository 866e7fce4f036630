"""Trains a small neural network on what the regression gets wrong."""

import numpy as np

from dlinkpred.kernels.quadratic import HIDDEN_UNITS
from dlinkpred.predictors.auto.logistic import Regression
from dlinkpred.scoring.auto.ranker import Perceptron, bounded

_EPOCHS, _BATCH = 14, 512
_LEARNING_RATE, _DECAY = 0.005, 0.1
_LINKS_PER_FEATURE = 25
"""With this many hidden links, half of the correction is trusted."""


class _Adam:
    def __init__(self, values: np.ndarray) -> None:
        self.values = values.astype(np.float32)
        self._mean, self._square = np.zeros_like(self.values), np.zeros_like(self.values)

    def step(self, gradient: np.ndarray, number: int, rate: float) -> None:
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient**2 - self._square)
        spread = np.sqrt(self._square / (1 - 0.99**number)) + 1e-8
        self.values -= rate * (self._mean / (1 - 0.9**number) / spread + _DECAY * self.values)


def fit_correction(
    regression: Regression, log_odds: np.ndarray, standard: np.ndarray, means: np.ndarray, spreads: np.ndarray
) -> Perceptron:
    """To be added to `log_odds`. It learns from `standard`, and takes `standard * spreads + means`."""
    random, size = np.random.default_rng(0), standard.shape[1]
    weights = _Adam(random.standard_normal((size, HIDDEN_UNITS)) / np.sqrt(size))
    biases, outputs = _Adam(np.zeros(HIDDEN_UNITS)), _Adam(np.zeros(HIDDEN_UNITS))
    # Easy negatives teach little, so they are drawn less often and count more.
    chances = regression.label_chances(log_odds)
    shares = np.minimum(1, regression.counts * np.maximum(3 * chances, 0.3 * np.sqrt(chances)))
    shares[regression.labels] = 1
    sums = shares.cumsum(dtype=float)
    steps = int(_EPOCHS * sums[-1] / _BATCH)
    for number, batch in enumerate(np.searchsorted(sums, random.random((steps, _BATCH)) * sums[-1]), 1):
        inputs = standard.take(batch, axis=0)
        hidden = np.maximum(inputs @ weights.values + biases.values, 0)
        corrections, slopes = bounded(hidden @ outputs.values)
        errors = regression.errors(log_odds[batch] + corrections, batch) * slopes / shares[batch]
        passed_back = np.outer(errors, outputs.values) * (hidden > 0)
        rate = _LEARNING_RATE * min(1, 2 * (1 - (number - 1) / steps))
        weights.step(inputs.T @ passed_back, number, rate)
        biases.step(passed_back.sum(axis=0), number, rate)
        outputs.step(errors @ hidden, number, rate)
    links, scaled = int(regression.labels.sum()), weights.values / spreads[:, None]
    trust = links / (links + _LINKS_PER_FEATURE * size)
    return Perceptron(scaled, biases.values - means @ scaled, trust * outputs.values)
