"""Matrices of SciPy, `sparse`, NumPy and Dask, and files of Matrix Market and MATLAB."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from dlinkpred.errors import InputError
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.blocks import whole_file
from dlinkpred.io.readers.files import InputFile, check_document_size
from dlinkpred.io.readers.kinds import matrix_kind, matrix_notes
from dlinkpred.io.readers.listed import Positions, listed_source, numbered_nodes
from dlinkpred.io.readers.problems import parsing
from dlinkpred.io.readers.source import Kind, ReadOptions, Source

_USUAL_VARIABLES = ("net", "network", "A", "adj", "Problem")
_NOT_NUMERIC = ("char", "cell", "struct", "object", "function", "opaque", "unknown")


def open_matrix(matrix: Any, options: ReadOptions) -> Source:
    """Rows and columns are numbered from 0."""
    shape = _checked_shape("the matrix", matrix.shape)
    kind = matrix_kind("the matrix", options, shape, symmetric=False)
    is_lazy = hasattr(matrix, "blocks")
    if is_lazy:
        links, weighted = _block_links(matrix), matrix.dtype != bool
    else:
        rows, columns, weighted = _entries(matrix)
        links = iter([(rows, columns)])
    notes = matrix_notes(options, kind, not is_lazy and _is_symmetric(shape, rows, columns), weighted)
    if isinstance(matrix, np.ndarray) and weighted and shape[1] == 2:
        notes.append("read as a matrix (give pairs as a list or a table)")
    return _source(shape, 0, links, kind, notes)


def open_matrix_market(file: InputFile, options: ReadOptions) -> Source:
    block = whole_file(file).checked()
    # Network Repository's files have one % in their banner.
    content = re.sub(rb"\A(\xef\xbb\xbf)?\s*%*MatrixMarket", b"%%MatrixMarket", block.content, count=1)
    if b"\0" in content:
        raise InputError(f"{file.name} is not UTF-8 text; save the file as UTF-8, or give its --format")
    content += b"\n"
    with parsing(file.name, "Matrix Market"):
        *shape, entries, storage, _, _ = scipy.io.mminfo(io.BytesIO(content))
        _checked_shape(file.name, shape)
        # SciPy allocates what the header declares. A symmetric array lists only half its entries.
        if entries * (4 if storage == "coordinate" else 1) > len(content):
            raise InputError(f"{file.name} declares {entries:,} entries but has only {len(content):,} bytes")
        matrix = scipy.io.mmread(io.BytesIO(content))
    return _open_stored(file.name, matrix, options)


def open_matlab(file: InputFile, options: ReadOptions) -> Source:
    """--source names the variable."""
    content = file.content()
    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{file.name} has MATLAB's 7.3 format; save it with the flag -v7")
    with parsing(file.name, "MATLAB data"), warnings.catch_warnings(action="ignore"):
        variables = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(io.BytesIO(content))}
        name = _choose_variable(file.name, variables, options)
        shape, kind = variables[name]
        _checked_shape(file.name, shape)
        check_document_size(file.name, 0 if kind in ("sparse", "logical") else shape[0] * shape[1])
        matrix = scipy.io.loadmat(io.BytesIO(content), variable_names=[name])[name]
        if kind == "struct":  # as the SuiteSparse collection saves its matrices
            matrix = matrix["A"][0, 0]
        if scipy.sparse.issparse(matrix):
            matrix.tocsc().check_format(full_check=True)
        return _open_stored(file.name, matrix, options, f"variable {name}")


def _choose_variable(place: str, variables: dict[str, tuple[Any, str]], options: ReadOptions) -> str:
    matrices = [
        name
        for name, (shape, kind) in variables.items()
        if (len(shape) == 2 and min(shape) > 1 and kind not in _NOT_NUMERIC) or name == "Problem"
    ]
    if options.source is not None:
        chosen = [name for name in matrices if name == options.source]
    else:
        chosen = [name for name in matrices if name in _USUAL_VARIABLES] or matrices
    if len(chosen) != 1:
        advice = f"the matrices {', '.join(matrices)}; name one with --source" if matrices else "no matrix"
        raise InputError(f"{place} holds {advice}")
    return chosen[0]


def _open_stored(place: str, matrix: Any, options: ReadOptions, *notes: str) -> Source:
    """Both file formats number rows and columns from 1."""
    shape = _checked_shape(place, matrix.shape)
    rows, columns, weighted = _entries(matrix)
    symmetric = _is_symmetric(shape, rows, columns)
    kind = matrix_kind(place, options, shape, symmetric)
    all_notes = [*notes, *matrix_notes(options, kind, symmetric, weighted)]
    return _source(shape, 1, iter([(rows, columns)]), kind, all_notes)


def _source(
    shape: tuple[int, int], first: int, links: Iterator[Positions], kind: Kind, notes: list[str]
) -> Source:
    sources = numbered_nodes(shape[0], first)
    targets = sources if shape[0] == shape[1] else numbered_nodes(shape[1], first)
    return listed_source(sources, targets, links, kind, notes)


def _checked_shape(place: str, shape: Any) -> tuple[int, int]:
    if len(shape) != 2 or np.isnan(np.array(shape, float)).any():
        raise InputError(
            f"{place} has the shape {tuple(shape)}, but needs a known number of rows and columns"
        )
    limits.check_declared_nodes(place, *set(shape))
    return shape[0], shape[1]


def _entries(matrix: Any) -> tuple[np.ndarray, np.ndarray, bool]:
    """The rows and columns of what is neither zero nor NaN, and whether any of it is a weight."""
    if scipy.sparse.issparse(matrix):
        matrix = matrix.tocoo()
        (rows, columns), values = matrix.coords, matrix.data
    elif hasattr(matrix, "asformat"):
        if matrix.fill_value != 0 and matrix.fill_value == matrix.fill_value:
            raise InputError(f"the matrix is filled with {matrix.fill_value}; give one that is filled with 0")
        matrix = matrix.asformat("coo")
        (rows, columns), values = matrix.coords, matrix.data
    else:
        matrix = np.asarray(np.ma.filled(matrix, 0))
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
    linked = (values != 0) & (values == values)
    return rows[linked], columns[linked], bool((values[linked] != 1).any())


def _is_symmetric(shape: tuple[int, int], rows: np.ndarray, columns: np.ndarray) -> bool:
    if shape[0] != shape[1]:
        return False
    size = np.int64(shape[0])
    rows, columns = rows.astype(np.int64), columns.astype(np.int64)
    return np.array_equal(np.sort(rows * size + columns), np.sort(columns * size + rows))


def _block_links(matrix: Any) -> Iterator[Positions]:
    row_starts, column_starts = (np.cumsum([0, *sizes]) for sizes in matrix.chunks)
    for row, column in np.ndindex(*matrix.numblocks):
        rows, columns, _ = _entries(matrix.blocks[row, column].compute())
        yield rows.astype(np.int64) + row_starts[row], columns.astype(np.int64) + column_starts[column]
