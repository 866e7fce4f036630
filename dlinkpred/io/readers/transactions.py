"""FIMI transactions: line N lists the items of source N."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow.compute as pc

from dlinkpred.graph import arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.blocks import Block, count_lines, stream_blocks
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.kinds import require_kind
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.selection import check_id_lengths
from dlinkpred.io.readers.source import Piece, ReadOptions, Rows, Source


def open_transactions(file: InputFile, options: ReadOptions) -> Source:
    kind = require_kind(file.name, options, "bipartite")
    notes = ("read as transactions, numbered by line",)
    return Source(_pieces(file), kind=kind, columns=("transaction", "item"), notes=notes)


def _pieces(file: InputFile) -> Iterator[Piece]:
    lines_before = 0
    # An item takes about four bytes.
    for block in stream_blocks(file, size=min(limits.PIECE_BYTES, 4 * limits.PIECE_ROWS)):
        yield partial(_read_block, block, lines_before)
        lines_before += count_lines(block.content)


def _read_block(block: Block, lines_before: int) -> Rows:
    lines = ("" if line.lstrip().startswith(("#", "%", "@")) else line for line in block.lines())
    transactions = pc.utf8_split_whitespace(arrow.strings(lines))
    items, line_indices = transactions.flatten(), pc.list_parent_indices(transactions)
    with block.naming_lines():
        try:
            check_id_lengths(items)
        except RowError as error:
            raise RowError(line_indices[error.row].as_py(), error.cause) from None
    numbers = arrow.numerals(np.arange(len(transactions)) + lines_before + 1)
    table = arrow.table({"source": numbers.take(line_indices), "target": items})
    return Rows(table.filter(pc.not_equal(items, arrow.string(""))))
