"""Whether the best method's lead is real, by paired t-tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy import stats

from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.evaluation.runs import Run
from dlinkpred.text import printable

LEVEL = 0.05


@dataclass(frozen=True)
class Verdict:
    """As text, it is a sentence or two.

    Attributes
    ----------
    best : str
        The method that comes first.
    runner_up : str or None
        The one that it is least sure to beat; None if there is no other.
    metric : str
        What they are compared in.
    lead : float
        The best one's mean less the runner-up's.
    p_value : float or None
        Two-sided; None if nothing could be tested, for the `reason` given.
    """

    best: str
    runner_up: str | None
    metric: str
    lead: float = 0.0
    p_value: float | None = None
    reason: str = ""

    @property
    def is_real(self) -> bool:
        return self.lead > 0 and self.p_value is not None and self.p_value < LEVEL

    def __str__(self) -> str:
        best, other = printable(self.best), printable(self.runner_up)
        if self.runner_up is None:
            return f"Only {best} was measured, so there is no lead to test."
        if self.lead <= 0:
            place = "equals it" if self.lead == 0 else f"is ahead by {-self.lead:.2g}"
            return f"No clear winner: {best} comes first, but in {self.metric} {other} {place}."
        lead = f"lead of {self.lead:.2g} in {self.metric} over {other}"
        if self.p_value is None:
            return f"{best} comes first, but its {lead} is untested: {self.reason}."
        chance = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        if self.is_real:
            return f"{best} is best, and its {lead} is real ({chance})."
        return f"No clear winner: {best} comes first, but its {lead} may be chance ({chance})."


def overlap_factor(protocol: Protocol) -> float:
    """How much wider the standard error is, since splits share training links (Nadeau and Bengio 2003)."""
    fraction = protocol.test_fraction or 0.0
    return math.sqrt(1 + protocol.repeats * fraction / (1 - fraction))


def _paired_test(first: np.ndarray, second: np.ndarray, widening: float = 1.0) -> float:
    differences = first - second
    if len(differences) < 2:
        return 1.0
    if np.allclose(differences, differences[0], rtol=1e-9, atol=0):  # SciPy would divide by no spread
        return float(differences[0] == 0)
    result = stats.ttest_rel(first, second)
    return float(2 * stats.t.sf(abs(result.statistic) / widening, result.df))


def values_of(runs: Sequence[Run], metric: str) -> np.ndarray:
    return np.array([run.quality.metrics[metric] for run in runs])


def _p_value(best: Sequence[Run], other: Sequence[Run], metric: str, protocol: Protocol) -> float:
    over_repeats = _paired_test(values_of(best, metric), values_of(other, metric), overlap_factor(protocol))
    if not protocol.is_fixed:
        return over_repeats
    # Repeats of one split tell only of the methods' seeds, so the lead must hold over the sources too.
    first, second = (_group_means(runs, metric) for runs in (best, other))
    return max(over_repeats, _paired_test(first, second))


def _group_means(runs: Sequence[Run], metric: str) -> np.ndarray:
    groups = [run.quality.by_group[metric] for run in runs]
    # Each repeat samples other sources, so one must stand for all.
    return np.array(groups[0]) if runs[0].quality.sampled_sources else np.mean(groups, axis=0)


def _obstacle(runs: Sequence[Run], metric: str, protocol: Protocol) -> str:
    if protocol.is_fixed and metric not in runs[0].quality.by_group:
        return f"one split can test only {', '.join(runs[0].quality.by_group)}"
    return "that takes several repeats" if protocol.repeats < 2 else ""


def judge(ranked: dict[str, list[Run]], metric: str, protocol: Protocol) -> Verdict:
    """The first method must beat each other one, so many rivals need no correction."""
    (label, best), *others = ranked.items()
    obstacle = _obstacle(best, metric, protocol)
    verdicts = [
        Verdict(
            label,
            rival,
            metric,
            float(values_of(best, metric).mean() - values_of(runs, metric).mean()),
            None if obstacle else _p_value(best, runs, metric, protocol),
            obstacle,
        )
        for rival, runs in others
    ]
    return max(
        verdicts,
        key=lambda it: (it.lead <= 0, it.lead > 0 and (it.p_value or 0), -it.lead),
        default=Verdict(label, None, metric),
    )
