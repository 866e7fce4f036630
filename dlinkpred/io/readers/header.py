"""Tells a header from a first link, and from the titles above it: by evidence, or not at all."""

import re
from collections.abc import Sequence
from typing import Literal

from dlinkpred.io.readers.columns import column_number, find_column
from dlinkpred.io.readers.source import PairOptions, SideOptions
from dlinkpred.io.readers.vocabulary import MISSING, is_column_name, is_date, is_number
from dlinkpred.options.reading import ReadOptions

type Cells = Sequence[str]
type Verdict = Literal["named", "inferred", "link", "unsure"]

_MAX_TITLE_ROWS = 20
_UNIT = r"\(.*\)|\[.*\]|[-–—]+|(?i:id|code|text|str|string|int|integer|number)"


def find_header(rows: Sequence[Cells], width: int, options: ReadOptions) -> tuple[int, Verdict]:
    """The first row below any titles, and what it is. `rows` are neither blank nor comments."""
    if options.header is False:
        return 0, "link"
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        if _has_wanted_names(row, options):
            return index, "named"
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = [other for other in rows[index + 1 :] if other != row]
        if names_columns(row) or not _is_title(row, width, below):
            return index, "named" if options.header else _judge(row, below, options)
    return 0, "named" if options.header else "link"


def _is_title(row: Cells, width: int, below: Sequence[Cells]) -> bool:
    """Whether the row cannot be a link: it has too few cells or too many, or reads `Exported,2024-01-31`."""
    if is_number(row[0]):
        return False
    filled = sum(map(bool, row))
    is_short = filled < 2 or (bool(below) and filled < min(sum(map(bool, other)) for other in below[-5:]) - 1)
    return is_short or len(trimmed(row)) > width or row[0].endswith(":") or (filled == 2 and is_date(row[1]))


def _judge(row: Cells, below: Sequence[Cells], options: ReadOptions) -> Verdict:
    cells = [(index, cell) for index, cell in enumerate(row[:50]) if cell and cell not in MISSING]
    columns = {index: set(column_of(below, index)) - MISSING - {""} for index, _ in cells}
    numbers = {index: cell for index, cell in cells if is_number(cell)}
    if len(numbers) > 1 and list(numbers.values()) == list(map(str, range(len(numbers)))):
        # pandas calls unnamed columns 0 and 1.
        above_words = any(not is_number(value) for index in numbers for value in columns[index])
        return "inferred" if above_words or row[0] in ("", "id", "node") else "unsure"
    ends = set().union(*(columns[index] for index, _ in cells[:2]))
    shapes = set(map(_shape, ends))
    is_alike = any(_shape(cell) != cell and _shape(cell) in shapes for _, cell in cells[:2])
    names_side = isinstance(options, SideOptions) and row[0].casefold() == options.node_column.casefold()
    is_named = names_side or (names_columns(row) and not is_alike)
    is_node = options.is_node if isinstance(options, PairOptions) else None
    stands_out = any(_stands_out(cell, columns[index], 1 if is_node else 2) for index, cell in cells)
    recurs = any(cell in ends or (is_node and is_node(cell)) for _, cell in cells[:2])
    if is_named and (not recurs or [cell.casefold() for cell in row[:2]] == ["source", "target"]):
        return "named"
    has_values = any(is_number(c) or is_date(c) or re.search(r"(\d.*){3}", c[:50]) for _, c in cells)
    is_data = is_alike or recurs or has_values
    if is_data == (stands_out or is_named):
        return "unsure"
    return "link" if is_data else "inferred"


def _stands_out(cell: str, values: set[str], least_codes: int = 2) -> bool:
    """Whether the cell is a word above numbers or dates, or above several codes of one shape."""
    if not values or is_number(cell) or is_date(cell):
        return False
    shapes = {re.sub(r"\d+", "0", value) for value in values}
    are_codes = len(values) >= least_codes and len(shapes) == 1 and not re.search(r"\d", cell)
    are_codes = are_codes and "0" in shapes.pop()
    return are_codes or all(map(is_number, values)) or all(map(is_date, values))


def gives_units(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether the row under the header describes the columns, as `-,-,kg` or `(id),(id)` do."""
    for index, cell in enumerate(row[:50]):
        values = set(column_of(below, index)) - {""}
        is_unit = re.fullmatch(_UNIT, cell) and not any(re.fullmatch(_UNIT, value) for value in values)
        is_filler = is_unit and values and not cell.isalpha()
        if cell and not is_filler and not (_stands_out(cell, values) and (is_unit or index > 1)):
            return False
    return True


def _has_wanted_names(row: Cells, options: ReadOptions) -> bool:
    named = options.source, options.target, options.time, options.weight, options.type
    given = options.preferred if isinstance(options, PairOptions) else named
    found = [find_column(row, name) for name in given if name is not None and column_number(name) is None]
    return bool(found) and None not in found and sum(map(bool, row)) > 1


def is_header(row: Cells, options: ReadOptions) -> bool:
    return names_columns(row) or _has_wanted_names(row, options)


def names_columns(row: Cells) -> bool:
    """Whether two cells are the kind of words that people name columns with, and no others lead the row."""
    filled = [cell for cell in row[:50] if cell]
    named = list(map(is_column_name, filled))
    return sum(named) >= max(2, len(named) / 3) and any(named[:2]) and not any(map(is_number, filled))


def column_of(rows: Sequence[Cells], index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for row in rows]


def trimmed(row: Cells) -> Cells:
    """Without the empty cells at its end."""
    return row[: next((end for end in range(len(row), 0, -1) if row[end - 1]), 0)]


def _shape(cell: str) -> str:
    """The same for user1 and user27, or for node_a and node_b."""
    return re.sub(r"\d+", "0", re.sub(r"(?<![^\W_])[^\W\d_](?![^\W_])", "\0", cell[:100]))
