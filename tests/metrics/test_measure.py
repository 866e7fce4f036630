"""Metrics against scikit-learn, and against the mean over every order of the ties."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from dlinkpred.engine.lazy import literal
from dlinkpred.errors import InputError, RunError
from dlinkpred.graph.links import Links
from dlinkpred.metrics.measure import measure
from dlinkpred.scoring.matrices import Dense
from dlinkpred.scoring.scores import Scores
from tests.networks import ALL_KINDS as KINDS
from tests.networks import block_of, candidates, cut_small, network_of


class Problem:
    """Each pair is a training link, a test link, known absent or none of these; test links score higher."""

    def __init__(self, kind, shape, levels, seed):
        random = np.random.default_rng(seed)
        roles, scores = (
            random.choice(4, shape, p=[0.2, 0.2, 0.2, 0.4]),
            random.integers(-levels, levels, shape),
        )
        roles[0, 1:4] = 0, 1, 2
        scores = scores + levels // 2 * (roles == 1)
        if kind == "unipartite":
            roles, scores = (np.triu(values, 1) + np.triu(values, 1).T for values in (roles, scores))
        if kind != "bipartite":
            np.fill_diagonal(roles, 3)
        self.kind, self.scores = kind, scores.astype(np.float32)
        self.known, self.test, self.absent = (roles == role for role in range(3))
        self.allowed = candidates(self.known, kind)
        self.once = np.triu(self.allowed) if kind == "unipartite" else self.allowed

    def measure(self, with_absent=False, **options):
        network = network_of(self.known, self.kind)
        test, absent = (
            Links.of_block(block_of(m)).cut(network.links.bounds) for m in (self.test, self.absent)
        )
        scores = Scores.whole(network, literal(Dense(self.scores)))
        return measure(network, scores, test, absent if with_absent else None, **options)


@pytest.mark.parametrize("with_absent", [False, True])
@pytest.mark.parametrize("levels", [1, 4, 10**7])
@pytest.mark.parametrize("small_blocks", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_areas_equal_scikit_learns(monkeypatch, kind, small_blocks, levels, with_absent):
    if small_blocks:
        cut_small(monkeypatch)
    problem = Problem(kind, (50, 37 if kind == "bipartite" else 50), levels, 0)
    pairs = problem.once & (problem.test | problem.absent) if with_absent else problem.once
    truth, scores = problem.test[pairs], problem.scores[pairs]
    quality = problem.measure(with_absent)
    assert quality.metrics["auc"] == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert quality.metrics["aupr"] == pytest.approx(metrics.average_precision_score(truth, scores))
    assert quality.metrics["precision"] == problem.measure().metrics["precision"]
    assert not quality.sampled_sources
    roc = set(zip(*metrics.roc_curve(truth, scores, drop_intermediate=False)[:2]))
    assert set(zip(quality.curves["false_positive_rate"], quality.curves["recall"])) <= roc


@pytest.mark.parametrize("levels", [3, 10**7])
@pytest.mark.parametrize("k", [1, 20, 10**9])
def test_ndcg_of_long_rows_equals_scikit_learns(levels, k):
    problem = Problem("bipartite", (4, 2500), levels, 1)
    rows = zip(problem.test, problem.scores, problem.allowed)
    expected = [
        metrics.ndcg_score([truth[kept]], [row[kept]], k=min(k, kept.sum())) for truth, row, kept in rows
    ]
    assert problem.measure(k=k).metrics["ndcg_at_k"] == pytest.approx(np.mean(expected))


def mean_hits_by_place(truth, scores):
    """The chance of a test link at each place, over all orders of the tied pairs."""
    means = []
    for score in np.unique(scores)[::-1]:
        tied = truth[scores == score]
        orders = list(itertools.combinations(range(len(tied)), tied.sum()))
        means += [np.mean([place in order for order in orders]) for place in range(len(tied))]
    return np.array(means)


@settings(max_examples=40)
@given(st.sampled_from(KINDS), st.integers(1, 3), st.integers(1, 6), st.integers(0, 10**6))
def test_the_top_of_the_list_is_the_mean_over_all_orders_of_the_ties(kind, levels, k, seed):
    problem = Problem(kind, {"unipartite": (6, 6), "directed": (4, 4)}.get(kind, (3, 6)), levels, seed)
    truth = problem.test[problem.once]
    precision = mean_hits_by_place(truth, problem.scores[problem.once])[: truth.sum()].mean()
    recalls, ndcgs, gains = [], [], 1 / np.log2(np.arange(2, k + 2))
    for hidden, scores, kept in zip(problem.test, problem.scores, problem.allowed):
        if hidden.any():
            hits = mean_hits_by_place(hidden[kept], scores[kept])[:k]
            recalls.append(hits.sum() / hidden.sum())
            ndcgs.append(hits @ gains[: len(hits)] / gains[: hidden.sum()].sum())
    found = problem.measure(k=k).metrics
    assert [found[name] for name in ("precision", "relative_precision", "recall_at_k", "ndcg_at_k")] == (
        pytest.approx([precision, precision / truth.mean(), np.mean(recalls), np.mean(ndcgs)])
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_is_labelled_repeatable_and_mostly_holds_the_exact_value_in_its_interval(kind):
    problem = Problem(kind, (400, 400), 50, 0)
    exact = problem.measure().metrics
    samples = [problem.measure(max_pairs=60_000, seed=seed) for seed in range(8)]
    assert {sample.sampled_sources for sample in samples} == {150}
    assert samples[0].metrics == problem.measure(max_pairs=60_000).metrics != samples[1].metrics
    for name, value in exact.items():
        assert sum(abs(sample.metrics[name] - value) <= sample.intervals[name] for sample in samples) >= 6, (
            name
        )
        assert samples[0].intervals[name] < 0.1 * value


def test_a_sample_without_test_links_is_refused():
    problem = Problem("bipartite", (400, 10), 5, 0)
    problem.test[1:] = False
    with pytest.raises(InputError, match="max_pairs"):
        problem.measure(max_pairs=100)


@pytest.mark.parametrize(
    "pairs", [np.s_[:], np.s_[0, 2], np.s_[0, 3]], ids=["all", "a test link", "a non-link"]
)
def test_nan_does_not_pass_for_a_good_score(pairs):
    problem = Problem("bipartite", (30, 10), 5, 0)
    problem.scores[pairs] = np.nan
    with pytest.raises(RunError, match="NaN"):
        problem.measure()


def top_precision(problem, pairs):
    """For scores without ties."""
    truth = problem.test[pairs]
    return truth[np.argsort(-problem.scores[pairs])[: truth.sum()]].mean()


def either_end(kind, sources):
    return sources[:, None] | (sources & (kind == "unipartite"))


@pytest.mark.parametrize("kind", KINDS)
def test_active_precision_leaves_out_the_sources_without_test_links(monkeypatch, kind):
    cut_small(monkeypatch)
    problem = Problem(kind, (60, 60), 10**6, 0)
    problem.test[::3] = problem.test[:, ::3] = False
    pairs = problem.once & either_end(kind, problem.test.any(axis=1))
    found = problem.measure().metrics
    assert found["active_precision"] == pytest.approx(top_precision(problem, pairs))
    assert (
        found["active_precision"] > found["precision"] == pytest.approx(top_precision(problem, problem.once))
    )


@pytest.mark.parametrize("with_absent", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_only_the_pairs_of_the_chosen_sources_count_and_each_once(kind, with_absent):
    problem, chosen = Problem(kind, (60, 60), 10**6, 0), np.arange(60) % 4 == 1
    pairs = problem.once & either_end(kind, chosen)
    found = problem.measure(with_absent, sources=np.flatnonzero(chosen)).metrics
    assert found["precision"] == pytest.approx(top_precision(problem, pairs))
    pairs &= problem.test | problem.absent | (not with_absent)
    expected = metrics.average_precision_score(problem.test[pairs], problem.scores[pairs])
    assert found["aupr"] == pytest.approx(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_unranked_pairs_count_as_known_links_do(kind):
    problem = Problem(kind, (40, 40), 5, 0)
    found = problem.measure(unranked=Links.of_block(block_of(problem.absent)))
    problem.known |= problem.absent
    assert found.metrics == problem.measure().metrics


def test_the_curves_by_depth_and_the_hits_by_degree_follow_the_ranking():
    problem = Problem("bipartite", (40, 30), 10**6, 0)
    quality = problem.measure(k=3)
    found = np.cumsum(problem.test[problem.once][np.argsort(-problem.scores[problem.once])])
    depths = np.array(quality.curves["depth"], int)
    assert quality.curves["precision_at_depth"] == pytest.approx(found[depths - 1] / depths)
    assert quality.curves["recall_at_depth"] == pytest.approx(found[depths - 1] / found[-1])
    scores = np.where(problem.allowed, problem.scores, -np.inf)
    hits = problem.test & (scores >= np.sort(scores)[:, -3, None])
    for end, axis in ("source", 1), ("target", 0):
        rare = np.isin(problem.known.sum(axis), [2, 3, 4])
        assert quality.by_degree[end][2] == [problem.test.sum(axis)[rare].sum(), hits.sum(axis)[rare].sum()]
