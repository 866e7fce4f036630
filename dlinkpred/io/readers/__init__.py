"""Readers: from the files and objects that people have to rows of links. See docs/inputs.md."""

from dlinkpred.io.readers.formats import FORMATS
from dlinkpred.io.readers.limits import MAX_NODES
from dlinkpred.io.readers.opening import open_pairs, open_source, read_ids
from dlinkpred.io.readers.source import Kind, Piece, ReadOptions, Rows, Source

__all__ = [
    "FORMATS",
    "MAX_NODES",
    "Kind",
    "Piece",
    "ReadOptions",
    "Rows",
    "Source",
    "open_pairs",
    "open_source",
    "read_ids",
]
