"""How good the predictions are, and how soon."""

import contextlib
import itertools
import statistics
import time

import numpy as np
import pyarrow.parquet as pq

import dlinkpred
from benchmarks import data, peers
from benchmarks.timing import command, peer_seconds, seconds
from dlinkpred.evaluation.given import read_test_links
from dlinkpred.graph.blocks import to_keys
from dlinkpred.metrics.splits import split

UNSEEN = (
    "gpcr",
    "ion_channel",
    "lastfm",
    "sider",
    "movielens_small_ratings",
    "dch_miner",
    "grqc",
    "facebook",
    "astroph",
    "blogcatalog",
)
_ALS_GRID = (30, 100, 300), (10, 30, 100)
"""Its regularization and alpha."""


def _summary(name, methods, **options):
    return {
        row["method"]: row for row in dlinkpred.evaluate(data.network(name), methods, **options).summary()
    }


def _recall(test, rows, columns):
    hidden = test.whole().value
    hits = np.bincount(rows, hidden.holds(to_keys(rows, columns)), hidden.height)
    return float(np.mean((hits / hidden.degrees().clip(1))[hidden.degrees() > 0]))


def _table_recall(training, test, table):
    return _recall(test, training.sources.numbers(table["source"]), training.targets.numbers(table["target"]))


def _gowalla():
    training = data.network("gowalla_train")
    return training, read_test_links(training, data.file_of("gowalla_test")[0], None, None)[0]


def marks():
    training, test = split(data.network("ctd"), 0.1, 0)
    thresholds, marked = dlinkpred.MFNSS().holes(training)
    share = 1 - test.without(marked).count() / test.count()
    yield {
        "ctd": thresholds.describe(),
        "pairs marked": marked.count() / training.n_pairs,
        "hidden links marked": share,
    }
    for name, fraction, methods in (("ctd", 0.1, "mf-nss,mf-rns"), ("dch_miner", 0.9, "mf-nss,mf-rns,mf")):
        for row in _summary(name, methods, test_fraction=fraction, repeats=2).values():
            yield {"network": name, "hidden": fraction} | {
                key: row[key] for key in ("method", "precision", "aupr", "auc")
            }


def _als_run(training, test, settings):
    links = peers.for_implicit(data.matrix(training))
    als, rows, started = peers.implicit_als(**settings), np.arange(links.shape[0]), time.perf_counter()
    als.fit(links, show_progress=False)
    columns = als.recommend(rows, links, N=20)[0].ravel()
    elapsed = time.perf_counter() - started
    return {"ALS": settings, "its recall": _recall(test, np.repeat(rows, 20), columns), "its s": elapsed}


def _race(name, training, test, factors, method):
    grid = itertools.product(factors, *_ALS_GRID)
    runs = (
        _als_run(training, test, dict(zip(("factors", "regularization", "alpha"), point))) for point in grid
    )
    best = max(runs, key=lambda run: run["its recall"])
    ours = seconds(lambda: method.fit(training).top_k(20))
    recall = _table_recall(training, test, method.fit(training).top_k(20))
    return (
        {"network": name}
        | best
        | {"ours": method.name, "our recall": recall, "our s": ours, "ratio": best["its s"] / ours}
    )


def time_to_quality():
    """Fit and top 20, against the ALS that has the best recall on the test links in a small grid."""
    ease = dlinkpred.EASE(regularization=10, source_exponent=0.25)
    yield _race("ctd", *split(data.network("ctd"), 0.1, 0), (128, 256), ease)
    yield _race("gowalla", *_gowalla(), (256,), dlinkpred.L3())


def auto_ctd():
    for row in _summary("ctd", "auto,ease", repeats=3).values():
        yield {key: row[key] for key in ("method", "precision", "precision_spread", "aupr", "auc")}


def auto_gowalla():
    (training, test), output = _gowalla(), data.SCRATCH / "out.parquet"
    links = peers.for_implicit(data.matrix(training))
    peer = peer_seconds(lambda: peers.implicit_als(256).fit(links, show_progress=False))
    ours = command("predict", data.file_of("gowalla_train")[0], "--kind", "bipartite", "-o", output)
    recall = _table_recall(training, test, pq.read_table(output))
    yield {
        "network": "gowalla",
        "recall at 20": recall,
        "s": ours.seconds,
        "MB": ours.megabytes,
        "ALS fit, s": peer,
    }


def auto_wang():
    """On the splits of jobs/wang-tables.toml."""
    table, ratios = data.expected("wang2016_table2.tsv"), []
    for name in list(table[0])[1:]:
        best, repeats = (
            max(float(row[name]) for row in table),
            20 if data.network(name).n_nodes > 1000 else 100,
        )
        row = _summary(name, "auto", repeats=repeats, keep_connected=True)["auto"]
        ratios.append(row["precision"] / best)
        found = {"network": name, "splits": repeats, "precision": row["precision"]}
        yield found | {
            "standard error": row["precision_spread"] / repeats**0.5,
            "paper's best": best,
            "ratio": ratios[-1],
        }
    yield {"geometric mean": statistics.geometric_mean(ratios)}


def auto_auc():
    for name, repeats in (("usair", 10), ("celegans", 10), ("pb", 2), ("power", 2), ("router", 2)):
        yield {
            "network": name,
            "plain splits": repeats,
            "auc": _summary(name, "auto", repeats=repeats)["auto"]["auc"],
        }


def _methods_for(network):
    """Every method that accepts the network, at its defaults."""
    for name, method in dlinkpred.methods().items():
        if network.kind in method.kinds:
            with contextlib.suppress(dlinkpred.InputError):
                method().check(network)
                yield name


def auto_unseen():
    for name in UNSEEN:
        network = data.network(name)
        # One split of a small network is uncertain by more than the methods differ.
        repeats = 10 if network.n_links < 20_000 else 1
        rows = _summary(name, list(_methods_for(network)), repeats=repeats)
        ours, found = rows.pop("auto"), {"network": name, "splits": repeats}
        for metric in ("precision", "aupr", "auc"):
            best = max(rows.values(), key=lambda row, metric=metric: row[metric])
            found |= {metric: ours[metric], f"best single {metric}": f"{best[metric]:.4f} {best['method']}"}
        yield found | {"auto, s": ours["seconds"]}
