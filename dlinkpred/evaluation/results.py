"""What an evaluation found, as rows, as a summary and as text."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dlinkpred.engine.bundle import Bundle
from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.metrics.measure import METRICS, Quality
from dlinkpred.text import format_table

RANKED_BY = ("auc", "aupr", "precision")


@dataclass(frozen=True, eq=False)
class Run(Bundle):
    """One method on one split."""

    method: str
    parameters: dict[str, Any]
    repeat: int
    quality: Quality
    seconds: float
    """For fitting and for scoring every pair."""
    cold_test_links: int
    """Test links that touch a node without training links."""
    test_links: int
    findings: dict[str, Any]


def ranks(values: np.ndarray) -> np.ndarray:
    """1 for the highest along the last axis; ties share their mean."""
    higher = (values[..., None, :] > values[..., None]).sum(-1)
    return np.asarray(higher + ((values[..., None, :] == values[..., None]).sum(-1) + 1) / 2)


def table_of(rows: list[dict[str, Any]]) -> pa.Table:
    """A key that a row lacks is null there."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return pa.table({key: [row.get(key) for row in rows] for key in keys})


@dataclass(frozen=True)
class Evaluation:
    network: str
    protocol: Protocol
    runs: list[Run]
    """By repeat, then in the order of the methods."""
    has_absent: bool = False

    @property
    def by_method(self) -> dict[str, list[Run]]:
        """Each method's runs. One that stands twice is told apart by the parameters that differ."""
        count = len(self.runs) // self.protocol.repeats
        found = {}
        for place, run in enumerate(self.runs[:count]):
            twins = [other.parameters for other in self.runs[:count] if other.method == run.method]
            own = [
                f"{key}={value}"
                for key, value in run.parameters.items()
                if any(t[key] != value for t in twins)
            ]
            found[" ".join([run.method, *own])] = self.runs[place::count]
        return found

    @property
    def _has_spread(self) -> bool:
        """One exact repeat has none, and ± 0 would claim a certainty."""
        return self.protocol.repeats > 1 or bool(self.runs[0].quality.sampled_sources)

    def to_table(self) -> pa.Table:
        return table_of(self.rows())

    def rows(self) -> list[dict[str, Any]]:
        """A row for each method and repeat. Sampled metrics add `sampled_sources` and 95% intervals."""
        rows = []
        for run in (run for runs in self.by_method.values() for run in runs):
            row = {"method": run.method, "parameters": json.dumps(run.parameters), "repeat": run.repeat}
            row |= run.quality.metrics | {"seconds": round(run.seconds, 4)}
            if run.quality.sampled_sources:
                row["sampled_sources"] = run.quality.sampled_sources
                row |= {f"{name}_interval": width for name, width in run.quality.intervals.items()}
            rows.append(row)
        return rows

    def summary(self) -> list[dict[str, Any]]:
        """For each method: every metric's mean, its `_spread`, the mean seconds and the mean rank."""
        groups = self.by_method
        ranked = np.array(
            [[[run.quality.metrics[name] for name in RANKED_BY] for run in runs] for runs in groups.values()]
        )
        rows = []
        for (label, runs), rank in zip(groups.items(), ranks(ranked.T).mean(axis=(0, 1))):
            row: dict[str, Any] = {"method": label}
            for name in METRICS:
                values = [run.quality.metrics[name] for run in runs]
                spread = np.std(values, ddof=1) if len(runs) > 1 else runs[0].quality.intervals.get(name, 0.0)
                row |= {name: float(np.mean(values)), f"{name}_spread": float(spread)}
            rows.append(
                row | {"seconds": float(np.mean([run.seconds for run in runs])), "mean_rank": float(rank)}
            )
        return rows

    def describe_protocol(self) -> list[str]:
        protocol, first = self.protocol, self.runs[0]
        cold = np.mean([run.cold_test_links / run.test_links for run in self.runs])
        hidden = f"{100 * protocol.test_fraction:g}% hidden at random" if protocol.test_fraction else "given"
        hidden += ", keeping the rest connected" * protocol.keep_connected
        negatives = "the known absent links" if self.has_absent else "all other non-training pairs"
        spread = "standard deviation over repeats"
        scored = "exact: every pair is scored, and ties get their expected share"
        if sampled := first.quality.sampled_sources:
            widest = max(run.quality.intervals["aupr"] for run in self.runs)
            scored = f"SAMPLED: {sampled:,} random sources a repeat (95% interval of aupr: ± {widest:.4f})"
            spread = spread if protocol.repeats > 1 else "95% interval of the sample"
        return [
            f"network     {self.network}",
            f"test links  {first.test_links:,}, {hidden}; {cold:.1%} touch a node without training links",
            f"repeats     {protocol.repeats}, seed {protocol.seed}"
            + f"; ± is the {spread}" * self._has_spread,
            f"auc, aupr   test links against {negatives}",
            f"precision   among the top {first.test_links:,} non-training pairs; "
            f"recall and ndcg at k = {protocol.k}",
            f"metrics     {scored}",
            f"mean rank   over repeats and {', '.join(RANKED_BY)}",
        ]

    def comparison(self) -> tuple[list[str], list[list[str]]]:
        """The header and rows of the methods side by side, best first."""

        def cell(row: dict[str, Any], name: str) -> str:
            digits = 1 if name == "relative_precision" else 4
            return f"{row[name]:.{digits}f}" + f" ± {row[f'{name}_spread']:.{digits}f}" * self._has_spread

        rows = [
            [
                row["method"],
                *(cell(row, name) for name in METRICS),
                f"{row['seconds']:.2f}",
                f"{row['mean_rank']:.2f}",
            ]
            for row in sorted(self.summary(), key=lambda row: row["mean_rank"])
        ]
        return ["method", *METRICS, "seconds", "mean rank"], rows

    def __str__(self) -> str:
        return "\n".join([*self.describe_protocol(), "", format_table(*self.comparison())])
