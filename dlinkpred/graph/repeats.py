"""Tells evidence that repeats the links to predict from evidence that only agrees with them.

Hidden links must leave the first. They must stay in the second: in a full table of similarities, the gaps
would be exactly the hidden links.
"""

from typing import Literal

import numpy as np

from dlinkpred.engine.execution import compute, compute_one
from dlinkpred.engine.lazy import task, tree_reduce
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.relations import Relation

type Repeat = Literal["pairs", "weights"]

_NEARLY_ALL = 0.9
_FEWEST_TWINS = 10


def repeat_of(target: Relation, relation: Relation) -> Repeat | None:
    """Whether the relation's pairs repeat the target's, either way round; or else its highest weights do.

    Its pairs do if most of them are links, or if it holds nearly all links but not most other pairs.
    """
    facing = [target.links] * (relation.tables == target.tables)
    if relation.tables == target.tables[::-1] and not target.symmetric:
        facing.append(target.transposed(relation.links.bounds).links)
    found = {_repeat(links, relation.links) for links in facing}
    return "pairs" if "pairs" in found else "weights" if "weights" in found else None


def repeats_under_other_ids(target: Relation, attributes: Relation) -> bool:
    """Whether most links lead to nodes that each have a twin: an attribute of exactly their neighbours."""
    twins = _column_hashes(attributes.links)[0]
    facing = [target] if target.symmetric else [target, target.transposed()]
    for links in (side.links for side in facing if side.tables[0] == attributes.tables[0]):
        hashes, degrees = _column_hashes(links)
        has_twin = np.isin(hashes, twins) & (degrees > 1)
        if has_twin.sum() >= _FEWEST_TWINS and 2 * degrees[has_twin].sum() > degrees[degrees > 1].sum():
            return True
    return False


def _column_hashes(links: Links) -> np.ndarray:
    """A hash of each column's rows, above the number of them."""
    return compute_one(tree_reduce(np.sum, [task(_hash_columns, block) for block in links.blocks], 0))


def _hash_columns(block: Block) -> np.ndarray:
    # Whole numbers this small add up exactly, in any order.
    noise = np.random.default_rng(0).integers(2**30, size=block.stop)[block.rows()]
    return np.array([np.bincount(block.indices, weights, block.width) for weights in (noise, None)])


def _repeat(links: Links, evidence: Links) -> Repeat | None:
    pairs = zip(links.cut(evidence.bounds).blocks, evidence.blocks)
    linked, listed, shared, strong = np.sum(compute([task(_count, *pair) for pair in pairs]), axis=0)
    holds_links = shared >= _NEARLY_ALL * linked > 0
    if 2 * listed < evidence.height * evidence.width and (holds_links or 2 * shared > listed):
        return "pairs"
    if shared >= _NEARLY_ALL * listed > 0:
        return "pairs"
    return "weights" if holds_links and shared >= _NEARLY_ALL * strong else None


def _count(links: Block, evidence: Block) -> tuple[int, int, int, int]:
    """Links, pairs of the evidence, pairs of both, and pairs that weigh as much as any of those."""
    evidence = evidence.merged()
    is_link = links.holds(evidence.keys())
    weights = np.ones(len(is_link)) if evidence.weight is None else evidence.weight
    strong = weights >= weights[is_link].min(initial=np.inf)
    return len(links.indices), len(is_link), int(is_link.sum()), int(strong.sum())
