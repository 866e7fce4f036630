"""`embeddings`."""

from dlinkpred.api.delivery import Rows, deliver
from dlinkpred.api.places import open_model
from dlinkpred.options.commands import EmbeddingsOptions
from dlinkpred.options.signatures import takes
from dlinkpred.scoring.embeddings import embedding_tables


@takes(EmbeddingsOptions)
def embeddings(options: EmbeddingsOptions) -> Rows:
    """List a factor model's vector for each node of one side.

    Returns
    -------
    pyarrow.Table, dask.dataframe.DataFrame or None
        The columns `id`, perhaps `label`, `bias`, and `factor_1`, `factor_2` and so on. A pair's score is
        its two biases plus the product of the source's and the target's factors.

    Examples
    --------
    >>> import dlinkpred
    >>> model = dlinkpred.MFRNS(factors=2).fit([("ann", "tea"), ("ann", "jam"), ("bob", "tea")])
    >>> embeddings(model, per="target").column_names
    ['id', 'bias', 'factor_1', 'factor_2']
    """
    model = open_model(options)
    found = embedding_tables(model.details, model.method, options.per == "target")
    return deliver(*found, options)
