"""What a network remembers of how it was read."""

from dataclasses import dataclass, field

from dlinkpred.graph.clock import Clock


@dataclass(frozen=True)
class Reading:
    """The options that gave rows their meaning, by which further links are read too."""

    time: str | None = None
    weight: str | None = None
    type: str | None = None
    predict: str | None = None
    positive: str | None = None
    clock: Clock = field(default_factory=Clock)
    one_node_set: bool = False
    """The format said that an id is one node at either end, though the network is read as bipartite."""
