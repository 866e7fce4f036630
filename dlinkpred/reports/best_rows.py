"""The rows that a prediction report shows, kept on their way out so that it needs no second pass."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.execution import compute, current, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import progress
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import factorize, to_arrow
from dlinkpred.io.output import Batches, Part
from dlinkpred.scoring.selection import Request

TOP_ROWS, NODES, ROWS_A_NODE = 30, 60, 10


def _places_in_groups(groups: np.ndarray) -> np.ndarray:
    """How many earlier items are of the same group."""
    order = np.argsort(groups, kind="stable")
    return np.asarray(
        (np.arange(len(groups)) - np.searchsorted(groups[order], groups[order]))[np.argsort(order)]
    )


def _keep_best(table: pa.Table, side: str, measure: str) -> pa.Table:
    """The best rows overall, and the best of each of the nodes that come first among them."""
    table = table.filter(pc.is_valid(table["score"]))
    order = pc.sort_indices(table, [(measure, "descending")])
    nodes, _ = factorize(arrow.as_text(table[side].take(order)))
    is_kept = (nodes < NODES) & (_places_in_groups(nodes) < ROWS_A_NODE)
    is_kept[:TOP_ROWS] = True
    return table.take(order.filter(to_arrow(is_kept)))


def _best_of_part(part: Part, side: str, measure: str) -> tuple[pa.Table, int]:
    return _keep_best(part[0], side, measure), part[0].num_rows


class BestRows:
    def __init__(self, request: Request) -> None:
        self.table, self.count = request.schema.empty_table(), 0
        self.side, self.measure = "target" if request.flipped else "source", request.selection.rank_by

    def watch(self, batches: Batches) -> Iterator[list[Lazy[Part]]]:
        size, order = 4 * current().slots(), (self.side, self.measure)
        for batch in batches:
            with progress("ranking", len(batch)) as advance:
                for start in range(0, len(batch), size):
                    parts = persist([part.copy() for part in batch[start : start + size]])
                    for table, count in compute([task(_best_of_part, part, *order) for part in parts]):
                        self.table = _keep_best(pa.concat_tables([self.table, table]), *order)
                        self.count += count
                    yield parts
                    advance(len(parts))
