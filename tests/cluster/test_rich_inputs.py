"""Direction, times, weights, types and side information reach worker processes whole."""

import numpy as np
import pandas as pd
import pytest

import dlinkpred
from tests.cluster.jobs import contents, run, written

pytestmark = pytest.mark.usefixtures("in_pieces")


def test_every_input_option_gives_the_same_on_a_cluster(cluster, tmp_path):
    rng, size = np.random.default_rng(0), 900
    nodes = np.array([f"n{number}" for number in range(80)])
    links = {
        "source": rng.choice(nodes[:70], size),
        "target": rng.choice(nodes[:70], size),
        "day": np.datetime64("2024-01-01") + rng.integers(300, size=size),
        "strength": rng.choice([-1, 0.5, 2, 3], size),
        "relation": rng.choice(["follows", "follows", "blocks"], size),
    }
    pd.DataFrame(links).to_csv(tmp_path / "links.csv", index=False)
    side = {"node": nodes, "colour": rng.choice(["red", "blue"], 80), "age": rng.integers(18, 90, 80)}
    pd.DataFrame(side).to_csv(tmp_path / "side.csv", index=False)
    given = [tmp_path / "links.csv", "--kind", "directed", "--time", "day", "--weight", "strength"]
    given += ["--type", "relation", "--predict", "follows", "--side", tmp_path / "side.csv"]

    def results(name, *where):
        # l3 sees only which pairs are linked, so the rest is compared in a store.
        run("ingest", *given, "-o", tmp_path / name, *where)
        predictions = written(tmp_path / f"{name}.csv", "predict", *given, "--method", "l3", *where)
        return predictions, contents(tmp_path / name)

    assert results("cluster", "--scheduler", cluster.address) == results("embedded", "--threads", 1)
    assert "read_piece" in {task for task, _ in cluster.take_ran()}
    assert dlinkpred.read(tmp_path / "cluster").n_nodes == len(nodes)
