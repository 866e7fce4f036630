"""Link columns and evidence, against the same steps on plain lists of rows."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

from dlinkpred.engine.execution import compute_one
from dlinkpred.errors import InputError
from dlinkpred.graph import pruning
from dlinkpred.graph.relations import Relation
from tests import networks
from tests.networks import ALL_KINDS, links_of_rows, network_of, random_matrix, rich_network, rows_of

pytestmark = pytest.mark.usefixtures("small_blocks")
each_kind = pytest.mark.parametrize("kind", ALL_KINDS)


@pytest.fixture
def small_blocks(monkeypatch):
    networks.cut_small(monkeypatch)


def merged(rows):
    groups = defaultdict(list)
    for source, target, *columns in rows:
        groups[source, target].append(columns)
    return [(*pair, min(group)[0], sum(weight for _, weight in group)) for pair, group in groups.items()]


def content(network):
    return {relation.name: rows_of(relation.links) for relation in (network.target, *network.evidence)}


@each_kind
def test_the_target_has_each_pair_once_and_the_history_every_row(kind):
    network, rows = rich_network(kind)
    assert len(network.links.blocks) > 2
    assert rows_of(network.history) == sorted(rows)
    assert rows_of(network.links) == merged(sorted(rows)) != sorted(rows)
    assert content(compute_one(network.in_one_piece)) == content(network)
    assert (network.kind, network.timed, network.weighted) == (kind, True, True)


@each_kind
def test_blocks_carry_their_columns(kind):
    network, rows = rich_network(kind)
    block, rows = compute_one(network.history.whole()), sorted(rows)
    assert rows_of(block.transposed()) == sorted((target, source, *rest) for source, target, *rest in rows)
    assert rows_of(network.transposed.history) == rows_of(block.transposed())
    for some in [3, 4, 5], [9, 2, 9]:
        expected = [
            (place, *row[1:]) for place, wanted in enumerate(some) for row in rows if row[0] == wanted
        ]
        assert rows_of(block.take(np.array(some))) == expected


@pytest.mark.parametrize(("kind", "pairs"), [("bipartite", 30 * 41), ("unipartite", 435), ("directed", 870)])
def test_the_two_facts(kind, pairs):
    matrix = random_matrix(kind)
    network = network_of(matrix, kind)
    graph = compute_one(network.graph)
    for whole in network, graph, graph.transposed(), graph.with_links(graph.by_source):
        assert (whole.same_nodes, whole.symmetric) == (kind != "bipartite", kind == "unipartite")
    assert (network.n_pairs, network.n_links) == (pairs, matrix.sum() // (1 + (kind == "unipartite")))
    assert (network.target_degrees == matrix.sum(0)).all()
    assert (networks.dense(graph.by_target) == matrix.T).all()
    if network.same_nodes:
        assert (networks.dense(graph.adjacency) == matrix | matrix.T).all()
        assert (networks.dense(network.undirected.links) == matrix | matrix.T).all()


@each_kind
def test_no_later_row_changes_the_network_before_a_cutoff(kind):
    network, rows = rich_network(kind)
    earlier = sorted(row for row in rows if row[2] < 40)
    then = network.before(40)
    assert (rows_of(then.history), rows_of(then.links)) == (earlier, merged(earlier))
    assert rows_of(then.absent) == [row for row in rows_of(network.absent) if row[2] < 40]
    assert content(then)["words"] == content(network)["words"]
    assert {row[:2] for row in content(then)["copy"]} <= {row[:2] for row in earlier}
    with pytest.raises(InputError, match="no times"):
        network_of(random_matrix(kind), kind).before(40)


@each_kind
def test_hidden_links_leave_no_trace_in_the_evidence(kind):
    network, rows = rich_network(kind)
    pairs = {row[:2] for row in rows if (row[0] + row[1]) % 3 == 0 and (network.symmetric or row[0] % 2)}
    rest = content(network.hiding(links_of_rows(sorted(pairs), network.shape)))
    assert rest["history"] == sorted(row for row in rows if row[:2] not in pairs)
    assert rest["links"] == merged(rest["history"])
    kept = [] if kind == "directed" else [row[:2] for row in rest["links"]]
    assert (rest["copy"], rest["reverse"]) == (kept, sorted(pair[::-1] for pair in kept))
    assert (rest["words"], rest["absent"]) == (content(network)["words"], content(network)["absent"])


def test_hiding_a_pair_that_only_the_evidence_holds():
    matrix = np.zeros((3, 3), bool)
    matrix[0, 1] = True
    network = network_of(matrix, "directed")
    side = Relation(
        "side", network.target.tables, False, links_of_rows([(0, 1), (0, 2), (1, 2), (2, 1)], (3, 3))
    )
    rest = network.with_evidence(side).hiding(links_of_rows([(1, 2)], (3, 3)))
    assert content(rest) == {"links": [(0, 1)], "side": [(0, 2)]}


@each_kind
def test_pruning_renumbers_every_relation(kind):
    network, _ = rich_network(kind)
    sources, targets = (side.take(np.arange(2, len(side))) for side in (network.sources, network.targets))
    found = content(pruning.with_nodes(network, sources, targets))
    for name, rows in content(network).items():
        shift = 0 if name == "words" else 2
        moved = [(source - 2, target - shift, *rest) for source, target, *rest in rows]
        assert found[name] == [row for row in moved if min(row[:2]) >= 0]


def test_a_node_that_only_receives_links_is_linked():
    matrix = np.zeros((3, 3), bool)
    matrix[0, 2] = True
    linked = pruning.linked_nodes_only(network_of(matrix, "directed"))
    assert (linked.sources.texts, rows_of(linked.links)) == (pa.array(["n00000", "n00002"]), [(0, 1)])


def test_the_fingerprint_covers_columns_and_evidence():
    matrix = random_matrix("directed")
    ones, (rich, _) = np.ones(matrix.shape), rich_network("directed")
    columns = [{}, {"time": ones}, {"time": 2 * ones}, {"weight": ones}]
    different = [network_of(matrix, "directed", **some) for some in columns]
    different += [rich.with_links(rich.links, rich.evidence[:count]) for count in range(6)]
    assert len({network.fingerprint for network in different}) == len(different)
    assert compute_one(rich.in_one_piece).fingerprint == rich.fingerprint == different[-1].fingerprint
