"""`stats`."""

from dlinkpred.analysis.statistics import Statistics, describe
from dlinkpred.api.places import read_network
from dlinkpred.evaluation.results import table_of
from dlinkpred.io.output import write_table
from dlinkpred.options.commands import StatsOptions
from dlinkpred.options.signatures import takes


@takes(StatsOptions)
def stats(options: StatsOptions) -> Statistics:
    """Describe a network: size, degrees, distances, clustering and correlations.

    Returns
    -------
    Statistics
        docs/evaluation.md defines each.

    Examples
    --------
    >>> stats([(1, 2), (2, 3), (3, 1), (3, 4)], kind="unipartite").values["mean_degree"]
    2.0
    """
    statistics = describe(read_network(options), options.seed, options.max_steps)
    if options.output is not None:
        write_table(options.output, table_of([statistics.to_row()]))
    return statistics
