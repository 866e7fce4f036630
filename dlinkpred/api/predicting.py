"""`predict`, `score` and `explain`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from dlinkpred import storage
from dlinkpred.analysis.explanation import Explanation, explain_pair
from dlinkpred.api.settings import Outputs, Parameters, build_methods
from dlinkpred.api.spelling import command_line, method_options
from dlinkpred.errors import InputError
from dlinkpred.io.output import Batches, check_apart, collect, write_tables
from dlinkpred.io.reading import name_of, read
from dlinkpred.io.store import MODEL
from dlinkpred.predictors.base import Method
from dlinkpred.scoring.model import Model
from dlinkpred.scoring.saving import load
from dlinkpred.scoring.selection import Request, Selection
lazy from dlinkpred.reports.pages import BestRows, write_prediction_report

_SELECTION = [field.name for field in dataclasses.fields(Selection)]
_SHOWN_PAIRS = 20


def for_screen(options: dict[str, Any]) -> dict[str, Any]:
    """With no output and no selection, a command line or job asks for one screenful."""
    if options.keys().isdisjoint({"output", "top_k", "top_pairs", "pairs"}):
        return options | {"top_k" if "nodes" in options else "top_pairs": _SHOWN_PAIRS}
    return options


def _deliver(
    model: Model,
    request: Request,
    output: storage.Location | None,
    watch: Callable[[Batches], Batches] = iter,
) -> pa.Table | None:
    batches = watch(request.answer(model.scores))
    if output is None:
        return collect(request.schema, batches, "ranking")
    check_apart(output, request.files)
    write_tables(output, request.schema, batches, "ranking")
    return None


def predict(
    input: Any,
    output: storage.Location | None = None,
    *,
    method: str | Method = "auto",
    parameters: Parameters = None,
    seed: int | None = None,
    save_model: storage.Location | None = None,
    report: storage.Location | None = None,
    **options: Any,
) -> pa.Table | None:
    """Read, fit and rank. Writes the predictions to `output` or, without one, returns them.

    `options` are those of `Selection` and of `read`.
    """
    chosen, *others = build_methods(method, parameters, seed)
    if others:
        raise InputError("predict takes one method; evaluate compares several")
    words = dict(options)
    selection = Selection(**{key: options.pop(key) for key in _SELECTION if key in options})
    outputs = Outputs([output], report, (save_model, MODEL))
    outputs.check(input, selection.pairs, selection.nodes, selection.exclude)
    network = read(input, **options)
    outputs.check_apart(*network.files)
    chosen.check(network)
    request = Request(network, selection)
    request.proofread()
    model = chosen.fit(network)
    if save_model is not None:
        model.save(save_model)
    if report is None:
        return _deliver(model, request, output)
    best = BestRows(request.schema)
    table = _deliver(model, request, output, best.watch)
    words |= method_options([chosen]) | {"seed": chosen.seed, "output": output, "save_model": save_model}
    command = command_line("predict", input, words | {"report": report})
    write_prediction_report(report, model, best, name_of(input), command)
    return table


def score(
    model: Model | storage.Location, output: storage.Location | None = None, **selection: Any
) -> pa.Table | None:
    """Predictions from a saved model, chosen by the options of `Selection`; written or returned."""
    wanted = Selection(**selection)
    Outputs([output]).check(model, wanted.pairs, wanted.nodes, wanted.exclude)
    opened = model if isinstance(model, Model) else load(model)
    return _deliver(opened, Request(opened.network, wanted), output)


def explain(model: Model | storage.Location, source: str, target: str) -> Explanation:
    """Why a saved model scores a pair as it does."""
    return explain_pair(model if isinstance(model, Model) else load(model), source, target)
