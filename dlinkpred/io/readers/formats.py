"""Picks the reader for a file: by the option `format`, by its ending, or by its first lines."""

import re
from collections.abc import Callable
from dataclasses import replace

from dlinkpred.errors import InputError, option
from dlinkpred.io.readers import attributes, lists
from dlinkpred.io.readers.edge_lists import open_edge_list
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.grids import looks_like_matrix, open_context, open_grid
from dlinkpred.io.readers.kinds import COLUMN_OPTIONS, ROW_OPTIONS, column_options, refuse_column_options
from dlinkpred.io.readers.lakes import PARQUET_MAGIC
from dlinkpred.io.readers.layout import inspect_head
from dlinkpred.io.readers.pajek import open_pajek
from dlinkpred.io.readers.source import PairOptions, Source, keeps_every_row
from dlinkpred.io.readers.text_blocks import TextBlock, head_block
from dlinkpred.options.reading import ReadOptions
lazy from dlinkpred.io.readers.graphs import open_gexf, open_gml, open_graphml, open_node_link
lazy from dlinkpred.io.readers.json_lines import open_json_lines
lazy from dlinkpred.io.readers.matrix_files import open_matlab, open_matrix_market, open_npz
lazy from dlinkpred.io.readers.parquet import open_parquet
lazy from dlinkpred.io.readers.spreadsheet import first_sheet

_DELIMITERS = {"text": None, "csv": ",", "tsv": "\t", "semicolon": ";", "spaces": " ", "movielens": "::"}
_OF_GRAPHS = ("source_label", "target_label", *ROW_OPTIONS)
# Each reader, and the column options that it takes. Naming one imports its library, hence the lambdas.
_READERS: dict[str, tuple[Callable[[], Callable[[InputFile, ReadOptions], Source]], tuple[str, ...]]] = {
    "parquet": (lambda: open_parquet, COLUMN_OPTIONS),
    "jsonl": (lambda: open_json_lines, COLUMN_OPTIONS),
    "networkx": (lambda: attributes.open_attributed, COLUMN_OPTIONS),
    "sif": (lambda: lists.open_sif, COLUMN_OPTIONS),
    "adjacency": (lambda: lists.open_adjacency, ()),
    "edge-index": (lambda: lists.open_edge_index, ()),
    "fimi": (lambda: lists.open_transactions, ()),
    "cxt": (lambda: open_context, ()),
    "pajek": (lambda: open_pajek, ROW_OPTIONS),
    "gml": (lambda: open_gml, _OF_GRAPHS),
    "graphml": (lambda: open_graphml, _OF_GRAPHS),
    "gexf": (lambda: open_gexf, _OF_GRAPHS),
    "node-link": (lambda: open_node_link, _OF_GRAPHS),
    "mtx": (lambda: open_matrix_market, ROW_OPTIONS),
    "npz": (lambda: open_npz, ROW_OPTIONS),
    "mat": (lambda: open_matlab, ("source", *ROW_OPTIONS)),
}
FORMATS = (*_DELIMITERS, "xlsx", "matrix", *_READERS)
TABLE_FORMATS = (*_DELIMITERS, "xlsx", "parquet", "jsonl", "networkx", "adjacency")
_BINARY_FORMATS = ("parquet", "xlsx", "npz", "mat")

_ENDINGS = {name: name for name in ("xlsx", *_READERS)} | {
    "parq": "parquet",
    "pq": "parquet",
    "xlsm": "xlsx",
    "paj": "pajek",
    "adjlist": "adjacency",
    "ndjson": "jsonl",
}
_UNSUPPORTED_ENDINGS = ("html", "xls", "ods", "npy", "pkl", "feather", "tgf", "gdf", "lgl", "dot", "cyjs")
_SIGNATURES = {
    "mtx": rb"%+MatrixMarket",
    "pajek": rb"(?i)(%[^\n]*\n\s*)*+\*(vertices|network)\s",
    "gexf": rb"(<[?!][^>]*>\s*)*+<gexf",
    "graphml": rb"<\?xml|<graphml",
    "gml": rb"((Creator|Version|#)[^\n]*\n\s*)*+graph\s*\[",
    "cxt": rb"B\s*\n[^\n]*\n\d+\s*\n\d+\s*\n",
    "adjacency": lists.NETWORKX_HEADER,
    "node-link": rb'\{(?![^\n]*\n\{)\s*"(directed|multigraph|graph|nodes|links|edges)"\s*:\s*[\[{tf]',
    "jsonl": rb'(\[\s*)?\{\s*"[^"\n]*"\s*:',
    "networkx": attributes.SIGNATURE,
}


def open_file(file: InputFile, options: ReadOptions) -> tuple[str, Source]:
    """The file's format, and its content."""
    name, head = _named_format(file, options), None
    if name is None and "." not in file.base_name and file.read(0, len(PARQUET_MAGIC)) == PARQUET_MAGIC:
        name = "parquet"
    if name not in _BINARY_FORMATS:
        file = replace(file, encoding=options.encoding)
    if name is None:
        head = head_block(file)
        name = _format_by_content(head, options)
    if name == "xlsx":
        sheet, notes = first_sheet(file)
        name, source = _open_text(head_block(sheet), "tsv", options, may_be_matrix=True)
        source = replace(source, notes=notes + source.notes)
    elif name in _READERS:
        reader, allowed = _READERS[name]
        refuse_column_options(file.name, options, *allowed)
        source = reader()(file, options)
    else:
        name, source = _open_text(head or head_block(file), name, options, options.format != "text")
    return name, replace(source, files=(file.url,))


def _open_text(block: TextBlock, name: str, options: ReadOptions, may_be_matrix: bool) -> tuple[str, Source]:
    file = block.file
    head = inspect_head(block, options, _DELIMITERS.get(name))
    is_table = column_options(options) or keeps_every_row(options)
    if name == "matrix" or (may_be_matrix and not is_table and looks_like_matrix(head)):
        refuse_column_options(file.name, options, *ROW_OPTIONS)
        return "matrix", open_grid(file, head, options)
    return name, open_edge_list(file, head, options)


def _named_format(file: InputFile, options: ReadOptions) -> str | None:
    if options.format is not None:
        if options.format.lower() not in FORMATS:
            raise InputError(
                f"{option('format', options.format)} is unknown; choose one of {', '.join(FORMATS)}"
            )
        return options.format.lower()
    ending = file.base_name.rpartition(".")[2] if "." in file.base_name else ""
    if ending in _UNSUPPORTED_ENDINGS:
        raise InputError(f"{file.name}: .{ending} files are not supported; save it as CSV or Parquet")
    return _ENDINGS.get(ending)


def _format_by_content(head: TextBlock, options: ReadOptions) -> str:
    top = head.content.removeprefix(b"\xef\xbb\xbf").lstrip()[: 2**16]
    for name, signature in _SIGNATURES.items():
        if re.match(signature, top):
            return name
    is_table = (
        column_options(options) or options.header is not None or options.kind in ("unipartite", "directed")
    )
    if head.file.base_name.endswith(".dat") and not is_table and not isinstance(options, PairOptions):
        return _dat_format(head)
    return "text"


def _dat_format(head: TextBlock) -> str:
    """FIMI, MovieLens and HetRec all use this ending. FIMI's files have only numbers and spaces."""
    lines = [line.strip() for line in head.lines() if line.lstrip()[:1] not in "#%@"]
    text = "\n".join(lines)
    widths = [len(line.split()) for line in lines]
    numeric = re.fullmatch(r"[0-9\s]+", text)
    if not lines or re.search(r"::|[,;|\t]", text) or re.fullmatch(r"[01](\s+[01]){2,}", text):
        return "text"
    if not numeric and len(set(widths)) == 1:
        return "text"
    # A table's first lines may count its rows, and so differ from the rest.
    if numeric and (len(set(widths[2:] if len(widths) > 4 else widths)) > 1 or max(widths) > 4):
        return "fimi"
    raise InputError(
        f"{head.file.name} may hold a link or a transaction on each line; "
        f"give {option('format', 'text')} or {option('format', 'fimi')}"
    )
