"""Weights, and the rows that say "no link"."""

import dask.array as da
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import dlinkpred
from tests.network.looking import named_rows

pytestmark = pytest.mark.filterwarnings("ignore::dlinkpred.DataWarning")

SIGNED = np.array([[0, 2.5, 0, 0], [0, 0, -3, 0], [1, 0, 0, 0]])


def test_weights_add_up_and_only_those_above_zero_are_links():
    rows = [("a", "x", 2), ("a", "x", 3), ("a", "y", -4), ("b", "y", 0), ("c", "x", 1e-300)]
    with pytest.warns(dlinkpred.DataWarning, match="1 of weight 0"):
        network = dlinkpred.read(rows, weight=3)
    assert named_rows(network, network.links) == [("a", "x", 5), ("c", "x", np.finfo(np.float32).tiny)]
    assert named_rows(network, network.absent) == [("a", "y", -4)]
    assert named_rows(network, network.unranked()) == [("a", "y")]


@pytest.mark.parametrize("form", ["numpy", "scipy", "dask", "frame", "csv", "npz"])
def test_a_matrix_calls_its_entries_weight(tmp_path, form):
    pd.DataFrame(SIGNED).to_csv(tmp_path / "a.csv")
    scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.csr_array(SIGNED))
    forms = {"numpy": SIGNED, "scipy": scipy.sparse.csr_array(SIGNED), "dask": da.from_array(SIGNED, 2)}
    data = (forms | {"frame": pd.DataFrame(SIGNED)}).get(form, tmp_path / f"a.{form}")
    options = {"kind": "bipartite"} | ({"format": "matrix"} if form in ("frame", "csv") else {})
    with pytest.warns(dlinkpred.DataWarning, match=r"weights ignored.*`weight='weight'`"):
        dlinkpred.read(data, **options)
    network = dlinkpred.read(data, weight="weight", **options)
    assert named_rows(network, network.links) == [("0", "1", 2.5), ("2", "0", 1)]
    assert named_rows(network, network.absent) == [("1", "2", -3)]
    assert dlinkpred.read(data, positive="weight > 2", weight="weight", **options).n_links == 1


@pytest.mark.parametrize("form", ["object", "directed", "matrix", "graphml", "gml", "edgelist"])
def test_a_graph_keeps_its_weights_in_every_form(tmp_path, form):
    graph = nx.Graph([(0, 1, {"weight": 4.0, "year": 2001}), (1, 2, {"year": 2002})])
    data = {"object": graph, "directed": graph.to_directed(), "matrix": nx.to_numpy_array(graph)}.get(form)
    if data is None:
        getattr(nx, f"write_{form}")(graph, data := tmp_path / f"a.{form}")
    network = dlinkpred.read(data, kind="unipartite", weight="weight")
    assert named_rows(network, network.links) == [("0", "1", 4), ("1", "0", 4), ("1", "2", 1), ("2", "1", 1)]
    if form != "matrix":
        assert dlinkpred.read(data, kind="unipartite", time="year").before(2002).n_links == 1


@pytest.mark.parametrize("kind", ["bipartite", "unipartite", "directed"])
def test_no_later_rating_changes_what_was_known_before(tmp_path, small_blocks, kind):
    random = np.random.default_rng(0)
    columns = {"source": 12, "target": 12, "time": 50, "rating": 6}
    table = pd.DataFrame({name: random.integers(0, size, 400) for name, size in columns.items()})
    options = {"kind": kind, "time": "time", "weight": "rating", "positive": "rating >= 4"}
    dlinkpred.ingest(table, tmp_path, **options)
    then, alone = (
        dlinkpred.read(tmp_path).before(40).before(25),
        dlinkpred.read(table[table.time < 25], **options),
    )
    for name in ("links", "history", "absent"):
        assert named_rows(then, getattr(then, name)) == named_rows(alone, getattr(alone, name)) != []
    pairs = [{row[:2] for row in named_rows(then, links)} for links in (then.links, then.absent)]
    assert pairs[0].isdisjoint(pairs[1])


def test_ignored_negative_weights_are_warned_of():
    with pytest.warns(dlinkpred.DataWarning, match=r"negative ones are links too.*`weight='rating'`"):
        dlinkpred.read(pd.DataFrame({"user": ["a", "b"], "item": "x", "rating": [5, -3]}))


@pytest.mark.parametrize(
    ("cell", "message"), [(None, "has no weight"), (1e39, "below 3e"), ("high", "a number")]
)
def test_what_is_no_weight_is_refused(cell, message):
    with pytest.raises(dlinkpred.InputError, match=f"row 2: .*{message}"):
        dlinkpred.read([("a", "x", 2), ("b", "x", cell)], weight=3)


def test_a_workdir_keeps_every_column(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("user,item,day,n\na,x,2020-01-01,5\nb,x,2020-01-02,1\n")
    options = {"time": "day", "weight": "n", "positive": "n > 3"}
    with dlinkpred.execution(threads=1, workdir=tmp_path / "work"), caplog.at_level("INFO", "dlinkpred"):
        first, second = (dlinkpred.read(tmp_path / "a.csv", **options) for _ in range(2))
    assert "from the workdir" in caplog.text
    assert (first.fingerprint, first.reading) == (second.fingerprint, second.reading)


def test_stats_tells_of_direction_times_weights_and_evidence():
    rows = [("a", "b", "2020-01-01", 1), ("b", "a", "2020-01-02", 2), ("b", "c", "2020-01-03", 3)]
    rows += [("b", "c", "2020-03-01", 6), ("a", "c", "2020-04-01", -1)]
    found = (
        dlinkpred.stats(rows, kind="directed", time=3, weight=4, side=[("a", "red")])
        .to_table()
        .to_pylist()[0]
    )
    expected = {
        "reciprocity": pytest.approx(2 / 3),
        "rows": 4,
        "first_time": "2020-01-01",
        "last_time": "2020-03-01",
    }
    expected |= {"mean_weight": 4, "absent_links": 1, "links of attribute": 1}
    assert {name: found[name] for name in expected} == expected
