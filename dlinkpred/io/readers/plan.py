"""From the columns of any table to rows of links: the ids, the columns beside them, and the conditions."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.io.escaping import unescape_cells
from dlinkpred.io.readers import limits, vocabulary
from dlinkpred.io.readers.columns import find_column, require_column, spelled
from dlinkpred.io.readers.ends import Column, choose_ends
from dlinkpred.io.readers.meanings import Columns, Meanings
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.source import LinkRows, Piece, Source, keeps_every_row, where_option
from dlinkpred.options.reading import ReadOptions
lazy from dlinkpred.io.readers.expression import Condition

SIDES = ("source", "target")
LABELS = ("source_label", "target_label")

_ZERO = r"-?0*[.,]?0+([eE][-+]?\d+)?"
_ABSENT = _ZERO + r"|-1(\.0*)?|(?i:false|no)"
_FLAG = _ABSENT + r"|\+?1(\.0*)?|(?i:true|yes|na|nan)|"
_LABEL_NAMES = ("label", "y", "class", "link", "linked", "is_link", "interaction", "positive", "exists")
_COLUMNS_LOOKED_AT = 20


class ColumnPlan:
    """What to take from a table. Columns go by position, as names may repeat."""

    def __init__(
        self,
        place: str,
        names: Sequence[str],
        options: ReadOptions,
        sample: Callable[[int], pa.ChunkedArray],
        *,
        is_text_file: bool = False,
        constants: Iterable[tuple[str, str]] = (),
        advice: str = "",
        surveys: bool = True,
    ) -> None:
        """`sample` gives the first values of a column. `constants` are further columns, each of one value."""
        added = [(name, value) for name, value in constants if find_column(names, name) is None]
        self._constants = {index: value for index, (_, value) in enumerate(added, len(names))}
        self._names = names = (*names, *(name for name, _ in added))
        self._place, self._is_text_file, self._keeps_every_row = place, is_text_file, keeps_every_row(options)
        self._where_option = where_option(options)

        def first_values(index: int) -> pa.ChunkedArray:
            return self._constant(index, len(sample(0))) if index in self._constants else sample(index)

        columns = [Column(index, name, first_values) for index, name in enumerate(names)]
        self._meanings = Meanings(place, names, options)
        wanted = {name: find_column(names, name) for name in getattr(options, "extra", ())}
        self._extra = {name: index for name, index in wanted.items() if index is not None}
        taken = {*self._meanings.indices.values(), *self._extra.values()}
        self.ids = choose_ends(place, columns, options, advice, taken)
        self._id_types = tuple(arrow.id_type(first_values(index).type) for index in self.ids)
        # Among numbers, NA is no id but the lack of one.
        self._numeric_ids = [index for index in self.ids if is_text_file and columns[index].numbers]
        self._labels = {
            name: require_column(place, names, label, name)
            for name in LABELS
            if (label := getattr(options, name)) is not None
        }
        self._where = options.where and Condition(options.where, self._where_option or "where", place, names)
        used = {*self.ids, *self._labels.values(), *self._extra.values(), *self._meanings.columns}
        used.update(self._where.columns if self._where else ())
        passed = {*used, *self._constants}
        unused = [c for c in columns[:_COLUMNS_LOOKED_AT] if c.index not in passed and not c.is_index]
        self._survey(unused if surveys and not self._keeps_every_row else [])
        for index in (*self._flags, *self._weights):
            self._refuse_absent(index, first_values(index))
        self.needed = sorted(used.union(self._flags, self._weights) - self._constants.keys()) or [0]

    def _survey(self, unused: list[Column]) -> None:
        """Finds the columns that hold times or weights, and those that may say that a row is no link."""
        times = [column for column in unused if column.holds_times]
        rest = [column for column in unused if column not in times and not column.counts_rows]
        beside = [column for column in rest[:1] if column.index <= max(self.ids) + 1]
        nameless = [column for column in beside if not column.words and column.numbers]
        weights = [column for column in unused if column.last_word in vocabulary.WEIGHTS] + nameless
        if "weight" in self._meanings.indices:
            weights = beside = []
        self._unused = [tuple(self._called(column.index) for column in some) for some in (weights, times)]
        self._has_negative_weights = any(min(column.numbers, default=0) < 0 for column in weights[:1])
        self._weights = [column.index for column in weights if len(column.words) <= 1]
        self._flags = [
            column.index
            for column in rest
            if (column in beside or column.name.casefold() in _LABEL_NAMES)
            and arrow.all_match(arrow.strings(set(column.cells)), _FLAG)
        ]

    def _called(self, index: int) -> str:
        name = self._names[index]
        return name if name and self._names.count(name) == 1 else f"column{index + 1}"

    def source(self, pieces: Iterable[Piece], **facts: Any) -> Source:
        source, target = (self._names[index] or f"column{index + 1}" for index in self.ids)
        known: dict[str, Any] = {
            "id_types": self._id_types,
            "reading": self._meanings.reading,
            "extra": tuple(self._extra),
            "unused_weights": self._unused[0],
            "unused_times": self._unused[1],
            "has_negative_weights": self._has_negative_weights,
        }
        return Source(pieces, columns=(source, target), **known | facts)

    def rows(self, needed: Sequence[pa.ChunkedArray], dropped: Counter[str] | None = None) -> LinkRows:
        """From the columns that are `needed`. Raises RowError."""
        columns = dict(zip(self.needed, needed))
        columns |= {index: self._constant(index, len(needed[0])) for index in self._constants}
        dropped = Counter(dropped)
        for index in {*self._flags, *self._weights}:
            self._refuse_absent(index, columns[index])
        outputs = {side: self._text(index, columns) for side, index in zip(SIDES, self.ids)}
        complete = _both_ids(*outputs.values())
        outputs |= {name: self._text(index, columns) for name, index in self._labels.items()}
        outputs |= {name: columns[index] for name, index in self._extra.items()}
        table = arrow.table(outputs)
        keep = self._where.holds(columns) if self._where else None
        if keep is not None:
            dropped["filtered out"] += len(table) - (pc.sum(keep).as_py() or 0)
        if complete is not None and not self._keeps_every_row:
            wanted = len(table) - dropped["filtered out"]
            keep = complete if keep is None else pc.and_(keep, complete)
            dropped["without an id"] += wanted - (pc.sum(keep).as_py() or 0)
        if keep is None:
            return self._meanings.rows(table, columns, dropped)
        try:
            kept = {index: columns[index].filter(keep) for index in self._meanings.columns}
            return self._meanings.rows(table.filter(keep), kept, dropped)
        except RowError as error:
            raise RowError(pc.indices_nonzero(keep)[error.row].as_py(), error.cause) from None

    def _constant(self, index: int, length: int) -> pa.ChunkedArray:
        return pa.chunked_array([pa.repeat(arrow.string(self._constants[index]), length)])

    def _text(self, index: int, columns: Columns) -> pa.ChunkedArray:
        try:
            values = arrow.as_text(columns[index])
        except pa.ArrowException:
            raise InputError(
                f"{self._place}: each cell of {self._names[index]!r} holds {columns[index].type}; "
                "give each id a row of its own, as `explode` does in pandas"
            ) from None
        if not self._is_text_file:
            return values
        if index in self._numeric_ids and arrow.may_hold_letters(values):
            values = pc.if_else(pc.is_in(values, arrow.strings(vocabulary.MISSING)), arrow.string(""), values)
        return unescape_cells(values) if arrow.may_hold(values, "'") else values

    def _refuse_absent(self, index: int, column: pa.ChunkedArray) -> None:
        """Checked in every piece, since files often list all their ones first."""
        if index not in self._flags and not _may_hold_zero(column):
            return
        values, name = _distinct_text(column), spelled(self._names, index)
        is_flag = index in self._flags and arrow.all_match(values, _FLAG)
        absent = values.filter(pc.match_substring_regex(values, f"^(?:{_ABSENT if is_flag else _ZERO})$"))
        if not len(absent) or not (is_flag or index in self._weights):
            return
        value = absent[0].as_py()
        test = f"{name} = {'true' if value.isalpha() else 1}" if is_flag else f"{name} != 0"
        also = f"({self._where.text}) AND " if self._where else ""
        cause = f"{self._place}: {name} holds {value}, which may mark a pair that is no link"
        if self._where_option is None:
            raise InputError(f"{cause}; remove those rows, or that column")
        as_weights = f"{option('weight', self._called(index))} for weights, " * (not is_flag or "-" in value)
        raise InputError(
            f"{cause}; give {as_weights}"
            f"{option(self._where_option, also + test)} for the links alone, "
            f"{option('positive', test)} to keep the rest as absent links, or "
            f"{option(self._where_option, f'{also}{name} IS NOT NULL')} to take every row as a link"
        )


def check_id_lengths(ids: pa.ChunkedArray) -> int:
    """Returns the length of the shortest id. Raises RowError."""
    lengths = pc.binary_length(ids)
    extremes = pc.min_max(lengths).as_py()
    if (extremes["max"] or 0) > limits.MAX_ID_BYTES:
        limit = arrow.integers([limits.MAX_ID_BYTES])[0]
        raise RowError(arrow.first_true(pc.greater(lengths, limit)), limits.ID_TOO_LONG)
    return extremes["min"]


def _both_ids(source: pa.ChunkedArray, target: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Which rows have both ids; None if all do."""
    if 0 not in [check_id_lengths(source), check_id_lengths(target)]:
        return None
    empty = arrow.string("")
    return pc.and_(pc.not_equal(source, empty), pc.not_equal(target, empty))


def _distinct_text(column: pa.ChunkedArray) -> pa.Array:
    try:
        return arrow.as_text(pc.unique(column))
    except pa.ArrowException:
        return arrow.strings([])


def _may_hold_zero(column: pa.ChunkedArray) -> bool:
    """Far quicker than a look at each distinct value."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return pc.min(pc.abs(column)).as_py() == 0
    return column.type != pa.string() or any(_zero_digits(chunk) for chunk in column.chunks if len(chunk))


def _zero_digits(texts: pa.Array) -> bool:
    """Whether any text neither starts nor ends with a digit from 1 to 9."""
    offsets, characters = arrow.buffers(texts)
    if not len(characters):
        return False
    starts = np.flatnonzero(characters.take(offsets[:-1], mode="clip") <= ord("0"))
    return bool((characters.take(offsets[starts + 1] - 1, mode="clip") <= ord("0")).any())
