"""`similar`."""

from dlinkpred.api.delivery import Rows, deliver
from dlinkpred.api.places import open_model
from dlinkpred.options.commands import SimilarOptions
from dlinkpred.options.signatures import takes
from dlinkpred.scoring.similarity import similar_nodes


@takes(SimilarOptions)
def similar(options: SimilarOptions) -> Rows:
    """List the nodes most like each node of one side.

    Returns
    -------
    pyarrow.Table, dask.dataframe.DataFrame or None
        The columns `node`, `similar`, `score` and `rank`. The score is the cosine of the two nodes'
        embeddings or, if the model has none, of their links.

    Examples
    --------
    >>> import dlinkpred
    >>> model = dlinkpred.L3().fit([("ann", "tea"), ("bob", "tea"), ("cy", "jam")])
    >>> similar(model, nodes="ann").to_pylist()
    [{'node': 'ann', 'similar': 'bob', 'score': 1.0, 'rank': 1}]
    """
    found = similar_nodes(open_model(options).details, options.top_k, options.per, options.nodes)
    return deliver(*found, options)
