"""`read`."""

from dataclasses import dataclass

from dlinkpred.graph.network import Network
from dlinkpred.io import reading
from dlinkpred.options.commands import Input
from dlinkpred.options.reading import ReadOptions
from dlinkpred.options.signatures import takes


@dataclass(frozen=True)
class _Reading(ReadOptions):
    data: Input


@takes(_Reading)
def read(options: _Reading) -> Network:
    """Read a network. docs/inputs.md has the formats.

    Returns
    -------
    Network
        Every method and command takes it in place of its input.

    Examples
    --------
    >>> read([("aspirin", "pain"), ("aspirin", "fever"), ("ibuprofen", "pain")])
    <Network: bipartite, 2 × 2 nodes, 3 links>
    """
    return reading.read(options.data, **options.part(ReadOptions).given())
