"""Tables of links as delimited text, among them the edge lists of SNAP, KONECT, MovieLens and CTD."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.blocks import Block, range_block, stream_blocks
from dlinkpred.io.readers.dialect import UNCLOSED_QUOTE
from dlinkpred.io.readers.fields import records, split_fields, without_comments
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.layout import Head, Layout
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.selection import Selection
from dlinkpred.io.readers.source import Kind, Piece, ReadOptions, Rows, Source

_KONECT_NAMES = ("source", "target", "weight", "timestamp")
_MOVIELENS_NAMES = ("userId", "movieId", "rating", "timestamp")


@dataclass(frozen=True)
class _Reader:
    file: InputFile
    layout: Layout
    selection: Selection

    def read_range(self, start: int, stop: int) -> Rows:
        block = range_block(self.file, start, stop)
        if block.offset < self.layout.start:
            block = Block(self.file, self.layout.start, block.content[self.layout.start - block.offset :])
        return self.read_block(block, cut_blindly=stop < (self.file.size or 0))

    def read_block(self, block: Block, cut_blindly: bool = False) -> Rows:
        needed, ids = self.selection.needed, self.selection.ids
        content, dropped = without_comments(block.content, self.layout)
        with block.naming_lines():
            try:
                table = split_fields(content, self.layout, needed, ids)
                if self._may_repeat_header(table):
                    content, dropped = without_comments(block.content, self.layout, headers=True)
                    table = split_fields(content, self.layout, needed, ids)
            except RowError as error:
                if cut_blindly and error.cause == UNCLOSED_QUOTE:
                    advice = "; if fields hold line breaks, gzip the file so that it is read in order"
                    raise RowError(error.row, error.cause + advice) from None
                raise
            try:
                return self.selection.rows(dict(zip(needed, table.columns)), dropped)
            except RowError as error:
                line, _ = next(islice(records(content, self.layout, ids), error.row, None))
                raise RowError(line, error.cause) from None

    def _may_repeat_header(self, table: pa.Table) -> bool:
        """As in files that were joined end to end. One column is far quicker to search than the text."""
        if not self.layout.header_line:
            return False
        index = max(self.selection.ids)
        column = arrow.as_text(table.column(self.selection.needed.index(index)))
        return bool(pc.any(pc.equal(column, arrow.string(self.layout.names[index]))).as_py())


def open_delimited(file: InputFile, head: Head, options: ReadOptions) -> Source:
    layout, kind, notes = _conventions(file, head, options)
    selection = Selection(
        file.name, layout.names, options, lambda index: arrow.strings(head.column(index)), escaped=True
    )
    reader = _Reader(file, layout, selection)
    by_range = file.splittable and not layout.multiline and b"\n" in file.read(0, layout.start + 2**16)
    pieces: Iterable[Piece]
    if by_range:
        size = file.size or 0
        count = -(-size // _piece_bytes(head))
        cuts = [size * part // count for part in range(count + 1)]
        pieces = [partial(reader.read_range, start, stop) for start, stop in pairwise(cuts)]
    else:
        blocks = stream_blocks(file, layout.start, _piece_bytes(head), layout.dialect.quoted)
        pieces = (partial(reader.read_block, block) for block in blocks)
    portable = by_range and file.shared
    return Source(
        pieces, portable=portable, kind=kind, columns=selection.columns, notes=notes + selection.notes
    )


def _piece_bytes(head: Head) -> int:
    """Short rows make smaller pieces."""
    row_bytes = sum(len(cell) + 1 for row in head.rows for cell in row) / max(1, len(head.rows))
    return min(limits.PIECE_BYTES, int(max(row_bytes, 8) * limits.PIECE_ROWS))


def _conventions(
    file: InputFile, head: Head, options: ReadOptions
) -> tuple[Layout, Kind | None, tuple[str, ...]]:
    """What the well-known collections say about their files, in comments or by their layout."""
    layout, width = head.layout, len(head.layout.names)
    comments = "\n".join(head.comments)
    if konect := re.match(r"% *(sym|asym|bip)\b", comments):
        kind: Kind = "bipartite" if konect[1] == "bip" else "unipartite"
        if options.kind not in (None, kind) and konect[1] != "asym":
            raise InputError(f"{file.name}, line 1: the file says that it is {kind}; leave out --kind")
        layout = replace(layout, names=_KONECT_NAMES[:width] + layout.names[4:])
        directed, notes = konect[1] == "asym", head.notes if head.layout.header_line else ()
    elif snap := re.search(r"(?im)^# *(un)?directed graph|^# *FromNodeId\sToNodeId", comments):
        kind, directed, notes = "unipartite", not snap[1], head.notes
    elif layout.dialect.delimiter == "::" and width == 4 and not layout.named:
        layout, kind, directed = replace(layout, names=_MOVIELENS_NAMES), "bipartite", False
        notes = head.notes
    else:
        return layout, options.kind, head.notes
    kind = options.kind or kind
    return layout, kind, notes + ("direction ignored",) * (directed and kind == "unipartite")
