"""What `auto` gains from real evidence, what false evidence costs it, and how both scale."""

import warnings

import numpy as np
import pandas as pd

import dlinkpred
from benchmarks import data
from benchmarks.timing import command, with_cpu_seconds

_SEEDS = range(3)


def _precision(rows, hidden, seed=0, **options):
    model = dlinkpred.Auto(seed=seed).fit(dlinkpred.read(rows, source="source", target="target", **options))
    return len(model.top_pairs(len(hidden)).to_pandas().merge(hidden)) / len(hidden)


def _mean_precision(rows, hidden, **options):
    return np.mean([_precision(rows, hidden, seed, **options) for seed in _SEEDS])


def false_evidence():
    """On MovieLens with a tenth hidden at random."""
    warnings.simplefilter("ignore", dlinkpred.DataWarning)
    random = np.random.default_rng(0)
    rows = pd.read_csv(
        data.file_of("movielens_small_ratings")[0], names=["source", "target", "rating", "time"], header=0
    )
    is_hidden = random.random(len(rows)) < 0.1
    rows, hidden = rows[~is_hidden], rows.loc[is_hidden, ["source", "target"]]
    rows = rows.assign(shuffled=random.permutation(rows.time), noise=random.random(len(rows)) + 0.01)
    films = np.repeat(rows.target.unique(), 5)
    tags = pd.DataFrame(
        {"film": films, "tag": [f"tag{tag}" for tag in random.integers(200, size=len(films))]}
    )
    given = {
        "nothing": {},
        "the ratings as weights": {"weight": "rating"},
        "random weights": {"weight": "noise"},
        "shuffled times": {"time": "shuffled"},
        "five random tags a film": {"target_side": tags},
    }
    for name, options in given.items():
        yield {"given": name, "precision": _mean_precision(rows, hidden, kind="bipartite", **options)}


def _copies(rows, count, columns):
    """The first copy keeps its ids."""
    return pd.concat(
        [rows.assign(**{name: rows[name] + "'" * copy for name in columns}) for copy in range(count)],
        ignore_index=True,
    )


def forecasts():
    warnings.simplefilter("ignore", dlinkpred.DataWarning)
    rows, hidden = (data.task_rows("collegemsg", part) for part in ("train", "test"))
    timed = {"kind": "directed", "time": "time"}
    _precision(rows, hidden, **timed)  # loads the kernels
    for name, options in (("neither", {"kind": "unipartite"}), ("time and direction", timed)):
        yield {"collegemsg": name, "CPU s": with_cpu_seconds(_precision, rows, hidden, **options)[1]}
    for count in (1, 20):
        copies = [_copies(part, count, ("source", "target")) for part in (rows, hidden)]
        yield {"copies of collegemsg": count, "precision": _precision(*copies, **timed)}


def side_sizes():
    links, words = (data.task_rows("citeseer", part) for part in ("train", "side"))
    files = data.SCRATCH / "links.parquet", data.SCRATCH / "side.parquet"
    for count, has_common_word in ((1, False), (10, False), (10, True)):
        side = _copies(words, count, ("node", "word"))
        if has_common_word:
            side = pd.concat([side, pd.DataFrame({"node": side.node.unique(), "word": "the"})])
        _copies(links, count, ("source", "target")).to_parquet(files[0])
        side.to_parquet(files[1], index=False)
        used = command(
            "predict",
            files[0],
            "--kind",
            "unipartite",
            "--side",
            files[1],
            "-o",
            data.SCRATCH / "out.parquet",
        )
        yield {
            "copies of citeseer": count,
            "a word that all have": has_common_word,
            "CPU s": used.cpu_seconds,
            "MB": used.megabytes,
        }


def new_sources():
    """A thousand of Gowalla's users, in the fit or given to a model that has not seen them."""
    rows, hidden = (pd.read_csv(data.file_of(f"gowalla_{part}")[0], sep="\t") for part in ("train", "test"))
    users = np.random.default_rng(0).choice(hidden.source.unique(), 1000, replace=False)
    hidden, is_new = hidden[hidden.source.isin(users)], rows.source.isin(users)
    refitted = dlinkpred.Auto().fit(dlinkpred.read(rows, kind="bipartite"))
    model, fit = with_cpu_seconds(dlinkpred.Auto().fit, dlinkpred.read(rows[~is_new], kind="bipartite"))
    found, given = with_cpu_seconds(dlinkpred.score, model, new=rows[is_new], top_k=20)
    yield {
        "Recall@20 by a refit": data.recall(refitted.top_k(20, nodes=users.tolist()).to_pandas(), hidden),
        "by --new": data.recall(found.to_pandas(), hidden),
        "CPU s of the fit": fit,
        "of --new": given,
    }
