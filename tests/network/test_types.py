import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dlinkpred
from dlinkpred.metrics.splits import hide_random
from tests.network.looking import named_rows, side_rows

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")

ROWS = [
    ("c1", "d1", "treats"),
    ("c2", "d2", "treats"),
    ("c1", "d2", "causes"),
    ("d1", "c2", "worsened by"),
    ("c1", "g1", "binds"),
    ("c3", "g2", "binds"),
    ("d2", "g2", "involves"),
    ("d3", "g3", "involves"),
    ("g3", "g4", "regulates"),
    ("g3", "g1", "regulates"),
    ("g4", "p1", "is in"),
    ("c3", "c2", "resembles"),
    ("c3", "c4", "resembles"),
]


def table_of(rows, *more):
    return pd.DataFrame(rows, columns=["source", "target", "type", *more])


def read(rows=ROWS, **options):
    return dlinkpred.read(table_of(rows), type="type", **{"predict": "treats"} | options)


def test_types_that_share_nodes_share_their_table(tmp_path):
    dlinkpred.ingest(read(), tmp_path)
    network = dlinkpred.read(tmp_path)
    tables = sorted("".join(table.texts.to_pylist()) for table in network.nodes.values())
    assert tables == ["c1c2c3c4", "d1d2d3", "g1g2g3g4", "p1"]
    assert (network.target.name, named_rows(network, network.links)) == (
        "treats",
        [("c1", "d1"), ("c2", "d2")],
    )
    assert side_rows(network) == {
        name: sorted(row[:2] for row in ROWS if row[2] == name) for *_, name in ROWS if name != "treats"
    }
    assert network.fingerprint == read(ROWS[::-1]).fingerprint


def test_pairs_linked_under_another_type_are_told_by_name():
    network = read()
    found = {name: named_rows(network, links) for name, links in network.linked_otherwise().items()}
    assert found == {"causes": [("c1", "d2")], "worsened by": [("c2", "d1")]}
    assert named_rows(network, network.unranked()) == [("c1", "d2"), ("c2", "d1")]
    assert network.unranked(keep_linked=True) is None


@pytest.mark.parametrize("kind", ["bipartite", "unipartite", "directed"])
def test_every_row_is_in_its_relation_and_no_hidden_link_in_any(small_blocks, kind):
    random = np.random.default_rng(0)
    first, second = "cd" if kind == "bipartite" else "cc"

    def draw(name, source, target):
        return {(f"{source}{a}", f"{target}{b}", name) for a, b in random.integers(0, 20, (150, 2)) if a != b}

    links = draw("treats", first, second)
    rows = links | draw("binds", first, "g") | draw("involves", second, "g") | draw("causes", first, second)
    rows |= {(target, source, "reverse") for source, target, _ in links}
    network = read(sorted(rows), kind=kind)
    found = {(*pair, name) for name, pairs in side_rows(network).items() for pair in pairs}
    mirrored = {(b, a, name) for a, b, name in rows - links if kind == "unipartite" and b[0] == "c"}
    assert found == (rows - links) | mirrored and len(network.nodes) == 2 + (kind == "bipartite")
    training, test = hide_random(network, 0.3, 0)
    hidden = {frozenset(pair) for pair in named_rows(network, test)}
    assert hidden.isdisjoint(frozenset(pair) for pairs in side_rows(training).values() for pair in pairs)


def test_where_the_sides_share_ids_the_column_tells_the_side():
    network = read([(1, 1, "treats"), (2, 1, "treats"), (3, 2, "causes")], kind="bipartite")
    assert (network.sources.values.to_pylist(), network.targets.values.to_pylist()) == ([1, 2, 3], [1, 2])
    assert named_rows(network, network.unranked()) == [("3", "2")]


def test_one_id_shared_by_chance_does_not_make_genes_compounds():
    rows = [(f"c{n}", f"d{n}", "treats") for n in range(200)] + [
        (f"d{n}", f"g{n}", "has") for n in range(200)
    ]
    assert read([*rows, ("d1", "c1", "has")]).shape == (200, 200)


def test_other_types_bring_their_labels_times_and_weights():
    rows = [
        ("c1", "d1", "treats", "one", 7, 2),
        ("c2", "d1", "causes", "two", 8, -1),
        ("c1", "d1", "causes", "one", 9, 3),
        ("c2", "g", "binds", "", None, None),
    ]
    options = {"type": "type", "predict": "treats", "source_label": "name", "time": "t", "weight": "w"}
    network = dlinkpred.read(table_of(rows, "name", "t", "w"), **options)
    assert network.sources.labels.to_pylist() == ["one", "two"]
    assert side_rows(network) == {"causes": [("c1", "d1", 9, 3), ("c2", "d1", 8, -1)], "binds": [("c2", "g")]}
    with pytest.raises(dlinkpred.InputError, match="1 of the 2 links of the type 'binds' have no time"):
        dlinkpred.read(table_of([*rows, ("c1", "g", "binds", "", 3, 1)], "name", "t", "w"), **options)


@pytest.mark.parametrize("wanted", [None, "Treats"])
def test_a_type_that_is_not_there_is_refused_with_those_that_are(wanted):
    with pytest.raises(dlinkpred.InputError, match=r"its types are treats, .*`predict='treats'`"):
        read(predict=wanted)


def test_sif_and_triples_have_types(tmp_path):
    (tmp_path / "a.sif").write_text("a pp b c\nb pd c\n")
    (tmp_path / "a.txt").write_text("a1\tpp\tb1\na1\tpp\tc1\nb1\tpd\tc1\n")
    for name, column in ("a.sif", "type"), ("a.txt", 2):
        network = dlinkpred.read(tmp_path / name, kind="unipartite", type=column, predict="pp")
        assert (network.n_links, [other.name for other in network.other_types]) == (2, ["pd"])


def test_a_graph_with_typed_links_has_the_sides_that_its_table_has():
    graph = nx.MultiDiGraph([(source, target, {"type": name}) for source, target, name in ROWS])
    nx.set_node_attributes(graph, {node: node.upper() for node in graph}, "label")
    network = dlinkpred.read(graph, kind="bipartite", type="type", predict="treats")
    assert network.fingerprint == read().fingerprint
    assert network.sources.labels.to_pylist() == ["C1", "C2", "C3", "C4"]
