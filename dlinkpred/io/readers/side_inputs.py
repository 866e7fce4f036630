"""Opens side information: whatever holds links, and also matrices of features with their ids."""

from dataclasses import replace
from typing import Any, cast

import pyarrow as pa
lazy import dask

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.readers.files import is_location
from dlinkpred.io.readers.listed import listed_source, node_table, numbered_nodes
from dlinkpred.io.readers.matrices import checked_shape, matrix_entries, open_array
from dlinkpred.io.readers.opening import open_source
from dlinkpred.io.readers.plan import SIDES
from dlinkpred.io.readers.source import DaskPiece, LinkRows, SideOptions, Source
from dlinkpred.io.readers.tables import python_column


def side_inputs(value: Any) -> list[Any]:
    """The inputs that one option was given: none, one, or a list of them."""
    if value is None:
        return []
    if not isinstance(value, list | tuple) or _has_ids(value):
        return [value]
    is_whole = [is_location(item) or _has_ids(item) or _is_table(item) for item in value]
    return list(value) if all(is_whole) else [value]


def open_side(data: Any, options: SideOptions) -> Source:
    if hasattr(data, "to_frame") and hasattr(data, "index"):  # a pandas Series
        data = data.rename_axis("node").to_frame(data.name or "value").reset_index()
    if not _has_ids(data):
        return open_source(data, options)
    labels, matrix = data
    values = python_column(labels.to_pylist() if hasattr(labels, "to_pylist") else list(labels))
    nodes = node_table("the ids of the matrix", arrow.as_text(values).to_pylist())
    height, width = checked_shape("the matrix", matrix.shape)
    if height != len(nodes):
        raise InputError(f"the matrix has {height:,} rows, but comes with {len(nodes):,} ids")
    others = nodes if height == width else numbered_nodes(width, 0)
    if hasattr(matrix, "to_delayed"):
        source, ids = open_array(matrix, options), dask.delayed([nodes["id"], others["id"]], traverse=False)
        parts = [dask.delayed(_renamed)(cast(DaskPiece, piece).delayed, ids) for piece in source.pieces]
        return replace(
            source,
            pieces=list(map(DaskPiece, parts)),
            source_nodes=nodes,
            target_nodes=others,
            id_types=(pa.string(), pa.string()),
        )
    rows, columns, weights = matrix_entries(matrix)
    source = listed_source("the matrix", nodes, others, (rows, columns), "bipartite", options, weights)
    return replace(source, is_matrix=True)


def _renamed(rows: LinkRows, ids: list[pa.ChunkedArray]) -> LinkRows:
    """With these ids for the numbers of a matrix's rows and columns."""
    table = rows.table
    for index, side in enumerate(SIDES):
        table = table.set_column(index, side, ids[index].take(table[side].cast(pa.int64())))
    return replace(rows, table=table)


def _has_ids(value: Any) -> bool:
    """Whether it is `(ids, matrix)`."""
    if not isinstance(value, list | tuple) or len(value) != 2 or len(getattr(value[1], "shape", ())) != 2:
        return False
    ids = value[0]
    if isinstance(ids, list | tuple):
        return not _is_table(ids)
    return (
        len(ids.shape) == 1 if hasattr(ids, "shape") else isinstance(ids, range | pa.Array | pa.ChunkedArray)
    )


def _is_table(value: Any) -> bool:
    """Or a matrix, a graph or a list of rows; and not one row."""
    is_rows = isinstance(value, list) and bool(value) and isinstance(value[0], list | tuple | dict)
    return (
        is_rows
        or len(getattr(value, "shape", ())) == 2
        or any(hasattr(value, mark) for mark in ("is_directed", "iloc"))
    )
