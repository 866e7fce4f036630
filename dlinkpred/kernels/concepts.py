"""One branch of the concept search: from the links to the bitsets that `lattice.descend` works on."""

from typing import Any

import numpy as np

from dlinkpred.kernels import lattice
from dlinkpred.kernels.jit import Pointer, helper, kernel
from dlinkpred.kernels.lattice import CONCEPTS, FIELDS, INDEX, STEPS, frame_words, sort_words
from dlinkpred.kernels.machine import at, lowest_bit

NO_ATTRIBUTE = -1
"""A step of a path that adds nothing."""
_IN_PARENT = 1 << 30
_SPARE_WORDS = 1 << 16


@helper
def _intersect(rows: Pointer, count: int, column: Pointer, length: int, out: Pointer) -> int:
    left = right = kept = 0
    while left < count and right < length:
        first, second = rows[left], column[right]
        out[kept] = first
        kept += first == second
        left += first <= second
        right += first >= second
    return kept


@helper
def _tally(by_row: Any, rows: Pointer, count: int, support: Pointer, touched: Pointer) -> tuple[int, int]:
    """Count each attribute's links to `rows`. Returns how many attributes have any, and the links."""
    indptr, items = by_row
    found = links = 0
    for position in range(count):
        first, stop = indptr[rows[position]], indptr[rows[position] + 1]
        links += stop - first
        for link in range(first, stop):
            item = items[link]
            touched[found] = item
            found += support[item] == 0
            support[item] += 1
    return found, links


@helper
def _fill_bits(by_row: Any, rows: Pointer, count: int, slots: Pointer, bits: Pointer) -> None:
    """Attributes without an entry have slot -1, a spare bitset, which saves a branch."""
    indptr, items = by_row
    width = (count + 63) >> 6
    for position in range(count):
        words, bit = at(bits, position >> 6), 1 << (position & 63)
        for link in range(indptr[rows[position]], indptr[rows[position] + 1]):
            words[slots[items[link]] * width] |= bit


@helper
def _collect_marks(
    marks: Pointer, size: int, width: int, rows: Pointer, items: Pointer, out: list[int]
) -> None:
    for slot in range(size):
        for word in range(width):
            left = marks[slot * width + word]
            while left:
                out.append(rows[word * 64 + lowest_bit(left)] << 32 | items[slot])
                left &= left - 1


@helper
def _clear(words: Pointer, count: int) -> None:
    for word in range(count):
        words[word] = 0


@helper
def _to_array(values: list[int]) -> np.ndarray:
    array = np.empty(len(values), np.int64)
    for position in range(len(values)):
        array[position] = values[position]
    return array


@helper
def _hand_back(
    undone: list[int], path: Pointer, length: int, candidates: np.ndarray, first: int, stop: int
) -> None:
    undone.append(length)
    undone.append(len(candidates) - first)
    undone.append(stop - first)
    for step in range(length):
        undone.append(path[step])
    for position in range(first, len(candidates)):
        undone.append(candidates[position])


@helper
def _search_bits(
    by_row: Any, node: Any, lists: Any, arena: np.ndarray, limits: Any, rho: float, out: Any
) -> None:
    """Lay out a node's first frame in the arena, descend from it, and collect its marks."""
    rows, count, size, first, stop, whole, attributes, length = node
    order, items, support, slots, frames, intent, picked, path = lists
    results, marked = out
    width = (count + 63) >> 6
    marks_words = size * width if rho < 1 else 0
    words = at(arena, 0)
    _clear(words, marks_words + (size + 1) * width)
    frames[lattice.BITS] = marks_words + width
    frames[lattice.ENTRIES] = frames[lattice.BITS] + size * width
    frames[lattice.ROWS] = frames[lattice.ENTRIES] + size
    frames[lattice.END] = frames[lattice.ROWS] + count
    frames[lattice.SIZE], frames[lattice.WIDTH], frames[lattice.OPEN] = size, width, rho < 1
    frames[lattice.NEXT], frames[lattice.STOP], frames[lattice.INTENT] = first, stop, attributes
    bits, entries = at(words, frames[lattice.BITS]), at(words, frames[lattice.ENTRIES])
    for position in range(count):
        words[frames[lattice.ROWS] + position] = position
    for slot in range(size):
        if slot == whole:
            items[slot], entries[slot] = NO_ATTRIBUTE, count << 32 | slot
            for position in range(count):
                bits[slot * width + (position >> 6)] |= 1 << (position & 63)
        else:
            item = order[slot] & INDEX
            items[slot], entries[slot], slots[item] = item, support[item] << 32 | slot, slot
    for position in range(attributes):
        items[size + position], intent[position] = intent[position], size + position
    if size > (whole >= 0):
        _fill_bits(by_row, rows, count, slots, bits)
    for slot in range(size):
        if slot != whole:
            slots[items[slot]] = -1
    space = (words, len(arena) - frame_words(size, count) - count, frames, intent, picked, path)
    lattice.descend(space, length, whole, limits, (rho, words, width), (items, rows), results)
    if marks_words:
        before = len(marked)
        _collect_marks(words, size, width, rows, items, marked)
        results[0][STEPS] += marks_words + 32 * (len(marked) - before)


@kernel
def search_branch(
    row_indptr: np.ndarray,
    row_indices: np.ndarray,
    item_indptr: np.ndarray,
    item_indices: np.ndarray,
    path: np.ndarray,
    candidates: np.ndarray,
    branches: int,
    with_own: bool,
    min_extent: int,
    min_intent: int,
    rho: float,
    budget: int,
    keep: bool,
) -> tuple[int, int, np.ndarray, np.ndarray, tuple[np.ndarray, ...]]:
    """Search below the concept that the attributes in `path` generate, for about `budget` steps.

    Its children add one of the first `branches` candidates, and then only later candidates. `with_own` also
    visits the concept itself. `rho` of 1 marks no holes. Returns the number of concepts, the steps, and:

    - the branches left undone, each as len(path), len(candidates), branches, path, candidates;
    - the marked pairs as `row << 32 | attribute`, with repeats;
    - with `keep`, the concepts: len(extent) and len(intent) of each, all extents, and all intents.
    """
    height, breadth = len(row_indptr) - 1, len(item_indptr) - 1
    by_row = (at(row_indptr, 0), at(row_indices, 0))
    undone, marked, listing = [0][:0], [0][:0], ([0][:0], [0][:0], [0][:0])
    span = breadth + 3
    scratch = np.empty(2 * height + 2 + len(path) + (9 + FIELDS) * span + 2, np.int64)
    support, slots, rank = at(scratch, 0), at(scratch, span), at(scratch, 2 * span)
    touched, order, items = at(scratch, 3 * span), at(scratch, 4 * span), at(scratch, 5 * span)
    intent, picked, frames = at(scratch, 6 * span), at(scratch, 7 * span), at(scratch, 8 * span)
    steps_taken = at(frames, FIELDS * span)
    totals = at(steps_taken, span + len(path))
    own_rows, child_rows = at(totals, 2), at(totals, height + 3)
    lists = (order, items, support, slots, frames, intent, picked, steps_taken)
    arena = np.empty(_SPARE_WORDS, np.int64)
    totals[CONCEPTS] = totals[STEPS] = 0
    for item in range(breadth):
        support[item], slots[item], rank[item] = 0, -1, -1
    for position in range(len(candidates)):
        rank[candidates[position]] = position
    for row in range(height):
        own_rows[row] = row
    own_count = height
    for step in range(len(path)):
        item = steps_taken[step] = path[step]
        if item != NO_ATTRIBUTE:
            column, length = at(item_indices, item_indptr[item]), item_indptr[item + 1] - item_indptr[item]
            own_count = _intersect(own_rows, own_count, column, length, child_rows)
            own_rows, child_rows = child_rows, own_rows

    # Child -1 is the concept itself. Its children are taken from the links only if it is too sparse for bits.
    for child in range(-1, branches if own_count >= min_extent else -1):
        rows, count, depth = own_rows, own_count, len(path)
        if child >= 0:
            if totals[STEPS] > budget and child:
                _hand_back(undone, steps_taken, depth, candidates, child, branches)
                break
            item = steps_taken[depth] = candidates[child]
            column, length = at(item_indices, item_indptr[item]), item_indptr[item + 1] - item_indptr[item]
            rows, count, depth = child_rows, length, depth + 1
            if own_count < height:
                count = _intersect(own_rows, own_count, column, length, rows)
                totals[STEPS] += own_count + length
            else:
                for position in range(length):
                    rows[position] = column[position]
            if count < min_extent or count == own_count:
                continue
        found, links = _tally(by_row, rows, count, support, touched)
        totals[STEPS] += 3 * links + 4 * found if child >= 0 else 0
        visits_own = with_own or child >= 0
        attributes = frequent = 0
        is_first = True
        for position in range(found):
            item = touched[position]
            if support[item] == count:
                is_first &= rank[item] >= child
                intent[attributes] = item
                attributes += 1
                if child < 0:
                    rank[item] = _IN_PARENT
            else:
                frequent += support[item] >= min_extent
        is_sparse = frequent * ((count + 63) >> 6) > links
        if is_first and (visits_own or not is_sparse):
            # Holes concern only attributes with over rho of the rows, and those are dense enough for bits.
            least = max(min_extent, int(rho * count)) if is_sparse else min_extent
            excluded = size = stop = 0
            for position in range(found):
                item = touched[position]
                if least <= support[item] < count:
                    if is_sparse or rank[item] <= child:
                        order[excluded] = item
                        excluded += 1
                    else:
                        picked[size] = rank[item] << 32 | item
                        size += 1
                        stop += rank[item] < branches
            if not visits_own:
                sort_words(picked, size)
            for position in range(size):
                order[excluded + visits_own + position] = picked[position]
            size += excluded + visits_own
            whole, stop = (excluded, 1) if visits_own else (-1, stop)
            if len(arena) < 6 * frame_words(size + 1, count):
                arena = np.empty(8 * frame_words(size + 1, count), np.int64)
            node = (rows, count, size, excluded, excluded + stop, whole, attributes, depth)
            limits = (min_extent, min_intent, budget, keep)
            _search_bits(by_row, node, lists, arena, limits, rho, ((totals, undone, listing), marked))
        for position in range(found):
            support[touched[position]] = 0
        if child < 0 and not is_sparse:
            break
        if child >= 0 and is_first and is_sparse:
            _hand_back(undone, steps_taken, depth, candidates, child + 1, len(candidates))
    counts = scratch[8 * span + FIELDS * span + span + len(path) :]  # reading it here keeps the scratch alive
    concepts = _to_array(listing[0]), _to_array(listing[1]), _to_array(listing[2])
    return counts[CONCEPTS], counts[STEPS], _to_array(undone), _to_array(marked), concepts
