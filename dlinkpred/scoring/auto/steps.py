"""Other relations as steps of a path: attributes, similarities, and links of other types."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.progress import note
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.network import Network
from dlinkpred.graph.relations import Relation
from dlinkpred.graph.repeats import repeat_of
from dlinkpred.scoring.auto.layers import Layer, best_of_each_row, both_ways, values_of, with_values

MOST_RELATIONS = 16
_STRONGEST = 256
"""A node keeps this many of a relation's weighted links."""
_SHARPNESS = 3
"""Similarities are raised to this power, as tables of them give unlike nodes a good part of the maximum."""


@dataclass(frozen=True, eq=False)
class SideLinks(Bundle, tag="side-links"):
    name: str
    tables: list[str]
    symmetric: bool
    links: Block
    excludes_links: bool
    """Whether the target's links were taken out of it, so that its pairs say nothing about themselves."""


def _coverage(network: Network, relation: Relation) -> float:
    """The largest share of the target's links that have an end in the relation."""
    degrees = dict(zip(network.target.tables, (network.source_degrees, network.target_degrees)))
    ways = (way for way in (relation, relation.transposed()) if way.tables[0] in degrees)
    return (
        max((degrees[way.tables[0]][way.links.degrees() > 0].sum() for way in ways), default=0)
        / network.n_entries
    )


def with_usable_sides(network: Network) -> Network:
    """Keeps the relations that touch most links, and takes the links out of any that would give them away.

    Such a relation is marked as a type. It then looks the same in each fold as it does to ranked pairs.
    """
    relations = list(network.side)
    if len(relations) > MOST_RELATIONS:
        relations.sort(key=lambda relation: -_coverage(network, relation))
        unused = ", ".join(relation.name for relation in relations[MOST_RELATIONS:])
        note(f"auto uses the {MOST_RELATIONS} other relations that touch most links, and not {unused}")
    usable = []
    for relation in relations[:MOST_RELATIONS]:
        repeat = "pairs" if relation.is_type else repeat_of(network.target, relation)
        if repeat == "weights":
            relation = relation.with_links(relation.links.without(relation.links))
        usable.append(
            dataclasses.replace(relation.without_pairs(network.target), is_type=True) if repeat else relation
        )
    return dataclasses.replace(network, side=()).with_evidence(*usable) if usable else network


class Step(NamedTuple):
    """A relation, followed in one direction from one node table to another."""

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
    columns = (2 * block.indices + (values < 0)).astype(np.int32)
    return Block(0, 2 * block.width, block.indptr, columns, weight=np.abs(values))


def steps_of(side: SideLinks, target_tables: Sequence[str], is_directed: bool) -> Iterator[Step]:
    """A relation within one table keeps its direction only if the target has one."""
    start, end = side.tables
    block = side.links if side.links.time is None else side.links.merged()
    is_weighted, is_two_way = block.weight is not None, start == end and (side.symmetric or not is_directed)
    # Embeddings have signs. A relation with times could have them in some folds only.
    if end not in (start, *target_tables) and side.links.time is None and (values_of(block) < 0).any():
        block, end = _split_signs(block), f"{end}, with signs"
    is_kept = (values_of(block) > 0) & (block.rows() != block.indices if start == end else True)
    block = with_values(block, block.weight).where(is_kept)
    if is_two_way and not side.symmetric:
        block = both_ways(block)
    if is_weighted:
        block = best_of_each_row(block, _STRONGEST)
        relative = values_of(block) / values_of(block).max(initial=1e-30)
        block = with_values(block, relative**_SHARPNESS if start == end else relative)
    step = Step(start, end, Layer(f"side {side.name}", block), side.name)
    yield step
    if not is_two_way:
        yield step.reversed
