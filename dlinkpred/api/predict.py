"""`predict`."""

from dlinkpred.api.calls import spell_call
from dlinkpred.api.delivery import Rows, deliver
from dlinkpred.api.methods import build_method, fit
from dlinkpred.api.places import read_network
from dlinkpred.engine import journal
from dlinkpred.io.reading import name_of
from dlinkpred.options.commands import PredictOptions
from dlinkpred.options.signatures import takes
from dlinkpred.scoring.selection import Request
lazy from dlinkpred.reports.best_rows import BestRows
lazy from dlinkpred.reports.prediction import write_prediction_report


@takes(PredictOptions)
def predict(options: PredictOptions) -> Rows:
    """Fit a method on a network and rank its missing links.

    Returns
    -------
    pyarrow.Table, dask.dataframe.DataFrame or None
        The columns `source`, `target`, `score` and `rank`; None if they went to `output`.

    Examples
    --------
    >>> links = [("ann", "tea"), ("ann", "jam"), ("bob", "tea")]
    >>> predict(links, method="pa", top_k=1).to_pylist()
    [{'source': 'bob', 'target': 'jam', 'score': 1.0, 'rank': 1}]
    """
    method = build_method(options)
    network = read_network(options)
    method.check(network)
    request = Request(network, options)
    request.check_output(options.output)
    request.proofread()
    model = fit(method, network)
    if options.save_model is not None:
        with journal.timed("saving"):
            model.save(options.save_model)
    batches = request.answer(model.details)
    if options.report is None:
        return deliver(request.schema, batches, options)
    best = BestRows(request)
    rows = deliver(request.schema, best.watch(batches), options)
    write_prediction_report(
        options.report, model, best, name_of(options.input), spell_call("predict", options)
    )
    return rows
