"""The page that compares methods."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

lazy from matplotlib.figure import Figure

from dlinkpred import storage
from dlinkpred.evaluation.results import Evaluation
from dlinkpred.evaluation.study import Row, Study
from dlinkpred.reports.html import write_page
lazy from dlinkpred.reports import figures
lazy from dlinkpred.reports.figures import render

_SWEPT = ("auc", "aupr", "precision")
_MEANINGS = {
    "aupr": "average precision down the whole list; near 0 is chance on a sparse network",
    "auc": "how often a test link scores above a pair that is no link; 0.5 is chance",
    "precision": "the share that is right in a list as long as the test links",
    "active_precision": "precision among the sources that have test links",
    "relative_precision": "precision over that of guessing",
    "recall_at_k": "the share of a source's test links that are among its best {k}",
    "ndcg_at_k": "like recall at {k}, but higher places count for more",
    "hits_at_k": "the share of the test links that score above all but fewer than {k} of their negatives",
    "mrr": "the mean of 1 over a test link's place among its negatives",
}


def _meanings(metrics: Sequence[str], k: int) -> dict[str, str]:
    return {figures.metric_name(name, k): _MEANINGS[name].format(k=k) for name in metrics}


def _section(evaluation: Evaluation) -> dict[str, Any]:
    k = evaluation.protocol.k
    return {
        "ranking": _image(figures.draw_ranking(evaluation)),
        "curves": _image(figures.draw_curves(evaluation)),
        "charted": _meanings(figures.headline_metrics(evaluation), k),
        "meanings": _meanings(evaluation.metrics, k),
    }


def _image(figure: Figure) -> str:
    """An SVG inside an `img` can neither run nor fetch anything."""
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()


def write_study_report(
    page: storage.Location,
    study: Study,
    title: str,
    command: str,
    tables: Mapping[str, list[Row]] | None = None,
    drawings: Sequence[tuple[str, Figure]] = (),
    job_text: str = "",
) -> None:
    """`drawings` are a job's own figures with their axes. Whatever else was swept gets a figure too."""
    drawn = [x for x, _ in drawings]
    sweeps = [*drawings, *((x, figures.draw(study, x, _SWEPT)) for x in study.swept() if x not in drawn)]
    if not tables and len(study.cells) > 1:
        tables = {f"{metric}: mean": study.pivot(metric) for metric in _SWEPT}
    write_page(
        page,
        "study.html",
        title=title,
        command=command,
        study=study,
        tables=tables or {},
        sweeps=[(x, _image(figure)) for x, figure in sweeps],
        sections=[_section(cell.evaluation) for cell in study.cells],
        most_curves=figures.MOST_CURVES,
        job_text=storage.shown(job_text),
    )
