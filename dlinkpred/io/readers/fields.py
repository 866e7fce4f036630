"""Splits a block of delimited text into columns: with Arrow, and line by line where the text is irregular."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from dlinkpred.graph import arrow
from dlinkpred.io.readers.dialect import COMMENT_MARKS
from dlinkpred.io.readers.header import trimmed
from dlinkpred.io.readers.layout import Layout
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.text_blocks import count_lines, cut_point, decode_lines, unix_lines
from dlinkpred.io.readers.vocabulary import is_number

# One odd line sends only this much text the slow way.
_RETRY_BYTES = 2**18


def without_comments(content: bytes, layout: Layout, headers: bool = False) -> tuple[bytes, Counter[str]]:
    """Comments, and with `headers` repeats of the header, become blank lines: the rest keep their numbers."""
    dropped: Counter[str] = Counter()
    starts = [re.escape(mark.encode()) for mark in COMMENT_MARKS if mark.encode() in content]
    if headers:
        starts.append(rb"(?:\xef\xbb\xbf)?" + re.escape(layout.header_line) + rb"(?![^\n])")
    if not starts:
        return content, dropped
    lines = b"\n" + unix_lines(content)
    pattern = re.compile(rb"\n(?P<line> *(?:%b)[^\n]*)" % b"|".join(starts))
    if not pattern.search(lines):
        return content, dropped
    if layout.dialect.quoted and b'"' in content:
        # Quoted fields are matched too, so that the lines inside them are passed over.
        quoted_field = rb'[\n%b] *"(?:[^"]|"")*+"' % layout.dialect.separator.encode()
        pattern = re.compile(pattern.pattern + b"|" + quoted_field)
    kept, copied, position = [], 1, 0
    while match := pattern.search(lines, position):
        position = match.end()
        if match["line"] is None:
            continue
        line = match["line"].decode("utf-8-sig", errors="replace")
        is_header = line.encode() == layout.header_line
        if is_header or layout.is_comment(line):
            dropped["repeating the header" if is_header else "commented out"] += 1
            kept.append(lines[copied : match.start("line")])
            copied = position
        else:
            position = match.start("line")
    return b"".join([*kept, lines[copied:]]), dropped


def split_fields(content: bytes, layout: Layout, needed: Sequence[int], ids: Sequence[int]) -> pa.Table:
    """The needed columns, in that order, as strings. Raises RowError with the index of a line."""
    table = _split_regular(content, layout, needed)
    if table is not None:
        return table
    tables, line = [], 0
    for part in _parts(content, layout):
        table = _split_regular(part, layout, needed)
        if table is None:
            try:
                rows = [cells for _, cells in records(part, layout, ids)]
            except RowError as error:
                raise RowError(line + error.row, error.cause) from None
            table = arrow.table({str(index): arrow.strings(row[index] for row in rows) for index in needed})
        tables.append(table)
        line += count_lines(part)
    return pa.concat_tables(tables)


def records(content: bytes, layout: Layout, ids: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
    """Each row with the index of its line, at the table's width."""
    width = len(layout.names)
    for line, cells in layout.dialect.records(decode_lines(content)):
        # Published lists of numbers have the odd space where a tab belongs.
        if len(cells) == 1 and layout.dialect.delimiter == "\t" and re.fullmatch(r"\d+( +\d+)+", cells[0]):
            cells = cells[0].split()
        # Split at spaces, a short row may rather show that the longer ones have spaces in their ids.
        ambiguous = layout.dialect.delimiter == " " and len(cells) < width and not all(map(is_number, cells))
        if len(trimmed(cells)) > width or len(cells) <= max(ids) or ambiguous:
            expected = "the header has" if layout.named else "most rows have"
            too_many = "quote fields that hold the delimiter, name every column in the header"
            fix = too_many if len(cells) > width else "mend it"
            fix += ", or start each line that is no link with #"
            count = "1 field" if len(cells) == 1 else f"{len(cells)} fields"
            raise RowError(line, f"the row has {count} but {expected} {width}; {fix}")
        yield line, cells + [""] * (width - len(cells))


def _parts(content: bytes, layout: Layout) -> Iterator[bytes]:
    start, size = 0, _RETRY_BYTES
    while start + size < len(content):
        end = cut_point(content[start : start + size], layout.dialect.quoted)
        if end:
            yield content[start : start + end]
        start, size = start + end, _RETRY_BYTES if end else 2 * size
    yield content[start:]


def _split_regular(content: bytes, layout: Layout, needed: Sequence[int]) -> pa.Table | None:
    """None unless every row has the table's width and sound quotes."""
    dialect = layout.dialect
    has_quotes = dialect.quoted and b'"' in content
    if dialect.delimiter == "::":
        content = content.replace(b"::", dialect.separator.encode())
    elif dialect.delimiter == " ":
        if has_quotes and (b"\t" in content or _single_spaced(content) != unix_lines(content)):
            return None
        content = _single_spaced(content)
    if has_quotes and not _well_quoted(content, layout):
        return None
    names = [str(index) for index in range(len(layout.names))]
    wanted = [names[index] for index in needed]
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            read_options=csv.ReadOptions(column_names=names, use_threads=False, block_size=2**20),
            parse_options=csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
            ),
            convert_options=csv.ConvertOptions(
                include_columns=wanted,
                check_utf8=not content.isascii(),
                column_types=dict.fromkeys(wanted, pa.string()),
                null_values=[dialect.missing or ""],
                strings_can_be_null=bool(dialect.missing),
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if dialect.missing:
        table = arrow.table({name: pc.fill_null(table[name], arrow.string("")) for name in wanted})
    return None if _has_blank_row(table) else table


def _has_blank_row(table: pa.Table) -> bool:
    """Whether a row may be nothing but delimiters, which only the columns that we skipped could tell."""
    blank = None
    for column in table.columns:
        text = pc.utf8_is_space(column) if arrow.may_hold(column, " ") else None
        lengths = pc.binary_length(column)
        if text is None and pc.min(lengths).as_py():
            return False
        empty = pc.invert(lengths.cast(pa.bool_()))
        empty = empty if text is None else pc.or_(empty, text)
        blank = empty if blank is None else pc.and_(blank, empty)
        if not pc.any(blank).as_py():
            return False
    return True


def _single_spaced(content: bytes) -> bytes:
    content = unix_lines(content).replace(b"\t", b" ")
    while b"  " in content:
        content = content.replace(b"  ", b" ")
    return content.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def _well_quoted(content: bytes, layout: Layout) -> bool:
    """Arrow would let an unclosed quote swallow the rows after it without a word."""
    ends = rf"\x{ord(layout.dialect.separator):02x}\r\n"
    field = rf'(?:"(?:[^"]|"")*"| *(?:[^" {ends}][^{ends}]*)?)'
    offsets = arrow.integers([0, len(content)]).buffers()[1]
    block = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(content)])
    return pc.match_substring_regex(block, rf"^{field}(?:[{ends}]{field})*$")[0].as_py()
