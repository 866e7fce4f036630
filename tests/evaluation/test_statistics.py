import csv

import networkx as nx
import numpy as np
import pytest

import dlinkpred
from dlinkpred.analysis import statistics
from dlinkpred.cli.process import run
from tests.networks import KINDS, cut_small, network_of, random_matrix


def distances_by_networkx(graph):
    reached = [nx.single_source_shortest_path_length(graph, node) for node in graph]
    sums = [sum(lengths.values()) for lengths in reached]
    return {
        "mean_distance": sum(sums) / sum(len(lengths) - 1 for lengths in reached),
        "closeness": np.mean([1 / total if total else 0 for total in sums]),
        "components": nx.number_connected_components(graph),
        "largest_component": max(map(len, nx.connected_components(graph))),
        "isolated_nodes": nx.number_of_isolates(graph),
        "nodes": len(graph),
        "links": graph.number_of_edges(),
        "mean_degree": np.mean([degree for _, degree in graph.degree]),
    }


@pytest.fixture(params=["one task", "many tasks"])
def tasks(request, monkeypatch):
    if request.param == "many tasks":
        cut_small(monkeypatch)
        monkeypatch.setattr(statistics, "_LINKS_A_TASK", 40)
        monkeypatch.setattr(statistics, "_STEPS_A_TASK", 2000)


@pytest.mark.parametrize(("density", "hub"), [(0.03, False), (0.05, True), (0.3, False)])
def test_unipartite_statistics_equal_networkx(tasks, density, hub):
    matrix = random_matrix("unipartite", 70, density=density)
    if hub:
        matrix[5, 6:-3] = matrix[6:-3, 5] = True
    graph = nx.from_numpy_array(matrix)
    communities = [graph.subgraph(nx.common_neighbors(graph, *link)) for link in graph.edges]
    sizes = [(len(community), community.number_of_edges()) for community in communities if len(community)]
    expected = distances_by_networkx(graph) | {
        "density": nx.density(graph),
        "clustering": nx.average_clustering(graph),
        "assortativity": nx.degree_assortativity_coefficient(graph),
        "lcp_correlation": np.corrcoef(np.transpose(sizes))[0, 1]
        if sizes and np.ptp(sizes, axis=0).all()
        else None,
    }
    found = dlinkpred.stats(network_of(matrix, "unipartite"))
    assert {name: found.values[name] for name in expected} == pytest.approx(expected)
    assert not found.sampled_nodes and "SAMPLED" not in str(found)


@pytest.mark.parametrize(("shape", "density"), [((20, 45), 0.05), ((20, 45), 0.3), ((45, 12), 0.3)])
def test_bipartite_statistics_equal_networkx(tasks, shape, density):
    matrix = random_matrix("bipartite", *shape, density)
    rows, columns = np.nonzero(matrix)
    graph = nx.empty_graph(sum(shape))
    graph.add_edges_from(zip(rows, columns + shape[0]))
    expected = distances_by_networkx(graph) | {
        "sources": shape[0],
        "mean_target_degree": matrix.sum(0).mean(),
        "density": nx.bipartite.density(graph, range(shape[0])),
        "clustering": nx.bipartite.robins_alexander_clustering(graph),
        "assortativity": np.corrcoef(matrix.sum(1)[rows], matrix.sum(0)[columns])[0, 1],
    }
    found = dlinkpred.stats(network_of(matrix, "bipartite")).values
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert "lcp_correlation" not in found


@pytest.mark.parametrize("kind", KINDS)
def test_one_link_has_no_correlation(kind):
    found = dlinkpred.stats([("a", "b")], kind=kind)
    assert [found.values[name] for name in ("mean_distance", "clustering", "assortativity")] == [1, 0, None]
    assert "undefined" in str(found)


def test_sampled_distances_are_labelled_repeatable_and_within_their_intervals():
    # The lone pairs make nearly all of the closeness, and a plain sample would often miss them.
    graph = nx.disjoint_union_all([nx.barabasi_albert_graph(400, 2, seed=1), *[nx.path_graph(2)] * 2])
    network = dlinkpred.read(graph)
    exact = dlinkpred.stats(network).values
    samples = [dlinkpred.stats(network, max_steps=1000, seed=seed) for seed in range(40)]
    for name in ("mean_distance", "closeness"):
        errors = np.array(
            [abs(found.values[name] - exact[name]) / found.intervals[name] for found in samples]
        )
        assert np.mean(errors < 1) >= 0.85 and errors.max() > 0.5
        assert samples[0].intervals[name] < 0.03 * exact[name]
    assert samples[0] == dlinkpred.stats(network, max_steps=1000) != samples[1]
    assert "SAMPLED from 100 nodes" in str(samples[0])
    assert samples[0].to_row()["sampled_nodes"] == 100


def test_the_command_gives_wangs_row_for_the_karate_club(tmp_path, capsys):
    nx.write_edgelist(nx.karate_club_graph(), tmp_path / "club.txt", data=False)
    assert run(["stats", f"{tmp_path}/club.txt", "--kind", "unipartite", "-o", f"{tmp_path}/row.csv"]) == 0
    (row,) = csv.DictReader((tmp_path / "row.csv").read_text().splitlines())
    paper = [34, 78, 0.1390, 4.5882, 2.4082, 0.0129, 0.5706, -0.4756, 0.7562]
    assert [round(float(row[name]), 4) for name in statistics.TABLE_1] == paper
    assert "0.570638" in capsys.readouterr().out
