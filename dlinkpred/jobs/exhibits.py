"""A job's outputs, tables, figures and report: checked before the work, and written after it."""

import itertools
from pathlib import PurePosixPath

from dlinkpred import storage
from dlinkpred.api.methods import list_methods
from dlinkpred.errors import InputError, unknown
from dlinkpred.evaluation.experiment import Experiment
from dlinkpred.evaluation.holdouts import check_metric
from dlinkpred.evaluation.results import Evaluation, table_of
from dlinkpred.evaluation.study import Row, Study
from dlinkpred.io.output import write_table
from dlinkpred.jobs.loading import Job
from dlinkpred.jobs.schema import Figure, Table
from dlinkpred.options.commands import EvaluationOutputs
from dlinkpred.options.declaring import Options
from dlinkpred.predictors.base import Method
lazy from dlinkpred.reports import figures
lazy from dlinkpred.reports.pages import write_study_report


def _names(exhibit: Table | Figure) -> list[str] | None:
    return None if exhibit.method is None else [method.name for method in list_methods(exhibit.method)]


def _rows(study: Study, table: Table) -> list[Row]:
    if table.show == "stats":
        return study.statistics_rows()
    if table.show == "spread":
        return study.pivot(f"{table.metric}_spread", _names(table))
    summarize = {"mean": study.pivot, "rank": study.ranking, "correlation": study.correlations}[table.show]
    return summarize(table.metric, _names(table))


class Exhibits:
    def __init__(self, job: Job, methods: set[type[Method]]) -> None:
        self.outputs = EvaluationOutputs(**job.given(EvaluationOutputs))
        self.tables = [Table(**keys) for keys in job.section("table")]
        self.figures = [Figure(**keys) for keys in job.section("figure")]
        exhibits: list[Table | Figure] = [*self.tables, *self.figures]
        for exhibit in exhibits:
            for name in _names(exhibit) or ():
                if name not in {kind.name for kind in methods}:
                    raise InputError(
                        f"{storage.shown(exhibit.output)} shows {name}, which the job does not run"
                    )
        axes = [
            "training_fraction",
            "network",
            "correlation",
            *sorted({key for kind in methods for key in kind.domains()}),
        ]
        for figure in self.figures:
            if figure.x not in axes:
                raise unknown("axis", figure.x, axes)

    def check_metrics(self, experiments: list[Experiment]) -> None:
        metrics = {table.metric for table in self.tables}.union(*(figure.metric for figure in self.figures))
        for metric, experiment in itertools.product(sorted(metrics), experiments):
            check_metric(metric, experiment.given)

    @property
    def options(self) -> list[Options]:
        """Those that name a file to write."""
        return [self.outputs, *self.tables, *self.figures]

    @property
    def need_statistics(self) -> bool:
        wanted = {table.show for table in self.tables} | {figure.x for figure in self.figures}
        return bool(wanted & {"stats", "correlation"})

    def write(self, study: Study, result: Study | Evaluation, title: str, command: str, text: str) -> None:
        if self.outputs.output:
            write_table(self.outputs.output, result.to_table())
        tables, drawings = {}, []
        for table in self.tables:
            caption = "Statistics" if table.show == "stats" else f"{table.metric}: {table.show}"
            rows = tables[f"{caption} ({PurePosixPath(storage.shown(table.output)).name})"] = _rows(
                study, table
            )
            write_table(table.output, table_of(rows or [{"method": None}]).slice(0, len(rows)))
        for figure in self.figures:
            drawing = figures.draw(study, figure.x, figure.metric, _names(figure), figure.log_x)
            ending = str(figure.output).rpartition(".")[2].lower()
            storage.write_bytes(figure.output, figures.render(drawing, ending))
            drawings.append((figure.x, drawing))
        if self.outputs.report:
            write_study_report(self.outputs.report, study, title, command, tables, drawings, text)
