"""The features that the links give by themselves, in each kind of network."""

from functools import cached_property

import numpy as np

from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.scoring.auto.drafts import Draft, Facts
from dlinkpred.scoring.auto.layers import Layer, both_ways, no_links, row_sums, with_values
from dlinkpred.scoring.auto.neighbours import Similarity
from dlinkpred.scoring.auto.plan import DEGREES
from dlinkpred.scoring.auto.terms import FEW_WAYS, LowRank, Overlap, Separation, Term, Traits, Vote


def _degree_facts(links: Layer) -> Facts:
    """A node's degree, that of its typical neighbour, and two measures of how its neighbours depend on it."""
    logarithms = np.log(np.maximum(links.reversed.degrees, 1))
    typical = np.exp(row_sums(links.by_row, logarithms) / np.maximum(links.degrees, 1))
    reliance = (row_sums(links.by_row, shares) for shares in (links.rarities**2, links.reversed.degrees == 1))
    return [(DEGREES, values) for values in (links.degrees, typical, *reliance)]


def _symmetric(name: str, block: Block) -> Layer:
    return Layer(name, block, block)


class Structure:
    """The target's links as layers, and the similarities that they give."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        by_source = with_values(graph.by_source, None)
        self.links = Layer(
            "links", by_source, by_source if graph.symmetric else with_values(graph.by_target, None)
        )
        # With itself among its neighbours, a node is similar to those neighbours, and votes for itself.
        self.voted = self.closed if graph.symmetric else self.links
        self.of_sources = Similarity(self.voted)
        self.of_targets = self.of_sources if graph.symmetric else Similarity(self.links.reversed)

    @cached_property
    def closed(self) -> Layer:
        """Of one set of nodes: the links without direction, and each node with itself."""
        return _symmetric("links and self", self.graph.adjacency.with_diagonal())

    @cached_property
    def identity(self) -> Layer:
        return _symmetric("self", no_links(self.graph.shape[0], self.graph.shape[0]).with_diagonal())

    def weighted(self, name: str, weights: np.ndarray) -> Layer:
        """The links with these weights."""
        block = with_values(self.links.by_row, weights)
        return _symmetric(name, block) if self.graph.symmetric else Layer(name, block)

    def undirected(self, links: Layer) -> Layer:
        if self.graph.symmetric:
            return links
        return _symmetric(f"{links.name}, undirected", both_ways(links.by_row))

    def votes_for(self, links: Layer, name: str, share: float = 0.0) -> Vote:
        """The votes of the usual similar nodes, for other links or other weights."""
        return Vote(links, self.of_sources, self.of_targets, (name,) * 3, FEW_WAYS, share)

    def node_facts(self, name: str, of_sources: np.ndarray, of_targets: np.ndarray) -> Draft:
        """A directed network's nodes are both, at either end of a pair."""
        if self.graph.same_nodes and not self.graph.symmetric:
            both = [(name, of_sources), (name, of_targets)]
            return Draft([], both, both)
        return Draft([], [(name, of_sources)], [(name, of_targets)])

    def _separation(self) -> Separation:
        graph, labels = self.graph, self.graph.components
        return Separation(labels[: graph.shape[0]], labels[graph.first_target :], np.bincount(labels))

    def draft(self) -> Draft:
        links = self.links
        names = "similar sources", "similar targets", "similar sources and targets"
        if self.graph.same_nodes:
            names = ("similar nodes",) * 3
        vote = Vote(self.voted, self.of_sources, self.of_targets, names)
        draft = Draft(
            [vote, Traits(self.of_sources, self.of_targets), LowRank(), self._separation()],
            _degree_facts(links),
            _degree_facts(links.reversed),
        )
        if self.graph.symmetric:
            return draft + Draft([Overlap(links, links, "common neighbours")])
        return draft + self._directed() if self.graph.same_nodes else draft

    def _directed(self) -> Draft:
        out, into = self.links, self.links.reversed
        terms: list[Term] = [
            Overlap(self.identity, out, "the reverse link"),
            Overlap(out, into, "paths → →"),
            Overlap(out, out, "paths → ←", share=0),
            Overlap(into, into, "paths ← →", share=0),
            Overlap(into, out, "paths ← ←", share=0),
        ]
        two_steps = {
            "→ ←": self.of_sources,
            "← →": self.of_targets,
            "→ →": Similarity(out, into),
            "← ←": Similarity(into, out),
        }
        for arrows, similarity in two_steps.items():
            for arrow, last in (("→", out), ("←", into)):
                if (similarity, last) != (self.of_sources, out):
                    terms.append(
                        Vote(last, similarity, None, (f"paths {arrows} {arrow}", None, None), FEW_WAYS, 0)
                    )
        returned = with_values(out.by_row, into.by_row.holds(out.by_row.keys()))
        reciprocity = ("links returned", row_sums(returned))
        return Draft(terms, [(DEGREES, into.degrees), reciprocity], [(DEGREES, out.degrees), reciprocity])
