"""Works out from its first lines how a file of delimited text is laid out."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dlinkpred.errors import InputError, option
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.columns import numbered_names
from dlinkpred.io.readers.dialect import COMMENT_MARKS, Dialect, choose_dialect, is_marked, is_remark
from dlinkpred.io.readers.header import find_header, gives_units, is_header, trimmed
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.source import SideOptions, keeps_every_row
from dlinkpred.io.readers.text_blocks import TextBlock
from dlinkpred.io.readers.vocabulary import is_number
from dlinkpred.options.reading import ReadOptions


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
    line: int
    """The number of the first line below the comments and titles."""
    is_unsure: bool
    """Nothing tells whether that line is a header. It is among `rows`."""
    notes: tuple[str, ...]


def inspect_head(head: TextBlock, options: ReadOptions, delimiter: str | None = None) -> Head:
    lines = head.lines()
    if announced := re.fullmatch(r"sep=([\t,;|])", lines[0]):  # Excel's way to name the delimiter
        delimiter, lines[0] = announced[1], ""
    dialect, width = _dialect(head, lines, delimiter)
    if isinstance(options, SideOptions) and width > 2 and re.fullmatch(rf"\d+ {width - 1}", lines[0]):
        lines[0] = ""  # word2vec and node2vec start with the numbers of rows and of dimensions
    comments, marks = _top_comments(lines, dialect, width)
    records = dialect.sample(lines, lambda line: dialect.is_comment(line, marks, width))
    if not records:
        raise InputError(f"{head.file.name} holds no rows, only comments")
    numbers, top = [index + 1 for index, _ in records], [cells for _, cells in records]
    if max(map(len, top)) > limits.MAX_COLUMNS:
        raise InputError(f"{head.file.name} has more columns than the limit of {limits.MAX_COLUMNS:,}")
    if is_header(unmarked := [top[0][0].lstrip(COMMENT_MARKS), *top[0][1:]], options):
        top[0] = unmarked
    rows = [["", *top[0]], *top[1:]] if _has_row_names(top) else top

    first, verdict = find_header(rows, width, options)
    line, notes = numbers[0 if verdict == "link" else first], []
    if verdict in ("link", "unsure"):
        names, rows = _names_in_comments(comments, dialect, width, options), top
        header_line, lines_above = b"", numbers[0] - 1
        if verdict == "link" and not names and options.header is None and not is_number(top[0][0]):
            notes.append(f"no header: line {line} read as a link")
    else:
        names, rows, header_line = rows[first], rows[first + 1 :], lines[line - 1].encode()
        if all(len(trimmed(row)) <= len(names) for row in rows):  # rows that end with a delimiter
            names = names + [""] * (width - len(names))
        notes += [f"title above line {line} skipped"] if first else []
        notes += [f"line {line} read as the header"] if verdict == "inferred" else []
        if rows and not keeps_every_row(options) and gives_units(rows[0], rows[1:]):
            first, rows = first + 1, rows[1:]
            notes.append(f"line {numbers[first]} skipped as a row of units")
        lines_above = numbers[first] + sum(cell.count("\n") for cell in top[first])
    start = sum(map(len, head.content.splitlines(keepends=True)[:lines_above]))
    start = start or len(codecs.BOM_UTF8) * head.content.startswith(codecs.BOM_UTF8)
    layout = Layout(dialect, tuple(names) or numbered_names(width), header_line, bool(names), marks, start)
    # No tool writes 0 and 1 as a header below comments, or with spaces.
    is_edge_list = is_number(top[0][0]) and (dialect.delimiter == " " or comments)
    is_unsure = verdict == "unsure" and not names and not is_edge_list
    return Head(layout, comments, rows, top, line, is_unsure, tuple(notes))


def _has_row_names(rows: Sequence[list[str]]) -> bool:
    """R's write.table has no header above the names of the rows."""
    header, *body = rows
    names = {row[0] for row in body if len(row) == len(header) + 1 and row[-1] + row[-2]}
    is_full = len(header) > 1 and any(row[-1] for row in body) and not any(map(is_number, header))
    return is_full and len(names) == len(body) and all(map(str.isdigit, names))


def _dialect(head: TextBlock, lines: list[str], delimiter: str | None) -> tuple[Dialect, int]:
    skip = is_remark if all(map(is_marked, filter(str.strip, lines))) else is_marked
    dialect, width = choose_dialect(lines, skip, delimiter)
    with head.naming_lines():
        if width == 1 and (row := next(dialect.records(lines, skip), None)):
            fix = f"leave out {option('format')}" if delimiter else "split them by a comma, tab or space"
            raise RowError(row[0], f"there is one field, but a link needs two; {fix}")
    return dialect, width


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
        if len(cells) == width and (is_header(cells, options) or (unmistakable and all(cells))):
            return cells
    return []
