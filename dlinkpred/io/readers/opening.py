"""Opens whatever the user gives as a network, as pairs or as ids."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.io.escaping import unescape_cells
from dlinkpred.io.readers.columns import column_number
from dlinkpred.io.readers.files import InputFile, find_files, is_location
from dlinkpred.io.readers.formats import TABLE_FORMATS, open_file
from dlinkpred.io.readers.matrices import is_labelled_matrix, open_array, open_labelled_matrix
from dlinkpred.io.readers.plan import check_id_lengths
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.source import Source
from dlinkpred.io.readers.tables import as_table, open_rows, open_table, python_column
from dlinkpred.io.readers.text_blocks import NOT_UTF8, stream_blocks
from dlinkpred.options.reading import ReadOptions
lazy from dlinkpred.io.readers.expression import rules_out
lazy from dlinkpred.io.readers.graphs import open_graph


def open_source(data: Any, options: ReadOptions) -> Source:
    """Open files, a table, a matrix, a NetworkX graph or a list of pairs. docs/inputs.md has the rules."""
    locations = [data] if is_location(data) else data
    if isinstance(locations, list | tuple) and locations and all(map(is_location, locations)):
        return _open_files(find_files(locations), options)
    # Told by their attributes, so that no library is imported only to rule it out.
    if hasattr(data, "is_directed"):
        return open_graph(data, options)
    if any(hasattr(data, mark) for mark in ("iloc", "__arrow_c_stream__", "collect_schema")):
        if getattr(data, "ndim", 2) == 2:
            table = as_table(data)
            return (open_labelled_matrix if is_labelled_matrix(table, options) else open_table)(
                table, options
            )
    elif hasattr(data, "shape") and hasattr(data, "dtype"):
        return open_array(data, options)
    elif isinstance(data, Iterable) and not isinstance(data, bytes | dict) and not hasattr(data, "read"):
        return open_rows(list(data), options)
    raise InputError(
        f"cannot read a {type(data).__name__}; give a path, a table, a matrix, a graph or a list of pairs"
    )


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
                raise RowError(0, NOT_UTF8)
        yield unescape_cells(ids)


def _unquoted(line: str) -> str:
    """Spreadsheets quote a cell that holds a comma, even in a file of one column."""
    if line.startswith("# "):
        return ""
    quoted = len(line) > 1 and line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', "")
    return line[1:-1].replace('""', '"').strip() if quoted else line


def _open_files(files: Sequence[InputFile], options: ReadOptions) -> Source:
    wanted = files
    if options.where and any(file.partition for file in files):
        # One file stays, so that a condition that nothing meets ends as it does for any table.
        wanted = [file for file in files if not rules_out(options.where, file.partition)] or files[:1]
    opened = {}
    for file in wanted:
        name, opened[file] = open_file(file, options)
        if name not in TABLE_FORMATS and len(files) > 1:
            raise InputError(
                f"{file.name} is not a table of links, so it cannot be read along with other files"
            )
    filled = {file: source for file, source in opened.items() if source.pieces != []} or opened
    joined = _joined(filled, options) if len(filled) > 1 else next(iter(filled.values()))
    return replace(joined, files=tuple(file.url for file in files))


def _joined(opened: dict[InputFile, Source], options: ReadOptions) -> Source:
    sources = list(opened.values())
    first_file, first = next(iter(opened.items()))
    by_number = all(column_number(wanted or "") for wanted in (options.source, options.target))
    for file, source in opened.items():
        if str(source.columns).casefold() != str(first.columns).casefold() and not by_number:
            raise InputError(
                f"{file.name} has the columns {', '.join(source.columns)} but {first_file.name} has "
                f"{', '.join(first.columns)}; give {option('source')} and {option('target')}, as numbers "
                "if the names differ"
            )
    kinds = {source.kind for source in sources} - {None}
    if len(kinds) > 1:
        raise InputError(f"{first_file.name} and the files with it hold networks of different kinds")
    portable = all(source.portable for source in sources)
    in_order = chain.from_iterable(source.in_order or source.pieces for source in sources)

    def gathered(field: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item for source in sources for item in getattr(source, field)))

    source_type, target_type = (
        _common_type({source.id_types[side] for source in sources}) for side in (0, 1)
    )
    return Source(
        [piece for source in sources for piece in source.pieces] if portable else in_order,
        portable=portable,
        in_order=in_order if portable and any(source.in_order for source in sources) else None,
        kind=next(iter(kinds), None),
        columns=first.columns,
        id_types=(source_type, target_type),
        one_node_set=first.one_node_set,
        is_matrix=first.is_matrix,
        reading=first.reading,
        extra=first.extra,
        has_negative_weights=any(source.has_negative_weights for source in sources),
        directed=any(source.directed for source in sources),
        unused_weights=gathered("unused_weights"),
        unused_times=gathered("unused_times"),
        notes=gathered("notes"),
    )


def _common_type(types: set[pa.DataType]) -> pa.DataType:
    if len(types) == 1:
        return types.pop()
    return pa.int64() if all(map(pa.types.is_signed_integer, types)) else pa.string()
