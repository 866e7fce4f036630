"""The ways to hide links, for evaluation, validation and `auto` alike.

Each `hide_…` returns a `Split`. What it hides follows from the links and the seed, never from the blocks.
"""

import dataclasses
import math
from typing import Literal, NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array, csgraph

from dlinkpred.engine.execution import persist
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.errors import InputError, option
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import both_ways
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.kernels.hashing import pair_noise
from dlinkpred.metrics import order_statistics

type Side = Literal["source", "target"]


class Split(NamedTuple):
    """Either side may be empty, as when all links have one time."""

    training: Network
    """All nodes, the other links, and the evidence that gives no test link away.

    That includes known absent links. A caller that measures against those must take them out.
    """
    test: Links


def _hide(network: Network, hidden: Links) -> Split:
    return Split(network.hiding(hidden.persist()), hidden)


def _hide_marked(network: Network, marks: list[Lazy[np.ndarray]]) -> Split:
    """`marks` has a mask for each block."""

    def select(masks: list[Lazy[np.ndarray]]) -> Links:
        blocks = [task(Block.where, *pair, name="split-block") for pair in zip(network.links.blocks, masks)]
        return dataclasses.replace(network.links, blocks=blocks)

    hidden, kept = select(marks), select([task(np.logical_not, mask) for mask in marks])
    persist([*hidden.blocks, *kept.blocks])
    return Split(network.hiding(hidden, kept), hidden)


def _share_of(count: int, fraction: float) -> int:
    return max(1, round(fraction * count))


def _entries(network: Network, links: int) -> int:
    return 2 * links if network.symmetric else links


def link_noise(block: Block, seed: int, symmetric: bool) -> np.ndarray:
    """A hash of each link, as a number in [0, 1). Both directions of a symmetric link get the same."""
    return np.asarray(pair_noise(seed, block.rows(), block.indices, symmetric))


def _noise_of(network: Network, seed: int) -> list[Lazy[np.ndarray]]:
    return [task(link_noise, block, seed, network.symmetric) for block in network.links.blocks]


def hide_random(network: Network, fraction: float, seed: int) -> Split:
    """Hide `fraction` of the links, and at least one."""
    place = _entries(network, _share_of(network.n_links, fraction)) - 1
    # The noise is uniform, unless the same seed has split these links before.
    reach = 8 / math.sqrt(network.n_links)
    highest = order_statistics.value_at(_noise_of(network, seed), place, (fraction - reach, fraction + reach))
    return _hide_marked(network, [task(np.less_equal, noise, highest) for noise in _noise_of(network, seed)])


def _mark_fold(ranks: np.ndarray, number: int, count: int) -> np.ndarray:
    return np.asarray(ranks % count == number)


def hide_fold(network: Network, number: int, count: int, seed: int) -> Split:
    """Deal the links at random into `count` equal folds, and hide fold `number`, counted from 0."""
    ranks = order_statistics.dense_ranks(_noise_of(network, seed))
    return _hide_marked(network, [task(_mark_fold, some, number, count) for some in ranks])


def _draw_spare_links(graph: Graph, count: int, seed: int) -> Block:
    """Go through the links in random order, and take each that is no bridge of the rest.

    That is the reverse-delete algorithm, so what it passes over is the forest that the reverse order spans.
    """
    links = graph.by_source
    if graph.symmetric:
        links = links.where(links.rows() < links.indices)
    order = np.argsort(link_noise(links, seed, graph.symmetric), kind="stable")
    size = graph.first_target + links.width
    weights = np.arange(len(order), 0, -1.0)
    ends = links.rows()[order], links.indices[order] + np.int32(graph.first_target)
    forest = csgraph.minimum_spanning_tree(coo_array((weights, ends), (size, size)))
    spare = order[~np.isin(weights, forest.data)]
    if len(spare) < count:
        raise InputError(
            f"{option('keep_connected')} can hide only {len(spare):,} of the {len(order):,} links, "
            f"not {count:,}; lower {option('test_fraction')}"
        )
    keys = links.keys()[spare[:count]]
    is_hidden = np.zeros(len(graph.by_source.indices), bool)
    is_hidden[graph.by_source.find(both_ways(keys) if graph.symmetric else keys)] = True
    return graph.by_source.where(is_hidden)


def hide_keeping_connected(network: Network, fraction: float, seed: int) -> Split:
    """Like `hide_random`, but what was connected stays so. It needs the whole network on one worker."""
    hidden = task(_draw_spare_links, network.graph, _share_of(network.n_links, fraction), seed)
    return _hide(network, Links([0, network.shape[0]], network.shape[1], [hidden]).cut(network.links.bounds))


def _times(block: Block) -> np.ndarray:
    return np.asarray(block.time)


def cutoff_for(network: Network, fraction: float) -> float:
    """The time from which on `fraction` of the links were first seen; more, if several share that time."""
    network.require_times()
    place = _entries(network, network.n_links - _share_of(network.n_links, fraction))
    return order_statistics.value_at([task(_times, block) for block in network.links.blocks], place)


def _links_between(block: Block, start: float, end: float) -> Block:
    return block.where((start <= _times(block)) & (_times(block) < end))


def links_between(links: Links, start: float, end: float) -> Links:
    return links.map(_links_between, start, end).persist()


def known_nodes(network: Network) -> tuple[Ids, Ids]:
    """The sources and the targets that any relation tells something of."""
    is_known = {name: np.zeros(len(network.nodes[name]), bool) for name in network.target.tables}
    for relation in network.target, *network.evidence:
        for oriented in relation, relation.transposed():
            if (name := oriented.tables[0]) in is_known:
                is_known[name] |= oriented.links.degrees() > 0
    sources, targets = (
        network.nodes[name].take(np.flatnonzero(is_known[name])) for name in network.target.tables
    )
    return sources, targets


def hide_latest(network: Network, cutoff: float, until: float = math.inf) -> Split:
    """Train on the network before `cutoff`. Test on the pairs first linked from then on, before `until`."""
    return Split(network.before(cutoff), links_between(network.links, cutoff, until))


def _last_links(block: Block, count: int, seed: int, symmetric: bool) -> Block:
    rows = block.rows() - block.first
    # Ties go by hash, since ids often tell a node's age or popularity.
    order = np.lexsort((link_noise(block, seed, symmetric), _times(block), rows))
    earlier_links = np.empty(len(rows), np.int64)
    earlier_links[order] = np.arange(len(rows)) - block.indptr[rows]
    return block.where(earlier_links >= np.maximum(1, block.degrees() - count)[rows])


def hide_last(network: Network, count: int = 1, seed: int = 0) -> Split:
    """Hide each source's last `count` links, short of its first. Without direction, both ends are sources."""
    network.require_times()
    hidden = network.links.map(_last_links, count, seed, network.symmetric)
    if network.symmetric:
        hidden = hidden.union(hidden.transposed(hidden.bounds))
    return _hide(network, hidden)


def draw_nodes(network: Network, fraction: float, seed: int, side: Side = "source") -> np.ndarray:
    """The numbers of `fraction` of a side's nodes that have links, and of at least one."""
    linked = np.flatnonzero(network.source_degrees if side == "source" else network.target_degrees)
    return np.sort(np.random.default_rng(seed).permutation(linked)[: _share_of(len(linked), fraction)])


def _links_of_nodes(block: Block, nodes: np.ndarray, as_sources: bool, as_targets: bool) -> Block:
    touched = np.zeros(len(block.indices), bool)
    if as_sources:
        touched |= np.isin(block.rows(), nodes)
    if as_targets:
        touched |= np.isin(block.indices, nodes)
    return block.where(touched)


def hide_nodes(network: Network, nodes: np.ndarray, side: Side = "source") -> Split:
    """Hide all links of these nodes, as if they were new. Their known absent links go too."""
    ends = (network.same_nodes or side == end for end in ("source", "target"))
    chosen = literal(nodes), *ends
    if absent := network.absent:
        absent = absent.without(absent.map(_links_of_nodes, *chosen))
    return _hide(dataclasses.replace(network, absent=absent), network.links.map(_links_of_nodes, *chosen))


def split(network: Network, fraction: float, seed: int) -> Split:
    """`hide_random` without known absent links."""
    return hide_random(dataclasses.replace(network, absent=None), fraction, seed)
