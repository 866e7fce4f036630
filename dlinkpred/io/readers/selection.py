"""From the columns of any table to rows of links: the ids, the labels, --where and --positive."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.escaping import unescape_cells
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.columns import WEIGHT_NAMES, find_pair, id_columns, require_column
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.source import ReadOptions, Rows
lazy from dlinkpred.io.readers.expression import Condition

Columns = Mapping[int, pa.ChunkedArray]

_PRESENT, _ABSENT = r"\+?1(\.0*)?|true|yes", r"0(\.0*)?|-1(\.0*)?|false|no"
_LABEL_NAMES = ("label", "y", "class", "link", "linked", "is_link", "interaction", "positive", "exists")


@dataclass(frozen=True)
class PairOptions(ReadOptions):
    """For a file of pairs that goes with an input."""

    preferred: tuple[str, str] = ("source", "target")
    links: bool = False
    """The pairs are taken as links, rather than asked about."""


def keeps_every_row(options: ReadOptions) -> bool:
    return isinstance(options, PairOptions) and not options.links


class Selection:
    """What to take from a table. Columns go by position, as names may repeat."""

    def __init__(
        self,
        place: str,
        names: Sequence[str],
        options: ReadOptions,
        sample: Callable[[int], pa.ChunkedArray],
        escaped: bool = False,
    ) -> None:
        """`sample` gives the first values of a column."""
        pairs = options if isinstance(options, PairOptions) else None
        self._place, self._names, self._escaped = place, tuple(names), escaped
        self._keeps_empty_ids = keeps_every_row(options)
        self._where_option = "--test-where" if pairs else "--where"
        self.ids = (pairs and find_pair(names, pairs.preferred)) or id_columns(
            place, names, options.source, options.target
        )
        self._outputs = dict(zip(("source", "target"), self.ids))
        for output in ("source_label", "target_label"):
            if (wanted := getattr(options, output)) is not None:
                self._outputs[output] = require_column(place, names, wanted, "--" + output.replace("_", "-"))
        self._where = self._condition(options.where, self._where_option)
        self._positive = self._condition(options.positive, "--positive")
        used = set(self._outputs.values()).union(*(c.columns for c in (self._where, self._positive) if c))

        self._flags: list[int] = []
        self.notes: tuple[str, ...] = ()
        if not self._keeps_empty_ids:
            others = [index for index in range(len(names)) if index not in used]
            third = 2 if 2 not in self.ids else min({0, 1, 2} - set(self.ids))
            third = 3 if self.ids == (1, 2) and not names[0] else third
            suspects = [i for i in others if i == third or names[i].casefold() in _LABEL_NAMES]
            self._flags = [index for index in suspects if _flag_values(sample(index)) is not None]
            for index in self._flags:
                self._refuse_labels(index, sample(index))
            if any(
                names[i].casefold() in WEIGHT_NAMES or (i == third and _numeric(sample(i))) for i in others
            ):
                self.notes = ("weights ignored",)
        self.needed = sorted(used.union(self._flags))

    @property
    def columns(self) -> tuple[str, str]:
        source, target = (self._names[index] or f"column{index + 1}" for index in self.ids)
        return source, target

    def rows(self, columns: Columns, dropped: Counter[str] | None = None) -> Rows:
        """`columns` has those that are `needed`. Raises RowError."""
        dropped = Counter(dropped)
        for index in self._flags:
            self._refuse_labels(index, columns[index])
        outputs = {output: self._text(index, columns[index]) for output, index in self._outputs.items()}
        complete = _both_ids(outputs["source"], outputs["target"])
        if self._positive:
            outputs["positive"] = self._positive.holds(columns)
        table = arrow.table(outputs)
        keep = self._where.holds(columns) if self._where else None
        if keep is not None:
            dropped["filtered out"] += len(table) - (pc.sum(keep).as_py() or 0)
        if complete is not None and not self._keeps_empty_ids:
            wanted = len(table) - dropped["filtered out"]
            keep = complete if keep is None else pc.and_(keep, complete)
            dropped["without an id"] += wanted - (pc.sum(keep).as_py() or 0)
        return Rows(table if keep is None else table.filter(keep), +dropped)

    def _condition(self, text: str | None, option: str) -> Condition | None:
        if text is None:
            return None
        return Condition(text, option, self._place, self._names)

    def _text(self, index: int, column: pa.ChunkedArray) -> pa.ChunkedArray:
        try:
            text = arrow.as_text(column)
        except pa.ArrowException:
            raise InputError(
                f"{self._place}: the column {self._names[index]!r} holds {column.type}, which cannot be read "
                "as text; choose others with --source and --target"
            ) from None
        return unescape_cells(text) if self._escaped and arrow.may_hold(text, "'") else text

    def _refuse_labels(self, index: int, column: pa.ChunkedArray) -> None:
        """Checked in every piece, since files often list all their ones first."""
        values = _flag_values(column) or []
        absent = [value for value in values if re.fullmatch(_ABSENT, value, re.IGNORECASE)]
        if not absent:
            return
        name = self._names[index]
        name = name if name.isidentifier() and self._names.count(name) == 1 else f"column{index + 1}"
        test = f"{name} = {'true' if absent[0].isalpha() else 1}"
        raise InputError(
            f"{self._place}: {name} looks like labels, where {absent[0]} marks a pair that is no link; give "
            f'{self._where_option} "{test}" for the links alone, --positive "{test}" to evaluate against the '
            f'rest, or {self._where_option} "{name} IS NOT NULL" to take every row as a link'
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
        return arrow.strings(["?"])


def _all_match(values: pa.Array, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(values, f"(?i)^({pattern}|)$")).as_py() is not False


def _flag_values(column: pa.ChunkedArray) -> list[str] | None:
    """The distinct values of a column that holds nothing but yes and no."""
    values = _distinct_text(column)
    return values.to_pylist() if _all_match(values, f"{_PRESENT}|{_ABSENT}|na|nan") else None


def _numeric(column: pa.ChunkedArray) -> bool:
    values = _distinct_text(column)
    return any(values.to_pylist()) and _all_match(values, r"[-+]?[\d.]+(e[-+]?\d+)?")
