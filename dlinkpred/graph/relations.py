"""A relation: the links of one type between two node tables."""

import dataclasses
import itertools
from collections.abc import Container
from typing import Literal

from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import Graph
from dlinkpred.graph.links import Links, even_bounds

Role = Literal["target", "absent", "history", "absent_history", "side"]
"""The links to predict; pairs known to have no such link; the rows of each over time; any other evidence."""


def unused_name(name: str, taken: Container[str]) -> str:
    """For a relation or a node table: "word", or else "word 2" and so on."""
    choices = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    return next(choice for choice in choices if choice not in taken)


@dataclasses.dataclass(frozen=True)
class Relation:
    """Evidence with times should keep its repeats, so that it can be cut off at any time."""

    name: str
    tables: tuple[str, str]
    """The names of the node tables of its rows and of its columns."""
    symmetric: bool
    """Whether it joins a table to itself without direction. `links` then holds each link both ways."""
    links: Links
    role: Role = "side"
    is_type: bool = False
    """Whether these are the links of another type in the target's own input. `name` is then that type."""

    @property
    def same_nodes(self) -> bool:
        return self.tables[0] == self.tables[1]

    @property
    def outline(self) -> tuple[str, tuple[str, str], bool, Role, bool]:
        """Everything but the links."""
        return self.name, self.tables, self.symmetric, self.role, self.is_type

    def with_links(self, links: Links) -> Relation:
        return dataclasses.replace(self, links=links)

    def transposed(self, bounds: list[int] | None = None) -> Relation:
        """With rows and columns swapped, in blocks that start at `bounds`."""
        if self.symmetric:
            return self
        links = self.links.transposed(bounds or even_bounds(self.links.width, len(self.links.blocks)))
        return dataclasses.replace(self, tables=self.tables[::-1], links=links)

    def without_pairs(self, other: Relation) -> Relation:
        """Without the pairs of nodes that `other` links, whichever way round either relation has them."""
        links = self.links
        if self.tables == other.tables:
            links = links.without(other.links)
        if self.tables == other.tables[::-1] and not other.symmetric:
            links = links.without(other.transposed(links.bounds).links)
        return self.with_links(links)

    def graph(self) -> Lazy[Graph]:
        """All its links on one worker."""
        return task(Graph.of, self.links.whole(), not self.same_nodes, not self.symmetric, name="join-blocks")
