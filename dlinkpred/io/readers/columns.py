"""Finds columns by name or number, and picks the two that hold the ids."""

import re
from collections.abc import Sequence

from dlinkpred.errors import InputError

_USUAL_PAIRS = (("source", "target"), ("src", "dst"), ("from", "to"))
_ROW_NUMBERS = ("", "unnamed: 0")
WEIGHT_NAMES = ("weight", "weights", "rating", "count", "value", "score")
_TIME_NAMES = ("date", "time", "datetime", "timestamp")


def numbered_names(width: int) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(f"column{number}" for number in range(1, width + 1))


def find_column(names: Sequence[str], wanted: str | int) -> int | None:
    """An exact name wins over one in another letter case, and that over a number."""
    if isinstance(wanted, str):
        if wanted in names:
            return names.index(wanted)
        folded = [name.strip().casefold() for name in names]
        if (wanted := wanted.strip().casefold()) in folded:
            return folded.index(wanted)
    number = column_number(wanted)
    return number - 1 if number and number <= len(names) else None


def column_number(wanted: str | int) -> int | None:
    number = re.fullmatch(r"(?:column)?([0-9]{1,9})", str(wanted))
    return int(number[1]) if number else None


def require_column(place: str, names: Sequence[str], wanted: str | int, option: str) -> int:
    index = find_column(names, wanted)
    if index is None:
        listed = ", ".join(name[:40] for name in names[:20]) + (", …" if len(names) > 20 else "")
        raise InputError(f"{place} has no column {wanted!r} for {option}; its columns are {listed}")
    if names.count(names[index]) > 1 and column_number(wanted) is None:
        raise InputError(f"{place} has several columns named {wanted!r}; give {option} as column{index + 1}")
    return index


def find_pair(names: Sequence[str], wanted: Sequence[str]) -> tuple[int, int] | None:
    source, target = (find_column(names, name) for name in wanted)
    return None if source is None or target is None or source == target else (source, target)


def id_columns(
    place: str, names: Sequence[str], source: str | int | None, target: str | int | None
) -> tuple[int, int]:
    if len(names) < 2:
        raise InputError(f"{place} has fewer than two columns, but a link needs a source and a target")
    first, second = _default_pair(names)
    given = [
        None if wanted is None else require_column(place, names, wanted, option)
        for wanted, option in ((source, "--source"), (target, "--target"))
    ]
    source_index = given[0] if given[0] is not None else first if given[1] != first else second
    target_index = given[1] if given[1] is not None else second if source_index != second else first
    if source_index == target_index:
        raise InputError(f"--source and --target both name the column {names[source_index]!r} of {place}")
    return source_index, target_index


def _default_pair(names: Sequence[str]) -> tuple[int, int]:
    for usual in _USUAL_PAIRS:
        if pair := find_pair(names, usual):
            return pair
    folded = [name.strip().casefold() for name in names]
    # In CTD's files and their like, the first two columns are the name and the id of the same thing.
    stems = [re.sub(r"[ _]?(id|name)$", "", name) for name in folded[:2]]
    keys = [index for index, name in enumerate(folded) if name.endswith("id")]
    if stems[0] == stems[1] and len(keys) >= 2 and keys[0] < 2 <= keys[1]:
        return keys[0], keys[1]
    first = int(len(names) > 2 and folded[0] in _ROW_NUMBERS)
    rest = range(first, len(names))
    ids = [index for index in rest if folded[index] and folded[index] not in WEIGHT_NAMES + _TIME_NAMES]
    return (ids[0], ids[1]) if len(ids) > 1 and all(folded[first : first + 2]) else (first, first + 1)
