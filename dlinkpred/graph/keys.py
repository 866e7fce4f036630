"""Links on their way between blocks.

A link travels as a key, `row << 32 | column`, so sorting keys sorts links by row and then by column.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.bundle import Bundle

LINK_COLUMNS = {"time": np.float64, "weight": np.float32}
"""What a link may have beside its two nodes."""


def to_keys(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    keys = rows.astype(np.int64)
    keys <<= 32
    keys |= columns
    return keys


def from_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def mirrored(keys: np.ndarray) -> np.ndarray:
    rows, columns = from_keys(keys)
    return to_keys(columns, rows)


def both_ways(keys: np.ndarray) -> np.ndarray:
    return np.concatenate([keys, mirrored(keys)])


def _is_first(sorted_keys: np.ndarray) -> np.ndarray:
    is_first = np.ones(len(sorted_keys), bool)
    np.not_equal(sorted_keys[1:], sorted_keys[:-1], out=is_first[1:])
    return is_first


def distinct(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The sorted union of arrays of keys."""
    return LinkList.in_order(parts).merged().keys


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkColumns(Bundle):
    """The optional columns of some links, with one value for each link."""

    time: np.ndarray | None = None
    """float64 and never NaN, in the same unit throughout a network."""
    weight: np.ndarray | None = None
    """float32."""

    def link_columns(self, places: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        """The columns that are there, by name, for the links at `places`."""
        return {name: values[places] for name in LINK_COLUMNS if (values := getattr(self, name)) is not None}


def join_columns(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """End to end, the link columns that all parts have."""
    return {
        name: np.concatenate([part[name] for part in parts], dtype=dtype)
        for name, dtype in LINK_COLUMNS.items()
        if parts and all(name in part for part in parts)
    }


@dataclass(frozen=True, eq=False)
class LinkList(LinkColumns):
    """Keys with their link columns: `LinkList(keys, time=..., weight=...)`. A pair may be repeated."""

    keys: np.ndarray

    @staticmethod
    def in_order(parts: Sequence[np.ndarray | LinkList]) -> LinkList:
        """All the parts' links by key, then time, then weight. A part may be bare keys."""
        bare = [part.keys if isinstance(part, LinkList) else part for part in parts]
        keys = np.concatenate([np.empty(0, np.int64), *bare])
        columns = join_columns([part.link_columns() if isinstance(part, LinkList) else {} for part in parts])
        if not columns:
            keys.sort()
            return LinkList(keys)
        # Sorting by several columns is slow, and only the repeated pairs need it.
        order = np.argsort(keys)
        is_first = _is_first(keys[order])
        is_repeated = ~(is_first & np.roll(is_first, -1))
        repeated = order[is_repeated]
        priorities = [values[repeated] for values in (keys, *columns.values())]
        order[is_repeated] = repeated[np.lexsort(priorities[::-1])]
        return LinkList(keys, **columns).take(order)

    def take(self, places: np.ndarray | slice) -> LinkList:
        return LinkList(self.keys[places], **self.link_columns(places))

    def copy(self) -> LinkList:
        columns = {name: values.copy() for name, values in self.link_columns().items()}
        return LinkList(self.keys.copy(), **columns)

    def mirrored(self) -> LinkList:
        return LinkList(mirrored(self.keys), **self.link_columns())

    def both_ways(self) -> LinkList:
        return LinkList(both_ways(self.keys), **join_columns([self.link_columns()] * 2))

    def merged(self) -> LinkList:
        """Of a list in order: each pair once, with its first time and the sum of its weights."""
        if (is_first := _is_first(self.keys)).all():
            return self
        columns = self.link_columns(is_first)
        if self.weight is not None:
            sums = np.add.reduceat(self.weight, np.flatnonzero(is_first), dtype=np.float64)
            columns["weight"] = sums.astype(np.float32)
        return LinkList(self.keys[is_first], **columns)
