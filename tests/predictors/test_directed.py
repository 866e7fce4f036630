"""The directed forms, against their bipartite reading and a planted answer."""

import numpy as np
import pytest

import dlinkpred
from dlinkpred.predictors import nmf
from tests.networks import all_scores, dense, graph_of, names, network_of, numbered, random_matrix


@pytest.mark.parametrize("name", ["ease", "pa", "nmf1", "nmf-d2"])
def test_a_directed_form_is_the_bipartite_one_off_the_diagonal(name):
    matrix = random_matrix("directed")
    models = [dlinkpred.method(name).fit(network_of(matrix, kind)) for kind in ("directed", "bipartite")]
    assert (all_scores(models[0]) == all_scores(models[1])).all()


@pytest.mark.parametrize("name", ["ease", "mf", "mf-rns", "mf-nss", "nmf-a2", "srnmf"])
def test_links_that_flow_one_way_are_predicted_that_way(name):
    groups = np.arange(60) // 20
    planted = groups[:, None] + 1 == groups
    matrix = planted & (np.random.default_rng(0).random(planted.shape) < 0.8)
    parameters = {"rank": 2} if "nmf" in name else {}
    best = numbered(dlinkpred.method(name, **parameters).fit(network_of(matrix, "directed")).top_pairs(50))
    assert np.mean([planted[source, target] for source, target, *_ in best]) > 0.9


@pytest.mark.parametrize("change", [nmf.DELETE, nmf.ADD])
def test_a_perturbation_changes_single_directions_and_adds_no_loop(change):
    matrix = random_matrix("directed", density=0.4)
    changed = dense(
        nmf.perturb(graph_of(matrix, "directed"), change, 0.5, np.random.default_rng(0)).by_source
    )
    assert change * (changed.sum() - matrix.sum()) == (changed != matrix).sum() == round(0.5 * matrix.sum())
    assert not changed.diagonal().any() and ((changed != matrix) != (changed != matrix).T).any()


def test_excluding_a_pair_leaves_its_reverse():
    model = dlinkpred.Random().fit(network_of(np.eye(3, k=1, dtype=bool), "directed"))
    pairs = {pair[:2] for pair in numbered(model.top_k(exclude=names("directed", [0], [2])))}
    assert pairs == {(1, 0), (2, 0), (2, 1)}
