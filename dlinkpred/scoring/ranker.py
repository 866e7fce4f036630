"""The ranker in `auto` models of format 1: a linear model, and boosted trees on what it misses."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import lightgbm

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.openmp import require_lightgbm
from dlinkpred.kernels.trees import add_trees

type Columns = list[tuple[str, np.ndarray]]
"""Features, each under the name that users see; several may share one."""

BASE_RATE = "base rate"


def compress(values: np.ndarray, scale: float) -> np.ndarray:
    """Linear below `scale` and logarithmic above, since path counts span many orders of magnitude."""
    sizes = np.abs(values, dtype=np.float32)
    sizes *= np.float32(1 / scale)
    sizes += 1
    return np.copysign(np.log(sizes, out=sizes), values, out=sizes)


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -60, 60))), np.float32)


def tree_inputs(columns: Columns, log_odds: np.ndarray) -> np.ndarray:
    """A row for each feature, and one for the linear model's answer."""
    return np.array([*(values for _, values in columns), log_odds], np.float32)


@dataclass(frozen=True, eq=False)
class Trees(Bundle, tag="trees"):
    """A LightGBM model as text, and as the arrays of a kernel that evaluates it many times faster."""

    text: str
    features: np.ndarray
    thresholds: np.ndarray
    masks: np.ndarray
    leaves: np.ndarray

    def add_to(self, log_odds: np.ndarray, inputs: np.ndarray) -> None:
        add_trees(inputs, self.features, self.thresholds, self.masks, self.leaves, log_odds)

    def shap_values(self, inputs: np.ndarray) -> np.ndarray:
        """A row for each input, and a last one with the trees' mean."""
        require_lightgbm()
        return np.asarray(
            lightgbm.Booster(model_str=self.text).predict(inputs.T, pred_contrib=True, num_threads=1)
        ).T


@dataclass(frozen=True, eq=False)
class Ranker(Bundle, tag="ranker"):
    scales: np.ndarray
    means: np.ndarray
    weights: np.ndarray
    intercept: float
    trees: Trees | None = None

    def _terms(self, columns: Columns) -> Iterator[np.ndarray]:
        for (_, values), scale, mean, weight in zip(
            columns, self.scales, self.means, self.weights, strict=True
        ):
            term = compress(values, scale)
            term -= mean
            term *= weight
            yield term

    def linear(self, columns: Columns) -> np.ndarray:
        """Added feature by feature, so that a pair gets the same bits in any batch."""
        return np.asarray(sum(self._terms(columns), np.float32(self.intercept)))

    def log_odds(self, columns: Columns) -> np.ndarray:
        log_odds = self.linear(columns)
        if self.trees:
            self.trees.add_to(log_odds, tree_inputs(columns, log_odds))
        return log_odds

    def contributions(self, columns: Columns) -> dict[str, np.ndarray]:
        """Each name's part in each pair's log-odds: its linear terms, and its SHAP values in the trees."""
        terms = np.array(list(self._terms(columns)), float)
        base = np.full(terms.shape[1], self.intercept)
        if self.trees:
            inputs = tree_inputs(columns, self.linear(columns))
            *own, of_linear, expected = self.trees.shap_values(inputs)
            shares = np.abs(terms) + 1e-12
            terms, base = terms + own + of_linear * shares / shares.sum(axis=0), base + expected
        parts: dict[str, Any] = defaultdict(float, {BASE_RATE: base})
        for (name, _), term in zip(columns, terms):
            parts[name] = parts[name] + term
        return dict(parts)
