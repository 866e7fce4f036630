"""All relations of a network on one worker, and the plan of features that they allow."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.network import Network
from dlinkpred.scoring.auto.budget import Budget
from dlinkpred.scoring.auto.layers import Layer, transposed, union, with_values
from dlinkpred.scoring.auto.plan import Nodes, Plan
from dlinkpred.scoring.auto.recency import Recency
from dlinkpred.scoring.auto.side import Sides
from dlinkpred.scoring.auto.spectrum import Spectrum, decompose
from dlinkpred.scoring.auto.steps import SideLinks
from dlinkpred.scoring.auto.strength import strength_draft
from dlinkpred.scoring.auto.structure import Structure

_ABSENT = "known absent links"


@dataclass(frozen=True, eq=False)
class Evidence(Bundle, tag="evidence"):
    graph: Graph
    tables: list[str]
    """The names of the sources' and the targets' node tables."""
    history: Block | None
    absent: Block | None
    sides: list[SideLinks]
    budget: Budget

    @staticmethod
    def of(network: Network, budget: Budget | Lazy[Budget]) -> Lazy[Evidence]:
        """Of a network from `with_usable_sides`."""
        history = (network.history or network.links) if network.timed else None
        sides = [
            task(SideLinks, side.name, list(side.tables), side.symmetric, side.links.whole(), side.is_type)
            for side in network.side
        ]
        blocks = (links and links.whole() for links in (history, network.absent))
        return task(Evidence, network.graph, list(network.target.tables), *blocks, sides, budget)

    def hiding(self, is_hidden: np.ndarray) -> Evidence:
        """Without the links that a mask marks."""
        links = self.graph.by_source.where(~is_hidden)
        by_target = links if self.graph.symmetric else transposed(links)
        graph = dataclasses.replace(self.graph, by_source=links, by_target=by_target)
        history = self.history and self.history.where(links.holds(self.history.keys()))
        return dataclasses.replace(self, graph=graph, history=history)

    def spectrum(self) -> Spectrum:
        graph = self.graph
        return decompose(Layer("links", graph.by_source, graph.by_target), graph.symmetric, self.budget.rank)

    def _skipped(self, structure: Structure) -> Layer:
        if not self.absent and (self.graph.symmetric or self.graph.bipartite):
            return structure.voted
        skipped = structure.links.by_row.union(self.absent) if self.absent else structure.links.by_row
        return Layer("skipped", skipped.with_diagonal() if self.graph.same_nodes else skipped)

    @cached_property
    def linked_otherwise(self) -> Block | None:
        """The pairs of relations that exclude the links. No such pair is ever a fold's hidden link."""
        sides = [side for side in self.sides if side.excludes_links]
        blocks = [side.links for side in sides if side.tables == self.tables]
        blocks += [transposed(side.links) for side in sides if side.tables == self.tables[::-1]]
        return union(blocks, *self.graph.shape) if blocks else None

    @cached_property
    def plan(self) -> Plan:
        structure = Structure(self.graph)
        draft, popular = structure.draft(), structure.links
        if self.history:
            recency = Recency(structure, self.history)
            draft, popular = draft + recency.draft(), recency.recent[1]
        if self.graph.by_source.weight is not None:
            draft += strength_draft(structure, self.graph.by_source.weight)
        relations = list(self.sides)
        if self.absent:
            pairs = with_values(self.absent.merged(), None)
            relations.append(SideLinks(_ABSENT, self.tables, self.graph.symmetric, pairs, True))
        sides = Sides(structure, self.tables, relations)
        draft += sides.draft()

        def nodes(facts: list[tuple[str, np.ndarray]], table: str, links: Layer) -> Nodes:
            is_linked, is_active = (
                np.any([step.layer.degrees > 0 for step in steps if step.start == table], axis=0)
                for steps in (sides.link_steps, sides.link_steps + sides.steps)
            )
            floor = 0.5 * (links.strengths.sum(dtype=float) + 1) / (len(links.by_row.indices) + 1)
            return Nodes(facts, links.strengths + np.float32(floor), is_linked, is_active)

        sources = nodes(draft.source_facts, self.tables[0], popular)
        targets = nodes(draft.target_facts, self.tables[1], popular.reversed)
        return Plan(
            draft.terms, sources, targets, self._skipped(structure), self.graph.symmetric, self.budget
        )
