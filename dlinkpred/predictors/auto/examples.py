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
from dlinkpred.graph.keys import to_keys
from dlinkpred.graph.network import Network
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.predictors.auto.folds import HIDDEN_SHARE, Folds
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.fitted import Neighbourhoods
from dlinkpred.scoring.auto.layers import frozen, union, values_of, with_values
from dlinkpred.scoring.auto.lookup import Lookup
from dlinkpred.scoring.auto.plan import Plan
from dlinkpred.scoring.auto.searching import neighbourhoods_of, task_count

GROUPS = 4
"""Pairs are dealt into groups, so that a ranker can be checked on a group that it has not seen."""
NEGATIVES_PER_LINK, _FEWEST_NEGATIVES = 6, 80_000
_MOST_HIDDEN_ENTRIES = 80_000
_FEWEST_ROWS, _ROWS_FOR_BASE_RATE = 256, 128
_MOST_PARTS, _OTHER_PAIRS = 8, 10_000
_PERIODS_CHECKED = 2
"""The latest ones are most like the next."""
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
    is_checked: np.ndarray
    """Whether it counts toward the precision to expect. Pairs of nodes that a fold hid whole do not."""
    hidden_links: float
    """Those that count toward it, candidates or not. Without direction, a link counts at both its ends."""
    known_links: float
    others: np.ndarray
    other_weights: np.ndarray
    """The features of some pairs that are no candidates, and how many each stands for."""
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


def sample_rows(rows: np.ndarray, count: int) -> np.ndarray:
    """Evenly through their order, which is by popularity, so that hubs have their share."""
    count = min(len(rows), count)
    return np.sort(rows[((np.arange(count) + 0.5) * len(rows) / max(1, count)).astype(int)])


def all_features(plan: Plan, lookup: Lookup, rows: np.ndarray, columns: Block) -> np.ndarray:
    nothing = np.empty((0, len(plan.feature_names)), np.float32)
    return np.concatenate([nothing, *plan.features(rows, columns, lookup)])


def sample_others(
    plan: Plan, lookup: Lookup, rows: np.ndarray, candidates: Block, count: int = _OTHER_PAIRS
) -> tuple[np.ndarray, np.ndarray]:
    """The features of random pairs of linked nodes that are no candidates, and how many each stands for."""
    sides = np.flatnonzero(plan.rows.is_linked[rows]), np.flatnonzero(plan.columns.is_linked)
    pairs, random = len(sides[0]) * len(sides[1]), np.random.default_rng(0)
    keys = to_keys(*(random.choice(side, min(count, pairs)) for side in sides))
    drawn = Block.of_keys([keys], 0, len(rows), candidates.width)
    others = drawn.without(candidates).without(plan.skipped.by_row.take(rows))
    weights = np.full(len(others.indices), pairs / max(1, len(drawn.indices)))
    return all_features(plan, lookup, rows, others), weights


def _by_promise(plan: Plan, rows: np.ndarray, proposals: list[Block]) -> Block:
    """The candidates, weighted by a rough guess from how strongly they are proposed and how popular."""

    def relative(values: np.ndarray) -> np.ndarray:
        roots = np.sqrt(values)
        return np.asarray(roots / (roots.sum() + 1e-30) * len(roots))

    found = union(proposals, len(rows), proposals[0].width)
    strengths = np.zeros(len(found.indices))
    for block in proposals:
        strengths[found.find(block.keys())] += relative(values_of(block))
    popularity = plan.rows.popularity[rows[found.rows()]] * plan.columns.popularity[found.indices]
    return with_values(found, strengths.astype(np.float32) + relative(popularity))


def _chances_to_keep(promise: np.ndarray, wanted: float) -> np.ndarray:
    """Promising pairs are the hard negatives, so more of them are kept."""
    chances = np.empty(len(promise))
    chances[np.argsort(-promise)] = np.arange(1, len(promise) + 1) ** -0.5
    return np.asarray(np.minimum(1, chances * wanted / (chances.sum() + 1e-30)))


def _far_totals(
    plan: Plan, rows: np.ndarray, hidden: Block, is_column: np.ndarray, lookup: Lookup
) -> tuple[float, float]:
    places = np.arange(len(rows))[:: 1 + len(rows) // _ROWS_FOR_BASE_RATE]
    far = hidden.take(places).without(plan.reach(rows[places], lookup))
    popularity = plan.columns.popularity[is_column].sum(dtype=float)
    return len(far.indices), float(plan.rows.popularity[rows[places]].sum(dtype=float) * popularity)


def _collect_examples(
    around: Neighbourhoods, hidden: Block, folds: Folds, number: int, share: float, part: tuple[int, int]
) -> Examples:
    """From one part of the rows, with about `share` of the fold's hidden links in all parts together."""
    plan, lookup, seed = around.plan, around.lookup(), derive_seed(folds.seed, "examples", number)
    # A fold leaves some nodes without links. They are examples only if the user's network has such nodes.
    new_sides = {nodes.side for nodes in folds.new_nodes}
    is_row, is_column = (
        nodes.is_active
        if side in new_sides or (new_sides and around.evidence.graph.same_nodes)
        else nodes.is_linked
        for side, nodes in (("source", plan.rows), ("target", plan.columns))
    )
    all_rows = plan.rows.by_popularity[is_row[plan.rows.by_popularity]]
    rows = sample_rows(all_rows, max(_FEWEST_ROWS, round(share * len(all_rows))))
    # If there are few rows, all are taken and their pairs are thinned out.
    thinning = min(1.0, share * len(all_rows) / max(1, len(rows)))
    rows = rows[part[0] :: part[1]]
    hidden, candidates = hidden.take(rows), _by_promise(plan, rows, plan.proposals(rows, lookup))
    hidden, candidates = (pairs.where(is_column[pairs.indices]) for pairs in (hidden, candidates))
    if otherwise := around.evidence.linked_otherwise:
        candidates = candidates.without(otherwise.take(rows))
    far_totals = _far_totals(plan, rows, hidden, is_column, lookup)

    def noise(pairs: Block, purpose: int) -> np.ndarray:
        sources = frozen(rows[pairs.rows()], np.int32)
        return np.asarray(pair_noise(purpose, sources, pairs.indices, plan.symmetric))

    if thinning < 0.99:
        candidates, hidden = (pairs.where(noise(pairs, seed) < thinning) for pairs in (candidates, hidden))
    is_link = hidden.holds(candidates.keys())
    wanted = max(_FEWEST_NEGATIVES / (folds.count * part[1]), NEGATIVES_PER_LINK * len(hidden.indices))
    chances = np.where(is_link, 1, _chances_to_keep(values_of(candidates), wanted))
    kept = np.random.default_rng([seed, part[0]]).random(len(chances)) < chances
    others, other_weights = sample_others(
        plan, lookup, rows, candidates, _OTHER_PAIRS // (folds.count * part[1])
    )
    candidates = candidates.where(kept)

    def are_checked(pairs: Block) -> np.ndarray:
        are_linked = plan.rows.is_linked[rows[pairs.rows()]] & plan.columns.is_linked[pairs.indices]
        return np.asarray(are_linked & (not folds.periods or number < _PERIODS_CHECKED))

    # A period's pairs share its bursts of activity, so they stay together.
    groups = np.full(kept.sum(), number) if len(folds.periods) > 2 else noise(candidates, 0) * GROUPS
    return Examples(
        Layout(plan.feature_names, len(plan.names.of_row), plan.is_path, plan.symmetric),
        all_features(plan, lookup, rows, candidates),
        is_link[kept],
        (1 / chances[kept]).astype(np.float32),
        groups.astype(np.int8),
        are_checked(candidates),
        int(are_checked(hidden).sum()),
        thinning * float(plan.rows.degrees[rows].sum(dtype=float)),
        others,
        thinning * other_weights,
        *far_totals,
    )


def _fold_examples(network: Network, folds: Folds, budget: Budget, number: int) -> list[Lazy[Examples]]:
    training, hidden = folds.split(network, number)
    share = min(1.0, _MOST_HIDDEN_ENTRIES / (folds.count * HIDDEN_SHARE * network.n_entries))
    around, whole, parts = (
        neighbourhoods_of(training, budget),
        hidden.whole(),
        min(_MOST_PARTS, task_count(network)),
    )
    return [
        task(_collect_examples, around, whole, folds, number, share, (part, parts)) for part in range(parts)
    ]


def _learn_from_fold(network: Network, folds: Folds, budget: Budget, number: int) -> Examples:
    return Examples.join(compute(_fold_examples(network, folds, budget, number)))


def examples_of(network: Network, folds: Folds, budget: Budget) -> Iterator[Lazy[Examples]]:
    """Large folds take turns, so that only one fold's lists are in memory."""
    is_small = network.n_entries + sum(side.links.count() for side in network.side) <= _FEW_ENTRIES
    for number in range(folds.count):
        if is_small:
            yield task(_learn_from_fold, network.in_one_piece, folds, budget, number)
        else:
            yield from persist(_fold_examples(network, folds, budget, number), "hiding links")
