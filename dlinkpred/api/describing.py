"""`stats`."""

from typing import Any

from dlinkpred import storage
from dlinkpred.analysis.statistics import MAX_STEPS, Statistics, describe
from dlinkpred.api.settings import Outputs
from dlinkpred.evaluation.results import table_of
from dlinkpred.io.output import write_table
from dlinkpred.io.reading import read


def stats(
    input: Any,
    output: storage.Location | None = None,
    *,
    seed: int = 0,
    max_steps: int = MAX_STEPS,
    **options: Any,
) -> Statistics:
    """Size, degrees, distances, clustering and correlations. `options` are those of `read`.

    >>> stats([(1, 2), (2, 3), (3, 1), (3, 4)], kind="unipartite").values["mean_degree"]
    2.0
    """
    outputs = Outputs([output])
    outputs.check(input)
    network = read(input, **options)
    outputs.check_apart(*network.files)
    statistics = describe(network, seed, max_steps)
    if output is not None:
        write_table(output, table_of([statistics.to_row()]))
    return statistics
