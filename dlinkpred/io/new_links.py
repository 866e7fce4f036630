"""Links that a model has not seen, added to its network."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.ids import to_arrow
from dlinkpred.graph.keys import LinkList
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.io import numbering
from dlinkpred.io.account import report
from dlinkpred.io.ingest import gather
from dlinkpred.io.pairs import open_pairs_of
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.reading import name_of


class Extended(NamedTuple):
    network: Network
    """With the old links and the new. New sources come after the old ones, so every node keeps its number."""
    rows: np.ndarray
    """The sources that the new links name: sorted int32."""


def with_new_links(network: Network, data: Any) -> Extended:
    """Reads links as the network's own were read, as far as they have its columns.

    Without times they are the latest links, and without weights each has the mean weight. Links to unknown
    targets are left out and counted. Where links have no direction, either end may be new.

    >>> import dlinkpred
    >>> network, rows = with_new_links(dlinkpred.read([("bo", "tea"), ("bo", "jam")]), [("al", "tea")])
    >>> network.sources.texts.to_pylist(), network.n_links, rows.tolist()
    (['bo', 'al'], 3, [1])
    """
    name, source = name_of(data), open_pairs_of(network, data, links=True, where_option=None)
    pieces = map_pieces(source, numbering.encode, network.same_nodes)
    tally = numbering.tally(pieces)
    unlisted = dataclasses.replace(source, target_nodes=None, keeps_order=False)
    ends = [[0], [0, 1]] if network.symmetric else [[0]]
    named = compute([numbering.node_table(pieces, some, unlisted)[0] for some in ends])
    old = network.sources
    sources = old.followed_by(named[-1].texts.filter(to_arrow(old.numbers(named[-1].texts) < 0)))
    nodes = network.nodes | {network.target.tables[0]: sources}
    tables = [nodes[table] for table in network.target.tables]
    shape, defaults = (len(tables[0]), len(tables[1])), _usual_values(network)

    def number(positive: bool) -> list[Lazy[LinkList]]:
        arguments = *map(literal, tables), network.same_nodes, network.reading.clock, positive
        return [task(_number, piece, name, defaults, *arguments) for piece in pieces]

    def added(links: Links | None, parts: list[Lazy[LinkList]]) -> Links:
        new = gather(parts, shape, tally.rows, network.symmetric, source.mirrored, repeats=True)
        if links is None:
            return new
        links = links.padded(*shape)
        return links.with_rows(new, repeats=network.timed) if parts else links

    linked, absent = number(True), number(False) if tally.absent else []
    counts = compute([task(_count, part) for part in (*linked, *absent)])
    tally.dropped["to unknown targets"] = tally.linked + tally.absent - sum(counts)
    tally.dropped["of other types"] = tally.other_types.total()
    tally.linked, tally.absent = sum(counts[: len(linked)]), sum(counts[len(linked) :])
    tally.other_types.clear()
    if not tally.linked + tally.absent:
        reasons = "".join(f"; {count:,} rows {reason}" for reason, count in (+tally.dropped).items())
        raise InputError(f"{name} has no link to a target of the model{reasons}")
    rows = added(network.history or network.links, linked)
    evidence = [
        relation.with_links(relation.links.padded(*(len(nodes[table]) for table in relation.tables)))
        for relation in network.side
    ]
    history = rows.balanced() if network.timed else None
    target = network.target.with_links(history.map(Block.merged) if history else rows)
    extended = Network.of_relations(nodes, target, evidence, history=history, **network.origin)
    if (known_absent := network.absent_history or network.absent) or absent:
        extended = extended.with_absent(added(known_absent, absent))
    asked = np.union1d(sources.numbers(named[0].texts), np.arange(len(old), len(sources))).astype(np.int32)
    facts = [f"{tally.linked:,} links of {len(asked):,} sources, {len(sources) - len(old):,} of them new"]
    report(name, source, tally, facts, links=tally.linked)
    return Extended(dataclasses.replace(extended, files=(*network.files, *source.files)), asked)


def _number(piece: numbering.Encoded, name: str, defaults: dict[str, float], *arguments: Any) -> LinkList:
    try:
        links = numbering.number_links(piece, *arguments)
    except RowError as error:
        raise InputError(f"{name}: {error.cause}") from None
    columns = {column: np.full(len(links.keys), value) for column, value in defaults.items()}
    return LinkList(links.keys, **columns | links.link_columns())


def _count(links: LinkList) -> int:
    return len(links.keys)


def _usual_values(network: Network) -> dict[str, float]:
    """For each of the network's link columns, what a new link has that does not say."""
    if not network.links.link_columns:
        return {}
    rows = network.history or network.links
    _, latest, totals, counts = zip(*compute([task(Block.summary, block) for block in rows.blocks]))
    values = {"time": float(np.nextafter(max(latest), np.inf)), "weight": sum(totals) / sum(counts)}
    return {name: values[name] for name in rows.link_columns}
