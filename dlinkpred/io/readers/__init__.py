"""Readers: from the files and objects that people have to rows of links. See docs/inputs.md."""

from dlinkpred.io.readers.formats import FORMATS
from dlinkpred.io.readers.limits import MAX_NODES
from dlinkpred.io.readers.opening import open_source, read_ids
from dlinkpred.io.readers.source import LinkRows, PairOptions, Piece, Source

__all__ = ["FORMATS", "MAX_NODES", "LinkRows", "PairOptions", "Piece", "Source", "open_source", "read_ids"]
