"""Builds a network from rows of text ids: number the nodes, then send each link to its block."""

from collections import Counter
from dataclasses import replace

import numpy as np

from dlinkpred.engine.execution import compute, compute_one, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.errors import InputError, near_miss, option
from dlinkpred.graph import arrow, ids
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import LinkList
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Kind, Network
from dlinkpred.io import numbering
from dlinkpred.io.account import report_links
from dlinkpred.io.link_types import with_other_types
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import Source
from dlinkpred.io.times import choose_clock


def ingest(source: Source, name: str, asked_kind: Kind | None = None) -> Network:
    """Read an opened input, and say in one line what it held. `name` stands for it in messages."""
    kind = source.kind or "bipartite"
    pieces = map_pieces(source, numbering.encode, kind != "bipartite")
    tally = numbering.tally(pieces)
    _require_links(source, name, tally)
    clock = choose_clock(name, tally.time_spans)
    ends = [[0], [1]] if kind == "bipartite" else [[0, 1]]
    nodes, remarks = zip(*(numbering.node_table(pieces, some, source, tally.has_labels) for some in ends))
    found = compute([*nodes, *remarks], "numbering nodes")
    sources, targets = found[0], found[len(nodes) - 1]
    shared = compute_one(task(_shared_ids, *nodes)) if kind == "bipartite" and _may_ask(source) else []
    if shared and source.kind is None:
        raise InputError(
            f"both columns of {name} hold ids such as {', '.join(map(repr, shared))}: if an id is one node "
            f"in either column, give {option('kind', 'unipartite')}, or {option('kind', 'directed')} for "
            f"links with a direction; if the columns name unlike things, give {option('kind', 'bipartite')}"
        )

    def number(positive: bool) -> list[Lazy[LinkList]]:
        arguments = nodes[0], nodes[-1], kind != "bipartite", clock, positive
        return persist(
            [task(numbering.number_links, piece, *arguments) for piece in pieces], "numbering links"
        )

    absent, linked = number(False) if tally.absent else [], number(True)
    others = persist([task(getattr, piece, "others") for piece in pieces]) if tally.other_types else []
    del pieces[:]
    reading = replace(source.reading, clock=clock, one_node_set=source.one_node_set and kind == "bipartite")

    def build(kind: Kind, mirrored: bool, parts: list[Lazy[LinkList]]) -> Network:
        shape, symmetric = (len(sources), len(targets)), kind == "unipartite"
        timed = reading.time is not None
        rows = gather(parts, shape, tally.linked, symmetric, mirrored, timed)
        del parts[:]  # each is freed as soon as its blocks are made
        origin = {"columns": source.columns, "files": source.files, "reading": reading}
        network = (Network.of_rows if timed else Network.of)(kind, sources, targets, rows, **origin)
        if not absent:
            return network
        return network.with_absent(gather(absent, shape, tally.absent, symmetric, mirrored, timed))

    # A format may say "directed" of links that all go both ways.
    may_be_symmetric = kind == "directed" and asked_kind is None
    network = build(kind, source.mirrored, list(linked) if may_be_symmetric else linked)
    if may_be_symmetric and _goes_both_ways(network):
        network, source = build("unipartite", True, linked), replace(source, directed=False, mirrored=True)
    del linked[:]
    if reading.predict is not None:
        network = replace(network, target=replace(network.target, name=reading.predict))
    if others:
        network = with_other_types(network, others, source, tally, by_column=bool(shared))
    report_links(name, source, network, tally, [remark for some in found[len(nodes) :] for remark in some])
    return network


def gather(
    parts: list[Lazy[LinkList]],
    shape: tuple[int, int],
    count: int,
    symmetric: bool,
    mirrored: bool,
    repeats: bool,
) -> Links:
    """About `count` rows in blocks; if `symmetric`, both ways. `mirrored` rows list each link twice."""
    if symmetric:
        parts = [task(_both_ways, part, mirrored) for part in parts]
    return Links.of_parts(parts, shape, count * (1 + symmetric), repeats)


def _both_ways(links: LinkList, mirrored: bool) -> LinkList:
    if mirrored and links.weight is not None:
        links = replace(links, weight=links.weight / 2)
    return links.both_ways()


def _goes_both_ways(network: Network) -> bool:
    has_equal_degrees = np.array_equal(network.source_degrees, network.target_degrees)
    relations = filter(None, [network.links, network.absent])
    return has_equal_degrees and all(links.is_symmetric(by_weight=True) for links in relations)


def _may_ask(source: Source) -> bool:
    """Whether it matters if the two sides share ids."""
    return source.kind is None or source.reading.type is not None


def _shared_ids(sources: Ids, targets: Ids) -> list[str]:
    small, large = (numbering.plain(side.texts) for side in sorted([sources, targets], key=len))
    shared = np.flatnonzero(Ids(ids.factorize(small)[1]).exact_numbers(large) >= 0)
    return list(large.take(arrow.integers(shared[:3])).to_pylist())


def _require_links(source: Source, name: str, tally: numbering.Tally) -> None:
    if source.doubt and source.doubt[0] == tally.rows:
        raise InputError(source.doubt[1])
    if tally.linked:
        return
    if tally.other_types and not tally.absent:
        types, wanted = [name for name, _ in tally.other_types.most_common() if name], source.reading.predict
        cause = (
            f"has no link of the type {wanted!r}"
            if wanted
            else f"needs {option('predict')} beside {option('type')}"
        )
        example = near_miss(wanted or "", types) or next(iter(types), "")
        listed = ", ".join(name[:40] for name in types[:20]) + (", …" if len(types) > 20 else "")
        raise InputError(
            f"{name} {cause}; its types are {listed}, so give for example {option('predict', example)}"
        )
    reasons = +tally.dropped + Counter({"known absent": tally.absent})
    raise InputError(
        f"{name} has no links" + "".join(f"; {n:,} rows {reason}" for reason, n in reasons.items())
    )
