"""Conversions to and from Arrow. `pa.array`, `pa.scalar` and `to_numpy` would import pandas."""

import uuid
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_UUIDS = (pa.uuid(), pa.binary(16))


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


def whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    if values.num_chunks == 1:
        return values.chunk(0)
    return pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)])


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


def spelled(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Values as text."""
    if column.type in _UUIDS:
        return _uuid_text(column)
    text = column.cast(pa.string())
    if column.type != pa.float64():
        return text
    # One missing value turns a pandas column of whole numbers into floats; Arrow writes 1e+10 for those.
    whole = column.cast(pa.int64(), safe=False)
    return pc.if_else(pc.equal(whole.cast(column.type, safe=False), column), whole.cast(pa.string()), text)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as strings without spaces around them; a missing value is the empty string."""
    text = spelled(decoded(column))
    if text.null_count:
        text = pc.fill_null(text, string(""))
    return pc.utf8_trim_whitespace(text) if may_hold(text, " ") else text


def _uuid_text(column: pa.ChunkedArray) -> pa.Array:
    distinct = pc.dictionary_encode(whole(column).cast(pa.binary(16)))
    texts = strings(str(uuid.UUID(bytes=value)) for value in distinct.dictionary.to_pylist())
    return texts.take(distinct.indices)


def from_text(texts: pa.Array, data_type: pa.DataType) -> pa.Array:
    """The inverse of `as_text`. Raises ValueError if a text is no value of the type."""
    if data_type == pa.string():
        return texts
    texts = null_where(pc.equal(texts, string("")), texts)
    if data_type not in _UUIDS:
        return texts.cast(data_type)
    values = [text and uuid.UUID(text).bytes for text in texts.to_pylist()]
    return pa.array(values, pa.binary(16)).cast(data_type)


def id_type(data_type: pa.DataType) -> pa.DataType:
    """The type in which ids of this type come back: their own, or plain strings for any kind of text."""
    if pa.types.is_dictionary(data_type):
        return id_type(data_type.value_type)
    is_value = pa.types.is_primitive(data_type) or pa.types.is_decimal(data_type)
    return data_type if (is_value and data_type != pa.null()) or data_type in _UUIDS else pa.string()


def all_match(texts: pa.ChunkedArray, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(texts, f"^(?:{pattern})$")).as_py() is not False


def buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of some strings, and the bytes that they point into."""
    _, offsets, text = texts.buffers()
    bounds = np.frombuffer(offsets or bytes(4), np.int32)[texts.offset : texts.offset + len(texts) + 1]
    characters = np.frombuffer(text or b"", np.uint8)
    bounds.flags.writeable = characters.flags.writeable = False
    return bounds, characters


def _characters(text: pa.ChunkedArray) -> Iterator[np.ndarray]:
    for chunk in text.chunks if isinstance(text, pa.ChunkedArray) else [text]:
        if len(chunk):
            bounds, characters = buffers(chunk)
            yield characters[bounds[0] : bounds[-1]]


def may_hold(text: pa.ChunkedArray, character: str) -> bool:
    """Whether any character is this one, comes before it or is not ASCII. Far faster than a string kernel."""
    return any(part.view(np.int8).min(initial=127) <= ord(character) for part in _characters(text))


def has_character(text: pa.ChunkedArray, character: str) -> bool:
    return any((part == ord(character)).any() for part in _characters(text))


def may_hold_letters(text: pa.ChunkedArray) -> bool:
    return any(part.max(initial=0) >= ord("A") for part in _characters(text))
