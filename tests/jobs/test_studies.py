from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dlinkpred
from dlinkpred.graph.pruning import with_isolated_nodes, without_rare_nodes
from dlinkpred.io.readers import read_ids
from dlinkpred.reports import figures
from tests.networks import KINDS, cut_small, dense

THREE = """command = "evaluate"
data = "data"
repeats = 2
network = [
    {name = "a", input = "a.csv"}, {name = "b", input = "b.csv", repeats = 3}, {name = "c", input = "c.csv"}
]
"""
SWEEP = """command = "evaluate"
input = "data/a.csv"
repeats = 2
method = "katz,pa"
grid = {training_fraction = [0.9, 0.7], set.beta = [0.02, 0.001]}
"""


def test_tables_sum_up_the_runs(job):
    text = THREE + 'method = "pa,katz,random"\noutput = "runs.csv"\n'
    for show in ("mean", "spread", "rank", "correlation", "stats"):
        text += f'[[table]]\nshow = "{show}"\nmetric = "auc"\noutput = "{show}.csv"\n'
    dlinkpred.run(job(text))
    runs = pd.read_csv("runs.csv")
    assert Counter(runs.network) == {"a": 6, "b": 9, "c": 6}
    means, spreads = (runs.pivot_table("auc", "method", "network", how) for how in ("mean", "std"))
    for show, expected in {"mean": means, "spread": spreads, "rank": means.rank(ascending=False)}.items():
        found = pd.read_csv(f"{show}.csv", index_col=0).sort_index()
        np.testing.assert_allclose(found, expected.assign(mean=expected.mean(axis=1)))
    links = pd.read_csv("stats.csv", index_col=0).links
    assert list(links) == [len(pd.read_csv(f"data/{name}.csv")) for name in "abc"]
    found = pd.read_csv("correlation.csv", index_col=0).sort_index()
    np.testing.assert_allclose(found.links, means.T.corrwith(links))
    assert found.lcp_correlation.isna().all()


def test_a_grid_equals_its_evaluations_and_is_drawn_as_it_is(job):
    study = dlinkpred.run(job(SWEEP + 'figure = [{output = "f.png", x = "beta"}]'))
    assert Path("f.png").read_bytes().startswith(b"\x89PNG")
    panels = figures.draw(study, "beta", ["auc"]).axes
    assert [axes.get_title() for axes in panels] == ["data/a.csv, training 0.9", "data/a.csv, training 0.7"]
    for axes, hidden in zip(panels, (0.1, 0.3)):
        methods = [dlinkpred.Katz(beta=0.001), dlinkpred.Katz(beta=0.02), "pa"]
        summary = dlinkpred.evaluate("data/a.csv", methods, repeats=2, test_fraction=hidden).summary()
        low, high, flat = (row["auc"] for row in summary)
        assert axes.lines[0].get_xydata().tolist() == [[0.001, low], [0.02, high]]
        assert list(axes.lines[1].get_ydata()) == [flat, flat]


@pytest.mark.parametrize("threads", [1, 8])
def test_jobs_with_one_workdir_share_their_fits(job, monkeypatch, threads):
    def rows(study):
        return study.to_table().drop_columns("seconds")

    expected, fitted, fit = rows(dlinkpred.run(job(SWEEP))), [], dlinkpred.Method.fit
    dlinkpred.run(job(THREE + 'method = "pa"', "first.toml"), workdir="work", threads=threads, network="a")
    monkeypatch.setattr(
        dlinkpred.Method, "fit", lambda self, data: fitted.append(self.name) or fit(self, data)
    )
    for _ in range(2):
        assert rows(dlinkpred.run("job.toml", workdir="work", threads=threads)) == expected
        assert Counter(fitted) == {"katz": 8, "pa": 2}


def test_options_narrow_a_job_whose_keys_speak_of_other_methods(job):
    text = THREE + 'method = "pa,katz"\nset.katz.beta = 0.01\ntable = [{output = "t.csv", method = "katz"}]\n'
    text += 'figure = [{output = "f.svg", x = "network", method = "katz"}]'
    table = dlinkpred.run(job(text), network="b", method="pa", repeats=1, input="data/c.csv").to_table()
    assert table.select(["network", "method"]).to_pylist() == [{"network": "b", "method": "pa"}]
    assert table["auc"][0] == dlinkpred.evaluate("data/c.csv", "pa", repeats=1).to_table()["auc"][0]


def test_set_pins_a_parameter_that_the_grid_sweeps(job):
    study = dlinkpred.run(job(SWEEP), parameters={"beta": 0.005})
    assert set(study.to_table()["parameters"].to_pylist()) == {"{}", '{"beta": 0.005}'}


def pairs(network, links):
    rows, columns = np.nonzero(dense(links))
    return set(
        zip(network.sources.take(rows).texts.to_pylist(), network.targets.take(columns).texts.to_pylist())
    )


@pytest.mark.parametrize("kind", KINDS)
def test_rare_nodes_go_by_all_their_ratings_in_one_pass(kind, monkeypatch):
    cut_small(monkeypatch)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(40, size=(300, 2)).astype(str), columns=["source", "target"])
    table = table[(kind == "bipartite") | (table.source < table.target)].drop_duplicates()
    table["rating"] = random.integers(1, 6, len(table))
    pruned = without_rare_nodes(dlinkpred.read(table, kind=kind, positive="rating >= 4"), 7)
    if kind == "unipartite":
        table = pd.concat([table, table.rename(columns={"source": "target", "target": "source"})])
    sources, targets = (
        table[side].value_counts().loc[lambda n: n >= 7].index for side in ("source", "target")
    )
    kept = table[table.source.isin(sources) & table.target.isin(targets)]
    assert 0 < len(kept) < len(table) and pruned.shape == (len(sources), len(targets))
    for links, rows in ((pruned.links, kept[kept.rating >= 4]), (pruned.absent, kept[kept.rating < 4])):
        assert pairs(pruned, links) == set(zip(rows.source, rows.target))


def test_isolated_nodes_join_the_network_and_change_no_link():
    network = dlinkpred.read([("b", "d"), ("d", "f")], kind="unipartite")
    wider = with_isolated_nodes(network, read_ids(["e", "a", "d", "a"]))
    assert wider.sources.texts.to_pylist() == ["a", "b", "d", "e", "f"]
    assert pairs(wider, wider.links) == pairs(network, network.links)
