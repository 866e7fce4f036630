"""Training examples from one fold: hidden links among its candidates, and among its other pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block, from_keys, to_keys
from dlinkpred.predictors.auto.recipe import Recipe
from dlinkpred.scoring.blend import Features
from dlinkpred.scoring.ranker import Columns

_NON_LINKS_A_LINK = 12
_OTHERS_A_LINK = 20
_LEVELS = 128
_ENOUGH_HIDDEN_LINKS = 2_500
"""In one fold, for the few weights of the model of other pairs."""


@dataclass(frozen=True, eq=False)
class Examples(Bundle):
    names: list[str]
    values: np.ndarray
    """A row for each feature."""
    is_link: np.ndarray
    weights: np.ndarray
    """How many pairs each example stands for."""

    @staticmethod
    def of(columns: Columns, is_link: np.ndarray, weights: np.ndarray) -> Examples:
        names, values = zip(*columns)
        return Examples(list(names), np.array(values, np.float32), is_link, weights.astype(np.float32))

    @staticmethod
    def join(parts: Sequence[Examples]) -> Examples:
        arrays = zip(*((part.values, part.is_link, part.weights) for part in parts))
        return Examples(parts[0].names, *(np.concatenate(some, axis=-1) for some in arrays))

    @property
    def columns(self) -> Columns:
        return list(zip(self.names, self.values))

    def take(self, kept: np.ndarray) -> Examples:
        return Examples(self.names, self.values.take(kept, axis=1), self.is_link[kept], self.weights[kept])


def _candidate_examples(
    features: Features, hidden: Block, keys: np.ndarray, proposers: list[str], seed: int
) -> Examples:
    """Every hidden link, and a sample of the other candidates: mostly those that a proposer rates highly."""
    scores = {name: features.scorers[name].pairs(*from_keys(keys)) for name in proposers}
    is_link, standing = hidden.holds(keys), np.zeros(len(keys))
    for values in scores.values():
        levels = np.sort(values)[:: 1 + len(keys) // _LEVELS]
        standing = np.maximum(standing, np.searchsorted(levels, values) / max(1, len(levels)))
    chances = 1 / (1.05 - standing)
    chances = np.minimum(1, chances * _NON_LINKS_A_LINK * max(10, is_link.sum()) / max(1, chances.sum()))
    chances[is_link] = 1
    kept = np.random.default_rng(seed).random(len(keys)) < chances
    known = {name: values[kept] for name, values in scores.items()}
    return Examples.of(
        features.of_candidates(*from_keys(keys[kept]), **known), is_link[kept], 1 / chances[kept]
    )


def _other_examples(
    features: Features, links: Block, hidden: Block, rows: np.ndarray, candidates: np.ndarray, seed: int
) -> Examples:
    """These rows' hidden links that are no candidates, and a sample of their other pairs."""
    some, random = hidden.take(rows), np.random.default_rng(seed)
    missed = to_keys(np.repeat(rows, some.degrees()), some.indices)
    draws = _OTHERS_A_LINK * max(50, len(missed))
    drawn = to_keys(random.choice(rows, draws), random.integers(links.width, size=draws))
    keys = np.concatenate([missed, drawn[~hidden.holds(drawn) & ~links.holds(drawn)]])
    is_link = np.arange(len(keys)) < len(missed)
    sources, targets = from_keys(keys)
    kept = (
        ~Block.of_keys([candidates], 0, links.height, links.width).holds(keys)
        & (features.row_facts[0, sources] > 0)
        & (features.column_facts[0, targets] > 0)
    )
    kept &= (sources < targets) | (not features.symmetric)
    weights = np.where(is_link, 1, len(rows) * links.width / draws)
    return Examples.of(features.of_others(sources[kept], targets[kept]), is_link[kept], weights[kept])


@dataclass(frozen=True, eq=False)
class Lesson(Bundle):
    """What some rows of a fold teach."""

    candidates: Examples
    others: Examples
    hidden_links: int


def draw_lesson(
    features: Features,
    links: Block,
    hidden: Block,
    rows: np.ndarray,
    keys: np.ndarray,
    recipe: Recipe,
    seed: int,
) -> Lesson:
    keys = keys[np.isin(keys >> 32, rows)]
    candidates = _candidate_examples(features, hidden, keys, recipe.proposers, seed)
    some = hidden.take(rows)
    count = (
        int((np.repeat(rows, some.degrees()) < some.indices).sum())
        if features.symmetric
        else len(some.indices)
    )
    few = rows[:: 1 + len(hidden.indices) // _ENOUGH_HIDDEN_LINKS]
    return Lesson(candidates, _other_examples(features, links, hidden, few, keys, seed + 1), count)
