import dask.array as da
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import dlinkpred
from dlinkpred.metrics.splits import hide_latest, hide_random
from tests.network.looking import named_rows, side_rows
from tests.networks import ALL_KINDS, connected_matrix

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")

LINKS = [("u1", "i1"), ("u2", "i1"), ("u2", "i2")]
IDS, FEATURES = ["u1", "u2", "u3"], np.array([[0.5, 0, 0, 0], [-2, 1, 0, 0], [0, 0, 0, 4]])
FRAME = pd.DataFrame(FEATURES, IDS, list("0123"))
LONG = [("u1", "0", 0.5), ("u2", "0", -2), ("u2", "1", 1), ("u3", "3", 4)]


def saved(write):
    def save(folder):
        write(path := folder / "side")
        return path

    return save


FORMS = {
    "rows": lambda _: LONG,
    "table": lambda _: pd.DataFrame(LONG, columns=["user", "topic", "share"]),
    "node and other anywhere": lambda _: pd.DataFrame(LONG, columns=["node", "other", "w"]).iloc[:, ::-1],
    "dense with ids": lambda _: (IDS, FEATURES),
    "sparse with ids": lambda _: (np.array(IDS), scipy.sparse.csr_array(FEATURES)),
    "ids in a series": lambda _: (pd.Series(IDS), FEATURES),
    "dask with ids": lambda _: (IDS, da.from_array(FEATURES, 2)),
    "sparse frame": lambda _: pd.DataFrame.sparse.from_spmatrix(scipy.sparse.csr_array(FEATURES), IDS),
    "frame": lambda _: FRAME,
    "frame with a column of ids": lambda _: FRAME.reset_index(names="id"),
    "polars": lambda _: pl.from_pandas(FRAME.reset_index(names="id")),
    "csv of rows": saved(pd.DataFrame(LONG, columns=["user", "topic", "weight"]).to_csv),
    "csv of a matrix": saved(FRAME.to_csv),
    "csv with a corner": saved(FRAME.rename_axis("id").to_csv),
    "parquet": saved(FRAME.rename_axis("node").to_parquet),
}


@pytest.mark.parametrize("form", FORMS)
def test_attributes_in_every_form(tmp_path, caplog, form):
    with caplog.at_level("INFO", "dlinkpred"):
        dlinkpred.ingest(LINKS, tmp_path / "store", source_side=FORMS[form](tmp_path))
    network = dlinkpred.read(tmp_path / "store")
    assert list(side_rows(network).values()) == [LONG]
    assert (network.sources.texts.to_pylist(), named_rows(network, network.links)) == (IDS, LINKS)
    assert "2 of its 3 ids matched; 1 nodes added" in caplog.text


def test_a_table_with_a_row_for_each_node_gives_an_attribute_for_each_value(tmp_path):
    (tmp_path / "a.csv").write_text("user,colour,age\nu1,red,30\nu2,,41\nu3,red,\n")
    rows = [("u1", "age", 30), ("u1", "colour=red", 1), ("u2", "age", 41), ("u3", "colour=red", 1)]
    assert side_rows(dlinkpred.read(LINKS, source_side=tmp_path / "a.csv")) == {"attribute": rows}


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("form", ["rows", "frame", "ids", "graph", "csv"])
def test_a_similarity_joins_the_table_to_itself(tmp_path, form, symmetric):
    matrix = np.array([[1, 0.5, 0], [0.5 if symmetric else 0.25, 1, -1], [0, -1, 1]])
    frame, rows = (
        pd.DataFrame(matrix, IDS, IDS),
        [(IDS[a], IDS[b], matrix[a, b]) for a, b in np.argwhere(matrix)],
    )
    frame.to_csv(tmp_path / "a.csv")
    graph = nx.from_pandas_adjacency(frame, nx.Graph if symmetric else nx.DiGraph)
    data = {"rows": rows, "frame": frame, "ids": (IDS, matrix), "graph": graph, "csv": tmp_path / "a.csv"}
    network = dlinkpred.read(LINKS, source_side=data[form])
    assert side_rows(network) == {"similar": [row for row in rows if row[0] != row[1]]}
    assert (network.side[0].tables, network.side[0].symmetric) == (("source", "source"), symmetric)


@pytest.mark.parametrize(
    ("column", "others", "table"),
    [
        ("other", 40, "source"),
        ("friend_id", 40, "source"),
        ("userId2", 5, "source"),
        ("movieId", 40, "target"),
        ("other", 5, "attribute"),
        ("word", 40, "word"),
    ],
)
def test_numbers_that_match_by_chance_are_attributes(column, others, table):
    links = pd.DataFrame({"userId": range(40), "movieId": range(40)})
    side = pd.DataFrame({"userId": np.arange(80) // 2, column: (7 * np.arange(80) + 3) % others})
    network = dlinkpred.read(links, kind="bipartite", source_side=side)
    assert network.side[0].tables == ("source", table) and network.sources.values.to_pylist()[0] == 0


def test_several_inputs_and_shared_attributes(tmp_path):
    (tmp_path / "a.csv").write_text("node,tag\nu1,jazz\nu1,folk\n")
    tags = [("i1", "jazz"), ("i2", "folk"), ("i2", "rock")]
    network = dlinkpred.read(LINKS, source_side=[tmp_path / "a.csv", (IDS, FEATURES)], target_side=tags)
    assert [other.tables for other in network.side] == [
        ("source", "tag"),
        ("source", "attribute"),
        ("target", "tag"),
    ]
    assert (
        side_rows(network)["tag"] == [("u1", "folk"), ("u1", "jazz")]
        and str(tmp_path / "a.csv") in network.files
    )


def test_a_bare_matrix_describes_the_nodes_of_a_matrix():
    network = dlinkpred.read(np.eye(12, k=1), kind="directed", side=np.ones((13, 2)))
    assert (
        network.sources.values.to_pylist() == list(range(13)) and len(side_rows(network)["attribute"]) == 26
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source_side": [("x", "red")]}, "none of the ids .* such as 'x', is a source; .* such as 'u1'"),
        ({"source_side": [("i1", "red")]}, "give it as `target_side`"),
        ({"source_side": [("red", "u1")]}, "put it first"),
        ({"side": LONG}, "give `source_side` or `target_side`"),
        ({"kind": "directed", "target_side": LONG}, "give `side`"),
        ({"source_side": (IDS[:2], FEATURES)}, "3 rows, but comes with 2 ids"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(dlinkpred.InputError, match=message):
        dlinkpred.read(LINKS, **options)


def read_with(kind, side_of):
    """Whole numbers on both sides, the hardest ids to tell apart."""
    matrix = connected_matrix(kind, 40, 40, 0.1)
    rows = [
        (a, b, (a * b) % 10)
        for a, b in np.argwhere(np.triu(matrix) if kind == "unipartite" else matrix).tolist()
    ]
    side = {"source_side" if kind == "bipartite" else "side": side_of(matrix)}
    return dlinkpred.read(rows, kind=kind, source=1, target=2, time=3, **side)


def each_split(network):
    return hide_random(network, 0.2, 0), hide_latest(network, 6)


def noise(share):
    return np.random.default_rng(1).random((40, 40)) < share


REPEATS = {
    "copy": lambda matrix: np.argwhere(matrix).tolist(),
    "half": lambda matrix: np.argwhere(matrix & noise(0.5)).tolist(),
    "among other pairs": lambda matrix: np.argwhere(matrix | noise(0.2)).tolist(),
    "matrix": lambda matrix: matrix,
    "in the weights of all pairs": lambda matrix: matrix + 0.01,
}


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("form", REPEATS)
def test_a_repeat_of_the_links_gives_no_hidden_link_away(small_blocks, form, kind):
    network = read_with(kind, REPEATS[form])
    for training, test in each_split(network):
        (rows,) = side_rows(training).values()
        assert {row[:2] for row in rows}.isdisjoint(row[:2] for row in named_rows(network, test))
        assert len(rows) < 40 * 40 / 2  # or else the gaps would tell


def test_a_reversed_copy_gives_no_hidden_link_away():
    links = [(f"u{a}", f"i{b}") for a, b in np.argwhere(connected_matrix("bipartite"))]
    training, _ = hide_random(dlinkpred.read(links, target_side=[pair[::-1] for pair in links]), 0.2, 0)
    (rows,) = side_rows(training).values()
    assert sorted(row[::-1] for row in rows) == named_rows(training, training.links)


@pytest.mark.parametrize("kind", ["unipartite", "directed"])
@pytest.mark.parametrize("share", [0.1, 1])
def test_a_true_similarity_has_no_gap_where_a_link_is_hidden(small_blocks, share, kind):
    network = read_with(
        kind, lambda matrix: noise(share) * (np.random.default_rng(2).random((40, 40)) + matrix / 3)
    )
    for training, _ in each_split(network):
        assert side_rows(training) == side_rows(network)


@pytest.mark.parametrize("side", ["source_side", "target_side"])
def test_a_copy_under_other_ids_is_refused(small_blocks, side):
    matrix = connected_matrix("bipartite")
    network = dlinkpred.read([(f"u{a:02d}", f"i{b:02d}") for a, b in np.argwhere(matrix)])
    copy = (network.sources.texts, matrix) if side == "source_side" else (network.targets.texts, matrix.T)
    with pytest.raises(dlinkpred.InputError, match="repeats the links under other ids"):
        dlinkpred.read(network, **{side: copy})


def test_a_header_is_known_by_the_name_of_the_inputs_column(tmp_path):
    (tmp_path / "a.csv").write_text("Titel,Gattung\nEmma,Roman\nFaust,Drama\n")
    links = pd.DataFrame({"Leser": ["Ann", "Bo"], "Titel": ["Emma", "Faust"]})
    network = dlinkpred.read(links, target_side=tmp_path / "a.csv")
    assert side_rows(network) == {"gattung": [("Emma", "Roman"), ("Faust", "Drama")]}


def test_a_store_a_network_and_a_series_are_side_information_too(tmp_path):
    friends = dlinkpred.ingest([("u1", "u3", 2)], tmp_path, kind="unipartite", weight=3)
    colours = pd.Series({"u1": "red", "u2": "red"}, name="colour")
    found = side_rows(dlinkpred.read(LINKS, source_side=[tmp_path, friends, colours]))
    both_ways = [("u1", "u3", 2), ("u3", "u1", 2)]
    assert found == {"similar": both_ways, "similar 2": both_ways, "colour": [("u1", "red"), ("u2", "red")]}
