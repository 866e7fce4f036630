"""The benchmarks' measure of how well a job spreads."""

from benchmarks.chain import Run, longest_chain, measure_job
from tests.cluster.jobs import MF


def test_the_longest_chains_of_successive_graphs_add_up():
    diamond = [Run("a", 1, [], 1), Run("b", 1, ["a"], 2), Run("c", 1, ["a"], 5), Run("d", 1, ["b", "c"], 1)]
    later = [Run("e", 2, ["d"], 2), Run("f", 2, [], 3)]
    chain = longest_chain([*diamond, Run("alone", 1, [], 6), *later])
    assert [run.key for run in chain] == ["a", "c", "d", "f"]


def test_a_job_is_measured_from_the_task_stream(network, undisturbed, tmp_path):
    row = measure_job("predict", network, *MF, "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == undisturbed
    assert 1 < row["graphs"] < row["tasks"] and 0 < row["chain's share"] < 1
    assert row["workers' CPU, s"] > 0.1 and row["client's CPU, s"] > 0.1
    assert row["workers' peak, MB"] > 50 and row["client, MB"] > 50
