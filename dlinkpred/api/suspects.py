"""`suspects`."""

from dlinkpred.analysis.suspects import least_plausible, require_room
from dlinkpred.api.delivery import Rows, deliver
from dlinkpred.api.methods import build_method, fit
from dlinkpred.api.places import read_network
from dlinkpred.io.output import check_room
from dlinkpred.options.commands import SuspectsOptions
from dlinkpred.options.signatures import takes
from dlinkpred.scoring.predictions import named, schema_of


@takes(SuspectsOptions)
def suspects(options: SuspectsOptions) -> Rows:
    """List a network's known links, the least plausible first.

    Returns
    -------
    pyarrow.Table, dask.dataframe.DataFrame or None
        The columns of `predict`, with rank 1 for the lowest score. A unipartite link stands once.

    Examples
    --------
    >>> links = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")]
    >>> suspects(links, kind="unipartite", method="ra", top_pairs=1).to_pylist()
    [{'source': 'c', 'target': 'd', 'score': 0.0, 'rank': 1}]
    """
    method = build_method(options)
    network = read_network(options)
    count = min(options.top_pairs or network.n_links, network.n_links)
    require_room(count)
    check_room(options.output, count)
    ranked = least_plausible(fit(method, network), count)
    return deliver(schema_of(network), [named(network, ranked)], options)
