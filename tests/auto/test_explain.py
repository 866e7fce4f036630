import itertools

import numpy as np
import pyarrow as pa
import pytest

import dlinkpred
from dlinkpred.cli.process import run
from tests.networks import connected_matrix, network_of

# Ann is linked to x and y; Bob and Cat to x, y and z; Dan to x and z.
LINKS = [*itertools.product(["bob", "cat"], "xyz"), ("ann", "x"), ("ann", "y"), ("dan", "x"), ("dan", "z")]


def test_evidence_worked_by_hand():
    explained = dlinkpred.explain(dlinkpred.LP(epsilon=1).fit(LINKS), "ann", "z")
    assert (explained.score, explained.known, explained.rank, explained.path_counts) == (5, False, 1, {3: 5})
    assert explained.paths[0] == (["ann", "x", "dan", "z"], pytest.approx(8**-0.5, abs=1e-6))
    assert explained.bicliques == [(["bob", "cat"], ["x", "y"]), (["bob", "cat", "dan"], ["x"])]


@pytest.mark.parametrize("kind", ["bipartite", "unipartite"])
def test_the_largest_biclique_and_the_paths_equal_brute_force(kind):
    matrix = connected_matrix(kind, 14, 12, 0.5)
    network = network_of(matrix, kind)
    model = dlinkpred.PA().fit(network)
    for row, column in [pair for pair in np.argwhere(~matrix) if pair[0] != pair[1]][::9]:
        explained = dlinkpred.explain(
            model, network.sources.texts[row].as_py(), network.targets.texts[column].as_py()
        )
        between = matrix[np.ix_(matrix[:, column], matrix[row])]
        subsets = (
            list(some)
            for size in range(len(between))
            for some in itertools.combinations(range(len(between)), size + 1)
        )
        areas = [
            (len(some) + 1) * (shared + 1) for some in subsets if (shared := between[some].all(axis=0).sum())
        ]
        assert explained.path_counts[3] == between.sum()
        assert [(len(a) + 1) * (len(b) + 1) for a, b in explained.bicliques[:1]] == sorted(areas)[-1:]


def test_the_command_shows_ids_and_labels_from_a_saved_model(tmp_path, capsys):
    sources, targets = zip(*LINKS)
    table = pa.table({"source": sources, "target": targets, "name": [name.title() for name in sources]})
    dlinkpred.predict(table, method="mf-rns", source_label="name", save_model=tmp_path / "model")
    assert run(["explain", str(tmp_path / "model"), "ann", "z"]) == 0
    printed = capsys.readouterr().out
    assert "ann (Ann) — x — dan (Dan) — z" in printed
    assert "shared factors" in printed
    assert run(["explain", str(tmp_path / "model"), "z", "ann"]) == 2
    assert "'z' is not a source" in capsys.readouterr().err
