"""Writes tables that tasks make: as one Parquet, CSV, TSV or Excel file, or as a Parquet data set."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dlinkpred import storage
from dlinkpred.engine import journal
from dlinkpred.engine.execution import require_writable_folder, stream
from dlinkpred.engine.lazy import literal, task
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import text_bytes
from dlinkpred.io.data_sets import Batches as Batches
from dlinkpred.io.data_sets import Part as Part
from dlinkpred.io.data_sets import check_data_set, write_data_set
from dlinkpred.io.escaping import as_cell_text, escape_cells, quoted
from dlinkpred.io.workbooks import require_sheet, write_workbook
from dlinkpred.tabular import show_in_notebooks

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".parquet": None, ".xlsx": None}
_ROWS = "rows"
_ESCAPED = "ids got a leading ' so that a spreadsheet does not run them as formulas"


def is_data_set(output: storage.Location) -> bool:
    return os.fspath(output).endswith(("/", os.sep))


def _is_workbook(output: storage.Location) -> bool:
    return os.fspath(output).lower().endswith(".xlsx")


def check_room(output: storage.Location | None, most_rows: int) -> None:
    """Refuse, before the work, more rows than the output's format holds."""
    if output is not None and _is_workbook(output):
        require_sheet(most_rows)


def _separator(output: storage.Location) -> str | None:
    ending = Path(os.fspath(output)).suffix.lower()
    if ending not in _SEPARATORS:
        raise InputError(
            f"{storage.shown(output)} must end in .parquet, .csv, .tsv or .xlsx, or in / for a data set"
        )
    return _SEPARATORS[ending]


def check_apart(output: storage.Location, others: Iterable[storage.Location], role: str = "an input") -> None:
    """Refuse an output that is, holds or lies inside one of the other places."""
    ours = storage.identity(output)
    for other in others:
        theirs = storage.identity(other)
        if (
            f"{ours}/".startswith(f"{theirs}/")
            or theirs.startswith(f"{ours}/")
            or storage.same_file(ours, theirs)
        ):
            raise InputError(storage.shown(f"the output {output} would overwrite {role}, {other}"))


def check_file(output: storage.Location) -> None:
    if storage.is_folder(output):
        raise InputError(f"{storage.shown(output)} is a folder, not a file")
    if (
        storage.is_local(output)
        and storage.exists(output)
        and not os.access(storage.absolute(output), os.W_OK)
    ):
        raise InputError(f"cannot write to {output}: it is read-only")
    require_writable_folder(storage.parent(output))


def check_output(output: storage.Location) -> None:
    """Refuse, before the work, a place for a table that cannot be written or is not ours to replace."""
    if is_data_set(output):
        check_data_set(storage.absolute(output))
    else:
        _separator(output)
        check_file(output)


def _cells(column: pa.ChunkedArray, separator: str, counts: Counter[str]) -> pa.Array:
    is_text = not pa.types.is_primitive(column.type)
    cells = pc.fill_null(as_cell_text(column), arrow.string(""))
    if not is_text:
        return cells
    cells, escaped = escape_cells(cells)
    counts[_ESCAPED] += escaped
    return quoted(cells, f'["\r\n{separator}]|^[#%]')


def _format_text(part: Part, separator: str) -> tuple[bytes, Counter[str]]:
    """Arrow's CSV writer quotes every id, which tools such as `cut` and `join` would keep."""
    table, counts = part[0], Counter(part[1])
    if not table.num_rows:
        return b"", counts
    cells = [_cells(column, separator, counts) for column in table.columns]
    lines = pc.binary_join_element_wise(*cells, arrow.string(separator))
    return text_bytes(pc.binary_join_element_wise(lines, arrow.string(""), arrow.string("\n"))), counts


def report_counts(counts: Counter[str]) -> None:
    for what, count in counts.items():
        if count and what != _ROWS:
            note(f"{count:,} {what}")


def _count_rows(part: Part) -> Part:
    return part[0], part[1] + Counter({_ROWS: len(part[0])})


def _tables(batches: Batches, label: str | None, counts: Counter[str]) -> Iterator[pa.Table]:
    """Adds the parts' counts to `counts`."""
    for batch in batches:
        for table, more in stream(batch, label):
            counts += more
            yield table


def collect(schema: pa.Schema, batches: Batches, label: str | None = None) -> pa.Table:
    """All rows as one table on the client."""
    show_in_notebooks(pa.Table)
    counts: Counter[str] = Counter()
    parts = list(_tables(batches, label, counts))
    report_counts(counts)
    return pa.concat_tables(parts) if parts else schema.empty_table()


def write_text(
    file: IO[bytes], separator: str, schema: pa.Schema, batches: Batches, label: str | None = None
) -> Counter[str]:
    """Returns the sum of the parts' counts."""
    counts: Counter[str] = Counter()
    file.write(f"{separator.join(schema.names)}\n".encode())
    for batch in batches:
        for text, more in stream([task(_format_text, part, separator) for part in batch], label):
            counts += more
            file.write(text)
    return counts


def _write_file(
    output: storage.Location, schema: pa.Schema, batches: Batches, label: str | None
) -> Counter[str]:
    counts: Counter[str] = Counter()
    with storage.replacing(output) as file:
        if separator := _separator(output):
            return write_text(file, separator, schema, batches, label)
        if _is_workbook(output):
            write_workbook(file, schema, _tables(batches, label, counts))
        else:
            with pq.ParquetWriter(file, schema) as writer:
                for table in _tables(batches, label, counts):
                    writer.write_table(table)
    return counts


def write_tables(
    output: storage.Location, schema: pa.Schema, batches: Batches, label: str | None = None
) -> None:
    """The ending of `output` picks the format. What was there is replaced only by a complete result."""
    check_output(output)
    counted = ([task(_count_rows, part) for part in batch] for batch in batches)
    if is_data_set(output):
        counts = write_data_set(storage.absolute(output), schema, counted, label)
    else:
        counts = _write_file(output, schema, counted, label)
    report_counts(counts)
    journal.add("outputs", {"name": os.fspath(output), "rows": counts[_ROWS]})
    note(f"wrote {counts[_ROWS]:,} row{'s' * (counts[_ROWS] != 1)} to {storage.shown(output)}")


def write_table(output: storage.Location, table: pa.Table) -> None:
    """Write a small table that the client holds."""
    write_tables(output, table.schema, [[literal((table, Counter()))]])
