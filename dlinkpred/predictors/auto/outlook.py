"""What a user may expect of the ranker, and which evidence carries it."""

import numpy as np

from dlinkpred.predictors.auto.examples import Examples
from dlinkpred.predictors.base import Findings
from dlinkpred.scoring.auto.ranker import QuadraticRanker
from dlinkpred.scoring.ranker import BASE_RATE

_FEWEST_CHECKED = 30
_PAIRS_EXPLAINED = 1000
_NAMES_SHOWN = 5


def measure_outlook(
    examples: Examples,
    unseen_log_odds: np.ndarray,
    ranker: QuadraticRanker,
    names: list[str],
    symmetric: bool,
) -> Findings:
    """Each example's log-odds come from a ranker that did not learn from it, so their precision is honest."""
    order = np.argsort(-unseen_log_odds, kind="stable")
    order = order[examples.is_checked[order]]
    top = order[np.cumsum(examples.weights[order]) <= examples.hidden_links]
    checked = int(examples.hidden_links) // (1 + symmetric)
    findings: Findings = {"checked_links": checked, "weights": {}}
    if len(top) and checked >= _FEWEST_CHECKED:
        findings["expected_precision"] = round(int(examples.is_link[top].sum()) / examples.hidden_links, 4)
    if len(top):
        # The weight of some evidence is how far it moves pairs apart, from the top of the list to its end.
        some = np.concatenate([part[:: 1 + len(part) // _PAIRS_EXPLAINED] for part in (top, order)])
        parts = ranker.contributions(examples.features[some], names)
        spreads = {name: float(part.std()) + 1e-12 for name, part in parts.items() if name != BASE_RATE}
        ranked = sorted(spreads.items(), key=lambda item: -item[1])
        findings["weights"] = {name: round(spread / sum(spreads.values()), 3) for name, spread in ranked}
    return findings


def describe(findings: Findings) -> str:
    if "expected_precision" not in findings:
        return "auto: too few links to estimate a precision; the scores are close to a plain average of paths"
    weights = ", ".join(
        f"{name} {share:.0%}" for name, share in list(findings["weights"].items())[:_NAMES_SHOWN]
    )
    when, links = ("", "hidden links")
    if findings["hidden"] == "latest":
        when, links = " in the next period (a tenth more links)", "links of earlier periods"
    return (
        f"auto: expect precision {findings['expected_precision']:.3f}{when}, "
        f"as on {findings['checked_links']:,} {links} that its ranker did not train on "
        f"(hits among as many top pairs)\nauto: most weight on {weights}"
    )
