"""A network with one part of its links hidden, or none: its features and candidates, as tasks."""

import itertools
import math

import numpy as np

from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute_one, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import weighted_bounds
from dlinkpred.graph.network import Network
from dlinkpred.metrics import splits
from dlinkpred.predictors.auto.examples import Lesson, draw_lesson
from dlinkpred.predictors.auto.ingredients import cut_candidates, fit_features, propose
from dlinkpred.predictors.auto.recipe import PARTS, Recipe

_FEWEST_A_TASK, _MOST_A_TASK = 100_000, 1_000_000
_CANDIDATES_A_FOLD = 2_000_000
"""A fold of a larger network looks at a sample of the sources."""


def _hide_part(network: Network, number: int | None, seed: int) -> tuple[Network, Block, Block]:
    """The network without one part of its links, the links that it keeps, and that part."""
    rest, hidden = splits.hide_fold(network, -1 if number is None else number, PARTS, seed)
    persist([rest.graph])
    return rest, compute_one(rest.links.whole()), compute_one(hidden.whole())


def _batches(rows: np.ndarray, candidates: np.ndarray) -> list[np.ndarray]:
    total = candidates[rows].sum()
    count = min(math.ceil(total / _FEWEST_A_TASK), max(16, math.ceil(total / _MOST_A_TASK)))
    spans = itertools.pairwise(weighted_bounds(candidates[rows], count))
    return [rows[first:stop].astype(np.int32) for first, stop in spans]


class Fold:
    """`number` is the hidden part. With None, all links are known and every source gets candidates."""

    def __init__(self, network: Network, recipe: Recipe, seed: int, number: int | None) -> None:
        self.network, self.recipe, self.seed, self.number = network, recipe, seed, number
        parts = task(_hide_part, network.in_one_piece, number, derive_seed(seed, "parts"))
        self.links, self.hidden = parts.item(1), parts.item(2)
        self.features = fit_features(parts.item(0), recipe, derive_seed(seed, "features", number))
        expected = np.minimum(2 * recipe.depths(network.source_degrees), network.shape[1])
        chance = 1 if number is None else _CANDIDATES_A_FOLD / expected.sum()
        draws = np.random.default_rng(derive_seed(seed, "rows", number)).random(len(expected))
        self.batches = _batches(np.flatnonzero(draws < chance), expected)
        keys = [task(propose, self.features, self.links, rows, recipe) for rows in self.batches]
        if not network.bipartite:
            keys = [task(cut_candidates, keys, int(rows[0]), int(rows[-1]) + 1) for rows in self.batches]
        self.candidates = keys
        """The keys of each batch's candidates."""

    def lessons(self) -> list[Lazy[Lesson]]:
        stage = Stage("lessons", lambda: (self.network.fingerprint, self.seed, self.number))
        shared, lessons = (self.features, self.links, self.hidden), []
        for place, (rows, keys) in enumerate(zip(self.batches, self.candidates)):
            seed = derive_seed(self.seed, "lesson", self.number, place)
            lessons.append(stage.keep(place, task(draw_lesson, *shared, rows, keys, self.recipe, seed)))
        return lessons
