"""Fits the ranker by penalized logistic regression, and checks it on examples that it has not seen."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.kernels.quadratic import compress
from dlinkpred.predictors.auto.calibration import Totals, fit_curve
from dlinkpred.predictors.auto.correction import fit_correction
from dlinkpred.predictors.auto.examples import Examples, Layout
from dlinkpred.predictors.auto.folds import Folds
from dlinkpred.predictors.auto.logistic import Regression
from dlinkpred.predictors.auto.outlook import measure_outlook
from dlinkpred.scoring.auto.layers import frozen
from dlinkpred.scoring.auto.ranker import KNOTS, QuadraticRanker

PENALTIES = (20, 200), (60, 1000), (200, 5000), (600, 25_000)
"""The choices: for a feature's weight, and for each change of it with a context."""
TOLERANCE = 0.003
"""The strongest penalties are chosen whose loss on unseen examples is within this share of the best."""
_SUMMARY_PENALTY = 1.0
_SMALLEST_SPREAD = 0.2
"""In log units. A feature that hardly varies in the folds must not count for much where it does."""
_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Learned(Bundle):
    ranker: QuadraticRanker
    base_rate: float
    totals: Totals | None
    """Unknown for the next period."""
    findings: dict


def _inverse_scales(features: np.ndarray) -> np.ndarray:
    """One over the geometric mean of each feature's sizes, zeros aside."""
    sizes = np.abs(features[:: 1 + len(features) // _SAMPLE])
    logarithms = np.log(sizes, where=sizes > 0, out=np.zeros_like(sizes))
    return frozen(np.exp(-logarithms.sum(axis=0) / np.maximum(1, (sizes > 0).sum(axis=0))), np.float32)


def _context_weights(layout: Layout, standard: np.ndarray) -> np.ndarray:
    """The two degrees, and the mean of all features of paths; each with a spread of about one."""
    weights = np.zeros((3, standard.shape[1]), np.float32)
    weights[0, 0] = weights[1, layout.column_degree] = 1
    weights[2] = layout.is_path * standard.std(axis=0).clip(max=1) / layout.is_path.sum()
    weights[2] /= max(_SMALLEST_SPREAD, float((standard @ weights[2]).std()))
    return weights


def _regress(regression: Regression, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and each example's log-odds by weights that did not learn from its group."""
    choices = []
    for plain, varying in PENALTIES:
        choices.append(np.full(regression.prior.shape, float(varying)))
        choices[-1][0] = plain
        choices[-1][0, :2] = _SUMMARY_PENALTY
    weights = regression.fit(choices[1], regression.prior)
    unseen = list(regression.cross_validate(weights, groups, choices))
    losses = np.array([regression.loss(log_odds) for log_odds in unseen])
    chosen = np.flatnonzero(losses <= losses.min() * (1 + TOLERANCE))[-1]
    return regression.fit(choices[chosen], weights), unseen[chosen]


def _or_blank(examples: Examples) -> Examples:
    """Without a single candidate, a blank pair that counts for nothing leaves the ranker as it starts."""
    if len(examples.features):
        return examples
    blank = np.zeros((1, examples.features.shape[1]), np.float32)
    nothing = np.zeros(1, np.float32)
    return dataclasses.replace(
        examples, features=blank, is_link=nothing > 0, weights=nothing, groups=nothing, is_checked=nothing > 0
    )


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
    prior = np.zeros((contexts.shape[1], inputs.shape[1]))
    prior[0, :2] = -3, 1
    regression = Regression(inputs, contexts, examples.is_link, examples.weights, folds.seen_share, prior)
    weights, unseen = _regress(regression, examples.groups)

    effects = weights[:, 2:] + weights[:, 1:2] * context_weights[2]
    directions = np.zeros((2 * len(weights), compressed.shape[1]), np.float32)
    directions[1:, :size] = np.vstack([context_weights, effects]) / spreads
    offsets = np.r_[1, np.zeros(len(context_weights)), weights[:, 0]] - directions @ means
    limits = np.stack([contexts.min(axis=0), contexts.max(axis=0)])
    curve = fit_curve(regression, unseen)
    fitted = np.interp(regression.log_odds(weights), KNOTS, curve).astype(np.float32)
    correction = fit_correction(regression, fitted, standard, means[:size], spreads)
    curve -= np.log(folds.odds_ratio)
    ranker = QuadraticRanker(
        inverse_scales, means, directions, offsets.astype(np.float32), limits, curve, correction
    )
    findings = measure_outlook(examples, unseen, ranker, examples.layout.names, examples.layout.symmetric)
    findings |= {"folds": folds.count, "hidden": "latest" if folds.periods else "random"}
    base_rate = (examples.far_links + 0.5) / (examples.far_popularity + 1)
    return Learned(ranker, base_rate, None if folds.periods else Totals.of(examples, ranker), findings)
