"""A job's tables, figures and report: checked before the work, and written after it."""

from pathlib import PurePosixPath

from dlinkpred import storage
from dlinkpred.api.settings import Outputs
from dlinkpred.errors import InputError
from dlinkpred.evaluation.results import table_of
from dlinkpred.evaluation.study import Row, Study
from dlinkpred.io.output import check_file, write_table
from dlinkpred.jobs import schema
from dlinkpred.predictors.base import Method, method_class, unknown
lazy from dlinkpred.reports import figures
lazy from dlinkpred.reports.pages import write_study_report

_FORMATS = ("png", "svg", "pdf")


def _format(figure: schema.Figure) -> str:
    return PurePosixPath(str(figure.output)).suffix.lower().removeprefix(".")


def _names(exhibit: schema.Table | schema.Figure) -> list[str] | None:
    return exhibit.method and [method_class(name).name for name in exhibit.method]


def need_statistics(job: schema.Evaluate) -> bool:
    wanted = {table.show for table in job.table} | {figure.x for figure in job.figure}
    return bool(wanted & {"stats", "correlation"})


def check(job: schema.Evaluate, run: set[type[Method]]) -> Outputs:
    """Returns all of the job's outputs, for the checks that every command makes."""
    exhibits: list[schema.Table | schema.Figure] = [*job.table, *job.figure]
    for exhibit in exhibits:
        for name in _names(exhibit) or ():
            if method_class(name) not in run:
                raise InputError(f"{storage.shown(exhibit.output)} shows {name}, which the job does not run")
    axes = [
        "training_fraction",
        "network",
        "correlation",
        *sorted({key for kind in run for key in kind.domains()}),
    ]
    outputs = Outputs([job.output, *(table.output for table in job.table)], job.report)
    for figure in job.figure:
        if _format(figure) not in _FORMATS:
            raise InputError(f"the figure {storage.shown(figure.output)} must end in .png, .svg or .pdf")
        if figure.x not in axes:
            raise unknown("axis", figure.x, axes)
        check_file(str(figure.output))
        outputs.places.append(str(figure.output))
    return outputs


def _rows(study: Study, table: schema.Table) -> list[Row]:
    if table.show == "stats":
        return study.statistics_rows()
    if table.show == "spread":
        return study.pivot(f"{table.metric}_spread", _names(table))
    summarize = {"mean": study.pivot, "rank": study.ranking, "correlation": study.correlations}[table.show]
    return summarize(table.metric, _names(table))


def write(job: schema.Evaluate, study: Study, title: str, command: str, text: str) -> None:
    tables, drawings = {}, []
    for table in job.table:
        caption = "Statistics" if table.show == "stats" else f"{table.metric}: {table.show}"
        rows = tables[f"{caption} ({PurePosixPath(storage.shown(table.output)).name})"] = _rows(study, table)
        write_table(str(table.output), table_of(rows or [{"method": None}]).slice(0, len(rows)))
    for figure in job.figure:
        drawing = figures.draw(study, figure.x, figure.metric, _names(figure), figure.log_x)
        storage.write_bytes(str(figure.output), figures.render(drawing, _format(figure)))
        drawings.append((figure.x, drawing))
    if job.report:
        write_study_report(job.report, study, title, command, tables, drawings, text)
