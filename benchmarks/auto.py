"""`auto` on the shared tasks, on made-up networks of awkward shapes and sizes, and what its scores mean."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import dlinkpred
from benchmarks import data
from benchmarks.timing import with_cpu_seconds, with_seconds

_UNIPARTITE = {"astroph", "hub", "crumbs", "pb"}
_SINGLE_METHODS = "l3", "ra", "pa"
_SCORE_BINS = [0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]


def auto_tasks():
    for folder in sorted(filter(Path.is_dir, data.shared("data/tasks").iterdir())):
        printed, seconds = with_seconds(data.run_tool, "judge", folder.name)
        _, measure, figure = printed.splitlines()[-1].split()
        yield {"task": folder.name, "measure": measure, "auto": float(figure), "s": seconds}


class Task:
    """A made-up network, with the hidden links whose nodes it has."""

    def __init__(self, shape):
        folder = data.made_up_task(shape)
        self.kind = "unipartite" if _UNIPARTITE & set(shape.split()) else "bipartite"
        self.file = folder / "train.parquet"
        self.network = dlinkpred.read(self.file, kind=self.kind)
        hidden = pd.read_parquet(folder / "test.parquet")
        sides = (self.network.sources.texts.to_pandas(), self.network.targets.texts.to_pandas())
        self.hidden = hidden[hidden.source.isin(sides[0]) & hidden.target.isin(sides[1])]
        self.both_ways = self.hidden
        if self.kind == "unipartite":
            self.both_ways = pd.concat([self.hidden, _swapped(self.hidden)])

    def recall(self, model):
        found = model.top_k(20, nodes=self.both_ways.source.unique().tolist()).to_pandas()
        return data.recall(found, self.both_ways)

    def precision(self, pairs):
        return len(pairs.merge(self.both_ways)) / len(self.hidden)


def _swapped(pairs):
    return pairs.rename(columns={"source": "target", "target": "source"})


def sizes(*shapes, methods=_SINGLE_METHODS):
    for shape in shapes:
        task = Task(shape)
        model, seconds = with_cpu_seconds(dlinkpred.Auto().fit, task.network)
        seconds += with_cpu_seconds(model.top_k, 20)[1]
        row = {"network": shape, "links": task.network.n_links, "recall at 20": task.recall(model)}
        singles = {name: task.recall(dlinkpred.method(name).fit(task.network)) for name in methods}
        best = max(singles, key=singles.get)
        yield row | {
            "best single": f"{singles[best]:.4f} {best}",
            "CPU µs a link": seconds / row["links"] * 1e6,
        }


def auto_sizes():
    dlinkpred.Auto().fit(data.network("karate"))  # loads the kernels
    yield from sizes("copies ctd 1", "hub 200000", "crumbs 10000", "wide 500000", methods=("ra", "pa"))
    yield from sizes("communities 30000", methods=("l3", "ra", "ease", "nmf-a2", "mf-nss", "mf-rns", "spm"))
    yield from sizes("copies ctd 24", "copies gowalla 4", "copies astroph 12", methods=("l3",))
    yield from sizes(*(f"communities {links}" for links in (300_000, 3_000_000, 10_000_000)), methods=("l3",))


def auto_scores():
    """Whether pairs that score about p are links about that often, and whether known links score alike."""
    for shape in ("copies ctd 1", "copies pb 1", "wide 50000"):
        task = Task(shape)
        model = dlinkpred.Auto().fit(task.network)
        yield {"network": shape} | calibration(model, task.both_ways)
        if task.kind == "bipartite":
            swapped = dlinkpred.Auto().fit(dlinkpred.read(task.file, source="target", target="source"))
            ours, theirs = (fitted.top_pairs(len(task.hidden)).to_pandas() for fitted in (model, swapped))
            yield {
                "network": shape,
                "precision": task.precision(ours),
                "swapped": task.precision(_swapped(theirs)),
            }
    yield {"network": "gowalla"} | _gowalla_calibration()
    task = Task("copies ctd 1")
    model = dlinkpred.Auto().fit(task.network)
    for name, pairs in (
        ("hidden", task.hidden),
        ("known", pd.read_parquet(task.file).sample(5000, random_state=0)),
    ):
        yield {
            "ctd's links": name,
            "deciles 1, 5 and 9": np.quantile(model.pairs(pairs)["score"], [0.1, 0.5, 0.9]),
        }
    yield {
        "usair with 100 random links": "suspects",
        "AUC": np.mean([_suspects_auc(seed) for seed in range(5)]),
    }


def calibration(model, hidden):
    found = model.top_pairs(10 * len(hidden)).to_pandas().merge(hidden.assign(hit=1), how="left").fillna(0)
    bins = found.groupby(pd.cut(found.score, _SCORE_BINS), observed=True)
    ratios = (bins.hit.mean() / bins.score.mean())[bins.size() >= 200]
    return {
        "hits over score, by bin": " ".join(f"{ratio:.2f}" for ratio in ratios),
        "top score": found.score.max(),
    }


def _gowalla_calibration():
    """On a random tenth of all its links, since its standard split hides a fifth."""
    rows = pd.concat(pd.read_csv(data.file_of(f"gowalla_{part}")[0], sep="\t") for part in ("train", "test"))
    is_hidden = np.random.default_rng(0).random(len(rows)) < 0.1
    return calibration(
        dlinkpred.Auto().fit(dlinkpred.read(rows[~is_hidden], kind="bipartite")), rows[is_hidden]
    )


def _suspects_auc(seed):
    links = data.matrix(data.network("usair")).toarray() > 0
    free = np.argwhere(np.triu(~links, 1))
    added = free[np.random.default_rng(seed).choice(len(free), 100, replace=False)]
    pairs = pd.DataFrame(np.r_[np.argwhere(np.triu(links)), added], columns=["source", "target"])
    found = dlinkpred.suspects(pairs, kind="unipartite", top_pairs=len(pairs)).to_pandas()
    return roc_auc_score(links[found.source, found.target], found.score)
