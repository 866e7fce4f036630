"""Every method on a small, a middle and a large network that no default was tuned on."""

import functools
import warnings

import numpy as np

import dlinkpred
from benchmarks import data, peers
from benchmarks.method_peers import peer_of
from benchmarks.timing import command, peer_seconds, small_cluster, timed
from dlinkpred.engine.lazy import literal
from dlinkpred.metrics.measure import measure
from dlinkpred.metrics.splits import split
from dlinkpred.scoring.matrices import Dense
from dlinkpred.scoring.scores import Scores

NETWORKS = ("grqc", "facebook", "blogcatalog")
# Less work than the defaults, and the same for the peers, so that the table takes minutes.
_SETTINGS = {"factors": 64, "epochs": 20, "negative_ratio": 4, "rank": 32, "replicas": 2, "iterations": 50}


def _lighter(method):
    return {key: value for key, value in _SETTINGS.items() if key in method.domains()}


def _settings(method, training):
    settings = _lighter(method)
    if method is dlinkpred.MFNSS:
        # pyfim cannot choose thresholds, so both sides are given those of the default budget.
        thresholds = method().holes(training)[0]
        settings |= {"min_extent": thresholds.min_extent, "rho": thresholds.rho}
    return settings


def _fit_and_rank(method, training):
    model = method.fit(training)
    model.top_k(20)
    return model


def _precision(training, scores, test):
    return measure(training, scores, test).metrics["precision"]


def _beside_peer(method, training, test):
    model, ours = timed(functools.partial(_fit_and_rank, method, training))
    row = {"method": method.name, "precision": _precision(training, model.scores, test), "ours, s": ours}
    if not (peer := peer_of(links := data.matrix(training), method)):
        return row | dict.fromkeys(("peer", "its precision", "peer, s", "ratio"), "–")
    name, fit = peer

    def work():
        peers.top_of_tiles(links, tile := fit())
        return tile

    tile, theirs = timed(work)
    if method.name == "mf-nss":
        miners = peers.pyfim_miners(links, method.min_extent).values()
        name, theirs = f"pyfim and {name}", theirs + min(map(peer_seconds, miners))
    upper = np.triu(np.vstack([scores for _, scores in peers.tiles(links, tile)], dtype=np.float32), 1)
    scores = Scores.whole(training, literal(Dense(upper + upper.T)))
    # scikit-learn's Frobenius updates can overflow.
    precision = "NaN" if np.isnan(upper).any() else _precision(training, scores, test)
    return row | {"peer": name, "its precision": precision, "peer, s": theirs, "ratio": theirs / ours}


def methods():
    """Fit and top 20 through the API, on one thread."""
    warnings.simplefilter("ignore")
    for name in NETWORKS:
        training, test = split(data.network(name), 0.1, 0)
        for kind in dlinkpred.methods().values():
            yield {"network": name} | _beside_peer(kind(**_settings(kind, training)), training, test)


def method_commands():
    """The same on all links, as whole commands on two cores: embedded, and on a cluster."""
    with small_cluster() as (address, _):
        for name in NETWORKS:
            path, kind = data.file_of(name)
            job = ["predict", path, "--kind", kind, "-o", data.SCRATCH / "out.parquet"]
            for method in dlinkpred.methods().values():
                words = [*job, "--method", method.name]
                words += [f"--set={key}={value}" for key, value in _lighter(method).items()]
                embedded = command(*words)
                row = {"network": name, "method": method.name}
                row |= {"s": embedded.seconds, "MB": embedded.megabytes}
                try:
                    yield row | {"cluster, s": command(*words, "--scheduler", address).seconds}
                except RuntimeError as error:
                    assert "on one worker" in str(error)
                    yield row | {"cluster, s": "refused"}
