"""What a user may expect of a blend, and which methods carry it."""

from collections.abc import Sequence

import numpy as np

from dlinkpred.predictors.auto.examples import Examples, Lesson
from dlinkpred.predictors.base import Findings
from dlinkpred.scoring.ranker import BASE_RATE, Ranker

_PAIRS_EXPLAINED = 400
_NAMES_SHOWN = 5


def measure_outlook(untaught: Ranker, final: Ranker, lessons: Sequence[Lesson]) -> Findings:
    """`untaught` has not learned from these lessons, so its precision on them is honest."""
    examples = Examples.join([lesson.candidates for lesson in lessons])
    hidden = sum(lesson.hidden_links for lesson in lessons)
    order = np.argsort(-untaught.log_odds(examples.columns), kind="stable")
    top = order[np.cumsum(examples.weights[order]) <= hidden]
    findings: Findings = {"checked_links": hidden, "weights": {}}
    if len(top):
        findings["expected_precision"] = round(int(examples.is_link[top].sum()) / hidden, 4)
        # A method's weight is how far it moves pairs apart, from the top of the list to its end.
        some = np.concatenate([part[:: 1 + 2 * len(part) // _PAIRS_EXPLAINED] for part in (top, order)])
        parts = final.contributions(examples.take(some).columns)
        spreads = {name: float(part.std()) + 1e-12 for name, part in parts.items() if name != BASE_RATE}
        ranked = sorted(spreads.items(), key=lambda item: -item[1])
        findings["weights"] = {name: round(spread / sum(spreads.values()), 3) for name, spread in ranked}
    return findings


def describe(findings: Findings) -> str:
    if "expected_precision" not in findings:
        return "auto: too few links to measure a precision; the blend is close to a plain average of methods"
    weights = ", ".join(
        f"{name} {share:.0%}" for name, share in list(findings["weights"].items())[:_NAMES_SHOWN]
    )
    return (
        f"auto: precision {findings['expected_precision']:.3f} on {findings['checked_links']:,} hidden links "
        f"that its ranker did not train on (hits among as many top pairs)\nauto: most weight on {weights}"
    )
