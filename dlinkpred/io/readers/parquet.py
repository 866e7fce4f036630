"""Tables of links in Parquet files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial

import pyarrow as pa
import pyarrow.parquet as pq

from dlinkpred.io.readers import limits
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.problems import parsing
from dlinkpred.io.readers.side_plan import Plan, plan_table
from dlinkpred.io.readers.source import LinkRows, Piece, Source
from dlinkpred.io.readers.tables import SAMPLE_ROWS, select_rows
from dlinkpred.options.reading import ReadOptions


def open_parquet(file: InputFile, options: ReadOptions) -> Source:
    with _opened(file) as parquet:
        schema, metadata = parquet.schema_arrow, parquet.metadata
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]

        @cache
        def sample(index: int) -> pa.ChunkedArray:
            batches = parquet.iter_batches(SAMPLE_ROWS, columns=[schema.names[index]], use_threads=False)
            return pa.chunked_array([next(batches).column(0)])

        if not metadata.num_rows:
            return Source([], portable=True, kind=options.kind)
        plan = plan_table(file.name, schema.names, options, sample, constants=file.partition)
    names = [schema.names[index] for index in plan.needed]
    # Only whole row groups can be fetched on their own.
    by_group = file.splittable and max(sizes, default=0) <= 2 * limits.PIECE_ROWS
    pieces: Iterable[Piece]
    if by_group:
        pieces = [partial(_read_groups, file, plan, names, *run) for run in _runs(sizes)]
    else:
        pieces = _stream(file, plan, names)
    return plan.source(pieces, portable=by_group and file.shared, kind=options.kind)


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    seekable = file.open() if file.splittable else pa.BufferReader(file.content())
    with seekable as stream, parsing(file.name, "Parquet"):
        yield pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)


def _runs(sizes: list[int]) -> Iterator[tuple[range, int]]:
    """Neighbouring row groups that fill a piece, and the number of rows before them."""
    first = rows_before = rows = 0
    for group, size in enumerate(sizes):
        if rows and rows + size > limits.PIECE_ROWS:
            yield range(first, group), rows_before
            first, rows_before, rows = group, rows_before + rows, 0
        rows += size
    if rows:
        yield range(first, len(sizes)), rows_before


def _read_groups(file: InputFile, plan: Plan, names: list[str], groups: range, rows_before: int) -> LinkRows:
    with _opened(file) as parquet:
        table = parquet.read_row_groups(groups, names, use_threads=False)
    return _select(file, plan, names, table, rows_before)


def _stream(file: InputFile, plan: Plan, names: list[str]) -> Iterator[Piece]:
    rows_before = 0
    with _opened(file) as parquet:
        for batch in parquet.iter_batches(limits.PIECE_ROWS, columns=names, use_threads=False):
            yield partial(_select, file, plan, names, pa.Table.from_batches([batch]), rows_before)
            rows_before += len(batch)


def _select(file: InputFile, plan: Plan, names: list[str], table: pa.Table, rows_before: int) -> LinkRows:
    with parsing(file.name, "Parquet"):
        table.validate(full=True)  # the Parquet reader takes strings to be UTF-8 unchecked
        columns = [table[name] for name in names]
    return select_rows(file.name, plan, columns, rows_before)
