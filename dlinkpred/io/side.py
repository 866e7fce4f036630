"""Side information: attributes and similarities of a network's nodes, as relations."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow, ids, pruning
from dlinkpred.graph.clock import Clock
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.network import Network
from dlinkpred.graph.relations import Relation, unused_name
from dlinkpred.graph.repeats import repeat_of, repeats_under_other_ids
from dlinkpred.io import numbering
from dlinkpred.io.account import report
from dlinkpred.io.ingest import gather
from dlinkpred.io.network_rows import open_network
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import Source
from dlinkpred.io.readers.side_inputs import open_side
from dlinkpred.io.readers.source import SideOptions
from dlinkpred.io.readers.vocabulary import KEYS, is_nameless, words_of

_UNTELLING = frozenset(
    ("source", "target", "src", "dst", "from", "to", "node", "other", "neighbor", "neighbour")
)
_ATTRIBUTES = frozenset(
    ("attribute", "feature", "word", "term", "token", "tag", "category", "genre", "class")
)


def with_side(network: Network, option_name: str, data: Any, name: str, encoding: str | None) -> Network:
    """With one input of the option `side`, `source_side` or `target_side`, and the nodes that it adds."""
    end = _end_of(network, option_name)
    table = network.target.tables[end]
    is_node = partial(_is_node, network.nodes[table])
    options = SideOptions(node_column=network.columns[end], is_node=is_node, encoding=encoding)
    source = open_network(data, with_weights=True) if isinstance(data, Network) else open_side(data, options)
    pieces = map_pieces(source, numbering.encode)
    tally = numbering.tally(pieces)
    is_graph = source.kind in ("unipartite", "directed")
    ends = [[0, 1]] * 2 if is_graph else [[0], [1]]
    named, others = compute([numbering.node_table(pieces, some, source)[0] for some in ends])
    matched = _count_shared(named, network.nodes[table])
    if not matched or not tally.linked + tally.absent:
        raise _no_match(network, option_name, name, named, others)
    side = _Side(source, pieces, tally.linked + tally.absent)
    other_table = table if is_graph else _table_of_others(network, end, side, named, others)
    word = _telling_name(source.columns[1])
    if other_table is None:
        other_table, meaning = unused_name(word or "attribute", network.nodes), f"{len(others):,} attributes"
        tables = {other_table: others}
    else:
        meaning = "a similarity" if other_table == table else f"links to the {other_table} nodes"
        tables = {other_table: network.nodes[other_table].including(others.texts)}
    tables[table] = tables.get(table, network.nodes[table]).including(named.texts)
    added = len(tables[table]) - len(network.nodes[table])
    network = pruning.with_tables(network, tables)
    relation = side.relation(network, (table, other_table))
    if other_table not in network.target.tables and repeats_under_other_ids(network.target, relation):
        raise InputError(
            f"{name} repeats the links under other ids, so it would give hidden links away; leave it out, or "
            "name its columns by the nodes' own ids"
        )
    if relation.same_nodes and not relation.symmetric:
        relation = replace(relation, symmetric=relation.links.is_symmetric(by_weight=True))
    called = "similar" if relation.same_nodes else word or "attribute"
    relation = replace(relation, name=unused_name(called, [other.name for other in network.side]))
    count = relation.links.count() // (1 + relation.symmetric)
    facts = [f"{meaning}, {count:,} links", f"{matched:,} of its {len(named):,} ids matched"]
    facts += [f"{added:,} nodes added"] * bool(added)
    report(name, source, tally, facts, routine=["of weight 0"], links=count, matched=matched)
    return replace(network.with_evidence(relation), files=(*network.files, *source.files))


class _Side:
    """The rows of one input, which can be tried as a relation between any two tables."""

    def __init__(self, source: Source, pieces: list[Lazy[numbering.Encoded]], count: int) -> None:
        self.source, self._pieces, self._count = source, pieces, count

    def relation(self, network: Network, tables: tuple[str, str]) -> Relation:
        rows, columns = (network.nodes[name] for name in tables)
        arguments = literal(rows), literal(columns), tables[0] == tables[1], Clock()
        parts = [task(numbering.number_links, piece, *arguments) for piece in self._pieces]
        symmetric = self.source.kind == "unipartite"
        links = gather(parts, (len(rows), len(columns)), self._count, symmetric, self.source.mirrored, False)
        return Relation("", tables, symmetric, links.balanced())


def _table_of_others(network: Network, end: int, side: _Side, named: Ids, others: Ids) -> str | None:
    """The table whose ids the second column holds; None if they are attributes."""
    own, opposite = network.target.tables[end], network.target.tables[1 - end]
    tables = network.nodes | {own: network.nodes[own].including(named.texts)}
    shares = {
        name: _count_shared(others, ids) / min(len(others), len(ids) or 1) for name, ids in tables.items()
    }
    # As attributes, a copy of the links would escape the care that hidden links are given.
    if shares[opposite] and repeat_of(network.target, side.relation(network, (own, opposite))):
        return opposite
    if not ids.are_whole_numbers(others.texts):
        best = max([own, *tables], key=shares.__getitem__)
        return best if shares[best] > 0.5 else None
    # Genres 1 to 20 are no films 1 to 20, so numbers need more than to match.
    if side.source.is_matrix:
        return own if len(others) == len(named) == _count_shared(others, named) else None
    first, second, own_name, opposite_name = map(
        _telling_name, (*side.source.columns, network.columns[end], network.columns[1 - end])
    )
    if second and second in (first, own_name, opposite_name):
        table = own if second in (first, own_name) else opposite
        return table if shares[table] else None
    is_as_varied = 4 * len(others) >= len(named) and _count_shared(others, tables[own]) >= 0.75 * len(others)
    return own if is_as_varied and second.removesuffix("s") not in _ATTRIBUTES else None


def _telling_name(column: str) -> str:
    """What a column's name says its ids are: "movie" for movieId_2, and nothing for `other`."""
    words = [] if is_nameless(column) else words_of(column)
    return " ".join(
        word for word in words if len(word) > 1 and word.isalpha() and word not in KEYS | _UNTELLING
    )


def _count_shared(some: Ids, table: Ids) -> int:
    return int(np.count_nonzero(table.numbers(some.texts) >= 0))


def _is_node(nodes: Ids, text: str) -> bool:
    return bool(nodes.numbers(arrow.strings([text]))[0] >= 0)


def _end_of(network: Network, option_name: str) -> int:
    if network.bipartite and option_name == "side":
        raise InputError(
            f"{option('side')} is for one set of nodes, but the network is bipartite; give "
            f"{option('source_side')} or {option('target_side')}"
        )
    if network.same_nodes and option_name != "side":
        raise InputError(
            f"the network has one set of nodes, so give {option('side')} for {option(option_name)}"
        )
    return int(option_name == "target_side")


def _no_match(network: Network, option_name: str, name: str, named: Ids, others: Ids) -> InputError:
    end = _end_of(network, option_name)
    nodes, opposite = (network.nodes[network.target.tables[at]] for at in (end, 1 - end))
    if not len(named) or _count_shared(named, nodes):
        return InputError(f"{name} has no rows with a value")
    found, wanted = (
        ", ".join(repr(text[:40]) for text in some.texts[:3].to_pylist()) for some in (named, nodes)
    )
    if _count_shared(named, opposite):
        fix = f"give it as {option(('target_side', 'source_side')[end])}"
    elif _count_shared(others, nodes):
        fix = "name the column of the nodes `node` in its header, or put it first"
    else:
        fix = f"its first column must hold ids such as {wanted}"
    return InputError(f"none of the ids in {name}, such as {found}, is a {network.target.tables[end]}; {fix}")
