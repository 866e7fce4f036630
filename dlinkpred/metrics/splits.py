"""Random splits of a network's links, decided by a hash of each link and so the same in any block."""

import math

import numpy as np

from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import task
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.kernels.hashing import pair_noise


def link_noise(block: Block, seed: int, symmetric: bool) -> np.ndarray:
    return np.asarray(pair_noise(seed, block.rows(), block.indices, symmetric))


def _noise_near(block: Block, seed: int, symmetric: bool, low: float, high: float) -> tuple[int, np.ndarray]:
    noise = link_noise(block, seed, symmetric)
    return int((noise < low).sum()), noise[(low <= noise) & (noise <= high)]


def _split_block(block: Block, seed: int, symmetric: bool, cut: float, hidden: bool) -> Block:
    return block.where((link_noise(block, seed, symmetric) <= cut) == hidden)


def fold(links: Block, symmetric: bool, number: int, count: int, seed: int) -> tuple[Block, Block]:
    """Deal a whole network's links into `count` equal folds. Returns all but fold `number`, and that fold."""
    order = np.unique(link_noise(links, seed, symmetric), return_inverse=True)[1]
    return links.where(order % count != number), links.where(order % count == number)


def split(network: Network, fraction: float, seed: int) -> tuple[Network, Links]:
    """Hide `fraction` of the links, and at least one. Returns the rest, with all nodes, and those hidden."""
    symmetric = network.symmetric
    count = max(1, round(fraction * network.n_links))
    # The count-th lowest noise is all but certain to lie this near, so only those values come to the client.
    reach = 8 / math.sqrt(network.n_links)
    window = seed, symmetric, fraction - reach, fraction + reach
    below, near = zip(*compute([task(_noise_near, block, *window) for block in network.links.blocks]))
    cut = float(np.sort(np.concatenate(near))[count * (1 + symmetric) - sum(below) - 1])
    kept, hidden = (network.links.map(_split_block, seed, symmetric, cut, side) for side in (False, True))
    return network.with_links(kept), hidden.persist()
