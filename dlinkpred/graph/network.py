"""A network as the client sees it: ids and degrees here, links on the workers."""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Any, Literal

import numpy as np
lazy import dask.array
lazy import sparse

from dlinkpred.engine.execution import compute, current, persist, require_memory
from dlinkpred.engine.lazy import Lazy, literal, task, tree_reduce
from dlinkpred.errors import InputError, option
from dlinkpred.graph.blocks import Block, Graph
from dlinkpred.graph.ids import Ids
from dlinkpred.graph.keys import LinkList, to_keys
from dlinkpred.graph.links import Links, block_bounds
from dlinkpred.graph.reading import Reading
from dlinkpred.graph.relations import Relation, Role
from dlinkpred.graph.repeats import repeat_of

Kind = Literal["bipartite", "unipartite", "directed"]


def hash_parts(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def _column_degrees(block: Block) -> np.ndarray:
    return np.bincount(block.indices, minlength=block.width)


def _add_up(parts: list[np.ndarray]) -> np.ndarray:
    return np.asarray(sum(parts))


def _assemble_network(
    names: list[str],
    tables: list[Ids],
    outlines: list[tuple[Any, ...]],
    blocks: list[Block],
    reading: Reading,
) -> Network:
    target, *evidence = (
        Relation(name, joined, symmetric, Links.of_block(block), *rest)
        for (name, joined, symmetric, *rest), block in zip(outlines, blocks)
    )
    return Network.of_relations(dict(zip(names, tables)), target, evidence, reading=reading)


def _both_ways(block: Block) -> LinkList:
    return block.link_list().both_ways()


def _bare(block: Block) -> Block:
    return Block.of_keys([block.keys()], block.first, block.stop, block.width)


def _self_pairs(sources: Ids, targets: Ids) -> np.ndarray:
    columns = targets.numbers(sources.texts)
    return to_keys(np.flatnonzero(columns >= 0), columns[columns >= 0])


def _to_sparse(block: Block) -> Any:
    return sparse.COO.from_scipy_sparse(block.to_scipy())


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """Nodes, the relation whose missing links are wanted, and other relations as evidence.

    `dlinkpred.read` makes one, and every function that takes a file of links takes a network too. The ids
    and degrees are on the client, and the links are in blocks on the workers.

    Attributes
    ----------
    kind : {"bipartite", "unipartite", "directed"}
        Links join two sets of nodes, or one set without direction, or one set with direction.
    shape : tuple of int
        The numbers of sources and of targets.
    n_links : int
        A link without direction counts once.
    sources, targets : Ids
        The nodes of each side. `texts` has their ids as an Arrow array, and `labels` their labels or None.
    source_degrees, target_degrees : numpy.ndarray
        Each node's number of links, in the order of the ids.
    evidence : tuple of Relation
        The relations beside the one to predict, such as known absent links.

    Examples
    --------
    >>> import dlinkpred
    >>> network = dlinkpred.read([("ann", "tea"), ("ann", "jam"), ("bo", "tea")])
    >>> network.kind, network.shape, network.n_links
    ('bipartite', (2, 2), 3)
    >>> dict(zip(network.targets.texts.to_pylist(), network.target_degrees.tolist()))
    {'jam': 1, 'tea': 2}
    """

    nodes: dict[str, Ids]
    """The node tables: "source" and "target", or "node" for both; and any that only evidence joins."""
    target: Relation
    """Holds each pair once, with its first time."""
    source_degrees: np.ndarray
    target_degrees: np.ndarray
    columns: tuple[str, str] = ("source", "target")
    """The input's names for the two sides; other files of pairs are read by them."""
    files: tuple[str, ...] = ()
    """What it was read from, which no output may replace."""
    absent: Links | None = None
    """Pairs known to have no link, each once."""
    history: Links | None = None
    """If the links have times: every row of the input, repeats included, by source, target and time."""
    side: tuple[Relation, ...] = ()
    """All other evidence: attributes, similarities and links of other types."""
    absent_history: Links | None = None
    """Every row with a time that says "no link", if some repeat a pair or another row links theirs."""
    reading: Reading = dataclasses.field(default_factory=Reading)

    @staticmethod
    def of(kind: Kind, sources: Ids, targets: Ids, links: Links, **rest: Any) -> Network:
        """From links that hold each pair once; in a unipartite network, in both directions."""
        if kind == "bipartite":
            nodes, tables = {"source": sources, "target": targets}, ("source", "target")
        else:
            nodes, tables = {"node": sources}, ("node", "node")
        target = Relation("links", tables, kind == "unipartite", links, "target")
        return Network.of_relations(nodes, target, **rest)

    @staticmethod
    def of_rows(kind: Kind, sources: Ids, targets: Ids, rows: Links, **rest: Any) -> Network:
        """From links made with `repeats`. If they have times, all of them are kept as the history."""
        history = rows.balanced() if "time" in rows.persist().link_columns else None
        return Network.of(kind, sources, targets, rows.map(Block.merged), history=history, **rest)

    @staticmethod
    def of_relations(
        nodes: dict[str, Ids], target: Relation, evidence: Iterable[Relation] = (), **rest: Any
    ) -> Network:
        """Counts the degrees, and cuts the target into even blocks."""
        links = target.links
        degrees = [task(Block.degrees, block) for block in links.blocks]
        by_column = []
        if not target.symmetric:
            by_column = [tree_reduce(_add_up, [task(_column_degrees, block) for block in links.blocks])]
        persist([*links.blocks, *degrees, *by_column], "building blocks")
        source_degrees = np.concatenate(compute(degrees))
        target_degrees = compute(by_column)[0] if by_column else source_degrees
        target = target.with_links(links.cut(block_bounds(source_degrees)).persist())
        return Network(nodes, target, source_degrees, target_degrees, **rest).with_evidence(*evidence)

    def with_links(self, links: Links, evidence: Iterable[Relation] = ()) -> Network:
        """The same nodes with other links, and only the evidence that is given."""
        target = self.target.with_links(links)
        return Network.of_relations(self.nodes, target, evidence, **self.origin)

    def with_evidence(self, *relations: Relation, nodes: dict[str, Ids] | None = None) -> Network:
        """With more evidence, and the new node tables that it joins. A relation replaces one of its name."""
        nodes = (nodes or {}) | self.nodes
        side = {relation.name: relation for relation in self.side}
        own: dict[str, Any] = {}
        for relation in relations:
            shape = tuple(len(nodes[name]) for name in relation.tables)
            if (relation.links.height, relation.links.width) != shape:
                raise ValueError(f"the links of {relation.name!r} do not fit the tables {relation.tables}")
            relation.links.persist()
            if relation.role == "side":
                side[relation.name] = relation
            else:
                own[relation.role] = relation.links
        return dataclasses.replace(self, nodes=nodes, side=tuple(side.values()), **own)

    def with_absent(self, rows: Links) -> Network:
        """With these rows that say "no link". A pair that another row links is a link."""
        absent = rows.persist().map(Block.merged).cut(self.links.bounds).without(self.links).persist()
        count = absent.count()
        history = rows.balanced() if "time" in rows.link_columns and rows.count() > count else None
        return dataclasses.replace(self, absent=absent if count else None, absent_history=history)

    @property
    def evidence(self) -> tuple[Relation, ...]:
        """Every relation but the target. `role` tells known absent links and the history from the rest."""
        own: dict[Role, Links | None] = {
            "absent": self.absent,
            "history": self.history,
            "absent_history": self.absent_history,
        }
        tables = self.target.tables
        found = [Relation(role, tables, self.symmetric, links, role) for role, links in own.items() if links]
        return *found, *self.side

    @property
    def origin(self) -> dict[str, Any]:
        """The fields that say where the network came from, which any network made from it keeps."""
        return {"columns": self.columns, "files": self.files, "reading": self.reading}

    @property
    def other_types(self) -> tuple[Relation, ...]:
        """The other link types that join the target's own tables, either way round."""
        tables = sorted(self.target.tables)
        return tuple(other for other in self.side if other.is_type and sorted(other.tables) == tables)

    def linked_otherwise(self) -> dict[str, Links]:
        """For each of `other_types` by name, the pairs that it links, laid out as `links` is."""
        found = {}
        for other in self.other_types:
            links = other.links.map(_bare)
            if other.tables != self.target.tables:
                links = links.transposed(self.links.bounds)
            found[other.name] = links.cut(self.links.bounds)
        return found

    def unranked(self, keep_linked: bool = False) -> Links | None:
        """The pairs beside the links that are no candidates, without link columns.

        Those are known absent links, pairs linked under another type, and a node's source with its own target
        in a graph that is read as bipartite.
        """
        parts = [self.absent.map(_bare)] if self.absent else []
        parts += [] if keep_linked else self.linked_otherwise().values()
        if self.bipartite and self.reading.one_node_set:
            parts.append(Links.of_keys([task(_self_pairs, *self.lazy_ids)], self.links.bounds, self.shape[1]))
        return reduce(Links.union, parts).cut(self.links.bounds).persist() if parts else None

    def hiding(self, hidden: Links, kept: Links | None = None) -> Network:
        """The network without these links, and without whatever in its evidence would give them away.

        A caller that has the other links at hand gives them as `kept`, which saves looking them up.
        """
        evidence = self._evidence_without(hidden, self.evidence)
        return self.with_links(kept or self.links.without(hidden), evidence)

    def _evidence_without(self, hidden: Links, evidence: Iterable[Relation]) -> list[Relation]:
        known = self.target.with_links(self.links.union(hidden))
        # A side relation may repeat a directed target either way round, so it loses pairs both ways. It
        # loses the known ones too: else a gap beside a known link would show that the reverse one is hidden.
        telling = known if self.kind == "directed" else self.target.with_links(hidden)
        found = []
        for relation in evidence:
            if relation.role != "side":
                found.append(relation.with_links(relation.links.without(hidden)))
            elif relation.is_type or (repeat := repeat_of(known, relation)) == "pairs":
                found.append(relation.without_pairs(telling))
            elif repeat == "weights":  # both its entries and its gaps would tell
                found.append(relation.with_links(relation.links.without(relation.links)))
            else:
                found.append(relation)
        return found

    def require_times(self) -> None:
        if not self.timed:
            raise InputError(f"this network's links have no times; name their column with {option('time')}")

    def before(self, cutoff: float) -> Network:
        """The network as it was just before `cutoff`, on the same nodes.

        Evidence without times stays, except where it would give away a later link.
        """
        self.require_times()
        links = (self.history or self.links).map(Block.before, cutoff).map(Block.merged).persist()
        later = self.links.without(links)
        evidence = []
        for relation in self.evidence:
            if "time" in relation.links.link_columns:
                evidence.append(relation.with_links(relation.links.map(Block.before, cutoff)))
            else:
                evidence += self._evidence_without(later, [relation])
        then = self.with_links(links, evidence)
        if not (rows := then.absent_history):
            return then
        # A pair that is linked only later was still known to be absent then.
        dropped = rows.without(self.links).without(self.absent or rows.emptied())
        absent = rows.without(dropped).without(links).map(Block.merged).persist()
        return dataclasses.replace(then, absent=absent)

    @property
    def links(self) -> Links:
        return self.target.links

    @property
    def sources(self) -> Ids:
        return self.nodes[self.target.tables[0]]

    @property
    def targets(self) -> Ids:
        return self.nodes[self.target.tables[1]]

    @property
    def same_nodes(self) -> bool:
        """Whether sources and targets are one set of nodes, so that no node pairs with itself."""
        return self.target.same_nodes

    @property
    def symmetric(self) -> bool:
        """Whether links have no direction. `links` then holds each one both ways."""
        return self.target.symmetric

    @property
    def bipartite(self) -> bool:
        return not self.same_nodes

    @property
    def kind(self) -> Kind:
        if self.bipartite:
            return "bipartite"
        return "unipartite" if self.symmetric else "directed"

    @property
    def timed(self) -> bool:
        return "time" in self.links.link_columns

    @property
    def weighted(self) -> bool:
        return "weight" in self.links.link_columns

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), len(self.targets)

    @property
    def n_nodes(self) -> int:
        return len(self.sources) if self.same_nodes else sum(self.shape)

    @cached_property
    def n_entries(self) -> int:
        """The ones in the matrix: twice the links of a symmetric network."""
        return int(self.source_degrees.sum())

    @property
    def n_links(self) -> int:
        return self.n_entries // 2 if self.symmetric else self.n_entries

    @property
    def n_pairs(self) -> int:
        height, width = self.shape
        ordered = height * (width - 1) if self.same_nodes else height * width
        return ordered // 2 if self.symmetric else ordered

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the kind, the ids, and every relation's links with their columns."""
        parts = [self.kind.encode(), *self.sources.content(), *self.targets.content(), *self.links.digests]
        for name in sorted(self.nodes.keys() - self.target.tables):
            parts += [name.encode(), *self.nodes[name].content()]
        for relation in self.evidence:
            parts += [repr(relation.outline).encode(), *relation.links.balanced().digests]
        return hash_parts(parts)

    @cached_property
    def lazy_nodes(self) -> dict[str, Lazy[Ids]]:
        """The node tables, sent to the workers once."""
        return dict(zip(self.nodes, persist([literal(table, "ids") for table in self.nodes.values()])))

    @property
    def lazy_ids(self) -> tuple[Lazy[Ids], Lazy[Ids]]:
        """The sources and the targets, on the workers."""
        sources, targets = (self.lazy_nodes[name] for name in self.target.tables)
        return sources, targets

    @property
    def graph_bytes(self) -> int:
        """The peak of building a `Graph`, which sorts the links as keys."""
        return 30 * self.n_links + 24 * self.n_nodes

    @cached_property
    def graph(self) -> Lazy[Graph]:
        """All links on one worker, for the methods that follow paths."""
        require_memory(self.graph_bytes, "the whole network", "mf-nss, mf-rns and pa work from blocks")
        return persist([self.target.graph()])[0]

    @cached_property
    def transposed(self) -> Network:
        """With sources and targets swapped. The node tables keep their names."""
        if self.symmetric:
            return self
        target = self.target.transposed(block_bounds(self.target_degrees))
        target.links.persist("transposing")
        swapped = Network(self.nodes, target, self.target_degrees, self.source_degrees, **self.origin)
        return swapped.with_evidence(
            *(relation if relation.role == "side" else relation.transposed() for relation in self.evidence)
        )

    @cached_property
    def undirected(self) -> Network:
        """For methods that know no direction: a directed network's links both ways, with no evidence."""
        if self.kind != "directed":
            return self
        parts = [task(_both_ways, block) for block in self.links.blocks]
        links = Links.of_keys(parts, self.links.bounds, self.shape[1])
        target = dataclasses.replace(self.target, symmetric=True, links=links)
        return Network.of_relations(self.nodes, target, **self.origin)

    @cached_property
    def in_one_piece(self) -> Lazy[Network]:
        """This network inside a task, where a whole small job can run on it."""
        relations = self.target, *self.evidence
        outlines = [relation.outline for relation in relations]
        blocks = [relation.links.whole() for relation in relations]
        tables = list(self.lazy_nodes.values())
        return persist([task(_assemble_network, list(self.nodes), tables, outlines, blocks, self.reading)])[0]

    def to_dask(self) -> Any:
        """The matrix of `sources` by `targets`, as a Dask array of `sparse` chunks."""
        current().carry_sparse_arrays()
        empty = sparse.zeros((0, 0), np.float32)
        chunks = [
            dask.array.from_delayed(
                dask.delayed(_to_sparse)(dask.delayed(block.future or block.value, traverse=False)),
                (stop - first, self.shape[1]),
                meta=empty,
            )
            for block, (first, stop) in zip(self.links.blocks, itertools.pairwise(self.links.bounds))
        ]
        return dask.array.concatenate(chunks)

    def describe(self) -> str:
        nodes = "{:,} × {:,}".format(*self.shape) if self.bipartite else f"{self.n_nodes:,}"
        return f"{self.kind}, {nodes} nodes, {self.n_links:,} links"

    def __repr__(self) -> str:
        return f"<Network: {self.describe()}>"
