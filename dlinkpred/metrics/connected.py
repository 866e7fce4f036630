"""The earlier name of `splits.hide_keeping_connected`."""

import dataclasses

from dlinkpred.graph.network import Network
from dlinkpred.metrics.splits import Split, hide_keeping_connected


def connected_split(network: Network, fraction: float, seed: int) -> Split:
    return hide_keeping_connected(dataclasses.replace(network, absent=None), fraction, seed)
