"""Tables of links in memory: Arrow, pandas, Polars and Dask tables, and lists of pairs."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import pyarrow as pa

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.columns import numbered_names
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.selection import Selection
from dlinkpred.io.readers.source import Piece, ReadOptions, Rows, Source

SAMPLE_ROWS = 1000
_PLACE = "the table"


def select_rows(place: str, selection: Selection, columns: Sequence[pa.ChunkedArray], before: int) -> Rows:
    """`columns` are those that the selection needs, with `before` rows above them."""
    try:
        return selection.rows(dict(zip(selection.needed, columns)))
    except RowError as error:
        raise InputError(f"{place}, row {before + error.row + 1}: {error.cause}") from None


def open_table(table: Any, options: ReadOptions, place: str = _PLACE) -> Source:
    """Any table that has Arrow's stream interface, or one of pandas or Dask."""
    if hasattr(table, "collect") and hasattr(table, "collect_schema"):
        table = table.collect()
    if not hasattr(table, "iloc") and not isinstance(table, pa.Table):
        table = pa.table(table)
    labels = list(table.columns) if hasattr(table, "iloc") else table.column_names
    # pandas numbers unnamed columns from 0, but our options number them from 1.
    names = numbered_names(len(labels)) if labels == list(range(len(labels))) else list(map(str, labels))

    @cache
    def first_part() -> Any:
        return table.head(SAMPLE_ROWS) if hasattr(table, "iloc") else table[:SAMPLE_ROWS]

    selection = Selection(place, names, options, lambda index: _column(first_part(), index))
    pieces = _pieces(place, table, selection)
    return Source(pieces, kind=options.kind, columns=selection.columns, notes=selection.notes)


def open_rows(rows: Sequence[Any], options: ReadOptions) -> Source:
    """A list of pairs, or of longer tuples."""
    for number, row in enumerate(rows, 1):
        if (
            isinstance(row, str | bytes | dict)
            or not hasattr(row, "__len__")
            or not 2 <= len(row) == len(rows[0])
        ):
            raise InputError(f"item {number} of the list is not a pair, or not as long as the first item")
    columns = [python_column(column) for column in zip(*rows)] or [arrow.strings([])] * 2
    names = ("source", "target", *numbered_names(len(columns))[2:])
    return open_table(pa.Table.from_arrays(columns, names), options, "the list")


def python_column(values: Sequence[Any]) -> pa.Array:
    """Values of mixed or unusual types become their text."""
    if not all(isinstance(value, str) for value in values):
        try:
            column = pa.array(values, from_pandas=True)
            if not pa.types.is_nested(column.type):
                return column
        except pa.ArrowException, OverflowError:
            pass
    return arrow.strings("" if _is_missing(value) else str(value) for value in values)


def _is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def _pieces(place: str, table: Any, selection: Selection) -> Iterator[Piece]:
    parts = (part.compute() for part in table.partitions) if hasattr(table, "partitions") else [table]
    before = 0
    for part in parts:
        for start in range(0, len(part), limits.PIECE_ROWS):
            rows = (part.iloc if hasattr(part, "iloc") else part)[start : start + limits.PIECE_ROWS]
            yield partial(_read_part, place, selection, rows, before + start)
        before += len(part)


def _read_part(place: str, selection: Selection, part: Any, before: int) -> Rows:
    return select_rows(place, selection, [_column(part, index) for index in selection.needed], before)


def _column(part: Any, index: int) -> pa.ChunkedArray:
    if isinstance(part, pa.Table):
        return part.column(index)
    series = part.iloc[:, index]
    try:
        column = python_column(series.tolist()) if series.dtype == object else pa.array(series)
    except pa.ArrowException:
        column = python_column(series.tolist())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
