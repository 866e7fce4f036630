"""A hash table over Arrow strings. Unlike Arrow's own, it is built once and then serves many tasks."""

from typing import Any

import numpy as np

from dlinkpred.kernels.hashing import random_word
from dlinkpred.kernels.jit import Pointer, inlined, kernel
from dlinkpred.kernels.machine import at, load_word, prefetch

_BATCH = 64
SLOT_WORDS = 3
"""A string's hash, its second eight bytes, and its length above one more than its position."""
_EXACT = 16
"""The hash is one-to-one in the first eight bytes, so up to here a slot alone identifies its string."""


@inlined
def _word(data: Pointer, start: int, stop: int, end: int) -> Any:
    if start + 8 <= end:
        half = 4 * min(8, max(0, stop - start))  # shifted twice, since a shift by 64 is undefined
        return load_word(at(data, start)) & ~(-1 << half << half)
    word = np.int64(0)
    for position in range(start, stop):
        word |= np.int64(data[position]) << 8 * (position - start)
    return word


@inlined
def _hash(data: Pointer, start: int, stop: int, end: int) -> int:
    """The first two words need no branch on the length, which would often be mispredicted."""
    state = random_word(
        random_word(_word(data, start + 8, stop, end), stop - start) ^ _word(data, start, stop, end), 1
    )
    for position in range(start + _EXACT, stop, 8):
        state = random_word(state ^ _word(data, position, stop, end), 1)
    return state


@inlined
def _same_bytes(first: Any, second: Any, length: int) -> bool:
    for done in range(0, length, 8):
        word = _word(first[0], first[1] + done, first[1] + length, first[2])
        if word != _word(second[0], second[1] + done, second[1] + length, second[2]):
            return False
    return True


@kernel
def probe(
    table: np.ndarray,
    key_offsets: np.ndarray,
    key_bytes: np.ndarray,
    offsets: np.ndarray,
    text: np.ndarray,
    insert: bool,
) -> np.ndarray:
    """For each string, the position of the first equal key, or -1.

    `table` has a power of two slots. With `insert` it starts as zeros, the keys are the strings themselves,
    and the result is cut short if they fill over three quarters of it.
    """
    count, mask, room = len(offsets) - 1, len(table) // SLOT_WORDS - 1, len(table) // SLOT_WORDS * 3 // 4
    found, hashes = np.empty(count, np.int32), np.empty(_BATCH, np.int64)
    data, keys, bounds, key_bounds = at(text, 0), at(key_bytes, 0), at(offsets, 0), at(key_offsets, 0)
    for first in range(0, count, _BATCH):
        size, out, batch = min(_BATCH, count - first), at(found, first), at(hashes, 0)
        for item in range(size):
            batch[item] = _hash(data, bounds[first + item], bounds[first + item + 1], len(text))
            prefetch(at(table, SLOT_WORDS * (batch[item] & mask)))
            prefetch(at(table, SLOT_WORDS * (batch[item] & mask) + SLOT_WORDS - 1))
        for item in range(size):
            start, length = np.int64(bounds[first + item]), bounds[first + item + 1] - bounds[first + item]
            second = _word(data, start + 8, start + length, len(text))
            place = batch[item] & mask
            slot = at(table, SLOT_WORDS * place)
            while slot[2]:
                if slot[0] == batch[item] and slot[1] == second and slot[2] >> 32 == length:
                    if length <= _EXACT:
                        break
                    key = keys, np.int64(key_bounds[(slot[2] & 0xFFFFFFFF) - 1]), len(key_bytes)
                    if _same_bytes((data, start, len(text)), key, length):
                        break
                place = (place + 1) & mask
                slot = at(table, SLOT_WORDS * place)
            if insert and not slot[2]:
                if not room:
                    return found[: first + item]
                slot[0], slot[1], slot[2] = batch[item], second, length << 32 | (first + item + 1)
                room -= 1
            out[item] = (slot[2] & 0xFFFFFFFF) - 1
    return found


@kernel
def number_firsts(firsts: np.ndarray) -> np.ndarray:
    """Turn positions of first occurrences into numbers from 0, in place. Returns the distinct positions."""
    distinct = np.empty(len(firsts), np.int32)
    numbers, count = at(firsts, 0), 0
    for position in range(len(firsts)):
        first = numbers[position]
        distinct[count] = position
        numbers[position] = count
        numbers[position] = numbers[first]
        count += first == position
    return distinct[:count]
