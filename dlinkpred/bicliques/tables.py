"""Concepts and holes as tables under the user's ids."""

from collections import Counter

import numpy as np
import pyarrow as pa

from dlinkpred.bicliques.branches import Listing
from dlinkpred.bicliques.search import Search
from dlinkpred.engine.lazy import task
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.io.output import Batches, Part

_IDS = pa.list_(pa.string())
CONCEPTS = pa.schema(
    [("extent_size", pa.int64()), ("intent_size", pa.int64()), ("extent", _IDS), ("intent", _IDS)]
)
HOLES = pa.schema([("source", pa.string()), ("target", pa.string())])


def _name_concepts(listing: Listing, *sides: Ids) -> Part:
    sizes = [to_arrow(np.diff(indptr)) for indptr, _ in listing]
    members = [
        pa.ListArray.from_arrays(to_arrow(indptr.astype(np.int32)), side.texts.take(to_arrow(nodes)))
        for (indptr, nodes), side in zip(listing, sides)
    ]
    return pa.Table.from_arrays([*sizes, *members], schema=CONCEPTS), Counter()


def concept_parts(search: Search) -> Batches:
    for listings in search.listings():
        yield [task(_name_concepts, listing, *search.network.lazy_ids) for listing in listings]


def _name_holes(marks: Block, sources: Ids, targets: Ids, same_nodes: bool) -> Part:
    if same_nodes:
        marks = marks.where(marks.rows() != marks.indices)
    ends = [sources.take(marks.rows()).texts, targets.take(marks.indices).texts]
    return pa.Table.from_arrays(ends, schema=HOLES), Counter()


def hole_parts(search: Search) -> Batches:
    network = search.network
    return [
        [task(_name_holes, block, *network.lazy_ids, network.same_nodes) for block in search.marks.blocks]
    ]
