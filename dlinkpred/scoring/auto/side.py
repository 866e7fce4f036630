"""The features that other relations give: similar nodes by each, and the short paths through them."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.scoring.auto.drafts import Draft
from dlinkpred.scoring.auto.layers import Layer, union, values_of, with_values
from dlinkpred.scoring.auto.neighbours import Similarity
from dlinkpred.scoring.auto.steps import SideLinks, Step, steps_of
from dlinkpred.scoring.auto.structure import Structure
from dlinkpred.scoring.auto.terms import FEW_WAYS, Overlap, Term, Vote

_MOST_OF_TWO_STEPS, _MOST_OF_THREE_STEPS = 24, 8
"""Kinds of path. The ranker learns which of them are of use."""


def _with_self(layer: Layer) -> Layer:
    """So that two nodes are alike if one lists the other."""
    block, rows = layer.by_row, np.flatnonzero(layer.degrees)
    own = LinkList(to_keys(rows, rows), weight=np.ones(len(rows), np.float32))
    links = with_values(block, values_of(block)).link_list()
    return Layer(f"{layer.name} and self", Block.of_keys([links, own], 0, block.height, block.width))


class Sides:
    def __init__(self, structure: Structure, tables: Sequence[str], sides: Sequence[SideLinks]) -> None:
        self.structure, self.graph, self.sides = structure, structure.graph, sides
        self.source, self.target = tables
        is_directed = self.graph.same_nodes and not self.graph.symmetric
        self.steps = [step for side in sides for step in steps_of(side, tables, is_directed)]
        own = Step(self.source, self.target, structure.links, "links")
        self.link_steps = [own] if self.graph.symmetric else [own, own.reversed]

    def _starting_at(self, table: str) -> list[Step]:
        return [step for step in self.steps if step.start == table]

    def _similarities(self, table: str, links: Layer) -> Iterator[tuple[Similarity, str]]:
        for step in self._starting_at(table):
            if self.graph.same_nodes:
                yield Similarity(step.layer), step.name
            else:  # only nodes with links have a vote, so only they are listed
                layer = _with_self(step.layer) if step.end == table else step.layer
                yield Similarity(layer, listed=links.degrees > 0), step.name

    def _votes(self) -> Iterator[Vote]:
        structure, links = self.structure, self.structure.links
        of_sources = list(self._similarities(self.source, links))
        of_targets = of_sources if self.graph.same_nodes else self._similarities(self.target, links.reversed)
        voted = structure.closed if self.graph.same_nodes else links
        for sources, targets in itertools.zip_longest(of_sources, of_targets):
            # A side that has run out of relations lends its usual similarity to the votes of both sides.
            of_rows, row_name = sources or (structure.of_sources, None)
            of_columns, column_name = targets or (structure.of_targets, None)
            both = " and ".join(dict.fromkeys(filter(None, (row_name, column_name))))
            row_name, column_name = (name and f"similar by {name}" for name in (row_name, column_name))
            yield Vote(voted, of_rows, of_columns, (row_name, column_name, f"similar by {both}"))

    def _parallel_votes(self) -> Iterator[Vote]:
        """Of other relations between the two sides of a bipartite network."""
        structure = self.structure
        steps = [step for step in self._starting_at(self.source) if step.end == self.target]
        if not steps or self.graph.same_nodes:
            return
        for step in steps:
            yield structure.votes_for(step.layer, f"{step.name} of similar nodes")
        blocks = [structure.links.by_row, *(step.layer.by_row for step in steps)]
        any_type = Layer("links of any type", union(blocks, *self.graph.shape))
        similarities = Similarity(any_type), Similarity(any_type.reversed)
        yield Vote(structure.links, *similarities, ("similar by links of any type",) * 3, share=0.5)
        yield Vote(any_type, *similarities, ("links of any type",) * 3, FEW_WAYS, share=0)

    def _from_both_ends(self, term: Vote | Overlap) -> list[Term]:
        """Without direction, a path that is not its own mirror image comes with it."""
        if not self.graph.symmetric:
            return [term]
        if isinstance(term, Overlap):
            if term.left is term.right:
                return [term]
            term = dataclasses.replace(term, part="of_row")
        return [term, term.flipped()]

    def _one_step(self) -> Iterator[Overlap]:
        """What a relation between the two sides says of the pair itself."""
        telling = {side.name for side in self.sides if not side.excludes_links}
        for step in self._starting_at(self.target):
            if step.end == self.source and step.name in telling:
                yield Overlap(self.structure.identity, step.layer, step.name)

    def _two_steps(self) -> list[Overlap]:
        """Those within one relation and those with a link of the target come first."""
        steps, found = [*self.link_steps, *self.steps], []
        for (first, left), (second, right) in itertools.product(enumerate(steps), repeat=2):
            is_path = (left.start, left.end, right.start) == (self.source, right.end, self.target)
            if (
                is_path
                and max(first, second) >= len(self.link_steps)
                and not (self.graph.symmetric and first > second)
            ):
                name = f"shared {left.name}" if left.name == right.name else f"{left.name}, then {right.name}"
                is_mixed = left.name != right.name and min(first, second) >= len(self.link_steps)
                found.append((is_mixed, Overlap(left.layer, right.layer, name)))
        return [overlap for _, overlap in sorted(found, key=lambda item: item[0])][:_MOST_OF_TWO_STEPS]

    def _three_steps(self) -> Iterator[Vote]:
        """Through nodes of neither side, such as compound → gene → gene ← disease."""
        for first, last in itertools.product(self._starting_at(self.source), self._starting_at(self.target)):
            for middle in self._starting_at(first.end) if first.end not in (self.source, self.target) else ():
                if middle.end == last.end and middle.name not in (first.name, last.name):
                    name = f"{first.name}, {middle.name}, then {last.name}"
                    reached = Similarity(first.layer, middle.layer.reversed)
                    yield Vote(last.layer.reversed, reached, None, (name, None, None), FEW_WAYS, 0.5)

    def draft(self) -> Draft:
        paths: tuple[Vote | Overlap, ...] = (
            *self._one_step(),
            *self._two_steps(),
            *itertools.islice(self._three_steps(), _MOST_OF_THREE_STEPS),
        )
        terms = [
            *self._votes(),
            *self._parallel_votes(),
            *(term for path in paths for term in self._from_both_ends(path)),
        ]
        facts = (
            [(f"{step.name} count", step.layer.strengths) for step in self._starting_at(table)]
            for table in (self.source, self.target)
        )
        return Draft(terms, *facts)
