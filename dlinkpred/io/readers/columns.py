"""Finds columns by name or number."""

import re
from collections.abc import Sequence

from dlinkpred.errors import InputError, option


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


def require_column(place: str, names: Sequence[str], wanted: str | int, option_name: str) -> int:
    index = find_column(names, wanted)
    if index is None:
        listed = ", ".join(name[:40] for name in names[:20]) + (", …" if len(names) > 20 else "")
        raise InputError(
            f"{place} has no column {wanted!r} for {option(option_name)}; its columns are {listed}"
        )
    if names.count(names[index]) > 1 and column_number(wanted) is None:
        fix = f"call the first column{index + 1} in {option(option_name)}"
        raise InputError(f"{place} has several columns named {wanted!r}; {fix}")
    return index


def find_pair(names: Sequence[str], wanted: Sequence[str]) -> tuple[int, int] | None:
    source, target = (find_column(names, name) for name in wanted)
    return None if source is None or target is None or source == target else (source, target)


def called(names: Sequence[str], index: int) -> str:
    """A name that finds the column in an option."""
    return names[index] if names[index] and names.count(names[index]) == 1 else f"column{index + 1}"


def spelled(names: Sequence[str], index: int) -> str:
    """A name that finds the column in a condition too."""
    name = called(names, index)
    return name if name.isidentifier() and name.casefold() != "exists" else f"column{index + 1}"
