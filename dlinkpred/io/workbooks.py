"""A table as an Excel workbook, in which text stays text: no id becomes a formula, a date or a link."""

from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
lazy import xlsxwriter

from dlinkpred.engine.progress import warn
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.escaping import as_cell_text

MOST_ROWS = 1_048_575
"""A sheet's rows below its header."""
_MOST_CHARACTERS = 32_767
_ID_COLUMNS = ("source", "target", "node", "similar", "id")
_WIDEST, _WIDEST_REASONS = 45, 120


def require_sheet(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(
            f"a sheet holds {MOST_ROWS:,} rows, and this result can have {rows:,} or more; "
            "ask for fewer, or write .csv or .parquet"
        )


def _gather(schema: pa.Schema, tables: Iterable[pa.Table]) -> pa.Table:
    parts, rows = [schema.empty_table()], 0
    for table in tables:
        require_sheet(rows := rows + len(table))
        parts.append(table)
    return pa.concat_tables(parts)


def _as_cells(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == pa.float32():
        return column.cast(pa.string()).cast(pa.float64())  # 0.1, and not 0.10000000149
    if pa.types.is_primitive(column.type) and name not in _ID_COLUMNS:
        return column
    texts = as_cell_text(column)
    if too_long := pc.sum(pc.greater(pc.utf8_length(texts), _MOST_CHARACTERS)).as_py():
        warn(f"{too_long:,} cells of the column {name} are cut to Excel's {_MOST_CHARACTERS:,} characters")
    return texts


def _width(name: str, column: pa.ChunkedArray) -> int:
    longest = (pc.max(pc.utf8_length(column)).as_py() or 0) if arrow.is_text(column) else 9
    return int(min(max(longest + 2, len(name) + 4), _WIDEST_REASONS if name == "reasons" else _WIDEST))


def _write_cell(sheet: Any, row: int, place: int, value: Any) -> None:
    if isinstance(value, str):
        if value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would copy such text into the file as markup; in pieces, it is escaped.
            sheet.write_rich_string(row, place, value[0], value[1], value[2:_MOST_CHARACTERS])
        else:
            sheet.write_string(row, place, value)
    elif value is not None:
        sheet.write(row, place, value)


def write_workbook(file: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    """All rows are counted before any is written, so that too many are refused quickly."""
    table = _gather(schema, tables)
    table = arrow.table({name: _as_cells(name, table[name]) for name in table.column_names})
    settings = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}
    with xlsxwriter.Workbook(file, settings) as book:
        sheet = book.add_worksheet("dlinkpred")
        for place, (name, column) in enumerate(zip(table.column_names, table.columns)):
            look = {"valign": "top", "text_wrap": name == "reasons"}
            look |= {"num_format": "@"} if name in _ID_COLUMNS else {}
            sheet.set_column(place, place, _width(name, column), book.add_format(look))
            sheet.write_string(0, place, name, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.num_columns - 1)
        rows = (row for batch in table.to_batches(1 << 14) for row in zip(*batch.to_pydict().values()))
        for number, row in enumerate(rows, 1):
            for place, value in enumerate(row):
                _write_cell(sheet, number, place, value)
