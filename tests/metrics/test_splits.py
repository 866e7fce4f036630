"""Each way to hide links, against the same rule on a plain list."""

from itertools import chain

import networkx as nx
import numpy as np
import pytest

from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import literal
from dlinkpred.errors import InputError
from dlinkpred.metrics import order_statistics, splits
from tests import networks
from tests.networks import ALL_KINDS, dense, network_of, random_matrix, rich_network, rows_of


@pytest.fixture(params=ALL_KINDS)
def network(request, monkeypatch):
    networks.cut_small(monkeypatch)
    return rich_network(request.param)[0]


def by_noise(network, seed):
    """The links in the order of their hashes, each as its one or two rows."""
    noise = splits.link_noise(compute_one(network.links.whole()), seed, network.symmetric)
    rows = rows_of(network.links)
    return [[rows[at] for at in np.flatnonzero(noise == value)] for value in np.unique(noise)]


def assert_hides(network, split, expected):
    assert rows_of(split.test) == sorted(expected) != []
    assert rows_of(split.training.links) == sorted(set(rows_of(network.links)) - set(expected))
    for relation in split.training.evidence:
        if relation.name in ("history", "copy"):
            assert not (dense(relation.links) & dense(split.test)).any()
    assert [relation.name for relation in split.training.evidence] == [r.name for r in network.evidence]


@pytest.mark.parametrize("fraction", [1e-9, 0.1, 0.9])
def test_at_random(network, fraction):
    lowest = by_noise(network, 5)[: max(1, round(fraction * network.n_links))]
    assert_hides(network, splits.hide_random(network, fraction, 5), list(chain(*lowest)))


def test_one_seed_splits_its_own_training_links_again():
    training = splits.hide_random(network_of(np.ones((100, 100), bool), "bipartite"), 0.2, 5).training
    assert splits.hide_random(training, 0.1, 5).test.count() == 800


def test_folds(network):
    links = by_noise(network, 5)
    for number in range(3):
        assert_hides(network, splits.hide_fold(network, number, 3, 5), list(chain(*links[number::3])))


def test_keeping_connected(network):
    shift = 0 if network.same_nodes else network.shape[0]
    links = by_noise(network, 5)
    graph, taken = nx.MultiGraph([(link[0][0], link[0][1] + shift) for link in links]), []
    for link in links:
        ends = link[0][0], link[0][1] + shift
        graph.remove_edge(*ends)
        if len(taken) < round(0.6 * len(links)) and nx.has_path(graph, *ends):
            taken.append(link)
        else:
            graph.add_edge(*ends)
    assert_hides(network, splits.hide_keeping_connected(network, 0.6, 5), list(chain(*taken)))


def test_the_latest(network):
    rows, cutoff = rows_of(network.links), splits.cutoff_for(network, 0.3)
    times = np.array([row[2] for row in rows])
    assert (times > cutoff).mean() < 0.3 <= (times >= cutoff).mean() + 0.5 / network.n_links
    training, test = splits.hide_latest(network, cutoff, cutoff + 9)
    assert rows_of(test) == [row for row in rows if cutoff <= row[2] < cutoff + 9]
    assert rows_of(training.history) == [row for row in rows_of(network.history) if row[2] < cutoff]


def test_each_sources_last(network):
    links = [row for link in by_noise(network, 5) for row in link]
    last = set()
    for source in range(network.shape[0]):
        own = sorted((row for row in links if row[0] == source), key=lambda row: row[2])
        last.update(own[1:][-2:])
    if network.symmetric:
        last |= {(target, source, *rest) for source, target, *rest in last}
    assert_hides(network, splits.hide_last(network, 2, 5), last)


@pytest.mark.parametrize("side", ["source", "target"])
def test_whole_nodes(network, side):
    nodes = splits.draw_nodes(network, 0.2, 5, side)
    linked = np.flatnonzero(dense(network.links).any(1 if side == "source" else 0))
    assert set(nodes) < set(linked) and len(set(nodes)) == round(0.2 * len(linked))
    ends = (0, 1) if network.same_nodes else (int(side == "target"),)

    def touching(links):
        return [row for row in rows_of(links) if any(row[end] in nodes for end in ends)]

    split = splits.hide_nodes(network, nodes, side)
    assert_hides(network, split, touching(network.links))
    assert len(rows_of(split.training.absent)) == len(rows_of(network.absent)) - len(touching(network.absent))
    assert not touching(split.training.absent)


@pytest.mark.parametrize("hide", [splits.cutoff_for, splits.hide_latest, splits.hide_last])
def test_a_split_by_time_needs_times(hide):
    with pytest.raises(InputError, match="no times"):
        hide(network_of(random_matrix("bipartite"), "bipartite"), 1)


def test_quantiles_of_uneven_parts_with_ties(monkeypatch):
    monkeypatch.setattr(order_statistics, "_STEP", 4)
    random = np.random.default_rng(0)
    parts = [random.integers(low, low + 30, size) / 2 for low, size in [(0, 50), (9, 0), (20, 3), (10, 41)]]
    expected = np.sort(np.concatenate(parts)).tolist()
    assert [order_statistics.value_at(list(map(literal, parts)), at) for at in range(94)] == expected
