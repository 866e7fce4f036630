"""Fits rankers to examples."""

import dataclasses
from collections.abc import Sequence

import numpy as np
lazy import lightgbm

from dlinkpred.kernels.trees import MOST_LEAVES
from dlinkpred.predictors.auto.examples import Examples, Lesson
from dlinkpred.scoring.blend import DEGREES
from dlinkpred.scoring.ranker import Ranker, Trees, compress, probability, tree_inputs

_PENALTY = 6.0
_TINY_PENALTY = 40.0
"""A few hundred links cannot tell dozens of similar features apart."""
_PRIOR_WEIGHT = 1.5
"""Shared equally by the methods. With few examples the blend stays near that plain average."""
_PRIOR_RATE = 0.01
_FEWEST_LINKS_FOR_TREES = 500
_NEWTON_STEPS = 20


def _logistic_regression(
    inputs: np.ndarray, examples: Examples, prior: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Newton's method with damped steps. `inputs` has a row for each weight."""
    weights = prior.copy()
    for _ in range(_NEWTON_STEPS):
        chances = probability(weights.astype(np.float32) @ inputs)
        slope = inputs @ (examples.weights * (examples.is_link - chances)) - penalties * (weights - prior)
        scaled = inputs * np.sqrt(examples.weights * chances * (1 - chances))
        step = np.linalg.solve(scaled @ scaled.T + np.diag(penalties), slope)
        moves = np.abs(step.astype(np.float32) @ inputs)
        largest = np.quantile(moves, 0.99) if len(moves) else 0
        weights += step / max(1, largest / 3)
        if largest < 0.01:
            break
    return weights


def _fit_linear(examples: Examples, penalty: float = _PENALTY) -> Ranker:
    count, links = len(examples.is_link), int(examples.is_link.sum())
    typical = examples.values[:, examples.is_link] if links else examples.values
    scales = np.abs(typical).sum(axis=1) / max(1, typical.shape[1]) / 4
    scales[scales < 1e-20] = 1
    inputs = np.ones((len(scales) + 1, count), np.float32)
    for row, (values, scale) in enumerate(zip(examples.values, scales)):
        inputs[row] = compress(values, scale)
    means = inputs[:-1].sum(axis=1, dtype=float).astype(np.float32) / max(1, count)
    inputs[:-1] -= means[:, None]
    spreads = np.sqrt(np.square(inputs[:-1]).sum(axis=1) / max(1, count))
    spreads[spreads < 1e-3] = 1
    inputs[:-1] /= spreads[:, None]
    is_method = np.array(examples.names) != DEGREES
    rate = (links + _PRIOR_RATE) / (examples.weights.sum() + 1)
    prior = np.append(_PRIOR_WEIGHT * is_method / is_method.sum(), np.log(rate))
    weights = _logistic_regression(inputs, examples, prior, np.append(np.full(len(scales), penalty), 0.1))
    return Ranker(scales, means, (weights[:-1] / spreads).astype(np.float32), float(weights[-1]))


def fit_background(lessons: Sequence[Lesson]) -> Ranker:
    return _fit_linear(Examples.join([lesson.others for lesson in lessons]))


def fit_ranker(lessons: Sequence[Lesson], seed: int) -> Ranker:
    """Trees join in as the examples allow: on a tiny network they would learn its pairs by heart."""
    examples = Examples.join([lesson.candidates for lesson in lessons])
    links = int(examples.is_link.sum())
    if links < _FEWEST_LINKS_FOR_TREES or examples.is_link.all():
        return _fit_linear(examples, _TINY_PENALTY)
    linear = _fit_linear(examples)
    log_odds = linear.linear(examples.columns)
    settings = {
        "objective": "binary",
        "num_leaves": 24 if links < 10_000 else MOST_LEAVES,
        "learning_rate": 0.06,
        "lambda_l2": 50,
        "feature_fraction": 0.4,
        "extra_trees": True,
        "max_bin": 63,
        "bin_construct_sample_cnt": 20_000,
        "use_missing": False,
        "seed": seed % 2**31,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }
    data = lightgbm.Dataset(
        tree_inputs(examples.columns, log_odds).T,
        examples.is_link,
        weight=examples.weights,
        init_score=log_odds,
    )
    booster = lightgbm.train(settings, data, num_boost_round=int(np.clip(links / 15, 50, 300)))
    return dataclasses.replace(linear, trees=Trees.of(booster))
