"""Turns the ranker's log-odds into those of a link in the user's network, and keeps their order."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.predictors.auto.examples import Examples, sample_others, sample_rows
from dlinkpred.predictors.auto.logistic import Regression
from dlinkpred.scoring.auto.fitted import Neighbourhoods
from dlinkpred.scoring.auto.ranker import KNOTS, QuadraticRanker
from dlinkpred.scoring.ranker import probability

_BEND_PENALTY, _LEAST_SLOPE = 5.0, 0.3
_ROWS_SAMPLED, _LINKS_SAMPLED = 800, 100_000
_LARGEST_SHIFT, _MOST_TIMES_MEAN = 1.0, 8


def fit_curve(regression: Regression, unseen: np.ndarray) -> np.ndarray:
    """The log-odds that unseen examples really have, where the ranker gives them `KNOTS`."""
    inner = KNOTS[1:-1]

    def pieces(values: np.ndarray) -> np.ndarray:
        above = np.maximum(values[:, None] - inner, 0)
        return np.column_stack([np.ones_like(values), values, above]).astype(np.float32)

    straight = np.array([[0, 1, *np.zeros(len(inner))]])
    bent = dataclasses.replace(
        regression, inputs=pieces(unseen), contexts=regression.contexts[:, :1], prior=straight
    )
    curve = pieces(KNOTS) @ bent.fit(np.full(straight.shape, _BEND_PENALTY), straight)[0]
    rises = np.r_[0, np.maximum(np.diff(curve), _LEAST_SLOPE * np.diff(KNOTS)).cumsum()]
    return np.asarray(rises + curve[2] - rises[2])


@dataclass(frozen=True, eq=False)
class Totals(Bundle):
    """The missing links to expect for each known link, from what the folds hid."""

    rate: float
    most_chance: float
    other_factor: float
    """The ranker knows little of pairs that are no candidates. Their chances are cut off, then scaled."""

    @staticmethod
    def of(examples: Examples, ranker: QuadraticRanker) -> Totals:
        missed = examples.hidden_links - np.count_nonzero(examples.is_link & examples.is_checked)
        most_chance = float(_MOST_TIMES_MEAN * missed / (examples.other_weights.sum() + 1))
        guessed = examples.other_weights @ probability(ranker.log_odds(examples.others)).clip(max=most_chance)
        return Totals(
            examples.hidden_links / max(1, examples.known_links), most_chance, float(missed / (guessed + 1))
        )


def match_total(around: Neighbourhoods, ranker: QuadraticRanker, totals: Totals) -> QuadraticRanker:
    """Shift the log-odds until the chances of some rows' pairs add up to the links that they should miss.

    The whole network has more links than a fold, so a pair has larger features without being likelier.
    """
    plan, lookup = around.plan, around.lookup()
    linked = plan.rows.by_popularity[plan.rows.is_linked[plan.rows.by_popularity]]
    count = min(_ROWS_SAMPLED, _LINKS_SAMPLED * len(linked) / plan.rows.degrees.sum(dtype=float))
    rows = sample_rows(linked, max(1, round(count)))
    candidates = plan.candidates(rows, lookup)
    others, other_weights = sample_others(plan, lookup, rows, candidates)
    candidates = candidates.where(plan.columns.is_linked[candidates.indices])
    if otherwise := around.evidence.linked_otherwise:
        candidates = candidates.without(otherwise.take(rows))
    pieces = [ranker.log_odds(features) for features in plan.features(rows, candidates, lookup)]
    of_candidates, of_others = np.concatenate([np.empty(0, np.float32), *pieces]), ranker.log_odds(others)
    wanted, shift = totals.rate * plan.rows.degrees[rows].sum(dtype=float), 0.0
    for _ in range(12):
        found = probability(of_candidates + shift).sum(dtype=float)
        found += (
            totals.other_factor * other_weights @ probability(of_others + shift).clip(max=totals.most_chance)
        )
        shift += np.log((wanted + 1) / (found + 1))
    return dataclasses.replace(ranker, curve=ranker.curve + np.clip(shift, -_LARGEST_SHIFT, _LARGEST_SHIFT))
