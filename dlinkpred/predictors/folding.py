"""Folds sources into a factor model: their factors follow from their links, and the targets' stay."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.network import Network
from dlinkpred.scoring.factors import Embedding, Factors
from dlinkpred.scoring.matrices import MeanProduct
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.scorer import Scorer
from dlinkpred.scoring.scores import Scores

type Fold = Callable[[Any, Embedding], Embedding]
"""From some sources' links, as a SciPy matrix, and all targets' factors, to those sources' factors."""

_ROWS_A_TASK = 512


def too_old() -> InputError:
    return InputError("this model is of an earlier release, and lacks what new links need; fit it again")


def _targets_of(scorer: Scorer) -> Embedding:
    if isinstance(scorer, Factors):
        return scorer.right
    if isinstance(scorer, MeanProduct):
        return Embedding.side_by_side(scorer.targets, 1 / len(scorer.targets))
    raise too_old()


def _widened(targets: Embedding, width: int) -> Embedding:
    """Nothing is known of a new node as a target, so it gets no factors and the lowest bias."""
    if not (more := width - len(targets.biases)):
        return targets
    biases = np.pad(targets.biases, (0, more), constant_values=targets.biases.min())
    return Embedding(np.pad(targets.factors, [(0, more), (0, 0)]), biases)


def _fold_rows(
    fold: Fold, links: Block, rows: np.ndarray, targets: Embedding, first: int, stop: int
) -> Embedding:
    folded = fold(links.take(rows).to_scipy()[:, : len(targets.biases)], targets)
    height = stop - first
    factors, biases = np.zeros((height, targets.factors.shape[1]), np.float32), np.zeros(height, np.float32)
    factors[rows - first], biases[rows - first] = folded.factors, folded.biases
    return Embedding(factors, biases, first)


def fold_in(model: Model, network: Network, rows: np.ndarray, fold: Fold) -> Scores:
    """Scores that are valid for `rows`."""
    targets: Lazy[Embedding] = model.scores.shared or task(_targets_of, model.scores.parts[0])
    batches = np.array_split(rows, -(-len(rows) // _ROWS_A_TASK))
    bounds = [0, *(int(some[0]) for some in batches[1:]), network.shape[0]]
    parts = [
        task(_fold_rows, fold, network.links.covering(some), some, targets, first, stop)
        for some, first, stop in zip(batches, bounds, bounds[1:])
    ]
    return Scores(bounds, parts, task(_widened, targets, network.shape[1]))
