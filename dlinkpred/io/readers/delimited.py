"""Tables of links as delimited text."""

from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.ends import MATRIX_ADVICE
from dlinkpred.io.readers.fields import records, split_fields, without_comments
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.header import column_of
from dlinkpred.io.readers.layout import Head, Layout
from dlinkpred.io.readers.problems import RowError, first_rows
from dlinkpred.io.readers.side_plan import Plan, plan_table
from dlinkpred.io.readers.source import LinkRows, PairOptions, SideOptions, Source
from dlinkpred.io.readers.text_blocks import TextBlock, text_source
from dlinkpred.options.reading import ReadOptions

_LISTS_ADVICE = f"If each line lists a node and then its neighbours, give {option('format', 'adjacency')}. "


@dataclass(frozen=True)
class _Reader:
    layout: Layout
    plan: Plan

    def __call__(self, block: TextBlock) -> LinkRows:
        needed = self.plan.needed
        ids = [index for index in self.plan.ids if index in needed] or needed
        content, dropped = without_comments(block.content, self.layout)
        with block.naming_lines():
            table = split_fields(content, self.layout, needed, ids)
            if self._may_repeat_header(table.column(needed.index(max(ids))), max(ids)):
                content, dropped = without_comments(block.content, self.layout, headers=True)
                table = split_fields(content, self.layout, needed, ids)
            try:
                return self.plan.rows(table.columns, dropped)
            except RowError as error:
                line, _ = next(islice(records(content, self.layout, ids), error.row, None))
                raise RowError(line, error.cause) from None

    def _may_repeat_header(self, column: pa.ChunkedArray, index: int) -> bool:
        """As in files that were joined end to end. One column is far quicker to search than the text."""
        name = self.layout.names[index]
        if not self.layout.header_line or not name[:1].isalpha() or not arrow.may_hold_letters(column):
            return False
        return bool(pc.any(pc.equal(arrow.as_text(column), arrow.string(name))).as_py())


def open_delimited(file: InputFile, head: Head, options: ReadOptions) -> Source:
    layout = head.layout
    may_list = not layout.named and layout.dialect.delimiter in " \t" and not isinstance(options, PairOptions)
    if may_list and options.target is None and len({len(row) for row in head.rows} - {1}) > 1:
        fix = (
            f"{_LISTS_ADVICE}If it lists the items of a transaction, give {option('format', 'fimi')}. "
            "Otherwise start each line that is no link with #, put ids with spaces in quotes, and give "
            f"{option('source', 1)} {option('target', 2)}"
        )
        raise _refusal(file, head, "the rows differ in length", fix)
    if not layout.named and len(head.rows[0]) == 1:
        fix = "Start each line that is no link, such as a title or a count, with #"
        raise _refusal(file, head, "the row has 1 field", f"{_LISTS_ADVICE}{fix}" if may_list else fix)
    if head.is_unsure and not isinstance(options, PairOptions):
        raise _refusal(file, head, "cannot tell whether this is a header or a link", _either("is a header"))
    if head.is_unsure and isinstance(options, SideOptions):
        fix = "Start it with a header whose first names are node and other"
        raise _refusal(file, head, "cannot tell whether this is a header", fix)
    advice = ""
    if len(head.top) == 2 and len(layout.names) > 3:
        advice = f"If the two rows hold the sources and the targets, give {option('format', 'edge-index')}. "
    elif len(layout.names) > 3:
        advice = (_LISTS_ADVICE if may_list else "") + MATRIX_ADVICE
    plan = plan_table(
        file.name,
        layout.names,
        options,
        lambda index: pa.chunked_array([arrow.strings(column_of(head.rows, index))]),
        is_text_file=True,
        constants=file.partition,
        advice=advice,
    )
    # Short rows make smaller pieces.
    row_bytes = sum(len(cell) + 1 for row in head.rows for cell in row) / max(1, len(head.rows))
    size = min(limits.PIECE_BYTES, int(max(row_bytes, 8) * limits.PIECE_ROWS))
    text = text_source(file, _Reader(layout, plan), layout.start, size, layout.dialect.quoted)
    portable = text.portable and not (
        text.in_order and any("\n" in cell for row in head.rows for cell in row)
    )
    facts = {"kind": options.kind, "notes": head.notes, "doubt": _count_line(file, head, options)}
    return plan.source(text.pieces, portable=portable, in_order=text.in_order, **facts)


def _count_line(file: InputFile, head: Head, options: ReadOptions) -> tuple[int, str] | None:
    """A first line such as `12 24` may give the numbers of nodes and of links."""
    cells = [cell for row in head.rows for cell in row[:2]]
    if options.header is not None or head.layout.named or isinstance(options, PairOptions) or len(cells) < 6:
        return None
    if not all(cell.isdecimal() and len(cell) < 19 for cell in [*cells, *head.rows[0]]):
        return None
    first = list(map(int, head.rows[0]))
    if len(first) > 3 or max(first[:-1]) < max(map(int, cells[2:])):
        return None
    error = _refusal(file, head, "this may count the nodes and the links", _either("counts them"))
    return first[-1] + 1, str(error)


def _either(what: str) -> str:
    return f"Give {option('header', True)} if it {what}, or {option('header', False)} if it is a link"


def _refusal(file: InputFile, head: Head, cause: str, fix: str) -> InputError:
    return InputError(
        f"{file.name}, line {head.line}: {cause}. It starts with\n{first_rows(head.top)}\n{fix}"
    )
