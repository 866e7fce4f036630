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
    seed: int = 0
    """The method's own, from which each repeat's is derived."""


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
    """What `evaluate` found. As text, it is the protocol and the methods side by side.

    Attributes
    ----------
    network : str
        The network's kind and size.
    protocol : Protocol
        How the links were split and the methods measured.
    runs : list of Run
        One for each repeat and method.
    has_absent : bool
        Whether the negatives were known absent links.

    Examples
    --------
    >>> import dlinkpred
    >>> links = [("ann", "tea"), ("ann", "jam"), ("bob", "tea"), ("bob", "rice")]
    >>> dlinkpred.evaluate(links, "pa", repeats=2).to_table()["repeat"].to_pylist()
    [1, 2]
    """

    network: str
    protocol: Protocol
    runs: list[Run]
    """By repeat, then in the order of the methods."""
    has_absent: bool = False

    def _differences(self, run: Run) -> dict[str, Any]:
        """The parameters and seed by which a run differs from others of its method's name."""
        twins = [
            other.parameters | {"seed": other.seed}
            for other in self._first_runs
            if other.method == run.method
        ]
        own = run.parameters | {"seed": run.seed}
        return {key: value for key, value in own.items() if any(twin.get(key) != value for twin in twins)}

    @property
    def _first_runs(self) -> list[Run]:
        return self.runs[: len(self.runs) // self.protocol.repeats]

    @property
    def by_method(self) -> dict[str, list[Run]]:
        """Each method's runs. Those of one name are told apart by what differs, or else by their place."""
        found: dict[str, list[Run]] = {}
        for place, run in enumerate(firsts := self._first_runs):
            label = " ".join(
                [run.method, *(f"{key}={value}" for key, value in self._differences(run).items())]
            )
            found[f"{label} #{place + 1}" if label in found else label] = self.runs[place :: len(firsts)]
        return found

    @property
    def _has_spread(self) -> bool:
        """One exact repeat has none, and ± 0 would claim a certainty."""
        return self.protocol.repeats > 1 or bool(self.runs[0].quality.sampled_sources)

    def to_table(self) -> pa.Table:
        """The `rows` as an Arrow table."""
        return table_of(self.rows())

    def rows(self) -> list[dict[str, Any]]:
        """A row for each method and repeat. Sampled metrics add `sampled_sources` and 95% intervals."""
        rows = []
        for run in (run for runs in self.by_method.values() for run in runs):
            parameters = json.dumps(run.parameters | self._differences(run))
            row = {"method": run.method, "parameters": parameters, "repeat": run.repeat}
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
        """Lines that say what was measured, and how."""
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
