"""Logistic regression on the products of inputs and contexts, where some links are not labelled."""

from dataclasses import dataclass

import numpy as np

_MOST_STEPS, _ENOUGH = 25, 0.05
"""Steps end when they gain this little log-likelihood."""
_CURVATURE_SAMPLE = 12_000


@dataclass(frozen=True)
class Regression:
    """The chance of a label is `seen_share` times the chance of a link."""

    inputs: np.ndarray
    contexts: np.ndarray
    labels: np.ndarray
    seen_share: float
    penalties: np.ndarray
    prior: np.ndarray
    """Like the weights, these two have a row for each context and a column for each input."""

    def log_odds(self, weights: np.ndarray) -> np.ndarray:
        return np.asarray(np.einsum("ij,ij->i", self.inputs @ weights.T.astype(np.float32), self.contexts))

    def _chances(self, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of no link, and of a label."""
        odds = np.exp(log_odds.clip(-30, 15))
        no_link = 1 / (1 + odds)
        return no_link, np.float32(self.seen_share) * odds * no_link

    def losses(self, log_odds: np.ndarray) -> np.ndarray:
        labelled = self._chances(log_odds)[1]
        return np.asarray(-np.where(self.labels, np.log(labelled), np.log1p(-labelled)))

    def _objective(self, weights: np.ndarray, log_odds: np.ndarray, counts: np.ndarray) -> float:
        penalty = (self.penalties * (weights - self.prior) ** 2).sum() / 2
        return float((counts * self.losses(log_odds)).sum(dtype=float) + penalty)

    def _curvature(self, information: np.ndarray) -> np.ndarray:
        """From a sample in which each example's chance goes by its information."""
        sums = np.cumsum(information, dtype=float)
        if len(sums) > _CURVATURE_SAMPLE:
            step = sums[-1] / _CURVATURE_SAMPLE
            information = np.diff(np.floor(sums / step), prepend=0) * step
        some = np.flatnonzero(information)
        contexts = self.contexts[some] * np.sqrt(information[some, None], dtype=np.float32)
        design = (contexts[:, :, None] * self.inputs[some, None]).reshape(len(some), self.penalties.size)
        return np.asarray(design.T @ design + np.diag(self.penalties.ravel()))

    def fit(self, counts: np.ndarray, start: np.ndarray, steps: int = _MOST_STEPS) -> np.ndarray:
        """By Fisher scoring. `counts` says how often each example counts."""
        weights = start
        log_odds = self.log_odds(weights)
        objective = self._objective(weights, log_odds, counts)
        for _ in range(steps):
            no_link, labelled = self._chances(log_odds)
            slopes = counts * no_link / (1 - labelled)
            errors = slopes * (labelled - self.labels)
            gradient = (self.contexts.T * errors) @ self.inputs + self.penalties * (weights - self.prior)
            curvature = self._curvature(slopes * labelled * no_link)
            step = -np.linalg.solve(curvature, gradient.ravel()).reshape(weights.shape)
            change, before = self.log_odds(step), objective
            for length in 0.5 ** np.arange(10, dtype=np.float32):
                tried = self._objective(weights + length * step, log_odds + length * change, counts)
                if tried < objective:
                    weights, log_odds, objective = weights + length * step, log_odds + length * change, tried
                    break
            if before - objective < _ENOUGH:
                break
        return weights
