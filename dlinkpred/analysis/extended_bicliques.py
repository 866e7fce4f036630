"""The bicliques that a pair's link would extend."""

import numpy as np

from dlinkpred.bicliques.branches import Listing
from dlinkpred.bicliques.holes import search_within
from dlinkpred.engine.execution import compute
from dlinkpred.graph.blocks import Block, Graph, to_keys
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network

_SEARCH_STEPS = 20_000_000

Biclique = tuple[np.ndarray, np.ndarray]


def _between(graph: Graph, source: int, target: int) -> tuple[np.ndarray, np.ndarray, Block]:
    """The target's other neighbours, the source's, and the links from the first to the second."""
    far, near = graph.by_target.neighbours(target), graph.by_source.neighbours(source)
    far, near = far[far != source], near[near != target]
    links = graph.by_source.take(far)
    links = links.where(np.isin(links.indices, near))
    return (
        far,
        near,
        Block.of_keys([to_keys(links.rows(), np.searchsorted(near, links.indices))], 0, len(far), len(near)),
    )


def _largest(listing: Listing, count: int) -> list[Biclique]:
    areas = np.prod([np.diff(starts) + 1 for starts, _ in listing], axis=0)
    (first_starts, firsts), (second_starts, seconds) = listing
    return [
        (firsts[first_starts[at] : first_starts[at + 1]], seconds[second_starts[at] : second_starts[at + 1]])
        for at in np.argsort(-areas, kind="stable")[:count]
    ]


def largest_bicliques(network: Network, source: int, target: int, count: int) -> list[Biclique]:
    """Sources and targets that are all linked, and that the pair's link would join both its nodes to.

    They are the concepts of the links between the two neighbourhoods, searched from both sides within a
    budget. Runs inside a task.
    """
    far, near, links = _between(compute([network.graph])[0], source, target)
    if not len(links.indices):
        return []
    local = Network.of(
        "bipartite", network.sources.take(far), network.targets.take(near), Links.of_block(links)
    )
    found: dict[tuple[int, ...], Biclique] = {}
    for side, step in ((local, 1), (local.transposed, -1)):
        for listings in search_within(side, 1, None, _SEARCH_STEPS).listings():
            for pair in (pair for listing in compute(listings) for pair in _largest(listing, count)):
                sources, targets = pair[::step]
                found[tuple(sources)] = far[sources], near[targets]
    ranked = sorted(
        found.values(), key=lambda pair: (-(len(pair[0]) + 1) * (len(pair[1]) + 1), pair[0].tolist())
    )
    return ranked[:count]
