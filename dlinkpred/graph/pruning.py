"""Changes which nodes a network has: drops those with few rows, or adds some without links."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from dlinkpred.engine.lazy import literal, task
from dlinkpred.engine.progress import note
from dlinkpred.errors import InputError, option
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.graph.links import Links, even_bounds
from dlinkpred.graph.network import Network
from dlinkpred.graph.relations import Relation


def _renumber_block(block: Block, new_rows: np.ndarray | None, new_columns: np.ndarray | None) -> LinkList:
    """None leaves a side's numbers as they are, and -1 drops a node."""
    rows = block.rows() if new_rows is None else new_rows[block.rows()]
    columns = block.indices if new_columns is None else new_columns[block.indices]
    kept = (rows >= 0) & (columns >= 0)
    return LinkList(to_keys(rows[kept], columns[kept]), **block.link_columns(kept))


def with_nodes(network: Network, sources: Ids, targets: Ids) -> Network:
    """The network on other sources and targets. Every relation keeps the links whose nodes remain."""
    return with_tables(network, dict(zip(network.target.tables, (sources, targets))))


def with_tables(network: Network, tables: dict[str, Ids]) -> Network:
    """With these node tables, in place of any of the same names."""
    nodes = network.nodes | tables
    changed = {name: nodes[name] for name, old in network.nodes.items() if nodes[name] is not old}
    if not changed:
        return replace(network, nodes=nodes)
    numbers = {name: literal(new.numbers(network.nodes[name].texts)) for name, new in changed.items()}

    def moved(relation: Relation) -> Links:
        if changed.keys().isdisjoint(relation.tables):
            return relation.links
        parts = [
            task(_renumber_block, block, *map(numbers.get, relation.tables))
            for block in relation.links.blocks
        ]
        height, width = (len(nodes[name]) for name in relation.tables)
        return Links.of_keys(parts, even_bounds(height, len(parts)), width, repeats=True)

    evidence = [relation.with_links(moved(relation).balanced()) for relation in network.evidence]
    evidence = [relation for relation in evidence if relation.role != "absent" or relation.links.count()]
    target = network.target.with_links(moved(network.target))
    return Network.of_relations(nodes, target, evidence, **network.origin)


def _nodes_of_degree(network: Network, least: int) -> tuple[Ids, Ids]:
    """The sources and the targets with at least `least` links, which in a directed network go either way."""
    if network.same_nodes:
        degrees = network.source_degrees + (0 if network.symmetric else network.target_degrees)
        nodes = network.sources.take(np.flatnonzero(degrees >= least))
        return nodes, nodes
    return (
        network.sources.take(np.flatnonzero(network.source_degrees >= least)),
        network.targets.take(np.flatnonzero(network.target_degrees >= least)),
    )


def without_rare_nodes(network: Network, least: int) -> Network:
    """Keep the nodes with at least `least` links and known absent links together, which is their ratings.

    Both sides are counted once, in the whole network, so a node that stays can end up with fewer.
    """
    rated = network.with_links(network.links.union(network.absent)) if network.absent else network
    sources, targets = _nodes_of_degree(rated, least)
    if len(sources) and len(targets):
        pruned = with_nodes(network, sources, targets)
        if pruned.n_links:
            note(f"nodes with at least {least:,} ratings: {pruned.describe()}")
            return pruned
    raise InputError(
        f"no link joins two nodes with at least {least:,} ratings; lower {option('min_ratings')}"
    )


def with_isolated_nodes(network: Network, texts: pa.Array) -> Network:
    """Add to a unipartite network those of these ids that it lacks."""
    if network.bipartite:
        raise InputError(f"{option('isolated_nodes')} is for unipartite networks, where an id needs no side")
    old = network.sources
    nodes = old.including(texts)
    note(f"added {len(nodes) - len(old):,} nodes without links")
    return with_nodes(network, nodes, nodes)


def linked_nodes_only(network: Network) -> Network:
    if network.source_degrees.all() and network.target_degrees.all():
        return network
    return with_nodes(network, *_nodes_of_degree(network, 1))
