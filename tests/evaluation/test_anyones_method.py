"""Functions, NetworkX's indices and tables of scores, beside our own methods."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dlinkpred
from dlinkpred.cli.process import run
from dlinkpred.metrics.measure import METRICS
from tests.networks import ALL_KINDS, connected_matrix, cut_small, names, network_of, write_pairs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def metrics_by_method(evaluation):
    return {
        label: np.array([[run.quality.metrics[name] for name in evaluation.metrics] for run in runs])
        for label, runs in evaluation.by_method.items()
    }


def assert_all_equal(evaluation, count):
    first, *others = metrics_by_method(evaluation).values()
    assert len(others) == count - 1
    for other in others:
        assert other == pytest.approx(first)


def of_one_pair(graph, u, v):
    return sum(1 / graph.degree(z) for z in graph[u].keys() & graph[v].keys())


def of_all_pairs(graph, pairs):
    return np.array([of_one_pair(graph, u, v) for u, v in pairs])


def of_some_pairs(graph, pairs):
    return {(v, u): score for u, v in pairs if (score := of_one_pair(graph, u, v))}


@pytest.mark.parametrize(
    "options",
    [{}, {"split": "nodes"}, {"max_pairs": 2000, "test_fraction": 0.3}],
    ids=["random", "nodes", "sampled"],
)
@pytest.mark.parametrize("threads", [1, 4])
def test_ra_gets_the_same_metrics_in_every_form_of_function(threads, options):
    network = network_of(connected_matrix("unipartite", 60, density=0.1), "unipartite")
    methods = ["ra", nx.resource_allocation_index, of_one_pair, of_all_pairs, of_some_pairs]
    with dlinkpred.execution(threads=threads):
        found = dlinkpred.evaluate(network, methods, repeats=2, **options)
    assert_all_equal(found, 5)
    assert list(found.by_method)[:3] == ["ra", "resource_allocation_index", "of_one_pair"]
    assert "missing     of_some_pairs" in str(found) and str(found).count("missing") == 1


def test_an_index_without_a_directed_form_gets_the_undirected_network():
    network = network_of(connected_matrix("directed"), "directed")
    assert_all_equal(dlinkpred.evaluate(network, ["ra", nx.resource_allocation_index], repeats=1), 2)


@pytest.mark.parametrize("kind", ["bipartite", "directed"])
def test_a_function_gets_sides_and_direction(kind):
    def attachment(graph, pairs):
        out, into = (graph.out_degree, graph.in_degree) if graph.is_directed() else (graph.degree,) * 2
        return (out(u) * into(v) for u, v in pairs)

    links = np.argwhere(connected_matrix(kind)).tolist()  # the two sides share their ids
    assert_all_equal(dlinkpred.evaluate(links, ["pa", attachment], kind=kind, repeats=2), 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda graph, pairs: [1, 2], "2 scores for"),
        (lambda graph, pairs: None, "must give a score for each pair"),
        (lambda graph, pairs: [("a", "stranger", 1)], "KeyError"),
        (lambda a, b, c, d: 0, "must take a graph and"),
    ],
)
def test_a_wrong_function_is_told_what_is_expected(function, message):
    with pytest.raises(dlinkpred.InputError, match=message):
        dlinkpred.evaluate(network_of(connected_matrix("bipartite"), "bipartite"), function, repeats=1)


def test_a_workdir_keeps_no_result_of_a_function():
    network, found = network_of(connected_matrix("unipartite"), "unipartite"), []
    for sign in (1, -1):
        with dlinkpred.execution(workdir="work"):
            method = lambda graph, u, v: sign * of_one_pair(graph, u, v)  # noqa: B023, E731
            found.append(dlinkpred.evaluate(network, method, repeats=1).summary()[0]["auc"])
    assert sum(found) == pytest.approx(1)


def save_and_score(kind, *more):
    """Runs `ra` on each saved split, as an outside method would, and returns the command."""
    write_pairs(Path("links.csv"), names(kind, *np.nonzero(np.triu(connected_matrix(kind)))))
    line = ["evaluate", "links.csv", "--kind", kind, "--method", "ra", "--repeats", "2", *more]
    assert run([*line, "--save-splits", "splits"]) == 0
    for number in "12":
        predict = f"predict splits/{number}/train.parquet --kind {kind} --method ra --top-k 100"
        assert run([*predict.split(), "-o", f"splits/{number}/mine.csv"]) == 0
    return [*line, "--scores", "mine=splits/{repeat}/mine.csv"]


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_scores_made_on_the_saved_splits_get_the_same_metrics(monkeypatch, capsys, kind):
    cut_small(monkeypatch)
    line = save_and_score(kind)
    assert run([*line, "--save-splits", "splits", "-o", "runs.csv", "--report", "page.html"]) == 0
    runs = pd.read_csv("runs.csv").set_index("method")
    assert runs.loc["mine", list(METRICS)].values == pytest.approx(runs.loc["ra", list(METRICS)].values)
    train, test, mine = (
        pd.read_parquet("splits/1/train.parquet"),
        pd.read_parquet("splits/1/test.parquet"),
        pd.read_csv("splits/1/mine.csv"),
    )
    assert len(train) + len(test) == len(pd.read_csv("links.csv")) and not len(train.merge(test))
    pairs = (
        dlinkpred.read("links.csv", kind=kind).n_pairs
        - len(train)
        - len(mine) // (1 + (kind == "unipartite"))
    )
    assert runs.loc["mine", "missing_pairs"].iloc[0] == pairs
    assert runs.loc["mine", "missing_test_links"].iloc[0] == len(test) - len(test.merge(mine))
    assert "mine has no score for" in capsys.readouterr().out
    assert "mine=splits/{repeat}/mine.csv" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--seed 1", "lies beside another split"),
        ("--repeats 3", "splits/3/mine.csv"),
        ("--scores other=splits/1/mine.csv", "needs its own scores"),
        ("--scores other=splits/{repeat}/train.parquet", "names source, target and score"),
        ("--scores other", "NAME=PATH"),
        ("-o splits/1/mine.csv", "would overwrite an input"),
    ],
)
def test_scores_that_do_not_fit_the_splits_are_refused(capsys, more, message):
    line = save_and_score("unipartite")
    assert run([*line, *more.split()]) == 2
    assert message in capsys.readouterr().err


def test_other_splits_do_not_move_in_beside_old_scores(capsys):
    line = save_and_score("unipartite")[:-2]
    assert run([*line, "--seed", "1", "--save-splits", "splits"]) == 2
    assert "holds another split" in capsys.readouterr().err


def test_missing_pairs_tie_below_negative_scores():
    links, test = [("a", "x"), ("b", "y"), ("c", "z")], [("a", "y"), ("b", "z")]
    scores = pd.DataFrame({"source": [*"aaacq"], "target": [*"yyzxx"], "score": [-9, -1, -5, None, 3]})
    (row,) = dlinkpred.evaluate(links, [], test=test, scores={"mine": scores}).to_pandas().to_dict("records")
    assert (row["auc"], row["missing_pairs"], row["missing_test_links"]) == ((4 + 3 / 2) / 8, 4, 1)


def test_a_job_file_takes_scores_and_saves_splits():
    save_and_score("unipartite")
    Path("job.toml").write_text(
        'command = "evaluate"\ninput = "links.csv"\nkind = "unipartite"\nmethod = "ra"\nrepeats = 2\n'
        'save_splits = "again"\nscores.mine = "splits/{repeat}/mine.csv"'
    )
    Path("data").mkdir()
    for name in "splits", "links.csv":
        Path(name).move_into("data")
    assert_all_equal(dlinkpred.run("job.toml", data="data", results="out"), 2)
    assert Path("out/again/2/test.parquet").exists()
