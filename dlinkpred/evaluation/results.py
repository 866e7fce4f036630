"""What an evaluation found, as rows, as a summary and as text."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dlinkpred.evaluation import wording
from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.evaluation.runs import Run
from dlinkpred.evaluation.verdicts import Verdict, judge, overlap_factor, values_of
from dlinkpred.metrics.labelled import PAIR_METRICS
from dlinkpred.metrics.lists import DEGREE_CLASSES, LIST_METRICS
from dlinkpred.metrics.measure import interval
from dlinkpred.tabular import Tabular
from dlinkpred.text import format_table

RANKED_BY = ("auc", "aupr", "precision", *LIST_METRICS)
_FIRST_COLUMNS = ("auc", "aupr", "precision", "relative_precision", *LIST_METRICS)
"""Programs may read these by place, so any other metric comes last."""


def ranks(values: np.ndarray) -> np.ndarray:
    """1 for the highest along the last axis; ties share their mean."""
    higher = (values[..., None, :] > values[..., None]).sum(-1)
    return np.asarray(higher + ((values[..., None, :] == values[..., None]).sum(-1) + 1) / 2)


def table_of(rows: list[dict[str, Any]]) -> pa.Table:
    """A key that a row lacks is null there."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return pa.table({key: [row.get(key) for row in rows] for key in keys})


@dataclass(frozen=True)
class Evaluation(Tabular):
    """What `evaluate` found. As text, it is the protocol, the methods side by side, and a verdict.

    Attributes
    ----------
    network : str
        The network's kind and size.
    protocol : Protocol
        How the links were split and the methods measured.
    runs : list of Run
        One for each repeat and method.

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

    @property
    def has_absent(self) -> bool:
        """Whether the negatives were known absent links."""
        return self.runs[0].split.has_absent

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
        rows, has_missing = [], any(run.quality.missing_pairs for run in self.runs)
        for run in (run for runs in self.by_method.values() for run in runs):
            parameters = json.dumps(run.parameters | self._differences(run))
            row = {"method": run.method, "parameters": parameters, "repeat": run.repeat}
            row |= {name: run.quality.metrics[name] for name in _FIRST_COLUMNS}
            row["seconds"] = round(run.seconds, 4)
            if run.quality.sampled_sources:
                row["sampled_sources"] = run.quality.sampled_sources
                row |= {f"{name}_interval": width for name, width in run.quality.intervals.items()}
            row |= run.quality.metrics
            if has_missing:
                row["missing_pairs"] = run.quality.missing_pairs
                row["missing_test_links"] = run.quality.missing_test_links
            rows.append(row)
        return rows

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of all that was measured."""
        return tuple(self.runs[0].quality.metrics)

    @property
    def ranked_by(self) -> tuple[str, ...]:
        """The metrics of the mean rank."""
        if self.protocol.metric:
            return (self.protocol.metric,)
        return PAIR_METRICS if "mrr" in self.metrics else RANKED_BY

    @property
    def metric(self) -> str:
        """The one that the verdict tests. It follows from the protocol, and never from the results."""
        if self.protocol.metric:
            return self.protocol.metric
        if "mrr" in self.metrics:
            return "mrr"
        return "ndcg_at_k" if self.protocol.is_fixed else "aupr"

    def _statistics(self, runs: list[Run], name: str) -> dict[str, float]:
        values = values_of(runs, name)
        spread = width = runs[0].quality.intervals.get(name, 0.0)
        if len(runs) > 1:
            spread, width = values.std(ddof=1), interval(values) * overlap_factor(self.protocol)
        return {name: float(values.mean()), f"{name}_spread": float(spread), f"{name}_interval": width}

    def summary(self) -> list[dict[str, Any]]:
        """A row for each method: its `description`, the mean `seconds`, the `mean_rank`, and each metric's
        mean, `_spread` and `_interval`, which is half the width of the mean's 95% interval."""
        groups = self.by_method
        ranked = np.array([[values_of(runs, name) for name in self.ranked_by] for runs in groups.values()])
        rows = []
        for (label, runs), rank in zip(groups.items(), ranks(ranked.T).mean(axis=(0, 1))):
            row: dict[str, Any] = {"method": label}
            for name in self.metrics:
                row |= self._statistics(runs, name)
            row |= {"seconds": float(np.mean([run.seconds for run in runs])), "mean_rank": float(rank)}
            rows.append(row | {"description": runs[0].description})
        return rows

    def ranking(self) -> list[dict[str, Any]]:
        """The `summary`, best first."""
        return sorted(self.summary(), key=lambda row: (row["mean_rank"], -row[self.metric]))

    def verdict(self) -> Verdict:
        """Whether the first method's lead is real. See docs/evaluation.md."""
        groups = self.by_method
        return judge(
            {row["method"]: groups[row["method"]] for row in self.ranking()}, self.metric, self.protocol
        )

    def by_degree(self) -> list[dict[str, Any]]:
        """For each method, `end` of a link and class of that node's `degree` in training: the `test_links` of
        a repeat, and their `recall`, which is the share of them in their source's top k."""
        rows = []
        for label, runs in self.by_method.items():
            for end in "source", "target":
                counts = np.mean([run.quality.by_degree[end] for run in runs], axis=0).tolist()
                rows += [
                    {
                        "method": label,
                        "end": end,
                        "degree": degree,
                        "test_links": links,
                        "recall": hits / links,
                    }
                    for degree, (links, hits) in zip(DEGREE_CLASSES, counts)
                    if links
                ]
        return rows

    def describe_protocol(self) -> list[str]:
        """Lines that say what was measured, and how."""
        protocol, groups = self.protocol, self.by_method
        negatives = "the known absent links" if self.has_absent else "all other candidate pairs"
        spread = "standard deviation over repeats"
        scored = "exact: every pair is scored, and ties get their expected share"
        if sampled := self.runs[0].quality.sampled_sources:
            widest = max(run.quality.intervals["aupr"] for run in self.runs)
            scored = f"SAMPLED: {sampled:,} random sources a repeat (95% interval of aupr: ± {widest:.4f})"
            spread = spread if protocol.repeats > 1 else "95% interval of the sample"
        labelled = [
            f"hits, mrr   each link among the file's negatives, or its group's; hits at k = {protocol.k}"
        ]
        return [
            f"network     {self.network}",
            *wording.test_link_lines(protocol, next(iter(groups.values()))),
            f"repeats     {protocol.repeats}, seed {protocol.seed}"
            + f"; ± is the {spread}" * self._has_spread,
            f"auc, aupr   test links against {negatives}",
            "precision   in a list as long as the test links; active: of the sources that have test links",
            f"per source  recall and ndcg at k = {protocol.k}",
            *labelled * ("mrr" in self.metrics),
            f"metrics     {scored}",
            *wording.missing_lines(groups),
            f"mean rank   over repeats and {', '.join(self.ranked_by)}",
        ]

    def comparison(self) -> tuple[list[str], list[list[str]]]:
        """The header and rows of the methods side by side, best first."""

        def cell(row: dict[str, Any], name: str) -> str:
            digits = 1 if name == "relative_precision" else 4
            return f"{row[name]:.{digits}f}" + f" ± {row[f'{name}_spread']:.{digits}f}" * self._has_spread

        rows = [
            [
                row["method"],
                *(cell(row, name) for name in self.metrics),
                f"{row['seconds']:.2f}",
                f"{row['mean_rank']:.2f}",
            ]
            for row in self.ranking()
        ]
        return ["method", *self.metrics, "seconds", "mean rank"], rows

    def degree_comparison(self) -> tuple[list[str], list[list[str]]]:
        """The header and rows of `by_degree`, with the methods side by side."""
        labels = [row["method"] for row in self.ranking()]
        places: dict[tuple[str, str], dict[str, dict[str, Any]]] = {}
        for row in self.by_degree():
            places.setdefault((row["end"], row["degree"]), {})[row["method"]] = row
        rows = [
            [
                f"{end} {degree}",
                f"{found[labels[0]]['test_links']:,.1f}".removesuffix(".0"),
                *(f"{found[label]['recall']:.4f}" for label in labels),
            ]
            for (end, degree), found in places.items()
        ]
        return ["training degree", "test links", *labels], rows

    def __str__(self) -> str:
        parts = [
            "\n".join(self.describe_protocol()),
            format_table(*self.comparison()),
            f"Share of the test links in their source's top {self.protocol.k}, by degree:\n"
            + format_table(*self.degree_comparison()),
        ]
        return "\n\n".join([*parts, str(self.verdict())] if len(self._first_runs) > 1 else parts)
