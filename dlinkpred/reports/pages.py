"""Reports: one HTML page that needs no other file and runs no script."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from matplotlib.figure import Figure

from dlinkpred import storage
from dlinkpred.analysis.statistics import sizes
from dlinkpred.engine.execution import compute, current, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note, progress
from dlinkpred.evaluation.results import RANKED_BY
from dlinkpred.evaluation.study import Row, Study
from dlinkpred.io.output import Batches, Part
from dlinkpred.scoring.model import Model
from dlinkpred.text import printable
from dlinkpred.version import __version__
lazy from dlinkpred.reports import figures
lazy from dlinkpred.reports.figures import render

_SHOWN_ROWS = 50


def _best_rows(table: pa.Table) -> pa.Table:
    return table.take(pc.sort_indices(table, [("score", "descending")])[:_SHOWN_ROWS])


def _best_of_part(part: Part) -> tuple[pa.Table, int]:
    return _best_rows(part[0]), part[0].num_rows


class BestRows:
    """Keeps the highest scores of predictions on their way out, so that a report needs no second pass."""

    def __init__(self, schema: pa.Schema) -> None:
        self.table, self.count = schema.empty_table(), 0

    def watch(self, batches: Batches) -> Iterator[list[Lazy[Part]]]:
        size = 4 * current().slots()
        for batch in batches:
            with progress("ranking", len(batch)) as advance:
                for start in range(0, len(batch), size):
                    parts = persist([part.copy() for part in batch[start : start + size]])
                    for table, count in compute([task(_best_of_part, part) for part in parts]):
                        self.table = _best_rows(pa.concat_tables([self.table, table]))
                        self.count += count
                    yield parts
                    advance(len(parts))


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if abs(float(value)) >= 1e4 else f"{value:.4g}"
    return printable(value)


def _image(figure: Figure) -> str:
    """An SVG inside an `img` can neither run nor fetch anything."""
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()


def _write(page: storage.Location, template: str, **content: Any) -> None:
    loader = jinja2.PackageLoader("dlinkpred.reports")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["text"] = _text
    html = environment.get_template(template).render(version=__version__, **content)
    storage.write_bytes(page, html.encode(errors="replace"))
    note(f"wrote the report {storage.shown(page)}")


def write_prediction_report(
    page: storage.Location, model: Model, best: BestRows, title: str, command: str
) -> None:
    rows = {"rows": best.table.to_pylist(), "count": best.count}
    _write(
        page, "prediction.html", title=title, command=command, sizes=sizes(model.network), model=model, **rows
    )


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
    _write(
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
