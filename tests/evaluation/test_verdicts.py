"""Whether a lead is called real."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import dlinkpred

GRAPH = nx.Graph(nx.les_miserables_graph().edges)


def test_the_p_value_is_that_of_the_corrected_resampled_t_test():
    found = dlinkpred.evaluate(GRAPH, "cn,ra", repeats=6, test_fraction=0.2)
    areas = found.to_pandas().pivot(index="repeat", columns="method", values="aupr")
    leads = areas.ra - areas.cn
    statistic = leads.mean() / np.sqrt(leads.var() * (1 / 6 + 0.2 / 0.8))
    verdict = found.verdict()
    assert (verdict.best, verdict.runner_up) == ("ra", "cn")
    assert (verdict.lead, verdict.p_value) == pytest.approx((leads.mean(), 2 * stats.t.sf(statistic, 5)))
    assert "ra is best" in found._repr_html_() and str(found).endswith(str(verdict))


def test_two_seeds_of_one_method_are_seldom_called_different():
    network, twins = (
        dlinkpred.read(GRAPH),
        [dlinkpred.NMF1(rank=4, iterations=10, seed=seed) for seed in (1, 2)],
    )
    with dlinkpred.execution(threads=1, progress=False):
        alarms = [
            dlinkpred.evaluate(network, twins, seed=seed, repeats=3).verdict().is_real for seed in range(40)
        ]
    assert sum(alarms) <= 4, "over 5% by more than chance allows"


def test_a_plain_lead_is_real_and_one_repeat_tests_nothing():
    assert "ra is best" in str(dlinkpred.evaluate(GRAPH, "random,ra").verdict())
    assert "untested" in str(dlinkpred.evaluate(GRAPH, "random,ra", repeats=1).verdict())
    assert "equals it" in str(dlinkpred.evaluate(GRAPH, ["ra", nx.resource_allocation_index]).verdict())


def test_repeats_of_one_split_do_not_make_a_small_lead_real():
    links = list(GRAPH.edges)
    training, test = [link for place, link in enumerate(links) if place % 5], links[::5]

    def verdict(methods, **options):
        return dlinkpred.evaluate(
            training, methods, kind="unipartite", test=test, repeats=3, **options
        ).verdict()

    close = verdict("ra,aa")
    assert close.lead and 0.05 < close.p_value < 1
    assert verdict("ra,pa").is_real
    assert "one split can test only recall_at_k, ndcg_at_k" in str(verdict("ra,pa", metric="auc"))


def test_the_order_heeds_the_lists_of_the_sources():
    """One method ranks each source's own list well, but puts the sources on different scales."""
    links = [(f"s{n}", "hub") for n in range(10)] + [("other", f"t{n}") for n in range(30)]
    test = [(f"s{n}", f"t{n}") for n in range(10)]

    def by_source(graph, u, v):
        return ((u, v) in test) + (2 * int(u[1]) if u != "other" else 0)

    def overall(graph, u, v):
        return (u, v) in test[:2]

    def ranks(**options):
        found = dlinkpred.evaluate(links, [overall, by_source], test=test, k=1, **options)
        return {row["method"]: row["mean_rank"] for row in found.ranking()}

    assert list(ranks(metric="aupr")) == ["overall", "by_source"]
    assert list(ranks(metric="ndcg_at_k")) == ["by_source", "overall"]
    assert ranks() == pytest.approx({"overall": 1.4, "by_source": 1.6})
