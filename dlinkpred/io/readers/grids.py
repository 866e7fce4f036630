"""Matrices written out as text, with or without labels, and Burmeister contexts."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import are_whole_numbers, to_arrow
from dlinkpred.io.escaping import unescape_cells
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.header import names_columns, trimmed
from dlinkpred.io.readers.kinds import matrix_kind
from dlinkpred.io.readers.layout import Head
from dlinkpred.io.readers.listed import (
    Attributes,
    Positions,
    is_symmetric,
    listed_source,
    node_table,
    numbered_nodes,
)
from dlinkpred.io.readers.problems import RowError, excerpt
from dlinkpred.io.readers.source import SideOptions, Source
from dlinkpred.io.readers.text_blocks import whole_file
from dlinkpred.io.readers.vocabulary import is_nameless, is_number
from dlinkpred.options.reading import ReadOptions

_ABSENT = frozenset(("0", "0.0", "", ".", "NA", "NaN", "nan", "False", "FALSE", "false"))
_PRESENT = frozenset(("1", "1.0", "x", "X", "True", "TRUE", "true"))
_MARKS = _ABSENT | _PRESENT


def marked_cells(cells: Sequence[str], line: int) -> dict[int, float]:
    """The places and the values of the cells of a matrix's row that are links."""
    marked = {}
    for index, cell in enumerate(cells):
        if cell not in _ABSENT:
            if cell not in _PRESENT and not is_number(cell):
                raise RowError(line, f"the matrix holds {excerpt(cell)}, which is not a number")
            if value := 1 if cell in _PRESENT else float(cell.replace(",", ".")):
                marked[index] = value
    return marked


def looks_like_matrix(head: Head) -> bool:
    """A table of links has ids in its second column; a matrix has marks there, or at least numbers."""
    top, *body = _without_titles(head.top)
    width = max(map(len, body), default=0)
    if width < 3 or any(len(row) < 2 for row in body):
        return False
    has_corner = not top[0] or len(top) == width - 1
    row_names = [row[0] for row in body]
    if all(_MARKS.issuperset(row[1:]) for row in body):
        if _MARKS.issuperset(top):
            return _MARKS.issuperset(row_names)
        is_table = names_columns(top[1:3] if has_corner else top[:2]) and width < 5
        distinct = len(set(row_names)) == len(body)
        return distinct and not is_table and not _MARKS.issuperset(top[1:]) and (has_corner or width > 3)
    numeric = has_corner and all(cell in _MARKS or is_number(cell) for row in body for cell in row[1:])
    is_table = numeric and all(map(is_number, row_names)) and row_names != top[1 : len(body) + 1]
    is_named = names_columns(top[1:3]) and not all(map(is_nameless, top[1:]))
    # Two or three columns of numbers beside the names of rows may as well be links.
    is_wide = (
        width > 4 or set(row_names) == set(top[-len(body) :]) or any(_ABSENT & set(row[1:]) for row in body)
    )
    return numeric and is_wide and not is_table and not is_named


def _without_titles(rows: Sequence[list[str]]) -> Sequence[list[str]]:
    return rows[next((index for index, row in enumerate(rows) if len(trimmed(row)) > 1), 0) :]


def open_grid(file: InputFile, head: Head, options: ReadOptions) -> Source:
    layout, block = head.layout, whole_file(file).checked()
    top, *body = _without_titles(head.top)
    titles = len(head.top) - len(body) - 1
    width = max(map(len, body[:1] or [top]))
    bare = all(cell in _MARKS or is_number(cell) for cell in [*top, *(row[0] for row in body)])
    labelled = not (bare and top[0] and len(top) == width) if options.header is None else options.header
    column_names = list(trimmed(top if len(top) == width - 1 and top[0] else top[1:]))
    width = len(column_names) if labelled else len(trimmed(top))
    records = layout.dialect.records(
        block.lines(), lambda line: layout.is_comment(line) or line[:-1] == "sep="
    )
    row_names, rows, columns, weights = [], array("q"), array("q"), array("d")
    with block.naming_lines():
        for number, (line, cells) in enumerate(records, -titles - labelled):
            if number < 0:
                continue
            row_names.append(cells[0])
            cells = cells[labelled:]
            if not len(trimmed(cells)) <= width <= len(cells):
                raise RowError(line, f"the row has {len(cells)} entries but the matrix has {width} columns")
            marked = marked_cells(cells, line)
            rows.extend([number] * len(marked))
            columns.extend(marked)
            weights.extend(marked.values())
    if labelled:
        sources, targets = (
            node_table(file.name, unescape_cells(arrow.strings(names)).to_pylist())
            for names in (row_names, column_names)
        )
    else:
        sources, targets = numbered_nodes(len(row_names), 1), numbered_nodes(width, 1)
    links = np.array(rows, np.int64), np.array(columns, np.int64)
    values = {"weight": to_arrow(np.array(weights))}
    source = matrix_source(file.name, sources, targets, links, values, options, labelled)
    return replace(source, notes=("read as a matrix",))


def matrix_source(
    place: str,
    sources: pa.Table,
    targets: pa.Table,
    links: Positions,
    values: Attributes,
    options: ReadOptions,
    labelled: bool,
) -> Source:
    """The kind follows from the labels of the rows and columns, or else from the shape."""
    shape, is_square = (len(sources), len(targets)), sources.equals(targets)
    symmetric = is_square and is_symmetric(*links)
    if is_square or not labelled or isinstance(options, SideOptions):
        kind = matrix_kind(place, options, shape, symmetric)
    elif options.kind or set(sources["id"].to_pylist()).isdisjoint(targets["id"].to_pylist()):
        kind = options.kind or "bipartite"
    else:
        kinds = ", ".join(option("kind", kind) for kind in ("bipartite", "unipartite"))
        raise InputError(
            f"{place}: rows and columns share labels; give {kinds} or {option('kind', 'directed')}"
        )
    source = listed_source(place, sources, targets, links, kind, options, values)
    one_node_set = is_square and not are_whole_numbers(sources["id"])
    return replace(
        source, is_matrix=True, one_node_set=one_node_set, directed=not symmetric, mirrored=symmetric
    )


def open_context(file: InputFile, options: ReadOptions) -> Source:
    block = whole_file(file).checked()
    lines = [(index, line.strip()) for index, line in enumerate(block.lines()) if line.strip()]
    with block.naming_lines():
        objects, attributes, lines = _context_size(lines)
        names = [text for _, text in lines[: objects + attributes]]
        rows, columns = array("q"), array("q")
        for row, (line, crosses) in enumerate(lines[objects + attributes :]):
            if len(crosses) != attributes or crosses.strip("Xx."):
                raise RowError(line, f"the row should be {attributes} characters, each an X or a dot")
            marked = marked_cells(crosses, line)
            rows.extend([row] * len(marked))
            columns.extend(marked)
    sources, targets = node_table(file.name, names[:objects]), node_table(file.name, names[objects:])
    if options.kind not in (None, "bipartite") and set(names[:objects]) != set(names[objects:]):
        raise InputError(
            f"{file.name} has objects that differ from its attributes; leave out {option('kind')}"
        )
    kind = options.kind or "bipartite"
    source = listed_source(file.name, sources, targets, (np.array(rows), np.array(columns)), kind, options)
    return replace(source, directed=True)


def _context_size(lines: list[tuple[int, str]]) -> tuple[int, int, list[tuple[int, str]]]:
    """The numbers of objects and attributes, and the lines below them."""
    if not lines or lines[0][1] != "B":
        raise RowError(0, f"a Burmeister context starts with B; if this is none, give {option('format')}")
    error = RowError(lines[0][0] + 2, "the numbers of objects and of attributes are missing")
    # The context's name may come first, and may itself be a number.
    for start in (2, 1):
        counts, rest = [text for _, text in lines[start : start + 2]], lines[start + 2 :]
        if len(counts) == 2 and all(re.fullmatch("[0-9]{1,30}", count) for count in counts):
            objects, attributes = map(int, counts)
            if len(rest) == 2 * objects + attributes:
                return objects, attributes, rest
            error = RowError(
                lines[start][0],
                f"{objects:,} objects and {attributes:,} attributes need {2 * objects + attributes:,} "
                f"more lines, but {len(rest):,} follow",
            )
    raise error
