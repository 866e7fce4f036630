import networkx as nx
import numpy as np
import pytest

import dlinkpred
from tests.network.looking import named_rows

ARCS = [("1", "2"), ("2", "1"), ("2", "3")]
WRITERS = {
    "a.gml": nx.write_gml,
    "a.graphml": nx.write_graphml,
    "a.gexf": nx.write_gexf,
    "a.net": nx.write_pajek,
    "snap.txt": lambda graph, path: path.write_text("# Directed graph\n" + lines(graph)),
    "out.konect": lambda graph, path: path.write_text("% asym unweighted\n" + lines(graph)),
}


def lines(graph):
    return "".join(f"{source} {target}\n" for source, target in graph.edges)


def written(name, arcs, folder):
    if name == "object":
        return nx.DiGraph(arcs)
    WRITERS[name](nx.DiGraph(arcs), folder / name)
    return folder / name


@pytest.mark.parametrize("name", [*WRITERS, "object"])
def test_what_says_that_it_is_directed_is_read_so_unless_it_is_symmetric(tmp_path, name):
    network = dlinkpred.read(written(name, ARCS, tmp_path))
    assert (network.kind, named_rows(network, network.links)) == ("directed", ARCS)
    with pytest.warns(dlinkpred.DataWarning, match=r"direction ignored.*`kind='directed'`"):
        assert dlinkpred.read(written(name, ARCS, tmp_path), kind="unipartite").n_links == 2
    both_ways = written(name, [*ARCS, ("3", "2")], tmp_path)
    assert dlinkpred.read(both_ways).describe() == "unipartite, 3 nodes, 2 links"
    assert dlinkpred.read(both_ways, kind="directed").n_links == 4


def test_a_ring_has_equal_degrees_and_is_still_directed():
    assert dlinkpred.read(nx.cycle_graph(4, nx.DiGraph)).kind == "directed"


@pytest.mark.parametrize("name", [*WRITERS, "object"])
def test_a_graph_read_as_bipartite_pairs_no_node_with_itself(tmp_path, name):
    dlinkpred.ingest(written(name, ARCS, tmp_path), tmp_path / "store", kind="bipartite")
    network = dlinkpred.read(tmp_path / "store")
    assert {("1", "1"), ("2", "2")} <= set(named_rows(network, network.unranked())) <= set(zip("123", "123"))


def test_users_and_films_with_the_same_numbers_are_different_nodes():
    assert dlinkpred.read(ARCS, kind="bipartite").unranked() is None


def test_edges_beside_arcs_go_both_ways(tmp_path):
    (tmp_path / "a.net").write_text("*Vertices 3\n*Arcs\n1 2 5\n*Edges\n2 3 7\n")
    network = dlinkpred.read(tmp_path / "a.net", weight="weight")
    assert named_rows(network, network.links) == [("1", "2", 5), ("2", "3", 7), ("3", "2", 7)]


@pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")
@pytest.mark.parametrize("data", [[(0, 1), (1, 2), (2, 2)], np.eye(3, k=1) + np.diag([0, 0, 1])])
def test_a_table_or_matrix_is_directed_when_asked(data):
    with pytest.raises(dlinkpred.InputError, match="`kind='directed'`"):
        dlinkpred.read(data)
    network = dlinkpred.read(data, kind="directed")
    assert (network.kind, named_rows(network, network.links)) == ("directed", [("0", "1"), ("1", "2")])
