"""Between the times that users write and those that links carry."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.clock import TICKS_A_SECOND, Clock, Unit
from dlinkpred.graph.ids import to_arrow, to_numpy
from dlinkpred.graph.network import Network
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.values import as_seconds, exact_times

_MICROSECONDS = pa.timestamp("us")
_UNITS_ABOVE: dict[Unit, float] = {"ns": 1e17, "us": 1e14, "ms": 1e11, "s": 1e8}


class TimeSpan(NamedTuple):
    """What the choice of a clock needs to know of some times."""

    are_dates: bool
    least: float
    most: float
    are_too_fine: bool
    """Two of them might be one float64."""


def span_of(times: pa.Array | None) -> TimeSpan | None:
    """Of what `exact_times` gives."""
    if times is None or not len(times := times.drop_null()):
        return None
    if pa.types.is_timestamp(times.type):
        return TimeSpan(True, 0, 0, times.type != _MICROSECONDS)
    least, most = pc.min_max(times).as_py().values()
    # Microseconds that are counted in nanoseconds lie further apart than floats do.
    are_too_fine = times.type == pa.int64() and (most > 2**62 or (to_numpy(times, np.int64) % 1000).any())
    return TimeSpan(False, least, most, bool(are_too_fine))


def choose_clock(place: str, spans: Sequence[TimeSpan]) -> Clock:
    if not spans:
        return Clock()
    if len({span.are_dates for span in spans}) > 1:
        raise InputError(f"{option('time')} names a column of {place} that mixes dates and numbers")
    packed = any(span.are_too_fine for span in spans)
    if spans[0].are_dates:
        return Clock(True, "ns" if packed else "s", packed)
    least, most = min(span.least for span in spans), max(span.most for span in spans)
    if 18000100 < least <= most < 22000000:
        return Clock(unit="yyyymmdd")
    return Clock(False, next((unit for unit, above in _UNITS_ABOVE.items() if most > above), None), packed)


def on_clock(times: pa.Array, clock: Clock, name: str = "time") -> np.ndarray:
    """What `exact_times` gives, as links carry it; NaN where it is missing. Raises RowError."""
    if times.null_count == len(times):
        return np.full(len(times), np.nan)
    if clock.dates and not pa.types.is_timestamp(times.type):
        ticks = pc.round(pc.multiply(as_seconds(times, name), arrow.integers([10**6])[0]))
        times = ticks.cast(pa.int64()).cast(_MICROSECONDS)
    if not pa.types.is_timestamp(times.type):
        return clock.encode(times)
    if clock.unit is None:
        raise RowError(0, f"{name} is a date, but the network's times are plain numbers; give such a number")
    if clock.unit == "yyyymmdd":
        days = Clock().encode(pc.strftime(times.cast(pa.timestamp("s"), safe=False), "%Y%m%d"))
        return days + Clock().encode(times.cast(_MICROSECONDS, safe=False).cast(pa.int64())) / 864e8 % 1
    if clock.unit == "ns":
        return clock.encode(times.cast(pa.timestamp("ns"), safe=False).cast(pa.int64()))
    microseconds = Clock().encode(times.cast(_MICROSECONDS, safe=False).cast(pa.int64()))
    return clock.encode(to_arrow(microseconds / (10**6 // TICKS_A_SECOND[clock.unit])))


def parse_time(value: Any, network: Network, name: str = "cutoff") -> float:
    """A number, a date or the text of either, as the network's links would carry it. `name` is its option.

    >>> import dlinkpred
    >>> network = dlinkpred.read([("ann", "tea", 1500000000000)], time=3)
    >>> parse_time("2020-01-01", network), parse_time(7, network)
    (1577836800000.0, 7.0)
    """
    network.require_times()
    try:
        times = exact_times(arrow.strings([str(value)]), option(name))
        if times.null_count:
            raise RowError(0, f"{option(name)} needs a number or a date")
        return float(on_clock(arrow.whole(times), network.reading.clock, option(name))[0])
    except RowError as error:
        raise InputError(error.cause) from None


def show_time(time: float, network: Network) -> str:
    """A link's time as the input had it, with dates in UTC. `parse_time` reads it back.

    >>> import dlinkpred
    >>> show_time(86400.0, dlinkpred.read([("ann", "tea", "2020-01-01")], time=3))
    '1970-01-02'
    """
    clock = network.reading.clock
    if not np.isfinite(time):
        return str(time)
    number = clock.decode(time)
    if not clock.dates:
        return str(number)
    microseconds, rest = divmod(int(number), 1000) if clock.packed else (round(time * 10**6), 0)
    moment = datetime(1970, 1, 1) + timedelta(microseconds=microseconds)
    if rest:
        return f"{moment.isoformat(' ', 'microseconds')}{rest:03d}"
    return moment.isoformat(" ").removesuffix(" 00:00:00")
