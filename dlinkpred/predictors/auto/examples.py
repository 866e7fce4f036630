"""Training examples: the candidates of a fold's rows, and whether each is a hidden link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.network import Network
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.predictors.auto.folds import HIDDEN_ENTRIES, HIDDEN_SHARE, Folds
from dlinkpred.scoring.auto.fitted import Neighbourhoods
from dlinkpred.scoring.auto.layers import frozen
from dlinkpred.scoring.auto.neighbours import ListSource
from dlinkpred.scoring.auto.plan import Plan
from dlinkpred.scoring.auto.searching import neighbourhoods_of, task_count

GROUPS = 4
"""Pairs are dealt into groups, so that a ranker can be checked on a group that it has not seen."""
NEGATIVES_PER_LINK, _FEWEST_NEGATIVES = 6, 2000
_FEWEST_ROWS, _ROWS_FOR_BASE_RATE = 256, 128
_MOST_PARTS = 8
_FEW_ENTRIES = 50_000
"""One task does a whole fold of such a network."""


@dataclass(frozen=True, eq=False)
class Layout(Bundle):
    """What the features are."""

    names: list[str]
    column_degree: int
    """The place of the column's degree. The row's is first."""
    is_path: np.ndarray
    symmetric: bool


@dataclass(frozen=True, eq=False)
class Examples(Bundle):
    layout: Layout
    features: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray
    """How many candidates each one stands for."""
    groups: np.ndarray
    hidden_links: float
    """Of these rows, candidates or not. Without direction, a link counts at both its ends."""
    far_links: float
    far_popularity: float
    """Of some of the rows: hidden links that no path reaches, and the sum of all their pairs' popularity."""

    @staticmethod
    def join(parts: Sequence[Examples]) -> Examples:
        layouts, *fields = zip(*(part.parts().values() for part in parts))
        joined: list[Any] = [
            np.concatenate(values) if np.ndim(values[0]) else sum(values) for values in fields
        ]
        return Examples(layouts[0], *joined)


def _sample_rows(rows: np.ndarray, share: float) -> np.ndarray:
    """Evenly through their order, which is by popularity, so that hubs have their share."""
    count = min(len(rows), max(_FEWEST_ROWS, round(share * len(rows))))
    return np.sort(rows[((np.arange(count) + 0.5) * len(rows) / max(1, count)).astype(int)])


def _chances_to_keep(features: np.ndarray, wanted: float) -> np.ndarray:
    """Pairs with much evidence are the hard negatives, so more of them are kept."""
    sizes = np.abs(features[:: 1 + len(features) // 4096]).mean(axis=0) + np.float32(1e-20)
    evidence = np.sqrt(np.abs(features)) @ sizes**-0.5
    chances = np.empty(len(features))
    chances[np.argsort(-evidence, kind="stable")] = np.arange(1, len(features) + 1) ** -0.5
    return np.asarray(np.minimum(1, chances * wanted / chances.sum()))


def _far_totals(
    plan: Plan, rows: np.ndarray, hidden: Block, is_column: np.ndarray, source: ListSource
) -> tuple[float, float]:
    places = np.arange(len(rows))[:: 1 + len(rows) // _ROWS_FOR_BASE_RATE]
    far = hidden.take(places).without(plan.reach(rows[places], source))
    popularity = plan.columns.popularity[is_column].sum(dtype=float)
    return len(far.indices), float(plan.rows.popularity[rows[places]].sum(dtype=float) * popularity)


def _collect_examples(
    around: Neighbourhoods, hidden: Block, folds: Folds, share: float, part: tuple[int, int], seed: int
) -> Examples:
    """From one part of the rows, with about `share` of the fold's hidden links in all parts together."""
    plan, source = around.plan, around.source()
    # A fold leaves some nodes without links. They are examples only if the user's network has such nodes.
    new_sides = {nodes.side for nodes in folds.new_nodes}
    is_row, is_column = (
        nodes.is_active
        if side in new_sides or (new_sides and around.evidence.graph.same_nodes)
        else nodes.is_linked
        for side, nodes in (("source", plan.rows), ("target", plan.columns))
    )
    all_rows = plan.rows.by_popularity[is_row[plan.rows.by_popularity]]
    rows = _sample_rows(all_rows, share)
    # If there are few rows, all are taken and their pairs are thinned out.
    thinning = min(1.0, share * len(all_rows) / max(1, len(rows)))
    rows = rows[part[0] :: part[1]]
    hidden, candidates = hidden.take(rows), plan.candidates(rows, source)
    hidden, candidates = (pairs.where(is_column[pairs.indices]) for pairs in (hidden, candidates))
    if otherwise := around.evidence.linked_otherwise:
        candidates = candidates.without(otherwise.take(rows))
    far_totals = _far_totals(plan, rows, hidden, is_column, source)

    def noise(pairs: Block, purpose: int) -> np.ndarray:
        sources = frozen(rows[pairs.rows()], np.int32)
        return np.asarray(pair_noise(purpose, sources, pairs.indices, plan.symmetric))

    if thinning < 0.99:
        candidates, hidden = (pairs.where(noise(pairs, seed) < thinning) for pairs in (candidates, hidden))
    nothing = np.empty((0, len(plan.feature_names)), np.float32)
    features = np.concatenate([nothing, *plan.features(rows, candidates, source)])
    is_link = hidden.holds(candidates.keys())
    wanted = max(_FEWEST_NEGATIVES, NEGATIVES_PER_LINK * len(hidden.indices))
    chances = np.where(is_link, 1, _chances_to_keep(features, wanted)) if len(features) else np.empty(0)
    kept = np.random.default_rng([seed, part[0]]).random(len(chances)) < chances
    groups = (noise(candidates.where(kept), 0) * GROUPS).astype(np.int8)
    weights = (1 / chances[kept]).astype(np.float32)
    layout = Layout(plan.feature_names, len(plan.names.of_row), plan.is_path, plan.symmetric)
    return Examples(layout, features[kept], is_link[kept], weights, groups, len(hidden.indices), *far_totals)


def _fold_examples(network: Network, folds: Folds, number: int) -> list[Lazy[Examples]]:
    training, hidden = folds.split(network, number)
    share = min(1.0, HIDDEN_ENTRIES / (folds.count * HIDDEN_SHARE * network.n_entries))
    around, whole, parts = neighbourhoods_of(training), hidden.whole(), min(_MOST_PARTS, task_count(network))
    seed = derive_seed(folds.seed, "examples", number)
    return [
        task(_collect_examples, around, whole, folds, share, (part, parts), seed) for part in range(parts)
    ]


def _learn_from_fold(network: Network, folds: Folds, number: int) -> Examples:
    return Examples.join(compute(_fold_examples(network, folds, number)))


def examples_of(network: Network, folds: Folds) -> Iterator[Lazy[Examples]]:
    """Large folds take turns, so that only one fold's lists are in memory."""
    is_small = network.n_entries + sum(side.links.count() for side in network.side) <= _FEW_ENTRIES
    for number in range(folds.count):
        if is_small:
            yield task(_learn_from_fold, network.in_one_piece, folds, number)
        else:
            yield from persist(_fold_examples(network, folds, number), "hiding links")
