"""The users' own names for nodes. A node's number is its place among the ids in byte order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.engine.bundle import Bundle
from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.kernels.strings import SLOT_WORDS, number_firsts, probe

_FIRST_SLOTS, _LARGE_SLOTS = 1 << 17, 1 << 23

type Strings = pa.Array | pa.ChunkedArray
_MOST_BYTES = 2**31 - 1
"""What the 32-bit offsets of an Arrow string array can reach."""


def to_arrow(values: np.ndarray) -> pa.Array:
    """Numbers as an Arrow array, NaN as null, without the import of pandas that `pa.array` costs."""
    values = np.ascontiguousarray(values)
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    valid = None
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        valid = pa.py_buffer(np.packbits(~missing, bitorder="little"))
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [valid, pa.py_buffer(values)]
    )


def to_numpy(values: pa.Array | pa.ChunkedArray, dtype: type) -> np.ndarray:
    array = _whole(values).cast(pa.from_numpy_dtype(np.dtype(dtype)))
    data: np.ndarray = np.frombuffer(array.buffers()[1] or b"", dtype)
    return data[array.offset : array.offset + len(array)]


def _whole(values: Strings) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    if values.num_chunks == 1:
        return values.chunk(0)
    return pa.concat_arrays(values.chunks or [pa.nulls(0, values.type)])


def _buffers(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, text = strings.buffers()
    bounds = np.frombuffer(offsets or bytes(4), np.int32)[strings.offset : strings.offset + len(strings) + 1]
    characters = np.frombuffer(text or b"", np.uint8)
    bounds.flags.writeable = characters.flags.writeable = False
    return bounds, characters


def text_bytes(strings: Strings) -> bytes:
    """The strings' characters, end to end."""
    bounds, characters = _buffers(_whole(strings))
    return characters[bounds[0] : bounds[-1]].tobytes()


def _hash_table(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Most columns repeat a few ids, and a small table stays in cache; so it grows only when it must."""
    enough = 1 << (2 * len(strings)).bit_length()
    slots = min(enough, _FIRST_SLOTS)
    while True:
        table = np.zeros(SLOT_WORDS * slots, np.int64)
        firsts = probe(table, *_buffers(strings), *_buffers(strings), True)
        if len(firsts) == len(strings):
            return table, firsts
        slots = min(enough, slots * (8 if slots < _LARGE_SLOTS else 2))


def factorize(strings: Strings) -> tuple[np.ndarray, pa.Array]:
    """A number for each string, and the distinct strings that the numbers point into."""
    whole = _whole(strings)
    _, numbers = _hash_table(whole)
    return numbers, whole.take(to_arrow(number_firsts(numbers)))


def union(parts: Sequence[pa.Array]) -> pa.Array:
    if len(parts) == 1:
        return parts[0]
    if sum(part.nbytes for part in parts) <= _MOST_BYTES:
        return factorize(pa.concat_arrays(parts))[1]
    if len(parts) == 2:
        raise InputError("the ids of one side are over the limit of 2 GB of text; use shorter ids")
    return union([union(parts[: len(parts) // 2]), union(parts[len(parts) // 2 :])])


@dataclass(frozen=True, eq=False)
class Ids(Bundle):
    """The ids of one side of a network, in the order of the nodes' numbers, and perhaps a label for each."""

    texts: pa.Array
    labels: pa.Array | None = None

    @staticmethod
    def of_distinct(texts: pa.Array) -> Ids:
        return Ids(texts.take(pc.sort_indices(texts)))

    @staticmethod
    def of_table(table: pa.Table) -> Ids:
        return Ids(_whole(table["id"]), _whole(table["label"]) if "label" in table.column_names else None)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def values(self) -> pa.Array:
        """The ids as results show them."""
        return self.texts

    @cached_property
    def _table(self) -> np.ndarray:
        return _hash_table(self.texts)[0]

    def numbers(self, strings: Strings) -> np.ndarray:
        """Each string's node, or -1."""
        return np.asarray(probe(self._table, *_buffers(self.texts), *_buffers(_whole(strings)), False))

    def take(self, nodes: np.ndarray) -> Ids:
        places = to_arrow(nodes)
        return Ids(self.texts.take(places), None if self.labels is None else self.labels.take(places))

    def with_labels(self, named: pa.Table) -> Ids:
        """`named` has one row for each id that has a label."""
        return Ids(self.texts, _whole(named["label"].take(pc.index_in(self.texts, _whole(named["id"])))))

    def to_table(self) -> pa.Table:
        return arrow.table({"id": self.texts} | ({} if self.labels is None else {"label": self.labels}))

    def content(self) -> list[bytes]:
        """The ids as bytes to hash."""
        return [np.diff(_buffers(self.texts)[0]).tobytes(), text_bytes(self.texts)]
