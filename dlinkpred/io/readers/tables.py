"""Tables of links in memory: Arrow, pandas, Polars and Dask tables, and lists of pairs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
lazy import dask

from dlinkpred.engine.execution import current
from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.columns import column_number, numbered_names
from dlinkpred.io.readers.ends import MATRIX_ADVICE
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.side_plan import Plan, plan_table
from dlinkpred.io.readers.source import DaskPiece, LinkRows, Piece, Source
from dlinkpred.options.reading import ReadOptions

SAMPLE_ROWS = 1000


def select_rows(place: str, plan: Plan, columns: Sequence[pa.ChunkedArray], before: int) -> LinkRows:
    """`columns` are those that the plan needs, with `before` rows above them."""
    try:
        return plan.rows(columns)
    except RowError as error:
        raise InputError(f"{place}, row {before + error.row + 1}: {error.cause}") from None


def as_table(table: Any) -> Any:
    """A table of pandas or Dask as it is, and any other, by Arrow's stream interface, as Arrow's."""
    if hasattr(table, "collect") and hasattr(table, "collect_schema"):
        table = table.collect()
    return table if hasattr(table, "iloc") or isinstance(table, pa.Table) else pa.table(table)


def open_table(table: Any, options: ReadOptions, place: str = "the table") -> Source:
    is_frame, is_dask = hasattr(table, "iloc"), hasattr(table, "partitions")
    by_number = all(column_number(wanted or "") for wanted in (options.source, options.target))
    if is_frame and not by_number:
        table = _with_named_index(table)
    labels = list(table.columns) if is_frame else table.column_names
    # pandas numbers unnamed columns from 0, but our options number them from 1.
    names = numbered_names(len(labels)) if labels == list(range(len(labels))) else list(map(str, labels))
    parts = table.to_delayed() if is_dask else [table]

    @cache
    def first_rows() -> Any:
        if not is_dask:
            return table.head(SAMPLE_ROWS) if is_frame else table[:SAMPLE_ROWS]
        head, client = parts[0].head(SAMPLE_ROWS), getattr(current(), "client", None)
        return client.compute(head).result() if client else head.compute()

    advice = MATRIX_ADVICE if len(names) > 3 and not is_dask else ""
    plan = plan_table(place, names, options, lambda index: _column(first_rows(), index), advice=advice)
    if not is_dask:
        return plan.source(_pieces(place, table, plan), kind=options.kind)
    read = dask.delayed(_read_part)
    pieces = [DaskPiece(read(f"{place}, partition {at}", plan, part, 0)) for at, part in enumerate(parts)]
    return plan.source(pieces, kind=options.kind)


def _with_named_index(frame: Any) -> Any:
    """An index with a name holds data, as after set_index or groupby."""
    index = getattr(frame, "_meta", frame).index
    levels = [name for name in index.names if name is not None and name not in frame.columns]
    if not levels:
        return frame
    return frame.reset_index() if len(levels) == index.nlevels else frame.reset_index(levels)


def open_rows(rows: Sequence[Any], options: ReadOptions, place: str = "the list") -> Source:
    """A list of pairs, of longer tuples or of dictionaries."""
    if rows and all(isinstance(row, dict) for row in rows):
        keys = dict.fromkeys(key for row in rows for key in row)
        table = arrow.table({str(key): python_column([row.get(key) for row in rows]) for key in keys})
        return open_table(table, options, place)
    for number, row in enumerate(rows, 1):
        if (
            isinstance(row, str | bytes | dict)
            or not hasattr(row, "__len__")
            or not 2 <= len(row) == len(rows[0])
        ):
            raise InputError(f"item {number} of {place} is not a pair, or not as long as the first item")
    if options.format == "edge-index":
        return open_columns([python_column(list(row)) for row in rows], options, place)
    if len(rows) == 2 and len(rows[0]) > 3 and options.target is None:
        raise InputError(
            f"{place} has two long rows; give {option('format', 'edge-index')} if they hold the "
            f"sources and the targets, or {option('source', 1)} {option('target', 2)} if each is a link"
        )
    return open_columns(
        [python_column(column) for column in zip(*rows)] or [arrow.strings([])] * 2, options, place
    )


def open_columns(columns: Sequence[pa.Array], options: ReadOptions, place: str) -> Source:
    """Columns without names. Of only two, the first is the source and the second the target."""
    if options.format == "edge-index" and len(columns) != 2:
        raise InputError(f"{place} does not have two rows; leave out {option('format')}")
    names = ("source", "target") if len(columns) == 2 else numbered_names(len(columns))
    return open_table(pa.Table.from_arrays(columns, names), options, place)


def python_column(values: Sequence[Any]) -> pa.Array:
    """Values of mixed or unusual types become their text, and so do tuples, which name nodes of grids."""
    if not all(isinstance(value, str) for value in values):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            column = pa.array(values, from_pandas=True)
            if not pa.types.is_nested(column.type) or any(
                isinstance(v, list | set | np.ndarray) for v in values
            ):
                return column
    return arrow.strings("" if _is_missing(value) else str(value) for value in values)


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def _pieces(place: str, table: Any, plan: Plan) -> Iterator[Piece]:
    for start in range(0, len(table), limits.PIECE_ROWS):
        rows = (table.iloc if hasattr(table, "iloc") else table)[start : start + limits.PIECE_ROWS]
        yield partial(_read_part, place, plan, rows, start)


def _read_part(place: str, plan: Plan, part: Any, before: int) -> LinkRows:
    return select_rows(place, plan, [_column(part, index) for index in plan.needed], before)


def _column(part: Any, index: int) -> pa.ChunkedArray:
    return part.column(index) if isinstance(part, pa.Table) else pandas_column(part.iloc[:, index])


def pandas_column(series: Any) -> pa.ChunkedArray:
    try:
        column = python_column(series.tolist()) if series.dtype == object else pa.array(series)
    except pa.ArrowException, TypeError:
        column = python_column(series.tolist())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
