"""The users' own names for nodes. Ids are matched as text, and shown in the type that they came in."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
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
_WITH_EXPONENT = r"\d(\.\d+)?e\+\d\d"
_TEXT = pa.string()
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
    array = arrow.whole(values).cast(pa.from_numpy_dtype(np.dtype(dtype)))
    data: np.ndarray = np.frombuffer(array.buffers()[1] or b"", dtype)
    return data[array.offset : array.offset + len(array)]


def text_bytes(strings: Strings) -> bytes:
    """The strings' characters, end to end."""
    bounds, characters = arrow.buffers(arrow.whole(strings))
    return characters[bounds[0] : bounds[-1]].tobytes()


def _hash_table(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Most columns repeat a few ids, and a small table stays in cache; so it grows only when it must."""
    enough = 1 << (2 * len(strings)).bit_length()
    slots = min(enough, _FIRST_SLOTS)
    while True:
        table = np.zeros(SLOT_WORDS * slots, np.int64)
        firsts = probe(table, *arrow.buffers(strings), *arrow.buffers(strings), True)
        if len(firsts) == len(strings):
            return table, firsts
        slots = min(enough, slots * (8 if slots < _LARGE_SLOTS else 2))


def factorize(strings: Strings) -> tuple[np.ndarray, pa.Array]:
    """A number for each string, and the distinct strings that the numbers point into."""
    whole = arrow.whole(strings)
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


def _byte_order(texts: pa.Array) -> pa.Array:
    """Short ids sort several times faster as numbers."""
    bounds, characters = arrow.buffers(texts)
    lengths = np.diff(bounds)
    if lengths.max(initial=0) > 8 or not characters[bounds[0] : bounds[-1]].all():
        return pc.sort_indices(texts)
    padded = np.zeros((len(texts), 8), np.uint8)
    padded[np.arange(8) < lengths[:, None]] = characters[bounds[0] : bounds[-1]]
    return to_arrow(np.argsort(padded.view(">u8").ravel().astype(np.uint64)))


def plain_spelling(texts: pa.Array, whole_numbers: bool) -> pa.Array:
    """One spelling for each accent; and among whole numbers, for the 9.0 of pandas and the 1e+05 of R."""
    if whole_numbers:
        is_short = pc.match_substring_regex(texts, f"^{_WITH_EXPONENT}$")
        in_full = arrow.strings(f"{Decimal(text):f}" for text in texts.filter(is_short).to_pylist())
        return pc.replace_substring_regex(pc.replace_with_mask(texts, is_short, in_full), r"\.0+$", "")
    return texts if text_bytes(texts).isascii() else pc.utf8_normalize(texts, "NFC")


def are_whole_numbers(texts: pa.Array) -> bool:
    return arrow.all_match(texts, rf"-?\d+(\.0+)?|{_WITH_EXPONENT}")


@dataclass(frozen=True, eq=False)
class Ids(Bundle):
    """The ids of one side of a network, in the order of the nodes' numbers, and perhaps a label for each.

    That is the byte order of their text, so that a table gives one result whatever its columns' types.
    Only a matrix has an order of its own.
    """

    texts: pa.Array
    labels: pa.Array | None = None
    type: pa.DataType = _TEXT

    @staticmethod
    def of_distinct(texts: pa.Array) -> Ids:
        return Ids(texts.take(_byte_order(texts)))

    @staticmethod
    def of_table(table: pa.Table) -> Ids:
        values = arrow.whole(table["id"])
        labels = arrow.whole(table["label"]) if "label" in table.column_names else None
        return Ids(values if values.type == _TEXT else arrow.as_text(values), labels, values.type)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def values(self) -> pa.Array:
        """The ids in the type that they came in."""
        return arrow.from_text(self.texts, self.type)

    def with_type(self, choices: Iterable[pa.DataType]) -> Ids:
        """In the first of these types that holds every id exactly, or else as text."""
        for choice in choices:
            with suppress(ValueError, pa.ArrowException):
                if choice == _TEXT or arrow.as_text(arrow.from_text(self.texts, choice)).equals(self.texts):
                    return replace(self, type=choice)
        return replace(self, type=_TEXT)

    def including(self, texts: pa.Array) -> Ids:
        """With those of these ids that are new, after the old ones unless those are in byte order."""
        new = texts.filter(to_arrow(self.numbers(texts) < 0))
        if not len(new):
            return self
        merged = union([self.texts, new])
        is_sorted = Ids.of_distinct(self.texts).texts.equals(self.texts)
        nodes = (Ids.of_distinct(merged) if is_sorted else Ids(merged)).with_type([self.type])
        if self.labels is None:
            return nodes
        return nodes.with_labels(arrow.table({"id": self.texts, "label": self.labels}))

    def followed_by(self, texts: pa.Array) -> Ids:
        """With these new ids after the old ones, which keep their numbers."""
        labels = self.labels and pa.concat_arrays([self.labels, pa.nulls(len(texts), self.labels.type)])
        return Ids(pa.concat_arrays([self.texts, texts]), labels, Ids(texts).with_type([self.type]).type)

    @cached_property
    def _table(self) -> np.ndarray:
        return _hash_table(self.texts)[0]

    @cached_property
    def _whole_numbers(self) -> bool:
        return are_whole_numbers(self.texts)

    def exact_numbers(self, strings: pa.Array) -> np.ndarray:
        return np.asarray(probe(self._table, *arrow.buffers(self.texts), *arrow.buffers(strings), False))

    def numbers(self, strings: Strings) -> np.ndarray:
        """Each string's node, or -1. One that is no id as it stands is tried in its plain spelling."""
        strings = arrow.whole(strings)
        found = self.exact_numbers(strings)
        if len(unknown := np.flatnonzero(found < 0)):
            respelled = plain_spelling(strings.take(to_arrow(unknown)), self._whole_numbers)
            found[unknown] = self.exact_numbers(respelled)
        return found

    def take(self, nodes: np.ndarray) -> Ids:
        places = to_arrow(nodes)
        return Ids(
            self.texts.take(places), None if self.labels is None else self.labels.take(places), self.type
        )

    def with_labels(self, named: pa.Table) -> Ids:
        """`named` has one row for each id that has a label."""
        rows = pc.index_in(self.texts, arrow.whole(arrow.as_text(named["id"])))
        return replace(self, labels=arrow.whole(named["label"].take(rows)))

    def to_table(self) -> pa.Table:
        return arrow.table({"id": self.values} | ({} if self.labels is None else {"label": self.labels}))

    def content(self) -> list[bytes]:
        """The ids as bytes to hash."""
        named_type = [] if self.type == _TEXT else [str(self.type).encode()]
        return [np.diff(arrow.buffers(self.texts)[0]).tobytes(), text_bytes(self.texts), *named_type]
