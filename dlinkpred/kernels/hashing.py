"""Random numbers as pure functions of a seed and a counter or a pair."""

import numpy as np

from dlinkpred.kernels.jit import inlined, kernel
from dlinkpred.kernels.machine import shift_right

# SplitMix64's constants, as signed words.
STRIDE = 0x9E3779B97F4A7C15 - (1 << 64)
_FIRST = 0xBF58476D1CE4E5B9 - (1 << 64)
_SECOND = 0x94D049BB133111EB - (1 << 64)


@inlined
def random_word(seed: int, counter: int) -> int:
    """64 random bits; different counters give different words."""
    word = np.int64(np.uint64(seed) + np.uint64(counter) * np.uint64(STRIDE))
    word = np.int64(np.uint64(word ^ shift_right(word, 30)) * np.uint64(_FIRST))
    word = np.int64(np.uint64(word ^ shift_right(word, 27)) * np.uint64(_SECOND))
    return word ^ shift_right(word, 31)


@inlined
def next_state(state: int) -> np.int64:
    """Knuth's MMIX generator, a third of the cost of `random_word`. Only its high bits are good."""
    return np.int64(np.uint64(state) * np.uint64(6364136223846793005) + np.uint64(1442695040888963407))


@inlined
def scaled_below(word: int, limit: int) -> int:
    """A random word's high bits as a number below `limit`."""
    return shift_right(shift_right(word, 32) * limit, 32)


@inlined
def _noise(seed: int, row: np.int64, column: np.int64, symmetric: bool) -> float:
    pair = min(row, column) << 32 | max(row, column) if symmetric else row << 32 | column
    return shift_right(random_word(seed, pair), 11) * 2.0**-53


@kernel
def pair_noise(seed: int, rows: np.ndarray, columns: np.ndarray, symmetric: bool) -> np.ndarray:
    """A number in [0, 1) for each pair."""
    noise = np.empty(len(rows))
    for pair in range(len(rows)):
        noise[pair] = _noise(seed, np.int64(rows[pair]), np.int64(columns[pair]), symmetric)
    return noise


@kernel
def noise_tile(seed: int, rows: np.ndarray, columns: np.ndarray, symmetric: bool) -> np.ndarray:
    """The same for each row with each column."""
    tile = np.empty((len(rows), len(columns)), np.float32)
    for row in range(len(rows)):
        for column in range(len(columns)):
            tile[row, column] = _noise(seed, rows[row], columns[column], symmetric)
    return tile
