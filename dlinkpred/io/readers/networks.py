"""Pairs that need a network to be read: those of a store, and those whose first row only its ids can tell."""

from functools import partial
from typing import Any

from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import Lazy
from dlinkpred.engine.progress import note
from dlinkpred.graph import arrow
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.network import Network
from dlinkpred.io.readers import open_pairs
from dlinkpred.io.readers.columns import find_pair
from dlinkpred.io.readers.header import READ_AS_HEADER, names_columns
from dlinkpred.io.readers.kinds import refuse_column_options
from dlinkpred.io.readers.selection import PairOptions
from dlinkpred.io.readers.source import Rows, Source
from dlinkpred.io.reading import name_of, read


def _rows(network: Network, lazy: Lazy[Block], sides: tuple[int, int]) -> Rows:
    block = compute_one(lazy)
    if not network.bipartite:
        block = block.where(block.rows() < block.indices)
    ends = network.sources.take(block.rows()).texts, network.targets.take(block.indices).texts
    return Rows(arrow.table({"source": ends[sides[0]], "target": ends[sides[1]]}))


def open_network(data: Any, options: PairOptions) -> Source:
    refuse_column_options(name_of(data), options)
    network = read(data)
    sides = find_pair(network.columns, options.preferred) or (0, 1)
    return Source([partial(_rows, network, block, sides) for block in network.links.blocks], network.files)


def open_pairs_of(network: Network, data: Any, **options: Any) -> Source:
    """Like `open_pairs`, but a first row that only looks like a header is a pair if it names a node."""
    opened = open_pairs(data, network.columns, **options)
    if names_columns(opened.columns) or not any(READ_AS_HEADER in phrase for phrase in opened.notes):
        return opened
    ends = zip((network.sources, network.targets), opened.columns)
    if any(side.numbers(arrow.strings([name]))[0] >= 0 for side, name in ends):
        return open_pairs(data, network.columns, header=False, **options)
    note(f"{name_of(data)}: the row {', '.join(map(repr, opened.columns))} was {READ_AS_HEADER}")
    return opened
