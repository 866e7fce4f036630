"""`score`."""

from dlinkpred.api.delivery import Rows, deliver
from dlinkpred.api.places import open_with_new_links
from dlinkpred.options.commands import ScoreOptions
from dlinkpred.options.signatures import takes
from dlinkpred.scoring.selection import Request


@takes(ScoreOptions)
def score(options: ScoreOptions) -> Rows:
    """Rank missing links, or score given pairs, with a fitted model.

    Returns
    -------
    pyarrow.Table, dask.dataframe.DataFrame or None
        As from `predict`. Answers to `pairs` also have the column `known`.

    Examples
    --------
    >>> import dlinkpred
    >>> model = dlinkpred.PA().fit([("ann", "tea"), ("ann", "jam"), ("bob", "tea")])
    >>> score(model, pairs=[("bob", "jam")]).to_pylist()
    [{'source': 'bob', 'target': 'jam', 'score': 1.0, 'rank': None, 'known': False}]
    """
    model = open_with_new_links(options)
    request = Request(model.network, options, model.new_sources)
    request.check_output(options.output)
    return deliver(request.schema, request.answer(model.details), options)
