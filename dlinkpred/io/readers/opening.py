"""Opens whatever the user gives as a network, as pairs or as ids."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io import folders
from dlinkpred.io.escaping import unescape_cells
from dlinkpred.io.readers.blocks import stream_blocks
from dlinkpred.io.readers.columns import column_number
from dlinkpred.io.readers.files import InputFile, find_files, is_location
from dlinkpred.io.readers.formats import TABLE_FORMATS, open_file
from dlinkpred.io.readers.kinds import refuse_column_options
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.selection import PairOptions, check_id_lengths
from dlinkpred.io.readers.source import ReadOptions, Source
from dlinkpred.io.readers.tables import open_rows, open_table, python_column
lazy from dlinkpred.io.readers.graphs import open_graph
lazy from dlinkpred.io.readers.matrices import open_matrix
lazy from dlinkpred.io.readers.networks import open_network


def open_source(data: Any, options: ReadOptions) -> Source:
    """Open files, a table, a matrix, a NetworkX graph or a list of pairs. docs/inputs.md has the rules."""
    if options.kind not in (None, "bipartite", "unipartite"):
        raise InputError(f"unknown --kind {options.kind!r}; choose bipartite or unipartite")
    locations = [data] if is_location(data) else data
    if isinstance(locations, list | tuple) and locations and all(map(is_location, locations)):
        return _open_files(find_files(locations), options)
    # Told by their attributes, so that no library is imported only to rule it out.
    if hasattr(data, "is_directed"):
        return open_graph(data, options)
    if any(hasattr(data, mark) for mark in ("iloc", "__arrow_c_stream__", "collect_schema")):
        if getattr(data, "ndim", 2) == 2:
            return open_table(data, options)
    elif hasattr(data, "shape") and hasattr(data, "dtype"):
        if (isinstance(options, PairOptions) and hasattr(data, "flat")) or data.dtype.kind in "OUST":
            return open_rows(data.tolist(), options)
        refuse_column_options("the matrix", options)
        return open_matrix(data, options)
    elif isinstance(data, Iterable) and not isinstance(data, bytes | dict) and not hasattr(data, "read"):
        return open_rows(list(data), options)
    raise InputError(
        f"cannot read a {type(data).__name__}; give a path, a table, a matrix, a graph or a list of pairs"
    )


def open_pairs(
    data: Any,
    columns: tuple[str, str],
    where: str | None = None,
    *,
    links: bool = False,
    positive: str | None = None,
    header: bool | None = None,
) -> Source:
    """Open pairs that go with an input: in its `columns` if they are there, else in the usual ones.

    Every row is kept, in order, with "" for a missing id. With `links` the pairs are taken to be links, as
    those of a test file are: rows without an id are dropped, and a column of 0/1 labels needs a condition.
    """
    options = PairOptions(
        where=where, positive=positive, header=header, preferred=(columns[0], columns[1]), links=links
    )
    # By an attribute, since the module of `Network` imports this one.
    if hasattr(type(data), "n_links") or (is_location(data) and folders.is_ours(data)):
        return open_network(data, options)
    return open_source(data, options)


def read_ids(data: Any) -> pa.Array:
    """The ids of a file with one on each line, or of a list, in order."""
    if is_location(data):
        ids = pa.concat_arrays(
            [arrow.strings([]), *chain.from_iterable(map(_listed_ids, find_files([data])))]
        )
    else:
        values = data.to_pylist() if hasattr(data, "to_pylist") else list(data)
        ids = arrow.as_text(python_column(values))
    return ids.filter(pc.not_equal(ids, arrow.string("")))


def _listed_ids(file: InputFile) -> Iterable[pa.Array]:
    for block in stream_blocks(file):
        ids = arrow.strings(_unquoted(line.strip()) for line in block.lines())
        with block.naming_lines():
            check_id_lengths(ids)
            if b"\0" in block.content:
                raise RowError(0, "this is not UTF-8 text; save the file as UTF-8")
        yield unescape_cells(ids)


def _unquoted(line: str) -> str:
    """Spreadsheets quote a cell that holds a comma, even in a file of one column."""
    if line.startswith("# "):
        return ""
    quoted = len(line) > 1 and line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', "")
    return line[1:-1].replace('""', '"').strip() if quoted else line


def _open_files(files: Sequence[InputFile], options: ReadOptions) -> Source:
    sources = []
    for file in files:
        name, source = open_file(file, options)
        if len(files) == 1:
            return source
        if name not in TABLE_FORMATS:
            raise InputError(
                f"{file.name} is not a table of links, so it cannot be read along with other files"
            )
        sources.append(source)
    first = sources[0]
    by_number = all(column_number(wanted or "") for wanted in (options.source, options.target))
    for file, source in zip(files, sources):
        if str(source.columns).casefold() != str(first.columns).casefold() and not by_number:
            raise InputError(
                f"{file.name} has the columns {', '.join(source.columns)} but {files[0].name} has "
                f"{', '.join(first.columns)}; give --source and --target, as numbers if the names differ"
            )
    kinds = {source.kind for source in sources} - {None}
    if len(kinds) > 1:
        raise InputError(f"{files[0].name} and the files with it mix bipartite and unipartite networks")
    portable = all(source.portable for source in sources)
    pieces = chain.from_iterable(source.pieces for source in sources)
    return replace(
        first,
        pieces=list(pieces) if portable else pieces,
        files=tuple(file.url for file in files),
        portable=portable,
        kind=next(iter(kinds), None),
        notes=tuple(dict.fromkeys(note for source in sources for note in source.notes)),
    )
