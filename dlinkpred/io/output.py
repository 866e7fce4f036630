"""Writes tables that tasks make: as one Parquet, CSV or TSV file, or as a Parquet data set."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dlinkpred import storage
from dlinkpred.engine.execution import require_writable_folder, stream
from dlinkpred.engine.lazy import literal, task
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import text_bytes
from dlinkpred.io.data_sets import Batches as Batches
from dlinkpred.io.data_sets import Part as Part
from dlinkpred.io.data_sets import check_data_set, write_data_set
from dlinkpred.io.escaping import escape_cells

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".parquet": None}
_ESCAPED = "ids got a leading ' so that a spreadsheet does not run them as formulas"


def is_data_set(output: storage.Location) -> bool:
    return os.fspath(output).endswith(("/", os.sep))


def _separator(output: storage.Location) -> str | None:
    ending = Path(os.fspath(output)).suffix.lower()
    if ending not in _SEPARATORS:
        raise InputError(
            f"{storage.shown(output)} must end in .parquet, .csv or .tsv, or in / for a data set"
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
    if pa.types.is_list(column.type):
        column = pc.binary_join(_quoted_items(column.combine_chunks()), arrow.string("|"))
    cells = pc.fill_null(arrow.spelled(column), arrow.string(""))
    if not is_text:
        return cells
    cells, escaped = escape_cells(cells)
    counts[_ESCAPED] += escaped
    return _quoted(cells, f'["\r\n{separator}]|^[#%]')


def _quoted(cells: pa.Array, pattern: str) -> pa.Array:
    needs_quotes = pc.match_substring_regex(cells, pattern)
    if not pc.any(needs_quotes).as_py():
        return cells
    quote, doubled = arrow.string('"'), pc.replace_substring(cells, '"', '""')
    return pc.if_else(
        needs_quotes, pc.binary_join_element_wise(quote, doubled, quote, arrow.string("")), cells
    )


def _quoted_items(lists: pa.ListArray) -> pa.Array:
    return pa.ListArray.from_arrays(lists.offsets, _quoted(arrow.spelled(lists.values), '["|]'))


def _format_text(part: Part, separator: str) -> tuple[bytes, Counter[str]]:
    """Arrow's CSV writer quotes every id, which tools such as `cut` and `join` would keep."""
    table, counts = part[0], Counter(part[1])
    if not table.num_rows:
        return b"", counts
    cells = [_cells(column, separator, counts) for column in table.columns]
    lines = pc.binary_join_element_wise(*cells, arrow.string(separator))
    return text_bytes(pc.binary_join_element_wise(lines, arrow.string(""), arrow.string("\n"))), counts


def _report(counts: Counter[str]) -> None:
    for what, count in counts.items():
        if count:
            note(f"{count:,} {what}")


def _tables(batches: Batches, label: str | None = None) -> Iterator[pa.Table]:
    counts: Counter[str] = Counter()
    for batch in batches:
        for table, more in stream(batch, label):
            counts += more
            yield table
    _report(counts)


def collect(schema: pa.Schema, batches: Batches, label: str | None = None) -> pa.Table:
    """All rows as one table on the client."""
    parts = list(_tables(batches, label))
    return pa.concat_tables(parts) if parts else schema.empty_table()


def write_text(
    file: IO[bytes], separator: str, schema: pa.Schema, batches: Batches, label: str | None = None
) -> None:
    counts: Counter[str] = Counter()
    file.write(f"{separator.join(schema.names)}\n".encode())
    for batch in batches:
        for text, more in stream([task(_format_text, part, separator) for part in batch], label):
            counts += more
            file.write(text)
    _report(counts)


def write_tables(
    output: storage.Location, schema: pa.Schema, batches: Batches, label: str | None = None
) -> None:
    """The ending of `output` picks the format. What was there is replaced only by a complete result."""
    check_output(output)
    if is_data_set(output):
        _report(write_data_set(storage.absolute(output), schema, batches, label))
        return
    with storage.replacing(output) as file:
        if separator := _separator(output):
            write_text(file, separator, schema, batches, label)
            return
        with pq.ParquetWriter(file, schema) as writer:
            for table in _tables(batches, label):
                writer.write_table(table)


def write_table(output: storage.Location, table: pa.Table) -> None:
    """Write a small table that the client holds."""
    write_tables(output, table.schema, [[literal((table, Counter()))]])
