"""Columns of any type as numbers, times or truth values. A cell that is none raises RowError."""

import re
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
_THOUSANDS_POINT = r"^[+-]?[1-9]\d{0,2}\.\d{3}$"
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
    (r"(\.\d{9})\d+", r"\1"),
    (r" ?(UTC|GMT|Z)$", "Z"),
    (r" ([-+][\d:]+)$", r"\1"),
    (r"^(.{11}[\d:.]+)$", r"\1Z"),
)
_MONTH = r"\d{4}-\d\d"
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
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


def as_numbers(column: pa.ChunkedArray, name: str, expected: str = "a number") -> pa.ChunkedArray:
    column = present(column)
    if pa.types.is_boolean(column.type):
        return column.cast(pa.int64())
    if not arrow.is_text(column):
        if not holds_numbers(column):
            _require(pc.is_null(column), arrow.as_text(column), name, expected)
        return column
    # Whole numbers first: long ids do not survive as floats.
    for number_type in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            column[:100].cast(number_type)  # a cast that fails is slow, so let it fail early
            return arrow.decoded(column.cast(number_type))
    column = _without_missing(column)
    if pc.any(pc.match_substring_regex(column, _DECIMAL_COMMA)).as_py():
        is_clear = pc.invert(pc.match_substring_regex(column, _THOUSANDS_POINT))
        _require(is_clear, column, name, "a number with no point for thousands (others have decimal commas)")
        column = pc.replace_substring_regex(column, _DECIMAL_COMMA, r"\1.\2")
    _require(pc.match_substring_regex(column, _NUMBER), column, name, expected)
    return column.cast(pa.float64())


def exact_times(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Dates as timestamps in UTC and numbers as float64; or in nanoseconds and as int64, if they need it.

    >>> [str(exact_times(arrow.strings([text]), "").type) for text in ("2024-01-31", "7", str(2**60))]
    ['timestamp[us]', 'double', 'int64']
    """
    column = present(column)
    if arrow.is_text(column) and any(re.fullmatch(_MONTH, value) for value in _first_values(column)):
        column = pc.replace_substring_regex(column, f"^{_MONTH}$", r"\0-01")
    if not holds_dates(column):
        return _exact_numbers(column, name)
    if arrow.is_text(column):
        column = _parse_dates(column, name)
    zone = getattr(column.type, "tz", None)
    try:
        return column.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return column.cast(pa.timestamp("ns", zone)).cast(pa.timestamp("ns"))


def _exact_numbers(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    if pa.types.is_temporal(column.type):  # durations and times of day
        column = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    numbers = as_numbers(column, name, "a number or " + _A_DATE)
    if pa.types.is_integer(numbers.type) and 2**53 < (pc.max(pc.abs(numbers)).as_py() or 0) < 2**63:
        return numbers.cast(pa.int64())
    return _finite(numbers, name, float(np.finfo(np.float64).max))


def as_weights(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """As float32. What is too small for that does not become 0, which is no link."""
    limits = np.finfo(np.float32)
    numbers = _finite(as_numbers(column, name), name, float(limits.max))
    weights = to_numpy(pc.fill_null(numbers, arrow.string("nan").cast(pa.float64())), np.float64)
    return to_arrow((np.sign(weights) * np.maximum(np.abs(weights), limits.tiny)).astype(np.float32))


def _finite(numbers: pa.ChunkedArray, name: str, largest: float) -> pa.ChunkedArray:
    numbers = numbers.cast(pa.float64(), safe=False)
    if (pc.max(pc.abs(numbers)).as_py() or 0) > largest:
        fits = pc.less_equal(pc.abs(numbers), to_arrow(np.array([largest]))[0])
        _require(fits, numbers.cast(pa.string()), name, f"a number below {largest:.0e}")
    return numbers


def as_seconds(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Since 1970. Numbers must be dates too: 20240131, or a count since 1970 in any usual unit.

    >>> as_seconds(arrow.strings(["1970-01-02", "1970-01-01T02:00:30+02:00", ""]), "day").to_pylist()
    [86400.0, 30.0, None]
    >>> as_seconds(arrow.strings(["1500000000", "1500000000250"]), "day").to_pylist()
    [1500000000.0, 1500000000.25]
    """
    times = exact_times(column, name)
    if not pa.types.is_timestamp(times.type):
        return _epoch_seconds(times.cast(pa.float64(), safe=False), name)
    ticks = times.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return pc.divide(ticks.cast(pa.float64(), safe=False), arrow.integers([10**6])[0])


def as_truths(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    text = _without_missing(present(column).cast(pa.string()))
    true = pc.match_substring_regex(text, _TRUE)
    _require(pc.or_(true, pc.match_substring_regex(text, _FALSE)), text, name, "true or false")
    return true


def _parse_dates(text: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    zoned, fine = pa.timestamp("us", "UTC"), pa.timestamp("ns", "UTC")
    for stamp in (pa.timestamp("us"), zoned, pa.timestamp("ns"), fine):
        with suppress(pa.ArrowInvalid):
            text[:100].cast(stamp)
            return text.cast(stamp)
    iso = _with_year_first(_without_missing(text))
    for pattern, replacement in _TO_ISO:
        iso = pc.replace_substring_regex(iso, pattern, replacement)
    if pc.any(pc.match_substring_regex(iso, r"\.\d{7}")).as_py():
        zoned = fine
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


def _with_year_first(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """For 31 Jan 2024; and for 1/31/2024 or 31/1/2024, if some day above 12 shows which of the two it is."""
    if pc.any(pc.match_substring_regex(text, r"^\d\d?[- ][A-Z]")).as_py():
        for number, month in enumerate(_MONTH_NAMES, 1):
            text = pc.replace_substring_regex(text, rf"^(\d\d?)[- ]{month}[- ](\d{{4}})", rf"\2-{number}-\1")
    day_first, month_first = (
        pc.any(pc.match_substring_regex(text, rf"^{before}(1[3-9]|[23]\d)[-/]")).as_py()
        for before in ("", r"\d\d?[-/]")
    )
    if day_first == month_first:
        return text
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    return pc.replace_substring_regex(text, r"^(\d\d?)[-/](\d\d?)[-/](\d{4})", order)


def _epoch_seconds(numbers: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    values = to_numpy(pc.fill_null(numbers, arrow.string("nan").cast(pa.float64())), np.float64)
    sizes = np.abs(values[~np.isnan(values)])
    if len(sizes) and sizes.min() > 18000100 and sizes.max() < 22000000:
        days = pc.replace_substring_regex(arrow.as_text(numbers), r"^(....)(..)", r"\1-\2-")
        return as_seconds(days, name)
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
