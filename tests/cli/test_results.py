"""Suspect links, Dask DataFrames, and results without rows."""

import uuid
from pathlib import Path

import networkx
import numpy as np
import pyarrow as pa
import pytest
from distributed import Client

import dlinkpred
from tests.networks import KINDS, connected_matrix, cut_small, names


def links_of(kind):
    return names(kind, *np.nonzero(connected_matrix(kind)))


def test_suspects_are_the_links_by_networkxs_index(monkeypatch):
    cut_small(monkeypatch)
    graph = networkx.Graph(links_of("unipartite"))
    found = dlinkpred.suspects(graph, method="ra").to_pydict()
    pairs = list(zip(found["source"], found["target"]))
    assert sorted(map(sorted, pairs)) == sorted(map(sorted, graph.edges))
    expected = [score for *_, score in networkx.resource_allocation_index(graph, pairs)]
    np.testing.assert_allclose(found["score"], expected, rtol=1e-5)
    assert found["score"] == sorted(found["score"]) and found["rank"] == list(range(1, len(pairs) + 1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["pa", "mf-rns"])
def test_the_first_suspects_do_not_depend_on_the_parts(kind, method, monkeypatch):
    cut_small(monkeypatch)
    network = dlinkpred.read(links_of(kind), kind=kind)
    everything = dlinkpred.suspects(network, method=method, top_pairs=10**9)
    assert len(everything) == network.n_links
    assert dlinkpred.method(method).fit(network).pairs(everything)["score"] == everything["score"]
    monkeypatch.setattr("dlinkpred.analysis.suspects._LINKS_A_PART", 4)
    assert dlinkpred.suspects(network, method=method, top_pairs=9) == everything[:9]


def test_suspects_worked_by_hand(cli):
    assert cli("suspects shop.csv --method pa --top-pairs 3 -o out.csv")[:2] == (0, "")
    assert Path("out.csv").read_text().split() == [
        "source,target,score,rank",
        "dan,oil,2,1",
        "ann,jam,4,2",
        "ann,tea,6,3",
    ]


@pytest.mark.parametrize(
    "selection",
    [
        {"top_k": 3},
        {"top_pairs": 7},
        {"min_score": 1e9},
        {"pairs": [("s00001", "t00002"), ("who", "t00001")]},
    ],
)
def test_a_dask_dataframe_has_the_rows_of_the_table(selection, monkeypatch):
    cut_small(monkeypatch)
    model = dlinkpred.PA().fit(links_of("bipartite"))
    frame = dlinkpred.score(model, as_dask=True, **selection)
    computed = frame.compute()
    assert computed.to_dict("records") == dlinkpred.score(model, **selection).to_pylist()
    assert computed.dtypes.equals(frame.dtypes)


def test_a_dask_dataframe_stays_on_the_workers(monkeypatch):
    cut_small(monkeypatch)
    expected = dlinkpred.predict(links_of("bipartite"), method="pa", top_k=2).to_pylist()
    with Client(
        processes=False, n_workers=1, dashboard_address=None, host="127.0.0.1", protocol="tcp"
    ) as client:
        frame = dlinkpred.predict(links_of("bipartite"), method="pa", top_k=2, as_dask=True)
        held = [key for keys in client.has_what().values() for key in keys if "make_partition" in str(key)]
        assert len(held) == frame.npartitions > 1
        assert frame.compute().to_dict("records") == expected


@pytest.mark.parametrize("output", ["", "-o out.csv", "-o out/", "--report page.html"])
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("full.csv --method pa", "no pair is left to rank, as each is a known link"),
        ("shop.csv --method pa --per target --for tea.txt --exclude rest.csv", "a known link or excluded"),
        ("shop.csv --method pa --min-score 99", "no missing link scores 99 or more"),
        ("apart.csv --method l3", "no evidence"),
        ("shop.csv --method pa --pairs none.csv", "no pair was given"),
        ("shop.csv --method pa --min-score 6", None),
    ],
)
def test_a_result_without_rows_says_why(cli, line, reason, output):
    for name, rows in {"full": "a,x\na,y\n", "rest": "dan,tea\n", "apart": "a,x\nb,y\n", "none": ""}.items():
        Path(f"{name}.csv").write_text(f"user,item\n{rows}")
    Path("tea.txt").write_text("tea\n")
    outcome = cli(f"predict {line} {output}")
    assert outcome.code == 0, outcome.err
    assert reason in outcome.notes if reason else "no rows" not in outcome.notes


@pytest.mark.parametrize("make_id", [int, lambda number: uuid.UUID(int=number)], ids=["int", "uuid"])
def test_results_show_ids_in_their_own_type(make_id):
    ann, bob, tea, jam, stranger = map(make_id, (1, 2, 10, 20, 99))
    model = dlinkpred.PA().fit(pa.table({"source": [ann, ann, bob], "target": [tea, jam, tea]}))

    def pairs(table):
        return list(zip(table["source"].to_pylist(), table["target"].to_pylist()))

    assert pairs(dlinkpred.score(model, nodes=[bob])) == [(bob, jam)]
    assert pairs(dlinkpred.score(model, exclude=[(bob, jam)])) == []
    assert pairs(dlinkpred.suspects(model.network, method="pa", top_pairs=1)) == [(ann, jam)]
    asked = [(stranger, jam), (bob, jam), (ann, stranger)]
    assert pairs(model.pairs(asked)) == asked
    as_text = [("who", str(jam)), (str(bob), str(jam)), (str(stranger), "001")]
    assert pairs(model.pairs(as_text)) == [(None, jam), (bob, jam), (stranger, None)]
    for source in (bob, str(bob)):
        explanation = dlinkpred.explain(model, source, jam)
        assert (explanation.source, explanation.paths[0][0]) == (bob, [bob, tea, ann, jam])
        assert str(explanation).startswith(f"{bob} — {jam}")
