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
from dlinkpred.io.readers.columns import called, find_column, require_column, spelled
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
        self._where = options.where and Condition(options.where, self._where_option or "where", place, names)
        wanted = {name: find_column(names, name) for name in getattr(options, "extra", ())}
        self._extra = {name: index for name, index in wanted.items() if index is not None}
        self._labels = {
            name: require_column(place, names, label, name)
            for name in LABELS
            if (label := getattr(options, name)) is not None
        }
        taken = {*self._meanings.indices.values(), *self._extra.values()}
        labels = set(self._labels.values()) if len(names) - len(taken) > 2 else set()
        self.ids = choose_ends(place, columns, options, advice, taken | labels)
        # Among numbers, NA is no id but the lack of one.
        self._numeric_ids = [index for index in self.ids if is_text_file and columns[index].numbers]
        used = {*self.ids, *self._labels.values(), *taken, *self._meanings.columns}
        used.update(self._where.columns if self._where else ())
        surveyed = columns[:_COLUMNS_LOOKED_AT] if surveys and not self._keeps_every_row else []
        self._facts: dict[str, Any] = {
            "columns": tuple(names[index] or called(names, index) for index in self.ids),
            "id_types": tuple(arrow.id_type(first_values(index).type) for index in self.ids),
            "reading": self._meanings.reading,
            "extra": tuple(self._extra),
        }
        self._survey([c for c in surveyed if c.index not in {*used, *self._constants} and not c.is_index])
        self._refuse_absent({index: first_values(index) for index in self._flags | self._weights})
        self.needed = sorted((used | self._flags | self._weights) - self._constants.keys()) or [0]

    def _survey(self, unused: list[Column]) -> None:
        """Finds the columns that hold times or weights, and those that may say that a row is no link."""
        times = [column for column in unused if column.holds_times]
        rest = [c for c in unused if c not in times and not c.counts_rows and not c.is_counter]
        beside = [column for column in rest[:1] if column.index <= max(self.ids) + 1]
        weights = [column for column in unused if column.last_word in vocabulary.WEIGHTS]
        weights += [column for column in beside if not column.words and column.numbers]
        if "weight" in self._meanings.indices:
            weights = beside = []
        self._facts["unused_times"] = tuple(called(self._names, column.index) for column in times)
        self._facts["unused_weights"] = tuple(called(self._names, column.index) for column in weights)
        self._facts["has_negative_weights"] = any(min(c.numbers, default=0) < 0 for c in weights[:1])
        self._weights = {c.index for c in weights if len(c.words) <= 1 and "[…]" not in c.cells}
        labels = [column for column in rest if column in beside or column.name.casefold() in _LABEL_NAMES]
        self._flags = {c.index for c in labels if arrow.all_match(arrow.strings(set(c.cells)), _FLAG)}

    def source(self, pieces: Iterable[Piece], **facts: Any) -> Source:
        return Source(pieces, **self._facts | facts)

    def rows(self, needed: Sequence[pa.ChunkedArray], dropped: Counter[str] | None = None) -> LinkRows:
        """From the columns that are `needed`. Raises RowError."""
        columns = dict(zip(self.needed, needed))
        columns |= {index: self._constant(index, len(needed[0])) for index in self._constants}
        dropped = Counter(dropped)
        self._refuse_absent(columns)
        outputs = {side: self._text(index, columns) for side, index in zip(SIDES, self.ids)}
        has_gaps = 0 in [check_id_lengths(ids) for ids in outputs.values()]
        outputs |= {name: self._text(index, columns) for name, index in self._labels.items()}
        table = arrow.table(outputs | {name: columns[index] for name, index in self._extra.items()})
        keep = self._where.holds(columns) if self._where else None
        wanted = len(table) if keep is None else pc.sum(keep).as_py() or 0
        dropped["filtered out"] += len(table) - wanted
        if has_gaps and not self._keeps_every_row:
            complete = pc.and_(*(pc.not_equal(table[side], arrow.string("")) for side in SIDES))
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
        if index in self._numeric_ids and (arrow.may_hold_letters(values) or arrow.may_hold(values, ".")):
            values = pc.if_else(pc.is_in(values, arrow.strings(vocabulary.MISSING)), arrow.string(""), values)
        elif arrow.has_character(values, "\\"):  # how databases write NULL
            values = pc.replace_substring_regex(values, r"^\\N$", "")
        return unescape_cells(values) if arrow.may_hold(values, "'") else values

    def _refuse_absent(self, columns: Columns) -> None:
        """Checked in every piece, since files often list all their ones first."""
        for index in sorted(self._flags | {at for at in self._weights if _may_hold_zero(columns[at])}):
            values = arrow.as_text(pc.unique(arrow.decoded(columns[index])))
            is_flag = index in self._flags and arrow.all_match(values, _FLAG)
            absent = values.filter(pc.match_substring_regex(values, f"^(?:{_ABSENT if is_flag else _ZERO})$"))
            if len(absent) and (is_flag or index in self._weights):
                raise self._absent_error(index, absent[0].as_py(), is_flag)

    def _absent_error(self, index: int, value: str, is_flag: bool) -> InputError:
        name = spelled(self._names, index)
        test = f"{name} = {'true' if value.isalpha() else 1}" if is_flag else f"{name} != 0"
        also = f"({self._where.text}) AND " if self._where else ""
        cause = f"{self._place}: {name} holds {value}, which may mark a pair that is no link"
        if self._where_option is None:
            return InputError(f"{cause}; remove those rows, or that column")
        as_weights = f"{option('weight', name)} for weights, " * (not is_flag or "-" in value)
        return InputError(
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
