"""Stores and models come back as they were saved, and an edited manifest is refused with a message."""

import json
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

import dlinkpred
from dlinkpred.engine.bundle import Bundle
from dlinkpred.engine.execution import compute_one
from dlinkpred.engine.lazy import literal
from dlinkpred.graph.blocks import Graph
from dlinkpred.io.store import read_store, write_store
from dlinkpred.kernels import neighbours
from dlinkpred.scoring.matrices import Dense, Similarities
from dlinkpred.scoring.paths import CommonNeighbours
from dlinkpred.scoring.scores import Scores
from tests import networks
from tests.networks import ALL_KINDS, all_scores, graph_of, network_of, random_matrix, rich_network, rows_of

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def model_of(network, scorer):
    return dlinkpred.Model(network, Scores.whole(network, literal(scorer)), "own", {}, 0)


def reopened(model, folder):
    model.save(folder)
    return dlinkpred.load(folder)


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def content(network):
    relations = [
        (relation.outline, rows_of(relation.links)) for relation in (network.target, *network.evidence)
    ]
    return relations, {name: table.to_table().to_pylist() for name, table in network.nodes.items()}


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_link_columns_and_evidence_are_kept(kind, tmp_path, monkeypatch):
    networks.cut_small(monkeypatch)
    whole, _ = rich_network(kind)
    for network in whole, whole.transposed, whole.before(0):
        write_store(network, tmp_path / "store")
        model = reopened(model_of(network, Dense(np.ones(network.shape, np.float32))), tmp_path / "model")
        for found in read_store(tmp_path / "store"), model.network:
            assert content(found) == content(network)
            assert (found.kind, found.fingerprint) == (kind, network.fingerprint)


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("change", ["none", "fewer links", "other links", "one side"])
def test_only_the_training_graph_is_left_out(kind, change, tmp_path, monkeypatch):
    networks.cut_small(monkeypatch)
    matrix = random_matrix(kind)
    whole, fewer = graph_of(matrix, kind), graph_of(matrix & random_matrix(kind, density=0.8, seed=1), kind)
    graph = {
        "none": whole,
        "fewer links": fewer,
        "other links": graph_of(matrix[::-1, ::-1], kind),
        "one side": replace(whole, by_target=fewer.by_target),
    }[change]
    weights = np.random.default_rng(0).random((30, 30), np.float32)
    scales = (np.ones(size, np.float32) for size in matrix.shape)
    model = model_of(network_of(matrix, kind), Similarities(graph, weights, False, *scales))
    assert np.array_equal(all_scores(reopened(model, tmp_path)), all_scores(model))
    assert ("graph" in manifest_of(tmp_path)["scores"]["tags"]) == (change != "none")


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_a_training_graph_with_link_columns_is_left_out(kind, tmp_path):
    network, _ = rich_network(kind)
    scales = (np.ones(size, np.float32) for size in network.shape)
    scorer = Similarities(compute_one(network.graph), np.eye(30, dtype=np.float32), False, *scales)
    graph = compute_one(reopened(model_of(network, scorer), tmp_path).scores.joined()).graph
    assert rows_of(graph.by_target) == rows_of(scorer.graph.by_target)
    assert manifest_of(tmp_path)["scores"]["tags"] == ["similarities"]


def test_parts_are_named_by_tags_and_words(tmp_path):
    network = network_of(random_matrix("unipartite"), "unipartite")
    scorer = CommonNeighbours(compute_one(network.graph), np.ones(30), neighbours.HEBB, neighbours.JACCARD)
    model_of(network, scorer).save(tmp_path)
    (file,) = tmp_path.glob("*/scores/*.npz")
    with np.load(file) as arrays:
        layout = json.loads(arrays["layout"].tobytes())
    fields = layout["fields"]
    assert (layout["tag"], fields["term"], fields["scaling"]) == ("common-neighbours", "hebb", "jaccard")


def test_a_users_class_may_have_the_name_of_ours(tmp_path, monkeypatch):
    monkeypatch.setattr(Bundle, "types", dict(Bundle.types))
    network = network_of(random_matrix("bipartite"), "bipartite")
    ours = dlinkpred.PA().fit(network)

    @dataclass(frozen=True, eq=False)
    class Factors(Dense):
        note: str = "mine"

    class Embedding(Bundle):
        pass

    assert np.array_equal(all_scores(reopened(ours, tmp_path / "ours")), all_scores(ours))
    assert dlinkpred.load(FORMAT_1 / "striped").top_k(1).num_rows == 12
    own = reopened(model_of(network, Factors(all_scores(ours), "kept")), tmp_path / "own")
    assert compute_one(own.scores.joined()).note == "kept"
    del Bundle.types[Factors.tag]
    with pytest.raises(dlinkpred.InputError, match=r"Factors': import the module that defines it"):
        dlinkpred.load(tmp_path / "own")


def test_a_tag_has_one_class():
    with pytest.raises(TypeError, match=r"belongs to dlinkpred\.graph\.blocks\.Graph"):

        class Mine(Bundle, tag=Graph.tag):
            pass


def places(value, path=()):
    """The path to everything in a manifest."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        yield *path, key
        yield from places(item, (*path, key))


def edits(original):
    """Copies of a manifest, each with one thing missing or changed."""
    for *parents, key in places(original):
        old = reduce(getitem, parents, original)[key]
        others = ["bipartite", "unipartite", "directed", "auto"] if key in ("kind", "method") else []
        for new in [..., None, "x", [], 1 - old if isinstance(old, int) else -1, *others]:
            manifest = json.loads(json.dumps(original))
            parent = reduce(getitem, parents, manifest)
            parent[key] = new
            if new is ...:
                del parent[key]
            if manifest != original:
                yield manifest


def test_any_edit_of_a_manifest_is_refused(tmp_path):
    network, _ = rich_network("bipartite")
    dlinkpred.PA().fit(network).save(tmp_path)
    for manifest in edits(manifest_of(tmp_path)):
        (tmp_path / "manifest.json").write_text(json.dumps(manifest))
        with pytest.raises(dlinkpred.InputError, match=r"damaged|is not a dlinkpred model"):
            dlinkpred.load(tmp_path)


@pytest.mark.parametrize("name", ["striped", "graph"])
def test_an_edit_in_format_1_is_refused_or_changes_no_score(tmp_path, name):
    folder = (FORMAT_1 / name).copy_into(tmp_path)
    expected, refused = all_scores(dlinkpred.load(folder)), 0
    for manifest in edits(manifest_of(folder)):
        (folder / "manifest.json").write_text(json.dumps(manifest))
        try:
            model = dlinkpred.load(folder)
        except dlinkpred.InputError:
            refused += 1
        else:
            assert model.network.kind == "bipartite" and np.array_equal(all_scores(model), expected)
    assert refused > 100


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"version": 3}, "upgrade dlinkpred"),
        ({"network": {"kind": "tripartite"}}, r"network\.kind: .*'directed'"),
    ],
)
def test_the_message_names_the_cause(tmp_path, edit, message):
    write_store(network_of(random_matrix("bipartite"), "bipartite"), tmp_path)
    (tmp_path / "manifest.json").write_text(json.dumps(manifest_of(tmp_path) | edit))
    with pytest.raises(dlinkpred.InputError, match=message):
        dlinkpred.read(tmp_path)
