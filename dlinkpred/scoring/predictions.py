"""Ranked pairs as tables under the user's ids."""

import dataclasses
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.execution import compute, current, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import warn
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.network import Network
from dlinkpred.io.output import Batches, Part
from dlinkpred.scoring.ranking import NOTHING, Ranked

type End = tuple[pa.Array, pa.Array | None]
"""The ids at one end of some pairs, and their labels."""


def end_of(side: Ids, nodes: np.ndarray) -> End:
    some = side.take(nodes)
    return some.values, some.labels


def _in_type_of(side: Ids, texts: pa.Array) -> pa.Array:
    """Any ids in the type of a side's own; null for those that it cannot hold as they are spelled."""
    try:
        values = dataclasses.replace(side, texts=texts, labels=None).values
    except ValueError, pa.ArrowException:
        if len(texts) == 1:
            return pa.nulls(1, end_of(side, NOTHING.rows)[0].type)
        half = len(texts) // 2
        return pa.concat_arrays([_in_type_of(side, texts[:half]), _in_type_of(side, texts[half:])])
    places = to_arrow(np.arange(len(texts)))
    return values.take(arrow.null_where(pc.not_equal(arrow.as_text(values), texts), places))


def asked_end(side: Ids, texts: pa.ChunkedArray, nodes: np.ndarray) -> End:
    """Ids that a user asked about, with their `nodes`: -1 for each that the side lacks."""
    is_unknown = nodes < 0
    values, labels = end_of(side, nodes.clip(0))
    if labels is not None:
        labels = arrow.null_where(to_arrow(is_unknown), labels)
    if values.type == texts.type:
        return texts, labels
    others = _in_type_of(side, texts.filter(to_arrow(is_unknown)).combine_chunks())
    places = np.where(is_unknown, len(nodes) + np.cumsum(is_unknown) - 1, np.arange(len(nodes)))
    return pa.concat_arrays([values, others]).take(to_arrow(places)), labels


def prediction_table(
    source: End, target: End, scores: np.ndarray, ranks: pa.Array, **more: pa.Array
) -> pa.Table:
    columns = {"source": source[0], "target": target[0], "score": to_arrow(scores), "rank": ranks, **more}
    columns |= {"source_label": source[1], "target_label": target[1]}
    return arrow.table({name: column for name, column in columns.items() if column is not None})


def schema_of(network: Network, **more: pa.Array) -> pa.Schema:
    source, target = (end_of(side, NOTHING.rows) for side in (network.sources, network.targets))
    return prediction_table(source, target, NOTHING.scores, pa.nulls(0, pa.int64()), **more).schema


def _name_nodes(ranked: Ranked, sources: Ids, targets: Ids, flipped: bool) -> Part:
    rows, columns = (ranked.columns, ranked.rows) if flipped else (ranked.rows, ranked.columns)
    table = prediction_table(
        end_of(sources, rows), end_of(targets, columns), ranked.scores, to_arrow(ranked.ranks)
    )
    return table, Counter()


def named(network: Network, parts: list[Lazy[Ranked]], flipped: bool = False) -> list[Lazy[Part]]:
    """If `flipped`, the rankings' rows are targets."""
    return [task(_name_nodes, part, *network.lazy_ids, flipped) for part in parts]


def _count_rows(part: Part) -> int:
    return int(part[0].num_rows)


def noting_no_rows(batches: Batches, reason: Callable[[], str]) -> Batches:
    """Parts are made here, a few at a time, only until one has a row."""
    has_rows, window = False, 4 * current().slots()
    for batch in batches:
        while batch and not has_rows:
            parts, batch = persist([part.copy() for part in batch[:window]], "ranking"), batch[window:]
            has_rows = any(compute([task(_count_rows, part) for part in parts]))
            yield parts
        if batch:
            yield batch
    if not has_rows:
        warn(f"no rows: {reason()}")
