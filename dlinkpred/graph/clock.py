"""How an input's times become the float64 that links carry, with their order and their ties intact."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.graph.ids import to_numpy

type Unit = Literal["s", "ms", "us", "ns", "yyyymmdd"]

TICKS_A_SECOND: dict[Unit, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_HIGHEST_BITS = np.array(np.finfo(np.float64).max).view(np.int64)


@dataclass(frozen=True)
class Clock:
    """Numbers stay as they are, and dates become seconds since 1970."""

    dates: bool = False
    """The input had dates or timestamps, and not numbers."""
    unit: Unit | None = None
    """What the numbers count since 1970, or that they are days like 20240131; None if they are no dates."""
    packed: bool = False
    """The times are whole numbers, such as nanoseconds, with more digits than a float64 has.

    Each is then kept as the float64 with the same bits. Those are in the same order, but not to scale.
    """

    def encode(self, numbers: pa.Array) -> np.ndarray:
        """From numbers in this clock's unit. A missing one becomes NaN."""
        is_missing = to_numpy(pc.is_null(numbers), np.uint8) > 0
        if self.packed:
            ticks = to_numpy(numbers.cast(pa.int64(), safe=False), np.int64)
            times = np.sign(ticks) * np.minimum(np.abs(ticks), _HIGHEST_BITS).view(np.float64)
        else:
            times = to_numpy(numbers.cast(pa.float64(), safe=False), np.float64)
        return np.where(is_missing, np.nan, times)

    def decode(self, time: float) -> int | float:
        """The number in this clock's unit."""
        if self.packed:
            return int(np.sign(time)) * int(np.array(abs(time), np.float64).view(np.int64))
        if abs(time) > 2**53 and float(whole := round(int(time), -3)) == time:
            return whole
        return int(time) if float(time).is_integer() else float(time)
