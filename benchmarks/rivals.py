"""`auto` beside trained models of other libraries: the best figure of each, and the time to reach it.

Both sides have two cores. A rival stops where its figure on the test links is best, which favours it.
Its time counts the training up to there and one round of scoring; ours counts the fit and the scoring.
"""

import importlib
import warnings

import numpy as np
import pandas as pd
import scipy.sparse
lazy import torch
lazy from pykeen.models import DistMult
lazy from pykeen.training import LCWATrainingLoop
lazy from pykeen.triples import TriplesFactory
lazy from torch_geometric.nn import GCN, MLP
lazy from torch_geometric.utils import to_undirected

import dlinkpred
from benchmarks import data, peers
from benchmarks.timing import with_seconds

_THREADS = 2


def _best_round(train, score, figure, rounds):
    """The best figure after any round of training, and the seconds to get it."""
    found, spent = [], 0.0
    for _ in range(rounds):
        spent += with_seconds(train)[1]
        scores, scoring = with_seconds(score)
        found.append((figure(scores), spent + scoring))
    return max(found, key=lambda run: run[0])


def _race(task, figure, ours, rivals):
    warnings.simplefilter("ignore")
    with dlinkpred.execution(threads=_THREADS, progress=False):
        dlinkpred.Auto().fit(data.network("gpcr")).top_k(1)  # loads the kernels
        scores, seconds = with_seconds(ours)
    for name, (train, score, rounds) in rivals:
        best, spent = _best_round(train, score, figure, rounds)
        row = {"task": task, "auto": figure(scores.to_pandas()), "auto, s": seconds}
        yield row | {"rival": name, "its best": best, "its s": spent, "ratio": spent / seconds}


def _als(rows, factors, regularization, alpha):
    links = peers.for_implicit(
        scipy.sparse.csr_array((np.ones(len(rows), np.float32), (rows.source, rows.target)))
    )
    als = peers.implicit_als(factors, _THREADS, regularization=regularization, alpha=alpha, iterations=4)
    sources = np.arange(links.shape[0])

    def score():
        return pd.DataFrame(
            {"source": sources.repeat(20), "target": als.recommend(sources, links, N=20)[0].ravel()}
        )

    return lambda: als.fit(links, show_progress=False), score, 4


def _als_race(task, files, settings):
    rows, hidden = (pd.read_csv(file, sep="\t") for file in files)
    yield from _race(
        task,
        lambda found: data.recall(found, hidden),
        lambda: dlinkpred.predict(rows, kind="bipartite", top_k=20),
        ((f"ALS {point}", _als(rows, *point)) for point in settings),
    )


def rival_als():
    """Recall@20. The settings are factors, regularization and alpha."""
    gowalla = [data.file_of(f"gowalla_{part}")[0] for part in ("train", "test")]
    yield from _als_race("gowalla", gowalla, [(256, 300, 100), (512, 300, 100)])
    yelp = [data.shared(f"data/tasks/yelp2018/{part}.tsv.gz") for part in ("train", "test")]
    yield from _als_race("yelp2018", yelp, [(256, 100, 20), (512, 200, 30)])


def _prepare_torch():
    torch.set_num_threads(_THREADS)
    # PyTorch Geometric 2.8 calls two functions that Python 3.15 and its PyTorch no longer have in that form.
    torch.jit.script = lambda plain: plain
    importlib.import_module("torch_geometric.inspector").eval_type = lambda annotation, _: annotation


def _gcn(links, words, pairs):
    torch.manual_seed(0)
    size = 1 + max(words.node.astype(int).max(), links.astype(int).max().max())
    features = torch.zeros(size, words.word.nunique())
    features[words.node.to_numpy(int), pd.factorize(words.word)[0]] = 1
    known, asked = (torch.tensor(table[["source", "target"]].to_numpy(int).T) for table in (links, pairs))
    encoder, decoder = GCN(-1, 256, 1, dropout=0.5), MLP([256, 256, 256, 1], dropout=0.5, norm=None)
    model, graph = torch.nn.ModuleList([encoder, decoder]), to_undirected(known)
    encoder(features, graph)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    labels = torch.arange(2 * known.shape[1]) < known.shape[1]

    def log_odds(ends):
        nodes = encoder(features, graph)
        return decoder(nodes[ends[0]] * nodes[ends[1]]).ravel()

    def train():
        model.train()
        for _ in range(20):
            optimizer.zero_grad()
            drawn = torch.cat([known, torch.randint(size, known.shape)], dim=1)
            torch.nn.functional.binary_cross_entropy_with_logits(log_odds(drawn), labels.float()).backward()
            optimizer.step()

    def score():
        model.eval()
        with torch.no_grad():
            return pd.DataFrame({"score": log_odds(asked).numpy()})

    return train, score, 10


def rival_gcn():
    """The mean reciprocal rank on citeseer, against graph convolutions from PyTorch Geometric."""
    _prepare_torch()
    links, words, pairs = (data.task_rows("citeseer", part) for part in ("train", "side", "pairs"))

    def figure(found):
        ranks = found.score.astype(float).fillna(-np.inf).groupby(pairs.group).rank(ascending=False)
        return (1 / ranks[pairs.label == 1]).mean()

    yield from _race(
        "citeseer",
        figure,
        lambda: dlinkpred.predict(links, kind="unipartite", side=words, pairs=pairs[["source", "target"]]),
        [("GCN", _gcn(links, words, pairs))],
    )


def _distmult(rows, sources):
    triples = TriplesFactory.from_labeled_triples(rows[["source", "type", "target"]].to_numpy(str))
    model = DistMult(triples_factory=triples, embedding_dim=64, loss="crossentropy", random_seed=0)
    loop = LCWATrainingLoop(model=model, triples_factory=triples, optimizer_kwargs={"lr": 0.01})
    known, epochs = rows[rows.type == "CtD"], iter(range(2, 1000, 2))
    asked = pd.MultiIndex.from_product([sources, known.target.unique()], names=["source", "target"])
    asked = asked.difference(pd.MultiIndex.from_frame(known[["source", "target"]])).to_frame(index=False)
    asked = asked[asked.source.isin(triples.entity_to_id)]
    ends = [asked[end].map(triples.entity_to_id) for end in ("source", "target")]
    numbers = torch.tensor(np.c_[ends[0], np.full(len(asked), triples.relation_to_id["CtD"]), ends[1]])

    def train():
        total = next(epochs)
        loop.train(triples, total, batch_size=256, continue_training=total > 2, use_tqdm=False)

    def score():
        with torch.no_grad():
            scored = asked.assign(score=model.predict_hrt(numbers).ravel().numpy())
        return scored.sort_values("score", ascending=False).groupby("source").head(10)

    return train, score, 15


def rival_embeddings():
    """Recall@10 on hetionet, against PyKEEN's knowledge graph embeddings."""
    _prepare_torch()
    rows, hidden = (data.task_rows("hetionet", part) for part in ("train", "test"))
    yield from _race(
        "hetionet",
        lambda found: data.recall(found, hidden),
        lambda: dlinkpred.predict(rows, type="type", predict="CtD", top_k=10),
        [("DistMult", _distmult(rows, hidden.source.unique()))],
    )
