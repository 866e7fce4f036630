"""Exact quantiles and ranks of values that lie in parts on the workers."""

import math
from collections.abc import Sequence

import numpy as np

from dlinkpred.engine.execution import compute, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import running_sum
from dlinkpred.graph.links import even_bounds, group_keys, ungroup_answers

_STEP = 1024
_NOISE_BITS = 53


def _sample_values(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[_STEP - 1 :: _STEP].copy()


def _find_window(parts: Sequence[Lazy[np.ndarray]], place: int) -> tuple[float, float]:
    """Each sample stands for `_STEP` values, so the samples tell a place to within one step for each part."""
    samples = np.sort(np.concatenate(compute([task(_sample_values, part) for part in parts])))
    high = place // _STEP
    low = high - len(parts)
    return samples[low] if low >= 0 else -math.inf, samples[high] if high < len(samples) else math.inf


def _count_in_window(values: np.ndarray, low: float, high: float) -> tuple[int, np.ndarray, np.ndarray]:
    distinct, counts = np.unique(values[(low <= values) & (values <= high)], return_counts=True)
    return int((values < low).sum()), distinct, counts


def value_at(
    parts: Sequence[Lazy[np.ndarray]], place: int, window: tuple[float, float] | None = None
) -> float:
    """The value at `place`, from 0, if all were sorted. Only those in a window around it reach the client.

    A good guess of that window saves a pass.
    """
    edges = window or _find_window(parts, place)
    below, values, counts = zip(*compute([task(_count_in_window, part, *edges) for part in parts]))
    if window and not 0 <= place - sum(below) < sum(some.sum() for some in counts):
        return value_at(parts, place)
    near = np.concatenate(values)
    order = np.argsort(near)
    reached = sum(below) + np.cumsum(np.concatenate(counts)[order])
    return float(near[order[np.searchsorted(reached, place, side="right")]])


def _group_noise(noise: np.ndarray, bounds: list[int]) -> list[np.ndarray]:
    return group_keys((noise * 2.0**_NOISE_BITS).astype(np.int64), bounds)


def _rank_range(pieces: list[np.ndarray]) -> list[np.ndarray | int]:
    """Each piece's ranks within the range, and last the number of distinct values."""
    distinct, ranks = np.unique(np.concatenate(pieces), return_inverse=True)
    return [*np.split(ranks, np.cumsum([len(piece) for piece in pieces])[:-1]), len(distinct)]


def _gather_ranks(pieces: list[np.ndarray], offsets: np.ndarray, order: np.ndarray) -> np.ndarray:
    return ungroup_answers([ranks + offset for ranks, offset in zip(pieces, offsets)], order)


def dense_ranks(noise: Sequence[Lazy[np.ndarray]]) -> list[Lazy[np.ndarray]]:
    """For uniform noise in [0, 1): how many distinct values lie below each. One task sorts each range."""
    bounds = even_bounds(1 << (_NOISE_BITS - 32), len(noise))
    groups = [task(_group_noise, part, bounds) for part in noise]
    ranges = [task(_rank_range, [group.item(at) for group in groups]) for at in range(len(noise))]
    orders = [group.item(-1) for group in groups]
    persist([*ranges, *orders])
    offsets = running_sum(np.array(compute([ranked.item(-1) for ranked in ranges])))
    return [
        task(_gather_ranks, [ranked.item(at) for ranked in ranges], offsets, order)
        for at, order in enumerate(orders)
    ]
