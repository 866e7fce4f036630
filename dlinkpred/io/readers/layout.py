"""Works out from its first lines how a file of delimited text is laid out."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dlinkpred.errors import InputError
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.blocks import Block
from dlinkpred.io.readers.columns import numbered_names
from dlinkpred.io.readers.dialect import COMMENT_MARKS, Dialect, choose_dialect, is_marked, is_remark
from dlinkpred.io.readers.header import (
    find_header,
    gives_units,
    has_wanted_names,
    header_notes,
    names_columns,
    trimmed,
)
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.selection import keeps_every_row
from dlinkpred.io.readers.source import ReadOptions


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: tuple[str, ...]
    header_line: bytes
    """Empty if there is no header among the rows."""
    named: bool
    comment_marks: str
    """Those that the top of the file uses: every line that starts with one is a comment."""
    start: int
    """The offset of the first line below the header."""
    multiline: bool

    def is_comment(self, line: str) -> bool:
        return self.dialect.is_comment(line, self.comment_marks, len(self.names))


@dataclass(frozen=True)
class Head:
    layout: Layout
    comments: list[str]
    rows: list[list[str]]
    """The first rows below the header."""
    top: list[list[str]]
    """The first rows, with any titles and header."""
    notes: tuple[str, ...]

    def column(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]


def inspect_head(head: Block, options: ReadOptions, delimiter: str | None = None) -> Head:
    lines = head.lines()
    if announced := re.fullmatch(r"sep=([\t,;|])", lines[0]):  # Excel's way to name the delimiter
        delimiter, lines[0] = announced[1], ""
    dialect, width = _dialect(head, lines, delimiter)
    comments, marks = _top_comments(lines, dialect, width)
    records = dialect.sample(lines, lambda line: dialect.is_comment(line, marks, width))
    if not records:
        raise InputError(f"{head.file.name} holds no rows, only comments")
    line_indices, top = [line for line, _ in records], [cells for _, cells in records]
    if max(map(len, top)) > limits.MAX_COLUMNS:
        raise InputError(f"{head.file.name} has more columns than the limit of {limits.MAX_COLUMNS:,}")
    unmarked = [top[0][0].lstrip(COMMENT_MARKS), *top[0][1:]]
    if names_columns(unmarked) or has_wanted_names(unmarked, options):
        top[0] = unmarked

    header = find_header(top, options)
    notes = header_notes(header, [index + 1 for index in line_indices])
    if header.row is None:
        names = _names_in_comments(comments, dialect, width, options)
        rows, first_line, header_line, notes = top, line_indices[0], b"", () if names else notes
    else:
        names, rows = top[header.row], top[header.row + 1 :]
        if all(len(trimmed(row)) <= len(names) for row in rows):  # rows that end with a delimiter
            names = names + [""] * (width - len(names))
        header_line = lines[line_indices[header.row]].encode()
        last = header.row
        if rows and not keeps_every_row(options) and gives_units(rows[0], rows[1:]):
            last, rows = last + 1, rows[1:]
            notes += (f"line {line_indices[last] + 1} skipped as a row of units",)
        first_line = line_indices[last] + 1 + sum(cell.count("\n") for cell in top[last])
    start = sum(map(len, head.content.splitlines(keepends=True)[:first_line]))
    if not start and head.content.startswith(codecs.BOM_UTF8):
        start = len(codecs.BOM_UTF8)
    multiline = any("\n" in cell for row in rows for cell in row)
    all_names = tuple(names) or numbered_names(width)
    layout = Layout(dialect, all_names, header_line, bool(names), marks, start, multiline)
    return Head(layout, comments, rows, top, notes)


def _dialect(head: Block, lines: list[str], delimiter: str | None) -> tuple[Dialect, int]:
    filled = [line for line in lines if line.strip()]
    skip = is_remark if all(map(is_marked, filled)) else is_marked
    if chosen := choose_dialect(lines, skip, delimiter):
        return chosen
    with head.naming_lines():
        for line, _ in Dialect(",").records(lines, skip):
            cause = "there is one field, but a link needs two, split by a comma, tab, semicolon, | or space"
            raise RowError(line, f"the row has no {delimiter!r}; leave out --format" if delimiter else cause)
    raise InputError(f"{head.file.name} holds no rows, only comments")


def _top_comments(lines: Sequence[str], dialect: Dialect, width: int) -> tuple[list[str], str]:
    """The comments above the first row, and the marks that they start with."""
    comments, marks = [], ""
    for line in filter(str.strip, lines):
        if not dialect.is_comment(line, marks, width):
            break
        comments.append(line.strip(" "))
        marks = "".join({*marks, comments[-1][0]})
    return comments, marks


def _names_in_comments(comments: list[str], dialect: Dialect, width: int, options: ReadOptions) -> list[str]:
    for comment in reversed(comments):
        cells = dialect.cells(comment.lstrip(COMMENT_MARKS + " "))
        unmistakable = dialect.delimiter == "\t" or (dialect.delimiter != " " and width > 3)
        if len(cells) == width and (
            has_wanted_names(cells, options) or names_columns(cells) or (unmistakable and all(cells))
        ):
            return cells
    return []
