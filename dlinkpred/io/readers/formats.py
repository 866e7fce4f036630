"""Picks the reader for a file: by --format, by its ending, or by its first lines."""

import re
from dataclasses import replace
from importlib import import_module

from dlinkpred.errors import InputError
from dlinkpred.io.readers.blocks import Block, head_block
from dlinkpred.io.readers.delimited import open_delimited
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.grids import looks_like_matrix, open_grid
from dlinkpred.io.readers.kinds import column_options, refuse_column_options
from dlinkpred.io.readers.layout import inspect_head
from dlinkpred.io.readers.selection import PairOptions
from dlinkpred.io.readers.source import ReadOptions, Source
lazy from dlinkpred.io.readers.parquet import open_parquet
lazy from dlinkpred.io.readers.spreadsheet import first_sheet

_DELIMITERS = {"text": None, "csv": ",", "tsv": "\t", "semicolon": ";", "spaces": " ", "movielens": "::"}
# The module is imported on use, since most need a large library. Then the column options that it takes.
_READERS = {
    "fimi": ("transactions", "open_transactions"),
    "cxt": ("grids", "open_context"),
    "pajek": ("pajek", "open_pajek"),
    "gml": ("graphs", "open_gml", "source_label", "target_label"),
    "graphml": ("graphs", "open_graphml", "source_label", "target_label"),
    "mtx": ("matrices", "open_matrix_market"),
    "mat": ("matrices", "open_matlab", "source"),
}
TABLE_FORMATS = (*_DELIMITERS, "parquet", "xlsx")
FORMATS = (*TABLE_FORMATS, "matrix", *_READERS)

_ENDINGS = {name: name for name in ("parquet", "xlsx", *_READERS)} | {
    "parq": "parquet",
    "pq": "parquet",
    "xlsm": "xlsx",
    "paj": "pajek",
}
_UNSUPPORTED_ENDINGS = (
    "json",
    "jsonl",
    "ndjson",
    "gexf",
    "html",
    "xls",
    "ods",
    "npy",
    "npz",
    "pkl",
    "feather",
)
_SIGNATURES = {
    "mtx": rb"%+MatrixMarket",
    "pajek": rb"(?i)(%[^\n]*\n\s*)*+\*(vertices|network)\s",
    "graphml": rb"<\?xml|<graphml",
    "gml": rb"((Creator|Version|#)[^\n]*\n\s*)*+graph\s*\[",
    "cxt": rb"B\s*\n[^\n]*\n\d+\s*\n\d+\s*\n",
}


def open_file(file: InputFile, options: ReadOptions) -> tuple[str, Source]:
    """The file's format, and its content."""
    name, head = _named_format(file, options), None
    if name is None:
        head = head_block(file)
        name = _format_by_content(head, options)
    if name == "parquet":
        source = open_parquet(file, options)
    elif name == "xlsx":
        sheet, notes = first_sheet(file)
        name, source = _open_text(head_block(sheet), "tsv", options, may_be_matrix=True)
        source = replace(source, notes=notes + source.notes)
    elif name in _READERS:
        module, function, *allowed = _READERS[name]
        refuse_column_options(file.name, options, *allowed)
        source = getattr(import_module(f"{__package__}.{module}"), function)(file, options)
    else:
        name, source = _open_text(head or head_block(file), name, options, options.format != "text")
    return name, replace(source, files=(file.url,))


def _open_text(block: Block, name: str, options: ReadOptions, may_be_matrix: bool) -> tuple[str, Source]:
    file = block.file
    head = inspect_head(block, options, _DELIMITERS.get(name))
    is_table = column_options(options) or (isinstance(options, PairOptions) and not options.links)
    if name == "matrix" or (may_be_matrix and not is_table and looks_like_matrix(head)):
        refuse_column_options(file.name, options)
        return "matrix", open_grid(file, head, options)
    return name, open_delimited(file, head, options)


def _named_format(file: InputFile, options: ReadOptions) -> str | None:
    if options.format is not None:
        if options.format.lower() not in FORMATS:
            raise InputError(f"unknown --format {options.format!r}; choose one of {', '.join(FORMATS)}")
        return options.format.lower()
    ending = file.base_name.rpartition(".")[2] if "." in file.base_name else ""
    if ending in _UNSUPPORTED_ENDINGS:
        raise InputError(
            f"{file.name}: .{ending} files are not supported; save it as CSV, or give its --format"
        )
    return _ENDINGS.get(ending)


def _format_by_content(head: Block, options: ReadOptions) -> str:
    top = head.content.removeprefix(b"\xef\xbb\xbf").lstrip()[: 2**16]
    for name, signature in _SIGNATURES.items():
        if re.match(signature, top):
            return name
    is_table = column_options(options) or options.header is not None or options.kind == "unipartite"
    if head.file.base_name.endswith(".dat") and not is_table and not isinstance(options, PairOptions):
        return _dat_format(head)
    return "text"


def _dat_format(head: Block) -> str:
    """FIMI, MovieLens and HetRec all use this ending."""
    lines = [line.strip() for line in head.lines() if line.lstrip()[:1] not in "#%@"]
    text = "\n".join(lines)
    widths = {len(line.split()) for line in lines}
    numeric = re.fullmatch(r"[0-9\s]+", text)
    if not lines or re.search(r"::|[,;|]", text) or (not numeric and (len(widths) == 1 or "\t" in text)):
        return "text"
    if len(widths) == 1 and ("\t" in text or re.fullmatch(r"[01](\s+[01]){2,}", text)):
        return "text"
    if numeric and (len(widths) > 1 or max(widths) > 4):
        return "fimi"
    raise InputError(
        f"{head.file.name} may hold a link or a transaction on each line; give --format text or --format fimi"
    )
