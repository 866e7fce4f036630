"""Random splits that break no path: what was connected stays connected in training."""

import numpy as np
lazy from scipy.sparse import coo_array, csgraph

from dlinkpred.engine.lazy import task
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Graph, both_ways, to_keys
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.metrics.splits import link_noise


def _draw_spare_links(graph: Graph, count: int, seed: int) -> np.ndarray:
    """Go through the links in random order, and take each that is no bridge of the rest.

    That is the reverse-delete algorithm, so what it passes over is the forest that the reverse order spans.
    """
    links = graph.by_source
    if not graph.bipartite:
        links = links.where(links.rows() < links.indices)
    order = np.argsort(link_noise(links, seed, not graph.bipartite), kind="stable")
    rows, columns, size = links.rows()[order], links.indices[order], graph.first_target + links.width
    weights = np.arange(len(order), 0, -1.0)
    ends = rows, columns + np.int32(graph.first_target)
    forest = csgraph.minimum_spanning_tree(coo_array((weights, ends), (size, size)))
    spare = np.flatnonzero(~np.isin(weights, forest.data))
    if len(spare) < count:
        raise InputError(
            f"--keep-connected can hide only {len(spare):,} of the {len(order):,} links, not {count:,}; "
            "lower --test-fraction"
        )
    keys = to_keys(rows[spare[:count]], columns[spare[:count]])
    return keys if graph.bipartite else both_ways(keys)


def connected_split(network: Network, fraction: float, seed: int) -> tuple[Network, Links]:
    """Like `split`. It needs the whole network on one worker."""
    keys = task(_draw_spare_links, network.graph, max(1, round(fraction * network.n_links)), seed)
    hidden = Links.of_keys([keys], network.links.bounds, network.shape[1]).persist()
    return network.with_links(network.links.without(hidden)), hidden
