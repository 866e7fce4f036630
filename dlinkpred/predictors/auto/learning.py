"""Fits the ranker by penalized logistic regression, and checks it on examples that it has not seen."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.kernels.quadratic import compress
from dlinkpred.predictors.auto.examples import GROUPS, Examples, Layout
from dlinkpred.predictors.auto.folds import Folds
from dlinkpred.predictors.auto.logistic import Regression
from dlinkpred.predictors.auto.outlook import measure_outlook
from dlinkpred.scoring.auto.layers import frozen
from dlinkpred.scoring.auto.ranker import QuadraticRanker

PENALTY, INTERACTION_PENALTY = 20.0, 200.0
_SUMMARY_PENALTY = 1.0
_SMALLEST_SPREAD = 0.2
"""In log units. A feature that hardly varies in the folds must not count for much where it does."""
SCALE = 1.0
_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Learned(Bundle):
    ranker: QuadraticRanker
    base_rate: float
    findings: dict


def _inverse_scales(features: np.ndarray) -> np.ndarray:
    """One over the geometric mean of each feature's sizes, zeros aside."""
    sizes = np.abs(features[:: 1 + len(features) // _SAMPLE])
    logarithms = np.log(sizes, where=sizes > 0, out=np.zeros_like(sizes))
    return frozen(
        np.exp(-logarithms.sum(axis=0) / np.maximum(1, (sizes > 0).sum(axis=0))) / SCALE, np.float32
    )


def _context_weights(layout: Layout, standard: np.ndarray) -> np.ndarray:
    """The two degrees, and the mean of all features of paths; each with a spread of about one."""
    weights = np.zeros((3, standard.shape[1]), np.float32)
    weights[0, 0] = weights[1, layout.column_degree] = 1
    weights[2] = layout.is_path * standard.std(axis=0).clip(max=1) / layout.is_path.sum()
    weights[2] /= max(_SMALLEST_SPREAD, float((standard @ weights[2]).std()))
    return weights


def _unseen_log_odds(regression: Regression, examples: Examples, weights: np.ndarray) -> np.ndarray:
    """Each group's, by a regression on the other groups."""
    log_odds = np.full(len(examples.groups), -np.inf, np.float32)
    for group in range(GROUPS):
        is_held = examples.groups == group
        log_odds[is_held] = regression.log_odds(regression.fit(examples.weights * ~is_held, weights, 2))[
            is_held
        ]
    return log_odds


def _or_blank(examples: Examples) -> Examples:
    """Without a single candidate, a blank pair that counts for nothing leaves the ranker as it starts."""
    if len(examples.features):
        return examples
    blank = np.zeros((1, examples.features.shape[1]), np.float32)
    nothing = np.zeros(1, np.float32)
    return dataclasses.replace(examples, features=blank, is_link=nothing > 0, weights=nothing, groups=nothing)


def learn(parts: Sequence[Examples], folds: Folds) -> Learned:
    examples = _or_blank(Examples.join(parts))
    inverse_scales, size = _inverse_scales(examples.features), examples.features.shape[1]
    compressed = compress(examples.features, inverse_scales)
    means = compressed.mean(axis=0)
    spreads = np.maximum(compressed.std(axis=0), _SMALLEST_SPREAD)[:size]
    standard = (compressed[:, :size] - means[:size]) / spreads
    context_weights = _context_weights(examples.layout, standard)
    ones = np.ones((len(standard), 1), np.float32)
    contexts = np.hstack([ones, standard @ context_weights.T])
    # The mean of the paths is an input of its own, with little penalty: few examples give a plain average.
    inputs = np.hstack([ones, contexts[:, 3:4], standard])
    penalties = np.full((contexts.shape[1], inputs.shape[1]), INTERACTION_PENALTY)
    penalties[0] = [0.1, _SUMMARY_PENALTY, *[PENALTY] * size]
    prior = np.zeros_like(penalties)
    prior[0, :2] = -3, 1
    regression = Regression(inputs, contexts, examples.is_link, folds.seen_share, penalties, prior)
    weights = regression.fit(examples.weights, prior)

    effects = weights[:, 2:] + weights[:, 1:2] * context_weights[2]
    directions = np.zeros((2 * len(weights), compressed.shape[1]), np.float32)
    directions[1:, :size] = np.vstack([context_weights, effects]) / spreads
    offsets = np.r_[1, np.zeros(len(context_weights)), weights[:, 0]] - directions @ means
    offsets[len(weights)] -= np.log(folds.odds_ratio)
    limits = np.stack([contexts.min(axis=0), contexts.max(axis=0)])
    ranker = QuadraticRanker(inverse_scales, means, directions, offsets.astype(np.float32), limits)
    unseen = _unseen_log_odds(regression, examples, weights)
    findings = measure_outlook(examples, unseen, ranker, examples.layout.names, examples.layout.symmetric)
    findings |= {"folds": folds.count, "hidden": "latest" if folds.periods else "random"}
    return Learned(ranker, (examples.far_links + 0.5) / (examples.far_popularity + 1), findings)
