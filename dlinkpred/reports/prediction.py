"""The page for someone who receives predictions: names first, what to expect, and why."""

from collections import Counter
from typing import Any

import pyarrow as pa

from dlinkpred import storage
from dlinkpred.analysis.routes import find_routes
from dlinkpred.analysis.statistics import sizes
from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import literal
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.options.selection import SelectionOptions
from dlinkpred.predictors.base import methods
from dlinkpred.reports.best_rows import NODES, ROWS_A_NODE, TOP_ROWS, BestRows
from dlinkpred.reports.html import write_page
from dlinkpred.reports.paths import Drawing
from dlinkpred.scoring.lift import POPULAR_BELOW
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.reasons import BATCH_BUDGET

_PATHS = 3
_DETAILS = ("lift", "popularity_only", "known_as", "reasons")


def _has_paths(model: Model) -> bool:
    try:
        return bool(model.details.web)
    except InputError as error:
        note(f"the report shows no paths: {error}")
        return False


def _drawings(model: Model, top: pa.Table) -> list[Drawing | None]:
    network = model.network
    rows, columns = (
        side.numbers(arrow.as_text(top[name]))
        for side, name in ((network.sources, "source"), (network.targets, "target"))
    )
    found = find_routes(model, rows, columns, _PATHS, BATCH_BUDGET)
    return [Drawing.of(routes[:_PATHS], network.target.name) if routes else None for routes, _ in found]


def write_prediction_report(
    page: storage.Location, model: Model, best: BestRows, title: str, command: str
) -> None:
    has_paths = _has_paths(model)
    wanted = SelectionOptions(lift=True, keep_linked=True, reasons=1 if has_paths else None)
    bare = best.table.select([name for name in best.table.column_names if name not in _DETAILS])
    table, _ = compute_one(model.details.add_to(literal((bare, Counter())), wanted))
    rows, by_node = table.to_pylist(), dict[Any, list[dict[str, Any]]]()
    for row in rows:
        by_node.setdefault(row[best.side], []).append(row)
    top, method = rows[:TOP_ROWS], methods().get(model.method)
    write_page(
        page,
        "prediction.html",
        title=title,
        command=command,
        model=model,
        network=model.network,
        sizes=sizes(model.network),
        description=(method.__doc__ or "").partition("\n\n")[0] if method else "",
        are_chances=model.method == "auto",
        best=best,
        top=top,
        new_scores=[row["score"] for row in top if not row.get("known")],
        drawings=_drawings(model, table[:TOP_ROWS]) if has_paths else [],
        by_node=[some[:ROWS_A_NODE] for some in by_node.values()][:NODES],
        popular_below=POPULAR_BELOW,
    )
