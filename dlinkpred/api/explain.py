"""`explain`."""

from dlinkpred.analysis.explanation import Explanation, explain_pair
from dlinkpred.api.places import open_with_new_links
from dlinkpred.options.commands import ExplainOptions
from dlinkpred.options.signatures import takes


@takes(ExplainOptions)
def explain(options: ExplainOptions) -> Explanation:
    """Say why a fitted model scores a pair as it does.

    Returns
    -------
    Explanation
        The score, its parts, and the paths and bicliques around the pair.

    Examples
    --------
    >>> import dlinkpred
    >>> model = dlinkpred.PA().fit([("ann", "tea"), ("ann", "jam"), ("bob", "tea")])
    >>> explain(model, "bob", "jam").paths
    [(['bob', 'tea', 'ann', 'jam'], 0.5)]
    """
    return explain_pair(open_with_new_links(options), options.source, options.target)
