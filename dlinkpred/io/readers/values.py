"""Columns of any type as numbers, times or truth values. A cell that is none raises RowError."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.graph import arrow
from dlinkpred.graph.ids import to_arrow, to_numpy
from dlinkpred.io.readers.problems import RowError, excerpt
from dlinkpred.io.readers.vocabulary import is_date, is_number

_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf))$"
# Three digits after a comma could be thousands, and are refused.
_DECIMAL_COMMA = r"^([+-]?\d+),(\d{1,2}|\d{4,})$"
_NO_VALUE = r"(?i)^(na|n/a|#n/a|nan|nat|null|none|\\N)$"
_TRUE, _FALSE = r"(?i)^(true|yes|1(\.0*)?)$", r"(?i)^(false|no|0(\.0*)?)$"
_A_DATE = "a date with the year first, such as 2024-01-31 or 2024-01-31 12:00,"
_TO_ISO = (
    (r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1"),
    (r"^(\d{4})[/.](\d\d?)[/.]", r"\1-\2-"),
    (r"^(\d{4})-(\d)-", r"\1-0\2-"),
    (r"^(\d{4}-\d\d)-(\d)($|[T ])", r"\1-0\2\3"),
    (r"^(.{10})$", r"\1 00:00"),
    (r"^(.{11})(\d:)", r"\10\2"),
    (r"(\.\d{6})\d+", r"\1"),
    (r" ?(UTC|GMT|Z)$", "Z"),
    (r" ([-+][\d:]+)$", r"\1"),
    (r"^(.{11}[\d:.]+)$", r"\1Z"),
)
# Seconds since 1970 of the years 1800 and 2200.
_EARLIEST, _LATEST = -5.4e9, 7.3e9


def present(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Plain values, with null for an empty cell."""
    column = arrow.decoded(column)
    if not arrow.is_text(column) and not pa.types.is_null(column.type):
        return column
    text = arrow.as_text(column)
    return arrow.null_where(pc.equal(text, arrow.string("")), text)


def holds_dates(column: pa.ChunkedArray) -> bool:
    """By the type, or for text by the first values."""
    if arrow.is_text(column):
        return any(map(is_date, _first_values(column)))
    return pa.types.is_date(column.type) or pa.types.is_timestamp(column.type)


def holds_numbers(column: pa.ChunkedArray) -> bool:
    if arrow.is_text(column):
        return bool(values := _first_values(column)) and all(map(is_number, values))
    return any(test(column.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


def as_numbers(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    column = present(column)
    if pa.types.is_boolean(column.type):
        return column.cast(pa.int64())
    if not arrow.is_text(column):
        if not holds_numbers(column):
            _require(pc.is_null(column), arrow.as_text(column), name, "a number")
        return column
    # Whole numbers first: long ids do not survive as floats.
    for number_type in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            column[:100].cast(number_type)  # a cast that fails is slow, so let it fail early
            return arrow.decoded(column.cast(number_type))
    column = pc.replace_substring_regex(_without_missing(column), _DECIMAL_COMMA, r"\1.\2")
    _require(pc.match_substring_regex(column, _NUMBER), column, name, "a number")
    return column.cast(pa.float64())


def as_times(column: pa.ChunkedArray, name: str, calendar: bool = False) -> pa.ChunkedArray:
    """Dates and timestamps as seconds since 1970, in UTC unless they have a zone. Numbers stay as they are.

    With `calendar`, numbers must be dates too: 20240131, or a count since 1970 in any usual unit.

    >>> as_times(arrow.strings(["1970-01-02", "1970-01-01T02:00:30+02:00", ""]), "day").to_pylist()
    [86400.0, 30.0, None]
    >>> as_times(arrow.strings(["1500000000", "1500000000250"]), "day", calendar=True).to_pylist()
    [1500000000.0, 1500000000.25]
    """
    column = present(column)
    if arrow.is_text(column) and not holds_dates(column) and calendar and not holds_numbers(column):
        _require(pc.is_null(_without_missing(column)), column, name, _A_DATE)
    if not holds_dates(column):
        numbers = as_numbers(column, name).cast(pa.float64(), safe=False)
        return _epoch_seconds(numbers, name) if calendar else numbers
    if arrow.is_text(column):
        column = _parse_dates(column, name)
    ticks = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False).cast(pa.int64())
    return pc.divide(ticks.cast(pa.float64(), safe=False), arrow.integers([10**6])[0])


def as_truths(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    text = present(column).cast(pa.string())
    true = pc.match_substring_regex(text, _TRUE)
    _require(pc.or_(true, pc.match_substring_regex(text, _FALSE)), text, name, "true or false")
    return true


def _parse_dates(text: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    zoned = pa.timestamp("us", "UTC")
    for stamp in (pa.timestamp("us"), zoned):
        with suppress(pa.ArrowInvalid):
            text[:100].cast(stamp)
            return text.cast(stamp)
    iso = _without_missing(text)
    for pattern, replacement in _TO_ISO:
        iso = pc.replace_substring_regex(iso, pattern, replacement)
    with suppress(pa.ArrowInvalid):
        return iso.cast(zoned)
    # Arrow does not say which row it was.
    first, stop = 0, len(iso)
    while stop - first > 1:
        middle = (first + stop) // 2
        try:
            iso[first:middle].cast(zoned)
            first = middle
        except pa.ArrowInvalid:
            stop = middle
    raise _fault(text, first, name, _A_DATE)


def _epoch_seconds(numbers: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    values = to_numpy(pc.fill_null(numbers, arrow.string("nan").cast(pa.float64())), np.float64)
    sizes = np.abs(values[~np.isnan(values)])
    if len(sizes) and sizes.min() > 18000100 and sizes.max() < 22000000:
        days = pc.replace_substring_regex(arrow.as_text(numbers), r"^(....)(..)", r"\1-\2-")
        return as_times(days, name)
    seconds = values / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.abs(np.nan_to_num(values)))
    # A column of years or of days since some start would all fall in 1970.
    is_wrong = (
        (seconds < _EARLIEST) | (seconds > _LATEST) | ((sizes.max(initial=0) < 1e7) & (np.abs(values) > 0))
    )
    if is_wrong.any():
        raise _fault(arrow.as_text(numbers), int(is_wrong.argmax()), name, "a date, or a time since 1970,")
    return to_arrow(seconds)


def _first_values(text: pa.ChunkedArray) -> list[str]:
    return _without_missing(text.drop_null()[:100]).drop_null().to_pylist()


def _without_missing(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return arrow.null_where(pc.match_substring_regex(text, _NO_VALUE), text)


def _require(valid: pa.ChunkedArray, text: pa.ChunkedArray, name: str, expected: str) -> None:
    if pc.all(valid).as_py() is False:
        raise _fault(text, arrow.first_true(pc.invert(valid)), name, expected)


def _fault(text: pa.ChunkedArray, row: int, name: str, expected: str) -> RowError:
    return RowError(row, f"{name} holds {excerpt(text[row].as_py())} where {expected} is needed")
