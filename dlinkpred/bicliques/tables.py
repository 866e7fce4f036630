"""Concepts and holes as tables under the user's ids."""

from collections import Counter

import numpy as np
import pyarrow as pa

from dlinkpred.bicliques.branches import Listing
from dlinkpred.bicliques.search import Search
from dlinkpred.engine.lazy import task
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.network import Network
from dlinkpred.io.output import Batches, Part

_CONCEPT_COLUMNS = ["extent_size", "intent_size", "extent", "intent"]


def concept_schema(network: Network) -> pa.Schema:
    extent, intent = pa.list_(network.sources.type), pa.list_(network.targets.type)
    return pa.schema(dict(zip(_CONCEPT_COLUMNS, [pa.int64(), pa.int64(), extent, intent])))


def hole_schema(network: Network) -> pa.Schema:
    return pa.schema({"source": network.sources.type, "target": network.targets.type})


def _name_concepts(listing: Listing, *sides: Ids) -> Part:
    sizes = [to_arrow(np.diff(indptr)) for indptr, _ in listing]
    members = [
        pa.ListArray.from_arrays(to_arrow(indptr.astype(np.int32)), side.take(nodes).values)
        for (indptr, nodes), side in zip(listing, sides)
    ]
    return pa.Table.from_arrays([*sizes, *members], _CONCEPT_COLUMNS), Counter()


def concept_parts(search: Search) -> Batches:
    for listings in search.listings():
        yield [task(_name_concepts, listing, *search.network.lazy_ids) for listing in listings]


def _name_holes(marks: Block, sources: Ids, targets: Ids, same_nodes: bool) -> Part:
    if same_nodes:
        marks = marks.where(marks.rows() != marks.indices)
    ends = [sources.take(marks.rows()).values, targets.take(marks.indices).values]
    return pa.Table.from_arrays(ends, ["source", "target"]), Counter()


def hole_parts(search: Search) -> Batches:
    network = search.network
    return [
        [task(_name_holes, block, *network.lazy_ids, network.same_nodes) for block in search.marks.blocks]
    ]
