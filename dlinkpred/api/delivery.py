"""Hands over a table of pairs that tasks make: written, as one table, or as a Dask DataFrame."""

from collections import Counter
from typing import Any

import dask
import pyarrow as pa
lazy import dask.dataframe
lazy import pandas as pd

from dlinkpred.engine import journal
from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import task
from dlinkpred.io.output import Batches, Part, collect, report_counts, write_tables
from dlinkpred.options.commands import Delivery

type Rows = pa.Table | Any
"""An Arrow table, a Dask DataFrame, or None if the rows were written."""


def _to_pandas(table: pa.Table) -> Any:
    """Arrow's types are kept, or a partition with an empty rank or id would differ from the others."""
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def _make_partition(part: Part) -> Any:
    return _to_pandas(part[0])


def _to_dask(schema: pa.Schema, batches: Batches) -> Any:
    partitions, counts = [], Counter[str]()
    for batch in batches:
        frames, remarks = [task(_make_partition, part) for part in batch], [part.item(1) for part in batch]
        persist([*frames, *remarks], "ranking")
        counts = sum(compute(remarks), counts)
        partitions += [frame.future or dask.delayed(frame.value, traverse=False) for frame in frames]
    report_counts(counts)
    empty = _to_pandas(schema.empty_table())
    return dask.dataframe.from_delayed(partitions or [dask.delayed(empty)], meta=empty)


@journal.timed("ranking and writing")
def deliver(schema: pa.Schema, batches: Batches, options: Delivery) -> Rows:
    if options.as_dask:
        return _to_dask(schema, batches)
    if options.output is None:
        table = collect(schema, batches, "ranking")
        journal.record(rows_returned=len(table))
        return table
    write_tables(options.output, schema, batches, "ranking")
    return None
