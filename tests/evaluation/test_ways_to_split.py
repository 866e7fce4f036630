"""What methods see and are measured on, over time, for new nodes, and beside other relations."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import dlinkpred
from tests.networks import ALL_KINDS, all_scores, candidates, connected_matrix, cut_small, dense, names


def table_of(kind, matrix=None):
    """Each link once, in the order of its time."""
    matrix = connected_matrix(kind, 40, 50, 0.1) if matrix is None else matrix
    places = np.random.default_rng(0).permutation(
        np.argwhere(np.triu(matrix) if kind == "unipartite" else matrix)
    )
    return pd.DataFrame(names(kind, *places.T), columns=["source", "target"]).assign(time=range(len(places)))


def matrix_in(network, rows):
    """The rows' pairs among the network's nodes."""
    sides = [pd.Index(side.texts.to_pylist()) for side in (network.sources, network.targets)]
    first, second = sides[0].get_indexer(rows.source), sides[1].get_indexer(rows.target)
    matrix, kept = np.zeros(network.shape, bool), (first >= 0) & (second >= 0)
    matrix[first[kept], second[kept]] = True
    return matrix | matrix.T if network.symmetric else matrix


def assert_aupr(run, model, test, allowed=True):
    pairs = candidates(dense(model.network.links), model.network.kind) & allowed
    pairs = np.triu(pairs) if model.network.symmetric else pairs
    assert run.test_links == test[pairs].sum()
    expected = average_precision_score(test[pairs], all_scores(model)[pairs])
    assert run.quality.metrics["aupr"] == pytest.approx(expected)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_cutoff_tests_the_later_links_between_known_nodes(monkeypatch, fitted, kind, threads):
    cut_small(monkeypatch)
    table = table_of(kind)
    with dlinkpred.execution(threads=threads):
        found = dlinkpred.evaluate(table, "pa", kind=kind, time="time", cutoff=50)
    (model,), (run,), later = fitted, found.runs, table[50:]
    assert (dense(model.network.links) == matrix_in(model.network, table[:50])).all()
    assert_aupr(run, model, matrix_in(model.network, later))
    unknown = len(later) - run.test_links
    assert unknown and f"{unknown} test links ({unknown / len(later):.1%})" in str(found)


def test_dates_and_numbers_cut_alike(tmp_path):
    table = table_of("bipartite")
    dated = table.assign(time=pd.Timestamp("2020-01-01") + pd.to_timedelta(table.time, "D"))
    dated.to_csv(tmp_path / "links.csv", index=False)
    (tmp_path / "job.toml").write_text(
        'command = "evaluate"\ntime = "time"\nmethod = "l3"\ncutoff = 2020-04-10'
    )
    found = dlinkpred.run(tmp_path / "job.toml", input=tmp_path / "links.csv")
    expected = dlinkpred.evaluate(table, "l3", time="time", cutoff="100")
    assert found.runs[0].quality.metrics == expected.runs[0].quality.metrics
    assert "new from 2020-04-10 on" in str(found)


def test_rolling_windows_follow_each_other_back_from_the_end(fitted):
    table = table_of("directed")[:200]
    with dlinkpred.execution(threads=1):
        found = dlinkpred.evaluate(table, "pa", kind="directed", time="time", split="time")
    fitted.sort(key=lambda model: -model.network.n_links)
    assert [model.network.n_links for model in fitted] == [180, 160, 140, 120, 100]
    for run, model in zip(found.runs, fitted):
        assert_aupr(run, model, matrix_in(model.network, table[model.network.n_links :][:20]))


def test_each_sources_last_link_is_hidden(fitted):
    table = table_of("bipartite")
    found = dlinkpred.evaluate(table, "l3", time="time", split="last")
    assert_aupr(found.runs[0], fitted[0], matrix_in(fitted[0].network, table.groupby("source").tail(1)))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_new_nodes_are_measured_on_their_own_pairs(fitted, tmp_path, kind):
    table = table_of(kind)
    options = {"split": "nodes", "test_fraction": 0.2, "repeats": 1, "save_splits": tmp_path}
    found = dlinkpred.evaluate(table.drop(columns="time"), "random", kind=kind, **options)
    network = fitted[0].network
    is_new = np.isin(network.sources.texts, pd.read_parquet(tmp_path / "1/sources.parquet").id)
    assert is_new.sum() == 8 and not network.source_degrees[is_new].any()
    allowed = is_new[:, None] | (is_new if kind == "unipartite" else False)
    assert_aupr(found.runs[0], fitted[0], matrix_in(network, table), allowed)
    assert [row["degree"] for row in found.by_degree() if row["end"] == "source"] == ["0"]


def test_absent_links_are_evidence_before_the_cutoff_and_negatives_after_it(fitted):
    table = table_of("bipartite").assign(liked=lambda rows: rows.time % 3 > 0)
    found = dlinkpred.evaluate(table, "l3", time="time", positive="liked = true", cutoff=150)
    network, before, after = fitted[0].network, table[:150], table[150:]
    assert (dense(network.absent) == matrix_in(network, before[~before.liked])).all()
    assert_aupr(found.runs[0], fitted[0], matrix_in(network, after[after.liked]), matrix_in(network, after))


def test_pairs_of_another_type_are_no_candidates(fitted):
    table = table_of("bipartite").assign(type=lambda rows: np.where(rows.time % 3, "treats", "causes"))
    found = dlinkpred.evaluate(table.drop(columns="time"), "l3", type="type", predict="treats", repeats=1)
    treats, causes = (
        matrix_in(fitted[0].network, table[table.type == name]) for name in ("treats", "causes")
    )
    assert_aupr(found.runs[0], fitted[0], treats, ~causes)


@pytest.mark.parametrize("way", ["random", "time", "last", "nodes", "given"])
@pytest.mark.parametrize("form", ["type", "reversed type", "side", "reversed side"])
@pytest.mark.parametrize("kind", ["unipartite", "directed"])
def test_no_relation_that_repeats_the_target_shows_a_hidden_link(fitted, kind, form, way):
    table = table_of(kind)
    copy = table.rename(columns={"source": "target", "target": "source"}) if "reversed" in form else table
    options = {"test": table[-30:].drop(columns="time")} if way == "given" else {"split": way, "repeats": 1}
    links = table[:-30] if way == "given" else table
    if "type" in form:
        links = pd.concat([links.assign(type="wanted"), copy.assign(type="copy")])
        options |= {"type": "type", "predict": "wanted"}
    else:
        options["side"] = copy[["source", "target"]].set_axis(["node", "other"], axis=1)
    found = dlinkpred.evaluate(links, "pa", kind=kind, time="time", **options)
    network = fitted[0].network
    hidden = matrix_in(network, table) & ~dense(network.links)
    assert found.runs[0].test_links and network.side
    for relation in network.side:
        assert not (dense(relation.links) & (hidden.T if "reversed" in form else hidden)).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "time", "time": None}, "have no times"),
        ({"cutoff": 0}, "none to train on"),
        ({"cutoff": 10**6}, "no link from 1000000 on"),
        ({"cutoff": "soon"}, "cutoff"),
        ({"split": "time", "repeats": 10}, "10 windows of 0.1"),
        ({"split": "nodes", "cutoff": 5}, "is for time splits"),
        ({"split": "last", "test_fraction": 0.5}, "is for random or time or nodes splits"),
        ({"absent_fraction": 1}, "needs known absent links"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused_before_any_fit(fitted, options, message):
    table = table_of("bipartite")
    options = {"time": "time"} | options
    with pytest.raises(dlinkpred.InputError, match=message):
        dlinkpred.evaluate(table if options["time"] else table.drop(columns="time"), "pa", **options)
    assert not fitted
