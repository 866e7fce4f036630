"""Evaluations over a grid of networks and training fractions, and the tables that sum them up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from dlinkpred.analysis.statistics import TABLE_1, Statistics, correlation, moments
from dlinkpred.evaluation.results import Evaluation, ranks, table_of
from dlinkpred.tabular import Tabular

Row = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """One network at one training fraction."""

    network: str
    sizes: Row
    evaluation: Evaluation

    @property
    def place(self) -> Row:
        hidden = self.evaluation.protocol.test_fraction
        return {"network": self.network, "training_fraction": hidden and round(1 - hidden, 12)}


@dataclass(frozen=True)
class Study(Tabular):
    """What a job over several networks or training fractions found.

    Attributes
    ----------
    cells : list of Cell
        An evaluation for each network and training fraction.
    statistics : dict of str to Statistics
        By network, in a stats job or if a table or figure asked for them.

    Examples
    --------
    >>> import pathlib, dlinkpred
    >>> _ = pathlib.Path("job.toml").write_text('command = "evaluate"\\ngrid.training_fraction = [0.5, 0.75]')
    >>> links = [("ann", "tea"), ("ann", "jam"), ("bob", "tea"), ("bob", "rice")]
    >>> study = dlinkpred.run("job.toml", input=links, method="pa")
    >>> [point["training_fraction"] for point in study.points()]
    [0.5, 0.75]
    """

    cells: list[Cell]
    statistics: dict[str, Statistics] = field(default_factory=dict)

    def title(self, place: Row) -> str:
        """The network, and the training fraction if it has several."""
        if sum(cell.network == place["network"] for cell in self.cells) == 1:
            return str(place["network"])
        return f"{place['network']}, training {place['training_fraction']:g}"

    def to_table(self) -> pa.Table:
        """The rows of `evaluate -o`, with `network` and `training_fraction`; or a stats job's rows."""
        rows = [row | cell.place for cell in self.cells for row in cell.evaluation.rows()]
        return table_of(rows or self.statistics_rows())

    def points(self, methods: Sequence[str] | None = None) -> list[Row]:
        """The summary of each method in each cell, with the cell's place, `name` and `parameters`."""
        return [
            cell.place | row | {"name": runs[0].method, "parameters": runs[0].parameters}
            for cell in self.cells
            for row, runs in zip(cell.evaluation.summary(), cell.evaluation.by_method.values())
            if methods is None or runs[0].method in methods
        ]

    def swept(self) -> list[str]:
        """What varies on one network: the training fraction, and parameters."""
        values: dict[tuple[str, str, str], set[Any]] = {}
        for point in self.points():
            for key, value in {
                "training_fraction": point["training_fraction"],
                **point["parameters"],
            }.items():
                values.setdefault((key, point["network"], point["name"]), set()).add(value)
        return list(dict.fromkeys(key for (key, _, _), found in values.items() if len(found) > 1))

    def pivot(self, key: str, methods: Sequence[str] | None = None) -> list[Row]:
        """A row for each method and a column for each cell, and their `mean` if the method ran in all."""
        rows: dict[str, Row] = {}
        for point in self.points(methods):
            rows.setdefault(point["method"], {})[self.title(point)] = point[key]
        return self._with_means(rows)

    def _with_means(self, rows: dict[str, Row]) -> list[Row]:
        return [
            {
                "method": label,
                **row,
                "mean": np.mean([*row.values()]) if len(row) == len(self.cells) else None,
            }
            for label, row in rows.items()
        ]

    def ranking(self, metric: str, methods: Sequence[str] | None = None) -> list[Row]:
        """Like `pivot`, with each method's rank by its mean in that cell; the best method first."""
        rows: dict[str, Row] = {}
        for cell in self.cells:
            points = Study([cell]).points(methods)
            values = np.array([point[metric] for point in points])
            for point, rank in zip(points, ranks(values)):
                rows.setdefault(point["method"], {})[self.title(point)] = float(rank)
        return sorted(self._with_means(rows), key=lambda row: row["mean"] or np.inf)

    def correlations(self, metric: str, methods: Sequence[str] | None = None) -> list[Row]:
        """For each method, Pearson's correlation over the networks of a metric with each statistic."""
        pairs: dict[str, dict[str, list[tuple[float, float]]]] = {}
        for point in self.points(methods):
            for name, found in pairs.setdefault(point["method"], {name: [] for name in TABLE_1}).items():
                if (value := self.statistics[point["network"]].values.get(name)) is not None:
                    found.append((point[metric], value))
        return [
            {"method": label}
            | {name: correlation(*moments(*np.reshape(found, (-1, 2)).T)) for name, found in row.items()}
            for label, row in pairs.items()
        ]

    def statistics_rows(self) -> list[Row]:
        """A row of statistics for each network."""
        return [{"network": name} | found.to_row() for name, found in self.statistics.items()]

    def __str__(self) -> str:
        parts = [(self.title(cell.place), cell.evaluation) for cell in self.cells] or self.statistics.items()
        return "\n\n".join(f"== {title}\n{part}" for title, part in parts)
