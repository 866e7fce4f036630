"""Conversions to and from Arrow. `pa.array`, `pa.scalar` and `to_numpy` would import pandas."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def strings(texts: Iterable[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers).cast(pa.string())


def string(text: str) -> pa.Scalar:
    return strings([text])[0]


def integers(values: np.ndarray | Iterable[int]) -> pa.Array:
    array = np.ascontiguousarray(values, dtype=np.int64)
    return pa.Array.from_buffers(pa.int64(), len(array), [None, pa.py_buffer(array)])


def numerals(values: np.ndarray) -> pa.Array:
    return integers(values).cast(pa.string())


def table(columns: Mapping[str, pa.Array | pa.ChunkedArray]) -> pa.Table:
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def first_true(mask: pa.ChunkedArray) -> int:
    return pc.indices_nonzero(mask)[0].as_py()


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The plain values of a categorical column, with null for NaN."""
    if pa.types.is_dictionary(column.type):
        plain = pa.chunked_array(
            [decoded(chunk.dictionary).take(chunk.indices) for chunk in column.chunks] or [strings([])]
        )
        return decoded(plain)
    if pa.types.is_floating(column.type):
        return null_where(pc.is_nan(column), column)
    return column.cast(pa.string()) if is_text(column) else column


def null_where(mask: pa.ChunkedArray, column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(mask, pa.nulls(1, column.type)[0], column)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as strings without spaces around them; a missing value is the empty string."""
    column = decoded(column)
    text = column.cast(pa.string())
    if pa.types.is_floating(column.type):
        # One missing value turns a pandas column of whole numbers into floats; Arrow writes 1e+10 for those.
        whole = column.cast(pa.int64(), safe=False)
        text = pc.if_else(
            pc.equal(whole.cast(column.type, safe=False), column), whole.cast(pa.string()), text
        )
    if text.null_count:
        text = pc.fill_null(text, string(""))
    return pc.utf8_trim_whitespace(text) if may_hold(text, " ") else text


def may_hold(text: pa.ChunkedArray, character: str) -> bool:
    """Whether any character is this one, comes before it or is not ASCII. Far faster than a string kernel."""
    for chunk in text.chunks if isinstance(text, pa.ChunkedArray) else [text]:
        _, offsets, content = chunk.buffers()
        if len(chunk) and content:
            start, stop = np.frombuffer(offsets, np.int32)[[chunk.offset, chunk.offset + len(chunk)]]
            if np.frombuffer(content, np.int8)[start:stop].min(initial=127) <= ord(character):
                return True
    return False
