"""What every registered method promises, on each kind of network that it takes."""

import functools
from dataclasses import dataclass

import numpy as np
import pytest
import scipy.linalg

import dlinkpred
from dlinkpred.engine.execution import compute_one
from dlinkpred.predictors import ease, grid, nmf, spectral, walks
from dlinkpred.predictors.auto import assembly
from dlinkpred.scoring.auto import budget, neighbours, plan, searching
from tests.networks import (
    all_scores,
    candidates,
    connected_matrix,
    cut_small,
    names,
    network_of,
    numbered,
    write_pairs,
)

QUICK = {"epochs": 3, "factors": 5, "replicas": 2, "iterations": 8, "eigenpairs": 12}
# What turns a method into its form for large networks.
LARGE = {
    "auto": [
        (budget.Budget, "of", lambda network: budget.Budget(0, 2, 3, 5)),
        (budget, "LONGEST_LIST", 2),
        (plan, "_PAIRS_AT_ONCE", 50),
        (assembly, "_STORED", 2),
        (neighbours, "HUB_WINDOW", 4),
        (searching, "_LINKS_A_TASK", 80),
    ],
    "katz": [(walks, "_SOLVED_NODES", 0)],
    "rwr": [(walks, "_SOLVED_NODES", 0)],
    "tscn": [(walks, "_SOLVED_NODES", 0)],
    "lhnii": [(spectral, "_SOLVED_NODES", 0)],
    "spm": [(spectral.SPM, "dense_nodes", 0)],
    "ease": [(ease, "MOST_DENSE_NODES", 0)],
    "nmf-a2": [(nmf, "_MOST_DENSE_PAIRS", 0), (nmf, "_FLOATS_A_PART", 100)],
    "mf-nss": [(grid, "column_blocks", lambda samples: 3), (grid, "_FLOATS_A_BLOCK", 30)],
}
CASES = [
    (name, kind, size)
    for name, method in dlinkpred.methods().items()
    for kind in method.kinds
    for size in ["small", "large"][: 1 + (name in LARGE)]
]


@dataclass
class Case:
    method: dlinkpred.Method
    kind: str
    matrix: np.ndarray

    @functools.cached_property
    def model(self):
        with dlinkpred.execution(threads=1):
            return self.method.fit(network_of(self.matrix, self.kind))

    @functools.cached_property
    def scores(self):
        return all_scores(self.model)

    @functools.cached_property
    def pair_scores(self):
        """`auto` scores known links only as pairs."""
        scores = self.scores.copy()
        if self.method.name == "auto":
            scores[self.matrix] = compute_one(self.model.scores.joined()).pairs(*np.nonzero(self.matrix))
        return scores


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    name, kind, size = request.param
    domains = dlinkpred.methods()[name].domains()
    with pytest.MonkeyPatch.context() as patch:
        for change in LARGE[name] if size == "large" else ():
            patch.setattr(*change)
        method = dlinkpred.method(name, **{key: QUICK[key] for key in QUICK if key in domains})
        yield Case(method, kind, connected_matrix(kind, 37, 43, 0.12))


def best_of_each_row(scores, allowed, k):
    """A score of zero is no evidence, and would be filler."""
    rows = []
    for row, line in enumerate(scores.tolist()):
        best = sorted((-score, column) for column, score in enumerate(line) if score and allowed[row, column])
        rows += [(row, column, -score, rank) for rank, (score, column) in enumerate(best[:k], 1)]
    return rows


def best_overall(scores, allowed, count):
    best = sorted((-score, *pair) for *pair, score, _ in best_of_each_row(scores, allowed, scores.shape[1]))
    return [(row, column, -score, rank) for rank, (score, row, column) in enumerate(best[:count], 1)]


def test_tiles_pairs_and_the_transposed_model_agree_bit_for_bit(case):
    scorer, allowed = compute_one(case.model.scores.joined()), candidates(case.matrix, case.kind)
    assert case.scores.dtype == np.float32 and np.isfinite(case.scores[allowed]).all()
    some = np.array([1, 8, 9, 36], np.int32)
    assert (scorer.tile(some) == case.scores[some]).all()
    rows, columns = np.random.default_rng(0).permutation(np.argwhere(allowed | case.matrix)).T
    answers = case.model.pairs(names(case.kind, rows, columns))
    assert answers["score"].to_pylist() == case.pair_scores[rows, columns].tolist()
    assert answers["known"].to_pylist() == case.matrix[rows, columns].tolist()
    flipped = scorer.transposed().tile(np.arange(case.matrix.shape[1], dtype=np.int32)).T
    np.testing.assert_allclose(flipped[allowed], case.scores[allowed], rtol=1e-5, atol=1e-7)
    if case.kind == "unipartite":
        np.testing.assert_allclose(case.scores[allowed], case.scores.T[allowed], rtol=1e-4, atol=1e-6)


def test_rankings_equal_a_sort_with_ties_by_id(case):
    allowed = candidates(case.matrix, case.kind)
    for k in (1, 6, 10**12):
        assert numbered(case.model.top_k(k)) == best_of_each_row(case.scores, allowed, k)
    once = np.triu(allowed) if case.kind == "unipartite" else allowed
    for count in (1, 50, 10**12):
        assert numbered(case.model.top_pairs(count)) == best_overall(case.scores, once, count)


def test_filters_on_a_network_in_many_blocks(case, monkeypatch, tmp_path):
    scores, kind = case.scores, case.kind
    cut_small(monkeypatch)
    model = case.method.fit(network_of(case.matrix, kind))
    assert len(model.network.links.blocks) > 3 and (all_scores(model) == scores).all()
    random = np.random.default_rng(1)
    excluded = random.random(scores.shape) < 0.1
    if kind == "directed":
        excluded |= excluded.T  # test_directed.py has a pair that is excluded one way
    exclude = write_pairs(tmp_path / "exclude.csv", names(kind, *np.nonzero(excluded)))
    allowed = candidates(case.matrix, kind) & ~(excluded | excluded.T if kind == "unipartite" else excluded)
    least = float(str(np.sort(scores[allowed])[allowed.sum() // 2]))
    chosen = random.random(len(scores)) < 0.6
    nodes = [source for source, _ in names(kind, *[np.flatnonzero(chosen)] * 2)][::-1]
    wanted = allowed & chosen[:, None] & (scores >= np.float32(least))
    filters = {"exclude": exclude, "nodes": nodes, "min_score": least}
    assert numbered(model.top_k(4, **filters)) == best_of_each_row(scores, wanted, 4)
    once = wanted & (np.triu(wanted) | ~chosen) if kind == "unipartite" else wanted
    assert numbered(model.top_pairs(40, **filters)) == best_overall(scores, once, 40)

    flipped = compute_one(model.scores.joined()).transposed().tile(np.arange(scores.shape[1], dtype=np.int32))
    expected = best_of_each_row(scores if kind == "unipartite" else flipped, allowed.T, 4)
    assert numbered(model.top_k(4, per="target", exclude=exclude)) == [
        (s, t, *rest) for t, s, *rest in expected
    ]

    answers = model.pairs(exclude)
    is_pair = np.array([kind == "bipartite" or row != column for row, column in np.argwhere(excluded)])
    assert answers["score"].to_pylist() == np.where(is_pair, case.pair_scores[excluded], None).tolist()
    assert answers["known"].to_pylist() == case.matrix[excluded].tolist()


def test_shuffled_rows_a_store_two_threads_and_a_saved_model_change_nothing(case, tmp_path):
    pairs = names(case.kind, *np.random.default_rng(2).permutation(np.argwhere(case.matrix)).T)
    if case.kind == "directed":
        dlinkpred.ingest(network_of(case.matrix, case.kind), tmp_path / "store")
    else:
        links = write_pairs(tmp_path / "links.csv", pairs + pairs[:9])
        dlinkpred.ingest(links, tmp_path / "store", kind=case.kind)
    with dlinkpred.execution(threads=2):
        found = dlinkpred.predict(tmp_path / "store", method=case.method, save_model=tmp_path / "model")
    assert found == case.model.top_k()
    saved = dlinkpred.load(tmp_path / "model")
    assert saved.top_k() == found
    assert saved.top_k(per="target") == case.model.top_k(per="target")
    assert (saved.method, saved.parameters, saved.seed) == (case.method.name, case.method.parameters, 0)


@pytest.mark.parametrize("case", [case for case in CASES if "directed" in case], ids="-".join, indirect=True)
def test_direction_is_used_or_dropped_as_the_method_declares(case):
    both_ways = case.matrix | case.matrix.T
    allowed = candidates(both_ways, case.kind)
    if "direction" in case.method.uses:
        assert (case.scores != case.scores.T)[allowed].mean() > 0.5
    else:
        undirected = all_scores(case.method.fit(network_of(both_ways, "unipartite")))
        assert (case.scores == undirected)[allowed].all()


def awkward_networks(kind):
    def complete(size):
        return np.ones((size, size + 1), bool) if kind == "bipartite" else ~np.eye(size, dtype=bool)

    star, almost = complete(6), complete(5)
    star[1:, 1:] = almost[0, 1] = almost[1, 0] = False
    one_way = (
        {"one way": np.eye(2, k=1, dtype=bool), "no cycle": np.triu(almost)} if kind == "directed" else {}
    )
    return one_way | {
        "one link": np.ones((1, 1), bool) if kind == "bipartite" else complete(2),
        "one source": complete(1) if kind == "bipartite" else np.pad(complete(2), (0, 1)),
        "star": star,
        "complete": complete(4),
        "almost complete": almost,
        "isolated nodes": np.pad(almost, (2, 9)),
        "two components": scipy.linalg.block_diag(almost, star),
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_awkward_networks_get_finite_scores(case):
    for label, matrix in awkward_networks(case.kind).items():
        allowed = candidates(matrix, case.kind)
        try:
            model = case.method.fit(network_of(matrix, case.kind))
        except dlinkpred.InputError as error:
            assert not allowed.any() and "no negatives" in str(error), label
            continue
        scores = all_scores(model)
        assert np.isfinite(scores[allowed | matrix]).all(), label
        repeated = compute_one(model.scores.joined()).tile(np.zeros(40, np.int32))
        assert np.array_equal(repeated, scores[[0] * 40], equal_nan=True), label
        assert numbered(model.top_k(3)) == best_of_each_row(scores, allowed, 3), label


@pytest.mark.parametrize(
    "name", [name for name, cls in dlinkpred.methods().items() if "bipartite" not in cls.kinds]
)
def test_a_method_refuses_the_kind_that_it_does_not_take(name):
    with pytest.raises(
        dlinkpred.InputError, match="is for unipartite and directed networks, and this one is bipartite"
    ):
        dlinkpred.method(name).fit([("ann", "tea")])


@pytest.mark.parametrize("name", ["mf-nss", "nmf-d1", "spm", "srnmf", "random"])
def test_another_seed_gives_another_model(name):
    network = network_of(connected_matrix("bipartite"), "bipartite")
    first, second = (all_scores(dlinkpred.method(name, seed=seed).fit(network)) for seed in (0, -1))
    assert (first != second).mean() > 0.5


@pytest.mark.parametrize("name", ["cn", "l3", "pa", "nmf2", "ease"])
@pytest.mark.parametrize("kind", ["bipartite", "unipartite"])
def test_rankings_of_hundreds_of_rows_where_the_kernels_skip_and_batch(name, kind):
    matrix = connected_matrix(kind, 260, 210, 0.03)
    model = dlinkpred.method(name).fit(network_of(matrix, kind))
    scores, allowed = all_scores(model), candidates(matrix, kind)
    assert numbered(model.top_k(20)) == best_of_each_row(scores, allowed, 20)
    once = allowed if kind == "bipartite" else np.triu(allowed)
    assert numbered(model.top_pairs(300)) == best_overall(scores, once, 300)
