"""What the columns beside the ids say of a row: its time, its weight, its type, and whether it is a link."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.reading import Reading
from dlinkpred.io.readers.columns import called, find_column, require_column, spelled
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.source import LinkRows, PairOptions, SideOptions, where_option
from dlinkpred.io.readers.values import as_weights, exact_times
from dlinkpred.options.reading import ReadOptions
lazy from dlinkpred.io.readers.expression import Condition

type Columns = Mapping[int, pa.ChunkedArray]

MEANINGS = ("time", "weight", "type")
_ZERO = arrow.integers([0])[0].cast(pa.float32())
_CONVERSIONS = {"time": exact_times, "weight": as_weights}


class Meanings:
    """The options `time`, `weight`, `type`, `predict` and `positive`, on the columns of one table."""

    def __init__(self, place: str, names: Sequence[str], options: ReadOptions) -> None:
        self._names, options = names, _with_inherited(options, names)
        self._is_side, self._where_option = isinstance(options, SideOptions), where_option(options)
        self.indices = {
            name: require_column(place, names, wanted, name)
            for name in MEANINGS
            if (wanted := getattr(options, name)) is not None
        }
        self._predicted = None if options.predict is None else str(options.predict).strip()
        self._positive = options.positive and Condition(options.positive, "positive", place, names)
        self.columns = {*self.indices.values(), *(self._positive.columns if self._positive else ())}
        named: dict[str, Any] = {name: called(names, index) for name, index in self.indices.items()}
        self.reading = replace(Reading(predict=self._predicted, positive=options.positive), **named)

    def rows(self, ends: pa.Table, columns: Columns, dropped: Counter[str]) -> LinkRows:
        """`ends` has the ids and labels of the same rows as `columns`. Raises RowError."""
        table, is_target = ends, None
        if "type" in self.indices:
            table = table.append_column("type", _type_names(columns[self.indices["type"]]))
            is_target = self._is_target(table)
        for name, convert in _CONVERSIONS.items():
            if (index := self.indices.get(name)) is not None:
                values = convert(columns[index], self._names[index])
                if name == "weight" and self._is_side:  # as an empty cell of a matrix
                    values = pc.fill_null(values, _ZERO)
                table = table.append_column(name, values)
                self._require_values(name, table[name], columns[index], is_target)
        positive = self._positive.holds(columns) if self._positive else None
        if "weight" in self.indices:
            table = _by_weight(table, positive, dropped)
        elif positive is not None:
            table = table.append_column("positive", positive)
        if is_target is None:
            return LinkRows(table, +dropped)
        is_target = self._is_target(table)
        others = table.select([name for name in table.column_names if name != "positive"])
        table = table.drop_columns("type").filter(is_target)
        return LinkRows(table, +dropped, others=others.filter(pc.invert(is_target)))

    def _is_target(self, table: pa.Table) -> pa.ChunkedArray:
        return pc.is_in(
            table["type"], _type_names(arrow.strings([self._predicted] if self._predicted else []))
        )

    def _require_values(
        self, name: str, values: pa.ChunkedArray, cells: pa.ChunkedArray, is_target: pa.ChunkedArray | None
    ) -> None:
        if not values.null_count:
            return
        is_missing = pc.is_null(values) if is_target is None else pc.and_(pc.is_null(values), is_target)
        if pc.any(is_missing).as_py():
            row, column = arrow.first_true(is_missing), spelled(self._names, self.indices[name])
            cell = arrow.as_text(cells[row : row + 1])[0].as_py()
            test = f"{column} != '{cell}'" if cell else f"{column} IS NOT NULL"
            how = f" with {option(self._where_option, test)}" if self._where_option else ""
            raise RowError(row, f"the link has no {name}; fill it in, or drop such rows{how}")


def _type_names(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Type 1 is also the 1.0 that pandas writes in a column with gaps."""
    text = arrow.as_text(column)
    return (
        pc.replace_substring_regex(text, r"^(-?\d+)\.0$", r"\1") if arrow.has_character(text, ".") else text
    )


def _by_weight(table: pa.Table, positive: pa.ChunkedArray | None, dropped: Counter[str]) -> pa.Table:
    """Below 0 is a known absent link. A weight of 0 says nothing, unless the row is known to be absent."""
    is_link, is_void = pc.greater(table["weight"], _ZERO), pc.equal(table["weight"], _ZERO)
    if positive is not None:
        is_link, is_void = pc.and_(is_link, positive), pc.and_(is_void, positive)
    table = table.append_column("positive", is_link)
    if count := pc.sum(is_void).as_py():
        dropped["of weight 0"] += count
        table = table.filter(pc.invert(pc.and_kleene(is_void, pc.is_valid(is_void))))
    return table


def _with_inherited(options: ReadOptions, names: Sequence[str]) -> ReadOptions:
    if not isinstance(options, PairOptions) or (inherited := options.inherited) is None:
        return options
    for name in MEANINGS:
        if (wanted := getattr(inherited, name)) is not None and find_column(names, wanted) is not None:
            options = replace(options, **{name: wanted})
    if inherited.positive and not options.positive:
        with suppress(InputError):
            Condition(inherited.positive, "positive", "", names)
            options = replace(options, positive=inherited.positive)
    return replace(options, predict=inherited.predict)
