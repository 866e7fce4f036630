"""Weights, types and side information, as other programs write them."""

import networkx as nx
import pandas as pd
import pytest

from dlinkpred.errors import InputError
from dlinkpred.io.readers import open_source
from dlinkpred.io.readers.source import SideOptions
from tests.readers.reading import drain, read


def weights(content):
    return {(row["source"], row["target"]): row["weight"] for row in content.rows}


def side(path):
    return weights(drain(open_source(path, SideOptions(node_column="user"))))


@pytest.mark.parametrize("predicted", [1, "1.0"])
def test_a_numbered_type_is_one_type_with_or_without_a_point(write, predicted):
    path = write("source,target,type\na,b,1.0\nb,c,1\nc,d,10\nd,e,1.5\n")
    assert read(path, type="type", predict=predicted).pairs == [("a", "b"), ("b", "c")]


def test_the_defaults_of_graphml_hold_for_links_and_nodes(tmp_path):
    graph = nx.Graph(edge_default={"weight": 5.0}, node_default={"bipartite": 0})
    graph.add_edges_from([("a", "x"), ("b", "x", {"weight": 2.0})])
    graph.nodes["x"]["bipartite"] = 1
    nx.write_graphml(graph, tmp_path / "a.graphml")
    content = read(tmp_path / "a.graphml", weight="weight")
    assert (content.source.kind, weights(content)) == ("bipartite", {("a", "x"): 5, ("b", "x"): 2})


def test_a_key_of_an_inner_dictionary_is_no_attribute_of_the_link(write):
    path = write("a b {'old': {'weight': 9}, 'weight': 2}\nb c {'old': {'weight': 9}}\n", "a.edgelist")
    assert weights(read(path, weight="weight")) == {("a", "b"): 2, ("b", "c"): 1}


def test_embeddings_of_node2vec(write):
    expected = {("7", "column2"): 0.5, ("7", "column3"): -1, ("8", "column2"): 0.25, ("8", "column3"): 1.5}
    assert side(write("2 2\n7 0.5 -1.0\n8 0.25 1.5\n", "a.emb")) == expected


def test_dummies_of_pandas_are_attributes_only_where_true(write):
    table = pd.get_dummies(pd.DataFrame({"user": [5, 7, 9], "likes": list("xyz")}), columns=["likes"])
    assert side(write(table.to_csv())) == {("5", "likes_x"): 1, ("7", "likes_y"): 1, ("9", "likes_z"): 1}


def test_row_numbers_are_no_attribute(write):
    table = pd.DataFrame({"user": [5, 7], "age": [30, 40], "height": [1.5, 2], "pets": [1, 2]})
    assert {other for _, other in side(write(table.to_csv()))} == {"age", "height", "pets"}


def test_bars_split_a_cell_into_attributes(write):
    found = side(write("user,age,likes\na,,jazz|pop\nb,,pop\nc,9,\n"))
    assert found == {("a", "likes=jazz"): 1, ("a", "likes=pop"): 1, ("b", "likes=pop"): 1, ("c", "age"): 9}


def test_lists_are_refused_with_advice_that_works(write):
    table = pd.DataFrame({"user": ["a", "b"], "tag": [["x", "y"], ["y"]]})
    with pytest.raises(InputError, match="`explode`"):
        side(write(table.to_csv(index=False)))
    exploded = open_source(write(table.explode("tag").to_csv(index=False)), SideOptions(node_column="user"))
    assert drain(exploded).pairs == [("a", "x"), ("a", "y"), ("b", "y")]


def test_fractions_are_nodes_only_under_a_name(write):
    rows = "250.1,0.5\n401.9,2\n"
    with pytest.raises(InputError, match="holds fractions"):
        side(write(rows))
    assert side(write("node,risk\n" + rows)) == {("250.1", "risk"): 0.5, ("401.9", "risk"): 2}
