"""Depth-first concept search inside one branch, on bitsets over that branch's rows.

A frame is a concept. Its entries are the attributes that still have `min_extent` of its rows but not all:
first those that may not be added (an earlier branch took them), then the candidates by rising support.
A child is dropped when an entry before it has all of its rows, which is LCM's prefix-preserving test.
CSR are packed again whenever that saves a quarter of the words, so most concepts cost one word per entry.
"""

from typing import Any

from dlinkpred.kernels.jit import Pointer, helper, inlined
from dlinkpred.kernels.machine import at, lowest_bit, pack_bits, popcount, shift_right

# An entry is one word: its support, whether its holes are all marked here, and its slot or position.
SETTLED = 1 << 31
INDEX = SETTLED - 1

# The fields of a frame. ENTRIES, BITS and ROWS are offsets into the arena.
ENTRIES, BITS, ROWS, END, SIZE, WIDTH, NEXT, STOP, INTENT, OPEN, FIELDS = range(11)

# The totals of a search.
CONCEPTS, STEPS = range(2)


@inlined
def sort_words(words: Pointer, count: int) -> None:
    """Shell sort: the lists are nearly always a handful of words."""
    gap = 1
    while gap * 9 < count:
        gap = gap * 3 + 1
    while gap:
        for position in range(gap, count):
            word = words[position]
            while position >= gap and words[position - gap] > word:
                words[position] = words[position - gap]
                position -= gap
            words[position] = word
        gap //= 3


@inlined
def _is_covered(entries: Pointer, bits: Pointer, chosen: int, width: int) -> bool:
    extent = at(bits, chosen * width)
    for entry in range(chosen - 1, -1, -1):
        if width > 1 and entries[entry] >> 32 < entries[chosen] >> 32:
            continue
        word = 0
        while word < width and not extent[word] & ~bits[entry * width + word]:
            word += 1
        if word == width:
            return True
    return False


@inlined
def _shared(extent: Pointer, bits: Pointer, width: int) -> int:
    count = 0
    for word in range(width):
        count += popcount(extent[word] & bits[word])
    return count


@inlined
def _weigh(
    entries: Pointer, bits: Pointer, size: int, width: int, chosen: int, least: int, holes: bool, out: Any
) -> tuple[int, int, int]:
    """Sort the entries of child `chosen` into closure, candidates and excluded; returns their counts."""
    closure, picked = out
    extent, support = at(bits, chosen * width), entries[chosen] >> 32
    if _is_covered(entries, bits, chosen, width):
        return -1, 0, 0
    closed = count = 0
    for entry in range(chosen + 1, size):
        shared = _shared(extent, at(bits, entry * width), width)
        closure[closed] = entries[entry] & INDEX
        closed += shared == support
        picked[count] = shared << 32 | entries[entry] & SETTLED | entry
        count += (shared >= least) & (shared < support)
    candidates = count
    if candidates or holes:
        for entry in range(chosen):
            shared = _shared(extent, at(bits, entry * width), width)
            picked[count] = shared << 32 | entries[entry] & SETTLED | entry
            count += shared >= least
    return closed, candidates, count


@helper
def _closure_is_small(
    extent: Pointer, added: Pointer, bits: Pointer, width: int, picked: Pointer, count: int, room: int
) -> bool:
    """Whether at most `room` entries have every row that `extent` and `added` share."""
    for pick in range(count):
        other = at(bits, (picked[pick] & INDEX) * width)
        word = 0
        while word < width and not extent[word] & added[word] & ~other[word]:
            word += 1
        room -= word == width
        if room < 0:
            return False
    return True


@inlined
def _is_marked(
    extent: Pointer, linked: Pointer, width: int, rows: Pointer, marks: Pointer, mark: bool
) -> bool:
    """Whether the rows of `extent` that lack a link are all marked. With `mark`, makes it so."""
    for word in range(width):
        lacking = extent[word] & ~linked[word]
        while lacking:
            row = rows[word * 64 + lowest_bit(lacking)]
            if mark:
                marks[row >> 6] |= 1 << (row & 63)
            elif not marks[row >> 6] >> (row & 63) & 1:
                return False
            lacking &= lacking - 1
    return True


@helper
def _mark_holes(
    arena: Pointer, frame: Pointer, chosen: int, picked: Pointer, count: int, intent: int, holes: Any
) -> int:
    """Apply the hole rule to child `chosen` and each of its entries. Returns the steps taken."""
    rho, marks, marks_width = holes
    entries, bits, width = at(arena, frame[ENTRIES]), at(arena, frame[BITS]), frame[WIDTH]
    extent, support, rows = at(bits, chosen * width), entries[chosen] >> 32, at(arena, frame[ROWS])
    room = steps = 0
    while room < count and intent / (intent + room + 1) > rho:
        room += 1
    for pick in range(count if room else 0):
        if picked[pick] & SETTLED or (picked[pick] >> 32) / support <= rho:
            continue
        entry = picked[pick] & INDEX
        linked, marked = at(bits, entry * width), at(marks, (entries[entry] & INDEX) * marks_width)
        steps += 8 + support - (picked[pick] >> 32)
        if not _is_marked(extent, linked, width, rows, marked, False):
            steps += count
            if room < count and not _closure_is_small(extent, linked, bits, width, picked, count, room):
                continue
            _is_marked(extent, linked, width, rows, marked, True)
        # Descendants have fewer rows, so they can add nothing for this attribute.
        picked[pick] |= SETTLED
    return steps


@inlined
def _pack(extent: Pointer, source: Pointer, width: int, target: Pointer) -> None:
    filled = pending = 0
    for word in range(width):
        packed, count = pack_bits(source[word], extent[word]), popcount(extent[word])
        used = filled & 63
        pending |= packed << used
        target[filled >> 6] = pending
        filled += count
        if used + count >= 64:
            pending = shift_right(shift_right(packed, 1), 63 - used)
    target[filled >> 6] = pending


@inlined
def _list_rows(extent: Pointer, width: int, rows: Pointer, out: Pointer) -> None:
    count = 0
    for word in range(width):
        left = extent[word]
        while left:
            out[count] = rows[word * 64 + lowest_bit(left)]
            count += 1
            left &= left - 1


@inlined
def _open_child(
    arena: Pointer,
    frame: Pointer,
    width: int,
    chosen: int,
    picked: Pointer,
    candidates: int,
    count: int,
    keep: bool,
) -> None:
    """Write the frame of child `chosen` after its parent's. `keep` asks for its row numbers in any case."""
    child = at(frame, FIELDS)
    entries, bits = at(arena, frame[ENTRIES]), at(arena, frame[BITS])
    extent, support = at(bits, chosen * width), entries[chosen] >> 32
    packs = 4 * ((support + 63) >> 6) <= 3 * width
    child_width = (support + 63) >> 6 if packs else width
    child_entries, child_bits = at(arena, frame[END]), at(arena, frame[END] + count)
    settled = SETTLED
    for position in range(count):
        pick = picked[position + candidates - (count if position >= count - candidates else 0)]
        source, target = at(bits, (pick & INDEX) * width), at(child_bits, position * child_width)
        child_entries[position] = pick & ~INDEX | entries[pick & INDEX] & INDEX
        settled &= pick
        if packs:
            _pack(extent, source, width, target)
        else:
            for word in range(width):
                target[word] = source[word] & extent[word]
    child[ENTRIES], child[BITS], child[ROWS] = frame[END], frame[END] + count, frame[ROWS]
    child[END], child[SIZE], child[WIDTH] = frame[END] + count * (1 + child_width), count, child_width
    child[NEXT], child[STOP], child[OPEN] = count - candidates, count, frame[OPEN] and not settled
    if packs and (keep or child[OPEN]):
        _list_rows(extent, width, at(arena, frame[ROWS]), at(arena, child[END]))
        child[ROWS] = child[END]
        child[END] += support


@helper
def _hand_back(
    undone: list[int], path: Pointer, length: int, entries: Pointer, frame: Pointer, items: Pointer
) -> None:
    """Describe the children that a frame has not tried, in the layout of `concepts.search_branch`."""
    undone.append(length)
    undone.append(frame[SIZE] - frame[NEXT])
    undone.append(frame[STOP] - frame[NEXT])
    for step in range(length):
        undone.append(path[step])
    for entry in range(frame[NEXT], frame[SIZE]):
        undone.append(items[entries[entry] & INDEX])


@helper
def _list_concept(
    listing: Any, arena: Pointer, frame: Pointer, chosen: int, intent: Pointer, length: int, names: Any
) -> int:
    items, sources = names
    support, rows = arena[frame[ENTRIES] + chosen] >> 32, at(arena, frame[END])
    extent = at(arena, frame[BITS] + chosen * frame[WIDTH])
    _list_rows(extent, frame[WIDTH], at(arena, frame[ROWS]), rows)
    sizes, extents, intents = listing
    sizes.append(support)
    sizes.append(length)
    for row in range(support):
        extents.append(sources[rows[row]])
    for slot in range(length):
        intents.append(items[intent[slot]])
    return 64 * (support + length)


@helper
def descend(space: Any, length: int, whole: int, limits: Any, holes: Any, names: Any, results: Any) -> None:
    """Visit every concept below the first frame, or hand back the rest when steps or room run out.

    `length` attributes of the path lead to that frame. The entry with slot `whole`, if there is one,
    has all rows and adds no attribute: it stands for the branch's own concept.
    """
    arena, capacity, frames, intent, picked, path = space
    least, min_intent, budget, keep = limits
    totals, undone, listing = results
    items = names[0]
    frame, depth, concepts, steps = frames, 0, 0, totals[STEPS]
    while depth >= 0:
        chosen = frame[NEXT]
        if chosen == frame[STOP]:
            frame, depth = at(frame, -FIELDS), depth - 1
            continue
        frame[NEXT] = chosen + 1
        entries, bits = at(arena, frame[ENTRIES]), at(arena, frame[BITS])
        size, width, slot = frame[SIZE], frame[WIDTH], entries[chosen] & INDEX
        intent[frame[INTENT]] = slot
        attributes = frame[INTENT] + (slot != whole)
        out, is_open = (at(intent, attributes), picked), frame[OPEN] != 0
        if width == 1:
            closed, candidates, count = _weigh(entries, bits, size, 1, chosen, least, is_open, out)
        else:
            closed, candidates, count = _weigh(entries, bits, size, width, chosen, least, is_open, out)
        if closed < 0:
            steps += 16 + chosen
            continue
        steps += 32 + size * (1 + width)
        attributes += closed
        if attributes >= min_intent:
            concepts += 1
            if keep:
                steps += _list_concept(listing, arena, frame, chosen, intent, attributes, names)
            if is_open and count:
                steps += _mark_holes(arena, frame, chosen, picked, count, attributes, holes)
        is_full = False
        if candidates and attributes + candidates >= min_intent:
            sort_words(picked, candidates)
            if width == 1:
                _open_child(arena, frame, 1, chosen, picked, candidates, count, keep)
            else:
                _open_child(arena, frame, width, chosen, picked, candidates, count, keep)
            path[length + depth] = items[slot]
            frame, depth = at(frame, FIELDS), depth + 1
            frame[INTENT] = attributes
            is_full = frame[END] > capacity
        if steps > budget or is_full:
            while depth >= 0:
                if frame[NEXT] < frame[STOP]:
                    _hand_back(undone, path, length + depth, at(arena, frame[ENTRIES]), frame, items)
                frame, depth = at(frame, -FIELDS), depth - 1
                if steps <= budget:
                    break
    totals[CONCEPTS] += concepts
    totals[STEPS] = steps


@inlined
def frame_words(entries: int, rows: int) -> int:
    """The most that one frame takes, with its row numbers and the word that packing writes past its end."""
    return entries * (1 + ((rows + 63) >> 6)) + rows + 64
