"""Matrices in memory: those of SciPy, `sparse`, NumPy and Dask, and tables with a label for each row."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
lazy import dask

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import to_arrow, to_numpy
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.grids import matrix_source
from dlinkpred.io.readers.header import names_columns
from dlinkpred.io.readers.kinds import ROW_OPTIONS, column_options, matrix_kind, refuse_column_options
from dlinkpred.io.readers.listed import Attributes, Entries, node_table, numbered_nodes, weights_vary
from dlinkpred.io.readers.source import DaskPiece, LinkRows, PairOptions, SideOptions, Source
from dlinkpred.io.readers.tables import open_columns, open_rows, pandas_column
from dlinkpred.options.reading import ReadOptions

_PLACE = "the matrix"


def open_array(array: Any, options: ReadOptions) -> Source:
    """Anything with a shape and a type. A narrow NumPy array of whole numbers may be a list of links."""
    if array.dtype.kind in "OUST":
        return open_rows(array.tolist(), options, "the array")
    is_matrix = options.format == "matrix" or isinstance(options, SideOptions)
    if isinstance(array, np.ndarray) and array.ndim == 2 and not is_matrix:
        is_flat = options.format == "edge-index" or (len(array) == 2 and array.shape[1] > 2)
        ends = np.asarray(array if is_flat else array.T)
        is_narrow = len(ends) in (2, 3) and ends.shape[1] > len(ends)
        may_be_links = is_narrow and ends[:2].max() > 1 and not (ends[:2] % 1).any()
        is_asked = options.format == "edge-index" or (
            may_be_links and options.kind in ("unipartite", "directed")
        )
        if column_options(options) or isinstance(options, PairOptions):
            ends, is_asked = ends if options.format == "edge-index" else np.asarray(array.T), True
        if is_asked:
            return open_columns(list(map(to_arrow, ends)), options, "the array")
        if may_be_links:
            fix = (
                option("format", "edge-index") if is_flat else f"{option('source', 1)} {option('target', 2)}"
            )
            raise InputError(
                f"the array of {len(array):,} × {array.shape[1]:,} may be a list of links or a matrix "
                f"of weights; give {fix} for links, or {option('format', 'matrix')} for a matrix"
            )
    refuse_column_options(_PLACE, options, *ROW_OPTIONS)
    shape = checked_shape(_PLACE, array.shape)
    matrix_kind(_PLACE, options, shape, symmetric=False)
    if not hasattr(array, "to_delayed"):
        return open_matrix(_PLACE, array, options)
    row_starts, column_starts = (np.cumsum([0, *sizes]) for sizes in array.chunks)
    entries = Entries(_PLACE, {"weight": to_arrow(np.full(1, 2.0))}, options)
    pieces = [
        DaskPiece(dask.delayed(_block_rows)(entries, block, row_starts[row], column_starts[column]))
        for (row, column), block in np.ndenumerate(array.to_delayed())
    ]
    nothing = np.empty(0, np.int64)
    source = _numbered(_PLACE, shape, 0, (nothing, nothing, {"weight": to_arrow(nothing)}), options)
    return replace(source, pieces=pieces)


def open_matrix(place: str, matrix: Any, options: ReadOptions, first: int = 0) -> Source:
    """Rows and columns are numbered from `first`."""
    return _numbered(place, checked_shape(place, matrix.shape), first, matrix_entries(matrix), options)


def is_labelled_matrix(table: Any, options: ReadOptions) -> bool:
    """As `pivot`, `crosstab` and NetworkX make them: numbers only, and labels where a table has none."""
    if options.format == "matrix":
        return True
    is_pairs = isinstance(options, PairOptions) and not isinstance(options, SideOptions)
    if not hasattr(table, "iloc") or hasattr(table, "partitions") or is_pairs:
        return False
    if column_options(options) or not all(dtype.kind in "biuf" for dtype in table.dtypes):
        return False
    if _is_sparse(table) or (table.columns.names[-1] is not None and table.index.name is not None):
        return True
    labels = table.columns.tolist()
    has_same_labels = len(table) == len(labels) and set(table.index) == set(labels)
    if has_same_labels and (len(labels) > 3 or labels != list(range(len(labels)))):
        return True
    if isinstance(options, SideOptions):  # features, unless a column holds the ids
        first = table.iloc[:1000, 0].dropna()
        return table.index.dtype.kind not in "iu" or table.index.name is not None or bool((first % 1).any())
    may_be_marks = len(labels) > 2 and not names_columns(list(map(str, labels)))
    return may_be_marks and bool(table.head(1000).fillna(0).isin([0, 1]).all(axis=None))


def open_labelled_matrix(table: Any, options: ReadOptions) -> Source:
    """The rows' labels are the index, or else a first column, as in Polars and Arrow."""
    refuse_column_options(_PLACE, options, *ROW_OPTIONS)
    if isinstance(table, pa.Table):
        row_labels, column_labels = table.column(0), arrow.strings(table.column_names[1:])
        matrix = _stacked(table.columns[1:], len(table))
    else:
        if table.dtypes.iloc[0].kind not in "biuf":
            table = table.set_index(table.columns[0])
        row_labels, column_labels = (pandas_column(axis.get_level_values(-1)) for axis in table.axes)
        columns = (pandas_column(series) for _, series in table.items())
        matrix = table.sparse.to_coo() if _is_sparse(table) else _stacked(columns, len(table))
    rows, places, weights = matrix_entries(matrix)
    sources, targets = (
        node_table(_PLACE, arrow.as_text(side).to_pylist()) for side in (row_labels, column_labels)
    )
    source = matrix_source(_PLACE, sources, targets, (rows, places), weights, options, labelled=True)
    id_types = arrow.id_type(row_labels.type), arrow.id_type(column_labels.type)
    return replace(source, id_types=id_types, keeps_order=True, notes=("read as a matrix",))


def _is_sparse(frame: Any) -> bool:
    """Whether pandas stores only the entries that are neither 0 nor NaN."""
    fills = [getattr(dtype, "fill_value", 1) for dtype in frame.dtypes]
    return bool(fills) and all(fill == 0 or fill != fill for fill in fills)


def _stacked(columns: Iterable[pa.ChunkedArray], height: int) -> np.ndarray:
    zero = arrow.integers([0])[0].cast(pa.float64())
    try:
        values = [to_numpy(column.cast(pa.float64()).fill_null(zero), np.float64) for column in columns]
    except pa.ArrowException:
        raise InputError(f"{_PLACE} holds more than numbers beside its labels") from None
    return np.array(values).reshape(len(values), height).T


def checked_shape(place: str, shape: Any) -> tuple[int, int]:
    if len(shape) != 2 or np.isnan(np.array(shape, float)).any():
        raise InputError(
            f"{place} has the shape {tuple(shape)}, but needs a known number of rows and columns"
        )
    limits.check_declared_nodes(place, *set(shape))
    return shape[0], shape[1]


def _numbered(
    place: str,
    shape: tuple[int, int],
    first: int,
    entries: tuple[np.ndarray, np.ndarray, Attributes],
    options: ReadOptions,
) -> Source:
    sources = numbered_nodes(shape[0], first)
    targets = sources if shape[0] == shape[1] else numbered_nodes(shape[1], first)
    source = matrix_source(place, sources, targets, entries[:2], entries[2], options, labelled=False)
    notes = ("symmetric, so read as unipartite",) if source.kind == "unipartite" and not options.kind else ()
    return replace(source, id_types=(pa.int64(), pa.int64()), keeps_order=True, notes=notes)


def matrix_entries(matrix: Any) -> tuple[np.ndarray, np.ndarray, Attributes]:
    """The rows, columns and values of what is neither zero nor NaN."""
    if hasattr(matrix, "asformat"):
        if (fill := getattr(matrix, "fill_value", 0)) != 0 and fill == fill:
            raise InputError(f"the matrix is filled with {fill}; give one that is filled with 0")
        matrix = matrix.asformat("coo")
        (rows, columns), values = matrix.coords, matrix.data
    else:
        matrix = np.asarray(np.ma.filled(matrix, 0))
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
    if not (linked := (values != 0) & (values == values)).all():
        rows, columns, values = rows[linked], columns[linked], values[linked]
    is_plain = values.dtype.kind in "iu" or values.dtype in (np.float32, np.float64)
    return rows, columns, {"weight": to_arrow(values if is_plain else values.real.astype(np.float64))}


def _block_rows(entries: Entries, block: Any, first_row: int, first_column: int) -> LinkRows:
    rows, columns, weights = matrix_entries(block)
    ends = rows.astype(np.int64) + first_row, columns.astype(np.int64) + first_column
    weighted = weights_vary(weights["weight"])
    return replace(entries.rows(list(map(arrow.numerals, ends)), weights), weighted=weighted)
