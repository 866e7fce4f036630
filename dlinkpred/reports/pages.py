"""The page that compares methods."""

import base64
from collections.abc import Mapping, Sequence

lazy from matplotlib.figure import Figure

from dlinkpred import storage
from dlinkpred.evaluation.results import RANKED_BY
from dlinkpred.evaluation.study import Row, Study
from dlinkpred.reports.html import write_page
lazy from dlinkpred.reports import figures
lazy from dlinkpred.reports.figures import render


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
    sweeps = [*drawings, *((x, figures.draw(study, x, RANKED_BY)) for x in study.swept() if x not in drawn)]
    if not tables and len(study.cells) > 1:
        tables = {f"{metric}: mean": study.pivot(metric) for metric in RANKED_BY}
    write_page(
        page,
        "study.html",
        title=title,
        command=command,
        study=study,
        tables=tables or {},
        sweeps=[(x, _image(figure)) for x, figure in sweeps],
        curves=[_image(figures.draw_curves(cell.evaluation)) for cell in study.cells],
        most_curves=figures.MOST_CURVES,
        job_text=storage.shown(job_text),
    )
