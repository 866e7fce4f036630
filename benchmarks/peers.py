"""The fastest other way that we know to do each job. Each function returns the work to time."""

import functools

import numpy as np
import scipy.sparse
lazy import fim
lazy import networkit
lazy import pandas as pd
lazy import surprise
lazy from implicit.cpu.als import AlternatingLeastSquares
lazy from networkit import linkprediction
lazy from sklearn.decomposition import NMF

_TILE = 1024


def surprise_fit(links, ratio, factors, epochs, **settings):
    """Surprise's SVD on the links and `ratio` times as many random negatives."""
    (height, width), ones = links.shape, links.tocoo()
    keys = ones.row.astype(np.int64) * width + ones.col
    drawn = np.random.default_rng(0).choice(height * width, (ratio + 1) * len(keys), replace=False)
    samples = np.r_[keys, drawn[~np.isin(drawn, keys)][: ratio * len(keys)]]
    frame = pd.DataFrame(
        {"u": samples // width, "i": samples % width, "r": np.arange(len(samples)) < len(keys)}
    )
    # Surprise keeps each source's rows in order. With its links before all its negatives, it learns far less.
    frame = frame.sample(frac=1, random_state=0)
    data = surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=(0, 1))).build_full_trainset()
    return lambda: surprise.SVD(n_factors=factors, n_epochs=epochs, **settings).fit(data)


def implicit_als(factors, threads=1, **settings):
    return AlternatingLeastSquares(factors=factors, num_threads=threads, random_state=0, **settings)


def for_implicit(links):
    return scipy.sparse.csr_matrix(
        (links.data, links.indices.astype(np.int32), links.indptr.astype(np.int32)), links.shape
    )


def scikit_nmf(links, rank, loss, iterations):
    loss = "kullback-leibler" if loss == "kl" else loss
    model = NMF(rank, init="random", solver="mu", beta_loss=loss, tol=0, max_iter=iterations)
    return lambda: (model.fit_transform(links), model.components_.T)


def pyfim_miners(links, min_extent):
    rows = [row.tolist() for row in np.split(links.indices, links.indptr[1:-1])]
    return {
        f"pyfim {miner.__name__}": functools.partial(miner, rows, "c", -min_extent, report="#")
        for miner in (fim.fpgrowth, fim.eclat)
    }


def networkit_ra(links):
    networkit.setNumberOfThreads(1)
    upper = scipy.sparse.triu(links).tocoo()
    graph = networkit.Graph(links.shape[0])
    graph.addEdges((upper.row.astype(np.uint64), upper.col.astype(np.uint64)))

    def work():
        pairs = linkprediction.MissingLinksFinder(graph).findAtDistance(2)
        return linkprediction.ResourceAllocationIndex(graph).runOn(pairs)

    return work


def inverse_degrees(links, axis, power=1.0):
    return scipy.sparse.diags_array(np.maximum(links.sum(axis=axis), 1) ** -np.float32(power))


def tiles(links, tile):
    """Each run of rows, and its scores as a dense array."""
    for first in range(0, links.shape[0], _TILE):
        scores = tile(rows := slice(first, min(first + _TILE, links.shape[0])))
        yield rows, scores.toarray() if scipy.sparse.issparse(scores) else scores


def top_of_tiles(links, tile, k=20):
    """Each row's best new columns."""
    for rows, scores in tiles(links, tile):
        scores[links[rows].nonzero()] = -np.inf
        np.argpartition(scores, -k, axis=1)[:, -k:].copy()


PANDAS_INGEST = """
import sys, time, pandas
started = time.perf_counter()
rows = pandas.read_csv(sys.argv[1], dtype=str)
pandas.DataFrame({side: pandas.factorize(rows[side])[0] for side in rows}).drop_duplicates()
print(time.perf_counter() - started)
"""
