"""Tells a header from a first link, and from the titles above it. Whatever is inferred gets a note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

from dlinkpred.io.readers.columns import column_number, find_column
from dlinkpred.io.readers.selection import PairOptions
from dlinkpred.io.readers.source import ReadOptions

Row = Sequence[str]

READ_AS_HEADER = "read as the header"
"""In the note on a header that was only inferred."""
_MAX_TITLE_ROWS = 20
_MAX_WIDE_TITLES = 3
_COLUMN_WORDS = frozenset(
    re.findall(
        r"\w+",
        """source target src dst dest destination from to head tail start end left right node vertex id name
        user item movie artist song track book product customer author paper actor person friend follower
        followee sender receiver recipient parent child subject object attribute entity member group tag
        drug chemical compound disease gene protein side effect origin col column row first second
        label weight rating score rank timestamp time date type count value""",
    )
)
_FILLER = re.compile(r"\(.*\)|\[.*\]|[-–—]+")
_TYPE_WORDS = frozenset(["id", "code", "text", "str", "string", "int", "integer", "number"])
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Header:
    row: int | None
    """Its position among the rows, if there is one."""
    inferred: bool = False
    first_link: int = 0


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """`rows` are the first ones that are neither blank nor comments."""
    if options.header is False:
        return Header(None)
    first = _first_below_titles(rows)
    # A title may also be as wide as the table: "Exported,2024-01-31".
    for index, row in enumerate(rows[: first + _MAX_WIDE_TITLES + 1]):
        if has_wanted_names(row, options) and (
            index <= first or not _resembles(row[:1], _rows_below(rows, index))
        ):
            return Header(index)
    if options.header:
        return Header(first)
    candidate, body = rows[first], _rows_below(rows, first)
    recurs = _resembles(candidate[:2], body)
    # user1,item1 names the columns above 5,7 but is a link above user2,item2.
    if names_columns(candidate) and not (recurs and any(_shape(cell) != cell for cell in candidate[:2])):
        return Header(first, inferred=recurs)
    for index, row in enumerate(rows[first + 1 : first + _MAX_WIDE_TITLES + 1], first + 1):
        below = _rows_below(rows, index)
        if names_columns(row) and below and not _resembles([above[0] for above in rows[: index + 1]], below):
            return Header(index, inferred=True)
    is_header = not _has_number(candidate) and _stands_out(candidate, body, recurs)
    return Header(first if is_header else None, inferred=True, first_link=first)


def gives_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the header describes the columns, as `-,-,kg` or `(id),(id)` do.

    The first two cells must be no ids at all; any other may be a word above values that all have digits.
    """
    for index, cell in enumerate(row[:50]):
        values = [other[index] for other in below if index < len(other) and other[index]]
        above_digits = bool(values) and not _has_digit(cell) and all(map(_has_digit, values))
        stands_alone = _FILLER.fullmatch(cell) and values and not any(map(_FILLER.fullmatch, values))
        if cell and not stands_alone and not (above_digits and (index > 1 or cell.casefold() in _TYPE_WORDS)):
            return False
    return any(row[:50])


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def header_notes(header: Header, line_numbers: Sequence[int]) -> tuple[str, ...]:
    line = line_numbers[header.first_link if header.row is None else header.row]
    notes = [f"title above line {line} skipped"] if header.row else []
    if header.inferred and header.row is None:
        notes.append(f"no header: line {line} read as a link (else give --header)")
    elif header.inferred:
        notes.append(f"line {line} {READ_AS_HEADER} (else give --no-header)")
    return tuple(notes)


def _first_below_titles(rows: Sequence[Row]) -> int:
    """A title fills fewer cells than the rows below it or, where it holds the delimiter, more."""
    filled = [sum(map(bool, row)) for row in rows]
    usually_filled, width = mode(filled[len(filled) // 2 :]), usual_width(rows)
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        fits = len(trimmed(row)) <= width <= len(row) and filled[index] >= max(2, usually_filled - 1)
        if fits or names_columns(row):
            return index
    return 0


def _rows_below(rows: Sequence[Row], index: int) -> list[Row]:
    return [row for row in rows[index + 1 :] if row != rows[index]]


def _resembles(cells: Row, rows: Sequence[Row]) -> bool:
    shapes = {_shape(cell) for row in rows for cell in row[:3] if cell}
    return not shapes.isdisjoint(map(_shape, cells))


def usual_width(rows: Sequence[Row]) -> int:
    """Of equally common widths the last wins, since titles come first."""
    return mode(len(row) for row in reversed(rows))


def trimmed(row: Row) -> Row:
    """Without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def has_wanted_names(row: Row, options: ReadOptions) -> bool:
    given = options.preferred if isinstance(options, PairOptions) else (options.source, options.target)
    wanted = [name for name in given if name is not None and column_number(name) is None]
    return (
        bool(wanted)
        and sum(map(bool, row)) > 1
        and all(find_column(row, name) is not None for name in wanted)
    )


def names_columns(row: Row) -> bool:
    """Whether two cells are the kind of words that people name columns with, and no others lead the row."""
    filled = [cell for cell in row[:50] if cell]
    named = [_is_column_name(cell) for cell in filled]
    return sum(named) >= 2 and any(named[:2]) and 3 * sum(named) >= len(named) and not _has_number(filled)


def is_number(cell: str) -> bool:
    return len(cell) < 400 and _NUMBER.fullmatch(cell) is not None


def _has_number(row: Row) -> bool:
    return any(map(is_number, row))


def _is_column_name(cell: str) -> bool:
    words = [
        word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", cell[:100].partition("(")[0])
    ]
    words = [word for word in words if len(word) > 1]
    known = [
        not {word, word.removesuffix("s"), word.removesuffix("id")}.isdisjoint(_COLUMN_WORDS)
        for word in words
    ]
    return bool(words) and (all(known) or words[-1] in ("id", "name"))


def _shape(cell: str) -> str:
    """The same for user1 and user27, or for node_a and node_b."""
    return re.sub(r"\d+", "0", re.sub(r"(?<![^\W_])[^\W\d_](?![^\W_])", "\0", cell[:100]))


def _stands_out(candidate: Row, body: Sequence[Row], recurs: bool) -> bool:
    """Whether a cell is a word above a column of numbers, or has no digit above codes that all have one."""
    for index, cell in enumerate(candidate[:50]):
        below = [row[index] for row in body if index < len(row) and row[index]]
        if not cell or not below or cell.casefold() in ("na", "nan", "null", "none"):
            continue
        if all(map(is_number, below)) and (index > 1 or not recurs):
            return True
        if not recurs and not _has_digit(cell) and all(map(_has_digit, below)):
            return True
    return False
