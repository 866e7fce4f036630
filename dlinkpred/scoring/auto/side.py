"""The features that other relations give: attributes, similarities, and links of other types."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.scoring.auto.drafts import Draft
from dlinkpred.scoring.auto.layers import Layer, best_of_each_row, union, values_of, with_values
from dlinkpred.scoring.auto.neighbours import Similarity
from dlinkpred.scoring.auto.structure import Structure
from dlinkpred.scoring.auto.terms import Overlap, Vote

STRONGEST, MOST_SIMILAR = 256, 256
"""A node keeps this many of its weighted attributes, and of its weighted similarities."""
SHARPNESS = 3
ANY = 3
WAYS = slice(None)


@dataclass(frozen=True, eq=False)
class SideLinks(Bundle, tag="side-links"):
    name: str
    tables: list[str]
    symmetric: bool
    links: Block
    excludes_links: bool
    """Whether the target's links were taken out of it, so that its pairs say nothing about themselves."""


class Step(NamedTuple):
    """A relation, followed in one direction."""

    start: str
    end: str
    layer: Layer
    name: str

    @property
    def reversed(self) -> Step:
        return Step(self.end, self.start, self.layer.reversed, self.name)


def _split_signs(block: Block) -> Block:
    """Kernels take positive weights, so a column's negative values get a column of their own."""
    values = values_of(block)
    columns = 2 * block.indices + (values < 0)
    return Block(0, 2 * block.width, block.indptr, columns.astype(np.int32), weight=np.abs(values))


def _steps(side: SideLinks, node_tables: Sequence[str]) -> Iterator[Step]:
    (start, end), block = side.tables, side.links
    if block.time is not None:
        block = block.merged()
    block = with_values(block, block.weight)
    if start == end:
        block = block.where(block.rows() != block.indices)
    if block.weight is not None:
        is_joined = start == end or end in node_tables
        block = block.where(block.weight > 0 if is_joined else block.weight != 0)
        if (values_of(block) < 0).any():
            block, end = _split_signs(block), f"{end}, with signs"
        block = best_of_each_row(block, MOST_SIMILAR if start == end else STRONGEST)
        relative = values_of(block) / values_of(block).max(initial=1e-30)
        block = with_values(block, relative**SHARPNESS if start == end else relative)
    is_symmetric = side.symmetric and block.weight is None
    step = Step(start, end, Layer(f"side {side.name}", block, block if is_symmetric else None), side.name)
    yield step
    if not side.symmetric:
        yield step.reversed


def _with_self(layer: Layer) -> Layer:
    """So that two nodes are alike if one lists the other."""
    block, rows = layer.by_row, np.flatnonzero(layer.degrees + layer.reversed.degrees)
    own = LinkList(to_keys(rows, rows), weight=np.ones(len(rows), np.float32))
    links = with_values(block, values_of(block)).link_list()
    return Layer(f"{layer.name} and self", Block.of_keys([links, own], 0, block.height, block.width))


class Sides:
    def __init__(self, structure: Structure, tables: Sequence[str], sides: Sequence[SideLinks]) -> None:
        self.structure, (self.source, self.target) = structure, tables
        self.sides = sides
        self.steps = [step for side in sides for step in _steps(side, tables)]
        own = Step(self.source, self.target, structure.links, "links")
        self.link_steps = [own] if structure.graph.symmetric else [own, own.reversed]

    def starting_at(self, table: str) -> list[Step]:
        return [step for step in self.steps if step.start == table]

    def _similarities(self, table: str, links: Layer) -> list[tuple[Similarity, str]]:
        """In a bipartite network only nodes with links have a vote, so only they are listed."""
        if self.structure.graph.same_nodes:
            return [(Similarity(step.layer), f"similar by {step.name}") for step in self.starting_at(table)]
        return [
            (
                Similarity(
                    _with_self(step.layer) if step.end == table else step.layer, listed=links.degrees > 0
                ),
                f"similar by {step.name}",
            )
            for step in self.starting_at(table)
        ]

    def _votes(self) -> Iterator[Vote]:
        structure = self.structure
        of_sources = self._similarities(self.source, structure.links)
        of_targets = of_sources
        if not structure.graph.same_nodes:
            of_targets = self._similarities(self.target, structure.links.reversed)
        voted = structure.closed if structure.graph.same_nodes else structure.links
        for sources, targets in itertools.zip_longest(of_sources, of_targets):
            # A side that has run out of relations lends its usual similarity to the votes of both sides.
            of_rows, row_name = sources or (structure.of_sources, None)
            of_columns, column_name = targets or (structure.of_targets, None)
            both = (
                row_name
                if column_name in (None, row_name)
                else column_name
                if row_name is None
                else f"{row_name}, {column_name}"
            )
            yield Vote(voted, of_rows, of_columns, (row_name, column_name, both), WAYS)

    def _parallel_votes(self) -> Iterator[Vote]:
        """Of other relations between the two sides of a bipartite network."""
        structure = self.structure
        steps = [step for step in self.starting_at(self.source) if step.end == self.target]
        if not steps or structure.graph.same_nodes:
            return
        for step in steps:
            yield structure.votes_for(step.layer, f"{step.name} of similar nodes")
        pairs = union([structure.links.by_row, *(step.layer.by_row for step in steps)], *structure.graph.shape)
        any_type = Layer("links of any type", pairs)
        similarities = Similarity(any_type), Similarity(any_type.reversed)
        if ANY & 1: yield Vote(structure.links, *similarities, ("similar by links of any type",) * 3, share=0.5)
        if ANY & 2: yield Vote(any_type, *similarities, ("links of any type",) * 3, share=0)

    def _overlaps(self) -> Iterator[Overlap]:
        steps = [*self.steps, *self.link_steps]
        for (first, left), (second, right) in itertools.product(enumerate(steps), repeat=2):
            is_path = (left.start, left.end, right.start) == (self.source, right.end, self.target)
            if is_path and min(first, second) < len(self.steps):
                name = f"shared {left.name}" if left.name == right.name else f"{left.name}, then {right.name}"
                overlap = Overlap(left.layer, right.layer, name)
                if self.structure.graph.symmetric and first != second:
                    overlap = dataclasses.replace(overlap, part="of_row" if first < second else "of_column")
                yield overlap

    def _own_entries(self) -> Iterator[Overlap]:
        """What a relation between the two sides says of the pair itself."""
        telling = {side.name for side in self.sides if not side.excludes_links}
        steps = [
            step for step in self.starting_at(self.target) if step.end == self.source and step.name in telling
        ]
        for step in steps:
            overlap = Overlap(self.structure.identity, step.layer, step.name, share=0.25)
            if self.structure.graph.symmetric:
                yield dataclasses.replace(overlap, part="of_row")
                yield dataclasses.replace(overlap.flipped(), part="of_column")
            else:
                yield overlap

    def draft(self) -> Draft:
        facts = (
            [(f"{step.name} count", step.layer.strengths) for step in self.starting_at(table)]
            for table in (self.source, self.target)
        )
        return Draft([*self._votes(), *self._parallel_votes(), *self._overlaps(), *self._own_entries()], *facts)
