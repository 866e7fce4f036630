"""`ingest`."""

from dlinkpred.api.places import read_network
from dlinkpred.graph.network import Network
from dlinkpred.io.store import write_store
from dlinkpred.options.commands import IngestOptions
from dlinkpred.options.signatures import takes


@takes(IngestOptions)
def ingest(options: IngestOptions) -> Network:
    """Read an input once and keep it as a store, which every command takes.

    Returns
    -------
    Network
        What was stored.

    Examples
    --------
    >>> ingest([("ann", "tea"), ("ann", "jam"), ("bob", "tea")], "store")
    <Network: bipartite, 2 × 2 nodes, 3 links>
    """
    network = read_network(options)
    write_store(network, options.output)
    return network
