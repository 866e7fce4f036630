"""Changes which nodes a network has: drops those with few rows, or adds some without links."""

import dataclasses

import numpy as np
import pyarrow as pa

from dlinkpred.engine.lazy import literal, task
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError
from dlinkpred.graph import ids
from dlinkpred.graph.blocks import Block, to_keys
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.links import Links, even_bounds
from dlinkpred.graph.network import Network


def _renumber_block(block: Block, new_rows: np.ndarray, new_columns: np.ndarray) -> np.ndarray:
    rows, columns = new_rows[block.rows()], new_columns[block.indices]
    kept = (rows >= 0) & (columns >= 0)
    return to_keys(rows[kept], columns[kept])


def _with_nodes(network: Network, sources: Ids, targets: Ids) -> Network:
    """The links and known absent links that lie between these nodes."""
    numbers = [
        literal(sources.numbers(network.sources.texts)),
        literal(targets.numbers(network.targets.texts)),
    ]

    def moved(links: Links) -> Links:
        keys = [task(_renumber_block, block, *numbers) for block in links.blocks]
        return Links.of_keys(keys, even_bounds(len(sources), len(keys)), len(targets))

    changed = Network.of(
        network.kind, sources, targets, moved(network.links), columns=network.columns, files=network.files
    )
    absent = network.absent and moved(network.absent).cut(changed.links.bounds).persist()
    return dataclasses.replace(changed, absent=absent if absent and absent.count() else None)


def without_rare_nodes(network: Network, least: int) -> Network:
    """Keep the nodes with at least `least` links and known absent links together, which is their ratings.

    Both sides are counted once, in the whole network, so a node that stays can end up with fewer.
    """
    rated = network.with_links(network.links.union(network.absent)) if network.absent else network
    sources = network.sources.take(np.flatnonzero(rated.source_degrees >= least))
    targets = network.targets.take(np.flatnonzero(rated.target_degrees >= least))
    if len(sources) and len(targets):
        pruned = _with_nodes(network, sources, targets if network.bipartite else sources)
        if pruned.n_links:
            note(f"nodes with at least {least:,} ratings: {pruned.describe()}")
            return pruned
    raise InputError(f"no link joins two nodes with at least {least:,} ratings; lower min_ratings")


def with_isolated_nodes(network: Network, texts: pa.Array) -> Network:
    """Add to a unipartite network those of these ids that it lacks."""
    if network.bipartite:
        raise InputError("isolated_nodes is for unipartite networks, where an id needs no side")
    old = network.sources
    nodes = Ids.of_distinct(ids.union([old.texts, texts]))
    if old.labels is not None:
        nodes = nodes.with_labels(old.to_table())
    note(f"added {len(nodes) - len(old):,} nodes without links")
    return _with_nodes(network, nodes, nodes)


def linked_nodes_only(network: Network) -> Network:
    if network.source_degrees.all() and network.target_degrees.all():
        return network
    sources = network.sources.take(np.flatnonzero(network.source_degrees))
    targets = network.targets.take(np.flatnonzero(network.target_degrees)) if network.bipartite else sources
    return _with_nodes(network, sources, targets)
