"""The links of the types that are not predicted, as relations between the right tables of nodes.

An id is one node wherever it stands. Each end of each type joins the table whose nodes it shares, and
brings its other nodes along. An end that shares none starts a table of its own.
"""

from collections import Counter

import numpy as np
import pyarrow as pa

from dlinkpred.engine.execution import compute, compute_one, persist
from dlinkpred.engine.lazy import Lazy, task, tree_reduce
from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow, pruning
from dlinkpred.graph.clock import Clock
from dlinkpred.graph.ids import Ids, to_arrow
from dlinkpred.graph.keys import LinkList, distinct, from_keys, to_keys
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.graph.relations import Relation, unused_name
from dlinkpred.io import numbering
from dlinkpred.io.numbering import Encoded, Tally
from dlinkpred.io.readers import Source, limits

type Group = tuple[int, int, int]
"""The numbers of a type, and of the tables at its two ends."""

_CHANCE = 0.01
"""An end and a table that share fewer of their ids do so by chance, as a gene and a drug both called CAT."""


def with_other_types(
    network: Network, pieces: list[Lazy[Encoded]], source: Source, tally: Tally, by_column: bool
) -> Network:
    """`by_column` is for sides that share ids. Then only its column tells which side a node is on."""
    types = sorted(tally.other_types)
    if len(types) > limits.MAX_TYPES:
        raise InputError(
            f"{option('type')} names a column of {len(types) + 1:,} types; the limit is {limits.MAX_TYPES:,}"
        )
    if by_column:
        found = compute([numbering.node_table(pieces, [end], source)[0] for end in (0, 1)])
        joining = {name: nodes.texts for name, nodes in zip(network.target.tables, found)}
    else:
        joining = _sort_nodes(network, pieces, source, types)
    tables = {
        name: network.nodes[name].including(texts)
        if name in network.nodes
        else Ids.of_distinct(texts).with_type(source.id_types)
        for name, texts in joining.items()
    }
    listed = [
        table for table in (source.source_nodes, source.target_nodes) if table and table.num_columns > 1
    ]
    if tally.has_labels or listed:
        for number, name in enumerate(tables):
            tables[name] = _labelled(tables[name], pieces, [number] if by_column else [0, 1], listed)
    network = pruning.with_tables(network, tables)
    return network.with_evidence(*_relations(network, pieces, types, by_column))


def _sort_nodes(
    network: Network, pieces: list[Lazy[Encoded]], source: Source, types: list[str]
) -> dict[str, pa.Array]:
    """For the network's tables and for new ones, the ids of these pieces that belong there."""
    lazy_nodes = numbering.node_table(pieces, [0, 1], source)[0]
    parts = [task(_nodes_at_ends, piece, lazy_nodes, Ids(arrow.strings(types))) for piece in pieces]
    nodes, keys = compute([lazy_nodes, tree_reduce(distinct, parts)])
    ends, members = from_keys(keys)
    pending = dict(enumerate(np.split(members, np.searchsorted(ends, np.arange(1, 2 * len(types))))))
    names, sizes = list(network.nodes), [len(table) for table in network.nodes.values()]
    table_of = np.full(len(nodes), -1)
    for number, table in enumerate(network.nodes.values()):
        table_of[table.numbers(nodes.texts) >= 0] = number

    def shared(end: int) -> np.ndarray:
        counts = np.bincount(table_of[pending[end]] + 1, minlength=len(names) + 1)[1:]
        return counts * (counts >= _CHANCE * np.minimum(sizes, len(pending[end])))

    def join(end: int, number: int) -> None:
        new = pending[end][table_of[pending.pop(end)] < 0]
        table_of[new] = number
        sizes[number] += len(new)

    while pending:
        touched = {end: np.count_nonzero(shared(end)) for end in pending}
        # Ends that mix tables come last, since the others say more about a node.
        if pure := [end for end in pending if touched[end] == 1]:
            for end in pure:
                join(end, int(shared(end).argmax()))
        elif not touched[end := min(pending, key=touched.__getitem__)]:
            names.append(unused_name(f"{types[end // 2]} {('source', 'target')[end % 2]}", names))
            sizes.append(0)
            join(end, len(names) - 1)
        else:
            join(end, int(shared(end).argmax()))
    return {name: nodes.texts.filter(to_arrow(table_of == number)) for number, name in enumerate(names)}


def _nodes_at_ends(piece: Encoded, nodes: Ids, types: Ids) -> np.ndarray:
    """Keys of an end and a node that stands there. Type number t has the ends 2t and 2t + 1."""
    first_ends = 2 * types.numbers(piece.texts[2])[piece.numbers[2]]
    found = (nodes.numbers(piece.texts[end])[piece.numbers[end]] for end in (0, 1))
    return distinct([to_keys(first_ends + end, numbers) for end, numbers in enumerate(found)])


def _labelled(nodes: Ids, pieces: list[Lazy[Encoded]], ends: list[int], listed: list[pa.Table]) -> Ids:
    parts = [task(numbering.end_labels, piece, end) for piece in pieces for end in ends]
    tables = [compute_one(tree_reduce(numbering.one_label_each, parts)), *listed]
    if nodes.labels is not None:
        tables.append(arrow.table({"id": nodes.texts, "label": nodes.labels}))
    labels = numbering.one_label_each(tables)
    labelled = nodes if labels is None else nodes.with_labels(labels)
    return nodes if labelled.labels is None or labelled.labels.null_count == len(nodes) else labelled


def _relations(
    network: Network, pieces: list[Lazy[Encoded]], types: list[str], by_column: bool
) -> list[Relation]:
    names, tables = list(network.nodes), list(network.lazy_nodes.values())
    arguments = tables, Ids(arrow.strings(types)), by_column, network.reading.clock
    grouped = persist([task(_group_links, piece, *arguments) for piece in pieces])
    counts = sum(compute([task(_count_values, groups) for groups in grouped]), Counter[tuple[Group, str]]())
    groups = sorted({group for group, _ in counts})
    relations: list[Relation] = []
    for group in groups:
        name, joined = types[group[0]] or "no type", (names[group[1]], names[group[2]])
        count, times = counts[group, "links"], counts[group, "time"]
        if 0 < times < count:
            raise InputError(
                f"{count - times:,} of the {count:,} links of the type {name!r} have no time; fill them in, "
                f"or drop them with {option('where')}"
            )
        symmetric = network.symmetric and joined[0] == joined[1]
        parts = [
            task(_links_of, some, group, times > 0, counts[group, "weight"] > 0, symmetric)
            for some in grouped
        ]
        shape = len(network.nodes[joined[0]]), len(network.nodes[joined[1]])
        links = Links.of_parts(parts, shape, count, repeats=times > 0).balanced()
        if joined[0] == joined[1] and not symmetric and not times:
            symmetric = links.is_symmetric(by_weight=True)
        name = unused_name(name, [relation.name for relation in relations])
        relations.append(Relation(name, joined, symmetric, links, is_type=True))
    return relations


def _group_links(
    piece: Encoded, tables: list[Ids], types: Ids, by_column: bool, clock: Clock
) -> dict[Group, LinkList]:
    places, nodes = [], []
    for end in (0, 1):
        table_of, numbers = np.full((2, len(piece.texts[end])), -1)
        for number in [end] if by_column else range(len(tables)):
            found = tables[number].numbers(piece.texts[end])
            is_new = (found >= 0) & (table_of < 0)
            table_of[is_new], numbers[is_new] = number, found[is_new]
        places.append(table_of[piece.numbers[end]])
        nodes.append(numbers[piece.numbers[end]])
    links = piece.links(nodes[0], nodes[1], clock)
    kept = np.flatnonzero((places[0] != places[1]) | (nodes[0] != nodes[1]))
    shape = len(types), len(tables), len(tables)
    codes = np.ravel_multi_index((types.numbers(piece.texts[2])[piece.numbers[2]], *places), shape)
    order = kept[np.argsort(codes[kept], kind="stable")]
    found, firsts = np.unique(codes[order], return_index=True)
    groups = zip(*(numbers.tolist() for numbers in np.unravel_index(found, shape)))
    return {group: links.take(some) for group, some in zip(groups, np.split(order, firsts[1:]))}


def _count_values(groups: dict[Group, LinkList]) -> Counter[tuple[Group, str]]:
    """For each group, its links and those of them that have each link column."""
    counts = Counter({(group, "links"): len(links.keys) for group, links in groups.items()})
    for group, links in groups.items():
        for name, values in links.link_columns().items():
            counts[group, name] = int((~np.isnan(values)).sum())
    return counts


def _links_of(
    groups: dict[Group, LinkList], group: Group, timed: bool, weighted: bool, symmetric: bool
) -> LinkList:
    links = groups.get(group) or LinkList(np.empty(0, np.int64), time=np.empty(0), weight=np.empty(0))
    weight = np.nan_to_num(links.link_columns()["weight"], nan=1) if weighted else None
    links = LinkList(links.keys, time=links.time if timed else None, weight=weight)
    return links.both_ways() if symmetric else links
