"""Logistic regression on the products of inputs and contexts, where some links are not labelled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

_MOST_STEPS, _ENOUGH = 25, 0.3
"""Steps end when they gain this little log-likelihood."""
_CURVATURE_SAMPLE = 12_000


@dataclass(frozen=True)
class Regression:
    """Weights, their prior and their penalties have a row for each context and a column for each input."""

    inputs: np.ndarray
    contexts: np.ndarray
    labels: np.ndarray
    counts: np.ndarray
    """How often each example counts."""
    seen_share: float
    """The chance that a link is labelled."""
    prior: np.ndarray

    def log_odds(self, weights: np.ndarray, some: np.ndarray | slice = slice(None)) -> np.ndarray:
        effects = self.inputs[some] @ weights.T.astype(np.float32)
        return np.asarray(np.einsum("ij,ij->i", effects, self.contexts[some]))

    def _chances(self, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of no link, and of a label."""
        odds = np.exp(log_odds.clip(-30, 15))
        no_link = 1 / (1 + odds)
        return no_link, np.float32(self.seen_share) * odds * no_link

    def loss(self, log_odds: np.ndarray) -> float:
        labelled = self._chances(log_odds)[1]
        return -float((self.counts * np.log(np.where(self.labels, labelled, 1 - labelled))).sum(dtype=float))

    def label_chances(self, log_odds: np.ndarray) -> np.ndarray:
        return self._chances(log_odds)[1]

    def errors(self, log_odds: np.ndarray, some: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The loss's slope in these examples' log-odds."""
        no_link, labelled = self._chances(log_odds)
        return np.asarray(self.counts[some] * no_link / (1 - labelled) * (labelled - self.labels[some]))

    def _derivatives(self, log_odds: np.ndarray, is_used: np.ndarray | bool) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient, and its Fisher information from a sample of the most informative examples."""
        no_link, labelled = self._chances(log_odds)
        gradient = (self.contexts.T * (is_used * self.errors(log_odds))) @ self.inputs
        information = self.counts * is_used * labelled * no_link**2 / (1 - labelled)
        if len(information) > _CURVATURE_SAMPLE:
            sums = np.cumsum(information, dtype=float)
            step = sums[-1] / (_CURVATURE_SAMPLE * np.mean(is_used) + 1) + 1e-30
            information = np.diff(np.floor(sums / step), prepend=0) * step
        some = np.flatnonzero(information)
        contexts = self.contexts[some] * np.sqrt(information[some, None], dtype=np.float32)
        design = (contexts[:, :, None] * self.inputs[some, None]).reshape(len(some), self.prior.size)
        return gradient, design.T @ design

    def _step(
        self, weights: np.ndarray, penalties: np.ndarray, gradient: np.ndarray, curvature: np.ndarray
    ) -> np.ndarray:
        pull = (gradient + penalties * (weights - self.prior)).ravel()
        return -np.linalg.solve(curvature + np.diag(penalties.ravel()), pull).reshape(weights.shape)

    def fit(self, penalties: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """By Fisher scoring, from these weights on."""

        def objective(weights: np.ndarray, log_odds: np.ndarray) -> float:
            return self.loss(log_odds) + float((penalties * (weights - self.prior) ** 2).sum() / 2)

        log_odds = self.log_odds(weights)
        best = objective(weights, log_odds)
        for _ in range(_MOST_STEPS):
            step = self._step(weights, penalties, *self._derivatives(log_odds, True))
            change, before = self.log_odds(step), best
            for length in 0.5 ** np.arange(10, dtype=np.float32):
                if (tried := objective(weights + length * step, log_odds + length * change)) < best:
                    weights, log_odds, best = weights + length * step, log_odds + length * change, tried
                    break
            if before - best < _ENOUGH:
                break
        return weights

    def cross_validate(
        self, weights: np.ndarray, groups: np.ndarray, choices: Sequence[np.ndarray]
    ) -> Iterator[np.ndarray]:
        """For each choice of penalties, each group's log-odds by a fit to the other groups.

        From weights that fit all groups, one Newton step comes close to such a fit.
        """
        log_odds = self.log_odds(weights)
        masks = [groups == group for group in np.unique(groups)]
        gradients, curvatures = zip(*(self._derivatives(log_odds, mask) for mask in masks))
        all_gradients, all_curvatures = (
            np.sum(gradients, axis=0, dtype=float),
            np.sum(curvatures, axis=0, dtype=float),
        )
        for penalties in choices:
            unseen = np.empty_like(log_odds)
            for mask, gradient, curvature in zip(masks, gradients, curvatures):
                step = self._step(weights, penalties, all_gradients - gradient, all_curvatures - curvature)
                unseen[mask] = self.log_odds(weights + step, mask)
            yield unseen
