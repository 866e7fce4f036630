"""Text whose lines are lists: transactions, adjacency lists, SIF, and two rows of sources and targets."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import to_numpy
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.kinds import require_kind
from dlinkpred.io.readers.plan import check_id_lengths
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.source import LinkRows, Piece, Source
from dlinkpred.io.readers.tables import open_table
from dlinkpred.io.readers.text_blocks import TextBlock, count_lines, head_block, stream_blocks, whole_file
from dlinkpred.options.reading import ReadOptions

NETWORKX_HEADER = rb"#[^\n]*\n# GMT "


def open_transactions(file: InputFile, options: ReadOptions) -> Source:
    """FIMI: line N lists the items of source N."""
    kind = require_kind(file.name, options, "bipartite")
    notes = ("read as transactions, numbered by line",)
    return Source(_pieces(file, _transactions), kind=kind, columns=("transaction", "item"), notes=notes)


def open_adjacency(file: InputFile, options: ReadOptions) -> Source:
    """Each line lists a node and then its neighbours: NetworkX's one set of nodes, or a user and items."""
    top = head_block(file)
    if any(re.fullmatch(r"\S+ \{.*\}", line) for line in top.lines()):
        raise InputError(f"{file.name} is a multiline adjacency list; write it with write_adjlist")
    one_node_set = file.base_name.endswith(".adjlist") or bool(re.match(NETWORKX_HEADER, top.content))
    kind = options.kind or ("unipartite" if one_node_set else None)
    return Source(
        _pieces(file, partial(_neighbours, _delimiter(top, "\t,"))), kind=kind, one_node_set=one_node_set
    )


def open_sif(file: InputFile, options: ReadOptions) -> Source:
    """Cytoscape's lines of a node, a type of link and other nodes. Names with spaces need tabs."""
    block = whole_file(file).checked()
    with block.naming_lines():
        cells, starts, lengths = _cells(block, "\t" if b"\t" in block.content else None, ("#",))
        for line in np.flatnonzero(lengths == 2)[:1]:
            raise RowError(
                int(line), "a line of SIF has a node alone, or a node, a type of link and other nodes"
            )
    first, others = _spread(starts, lengths, 2)
    top, type_name = cells[:3].to_pylist(), "type"
    if top[::2] == ["source", "target"]:  # some tools add a header
        first, others, type_name = first[1:], others[1:], top[1]
    columns = {"source": first, type_name: first + 1, "target": others}
    table = arrow.table({name: cells.take(arrow.integers(places)) for name, places in columns.items()})
    alone = arrow.table({"id": pc.unique(cells.take(arrow.integers(starts[lengths == 1])))})
    source = open_table(table, options, file.name)
    return replace(source, kind=options.kind or "unipartite", source_nodes=alone, one_node_set=True)


def open_edge_index(file: InputFile, options: ReadOptions) -> Source:
    """A row of sources above a row of targets, as NumPy saves PyTorch Geometric's edge_index."""
    rows = [
        re.findall(r"[^\s,;]+", line) for line in whole_file(file).lines() if line.strip()[:1] not in "#%"
    ]
    if len(rows) != 2 or len(rows[0]) != len(rows[1]):
        raise InputError(f"{file.name} does not have two rows of one length; leave out {option('format')}")
    table = arrow.table({"source": arrow.strings(rows[0]), "target": arrow.strings(rows[1])})
    return open_table(table, replace(options, format=None), file.name)


def _delimiter(top: TextBlock, choices: str) -> str | None:
    """None for any run of blanks. A tab may also stand between a node and a list with spaces."""
    text = "\n".join(line.strip() for line in top.lines() if not line.startswith(("#", "%")))
    only_numbers = re.fullmatch(r"[\d\s]*", text)
    return None if only_numbers else next((choice for choice in choices if choice in text), None)


def _pieces(file: InputFile, read: Callable[[TextBlock, int], LinkRows]) -> Iterator[Piece]:
    lines_before = 0
    # An item takes about four bytes.
    for block in stream_blocks(file, size=min(limits.PIECE_BYTES, 4 * limits.PIECE_ROWS)):
        yield partial(read, block, lines_before)
        lines_before += count_lines(block.content)


def _cells(
    block: TextBlock, delimiter: str | None, comments: tuple[str, ...]
) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """All cells end to end; and for each line, where its cells start and how many it has. Raises RowError."""
    lines = arrow.strings("" if line.lstrip().startswith(comments) else line for line in block.lines())
    lists = pc.split_pattern(lines, delimiter) if delimiter else pc.utf8_split_whitespace(lines)
    cells, line_indices = arrow.as_text(lists.flatten()), pc.list_parent_indices(lists)
    try:
        check_id_lengths(cells)
    except RowError as error:
        raise RowError(line_indices[error.row].as_py(), error.cause) from None
    filled = pc.not_equal(cells, arrow.string(""))
    lengths = np.bincount(to_numpy(line_indices.filter(filled), np.int64), minlength=len(lines))
    return cells.filter(filled), np.cumsum(lengths) - lengths, lengths


def _spread(starts: np.ndarray, lengths: np.ndarray, skipped: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell after the first few of its line: the place of that line's first cell, and its own."""
    first = np.repeat(starts, lengths)
    places = np.flatnonzero(np.arange(len(first)) >= first + skipped)
    return first[places], places


def _transactions(block: TextBlock, lines_before: int) -> LinkRows:
    with block.naming_lines():
        items, _, lengths = _cells(block, None, ("#", "%", "@"))
    numbers = arrow.numerals(np.arange(len(lengths)) + lines_before + 1)
    lines = arrow.integers(np.repeat(np.arange(len(lengths)), lengths))
    return LinkRows(arrow.table({"source": numbers.take(lines), "target": items}))


def _neighbours(delimiter: str | None, block: TextBlock, _: int) -> LinkRows:
    with block.naming_lines():
        cells, starts, lengths = _cells(block, delimiter, ("#", "%"))
    sources, targets = (cells.take(arrow.integers(places)) for places in _spread(starts, lengths, 1))
    alone = cells.take(arrow.integers(starts[lengths == 1]))
    return LinkRows(arrow.table({"source": sources, "target": targets}), unlinked=alone)
