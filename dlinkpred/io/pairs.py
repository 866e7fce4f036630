"""Pairs that go with a network: those to score, to leave out or to test on."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from dlinkpred.engine.execution import compute
from dlinkpred.engine.progress import note
from dlinkpred.graph import arrow
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import both_ways, to_keys
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.io.network_rows import open_network
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import LinkRows, PairOptions, Source, open_source
from dlinkpred.io.readers.columns import find_pair
from dlinkpred.io.readers.kinds import refuse_column_options
from dlinkpred.io.readers.meanings import MEANINGS
from dlinkpred.io.reading import is_store, name_of, read
from dlinkpred.options.reading import ReadOptions


def open_pairs_of(network: Network, data: Any, **options: Any) -> Source:
    """Open pairs in the network's columns if they are there, else in those that names or contents settle.

    Every row is kept, in order, with "" for a missing id. With `links` the pairs are taken to be links, as
    those of a test file are: rows without an id are dropped, and a column of 0/1 labels needs a condition.
    The network's own time, weight, type and condition for links then apply, if the pairs have their columns.
    """
    meanings = {name: getattr(network.reading, name) for name in (*MEANINGS, "predict", "positive")}
    if options.get("links") and any(meanings.values()):
        options["inherited"] = ReadOptions(**meanings)
    asked = PairOptions(preferred=network.columns, is_node=partial(_is_node, network), **options)
    if isinstance(data, Network) or is_store(data):
        return _open_network(data, asked)
    pairs = open_source(data, asked)
    if pairs.notes:
        note(f"{name_of(data)}: {'; '.join(pairs.notes)}")
    return pairs


def read_links(pairs: Source, network: Network, positive: bool = True) -> tuple[Links, int]:
    """Pairs between a network's nodes, in its blocks; and the number of rows with an id that it lacks."""
    parts = map_pieces(pairs, _known_keys, *network.lazy_ids, network.same_nodes, network.symmetric, positive)
    links = Links.of_keys([part.item(0) for part in parts], network.links.bounds, network.shape[1])
    return links.persist(), sum(compute([part.item(1) for part in parts]))


def _is_node(network: Network, text: str) -> bool:
    return any(side.numbers(arrow.strings([text]))[0] >= 0 for side in (network.sources, network.targets))


def _open_network(data: Any, options: PairOptions) -> Source:
    refuse_column_options(name_of(data), options)
    network = read(data)
    first, _ = find_pair(network.columns, options.preferred) or (0, 1)
    return open_network(network, flipped=first == 1)


def _known_keys(
    rows: LinkRows, sources: Ids, targets: Ids, same_nodes: bool, symmetric: bool, positive: bool
) -> tuple[np.ndarray, int]:
    table = rows.table
    if "positive" in table.column_names:
        table = table.filter(table["positive"] if positive else pc.invert(table["positive"]))
    elif not positive:
        table = table[:0]
    first, second = sources.numbers(table["source"]), targets.numbers(table["target"])
    known = (first >= 0) & (second >= 0)
    kept = known & (first != second) if same_nodes else known
    keys = to_keys(first[kept], second[kept])
    return both_ways(keys) if symmetric else keys, int((~known).sum())
