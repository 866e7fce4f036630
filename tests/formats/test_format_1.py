"""Stores and models that format 1 wrote must open in every later version."""

import csv
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

import dlinkpred

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"


def table(name):
    with (FIXTURES / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def assert_is_the_library(network):
    loans = table("loans.csv")
    sources, targets = (side.texts.to_pylist() for side in (network.sources, network.targets))
    found = {(sources[row], targets[column]) for row, column in zip(*network.to_dask().compute().coords)}
    assert found == {(loan["reader"], loan["book"]) for loan in loans}
    titles = dict(zip(targets, network.targets.labels.to_pylist()))
    assert titles == {loan["book"]: loan["title"] for loan in loans}
    assert (network.kind, network.columns) == ("bipartite", ("reader", "book"))


def test_the_store():
    assert_is_the_library(dlinkpred.read(FIXTURES / "store"))


@pytest.mark.parametrize(
    ("name", "method"), [("striped", "mf-rns"), ("graph", "l3"), ("dense", "nmf-a2"), ("blend", "auto")]
)
def test_a_model(name, method):
    model = dlinkpred.load(FIXTURES / name)
    assert (model.method, model.seed) == (method, 7)
    assert_is_the_library(model.network)
    expected = table(f"{name}.csv")
    scores = pytest.approx([float(row["score"]) for row in expected], rel=1e-4, abs=1e-6)
    pairs = [(row["source"], row["target"]) for row in expected]
    assert model.pairs(pairs)["score"].to_pylist() == scores
    # Scores alone, since another processor may round a near tie the other way.
    assert model.top_k(3)["score"].to_pylist() == scores


@pytest.fixture(scope="module")
def every_method(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(FIXTURES / "every-method.tar.xz") as archive:
        archive.extractall(folder)
    return folder / "every-method"


def pairs_of(rows):
    return [(row["source"], row["target"]) for row in rows]


def assert_same_scores(found, expected):
    """All but bit for bit, since another processor may round differently."""
    scores = [np.array([row["score"] or 0 for row in rows], np.float32) for rows in (found, expected)]
    np.testing.assert_allclose(*scores, rtol=1e-5, atol=1e-7)


def assert_same_answers(model, stem):
    expected = table(f"{stem}.pairs.csv")
    found = model.pairs(pairs_of(expected)).to_pylist()
    assert_same_scores(found, expected)
    assert [row["known"] for row in found] == [row["known"] == "true" for row in expected]
    for per, name in ("source", "top"), ("target", "top-per-target"):
        found, expected = model.top_k(3, per=per).to_pylist(), table(f"{stem}.{name}.csv")
        assert_same_scores(found, expected)
        if all(np.float32(old["score"]) == new["score"] for old, new in zip(expected, found)):
            assert pairs_of(found) == pairs_of(expected)
    explained = json.loads(Path(f"{stem}.explained.json").read_text())
    found = dlinkpred.explain(model, explained["source"], explained["target"]).contributions
    assert found == pytest.approx(explained["contributions"], rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("kind", ["bipartite", "unipartite"])
def test_every_method(every_method, kind):
    stems = [str(file).removesuffix(".pairs.csv") for file in every_method.glob(f"{kind}-*.pairs.csv")]
    assert len(stems) > 25
    for stem in stems:
        assert_same_answers(dlinkpred.load(stem), stem)
    store = dlinkpred.read(every_method / f"{kind}-store")
    assert store.fingerprint == dlinkpred.read(every_method / f"{kind}.csv", kind=kind).fingerprint


@pytest.mark.parametrize("name", ["unipartite-auto-trees", "bipartite-mf-nss-large", "bipartite-ch2"])
def test_saving_a_model_again_in_its_place(every_method, tmp_path, name):
    folder = (every_method / name).copy_into(tmp_path)
    dlinkpred.load(every_method / name).save(folder)
    assert json.loads((folder / "manifest.json").read_text())["version"] == 2
    assert_same_answers(dlinkpred.load(folder), every_method / name)
