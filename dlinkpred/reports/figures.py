"""Draws a study's figures. Importing matplotlib is slow, so import this module only to draw."""

import io
import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from dlinkpred.analysis.statistics import TABLE_1
from dlinkpred.evaluation.results import Evaluation
from dlinkpred.evaluation.study import Row, Study
from dlinkpred.text import printable

MOST_CURVES = 8
_MARKERS = "os^Dv<>"
_STYLE = {
    "text.parse_math": False,  # a $ in a name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "dlinkpred",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "savefig.dpi": 150,
}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def render(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    with _styled():
        figure.savefig(file, format=format)
    return file.getvalue()


def _panels(count: int, columns: int, width: float = 4.2) -> tuple[Figure, list[Any]]:
    rows = max(1, math.ceil(count / columns))
    figure = Figure((width * columns + 1.6, 3.2 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _add_legend(figure: Figure, handles: dict[str, Any]) -> Figure:
    if handles:
        columns = math.ceil(len(handles) / (4.5 * figure.get_figheight()))
        figure.set_figwidth(figure.get_figwidth() + 1.4 * (columns - 1))
        figure.legend(handles.values(), map(printable, handles), loc="outside right upper", ncols=columns)
    return figure


def _look(place: int) -> dict[str, Any]:
    return {"color": f"C{place % 10}", "marker": _MARKERS[place % len(_MARKERS)], "markersize": 4}


def _position(point: Row, x: str) -> Any:
    return point[x] if x in ("training_fraction", "network") else point["parameters"].get(x)


def _lines(study: Study, x: str, methods: Sequence[str] | None) -> dict[str, dict[str, list[Row]]]:
    """Points by panel and by line."""
    panels: dict[str, dict[str, list[Row]]] = {}
    for point in study.points(methods):
        title = point["network"] if x == "training_fraction" else study.title(point)
        if x == "network":
            title = title.removeprefix(point["network"]).removeprefix(", ")
        label = " ".join(word for word in point["method"].split() if not word.startswith(f"{x}="))
        panels.setdefault(title, {}).setdefault(label, []).append(point)
    return panels


def _draw_panel(
    axes: Any, lines: dict[str, list[Row]], x: str, metric: str, labels: list[str], log_x: bool
) -> dict[str, Any]:
    found = [_position(point, x) for points in lines.values() for point in points]
    ticks = list(dict.fromkeys(value for value in found if value is not None))
    is_numeric = not any(isinstance(tick, str) for tick in ticks)
    places = {tick: tick if is_numeric else place for place, tick in enumerate(ticks)}
    handles = {}
    for label, points in lines.items():
        look = _look(labels.index(label))
        if _position(points[0], x) is None:  # a method without this parameter
            handles[label] = axes.axhline(points[0][metric], color=look["color"], linestyle="--")
            continue
        values = sorted((places[_position(p, x)], p[metric], p[f"{metric}_spread"]) for p in points)
        style = "-" if is_numeric else "none"
        handles[label] = axes.errorbar(*zip(*values), **look, linestyle=style, elinewidth=0.6)[0]
    if log_x and is_numeric and ticks and min(ticks) > 0:
        axes.set_xscale("log")
        axes.minorticks_off()
    slant = {} if is_numeric else {"rotation": 40, "horizontalalignment": "right"}
    axes.set_xticks(list(places.values()), list(map(printable, ticks)), **slant)
    axes.set(xlabel=x.replace("_", " "), ylabel=metric.replace("_", " "))
    return handles


def _draw_correlations(study: Study, metrics: Sequence[str], methods: Sequence[str] | None) -> Figure:
    figure, panels = _panels(len(metrics), 1, width=9)
    handles = {}
    for axes, metric in zip(panels, metrics):
        rows = study.correlations(metric, methods)
        for place, row in enumerate(rows):
            lefts, heights = np.arange(len(TABLE_1)) + 0.8 * place / len(rows), [row[n] or 0 for n in TABLE_1]
            handles[row["method"]] = axes.bar(lefts - 0.4, heights, 0.8 / len(rows), align="edge")
        axes.set_xticks(range(len(TABLE_1)), [name.replace("_", "\n") for name in TABLE_1])
        axes.set(ylabel=f"correlation with {metric.replace('_', ' ')}", ylim=(-1, 1))
        axes.grid(visible=False, axis="x")
    return _add_legend(figure, handles)


def draw(
    study: Study, x: str, metrics: Sequence[str], methods: Sequence[str] | None = None, log_x: bool = False
) -> Figure:
    """Each method's mean ± spread against `x`: a parameter, `training_fraction` or `network`. What else
    varies gets a panel. With `correlation`, bars for each statistic of the networks."""
    with _styled():
        if x == "correlation":
            return _draw_correlations(study, metrics, methods)
        by_panel = _lines(study, x, methods)
        labels = list(dict.fromkeys(label for lines in by_panel.values() for label in lines))
        columns = len(metrics) if len(metrics) > 1 else 2 if len(by_panel) > 1 else 1
        figure, panels = _panels(len(by_panel) * len(metrics), columns)
        handles: dict[str, Any] = {}
        for axes, (title, metric) in zip(panels, itertools.product(by_panel, metrics)):
            handles |= _draw_panel(axes, by_panel[title], x, metric, labels, log_x)
            axes.set_title(printable(title))
        return _add_legend(figure, handles)


def headline_metrics(evaluation: Evaluation) -> list[str]:
    """The one that the verdict tests, and two that are easy to read."""
    easy = [name for name in ("hits_at_k", "precision", "recall_at_k") if name in evaluation.metrics]
    return list(dict.fromkeys([evaluation.metric, *easy, "auc"]))[:3]


def draw_ranking(evaluation: Evaluation) -> Figure:
    """A bar for each method's mean, the best on top, with its 95% interval."""
    rows, metrics = evaluation.ranking(), headline_metrics(evaluation)
    with _styled():
        figure = Figure((11, 0.9 + 0.34 * len(rows)), layout="constrained")
        for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True), metrics):
            means, widths = ([row[name] for row in rows] for name in (metric, f"{metric}_interval"))
            colors = [
                _look(place)["color"] if place < MOST_CURVES else "#aaaaaa" for place in range(len(rows))
            ]
            bars = axes.barh(
                range(len(rows)), means, 0.6, xerr=widths if any(widths) else None, color=colors, capsize=3
            )
            axes.bar_label(bars, fmt="{:.3f}", padding=4)
            axes.set_yticks(range(len(rows)), [printable(row["method"]) for row in rows])
            axes.set(title=metric_name(metric, evaluation.protocol.k), ylim=(len(rows) - 0.5, -0.5))
            axes.set_xlim(0, 1.22 * max(np.add(means, widths)) or 1)
            axes.grid(visible=False, axis="y")
        return figure


def metric_name(metric: str, k: int) -> str:
    return metric.replace("_at_k", f" at {k}").replace("_", " ")


def draw_curves(evaluation: Evaluation) -> Figure:
    """Precision and recall down the list of the best methods, in the first repeat.

    On a sparse network all that matters lies in the list's first thousandth, so its length is on a log axis.
    """
    with _styled():
        figure, (precision, recall) = _panels(2, 2, width=4.7)
        handles = {}
        for place, row in enumerate(evaluation.ranking()[:MOST_CURVES]):
            curves, color = evaluation.by_method[row["method"]][0].quality.curves, _look(place)["color"]
            precision.plot(curves["depth"], curves["precision_at_depth"], color=color)
            (handles[row["method"]],) = recall.plot(curves["depth"], curves["recall_at_depth"], color=color)
        for axes, title in (
            (precision, "Share of the list that is right"),
            (recall, "Share of the test links found"),
        ):
            axes.set(title=title, xlabel="pairs from the top of the list", xscale="log", ylim=(0, None))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        return _add_legend(figure, handles)
