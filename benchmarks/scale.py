"""Made-up networks of 10 and 100 million links on two workers of 3 GB."""

import functools

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import data
from benchmarks.chain import measure_job
from benchmarks.timing import best_of, command, small_cluster

_STORE, _MODEL, _OUT, _SOURCES = (data.SCRATCH / name for name in ("store", "model", "out", "sources.txt"))
_MF = "--method", "mf-nss", "--set", "factors=32", "--set", "epochs=3", "--set", "negative_ratio=5"


def _steps(links):
    _SOURCES.write_text("".join(f"user{number}\n" for number in range(min(100_000, links // 20))))
    one = data.SCRATCH / "one.txt"
    one.write_text("user0\n")
    return {
        "ingest": ("ingest", data.power_law(links), "-o", _STORE),
        "train and save": ("predict", _STORE, *_MF, "--for", one, "-o", f"{_OUT}/", "--save-model", _MODEL),
        "top 20 of 100,000": ("score", _MODEL, "--for", _SOURCES, "-o", f"{_OUT}/"),
    }


def one_command():
    """The same three steps as one command, which starts Python and connects once."""
    steps = _steps(10_000_000)
    words = "predict", steps["ingest"][1], *_MF, "--for", _SOURCES, "-o", f"{_OUT}/"
    embedded = functools.partial(best_of, 2, command, *words, "--threads", 2)
    before = embedded()
    with small_cluster() as (address, workers_peak):
        usage = best_of(4, command, *words, "--scheduler", address)
        yield _row(10_000_000, "all three", "cluster", usage, workers_peak())
    yield _row(10_000_000, "all three", "embedded", min(before, embedded()))


def _pairs_file(links):
    """As many random pairs as the network has links."""
    path, random = data.SCRATCH / f"pairs-{links}.parquet", np.random.default_rng(1)
    if not path.exists():
        sides = (("user", links // 20), ("item", links // 500))
        names = [pa.array([f"{prefix}{number}" for number in range(size)]) for prefix, size in sides]
        with pq.ParquetWriter(path, pa.schema({"source": pa.string(), "target": pa.string()})) as writer:
            for _ in range(links // 1_000_000):
                columns = [side.take(random.integers(len(side), size=1_000_000)) for side in names]
                writer.write_table(pa.table(columns, ["source", "target"]))
    return path


def _warm_up(*execution):
    for words in _steps(200_000).values():
        command(*words, *execution)


def _row(links, step, where, usage, workers="–"):
    row = {"links": f"{links:,}", "step": step, "where": where, "s": usage.seconds}
    return row | {
        "ns a link": usage.seconds / links * 1e9,
        "client, MB": usage.megabytes,
        "workers' peak, MB": workers,
    }


def cluster():
    _warm_up()
    for step, words in _steps(10_000_000).items():
        yield _row(10_000_000, step, "embedded", command(*words, "--threads", 2))
    with small_cluster() as (address, workers_peak):
        _warm_up("--scheduler", address)
        for links in (10_000_000, 100_000_000):
            pairs = {"as many --pairs": ("score", _MODEL, "--pairs", _pairs_file(links), "-o", f"{_OUT}/")}
            for step, words in (_steps(links) | pairs).items():
                yield _row(links, step, "cluster", command(*words, "--scheduler", address), workers_peak())


def _measured(links, *words):
    """From a file of planted communities to the top 20 of all sources."""
    folder = data.made_up_task(f"communities {links}")
    row = measure_job("predict", folder / "train.parquet", *words, "-o", f"{_OUT}/")
    hidden = pd.read_parquet(folder / "test.parquet")
    found = pd.read_parquet(_OUT, filters=[("source", "in", hidden.source.unique().tolist())])
    return {"links": f"{links:,}", "recall at 20": data.recall(found, hidden)} | row


def cluster_methods():
    """With default settings."""
    for method in ("l3", "mf-nss"):
        command(
            "predict", data.power_law(200_000), "--method", method, "-o", f"{_OUT}/"
        )  # compiles its kernels
        yield {"method": method} | _measured(3_000_000, "--method", method)


def spreading():
    command("predict", data.power_law(200_000), "-o", f"{_OUT}/")  # compiles the kernels
    for links in (3_000_000, 30_000_000):
        yield _measured(links)
