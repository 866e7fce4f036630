"""A network's links as rows again, so that a store can stand wherever a file of pairs can."""

from functools import partial

from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import Lazy
from dlinkpred.graph import arrow
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import to_arrow
from dlinkpred.graph.network import Network
from dlinkpred.io.readers import LinkRows, Source


def open_network(network: Network, flipped: bool = False, with_weights: bool = False) -> Source:
    """A link without direction comes once. `flipped` swaps the two ends."""
    pieces = [partial(_block_rows, network, block, flipped, with_weights) for block in network.links.blocks]
    return Source(pieces, network.files, kind=network.kind, columns=network.columns)


def _block_rows(network: Network, lazy: Lazy[Block], flipped: bool, with_weights: bool) -> LinkRows:
    block = compute_one(lazy)
    if network.symmetric:
        block = block.where(block.rows() < block.indices)
    ends = network.sources.take(block.rows()).texts, network.targets.take(block.indices).texts
    columns = {"source": ends[flipped], "target": ends[not flipped]}
    if with_weights and block.weight is not None:
        columns["weight"] = to_arrow(block.weight)
    return LinkRows(arrow.table(columns))
